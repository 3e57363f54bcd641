"""An unparsed request and its conversion to a plan, shared by direct calls and jobs."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

from pydantic import ValidationError

from ordina.analyses.analysis import Analysis, AnalysisOutput, Cost, Plan
from ordina.analyses.inputs.forms import parse_form_fields
from ordina.analyses.inputs.parsed import ParsedInput
from ordina.analyses.inputs.stored import StoredInput
from ordina.analyses.inputs.uploads import Upload, build_upload, describe_json_request
from ordina.core.errors import InputError
from ordina.core.runtime.threads import split_range
from ordina.io.json_parsing import BYTES_PER_CHUNK, JsonSyntaxError, parse_json
from ordina.io.queries import FileConventions
from ordina.io.registry import detect_format, estimate_reading_memory
from ordina.schemas.base import Model
from ordina.schemas.limits import Limits

MAX_ERROR_COUNT = 20
MAX_LIGHT_BYTES = 2**21
# The memory of the Python object that each JSON token implies: a value, half a string, a list and a dictionary.
PARSED_BYTES_BY_TOKEN = {b",": 56, b'"': 16, b"[": 80, b"{": 240}


@dataclass
class Submission:
    """Either a JSON body, or the fields and files of a form."""

    json: bytes | None = None
    fields: dict[str, list[str]] = field(default_factory=dict)
    files: dict[str, bytes] = field(default_factory=dict)
    file_name: str | None = None  # Of the form's `file`.
    dataset: StoredInput | None = None  # The input, if the request names a stored one.

    @property
    def byte_count(self) -> int:
        if self.json is not None:
            return len(self.json)
        return sum(map(len, chain(self.files.values(), *self.fields.values())))

    @property
    def dataset_bytes(self) -> int:
        """The estimated memory of the data set, and also of the table that a request encodes from it."""
        return self.dataset.memory_bytes if self.dataset else 0

    @property
    def is_heavy(self) -> bool:
        """Whether parsing may take much time or memory. A small archive can unzip to a large table."""
        is_large = self.byte_count + self.dataset_bytes > MAX_LIGHT_BYTES
        return is_large or any(detect_format(data).can_expand for data in self.files.values())

    def estimate_parsing_memory(self, limits: Limits) -> int:
        """Estimate the peak bytes of parsing. A short JSON value or list takes many times the size of its text."""
        if self.json is None:
            return self.dataset_bytes + sum(estimate_reading_memory(data, limits) for data in self.files.values())
        return (
            self.dataset_bytes
            + 2 * len(self.json)
            + sum(
                byte_cost * self.json.count(token, chunk.start, chunk.stop)
                for chunk in split_range(len(self.json), BYTES_PER_CHUNK)  # `count` holds the GIL.
                for token, byte_cost in PARSED_BYTES_BY_TOKEN.items()
            )
        )


def plan_submission(analysis: Analysis[Any], submission: Submission, limits: Limits) -> Plan:
    """Parse and validate a submission, and reject it if its estimated cost exceeds `limits`."""
    return plan_values(analysis, decode_values(analysis.request, submission, limits), submission, limits)


def decode_values(model: type[Model], submission: Submission, limits: Limits) -> dict[str, Any]:
    """Return the members of the JSON body, or the text fields of a form of `model` converted to their types."""
    if submission.is_heavy:
        limits.validate_limit("memory_bytes", submission.estimate_parsing_memory(limits))
    if submission.json is None:
        return parse_form_fields(model, submission.fields)
    try:
        values = parse_json(submission.json)
    except JsonSyntaxError as error:
        raise InputError(f"The body is not valid JSON: {error}. A missing value is null, never NaN.") from None
    if not isinstance(values, dict):
        raise InputError("The body must be a JSON object, whose members are the input and the options.", field="body")
    return values


def build_request[Request: Model](
    model: type[Request], values: dict[str, Any], submission: Submission, limits: Limits
) -> tuple[Request, Upload[Request] | None]:
    """Combine the decoded `values` of `submission` with its files or its data set."""
    with translate_validation_errors():
        if submission.dataset:
            return submission.dataset.build_request(model, values, submission.files, limits)
        if submission.json is not None:
            return model.model_validate(values), None
        upload = build_upload(model, ParsedInput({}), values, submission.files, limits)
        return upload.request, upload


def plan_values(
    analysis: Analysis[Any], values: dict[str, Any], submission: Submission, limits: Limits, *, keeps_model: bool = True
) -> Plan:
    """Complete `plan_submission`, given the result of `decode_values`. `keeps_model` prepares it for predictions."""
    request, upload = build_request(analysis.request, values, submission, limits)
    plan = analysis.plan(request, limits)
    validate_cost(plan.cost, limits)
    if keeps_model and analysis.plan_prediction:
        plan = _add_conventions(plan, upload.conventions if upload else describe_json_request(request))
    return upload.add_parsing_report(plan) if upload else plan


def validate_cost(cost: Cost, limits: Limits) -> None:
    limits.validate_limit("pairs", cost.pair_count)
    limits.validate_limit("memory_bytes", cost.memory_bytes)


def _add_conventions(plan: Plan, conventions: FileConventions) -> Plan:
    def run_and_add_conventions() -> AnalysisOutput:
        output = plan.run()
        return output._replace(model=output.model and output.model._replace(conventions=conventions))

    return Plan(plan.cost, run_and_add_conventions)


@contextmanager
def translate_validation_errors() -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        raise convert_validation_errors(error.errors(include_url=False, include_input=False)) from None


def convert_validation_errors(validation_errors: Sequence[Mapping[str, Any]]) -> InputError:
    """Convert the first `MAX_ERROR_COUNT` Pydantic errors, omitting the input values that they quote."""
    errors = [
        {"field": ".".join(str(part)[:60] for part in entry["loc"]) or "body", "message": entry["msg"][:400]}
        for entry in validation_errors[:MAX_ERROR_COUNT]
    ]
    error = InputError("; ".join(f"{cause['field']}: {cause['message']}" for cause in errors[:3]))
    error.errors = errors
    return error
