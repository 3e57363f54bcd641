"""Lookup, loading and deletion of a caller's data sets and models.

A server trusts its cache for `VERIFICATION_INTERVAL_SECONDS` after it has read a resource's row, and a deletion waits
that long before it responds. So no request that follows the response can use the resource on any server, although
most requests make no query.
"""

import asyncio
import re
import time
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, cast
from weakref import WeakValueDictionary

from fastapi import Request, Response

from ordina.io.writers import encode_json
from ordina.schemas.jobs import convert_timestamp
from ordina.schemas.limits import Limits
from ordina.schemas.resources import RESOURCE_ID_PATTERN
from ordina.server.admission import get_reservation, run_in_thread
from ordina.server.cache import CacheEntry
from ordina.server.middleware.access import get_owner
from ordina.server.paging import fetch_page
from ordina.server.problems import ProblemError
from ordina.server.store_access import execute_store_operation
from ordina.storage.resources import DocumentName, ResourceKind, ResourceRecord

VERIFICATION_INTERVAL_SECONDS = 0.2
MAX_LIGHT_BYTES = 2**24
# Concurrent requests for one resource share its query and its load.
_refresh_locks: WeakValueDictionary[tuple[int, str, str], asyncio.Lock] = WeakValueDictionary()


class ResourceLoader[Value](NamedTuple):
    """How to build one in-memory form of a resource from its stored state."""

    kind: ResourceKind
    name: str
    build_value: Callable[[Mapping[str, Any], int, Limits], Value]  # Of the state, its size in bytes, and the limits.
    memory_factor: float  # The value's size, with what it derives on first use, as a multiple of the state's size.


def _create_not_found_error(kind: ResourceKind) -> ProblemError:
    noun = "data set" if kind == "dataset" else kind
    return ProblemError(404, f"{kind}-not-found", f"There is no such {noun}. It may have been deleted.")


async def _get_record(request: Request, kind: ResourceKind, resource_id: str) -> ResourceRecord:
    """Another owner's resource gets the same 404 as a missing one."""
    owner = get_owner(request)
    if re.fullmatch(RESOURCE_ID_PATTERN, resource_id) and (
        record := await execute_store_operation(
            request, lambda store: store.resources.get_resource(kind, owner, resource_id)
        )
    ):
        return record
    raise _create_not_found_error(kind)


async def _load_document(request: Request, record: ResourceRecord, name: DocumentName) -> dict[str, Any]:
    document = await execute_store_operation(
        request, lambda store: store.resources.load_document(record, name), is_transfer=True
    )
    if document is None:
        raise _create_not_found_error(record.kind)
    return document


async def load_resource[Value](request: Request, loader: ResourceLoader[Value], resource_id: str) -> Value:
    """Return the resource from the cache or the store. The body must have been read."""
    cache, key = get_reservation(request).admission.cache, (resource_id, loader.name)
    # A query that starts at most one interval before this request does has not missed a completed deletion.
    min_verified_at = time.monotonic() - VERIFICATION_INTERVAL_SECONDS
    entry = cache.get_entry(key)
    if entry is None or entry.verified_at <= min_verified_at:
        async with _refresh_locks.setdefault((id(cache), *key), asyncio.Lock()):
            entry = cache.get_entry(key)
            if entry is None or entry.verified_at <= min_verified_at:
                entry = await _refresh_entry(request, loader, resource_id, entry)
    if entry.record.owner not in get_owner(request).key_ids:
        raise _create_not_found_error(loader.kind)
    return cast(Value, entry.value)


async def _refresh_entry(
    request: Request, loader: ResourceLoader[Any], resource_id: str, entry: CacheEntry | None
) -> CacheEntry:
    """Verify that the resource exists, and load it if there is no `entry`."""
    query_time = time.monotonic()
    try:
        record = await _get_record(request, loader.kind, resource_id)
    except ProblemError as error:
        if entry and error.response.status_code == 404 and entry.record.owner in get_owner(request).key_ids:
            get_reservation(request).admission.cache.remove_resource(resource_id)
        raise
    if entry is None:
        return await _load_entry(request, loader, record, query_time)
    entry.verified_at = query_time
    return entry


async def _load_entry(
    request: Request, loader: ResourceLoader[Any], record: ResourceRecord, verified_at: float
) -> CacheEntry:
    reservation = get_reservation(request)
    admission, body_bytes = reservation.admission, reservation.byte_count
    byte_count = int(loader.memory_factor * record.memory_bytes)
    await reservation.reserve_memory(body_bytes + byte_count)
    state = await _load_document(request, record, "state")
    value = await run_in_thread(
        request,
        lambda: loader.build_value(state, record.memory_bytes, reservation.limits),
        heavy=byte_count > MAX_LIGHT_BYTES,
    )
    await reservation.reserve_memory(body_bytes)
    entry = CacheEntry(record, value, byte_count, verified_at)
    admission.cache.add_entry((record.id, loader.name), entry, admission.get_unreserved_bytes())
    return entry


async def list_resources(request: Request, kind: ResourceKind, path: str, cursor: str | None, limit: int) -> Response:
    owner = get_owner(request)
    records, next_path = await fetch_page(
        request, path, cursor, limit, lambda store, *page: store.resources.list_resources(kind, owner, *page)
    )
    return create_json_response({f"{kind}s": list(map(summarize_record, records)), "next": next_path})


async def describe_resource(request: Request, kind: ResourceKind, resource_id: str) -> Response:
    record = await _get_record(request, kind, resource_id)
    return create_json_response(summarize_record(record) | await _load_document(request, record, "description"))


async def delete_resource(request: Request, kind: ResourceKind, resource_id: str) -> None:
    await _get_record(request, kind, resource_id)
    await execute_store_operation(request, lambda store: store.resources.delete_resource(resource_id))
    await asyncio.sleep(VERIFICATION_INTERVAL_SECONDS)
    get_reservation(request).admission.cache.remove_resource(resource_id)


def summarize_record(record: ResourceRecord) -> dict[str, Any]:
    created_at = convert_timestamp(record.created_at)
    return {"id": record.id, **record.summary, "created_at": created_at, "byte_count": record.byte_count}


def create_json_response(body: Any, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    """Serialize without validation, which would be slow for the rows and columns of a description."""
    return Response(encode_json(body), status, headers, "application/json")
