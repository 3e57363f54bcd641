"""The request body as a stream of decoded chunks, under the size, memory and stall limits."""

import asyncio
import io
import time
import zlib
from collections.abc import AsyncGenerator
from contextlib import suppress

from fastapi import Request
from starlette.requests import ClientDisconnect
from starlette.types import Message

from ordina.core.errors import InputError, format_value
from ordina.server.admission import MIN_RESERVATION_BYTES, MemoryReservation, get_reservation
from ordina.server.problems import ProblemError

# A transfer is stalled until it has advanced by this much, so that a trickle of bytes does not keep it alive.
MIN_PROGRESS_BYTES = 2**16
STALL_CHECK_SECONDS = 0.25
MAX_DECODED_CHUNK_BYTES = 2**18
_GZIP_WINDOW_BITS = zlib.MAX_WBITS | 16


async def read_body(request: Request) -> bytes:
    """Return the decoded body."""
    headers = dict(request.scope["headers"])
    declared_bytes = int(headers.get(b"content-length", -1))
    if 0 <= declared_bytes <= MIN_PROGRESS_BYTES and b"content-encoding" not in headers:
        # It reserves no memory, so it needs no stall timer, whose cost shows in a small request.
        _validate_body_size(get_reservation(request), declared_bytes)
        chunks, has_more = [], True
        while has_more:
            chunk, has_more = _unpack_message(await request.receive())
            chunks.append(chunk)
        return b"".join(chunks)
    buffer = io.BytesIO()
    async for chunk in iterate_body(request):
        buffer.write(chunk)
    return buffer.getvalue()


async def iterate_body(request: Request) -> AsyncGenerator[bytes]:
    """Yield the decoded body. Memory is reserved for the bytes received, never for the length declared."""
    reservation, declared_bytes = get_reservation(request), int(request.headers.get("content-length", 0))
    _validate_body_size(reservation, declared_bytes)
    chunks = _receive_chunks(request, reservation)
    match request.headers.get("content-encoding", "").strip().lower():
        case "" | "identity":
            pass
        case "gzip" | "x-gzip":
            chunks = _decompress_gzip(chunks, reservation)
        case encoding:
            detail = f"Content-Encoding must be gzip or absent, not {format_value(encoding)}."
            raise ProblemError(415, "unsupported-media-type", detail, {"Accept-Encoding": "gzip"})
    byte_count = 0
    async for chunk in chunks:
        byte_count += len(chunk)
        _validate_body_size(reservation, byte_count)
        if byte_count > max(reservation.byte_count, MIN_RESERVATION_BYTES):
            await reservation.reserve_memory(2 * byte_count)
        yield chunk


def _unpack_message(message: Message) -> tuple[bytes, bool]:
    """Return the chunk of an ASGI request message, and whether more chunks follow."""
    if message["type"] == "http.disconnect":
        raise ClientDisconnect
    return message.get("body", b""), message.get("more_body", False)


def _validate_body_size(reservation: MemoryReservation, byte_count: int) -> None:
    if byte_count > (max_bytes := reservation.limits.max_body_bytes):
        detail = f"The body is over {max_bytes:,} bytes. Send less, or have the operator raise ORDINA_MAX_BODY_BYTES."
        raise ProblemError(413, "body-too-large", detail)
    if byte_count > MIN_RESERVATION_BYTES:
        reservation.limits.validate_limit("memory_bytes", 2 * byte_count)


async def _receive_chunks(request: Request, reservation: MemoryReservation) -> AsyncGenerator[bytes]:
    """Yield the body as sent. Raise a 408 if `MIN_PROGRESS_BYTES` take longer than the stall timeout to arrive."""
    waited_seconds, progress_bytes, has_more = 0.0, 0, True
    while has_more:
        if waited_seconds > reservation.stall_timeout:
            detail = f"The body advanced by less than {MIN_PROGRESS_BYTES:,} bytes in {waited_seconds:.0f} s."
            raise ProblemError(408, "body-stalled", detail, {"Connection": "close"})
        start_time, message = time.monotonic(), None
        with suppress(TimeoutError):
            async with asyncio.timeout(STALL_CHECK_SECONDS):
                message = await request.receive()
        waited_seconds += time.monotonic() - start_time
        if message is None:
            continue
        chunk, has_more = _unpack_message(message)
        if (progress_bytes := progress_bytes + len(chunk)) >= MIN_PROGRESS_BYTES:
            waited_seconds, progress_bytes = 0.0, 0
        yield chunk


async def _decompress_gzip(chunks: AsyncGenerator[bytes], reservation: MemoryReservation) -> AsyncGenerator[bytes]:
    """Decompress one or more gzip members in bounded steps, between which other requests run."""
    decompressor, compressed_bytes = zlib.decompressobj(_GZIP_WINDOW_BITS), 0
    async for compressed in chunks:
        compressed_bytes += len(compressed)
        _validate_body_size(reservation, compressed_bytes)
        while compressed:
            if decompressor.eof:
                decompressor = zlib.decompressobj(_GZIP_WINDOW_BITS)
            try:
                chunk = decompressor.decompress(compressed, MAX_DECODED_CHUNK_BYTES)
            except zlib.error:
                raise InputError("Content-Encoding is gzip, but the body is not valid gzip data.") from None
            compressed = decompressor.unused_data if decompressor.eof else decompressor.unconsumed_tail
            yield chunk
            await asyncio.sleep(0)
    if not decompressor.eof:
        raise InputError("The gzip body is truncated. Send it again.")
