"""The map of an NMDS result, with its fitted variables, column scores, bootstrap regions and queries."""

from collections.abc import Collection
from typing import TYPE_CHECKING

import numpy as np

from ordina.core.errors import InputError, Suggestion, format_value
from ordina.plots.maps.content import MAX_LABELED_POINTS, Arrow, MapContent, PointOverlay
from ordina.plots.maps.figure import draw_map
from ordina.plots.maps.layers import apply_map_options, get_grouping
from ordina.plots.nmds import MODEL_TITLES, format_stress, get_max_dimension_count
from ordina.plots.rendering import Fields
from ordina.plots.style import RED, TEXT_COLOR
from ordina.plots.wording import SIGNIFICANCE_LEVEL, describe_input, format_count, is_significant
from ordina.schemas.figures import FigureOptions, Layer

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_ARROWS, MAX_CENTROIDS, MAX_SUGGESTED_GROUPS = 12, 12, 3
SUGGESTED_BOOTSTRAP_COUNT = 200
AXIS_NAMES = {"nonmetric": "NMDS", "linear": "MDS", "classical": "PCo"}
COLUMN_COLOR = "#882255"


def draw_nmds_map(result: Fields, drawing: Fields, options: FigureOptions) -> Figure:
    """By default, draw the significant arrows, and the groups and bootstrap regions or else the rows' labels."""
    _validate_options(result, drawing, options)
    coordinates, model = result["coordinates"], result["options"]["model"]
    grouping = get_grouping(drawing, result["options"].get("group", ""))
    layers: list[Layer] = ["arrows", "regions"] if "bootstrap" in result else ["arrows"]
    if not (grouping or options.shape or "bootstrap" in result) and len(coordinates) <= MAX_LABELED_POINTS:
        layers.append("labels")
    layers = layers if options.layers is None else options.layers

    notes: list[str] = []
    overlays = _build_query_overlays(result)
    if "centroids" in layers:
        overlays += _build_centroid_overlays(result, grouping.title if grouping else options.shape)
    has_centroids = any(overlay.title == "Centroids" for overlay in overlays)
    if "columns" in layers:
        overlays.append(_build_column_overlay(result, drawing, notes))
    if result["collapsed"]:
        notes.append("The best fit collapsed; see the warning `collapsed`.")
    dimensions = format_count(coordinates.shape[1], "dimension")
    axis_labels = [f"{AXIS_NAMES[model]} {axis + 1}" for axis in range(coordinates.shape[1])]
    for axis, fraction in enumerate(result.get("explained_fractions", ())):
        axis_labels[axis] += f" ({fraction:.1%})"
    content = MapContent(
        title=MODEL_TITLES[model],
        subtitle=[f"Stress {format_stress(result)} in {dimensions}", *describe_input(result)],
        axis_labels=axis_labels,
        ids=result["ids"],
        coordinates=coordinates,
        layers=layers,
        grouping=grouping,
        arrows=_build_arrows(result, layers, notes),
        overlays=overlays,
        covariances=np.asarray(result["bootstrap"]["covariances"]) if "bootstrap" in result else None,
        notes=notes,
    )
    own_layers: list[Layer] = ["arrows", "all_arrows", "columns", "regions"]
    own_layers += ["centroids"] if has_centroids else []
    suggestions = [
        Suggestion(message=f"Group the rows by {format_value(name)}", options={"group": name})
        for name in drawing.get("factors", {}).get("names", ())[:MAX_SUGGESTED_GROUPS]
    ]
    content = apply_map_options(content, drawing, options, own_layers=own_layers, group_suggestions=suggestions)
    return draw_map(content, options)


def _validate_options(result: Fields, drawing: Fields, options: FigureOptions) -> None:
    """Reject a layer or axis that the result lacks the data for, and suggest the option that provides it."""
    layers, axis_count = options.layers or (), max(options.axes or [0])
    if "regions" in layers and "bootstrap" not in result:
        suggestion = Suggestion(message="Compute bootstrap regions", options={"bootstrap": SUGGESTED_BOOTSTRAP_COUNT})
        detail = "The layer `regions` requires `bootstrap`, which resamples the columns of a table."
        raise InputError(detail, field="bootstrap", suggestions=[suggestion] if "columns" in result else [])
    if "columns" in layers and not result.get("column_positions"):
        suggestion = Suggestion(message="Use Bray–Curtis", options={"metric": "bray_curtis", "scale": "none"})
        detail = "The layer `columns` requires a table of abundances and an abundance `metric`, such as 'bray_curtis'."
        raise InputError(detail, field="metric", suggestions=[suggestion] if drawing.get("is_nonnegative") else [])
    if result["coordinates"].shape[1] < axis_count <= get_max_dimension_count(result):
        suggestion = Suggestion(message=f"Fit {axis_count} dimensions", options={"dimensions": axis_count})
        detail = f"`axes` includes {axis_count}, but `dimensions` is {result['coordinates'].shape[1]}."
        raise InputError(detail, field="axes", suggestions=[suggestion])


