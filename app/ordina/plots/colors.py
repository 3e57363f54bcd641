"""Distinct colors for groups."""

from functools import cache
from itertools import product

import numpy as np

from ordina.core.arrays import Float64Matrix, Int64Vector
from ordina.plots.style import NEUTRAL_COLOR

MAX_GROUPS = 30
# The colorblind-safe Okabe-Ito palette, without its yellow, which has too little contrast on white.
BASE_PALETTE = ("#0072b2", "#e69f00", "#009e73", "#d55e00", "#cc79a7", "#56b4e9", "#333333")
MIN_LIGHTNESS, MAX_LIGHTNESS, MAX_CHROMA = 0.35, 0.83, 0.2  # In Oklab. Visible on white, and not glaring.
RGB_TO_LMS = np.array([[0.4122, 0.5363, 0.0514], [0.2119, 0.6807, 0.1074], [0.0883, 0.2817, 0.6300]])
LMS_TO_OKLAB = np.array([[0.2105, 0.7936, -0.0041], [1.9780, -2.4286, 0.4506], [0.0259, 0.7828, -0.8087]])


def assign_group_colors(group_sizes: Int64Vector) -> list[str]:
    """Return a color for each group. The `MAX_GROUPS` largest differ from each other, and the rest are gray."""
    colors = [NEUTRAL_COLOR] * len(group_sizes)
    largest_groups = np.sort(np.argsort(-group_sizes, kind="stable")[:MAX_GROUPS]).tolist()
    palette = BASE_PALETTE if len(largest_groups) <= len(BASE_PALETTE) else _build_extended_palette()
    for group, color in zip(largest_groups, palette, strict=False):
        colors[group] = color
    return colors


@cache
def _build_extended_palette() -> list[str]:
    """Extend `BASE_PALETTE` by farthest-point sampling in Oklab, a perceptually uniform color space."""
    candidates = ["#" + bytes(channels).hex() for channels in product(range(0, 256, 17), repeat=3)]
    positions, palette = _convert_to_oklab(candidates), list(BASE_PALETTE)
    lightness, chroma = positions[:, 0], np.hypot(*positions[:, 1:].T)
    distances = np.linalg.norm(positions[:, None] - _convert_to_oklab([*palette, NEUTRAL_COLOR]), axis=2).min(axis=1)
    distances[(lightness < MIN_LIGHTNESS) | (lightness > MAX_LIGHTNESS) | (chroma > MAX_CHROMA)] = 0
    while len(palette) < MAX_GROUPS:
        palette.append(candidates[index := distances.argmax()])
        distances = np.minimum(distances, np.linalg.norm(positions - positions[index], axis=1))
    return palette


def _convert_to_oklab(colors: list[str]) -> Float64Matrix:
    linear_rgb = (np.array([list(bytes.fromhex(color[1:])) for color in colors]) / 255) ** 2.2
    return np.asarray(np.cbrt(linear_rgb @ RGB_TO_LMS.T) @ LMS_TO_OKLAB.T)
