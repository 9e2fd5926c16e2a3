"""Keeps the ports of Beam's local runner to this machine.

Beam opens them on every interface, with no authentication, and one of them hands out any file that it is asked for.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import grpc
from apache_beam.options.pipeline_options import DirectOptions, PipelineOptions
from apache_beam.runners.portability import local_job_service
from apache_beam.runners.portability.fn_api_runner import worker_handlers


class _LoopbackGrpc:
    """Stands for the `grpc` module."""

    def __getattr__(self, name: str) -> Any:
        return getattr(grpc, name)

    def server(self, *args: Any, **kwargs: Any) -> grpc.Server:
        server = grpc.server(*args, **kwargs)
        bind = server.add_insecure_port
        server.add_insecure_port = lambda address: bind(address.replace("[::]", "localhost"))
        return server


@contextmanager
def ports_on_loopback(options: PipelineOptions) -> Iterator[None]:
    """Only where the workers are this machine's processes or threads: one in a container could not reach loopback."""
    if options.view_as(DirectOptions).direct_running_mode != "in_memory":
        worker_handlers.grpc = local_job_service.grpc = _LoopbackGrpc()
    try:
        yield
    finally:
        worker_handlers.grpc = local_job_service.grpc = grpc
