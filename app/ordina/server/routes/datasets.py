"""The routes under /v1/datasets."""

from collections.abc import Mapping
from typing import Annotated, Any
from urllib.parse import urlencode

from fastapi import APIRouter, Path, Query, Request, Response

from ordina.analyses.inputs.stored import StoredInput
from ordina.core.errors import InputError, format_value
from ordina.schemas.limits import Limits
from ordina.schemas.resources import Dataset, DatasetPage, DatasetRows
from ordina.server.admission import run_in_thread
from ordina.server.bodies import parse_submission, read_submission
from ordina.server.middleware.access import get_owner
from ordina.server.openapi import describe_request_body
from ordina.server.paging import DEFAULT_PAGE_SIZE, PageCursor, PageSize, get_public_path
from ordina.server.resources import (
    ResourceLoader,
    create_json_response,
    delete_resource,
    describe_resource,
    list_resources,
    load_resource,
    summarize_record,
)
from ordina.server.store_access import execute_store_operation
from ordina.storage.dataset_rows import RowReader
from ordina.storage.datasets import DATASET_CREATION, build_dataset, create_row_reader

router = APIRouter(prefix=DATASET_CREATION.path, tags=["Data sets"])

DatasetId = Annotated[str, Path(alias="id")]


def _build_row_reader(state: Mapping[str, Any], _: int, limits: Limits) -> RowReader:
    return create_row_reader(StoredInput.from_state(state), limits)


_ROW_READER_LOADER = ResourceLoader("dataset", "rows", _build_row_reader, memory_factor=2)


@router.post(
    "",
    status_code=201,
    operation_id=DATASET_CREATION.name,
    summary=DATASET_CREATION.summary,
    description=DATASET_CREATION.description,
    response_model=Dataset,
    responses={201: {"headers": {"Location": {"description": "The data set's path.", "schema": {"type": "string"}}}}},
    openapi_extra={"requestBody": describe_request_body(DATASET_CREATION)},
)
async def create_dataset(request: Request) -> Response:
    for name in request.query_params:
        raise InputError(f"There is no query parameter {format_value(name)}. Options go in the body.", field=name)
    owner, submission = get_owner(request), await read_submission(request, DATASET_CREATION)
    content = await parse_submission(request, submission, build_dataset)
    record = await execute_store_operation(
        request, lambda store: store.resources.create_resource("dataset", owner, content), is_transfer=True
    )
    headers = {"Location": get_public_path(request, f"{router.prefix}/{record.id}")}
    return create_json_response({**summarize_record(record), **content.documents["description"]}, 201, headers)


@router.get("", operation_id="list_datasets", summary="Your data sets, newest first", response_model=DatasetPage)
async def list_datasets(request: Request, limit: PageSize = DEFAULT_PAGE_SIZE, cursor: PageCursor = None) -> Response:
    return await list_resources(request, "dataset", router.prefix, cursor, limit)


@router.get("/{id}", operation_id="get_dataset", summary="A data set's description", response_model=Dataset)
async def get_dataset(request: Request, dataset_id: DatasetId) -> Response:
    return await describe_resource(request, "dataset", dataset_id)


@router.get(
    "/{id}/rows",
    operation_id="get_dataset_rows",
    summary="A data set's cells, with its metadata",
    response_model=DatasetRows,
)
async def get_dataset_rows(
    request: Request,
    dataset_id: DatasetId,
    offset: Annotated[int, Query(ge=0, le=2**53, description="The index of the first row.")] = 0,
    limit: Annotated[int, Query(ge=1, le=1_000_000, description="The maximum number of rows.")] = 1000,
    columns: Annotated[list[str] | None, Query(description="Repeat it for each column. The default is all.")] = None,
) -> Response:
    reader = await load_resource(request, _ROW_READER_LOADER, dataset_id)

    def render_page() -> Response:
        page = reader.read_page(offset, limit, columns or [])
        next_offset = offset + len(page["ids"])
        query = urlencode({"offset": next_offset, "limit": limit, "columns": columns or []}, doseq=True)
        next_path = get_public_path(request, f"{router.prefix}/{dataset_id}/rows?{query}")
        return create_json_response(page | {"next": next_path if next_offset < page["row_count"] else None})

    return await run_in_thread(request, render_page, heavy=False)


@router.delete("/{id}", status_code=204, operation_id="delete_dataset", summary="Delete a data set")
async def delete_dataset(request: Request, dataset_id: DatasetId) -> None:
    await delete_resource(request, "dataset", dataset_id)
