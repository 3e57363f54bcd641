"""The `bootstrap` and `stress_permutations` options of NMDS."""

from typing import Any, NamedTuple

import numpy as np

from ordina.analyses.inputs.sources import ResolvedSource
from ordina.core.arrays import Float64Matrix
from ordina.core.dissimilarity.source import DissimilaritySource
from ordina.core.errors import InputError, Notice, Suggestion, create_warning
from ordina.core.ordination.nmds.options import NmdsOptions
from ordina.core.ordination.nmds.resampling import Resampler
from ordina.core.ordination.progress import use_progress_range
from ordina.core.ordination.sources import SquareRootSource
from ordina.core.table.table import Table
from ordina.schemas.nmds import NmdsRequest

FIT_END_FRACTION = 0.1  # Of the reported progress, if there are refits.
MIN_COLUMN_COUNT = 2
MIN_BOOTSTRAP_COLUMN_COUNT = 10  # With fewer, the regions' size depends mostly on the finite-sample correction.
MAX_TOTAL_VARIANCE_RATIO = 1.25  # Of the row totals, over its value for independent columns.
BOOTSTRAP_INTERPRETATION = (
    "Each region shows how far a row's position changes when the columns are resampled. It treats the columns as a "
    "random sample of possible columns. It does not include the sampling of rows, and overlap between regions is not "
    "a test of a difference. The 95% level is approximate: the regions are too small if very few columns "
    "dominate or sampling depth is unequal, and too large if all columns contribute equally."
)
NULL_HYPOTHESIS = (
    "The columns are independent. A small p-value shows that they are associated in some way, which unequal or fixed "
    "row totals also cause. It does not show that groups or gradients exist, or that the map is accurate."
)


class UncertaintyOutput(NamedTuple):
    result: dict[str, Any]
    warnings: list[Notice]


class UncertaintyEstimator:
    """Validates the options on construction, before any fit."""

    def __init__(self, request: NmdsRequest, resolved: ResolvedSource, options: NmdsOptions) -> None:
        counts = {"bootstrap": request.bootstrap, "stress_permutations": request.stress_permutations}
        self.options = {name: count for name, count in counts.items() if count}
        self.refit_count = sum(self.options.values())
        self.resampler = _create_resampler(next(iter(self.options)), resolved, options) if self.options else None

    def estimate_uncertainty(self, coordinates: Float64Matrix) -> UncertaintyOutput:
        output, bootstrap_count = UncertaintyOutput({}, []), self.options.get("bootstrap", 0)
        if self.resampler is None:
            return output
        table = self.resampler.table
        bootstrap_end = FIT_END_FRACTION + (1 - FIT_END_FRACTION) * bootstrap_count / self.refit_count
        if bootstrap_count:
            with use_progress_range(FIT_END_FRACTION, bootstrap_end):
                bootstrap = self.resampler.run_bootstrap(coordinates, bootstrap_count)
            output.result["bootstrap"] = {
                "refits": bootstrap.refit_count,
                "covariances": bootstrap.covariances,
                "mean_correlation": bootstrap.mean_correlation,
                "interpretation": BOOTSTRAP_INTERPRETATION,
            }
            if len(table.columns) < MIN_BOOTSTRAP_COLUMN_COUNT:
                message = f"The bootstrap resampled only {len(table.columns)} columns, so its regions are unreliable."
                output.warnings.append(create_warning("few_columns", message))
        if permutation_count := self.options.get("stress_permutations"):
            with use_progress_range(bootstrap_end, 1.0):
                test = self.resampler.run_stress_test(permutation_count)
            output.result.update(
                stress_p_value=test.p_value,
                null_stresses=test.null_stresses,
                stress_test={"observed_stress": test.observed_stress, "null_hypothesis": NULL_HYPOTHESIS},
            )
            if not (table.values < 0).any() and all(column.type == "numeric" for column in table.columns):
                output.warnings.extend(_warn_dependent_row_totals(table))
        return output


def _create_resampler(field: str, resolved: ResolvedSource, options: NmdsOptions) -> Resampler:
    table = resolved.compared_table
    removal = Suggestion(message=f"Fit without `{field}`.", options={field: 0})
    if table is None:
        detail = f"`{field}` resamples the columns of `observations`, so it does not apply to this input. Remove it."
        raise InputError(detail, field=field, suggestions=[removal])
    table = table.select_columns([index for index, column in enumerate(table.columns) if column.weight > 0])
    if len(table.columns) < MIN_COLUMN_COUNT:
        detail = f"`{field}` requires at least {MIN_COLUMN_COUNT} compared columns, and there is 1."
        raise InputError(detail, field=field, suggestions=[removal])
    if options.pairs == "sampled":
        all_pairs = Suggestion(message="Fit all pairs.", options={"pairs": "all"})
        detail = f"`{field}` requires a fit of all pairs, but `pairs` is `sampled` for these {len(table.ids):,} rows."
        raise InputError(detail, field=field, suggestions=[removal, all_pairs])
    if not options.max_iterations:
        raise InputError(f"`{field}` requires `max_iterations` above 0.", field=field, suggestions=[removal])

    def build_source(resampled_table: Table) -> DissimilaritySource:
        source = resolved.refit_source(resampled_table)
        return SquareRootSource(source) if options.model == "classical" and source.is_squared else source

    return Resampler(table, build_source, options, omits_zero_rows=resolved.abundances is not None)


def _warn_dependent_row_totals(table: Table) -> list[Notice]:
    """Under the null hypothesis, the variance of the row totals is the sum of the columns' variances."""
    values = np.nan_to_num(table.values)
    values /= values.max() or 1
    total_variance, null_variance = values.sum(1).var(), values.var(0).sum()
    # Three standard deviations of a variance.
    max_ratio = max(MAX_TOTAL_VARIANCE_RATIO, 1 + 3 * (2 / (len(values) - 1)) ** 0.5)
    if null_variance / max_ratio**2 <= total_variance <= null_variance * max_ratio:
        return []
    cause = "Unequal sampling depth" if total_variance > null_variance else "A fixed total, as after rarefaction,"
    message = (
        f"The variance of the row totals is {total_variance / null_variance:.2f} times that of independent columns. "
        f"{cause} is enough to make `stress_p_value` small, so it is not evidence of differences in composition."
    )
    return [create_warning("stress_test_row_totals", message)]
