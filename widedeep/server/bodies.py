"""Reads the body of an HTTP request within the limits."""

import asyncio
import zlib
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from grpc import StatusCode

from widedeep.server.limits import Limits
from widedeep.server.refusal import Refusal

Message = Mapping[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]

UPLOAD_SECONDS = 30


async def read_body(headers: Mapping[bytes, bytes], receive: Receive, limits: Limits) -> bytes:
    limits.check_size(int(headers.get(b"content-length", 0)))
    message = await receive()
    body = message.get("body", b"")
    if message.get("more_body"):
        try:
            body = await asyncio.wait_for(_read_rest(body, receive, limits), UPLOAD_SECONDS)
        except asyncio.TimeoutError:
            raise Refusal(f"The body did not arrive in {UPLOAD_SECONDS} s.", StatusCode.DEADLINE_EXCEEDED) from None
    if b"gzip" in headers.get(b"content-encoding", b""):
        try:
            body = zlib.decompressobj(16 + zlib.MAX_WBITS).decompress(body, limits.body_bytes + 1)
        except zlib.error as error:
            raise Refusal(f"The body is not gzip: {error}") from None
    limits.check_size(len(body))
    return body


async def _read_rest(first: bytes, receive: Receive, limits: Limits) -> bytes:
    """An upload counts against the queue's bytes as it arrives, so that many at once cannot fill the memory."""
    chunks, held, more = [first], 0, True
    try:
        while more:
            message = await receive()
            chunk, more = message.get("body", b""), message.get("more_body", False)
            limits.check_size(len(first) + held + len(chunk))
            limits.take(len(chunk))
            held += len(chunk)
            chunks.append(chunk)
        return b"".join(chunks)
    finally:
        limits.give_back(held)
