"""Validation and defaults of an NMDS request."""

from typing import Any

import numpy as np

from ordina.analyses.inputs.complete_pairs import validate_complete_source
from ordina.core.arrays import Float64Matrix
from ordina.core.dissimilarity.precomputed import PrecomputedSource
from ordina.core.dissimilarity.source import DissimilaritySource
from ordina.core.errors import InputError, format_value
from ordina.core.ordination.nmds.options import NmdsOptions
from ordina.core.ordination.nmds.pairs import create_constant_input_error
from ordina.core.ordination.nmds.search import has_few_rows
from ordina.core.ordination.nmds.tuning import SAMPLING
from ordina.core.validation import parse_number_rows
from ordina.schemas.nmds import MAX_DIMENSIONS, NmdsRequest

_MONOTONE_OPTIONS = ("ties", "monotonicity", "collapse")
INAPPLICABLE_OPTIONS = {
    "nonmetric": (),
    "linear": _MONOTONE_OPTIONS,
    "classical": (*_MONOTONE_OPTIONS, "solver", "random_starts", "initial", "max_iterations", "tolerance"),
}


def resolve_options(request: NmdsRequest, source: DissimilaritySource) -> NmdsOptions:
    for name in INAPPLICABLE_OPTIONS[request.model]:
        if getattr(request, name) is not None:
            raise InputError(f"`{name}` does not apply to the {request.model} model. Remove it.", field=name)
    # In k dimensions, k + 1 points can realize any order of distances, so a nonmetric fit needs k + 2.
    extra_rows = 2 if request.model == "nonmetric" else 1
    if source.row_count < 3:
        raise InputError(f"NMDS requires 3 rows or more, and the input has {source.row_count}. Provide more rows.")
    dimensions = _resolve_dimensions(request)
    for name, count in (("dimensions", dimensions), ("scree_dimensions", request.scree_dimensions or 0)):
        if count > (max_count := source.row_count - extra_rows):
            detail = f"{count} dimensions need {count + extra_rows} rows or more, and there are {source.row_count}."
            raise InputError(f"{detail} Set `{name}` to {max_count} or less, or provide more rows.", field=name)
    if request.initial is not None and request.max_iterations == 0:
        for name in ("random_starts", "scree_dimensions"):
            if getattr(request, name):
                raise InputError(f"`{name}` does not apply when `initial` is only scored. Remove it.", field=name)
    if request.model == "classical":
        validate_complete_source(source, "The classical model", squares=True)
    _validate_not_constant(source)
    is_matrix = isinstance(source, PrecomputedSource)
    if request.pairs == "sampled" and (is_matrix or source.row_count < SAMPLING.min_row_count):
        detail = f"`pairs` can be sampled only from {SAMPLING.min_row_count} or more observations or rankings."
        raise InputError(detail, field="pairs")
    max_rows = SAMPLING.max_complete_rows_strong if request.monotonicity == "strong" else SAMPLING.max_complete_rows
    is_large = not is_matrix and source.row_count > max_rows
    defaults: dict[str, Any] = {
        "pairs": "sampled" if is_large else "all",
        "random_starts": 0 if request.initial is not None else 36 if has_few_rows(source.row_count, dimensions) else 20,
    }
    explicit_options = {
        name: value for name in NmdsOptions.__dataclass_fields__ if (value := getattr(request, name)) is not None
    }
    explicit_options["dimensions"] = dimensions
    return NmdsOptions(**defaults | explicit_options)


def _resolve_dimensions(request: NmdsRequest) -> int:
    """Return `dimensions`, which defaults to the width of `initial`."""
    first_row = request.initial[0] if request.initial else None
    if not isinstance(first_row, list) or len(first_row) == request.dimensions:
        return request.dimensions
    if "dimensions" in request.model_fields_set or not 1 <= len(first_row) <= MAX_DIMENSIONS:
        detail = f"The rows of `initial` have {len(first_row):,} coordinates, and `dimensions` is {request.dimensions}."
        raise InputError(f"{detail} They must be equal.", field="initial")
    return len(first_row)


def _validate_not_constant(source: DissimilaritySource) -> None:
    """Reject the constant inputs that are cheap to detect before a job is accepted. The fit detects all others."""
    if isinstance(source, PrecomputedSource):
        if not np.fmin.reduce(source.values) < np.fmax.reduce(source.values):
            raise create_constant_input_error()
    elif not source.compute_block(slice(0, 1), slice(1, 3)).any() and not source.find_duplicate_rows().any():
        raise create_constant_input_error()


def get_applicable_options(options: NmdsOptions) -> dict[str, Any]:
    return {name: value for name, value in vars(options).items() if name not in INAPPLICABLE_OPTIONS[options.model]}


def parse_initial(request: NmdsRequest, source: DissimilaritySource, dimensions: int) -> Float64Matrix | None:
    if request.initial is None:
        return None
    if len(request.initial) != source.row_count:
        raise InputError(f"`initial` has {len(request.initial):,} rows, not {source.row_count:,}.", field="initial")
    initial = parse_number_rows(request.initial, source.ids, "initial", dimensions)
    if (has_null := np.isnan(initial).any(1)).any():
        row = source.ids[int(has_null.argmax())]
        raise InputError(
            f"Row {format_value(row)} of `initial` has a null. Give every coordinate.", field="initial", row=row
        )
    if (initial == initial[0]).all():
        raise InputError("`initial` puts every row on one point. At least two rows must differ.", field="initial")
    return initial
