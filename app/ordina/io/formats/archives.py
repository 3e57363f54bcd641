"""Containers of one file: gzip, zip and QIIME 2 artifacts (.qza). Each reader returns the bytes of that file."""

import gzip
import io
import re
import zipfile
import zlib
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

from ordina.core.errors import format_value, format_values
from ordina.core.runtime.progress import get_progress_monitor
from ordina.io.context import ParseContext
from ordina.schemas.limits import Limits

CHUNK_BYTES = 2**22
MAX_MEMBER_COUNT = 5000
MEMORY_PER_UNZIPPED_BYTE = 15  # Delimited text with cells of one digit.
_ARTIFACT_METADATA = re.compile(r"[^/]+/metadata\.yaml")
_ARTIFACT_DATA = re.compile(r"[^/]+/data/.*[^/]")
_SYSTEM_FILE = re.compile(r"__MACOSX/.*|(.*/)?(\.[^/]*|Thumbs\.db|desktop\.ini)|.*/")
_DECOMPRESSION_ERRORS = (OSError, EOFError, RuntimeError, ValueError, zlib.error, zipfile.BadZipFile)


def is_gzip(data: bytes) -> bool:
    return data.startswith(b"\x1f\x8b")


def is_zip(data: bytes) -> bool:
    return data.startswith(b"PK\x03\x04")


def is_qza(data: bytes) -> bool:
    return any(_ARTIFACT_METADATA.fullmatch(member.filename) for member in list_zip_members(data))


def list_zip_members(data: bytes) -> list[zipfile.ZipInfo]:
    """The members of a zip archive, or an empty list for any other file or one with too many to list quickly."""
    if not is_zip(data) or data.count(b"PK\x01\x02") > MAX_MEMBER_COUNT:  # The signature of a directory entry.
        return []
    try:
        return zipfile.ZipFile(io.BytesIO(data)).infolist()
    except _DECOMPRESSION_ERRORS:
        return []


def get_unzipped_size(data: bytes) -> int:
    """The total size that the members of a zip archive state."""
    return sum(member.file_size for member in list_zip_members(data))


def estimate_memory(data: bytes, limits: Limits) -> int:
    # The trailer of a gzip file has the size of its last member only.
    size = max(int.from_bytes(data[-4:], "little"), 4 * len(data)) if is_gzip(data) else get_unzipped_size(data)
    # The reader applies the limit again, to the estimate for the decompressed file.
    return min(MEMORY_PER_UNZIPPED_BYTE * min(size, limits.max_unzipped_bytes), limits.max_memory_bytes // 2)


def read_gzip(data: bytes, context: ParseContext) -> bytes:
    return _decompress(lambda: gzip.GzipFile(fileobj=io.BytesIO(data)), context)


def read_zip(data: bytes, context: ParseContext) -> bytes:
    members = [member for member in list_zip_members(data) if not _SYSTEM_FILE.fullmatch(member.filename)]
    return _extract_only_member(data, members, context)


def read_qza(data: bytes, context: ParseContext) -> bytes:
    """An artifact is a zip archive with its payload in `<uuid>/data/`."""
    members = [member for member in list_zip_members(data) if _ARTIFACT_DATA.fullmatch(member.filename)]
    if [member for member in members if member.filename.endswith("/distance-matrix.tsv")]:
        context.implied_input = "dissimilarities"
    return _extract_only_member(data, members, context)


def _extract_only_member(data: bytes, members: list[zipfile.ZipInfo], context: ParseContext) -> bytes:
    if not members:
        raise context.create_error(
            f"The zip archive or workbook is corrupt, empty or has over {MAX_MEMBER_COUNT:,} members."
        )
    if len(members) > 1:
        names = format_values([member.filename for member in members])
        raise context.create_error(f"The archive holds {len(members):,} files: {names}. Send one of them.")
    member = members[0]
    context.limits.validate_limit("unzipped_bytes", member.file_size, context.field_name)
    # Python decompresses each block of the other methods in full, whatever size the member states.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise context.create_error(f"{format_value(member.filename)} is not compressed with Deflate. Unzip it first.")
    return _decompress(lambda: zipfile.ZipFile(io.BytesIO(data)).open(member), context)


def _decompress(open_stream: Callable[[], AbstractContextManager[Any]], context: ParseContext) -> bytes:
    """Read a stream in chunks, and raise as soon as it exceeds a limit."""
    output, limits = io.BytesIO(), context.limits
    try:
        with open_stream() as stream:
            while output.tell() <= min(limits.max_unzipped_bytes, limits.max_memory_bytes):
                get_progress_monitor().raise_if_cancelled()
                if not output.write(stream.read(CHUNK_BYTES)):
                    break
    except _DECOMPRESSION_ERRORS as error:
        detail = f"The {context.format} file is corrupt, truncated or encrypted: {format_value(error)}."
        raise context.create_error(detail) from None
    limits.validate_limit("unzipped_bytes", output.tell(), context.field_name)
    limits.validate_limit("memory_bytes", output.tell(), context.field_name)
    return output.getvalue()
