"""Connects to ML Metadata. Imports no TensorFlow."""

import os
import re
import socket
from collections.abc import Iterator
from contextlib import contextmanager

from ml_metadata import MetadataStore, errors
from ml_metadata.proto import ConnectionConfig

from widedeep.errors import InputError
from widedeep.pipeline.postgres_store import PostgresStore
from widedeep.spec import Spec
from widedeep.spec.metadata import PASSWORD_VARIABLES
from widedeep.workdir import Workdir

CONNECT_SECONDS = 10


def connection_config(spec: Spec, workdir: Workdir) -> ConnectionConfig:
    """It holds no password, because TFX's runners log it."""
    server = spec.metadata
    if server.kind == "sqlite":
        return ConnectionConfig(
            sqlite={"filename_uri": str(workdir.metadata), "connection_mode": "READWRITE_OPENCREATE"}
        )
    host, port = server.address
    if server.kind == "mysql":
        return ConnectionConfig(mysql={"host": host, "port": port, "database": server.database, "user": server.user})
    return ConnectionConfig(
        postgresql={"host": host, "port": str(port), "dbname": server.database, "user": server.user}
    )


def store_location(spec: Spec, workdir: Workdir) -> str:
    server = spec.metadata
    if server.kind == "sqlite":
        return str(workdir.metadata)
    host, port = server.address
    return f"{server.kind}://{server.user}@{host}:{port}/{server.database}"


@contextmanager
def open_store(spec: Spec, workdir: Workdir) -> Iterator[MetadataStore]:
    """The store. Its failures, at the start or inside the block, become messages."""
    _check_reachable(spec, workdir)
    try:
        client = PostgresStore if spec.metadata.kind == "postgresql" else MetadataStore
        store = client(connection_config(spec, workdir))
    except RuntimeError as error:
        raise InputError(_why_closed(spec, workdir, error)) from error
    try:
        yield store
    except (errors.InternalError, errors.AbortedError, errors.UnavailableError) as error:
        _check_reachable(spec, workdir)
        raise InputError(
            f"The metadata store {store_location(spec, workdir)} failed: {_gist(error)}. "
            "Mend that and run again; finished steps are reused."
        ) from error


def _check_reachable(spec: Spec, workdir: Workdir) -> None:
    """The drivers do not say why they could not connect, and wait minutes for a host that is silent."""
    if spec.metadata.kind == "sqlite":
        return
    try:
        socket.create_connection(spec.metadata.address, CONNECT_SECONDS).close()
    except OSError as error:
        raise InputError(
            f"Cannot reach the metadata server {store_location(spec, workdir)}: {error.strerror or error}. "
            "Start it, or mend metadata.host and metadata.port."
        ) from None


def _why_closed(spec: Spec, workdir: Workdir, error: RuntimeError) -> str:
    kind, place = spec.metadata.kind, store_location(spec, workdir)
    if re.search(r"Unknown metadata store type|not supported|Unset", str(error)):
        return f"This build of ML Metadata has no driver for {kind}. Choose another metadata.kind."
    if kind == "sqlite":
        return (
            f"Cannot open the metadata store {place}: {_gist(error)}. If it is damaged or from another version of "
            "TFX, move it away: the next run starts a new one, and the pushed versions stay."
        )
    variable = PASSWORD_VARIABLES[kind]
    password = f"Check the password in {variable}" if os.environ.get(variable) else f"Set the password in {variable}"
    return (
        f"The metadata server {place} refused the connection. {password}, and see that the user may use that "
        f"database. The driver's own words are in {workdir.log}."
    )


def _gist(error: Exception) -> str:
    """Without the SQL that ML Metadata appends."""
    return " ".join(re.split(r"\s*query: ", str(error).removeprefix("Error when executing query: "))[0].split())[:200]
