"""The second input of an analysis, `other`, which is resolved like the first and joined to it by id."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from ordina.analyses.inputs.metadata import IdJoin, join_by_id
from ordina.analyses.inputs.rows import ResolvedRows, get_input
from ordina.core.arrays import Int64Vector
from ordina.core.errors import InputError, Notice, Suggestion, create_warning, format_values
from ordina.schemas.inputs import Observations
from ordina.schemas.sources import InputRequest

FIELD = "other"


@contextmanager
def attribute_errors_to_other() -> Iterator[None]:
    """Relocate an `InputError` to the `other` field. Drop its suggestions, which would change the first input."""
    try:
        yield
    except InputError as error:
        error.detail = f"In `{FIELD}`: {error.detail}"
        error.args = (error.detail,)
        for cause in error.errors:
            cause["field"] = f"{FIELD}.{cause['field']}" if "field" in cause else FIELD
            cause.pop("suggestions", None)
        raise


class OtherInput(NamedTuple):
    first: ResolvedRows
    other: ResolvedRows
    join_result: IdJoin

    @classmethod
    def join_inputs(
        cls, first_request: InputRequest, first: ResolvedRows, other_request: InputRequest, other: ResolvedRows
    ) -> OtherInput:
        """Match the rows. `other` must have every row of `first`, and may have more only if both have ids."""
        join_result = join_by_id(first.ids, other.ids)
        _validate_filters(first_request, first, other)
        join_result.validate_complete(first.ids, FIELD)
        if not (_has_ids(first_request) and _has_ids(other_request)):
            row_counts = [len(rows.ids) + len(rows.dropped["rows"] if rows.dropped else ()) for rows in (first, other)]
            if row_counts[0] != row_counts[1] or (np.diff(join_result.row_indices) < 0).any():
                raise InputError(
                    f"The inputs have {row_counts[0]:,} and {row_counts[1]:,} rows, and one has no ids, so its rows "
                    "cannot be matched to those of the other. Give ids to both.",
                    field=FIELD,
                )
        return cls(first, other, join_result)

    @property
    def row_indices(self) -> Int64Vector:
        """The row of `other` for each row of `first`."""
        return self.join_result.row_indices

    def describe_result(self, options: dict[str, Any], warnings: list[Notice]) -> dict[str, Any]:
        """Describe both inputs. The options of the second are nested under `other`, as in a request."""
        description = self.other.describe_result({}, [])
        other_warnings = [each | {"message": f"In `{FIELD}`: {each['message']}"} for each in description["warnings"]]
        dropped_ids = set(self.first.dropped["rows"] if self.first.dropped else ())
        if unmatched_ids := [row_id for row_id in self.join_result.unmatched_ids if row_id not in dropped_ids]:
            message = f"These rows of `{FIELD}` match no row of the first input: {format_values(unmatched_ids)}."
            other_warnings.append(create_warning("unmatched_other", message, unmatched_ids))
        return dict(self.first.describe_result(options | {FIELD: description["options"]}, other_warnings + warnings))


def _validate_filters(first_request: InputRequest, first: ResolvedRows, other: ResolvedRows) -> None:
    """Raise InputError if a filter of `other` dropped rows that the first input keeps."""
    other_dropped_ids = set(other.dropped["rows"] if other.dropped else ())
    if ids := [row_id for row_id in first.ids if row_id in other_dropped_ids]:
        where = [*(first_request.where or ()), "id not in " + "|".join(f"`{row_id}`" for row_id in ids)]
        suggestion = Suggestion(message="Drop those rows from the first input too", options={"where": where})
        raise InputError(
            f"The filters of `{FIELD}` drop the rows {format_values(ids)}, which the first input keeps.",
            field=FIELD,
            row=ids[0],
            suggestions=[] if first.options.get("axis") == "columns" else [suggestion],
        )


def _has_ids(request: InputRequest) -> bool:
    submitted = get_input(request)
    specs = submitted.columns if isinstance(submitted, Observations) else None
    return submitted.ids is not None or any(spec.type == "id" for spec in specs or ())
