"""The methods paragraph of a report, generated from a result's resolved options."""

from collections.abc import Callable, Iterator

from ordina.plots.clusters import format_method
from ordina.plots.rendering import Fields
from ordina.plots.wording import describe_preprocessing, format_count, format_list, format_metric, get_other_options

ADJUSTMENT_NAMES = {"holm": "Holm's method", "benjamini_hochberg": "the Benjamini–Hochberg method"}
MODEL_NAMES = {
    "nonmetric": "nonmetric multidimensional scaling (NMDS)",
    "linear": "metric multidimensional scaling with a linear model",
    "classical": "principal coordinates analysis (classical scaling)",
}
FILTER_PHRASES = {
    "min_row_coverage": "rows with values in less than {:.0%} of the columns",
    "min_row_total": "rows with a total below {:,g}",
    "min_column_occurrences": "columns that occur in fewer than {:,} rows",
}


def describe_methods(analysis_name: str, result: Fields) -> str:
    sentences = [*_describe_selection(result), *DESCRIBERS[analysis_name](result)]
    seed = f" with random seed {result['options']['seed']}" if "seed" in result["options"] else ""
    return " ".join([*sentences, f"The analysis was run in Ordina{seed}."])


def _describe_selection(result: Fields) -> Iterator[str]:
    options, dropped = result["options"], result.get("dropped", {})
    if conditions := options.get("where"):
        yield f"Rows were restricted to those with {format_list(conditions)}."
    if filters := [phrase.format(options[name]) for name, phrase in FILTER_PHRASES.items() if options.get(name)]:
        yield f"{format_list(filters).capitalize()} were removed."
    if counts := [
        format_count(len(dropped[f"{noun}s"]), noun) for noun in ("row", "column") if dropped.get(f"{noun}s")
    ]:
        yield f"In all, the selection left out {format_list(counts)}."
    if options.get("row_weights"):
        yield f"Rows were weighted by {options['row_weights']}."
    if steps := describe_preprocessing(options, result.get("columns", ())):
        yield f"The table was preprocessed as follows: {'; '.join(steps)}."


def _describe_distances(result: Fields) -> Iterator[str]:
    options = result["options"]
    objects = format_count(len(result["ids"]), "column" if options.get("axis") == "columns" else "row")
    if metric := format_metric(options):
        yield f"Dissimilarities between {objects} were computed with the {metric} measure."
    else:
        yield f"The input was a precomputed matrix of {objects}."
    yield from _describe_unranked(options)
    if options.get("step_across"):
        yield f"Dissimilarities of {options['step_across']:g} or more, or unknown, became shortest paths."
    if ceiling := result.get("similarity_ceiling", options.get("similarity_ceiling")):
        yield f"Similarities were converted to dissimilarities by subtraction from {ceiling:g}."
    if result.get("square_root", options.get("square_root")):
        yield "Because this measure is a squared distance, its square root was analysed."


def _describe_unranked(options: Fields) -> Iterator[str]:
    if unranked := options.get("unranked"):
        yield f"Unranked items were {'tied for last' if unranked == 'last' else 'ignored'}."


def _describe_other_preprocessing(result: Fields) -> Iterator[str]:
    if steps := describe_preprocessing(get_other_options(result["options"])):
        yield f"The second table was preprocessed as follows: {'; '.join(steps)}."


def _describe_permutations(result: Fields) -> str:
    options = result["options"]
    units = f"whole plots ({options['plots']})" if options.get("plots") else "rows"
    units += f" within strata ({options['strata']})" if options.get("strata") else ""
    if result.get("exact"):
        return f"all {result['permutation_count'] + 1:,} distinct arrangements of {units}"
    count = result.get("permutation_count", options["permutations"])
    return f"{'up to ' * ('exact' not in result)}{format_count(count, 'permutation')} of {units}"


def _describe_pairwise(options: Fields) -> Iterator[str]:
    if options.get("pairwise"):
        adjustment = ADJUSTMENT_NAMES[options["p_adjustment"]]
        yield f"Each pair of groups was tested separately, and those p-values were adjusted by {adjustment}."


def _describe_nmds(result: Fields) -> Iterator[str]:
    options, dimensions = result["options"], format_count(result["coordinates"].shape[1], "dimension")
    yield from _describe_distances(result)
    search = f", as the best of {len(result['starts']):,} starts" if len(result["starts"]) > 1 else ""
    yield f"They were ordinated in {dimensions} by {MODEL_NAMES[options['model']]}{search}."
    if options["model"] == "nonmetric":
        regression = "rank images" if options["monotonicity"] == "strong" else "monotone regression"
        yield f"Kruskal's stress-1 was computed from {regression}, with the {options['ties']} treatment of ties."
    if not result["stress_exact"]:
        yield "The fit used a sample of the pairs, and stress was estimated from other pairs."
    if "fits" in result:
        yield f"Variables were fitted to the ordination and tested with {_describe_permutations(result)}."
    if "bootstrap" in result:
        refits = format_count(result["bootstrap"]["refits"], "refit")
        yield f"Confidence regions came from {refits} on resampled columns, each aligned by Procrustes analysis."
    if "null_stresses" in result:
        tables = format_count(len(result["null_stresses"]), "table")
        yield f"Stress was compared with that of {tables} in which each column was permuted independently."


