"""Sources whose metric is a Manhattan or Euclidean norm of complete rows, which allows faster searches."""

from typing import NamedTuple

from ordina.core.arrays import Float64Matrix, Float64Vector
from ordina.core.dissimilarity.source import ComputedSource, DissimilaritySource
from ordina.core.dissimilarity.tabular import reductions

NORM_POWERS = {reductions.sum_absolute: 1, reductions.sum_squares: 2, reductions.sum_scaled_squares: 2}
RELATIVE_MARGIN = 1e-9  # On a bound that rules rows out, for its rounding error.


class NormSpace(NamedTuple):
    """The distance is Σ |(x − y) × factors|^power, or its square root if `takes_root`."""

    values: Float64Matrix
    query_values: Float64Matrix  # Without queries, `values`.
    factors: Float64Vector
    power: int
    takes_root: bool


def find_norm_space(source: DissimilaritySource) -> NormSpace | None:
    """Return the coordinates of a source that is a single reduction kernel, with no post-processing."""
    if not isinstance(source, ComputedSource) or not source.is_complete or len(source.query_groups) > 1:
        return None
    function = source.query_groups[0].block_function if source.query_groups else source.block_function
    if not isinstance(function, reductions.ColumnReduction) or function.kernel not in NORM_POWERS:
        return None
    query_values = function.values if function.row_values is None else function.row_values
    return NormSpace(function.values, query_values, function.factors, NORM_POWERS[function.kernel], function.takes_root)
