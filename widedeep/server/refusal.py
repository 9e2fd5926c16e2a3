"""Why a request gets no answer, in the codes of both protocols."""

import logging

from grpc import StatusCode

_HTTP_STATUS = {
    StatusCode.INVALID_ARGUMENT: 400,
    StatusCode.FAILED_PRECONDITION: 400,
    StatusCode.NOT_FOUND: 404,
    StatusCode.DEADLINE_EXCEEDED: 408,
    StatusCode.RESOURCE_EXHAUSTED: 413,
    StatusCode.UNIMPLEMENTED: 501,
    StatusCode.UNAVAILABLE: 503,
}
# A message may quote the request, and gRPC sends it, percent-encoded, in a header of at most 8 kB.
_MESSAGE_BYTES = 2000


class Refusal(Exception):
    def __init__(self, message: str, code: StatusCode = StatusCode.INVALID_ARGUMENT) -> None:
        super().__init__(message.encode()[:_MESSAGE_BYTES].decode(errors="ignore"))
        self.code = code

    @property
    def http_status(self) -> int:
        return _HTTP_STATUS.get(self.code, 500)

    @classmethod
    def of(cls, error: Exception) -> "Refusal":
        """What to tell the client. Any other error is the server's own fault, and goes to its log."""
        if isinstance(error, Refusal):
            return error
        logging.getLogger(__name__).error("A request failed", exc_info=error)
        return cls(f"The server failed with {type(error).__name__}. Its log has the details.", StatusCode.INTERNAL)
