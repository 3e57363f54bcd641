"""The cost estimate of an NMDS request. The coefficients are seconds on one core, fitted to measurements."""

from math import log10

from ordina.analyses.analysis import Cost
from ordina.analyses.inputs.sources import ResolvedSource
from ordina.analyses.nmds_prediction import estimate_embedding_cost
from ordina.core.dissimilarity.condensed import count_pairs
from ordina.core.ordination.nmds.fit import get_evaluation_diagonal_count, get_landmark_count, get_reference_row_count
from ordina.core.ordination.nmds.options import NmdsOptions
from ordina.core.ordination.nmds.resampling import MAX_PARALLEL_ROW_COUNT
from ordina.core.ordination.nmds.tuning import SEARCH
from ordina.core.runtime.threads import get_thread_count


def estimate_cost(resolved: ResolvedSource, options: NmdsOptions, refit_count: int) -> Cost:
    source, cell_count = resolved.source, resolved.compared_table.values.size if resolved.compared_table else 0
    row_count, dimension_count = source.row_count, options.dimensions
    fitted_count = get_reference_row_count(row_count, options)
    pair_count, pair_bytes = count_pairs(fitted_count), 24 if options.monotonicity == "weak" else 80
    reading_seconds = pair_count * (source.pair_seconds + 3e-8)
    all_counts = {dimension_count, *range(1, (options.scree_dimensions or 0) + 1)}
    seconds = 2e-3 + reading_seconds
    seconds += sum(
        _estimate_search_seconds(fitted_count, count, options, options.random_starts) for count in all_counts
    )
    memory_bytes = pair_count * pair_bytes + fitted_count * (1000 + 1200 * dimension_count)
    if refit_count:
        search_seconds = _estimate_search_seconds(row_count, dimension_count, options, 0) / 8
        seconds += refit_count * (2e-3 + cell_count * 3e-8 + reading_seconds + search_seconds)
        concurrent_count = get_thread_count() if row_count <= MAX_PARALLEL_ROW_COUNT else 1
        memory_bytes = concurrent_count * (memory_bytes + 48 * cell_count)
        memory_bytes += refit_count * (20 * row_count * dimension_count + 1000) + 32 * row_count * dimension_count**2
    memory_bytes += 4096 * dimension_count * options.random_starts

    embedded_count = len(source.query_ids)
    if options.pairs == "sampled":
        embedded_count += row_count
        evaluation_count = row_count * get_evaluation_diagonal_count(row_count)
        seconds += evaluation_count * (source.pair_seconds + 2e-7) + row_count * 64 * source.pair_seconds
        pair_count = max(pair_count, evaluation_count)
        memory_bytes = max(memory_bytes, 100 * evaluation_count + 100 * row_count * dimension_count)
    embedding = estimate_embedding_cost(source, embedded_count, get_landmark_count(source, options), dimension_count)
    shared = resolved.estimate_cost(0, embedding.memory_bytes, row_count * (dimension_count + 2))
    return Cost(seconds + embedding.seconds + shared.seconds, memory_bytes + shared.memory_bytes, pair_count)


def _estimate_search_seconds(row_count: int, dimension_count: int, options: NmdsOptions, start_count: int) -> float:
    if options.model == "classical":
        return count_pairs(row_count) * 4e-8 * dimension_count
    # Iterations grow with the digits requested. Only the last optimization goes beyond the default tolerance.
    extra_digits = max(-6 - log10(max(options.tolerance, 1e-12)), 0)
    slowdown = 3 if options.solver == "steepest_descent" else 1
    refinement_seconds = (4e-8 + 1e-6 * (options.monotonicity == "strong")) * (1 + 4 * extra_digits)
    # Unstructured data take several times longer than clear structure, so these are for a moderately hard input.
    local_search_seconds = 3e-7 if row_count <= SEARCH.max_medium_row_count else 8e-8
    search_seconds = min(count_pairs(row_count), SEARCH.max_pair_count) * local_search_seconds + 4e-3
    start_seconds = start_count * (row_count * 4e-7 + 2e-4)
    return dimension_count * (slowdown * (count_pairs(row_count) * refinement_seconds + search_seconds) + start_seconds)
