"""Formatting and measurement of the text in figures."""

import re
from collections.abc import Iterable
from functools import cache

from ordina.plots.style import LABEL_FONT_SIZE

BOLD_WIDTH_FACTOR = 1.15

_UNPRINTABLE_CHARACTERS = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]")
_MISSING_GLYPH_WIDTH = 1.1  # In em. An SVG viewer substitutes another font, typically a full-width glyph.


def format_label(text: str, max_length: int = 24) -> str:
    """Return a user's `text` as one printable line of at most `max_length` characters.

    The middle is elided, because long ids usually differ in their prefix or suffix.
    """
    text = _UNPRINTABLE_CHARACTERS.sub(" ", text)
    if len(text) <= max_length:
        return text
    return f"{text[: max_length // 2]}…{text[-((max_length - 1) // 2) :]}"


def fit_label(text: str, max_width: float, font_size: float = LABEL_FONT_SIZE) -> str:
    """Return `format_label(text)` at the greatest length that is no wider than `max_width` typographic points."""
    label = format_label(text, int(max_width / font_size * 3) + 3)
    while len(label) > 3 and measure_text_width(label, font_size) > max_width:
        label = format_label(text, len(label) - 1)
    return label


def wrap_text(parts: Iterable[str], separator: str, max_width: float, font_size: float) -> list[str]:
    """Join `parts` into lines of at most `max_width`. A part is broken at spaces only if it exceeds a whole line."""
    lines: list[str] = []
    for part in parts:
        if lines and measure_text_width(joined := lines[-1] + separator + part, font_size) <= max_width:
            lines[-1] = joined
        elif " " in part and measure_text_width(part, font_size) > max_width:
            lines += wrap_text(part.split(" "), " ", max_width, font_size)
        else:
            lines.append(part)
    return [fit_label(line, max_width, font_size) for line in lines]


def measure_text_width(text: str, font_size: float = LABEL_FONT_SIZE) -> float:
    """Return the width of `text` in typographic points, ignoring kerning. Requires `use_plot_style`."""
    return font_size * sum(map(_measure_character_width, text))


@cache
def _measure_character_width(character: str) -> float:
    """Return the horizontal advance of `character` in em."""
    from matplotlib.font_manager import findfont, get_font

    font = get_font(findfont("DejaVu Sans"))
    if not font.get_char_index(ord(character)):
        return _MISSING_GLYPH_WIDTH
    font.set_size(1, 72 * 100)  # 100 pixels per em. FreeType gives the advance in 16.16 fixed-point pixels.
    return font.load_char(ord(character)).linearHoriAdvance / 65536 / 100
