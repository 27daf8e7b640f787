"""The ways in which programs count offsets, and converting each of them to code points."""

import re
from functools import cache, cached_property
from itertools import combinations
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

UTF16 = "UTF-16 units"
_UTF8 = "UTF-8 bytes"
_ONE_FOR_CRLF = "a count of CRLF as one"
_TWO_FOR_LF = "a count of LF as two"
_NO_MARK = "a count without the byte order mark"

_RULES = UTF16, _UTF8, _ONE_FOR_CRLF, _TWO_FOR_LF, _NO_MARK
_RIVALS = {UTF16, _UTF8}, {_ONE_FOR_CRLF, _TWO_FOR_LF}
_ASTRAL = re.compile("[\U00010000-\U0010ffff]")


class Counting(NamedTuple):
    """How a program's offsets differ from ours. The default is that they do not.

    Attributes:
        rules: What it counts as other than one.
        shift: What must be added to both of its offsets.
        inclusive: Its `end` is the span's last character.
    """

    rules: tuple[str, ...] = ()
    shift: int = 0
    inclusive: bool = False

    def __str__(self) -> str:
        parts = [*self.rules]
        parts += [f"a count that is off by {-self.shift:+}"] * bool(self.shift)
        parts += ["inclusive ends"] * self.inclusive
        return " and ".join(parts)


CODE_POINTS = Counting()


@cache
def countings(rules: tuple[str, ...] = _RULES) -> list[Counting]:
    """Every way of counting that these rules make, the simplest first."""
    mixes = (mix for size in range(len(rules) + 1) for mix in combinations(rules, size))
    return [Counting(mix) for mix in mixes if not any(pair <= {*mix} for pair in _RIVALS)]


class Ruler:
    """Converts one text's offsets to code points."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._edges: dict[tuple[str, ...], NDArray[np.int64]] = {}

    @cached_property
    def rules(self) -> tuple[str, ...]:
        """The rules of counting that make any difference in this text."""
        text, pairs = self.text, self.text.count("\r\n")
        matter = {
            UTF16: not text.isascii() and _ASTRAL.search(text),
            _UTF8: not text.isascii(),
            _ONE_FOR_CRLF: pairs,
            _TWO_FOR_LF: text.count("\n") > pairs,
            _NO_MARK: text.startswith("\ufeff"),
        }
        return tuple(rule for rule, matters in matter.items() if matters)

    def convert(self, start: int, end: int, counting: Counting) -> tuple[int, int] | None:
        """Return a span in code points, or None if it would not lie inside the text."""
        start, end = start + counting.shift, end + counting.shift + counting.inclusive
        if not counting.rules or (edges := self._edges_under(counting)) is None:
            return (start, end) if 0 <= start < end <= len(self.text) else None
        if not 0 <= start < end <= int(edges[-1]):
            return None
        return int(edges.searchsorted(start, "right")) - 1, int(edges.searchsorted(end))

    def count(self, position: int, counting: Counting) -> int:
        """The number of a position in the text, under the rules of `counting`."""
        edges = self._edges_under(counting)
        return position if edges is None else int(edges[position])

    def _edges_under(self, counting: Counting) -> "NDArray[np.int64] | None":
        if not (rules := tuple(rule for rule in counting.rules if rule in self.rules)):
            return None
        if rules not in self._edges:
            import numpy as np

            self._edges[rules] = np.concatenate([[0], self._widths(rules).cumsum()])
        return self._edges[rules]

    def _widths(self, rules: tuple[str, ...]) -> "NDArray[np.int64]":
        import numpy as np

        points = np.frombuffer(self.text.encode("utf-32-le", "surrogatepass"), dtype="<u4")
        widths = np.ones(len(points), dtype=np.int64)
        pairs = np.flatnonzero((points[:-1] == 13) & (points[1:] == 10))
        if UTF16 in rules:
            widths += points > 0xFFFF
        if _UTF8 in rules:
            widths += np.searchsorted([0x80, 0x800, 0x10000], points, "right")
        if _ONE_FOR_CRLF in rules:
            widths[pairs] = 0
        if _TWO_FOR_LF in rules:
            widths += points == 10
            widths[pairs + 1] = 1
        if _NO_MARK in rules:
            widths[0] = 0
        return widths
