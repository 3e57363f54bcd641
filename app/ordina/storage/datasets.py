"""The stored form of a data set."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

from ordina.analyses.inputs.stored import SELECTION_OPTIONS, StoredInput
from ordina.analyses.inputs.submission import Submission, decode_values, plan_values
from ordina.analyses.inspect import INSPECT
from ordina.core.errors import InputError
from ordina.schemas.inspect import InspectRequest
from ordina.schemas.limits import Limits
from ordina.schemas.resources import MAX_NAME_LENGTH, Dataset, DatasetRequest
from ordina.storage.dataset_rows import RowReader
from ordina.storage.resources import ResourceContent

# Creating a data set is an inspection whose input is kept.
DATASET_CREATION = replace(
    INSPECT,
    name="create_dataset",
    path="/v1/datasets",
    summary="Store a data set",
    description="Parses an input once. Send the `id` as `dataset` to any analysis, in place of the input.",
    request=DatasetRequest,
    result=Dataset,
)


def build_dataset(submission: Submission, limits: Limits) -> ResourceContent:
    """Parse and inspect the input of `submission`."""
    values = decode_values(DatasetRequest, submission, limits)
    if submission.json is None:
        submission.dataset = StoredInput.from_form(DatasetRequest, values, submission.files, limits)
    inspection = plan_values(DATASET_CREATION, values, submission, limits).run().result
    stored_input = submission.dataset or StoredInput.from_json(values)
    name = values.get("name") or (submission.file_name and submission.file_name[:MAX_NAME_LENGTH])
    return ResourceContent(
        summary={"name": name or None, "input": inspection["input"], "row_count": inspection["row_count"]},
        documents={"description": inspection, "state": stored_input.export_state()},
    )


def create_row_reader(stored_input: StoredInput, limits: Limits) -> RowReader:
    """Read every row and column, regardless of the data set's default selection."""
    values: dict[str, Any] = dict.fromkeys(SELECTION_OPTIONS)
    request, upload = stored_input.build_request(InspectRequest, values, {}, limits)
    # A file's ignored columns, such as names and dates, have no cells unless they are read again as labels.
    declarations = {
        f"{context.option_prefix}columns": [{"name": name, "type": "categorical"} for name in names]
        for field_name, context in (upload.contexts if upload else {}).items()
        if (field_name == "metadata" or request.observations)
        and (names := [role["name"] for role in context.column_roles if role.get("type") == "ignore"])
    }
    if declarations:
        with suppress(InputError):  # A column may be ignored precisely because it cannot be read.
            request, _ = stored_input.build_request(InspectRequest, values | declarations, {}, limits)
    return RowReader(request, limits)
