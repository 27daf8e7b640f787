"""Breaking text into lines that fit a box, whichever font draws them.

Widths are those of DejaVu Sans, which comes with Matplotlib. The fonts that the diagram prefers
are narrower, so the layout is the same on every computer and holds on all of them.
"""

from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

import matplotlib
import regex
from matplotlib.font_manager import get_font

FAMILIES = ("Arial", "Helvetica", "Liberation Sans", "DejaVu Sans")

_MEASURED = Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf")
_SIZE = 100


def wrap(text: str, ems: float, ending: str = "") -> list[str]:
    """Break text into lines no wider than `ems`. The `ending` follows it, and is kept whole."""
    words = [piece for word in text.split() for piece in _pieces(word, ems)]
    lines: list[str] = []
    for word in filter(None, [*words, ending]):
        if lines and width(f"{lines[-1]} {word}") <= ems:
            lines[-1] += f" {word}"
        else:
            lines.append(word)
    return lines


def width(text: str) -> float:
    """The width of a line, in ems."""
    return sum(map(_advance, text))


def _pieces(word: str, ems: float) -> Iterator[str]:
    """Cut up a word that is wider than a line, such as an address or a Chinese title."""
    piece = ""
    for letter in regex.findall(r"\X", word):
        if piece and width(piece + letter) > ems:
            yield piece
            piece = ""
        piece += letter
    yield piece


@lru_cache(maxsize=4096)
def _advance(character: str) -> float:
    font = get_font(_MEASURED)  # Matplotlib keeps one for each thread.
    if not font.get_char_index(ord(character)):
        return 1.0  # As wide as an ideograph.
    font.set_size(_SIZE, 72)
    return font.load_char(ord(character)).linearHoriAdvance / 2**16 / _SIZE