def _build_arrows(result: Fields, layers: Collection[Layer], notes: list[str]) -> list[Arrow]:
    """Return up to `MAX_ARROWS` each of fitted variables and of ranked items, and explain them in `notes`."""
    if "arrows" not in layers and "all_arrows" not in layers:
        return []
    all_fits = [fit for fit in result.get("fits", ()) if "direction" in fit and fit["r_squared"]]
    fits = [fit for fit in all_fits if "all_arrows" in layers or is_significant(fit["p_value"])]
    items = [item for item in result.get("item_directions", ()) if item["r_squared"]]
    if len(fits) < len(all_fits):
        notes.append(f"Fitted numeric variables with p ≤ {SIGNIFICANCE_LEVEL}: {len(fits):,} of {len(all_fits):,}.")
    if items:
        notes.append("An item's arrow points towards the rows that prefer it.")
    if fits or items:
        notes.append("Arrow lengths are proportional to √R².")
    if max(len(fits), len(items)) > MAX_ARROWS:
        notes.append(f"The {MAX_ARROWS} with the highest R² are drawn.")
    return [
        Arrow(fit["name"], np.array(fit["direction"]) * fit["r_squared"] ** 0.5, is_significant(fit.get("p_value", 0)))
        for candidates in (fits, items)
        for fit in sorted(candidates, key=lambda fit: -fit["r_squared"])[:MAX_ARROWS]
    ]


def _build_centroid_overlays(result: Fields, group_name: str | None) -> list[PointOverlay]:
    """Return the centroids of significant factors other than the group, by descending R² up to `MAX_CENTROIDS`."""
    fits = [fit for fit in result.get("fits", ()) if "centroids" in fit and is_significant(fit["p_value"])]
    centroids: dict[str, list[float]] = {}
    for fit in sorted(fits, key=lambda fit: -fit["r_squared"]):
        if fit["name"] != group_name and len(centroids) + len(fit["centroids"]) <= MAX_CENTROIDS:
            centroids |= {f"{fit['name']}: {level}": centroid for level, centroid in fit["centroids"].items()}
    coordinates = np.array(list(centroids.values()))
    return [PointOverlay("Centroids", list(centroids), coordinates, "x", TEXT_COLOR, {"weight": "bold"})] * bool(
        centroids
    )


def _build_query_overlays(result: Fields) -> list[PointOverlay]:
    if "query_coordinates" not in result:
        return []
    coordinates, overlays = result["query_coordinates"], []
    is_embedded = np.isfinite(coordinates).all(axis=1)
    is_extrapolated = np.asarray(result.get("query_extrapolated", False), bool)
    for title, is_selected, color in (
        ("Queries", ~is_extrapolated, "#000000"),
        ("Extrapolated queries", is_extrapolated, RED),
    ):
        if len(indices := np.flatnonzero(is_embedded & is_selected)):
            ids = [result["query_ids"][index] for index in indices] if len(indices) <= MAX_LABELED_POINTS else []
            overlays.append(PointOverlay(title, ids, coordinates[indices], "*", color, is_filled=color != RED))
    return overlays


def _build_column_overlay(result: Fields, drawing: Fields, notes: list[str]) -> PointOverlay:
    """Return every column's score, with the most abundant first. A result of format 1 has only unexpanded ones."""
    scores, main_names = result.get("column_scores", result["column_positions"]), drawing["main_columns"]
    expansion = ", expanded to the variance of the rows" if "column_scores" in result else ""
    notes.append(f"Columns: abundance-weighted averages{expansion}; labelled by abundance where there is room.")
    coordinates = np.array([scores[name] for name in dict.fromkeys([*main_names, *scores])])
    return PointOverlay("Columns", main_names, coordinates, "+", COLUMN_COLOR, {"style": "italic", "size": 7.5})
