"""`widedeep serve`."""

import json
import os
import sys
from contextlib import suppress
from dataclasses import asdict
from functools import partial
from typing import Annotated, Any, TextIO

import typer

from widedeep.chatter import chatter_to
from widedeep.cli.options import JsonFlag, SpecFile, WorkdirOption
from widedeep.runtime import heavy_imports
from widedeep.spec import load_spec
from widedeep.workdir import Workdir

_PORT: dict[str, Any] = {"metavar": "P", "min": 0, "max": 65535, "help": "0 takes any free port."}


def serve(
    spec: SpecFile,
    rest_port: Annotated[int, typer.Option(**_PORT)] = 8501,
    grpc_port: Annotated[int, typer.Option(**_PORT)] = 8500,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="0.0.0.0 lets in anyone who can reach this machine.")
    ] = "127.0.0.1",
    poll_seconds: Annotated[float, typer.Option(metavar="S", min=0.01, help="How often to read models.config.")] = 0.5,
    max_body_mb: Annotated[int, typer.Option(metavar="N", min=1, max=2047, help="The largest request.")] = 32,
    max_queue: Annotated[int, typer.Option(metavar="N", min=1, help="The most requests that may wait.")] = 1024,
    workdir: WorkdirOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Serve the pushed versions over REST and gRPC, as TensorFlow Serving would."""
    from widedeep.serving_config.opened import versions_of

    settings = load_spec(spec)
    folder = Workdir.of(settings, workdir)
    versions = versions_of(settings, folder)
    versions.folder(versions.served() or versions.canary())  # With nothing to serve, say so before TensorFlow loads.
    folder.create()
    with _copy_of(sys.stdout) as out, _copy_of(sys.stderr) as errors, chatter_to(folder.log):
        with heavy_imports():
            from widedeep.server.limits import Limits
            from widedeep.server.running import Listening, Settings, run_server

        def ready(at: Listening) -> None:
            text = f"REST is at {at.rest} and gRPC at {at.grpc}. Try:\n{at.curl}"
            _say(out, json.dumps(asdict(at)) if as_json else text)

        limits = Limits(body_bytes=max_body_mb * 2**20, queue_length=max_queue)
        run_server(versions, Settings(host, rest_port, grpc_port, poll_seconds, limits), ready, partial(_say, errors))


def _copy_of(stream: TextIO) -> TextIO:
    """A descriptor of its own, because the stream's goes to the log while the server runs."""
    return open(os.dup(stream.fileno()), "w", encoding=stream.encoding, errors="replace")


def _say(stream: TextIO, line: str) -> None:
    # A terminal or pipe that has gone away must not stop the server from following models.config.
    with suppress(OSError):
        os.write(stream.fileno(), f"{line}\n".encode(stream.encoding, "replace"))
