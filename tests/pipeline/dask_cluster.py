"""A real Dask scheduler and two workers, on loopback."""

import subprocess
import sys
from contextlib import ExitStack, contextmanager

from distributed import Client

from tests.pipeline.support import free_port


@contextmanager
def dask_cluster(folder):
    """Yields Beam's flags and the workers' processes."""
    port = free_port()
    address = f"tcp://127.0.0.1:{port}"
    local = ["--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]
    with ExitStack() as stack:

        def start(*arguments):
            process = stack.enter_context(subprocess.Popen([sys.executable, "-m", "dask", *arguments], cwd=folder))
            stack.callback(process.kill)
            return process

        start("scheduler", f"--port={port}", *local)
        workers = [start("worker", address, "--nthreads=1", "--no-nanny", *local) for _ in range(2)]
        with Client(address, timeout=120) as client:
            client.wait_for_workers(2, timeout=120)
        yield ["--runner=DaskRunner", f"--dask_client_address={address}"], workers
