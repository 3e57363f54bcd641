"""The diagnostic figures of an NMDS result: the Shepard diagram and the scree plot."""

from typing import TYPE_CHECKING

import numpy as np

from ordina.core.dissimilarity.condensed import count_pairs
from ordina.core.errors import InputError, Suggestion
from ordina.plots.layout import Canvas, choose_axis_unit
from ordina.plots.legend import LegendEntry
from ordina.plots.rendering import Fields
from ordina.plots.style import BLUE, GRID_COLOR, RED, get_scatter_style, use_plot_style
from ordina.plots.wording import describe_input, format_metric
from ordina.schemas.figures import FigureOptions
from ordina.schemas.nmds import MAX_DIMENSIONS

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MODEL_TITLES = {"nonmetric": "NMDS", "linear": "Metric MDS", "classical": "Principal coordinates"}
SCREE_HEIGHT, SUGGESTED_SCREE_DIMENSIONS = 230, 4


def format_stress(result: Fields) -> str:
    """Format the stress, followed by its error if it was estimated from a sample of pairs."""
    if result["stress_exact"]:
        return f"{result['stress']:.3f}"
    return f"{result['stress']:.4f} ± {result['stress_error']:.4f}"


def get_max_dimension_count(result: Fields) -> int:
    """Return the largest `dimensions` that the result's model accepts for its row count."""
    return min(len(result["ids"]) - (2 if result["options"]["model"] == "nonmetric" else 1), MAX_DIMENSIONS)


@use_plot_style()
def draw_shepard_diagram(result: Fields, drawing: Fields, options: FigureOptions) -> Figure:
    """Draw the distances and disparities of the pairs in `drawing["shepard"]` against their input values."""
    pairs, is_similarity = drawing["shepard"], drawing["similarity"]
    x_unit, x_suffix = choose_axis_unit(pairs["dissimilarities"])
    y_unit, y_suffix = choose_axis_unit(pairs["distances"])
    input_values = pairs["dissimilarities"] / x_unit
    distances, disparities = pairs["distances"] / y_unit, pairs["disparities"] / y_unit
    drawn_count, pair_count = len(input_values), count_pairs(len(result["ids"]))
    subtitle_parts = [
        f"Stress {format_stress(result)}",
        f"nonmetric R² {result['nonmetric_r_squared']:.3f}",
        f"linear R² {result['linear_r_squared']:.3f}",
        f"{drawn_count:,} of {pair_count:,} pairs" if drawn_count < pair_count else f"{drawn_count:,} pairs",
    ]
    legend = [LegendEntry("Pairs", BLUE, "o"), LegendEntry("Disparities", RED, "_")]
    canvas = Canvas(options, "Shepard diagram", subtitle_parts, legend=legend)
    metric, noun = format_metric(result["options"]), "similarity" if is_similarity else "dissimilarity"
    x_label = (f"{noun.title()} ({metric})" if metric else noun.title()) + x_suffix
    axes = canvas.add_axes(x_label, f"Distance on the map{y_suffix}")

    style = get_scatter_style(drawn_count)
    style |= {"markersize": min(style["markersize"], 4.5), "alpha": 0.6 * style["alpha"], "markeredgewidth": 0}
    axes.plot(input_values, distances, marker="o", color=BLUE, **style)
    order = np.lexsort((-disparities if is_similarity else disparities, input_values))
    axes.plot(
        input_values[order],
        disparities[order],
        color=RED,
        linewidth=1.6,
        drawstyle="steps-post" if result["options"]["model"] == "nonmetric" else "default",
        zorder=3,
    )
    return canvas.figure


@use_plot_style()
def draw_scree_plot(result: Fields, drawing: Fields, options: FigureOptions) -> Figure:
    """Draw the stress against the dimension count."""
    if "scree" not in result:
        count = min(
            max(result["coordinates"].shape[1] + 2, SUGGESTED_SCREE_DIMENSIONS), get_max_dimension_count(result)
        )
        suggestion = Suggestion(message=f"Fit 1 to {count} dimensions", options={"scree_dimensions": count})
        detail = f"The scree plot requires `scree_dimensions`, the maximum dimension count to fit, such as {count}."
        is_only_scored = result["options"].get("max_iterations") == 0
        raise InputError(detail, field="scree_dimensions", suggestions=[] if is_only_scored else [suggestion])
    dimension_counts, stresses = ([fit[key] for fit in result["scree"]] for key in ("dimensions", "stress"))
    canvas = Canvas(options, "Stress by number of dimensions", describe_input(result), height=SCREE_HEIGHT)
    axes = canvas.add_axes("Dimensions", "Stress")
    axes.plot(dimension_counts, stresses, marker="o", color=BLUE, clip_on=False, zorder=3)
    axes.set(xticks=dimension_counts, xlim=(0.6, dimension_counts[-1] + 0.6), ylim=(0, max(*stresses, 0.01) * 1.15))
    axes.grid(axis="y", color=GRID_COLOR)
    for dimension_count, stress in zip(dimension_counts, stresses, strict=True):
        axes.annotate(f"{stress:.3f}", (dimension_count, stress), (4, 6), textcoords="offset points", size=8.5)
    return canvas.figure
