"""Greedy point-feature label placement: each label takes its lowest-cost candidate position, or is omitted."""

from typing import TYPE_CHECKING, Any

import numpy as np

from ordina.core.arrays import Float64Matrix, Float64Vector, Int64Vector
from ordina.plots.style import LABEL_FONT_SIZE, SECONDARY_COLOR
from ordina.plots.text import BOLD_WIDTH_FACTOR, measure_text_width

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# The 16 candidate positions, in order of preference: eight directions adjacent to the point, then the same eight at
# the end of a leader line. Lengths are in typographic points.
ADJACENT_OFFSET, LEADER_OFFSET = 5.0, 15.0
CANDIDATE_SIGNS = np.array([(1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, 1), (1, -1), (-1, -1)] * 2, dtype=np.float64)
CANDIDATE_DIRECTIONS = CANDIDATE_SIGNS / np.linalg.norm(CANDIDATE_SIGNS, axis=1, keepdims=True)
CANDIDATE_OFFSETS = np.repeat([ADJACENT_OFFSET, LEADER_OFFSET], 8)
MARKER_RADIUS = 3.0
OUTLINE_SAMPLE_SPACING, MAX_SAMPLES_PER_OUTLINE = 4, 400
# Costs are relative to that of a leader line, which is 1.
MARKER_OVERLAP_COST, OUTLINE_OVERLAP_COST = 2.0, 0.5


class LabelPlacer:
    """Places labels on `axes`, whose two axes both have `scale` typographic points per data unit.

    Method arguments are in data coordinates. Stored positions are in typographic points from the data origin.
    """

    def __init__(self, axes: Axes, scale: float) -> None:
        self.axes, self.scale = axes, scale
        self.lower_bounds, self.upper_bounds = axes.viewLim.get_points() * scale
        self._marker_positions, self._outline_samples = np.empty((0, 2)), np.empty((0, 2))
        self._label_centers, self._label_half_sizes = np.empty((0, 2)), np.empty((0, 2))
        self._leader_vertices: list[Float64Vector] = []  # In data coordinates; NaN separates the lines.

    def add_obstacle_points(self, coordinates: Float64Matrix) -> None:
        """Register markers, of shape (point_count, 2), that only bold labels may overlap."""
        self._marker_positions = np.vstack([self._marker_positions, coordinates * self.scale])

    def add_obstacle_outline(self, vertices: Float64Matrix) -> None:
        """Register a closed polygon, of shape (vertex_count, 2), whose edges labels may overlap at a cost."""
        positions = vertices * self.scale
        positions = np.vstack([positions, positions[0]])
        arc_lengths = np.append(0, np.linalg.norm(np.diff(positions, axis=0), axis=1).cumsum())
        sample_count = int(min(arc_lengths[-1] / OUTLINE_SAMPLE_SPACING, MAX_SAMPLES_PER_OUTLINE))
        sample_lengths = np.linspace(0, arc_lengths[-1], sample_count)
        samples = np.column_stack([np.interp(sample_lengths, arc_lengths, values) for values in positions.T])
        self._outline_samples = np.vstack([self._outline_samples, samples])

    def overlaps_label(self, point: Float64Vector) -> bool:
        """Return whether a marker at `point` would overlap a label that is already placed."""
        offsets = np.abs(point * self.scale - self._label_centers)
        return bool((offsets < self._label_half_sizes + MARKER_RADIUS / 2).all(axis=1).any())

    def place_label(
        self, text: str, point: Float64Vector, style: dict[str, Any], preferred_direction: Float64Vector | None = None
    ) -> bool:
        """Draw `text` beside `point` with the `Axes.text` arguments `style`, and return whether a position was found.

        A candidate position is infeasible if it crosses the axes' bounds, overlaps another label, or overlaps a marker
        and `style` is not bold. Its cost decreases with its cosine to `preferred_direction`.
        """
        font_size, is_bold, anchor = style.get("size", LABEL_FONT_SIZE), "weight" in style, point * self.scale
        width = measure_text_width(text, font_size) * (BOLD_WIDTH_FACTOR if is_bold else 1)
        half_size = np.array([width / 2 + 1, font_size * 0.55])
        centers = anchor + CANDIDATE_SIGNS * half_size + CANDIDATE_DIRECTIONS * CANDIDATE_OFFSETS[:, None]

        marker_overlaps = _count_overlaps(centers, self._marker_positions, half_size + MARKER_RADIUS)
        is_infeasible = _count_overlaps(centers, self._label_centers, half_size + self._label_half_sizes) > 0
        is_infeasible |= (centers - half_size < self.lower_bounds).any(axis=1)
        is_infeasible |= (centers + half_size > self.upper_bounds).any(axis=1)
        is_infeasible |= (marker_overlaps > 0) & (not is_bold)
        if is_infeasible.all():
            return False

        costs = MARKER_OVERLAP_COST * marker_overlaps + CANDIDATE_OFFSETS / LEADER_OFFSET
        costs += OUTLINE_OVERLAP_COST * (_count_overlaps(centers, self._outline_samples, half_size) > 0)
        if preferred_direction is not None:
            costs -= CANDIDATE_DIRECTIONS @ preferred_direction / (np.linalg.norm(preferred_direction) or 1)
        best_index = np.where(is_infeasible, np.inf, costs).argmin()
        self._label_centers = np.vstack([self._label_centers, centers[best_index]])
        self._label_half_sizes = np.vstack([self._label_half_sizes, half_size])
        if CANDIDATE_OFFSETS[best_index] == LEADER_OFFSET:
            self._add_leader_line(anchor, CANDIDATE_DIRECTIONS[best_index])

        # The text is aligned at the edge nearest its point, which stays fixed if an SVG viewer substitutes the font.
        x_sign = CANDIDATE_SIGNS[best_index, 0]
        x, y = (centers[best_index] - [x_sign * (half_size[0] - 0.5), 0.35 * font_size]) / self.scale
        alignment = ("center", "left", "right")[int(x_sign)]
        self.axes.text(x, y, text, ha=alignment, zorder=6, **style | {"size": font_size})
        return True

    def draw_leader_lines(self) -> None:
        if self._leader_vertices:
            self.axes.plot(*np.transpose(self._leader_vertices), color=SECONDARY_COLOR, linewidth=0.5, zorder=2)

    def _add_leader_line(self, anchor: Float64Vector, direction: Float64Vector) -> None:
        """Record a leader line from the marker at `anchor`, and register its midpoint as an obstacle."""
        vertices = anchor + np.outer([MARKER_RADIUS, LEADER_OFFSET, np.nan], direction)
        self._leader_vertices.extend(vertices / self.scale)
        midpoint = anchor + direction * (MARKER_RADIUS + LEADER_OFFSET) / 2
        self._marker_positions = np.vstack([self._marker_positions, midpoint])


def _count_overlaps(
    centers: Float64Matrix, obstacles: Float64Matrix, min_separation: Float64Vector | Float64Matrix
) -> Int64Vector:
    """Count, for each row of `centers`, the `obstacles` that are closer than `min_separation` in both x and y."""
    return np.asarray((np.abs(centers[:, None] - obstacles) < min_separation).all(axis=2).sum(axis=1))
