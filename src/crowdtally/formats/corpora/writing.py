"""What the writers of line-based formats share: safe names, and a tag for each token."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

from crowdtally.data.documents import Span
from crowdtally.formats.oddities import WarningCounts

PROBABILITY = "probability="
"""How a span's probability starts in a format that has only a free cell or note for it."""

_BREAK = re.compile("[\n\r\v\f\x1c-\x1e\x85\u2028\u2029]")


def on_one_line(text: str, instead: str = " ") -> str:
    """Replace each character that some reader takes for a line end. No offset moves."""
    return _BREAK.sub(instead, text)


class SafeNames(dict[str, str]):
    """Respells names with `_` for what a format forbids, keeping different names different."""

    def __init__(
        self, forbidden: str, what: str, losses: WarningCounts, *, ignore_case: bool = False
    ) -> None:
        self._forbidden, self._what, self._losses = re.compile(forbidden), what, losses
        self._key = str.casefold if ignore_case else str
        self._taken: dict[str, int] = {}

    def __missing__(self, name: str) -> str:
        safe = stem = self._forbidden.sub("_", on_one_line(name, "_"))
        while self._key(safe) in self._taken:
            self._taken[self._key(stem)] += 1
            safe = f"{stem}_{self._taken[self._key(stem)]}"
        if safe != name:
            message = f"This format cannot hold the name {name!r}; it is written as {safe!r}."
            self._losses.example(f"{self._what.lower()} respelled", message)
        self._taken[self._key(safe)] = 1
        self[name] = safe
        return safe


class Token(NamedTuple):
    """A token, and the span that it lies in."""

    start: int
    end: int
    span: Span | None = None

    @property
    def tag(self) -> str:
        """`B-label`, `I-label` or `O`."""
        if self.span is None:
            return "O"
        return f"{'B' if self.start == self.span.start else 'I'}-{self.span.label}"


def tag_tokens(text: str, spans: Iterable[Span], losses: WarningCounts) -> list[Token]:
    """Tokenise, cutting any token that a span's edge falls in, so that no mention grows.

    Of spans that overlap, the more probable is kept, and then the longer.
    """
    taken, kept = bytearray(len(text)), []
    for span in sorted(spans, key=lambda s: (-(s.probability or 0), s.start - s.end, s[:4])):
        if any(taken[span.start : span.end]):
            losses.add("Overlapping spans left out")
        else:
            taken[span.start : span.end] = b"\1" * (span.end - span.start)
            kept.append(span)
    tokens = [Token(*pair) for pair in _cut(text, [edge for span in kept for edge in span[:2]])]
    starts = [token.start for token in tokens]
    for span in sorted(kept, key=lambda span: span.start):
        first, stop = bisect_left(starts, span.start), bisect_left(starts, span.end)
        if first == stop:
            losses.add("Spans of only white space left out")
            continue
        trimmed = span._replace(start=starts[first], end=tokens[stop - 1].end)
        losses.add("Spans trimmed of white space", count=trimmed != span)
        tokens[first:stop] = [token._replace(span=trimmed) for token in tokens[first:stop]]
    return tokens


def _cut(text: str, edges: list[int]) -> Iterator[tuple[int, int]]:
    """Tokens with no white space and no edge inside, that cover everything else in the text."""
    from crowdtally.data.tokens import tokenize  # Late: detecting CoNLL does not need it.

    cuts = sorted({*tokenize(text).ravel().tolist(), *edges})
    for word in re.finditer(r"\S+", text):
        start, end = word.span()
        inside = cuts[bisect_left(cuts, start + 1) : bisect_left(cuts, end)]
        yield from pairwise([start, *inside, end])
