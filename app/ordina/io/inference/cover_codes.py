"""Braun-Blanquet cover-abundance codes."""

from ordina.core.table.encoding import normalize_cell
from ordina.core.table.table import Cell
from ordina.schemas.uploads import CoverScale

_CODES: tuple[str | float, ...] = (0, "r", "+", 1, "2m", "2a", 2, "2b", 3, 4, 5)
# By scale, the value of each code. `ordinal` is van der Maarel's transformation. `percent` is the midpoint of each
# cover class, with conventional values for r, +, and 2m, which are defined by numbers of individuals.
COVER_VALUES: dict[CoverScale, dict[str | float, float]] = {
    "ordinal": dict(zip(_CODES, (0, 1, 2, 3, 4, 5, 5, 6, 7, 8, 9), strict=True)),
    "percent": dict(zip(_CODES, (0, 0.1, 0.5, 2.5, 4, 8.75, 15, 18.75, 37.5, 62.5, 87.5), strict=True)),
}


def is_cover_code(cell: Cell) -> bool:
    return normalize_cell(cell) in COVER_VALUES["ordinal"]