def _describe_clusters(result: Fields) -> Iterator[str]:
    options = result["options"]
    yield from _describe_distances(result)
    yield f"They were partitioned into {format_count(result['clusters'], 'cluster')} by {format_method(options)}."
    if candidates := result.get("candidates"):
        criterion = "mean silhouette" if options.get("criterion", "silhouette") == "silhouette" else "separation"
        yield f"Counts from {candidates[0]['clusters']} to {candidates[-1]['clusters']} were compared by {criterion}."
    if "sample_size" in result:
        yield f"The initial search used a sample of {result['sample_size']:,} rows."
    if "silhouette_sample_size" in result:
        yield f"Silhouettes were estimated against {result['silhouette_sample_size']:,} sampled rows."
    if "stability" in result:
        yield f"Stability is the mean Jaccard agreement over {options['stability']:,} bootstrap resamples."


def _describe_consensus(result: Fields) -> Iterator[str]:
    search = "proven optimal" if result["optimal"] else "found by local search"
    yield (
        f"{format_count(len(result['ids']), 'ranking')} of {format_count(len(result['items']), 'item')} were combined "
        f"into the Kemeny ordering, which minimizes the total Kendall distance to them ({search})."
    )
    yield from _describe_unranked(result["options"])
    if "groups" in result:
        yield f"The same was done for each level of {result['options']['group']}."


def _describe_permanova(result: Fields) -> Iterator[str]:
    options = result["options"]
    yield from _describe_distances(result)
    terms = [f"{term['name']} ({term['type']})" for term in result.get("terms", ())] or [options["group"]]
    subject = f"effects of {format_list(terms)} were" if len(terms) > 1 else f"effect of {terms[0]} was"
    yield f"The {subject} tested by PERMANOVA (Anderson 2001), with {_describe_permutations(result)}."
    if len(terms) > 1:
        is_marginal = options.get("by") == "margin"
        yield f"Sums of squares were {'marginal' if is_marginal else 'sequential, in that order'}."
    if dispersion := result.get("dispersion"):
        medians = "spatial medians" if dispersion["exact"] else "approximate spatial medians"
        adjustment = ", adjusted for small-sample bias" if options.get("adjust_dispersion_bias") else ""
        yield (
            f"Homogeneity of dispersions among the levels of {result.get('group_column') or options['group']} was "
            f"tested by PERMDISP (Anderson 2006), on distances to the {medians}{adjustment}."
        )
    yield from _describe_pairwise(options)


def _describe_anosim(result: Fields) -> Iterator[str]:
    yield from _describe_distances(result)
    group, permutations = result["options"]["group"], _describe_permutations(result)
    yield f"Differences among the levels of {group} were tested by ANOSIM (Clarke 1993), with {permutations}."
    yield from _describe_pairwise(result["options"])


def _describe_indicators(result: Fields) -> Iterator[str]:
    options = result["options"]
    yield (
        f"Indicator values (Dufrêne and Legendre 1997) of {format_count(len(result['indicators']), 'column')} for the "
        f"levels of {options['group']} were computed from {format_count(len(result['ids']), 'row')}, and tested with "
        f"{_describe_permutations(result)}. The p-values were adjusted by {ADJUSTMENT_NAMES[options['p_adjustment']]}."
    )
    if "simper" in result:
        yield "The mean Bray–Curtis dissimilarity of each pair of groups was decomposed by SIMPER (Clarke 1993)."


def _describe_mantel(result: Fields) -> Iterator[str]:
    yield from _describe_distances(result)
    metric = format_metric(get_other_options(result["options"]))
    other = f"{metric} dissimilarities of a second input" if metric else "a second, precomputed matrix"
    yield (
        f"Their {result['options']['method'].title()} correlation with {other} was tested by a one-sided Mantel test, "
        f"with {_describe_permutations(result)}."
    )
    yield from _describe_other_preprocessing(result)


def _describe_procrustes(result: Fields) -> Iterator[str]:
    yield from _describe_other_preprocessing(result)
    yield (
        f"Two configurations of {format_count(len(result['ids']), 'row')} were compared by symmetric Procrustes "
        f"analysis. Their agreement was tested by PROTEST (Jackson 1995), with {_describe_permutations(result)}."
    )


DESCRIBERS: dict[str, Callable[[Fields], Iterator[str]]] = {
    "nmds": _describe_nmds,
    "clusters": _describe_clusters,
    "consensus": _describe_consensus,
    "permanova": _describe_permanova,
    "anosim": _describe_anosim,
    "indicators": _describe_indicators,
    "mantel": _describe_mantel,
    "procrustes": _describe_procrustes,
}
