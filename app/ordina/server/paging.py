"""Keyset pagination of jobs, data sets and models."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Annotated, Protocol
from urllib.parse import urlencode

from fastapi import Query, Request

from ordina.server.store_access import execute_store_operation
from ordina.storage.database import Cursor

if TYPE_CHECKING:
    from ordina.jobs.store import JobStore

DEFAULT_PAGE_SIZE = 50
PageSize = Annotated[int, Query(ge=1, le=1000, description="The maximum number of entries.")]
PageCursor = Annotated[
    str | None, Query(pattern=r"^[0-9]{1,12}\.[0-9]{1,20}-[0-9a-f]{32}$", description="As given in `next`.")
]


class _Record(Protocol):
    @property
    def id(self) -> str: ...
    @property
    def created_at(self) -> float: ...


def get_public_path(request: Request, path: str) -> str:
    """Prepend the prefix of a reverse proxy to `path`."""
    return f"{request.scope.get('root_path', '')}{path}"


async def fetch_page[Record: _Record](
    request: Request,
    path: str,
    cursor: str | None,
    limit: int,
    list_records: Callable[[JobStore, Cursor | None, int], Sequence[Record]],
) -> tuple[Sequence[Record], str | None]:
    """Return up to `limit` records after `cursor`, and the path of the next page of the list at `path`."""
    created_at, _, record_id = (cursor or "").partition("-")
    position = (float(created_at), record_id) if cursor else None
    records = await execute_store_operation(request, lambda store: list_records(store, position, limit + 1))
    if len(records) <= limit:
        return records, None
    last_record = records[limit - 1]
    query = dict(request.query_params) | {"cursor": f"{last_record.created_at}-{last_record.id}"}
    return records[:limit], get_public_path(request, f"{path}?{urlencode(query)}")
