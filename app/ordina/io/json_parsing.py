"""JSON parsing in bounded steps. orjson holds the GIL for a whole call, which on a large text stalls other threads.

NumPy locates the brackets and quotes. Each large array or object is then cut at its own commas into batches of
members, and orjson parses and validates every batch.
"""

import json
import re
from typing import Any

import numpy as np
import orjson
from numpy.typing import NDArray

from ordina.core.runtime.progress import get_progress_monitor

BYTES_PER_CHUNK = 2**17
MAX_SPLIT_DEPTH = 32
_IN_STRING = -1
# Maps digits to 0, keeps the decimal point, and blanks the rest. A substring search is then faster than a regex.
_DIGIT_MASK = re.sub(rb"[^.0]", b" ", re.sub(rb"\d", b"0", bytes(range(256))))
_LONG_INTEGER = b" " + b"0" * 19
_WHITESPACE = re.compile(rb"[ \t\r\n]*")
_MEMBER_KEY = re.compile(rb'[ \t\r\n]*("(?:[^"\\]++|\\.)*+")[ \t\r\n]*:')


class JsonSyntaxError(Exception):
    def __init__(self, reason: str, offset: int) -> None:
        super().__init__(f"{reason} at byte {offset + 1:,}")


def parse_json(data: bytes, bytes_per_chunk: int = BYTES_PER_CHUNK) -> Any:
    """Parse as orjson does but with exact integers, about `bytes_per_chunk` at a time. Raise `JsonSyntaxError`."""
    if len(data) <= bytes_per_chunk:
        return _parse_text(data, 0)
    return _ChunkedParser(data, bytes_per_chunk).parse_value(0, len(data), 1)


def _parse_text(text: bytes, offset: int) -> Any:
    """Parse `text`, which starts at byte `offset` of the document."""
    try:
        value = orjson.loads(text)
    except orjson.JSONDecodeError as error:
        raise JsonSyntaxError(error.msg, offset + len(error.doc[: error.pos].encode())) from None
    # orjson rounds an integer past 64 bits to a double, which would merge distinct ids or categories.
    return json.loads(text) if _LONG_INTEGER in (b" " + text).translate(_DIGIT_MASK) else value


def _locate_tokens(data: bytes, bytes_per_chunk: int) -> tuple[NDArray[np.int64], NDArray[np.int8]]:
    """Return the offsets of all brackets and unescaped quotes, and the nesting depth or `_IN_STRING` after each."""
    offsets, depths = [], []
    depth = quote_count = start = 0
    while start < len(data):
        get_progress_monitor().raise_if_cancelled()
        chunk = data[start : start + bytes_per_chunk]
        if b"\\" in chunk:
            chunk = chunk.replace(b"\\\\", b"__").replace(b'\\"', b"__")
            if chunk.endswith(b"\\"):
                chunk += b"_"  # Skips the escaped byte, which would start the next chunk.
        codes = np.frombuffer(chunk, np.uint8)
        folded = codes | 0x20  # Maps [ and ] to { and }.
        indices = np.flatnonzero((folded == ord("{")) | (folded == ord("}")) | (codes == ord('"')))
        if len(indices):
            tokens = folded[indices]
            quote_counts = quote_count + np.cumsum(tokens == ord('"'))
            is_in_string = quote_counts % 2 == 1
            steps = (tokens == ord("{")).astype(np.int8) - (tokens == ord("}"))
            token_depths = depth + np.cumsum(np.where(is_in_string, 0, steps))
            depth, quote_count = token_depths[-1], quote_counts[-1]
            offsets.append(start + indices)
            depths.append(np.where(is_in_string, _IN_STRING, token_depths.clip(0, 127)).astype(np.int8))
        start += len(chunk)
    return np.concatenate([*offsets, [len(data)]]), np.concatenate([*depths, np.zeros(1, np.int8)])


class _ChunkedParser:
    def __init__(self, data: bytes, bytes_per_chunk: int) -> None:
        self.data, self.bytes_per_chunk = data, bytes_per_chunk
        self.offsets, self.depths = _locate_tokens(data, bytes_per_chunk)

    def parse_value(self, start: int, stop: int, depth: int) -> Any:
        """Parse `data[start:stop]`. If it is an array or object, its members are at nesting level `depth`."""
        start = self._skip_whitespace(start)
        opener = self.data[start : start + 1]
        if stop - start <= self.bytes_per_chunk or opener not in (b"[", b"{"):
            return _parse_text(self.data[start:stop], start)
        if depth > MAX_SPLIT_DEPTH:
            raise JsonSyntaxError(f"more than {MAX_SPLIT_DEPTH} levels of nesting", start)
        closer = b"]" if opener == b"[" else b"}"
        end = self.data.rfind(closer, start, stop)
        if end < 0 or self._skip_whitespace(end + 1) < stop:
            raise JsonSyntaxError(f"expected {closer.decode()}", stop - 1)
        container: Any = [] if opener == b"[" else {}
        if self._skip_whitespace(start + 1) == end:
            return container
        add_members = container.extend if opener == b"[" else container.update
        first_token, last_token = self.offsets.searchsorted([start, end])
        # The spans between tokens in which a comma separates this container's own members.
        tokens = first_token + np.flatnonzero(self.depths[first_token:last_token] == depth)
        span_starts, span_stops = self.offsets[tokens], self.offsets[tokens + 1]
        position = start + 1
        while position <= end:
            get_progress_monitor().raise_if_cancelled()
            cut = self._find_batch_end(position, end, span_starts, span_stops)
            if self._skip_whitespace(position) == cut:
                raise JsonSyntaxError("expected a value", cut)
            if cut - position <= self.bytes_per_chunk:
                add_members(_parse_text(opener + self.data[position:cut] + closer, position - 1))
            elif opener == b"[":
                container.append(self.parse_value(position, cut, depth + 1))
            elif key := _MEMBER_KEY.match(self.data, position, cut):
                container[_parse_text(key[1], key.start(1))] = self.parse_value(key.end(), cut, depth + 1)
            else:
                raise JsonSyntaxError("expected a key", position)
            position = cut + 1
        return container

    def _find_batch_end(
        self, position: int, end: int, span_starts: NDArray[np.int64], span_stops: NDArray[np.int64]
    ) -> int:
        """Return the last separator within a chunk of `position`, else the next one, else the container's `end`."""
        limit = position + self.bytes_per_chunk
        if limit >= end:
            return end
        first_span, limit_span = int(span_stops.searchsorted(position)), int(span_starts.searchsorted(limit))
        for span in reversed(range(first_span, limit_span)):
            if (comma := self.data.rfind(b",", max(span_starts[span], position), min(span_stops[span], limit))) >= 0:
                return comma
        # An object member has two strings at most, so in valid JSON a separator follows within three spans.
        for span in range(max(limit_span - 1, 0), min(limit_span + 3, len(span_starts))):
            if (comma := self.data.find(b",", max(span_starts[span], position), span_stops[span])) >= 0:
                return comma
        return end

    def _skip_whitespace(self, position: int) -> int:
        whitespace = _WHITESPACE.match(self.data, position)
        return whitespace.end() if whitespace else position
