"""Other ways of counting offsets, and how quoted text tells them apart."""

from itertools import product

import numpy as np
from numpy.typing import NDArray

_UTF16 = "UTF-16 units"
_UTF8 = "UTF-8 bytes"
_ONE_FOR_CRLF = "a count of CRLF as one"
_TWO_FOR_LF = "a count of LF as two"


def same_words(text: str, quote: str) -> bool:
    """Whether a quotation matches, allowing for files that cannot hold a tab or a line end."""
    if text == quote:
        return True
    for edge in (slice(1), slice(-1, None)):
        if quote[edge].isspace() and not text[edge].isspace():
            return False
    return text.split() in (quote.split(), quote.replace("\\n", " ").split())


class Ruler:
    """Converts one text's offsets to code points."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._edges: dict[str, NDArray[np.int64]] = {}

    def locate(
        self, start: int, end: int, quote: str | None, *, utf16: bool
    ) -> tuple[int, int, str]:
        """Return a span in code points, and the unit that it was converted from, if any.

        The tool's usual unit is taken unless the quotation fits only another.
        """
        usual = _UTF16 if utf16 and not self.text.isascii() else ""
        span = self._convert(start, end, usual)
        if quote and (span is None or not same_words(self.text[span[0] : span[1]], quote)):
            units = ("", _UTF16, _UTF8, _ONE_FOR_CRLF, _TWO_FOR_LF)
            for fits, unit in product((str.__eq__, same_words), units):
                other = self._convert(start, end, unit)
                if other and fits(self.text[other[0] : other[1]], quote):
                    return *other, unit if other != (start, end) else ""
        return (start, end, "") if span in (None, (start, end)) else (*span, usual)

    def _convert(self, start: int, end: int, unit: str) -> tuple[int, int] | None:
        if not unit:
            return (start, end) if end <= len(self.text) else None
        if unit not in self._edges:
            self._edges[unit] = np.concatenate([[0], self._widths(unit).cumsum()])
        edges = self._edges[unit]
        if not 0 <= start <= end <= int(edges[-1]):
            return None
        return int(edges.searchsorted(start, "right")) - 1, int(edges.searchsorted(end))

    def _widths(self, unit: str) -> NDArray[np.int64]:
        points = np.frombuffer(self.text.encode("utf-32-le"), dtype="<u4")
        widths = np.ones(len(points), dtype=np.int64)
        if unit == _UTF16:
            widths += points > 0xFFFF
        elif unit == _UTF8:
            widths += np.searchsorted([0x80, 0x800, 0x10000], points, "right")
        elif unit == _ONE_FOR_CRLF:
            widths[:-1] -= (points[:-1] == 13) & (points[1:] == 10)
        else:
            widths += points == 10
        return widths
