"""How much the server takes on."""

from dataclasses import dataclass

from grpc import StatusCode

from widedeep.server.refusal import Refusal

MAX_ROWS = 100_000
_BODIES_HELD = 8


@dataclass
class Limits:
    """Bounds each request, and those that wait for an answer. Used from the event loop alone."""

    body_bytes: int
    queue_length: int
    waiting: int = 0
    _held_bytes: int = 0

    def check_size(self, size: int, what: str = "The request") -> None:
        if size > self.body_bytes:
            raise Refusal(
                f"{what} is over the limit of {self.body_bytes:,} bytes. Send fewer rows, or raise --max-body-mb.",
                StatusCode.RESOURCE_EXHAUSTED,
            )

    def take(self, size: int, requests: int = 0) -> None:
        """Claim room in the queue, to `give_back` later."""
        if self.waiting + requests > self.queue_length or self._held_bytes + size > _BODIES_HELD * self.body_bytes:
            raise Refusal("The queue of requests is full. Try again later.", StatusCode.UNAVAILABLE)
        self.waiting += requests
        self._held_bytes += size

    def give_back(self, size: int, requests: int = 0) -> None:
        self.waiting -= requests
        self._held_bytes -= size


def check_rows(rows: int) -> None:
    if rows > MAX_ROWS:
        raise Refusal(f"The request has {rows:,} rows, over the limit of {MAX_ROWS:,}. Send them in parts.")


def common_rows(lengths: dict[str, int]) -> int:
    """The number of rows, given the length of each input."""
    rows = max(lengths.values())
    if rows != min(lengths.values()):
        short, long = min(lengths, key=lengths.__getitem__), max(lengths, key=lengths.__getitem__)
        raise Refusal(f"Inputs must be equally long, but {long!r} has {rows} values and {short!r} {lengths[short]}.")
    check_rows(rows)
    return rows
