"""Resolution of the options `layers` and `shape` against what a result has."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from ordina.core.errors import InputError, Suggestion, format_value, format_values
from ordina.plots.maps.content import Grouping, MapContent
from ordina.plots.rendering import Fields
from ordina.schemas.figures import FigureOptions, Layer

GROUP_LAYERS: tuple[Layer, ...] = ("hulls", "ellipses", "centroids")


def get_grouping(drawing: Fields, default_title: str = "") -> Grouping | None:
    groups = drawing.get("groups")
    return Grouping(groups.get("column", default_title), groups["names"], groups["codes"]) if groups else None


def apply_map_options(
    content: MapContent,
    drawing: Fields,
    options: FigureOptions,
    *,
    own_layers: Collection[Layer] = (),
    group_suggestions: Sequence[Suggestion] = (),
) -> MapContent:
    """Replace the default `content.layers` by those of `options`, and add the `shape` column.

    `own_layers` are those that the caller has provided for. Without a group, `shape` also gives the colors.
    """
    shapes = _find_factor(drawing, content.grouping, options.shape) if options.shape else None
    grouping = content.grouping or shapes
    for layer in options.layers or ():
        if layer in ("points", "labels", *own_layers):
            continue
        if layer not in GROUP_LAYERS:
            raise InputError(f"The layer `{layer}` applies only to an NMDS map. Remove it.", field="layers")
        if grouping is None:
            detail = f"The layer `{layer}` requires groups. Name a categorical column as `group` or as `shape`."
            raise InputError(detail, field="layers", suggestions=group_suggestions)
    layers = content.layers if options.layers is None else options.layers
    return replace(content, layers=layers, grouping=grouping, shapes=None if shapes is grouping else shapes)


def _find_factor(drawing: Fields, grouping: Grouping | None, name: str) -> Grouping:
    """Return the column `name` of `drawing["factors"]`, with only the levels that occur."""
    if grouping and name == grouping.title:
        return grouping
    factors = drawing.get("factors", {"names": []})
    if name not in factors["names"]:
        choices = f"Choose from {format_values(factors['names'], 20)}." if factors["names"] else "It has none."
        detail = f"`shape` is {format_value(name)}, which is not a categorical column that this result holds."
        raise InputError(f"{detail} {choices}", field="shape", column=name)
    index = factors["names"].index(name)
    stored_codes = factors["codes"][:, index]
    level_indices = np.unique(stored_codes[stored_codes >= 0])
    levels = (factors["levels"][index][level_index] for level_index in level_indices)
    names = [str(level).lower() if isinstance(level, bool) else str(level) for level in levels]
    return Grouping(name, names, np.where(stored_codes < 0, -1, np.searchsorted(level_indices, stored_codes)))
