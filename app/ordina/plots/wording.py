"""Readable names for options and statistics, shared by figures and reports."""

from collections.abc import Sequence

from ordina.plots.rendering import Fields

SIGNIFICANCE_LEVEL = 0.05
# The metrics whose name is not their option value in title case.
METRIC_NAMES = {
    "bray_curtis": "Bray–Curtis",
    "ruzicka": "Ružička",
    "dice": "Sørensen–Dice",
    "squared_euclidean": "squared Euclidean",
    "unweighted_unifrac": "unweighted UniFrac",
    "weighted_unifrac": "weighted UniFrac",
    "matching": "simple matching",
    "footrule": "Spearman footrule",
    "cosine": "cosine",
    "correlation": "correlation",
}
TRANSFORM_NAMES = {
    "sqrt": "square root",
    "log1p": "log(1 + x)",
    "presence": "presence/absence",
    "row_total": "relative abundance",
    "hellinger": "Hellinger",
    "wisconsin": "Wisconsin",
    "clr": "centred log ratio",
}
SCALE_NAMES = {
    "zscore": "standard deviation",
    "mean_absolute": "mean absolute deviation",
    "median_absolute": "median absolute deviation",
}


def format_count(count: float, noun: str) -> str:
    return f"{count:,.0f} {noun}{'' if count == 1 else 's'}"


def format_list(texts: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(texts[:-1]), texts[-1]]))


def format_p_value(p_value: float) -> str:
    """Format to three decimals, or to more if the value would otherwise round to 0 or down to a significant one."""
    text = f"{p_value:.3f}"
    is_misleading = p_value < 0.001 or float(text) <= SIGNIFICANCE_LEVEL < p_value
    return f"{p_value:.7f}".rstrip("0") if is_misleading else text


def format_statistics(fields: Fields, **symbols: str) -> str:
    """Format as "F = 2.77, p = 0.003" the `fields` that `symbols` names, and `p_value`. Null values are omitted."""
    parts = [
        f"{symbol} = {fields[name]:,.{3 if abs(fields[name]) < 1 else 2}f}"
        for name, symbol in symbols.items()
        if fields[name] is not None
    ]
    return ", ".join(parts if fields["p_value"] is None else [*parts, f"p = {format_p_value(fields['p_value'])}"])


def is_significant(p_value: float | None) -> bool:
    return p_value is not None and p_value <= SIGNIFICANCE_LEVEL


def format_metric(options: Fields) -> str:
    """Return the name of the metric with its parameters, or "" for a precomputed matrix."""
    metric = options.get("metric") or ""
    name = METRIC_NAMES.get(metric, metric.replace("_", " ").title())
    return "normalized " * bool(options.get("normalize")) + name + (f" (p = {options['p']})" if "p" in options else "")


def describe_preprocessing(options: Fields, columns: Sequence[Fields] = ()) -> list[str]:
    """Return a phrase for each step that changed the values before the metric, in order of application."""
    steps = [f"rarefied to {options['rarefy']:,}"] if options.get("rarefy") else []
    if count := sum("transform" in column for column in columns):
        steps.append(f"{format_count(count, 'column')} transformed individually")
    if names := [TRANSFORM_NAMES.get(name, name) for name in options.get("transform") or ()]:
        pseudocount = f" (pseudocount {options['pseudocount']:g})" if options.get("pseudocount") else ""
        steps.append(f"{format_list(names)} transform{'s' * (len(names) > 1)}{pseudocount}")
    if (scale := options.get("scale") or "none") != "none":
        steps.append(f"columns scaled by {SCALE_NAMES.get(scale, scale)}")
    return steps


def describe_distances(options: Fields, columns: Sequence[Fields] = ()) -> list[str]:
    """Return the subtitle parts that state the metric and the preprocessing."""
    step_across = f"step-across at {options['step_across']:g}" if options.get("step_across") else ""
    return list(filter(None, [format_metric(options), *describe_preprocessing(options, columns), step_across]))


def describe_input(result: Fields) -> list[str]:
    """Return the subtitle parts that state the row count, the metric and the preprocessing."""
    noun = "column" if result["options"].get("axis") == "columns" else "row"
    return [format_count(len(result["ids"]), noun), *describe_distances(result["options"], result.get("columns", ()))]


def get_other_options(options: Fields) -> Fields:
    """Return the options of the second input, which are nested for JSON and prefixed for files."""
    prefixed = {name.removeprefix("other_"): value for name, value in options.items() if name.startswith("other_")}
    return options.get("other") or prefixed
