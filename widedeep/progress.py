"""How a running step tells its caller what it is doing, without knowing who listens."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar


class Listener:
    """Hears of a run's progress. This base class stays silent."""

    def step_started(self, step: str) -> None:
        """A step began."""

    def advanced(self, done: float, total: float, note: str) -> None:
        """The current step has done `done` of `total`."""

    def step_finished(self, step: str, seconds: float, cached: bool) -> None:
        """A step ended well."""


_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


def listener() -> Listener:
    return _listener.get() or Listener()


@contextmanager
def listening(new: Listener) -> Iterator[None]:
    token = _listener.set(new)
    try:
        yield
    finally:
        _listener.reset(token)
