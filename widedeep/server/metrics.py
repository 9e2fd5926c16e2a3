"""What the server tells Prometheus. The names with colons are TF Serving's, so one dashboard suits both."""

import time

from grpc import StatusCode
from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

REGISTRY = CollectorRegistry()
ProcessCollector(registry=REGISTRY)

# A Counter would add `_total` to the name.
_REQUESTS = Gauge(":tensorflow:serving:request_count", "Requests so far.", ["model_name", "status"], registry=REGISTRY)
_LATENCY = Histogram(
    ":tensorflow:serving:request_latency",
    "Microseconds to answer a request.",
    ["model_name", "API", "entrypoint"],
    buckets=[10 * 1.8**power for power in range(33)],
    registry=REGISTRY,
)
BATCH_ROWS = Histogram(
    "widedeep_batch_rows", "Rows in a call of the model.", buckets=[4**power for power in range(9)], registry=REGISTRY
)
WAITING = Gauge("widedeep_requests_waiting", "Requests that wait for their answer.", registry=REGISTRY)
SERVED = Gauge("widedeep_served_version", "The version that answers for a name.", ["model_name"], registry=REGISTRY)
IN_MEMORY = Gauge("widedeep_versions_in_memory", "Versions whose memory is not yet freed.", registry=REGISTRY)
LOAD_FAILURES = Counter("widedeep_load_failures", "Attempts to load a version that failed.", registry=REGISTRY)


class Observation:
    """One request. `model` stays empty unless it is a served name, so that clients cannot add series without end."""

    __slots__ = ("_entrypoint", "_started", "api", "model")

    def __init__(self, entrypoint: str, api: str = "") -> None:
        self.model, self.api, self._entrypoint, self._started = "", api, entrypoint, time.perf_counter()

    def finish(self, code: StatusCode) -> None:
        _REQUESTS.labels(self.model, code.name).inc()
        if code is StatusCode.OK:
            _LATENCY.labels(self.model, self.api, self._entrypoint).observe((time.perf_counter() - self._started) * 1e6)
