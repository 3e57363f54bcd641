"""The binary format of stored documents. Deserialization executes no code.

A file is two lines of JSON, the header and the document, followed by binary segments. In the document, each array,
byte string and long list is replaced by an object whose only key is the header's `tag`, and their segments follow in
document order. The tag is chosen to differ from every key in the document.
"""

import hashlib
import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from io import BufferedIOBase
from typing import Any

import numpy as np
import orjson

from ordina.core.dissimilarity.condensed import SquareView
from ordina.io.json_parsing import parse_json

FORMAT_VERSION = 2
CHUNK_BYTES = 2**23
_DEFAULT_TAG = "$segment"
_MIN_LIST_SEGMENT_BYTES = 4096
_MEMORY_BYTES_PER_JSON_BYTE = 8


class UnsupportedFormatError(Exception):
    def __init__(self, version: int) -> None:
        super().__init__(
            f"The data is stored in format {version}, and this version of Ordina reads formats up to {FORMAT_VERSION}. "
            "Upgrade to a later version."
        )


@dataclass
class _EncodedList:
    json: bytes


def serialize_document(document: Mapping[str, Any]) -> list[memoryview]:
    """Serialize JSON values, arrays, bytes and `SquareView`s. The returned chunks share memory with the arrays."""
    return _serialize_with_tag(_encode_long_lists(document), _DEFAULT_TAG)


def _serialize_with_tag(document: Mapping[str, Any], tag: str) -> list[memoryview]:
    buffers: list[memoryview] = []

    def encode_value(value: Any) -> Any:
        match value:
            case np.generic():
                return value.item()
            case np.ndarray():
                kind, array = "array", value
            case SquareView():
                kind, array = "square", value.condensed
            case bytes():
                kind, array = "bytes", np.frombuffer(value, np.uint8)
            case _EncodedList():
                kind, array = "json", np.frombuffer(value.json, np.uint8)
            case _:
                raise TypeError(f"A value of type {type(value).__name__} cannot be serialized.")
        buffers.append(array.ravel().view(np.uint8).data)
        return {tag: {"kind": kind, "dtype": array.dtype.str, "shape": array.shape}}

    document_line = json.dumps(document, default=encode_value)
    if document_line.count(f'"{tag}":') > len(buffers):
        # The tag is also a key in a user's data. A hash, unlike a random tag, keeps the output reproducible.
        return _serialize_with_tag(document, hashlib.sha256(document_line.encode()).hexdigest())
    header_line = json.dumps({"format": FORMAT_VERSION, "tag": tag})
    chunks = (buffer[start : start + CHUNK_BYTES] for buffer in buffers for start in range(0, len(buffer), CHUNK_BYTES))
    return [memoryview(f"{header_line}\n{document_line}\n".encode()), *chunks]


def _encode_long_lists(value: Any) -> Any:
    """Encode long lists with orjson, which is many times faster than `json` but writes NaN and infinity as null."""
    if isinstance(value, Mapping):
        return {key: _encode_long_lists(member) for key, member in value.items()}
    if isinstance(value, list):
        with suppress(orjson.JSONEncodeError):  # The list contains an array.
            encoded = orjson.dumps(value, option=orjson.OPT_PASSTHROUGH_DATACLASS | orjson.OPT_PASSTHROUGH_DATETIME)
            if len(encoded) >= _MIN_LIST_SEGMENT_BYTES and b"null" not in encoded:
                return _EncodedList(encoded)
    return value


def count_bytes(chunks: Iterable[memoryview]) -> int:
    return sum(map(len, chunks))


def estimate_loaded_bytes(document: Mapping[str, Any], serialized_bytes: int) -> int:
    """Estimate the memory that `document` takes after deserialization. Arrays keep their size, and JSON expands."""
    array_bytes = _count_array_bytes(document)
    return array_bytes + _MEMORY_BYTES_PER_JSON_BYTE * (serialized_bytes - array_bytes)


def _count_array_bytes(value: Any) -> int:
    match value:
        case Mapping():
            return sum(map(_count_array_bytes, value.values()))
        case SquareView():
            return value.condensed.nbytes
    return value.nbytes if isinstance(value, np.ndarray) else 0


def deserialize_document(reader: BufferedIOBase) -> dict[str, Any]:
    """Read the output of `serialize_document`. Raises `EOFError` if a segment is truncated."""
    header = json.loads(reader.readline())
    if header["format"] > FORMAT_VERSION:
        raise UnsupportedFormatError(header["format"])

    def decode_object(members: dict[str, Any]) -> Any:
        if (descriptor := members.get(header["tag"])) is None:
            return members
        array = np.empty(descriptor["shape"], descriptor["dtype"])
        if (byte_count := reader.readinto(array.ravel().view(np.uint8).data)) < array.nbytes:
            raise EOFError(f"The stored file is truncated: a segment has {byte_count:,} of {array.nbytes:,} bytes.")
        match descriptor["kind"]:
            case "square":
                return SquareView(array)
            case "bytes":
                return array.tobytes()
            case "json":
                return parse_json(array.tobytes())  # It releases the GIL between chunks.
        return array

    document: dict[str, Any] = json.loads(reader.readline(), object_hook=decode_object)
    return document
