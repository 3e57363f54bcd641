"""The declaration that every metric has. Request validation, the catalog, the docs and the tests derive from it."""

from dataclasses import dataclass
from typing import Any, NamedTuple


class MetricParameter(NamedTuple):
    """A request field that applies only to the metrics that declare it."""

    name: str
    default: Any = None
    requirement: str | None = None  # Describes a valid value. If set, the parameter has no default and must be given.
    is_input: bool = False  # It is data, such as a tree, so a result's options omit it.


@dataclass(frozen=True, kw_only=True)
class Metric:
    """Every metric is symmetric, nonnegative, and 0 from a row to itself. Other properties are declared here."""

    name: str
    formula: str
    description: str
    parameters: tuple[MetricParameter, ...] = ()
    satisfies_triangle_inequality: bool = True  # For rows with no missing cell.
    is_squared: bool = False  # Its square root is a Euclidean distance, which methods that square their input use.
