"""Runs both servers, and follows `models.config`, until a signal ends it."""

import asyncio
import json
import shlex
import signal
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from urllib.parse import quote

import uvicorn
import uvloop

from widedeep.errors import InputError
from widedeep.server import metrics, rpc
from widedeep.server.calls import Calls
from widedeep.server.catalog import Catalog
from widedeep.server.limits import Limits
from widedeep.server.rest import RestApi
from widedeep.serving_config.inputs import SERVING_DEFAULT
from widedeep.serving_config.versions import Versions

_GRACE_SECONDS = 20
# Longer than a client or a load balancer keeps an idle connection, or one could close just as a request sets out.
_KEEP_ALIVE_SECONDS = 3700


@dataclass(frozen=True)
class Settings:
    host: str
    rest_port: int
    grpc_port: int
    poll_seconds: float
    limits: Limits


@dataclass(frozen=True)
class Listening:
    rest: str
    grpc: str
    versions: dict[str, int]
    curl: str


def run_server(
    versions: Versions, settings: Settings, ready: Callable[[Listening], None], report: Callable[[str], None]
) -> None:
    """Serve until SIGTERM or SIGINT, then finish the requests under way."""
    with _listen(settings.host, settings.rest_port) as listener:
        catalog = Catalog(versions, report)
        catalog.refresh()
        if not catalog.serving:
            raise InputError(f"No listed version in {versions.root} loads. Go back with `widedeep rollback`.")
        with _following(catalog, settings.poll_seconds):
            uvloop.run(_serve(Calls(catalog, settings.limits), listener, settings.grpc_port, ready))


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise InputError(f"Cannot listen on {host}:{port}: {error.strerror}. Change --rest-port or --host.") from None


@contextmanager
def _following(catalog: Catalog, seconds: float) -> Iterator[None]:
    stopped = threading.Event()

    def follow() -> None:
        while not stopped.wait(seconds):
            catalog.refresh()

    threading.Thread(target=follow, name="models.config", daemon=True).start()
    try:
        yield
    finally:
        stopped.set()


class _HttpServer(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """uvicorn would raise the signal again when it has stopped, before gRPC has."""
        yield


async def _serve(calls: Calls, listener: socket.socket, grpc_port: int, ready: Callable[[Listening], None]) -> None:
    host, rest_port = listener.getsockname()[:2]
    host = f"[{host}]" if ":" in host else host
    grpc_server = rpc.make_server(calls)
    try:
        grpc_port = grpc_server.add_insecure_port(f"{host}:{grpc_port}")
    except RuntimeError:
        raise InputError(f"Cannot listen on {host}:{grpc_port}: is it in use? Change --grpc-port.") from None
    http_server = _HttpServer(
        uvicorn.Config(
            RestApi(calls),
            http="httptools",
            ws="none",
            lifespan="off",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            timeout_keep_alive=_KEEP_ALIVE_SECONDS,
            timeout_graceful_shutdown=_GRACE_SECONDS,
        )
    )
    metrics.WAITING.set_function(lambda: calls.limits.waiting)
    stop = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    await grpc_server.start()
    http = asyncio.create_task(http_server.serve([listener]))
    http.add_done_callback(lambda _: stop.set())
    rest = f"http://{host}:{rest_port}"
    ready(Listening(rest, f"{host}:{grpc_port}", calls.catalog.numbers(), _curl(rest, calls.catalog)))
    await stop.wait()
    http_server.should_exit = True
    await asyncio.gather(http, grpc_server.stop(_GRACE_SECONDS))


def _curl(address: str, catalog: Catalog) -> str:
    _, servable = min(catalog.serving.items())
    inputs = servable.model.signature(SERVING_DEFAULT).inputs
    body = json.dumps({"instances": [{name: kind.sample for name, kind in inputs.items()}]})
    return shlex.join(["curl", "-d", body, f"{address}/v1/models/{quote(servable.name, safe='')}:predict"])
