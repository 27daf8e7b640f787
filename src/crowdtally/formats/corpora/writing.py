"""What writers share: safe names, tokens that fit the spans, and a tag for each token."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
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
    """Tokenise, and put each token in its span. Spans are kept as by `without_overlaps`."""
    given = list(spans)
    kept = without_overlaps(given)
    losses.add("Overlapping spans left out", count=len(given) - len(kept))
    kept = trimmed(text, kept, losses)
    tokens = [Token(*pair) for pair in cut_tokens(text, kept)]
    starts = [token.start for token in tokens]
    for span in kept:
        first, stop = bisect_left(starts, span.start), bisect_left(starts, span.end)
        tokens[first:stop] = [token._replace(span=span) for token in tokens[first:stop]]
    return tokens


def without_overlaps(spans: Sequence[Span]) -> list[Span]:
    """Of spans that overlap, keep the more probable, and then the longer."""
    taken, kept = bytearray(max((span.end for span in spans), default=0)), []
    for span in sorted(spans, key=lambda s: (-(s.probability or 0), s.start - s.end, s[:4])):
        if not any(taken[span.start : span.end]):
            taken[span.start : span.end] = b"\1" * (span.end - span.start)
            kept.append(span)
    return sorted(kept, key=lambda span: span.start)


def trimmed(text: str, spans: Iterable[Span], losses: WarningCounts) -> list[Span]:
    """Take the white space off spans' edges, since no token holds any."""
    kept = []
    for span in spans:
        words = text[span.start : span.end].lstrip()
        if not words:
            losses.add("Spans of only white space left out")
            continue
        start = span.end - len(words)
        kept.append(span._replace(start=start, end=start + len(words.rstrip())))
        losses.add("Spans trimmed of white space", count=kept[-1] != span)
    return kept


def cut_tokens(text: str, spans: Iterable[Span]) -> Iterator[tuple[int, int]]:
    """Tokens that cover all but the white space, cut at spans' edges so that no mention grows."""
    from crowdtally.data.tokens import tokenize  # Late: detecting CoNLL does not need it.

    cuts = sorted({*tokenize(text).ravel().tolist(), *(edge for s in spans for edge in s[:2])})
    for word in re.finditer(r"\S+", text):
        start, end = word.span()
        inside = cuts[bisect_left(cuts, start + 1) : bisect_left(cuts, end)]
        yield from pairwise([start, *inside, end])
