"""Serialized documents in a directory or an S3 bucket."""

import io
import os
import shutil
from collections.abc import Buffer, Mapping, Sequence
from datetime import timedelta
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import obstore
from obstore.store import LocalStore, S3Store

from ordina.io.serialization import CHUNK_BYTES, count_bytes, deserialize_document, serialize_document


class ObjectStore:
    def __init__(self, location: str, *, max_retries: int) -> None:
        """`location` is an s3:// URL, a file:// URL or a path. `max_retries` applies to each S3 request."""
        self.backend: LocalStore | S3Store
        self.directory: Path | None = None
        if location.startswith("s3://"):
            # If any client option is passed, obstore ignores the client options in the environment.
            allow_http = os.environ.get("AWS_ALLOW_HTTP", "").lower() in ("true", "1")
            self.backend = S3Store.from_url(
                location,
                client_options={"timeout": timedelta(minutes=2), "allow_http": allow_http},
                retry_config={"max_retries": max_retries, "retry_timeout": timedelta(minutes=4)},
            )
        else:
            self.directory = Path(unquote(location.removeprefix("file://")) if "://" in location else location)
            self.directory.mkdir(parents=True, exist_ok=True)
            self.backend = LocalStore(self.directory)

    def save_document(self, key: str, document: Mapping[str, Any]) -> int:
        """Write `document` atomically and durably. Returns its size in bytes."""
        return self.save_chunks(key, serialize_document(document))

    def save_chunks(self, key: str, chunks: Sequence[memoryview]) -> int:
        """Write the output of `serialize_document`, as `save_document` does."""
        byte_count = count_bytes(chunks)
        self.backend.put(key, b"".join(chunks) if byte_count <= CHUNK_BYTES else iter(chunks))
        self._sync_to_disk(key)
        return byte_count

    def copy_object(self, source_key: str, destination_key: str) -> None:
        """Copy without transferring the data: as a hard link, or within S3."""
        self.backend.copy(source_key, destination_key)
        self._sync_to_disk(destination_key)

    def load_document(self, key: str) -> dict[str, Any]:
        """Raises `FileNotFoundError` if `key` does not exist."""
        # A local file is read straight into the arrays.
        raw_reader = io.FileIO(self.directory / key) if self.directory else _RangeReader(self.backend, key)
        with io.BufferedReader(raw_reader, 2**20) as reader:
            return deserialize_document(reader)

    def delete_prefix(self, prefix: str) -> None:
        """Delete every object under `prefix`/, if there are any."""
        if self.directory:
            # A killed writer leaves a temporary file, which obstore's listing omits.
            shutil.rmtree(self.directory / prefix, ignore_errors=True)
        else:
            self.backend.delete([entry["path"] for entry in self.backend.list(prefix).collect()])

    def _sync_to_disk(self, key: str) -> None:
        """Flush a local file and its directories: the database must not reference a file that a power cut can lose."""
        if self.directory:
            for path in (Path(key), *Path(key).parents):
                descriptor = os.open(self.directory / path, os.O_RDONLY)
                try:
                    os.fsync(descriptor)
                finally:
                    os.close(descriptor)


class _RangeReader(io.RawIOBase):
    """Adapts obstore's reader, which fetches `CHUNK_BYTES` per request and lacks `readinto`, to the `io` module."""

    def __init__(self, backend: LocalStore | S3Store, key: str) -> None:
        self.reader = obstore.open_reader(backend, key, buffer_size=CHUNK_BYTES)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Buffer) -> int:
        destination = memoryview(buffer)
        chunk = memoryview(self.reader.read(min(len(destination), CHUNK_BYTES)))
        destination[: len(chunk)] = chunk
        return len(chunk)
