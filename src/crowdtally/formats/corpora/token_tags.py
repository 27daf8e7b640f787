"""Spans as a tag on each token: `B-label`, `I-label` or `O`."""

import re
from bisect import bisect_left
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

from crowdtally.data.documents import Span
from crowdtally.formats.warning_counts import WarningCounts


class Tagged(NamedTuple):
    """A text's tokens, the span that each lies in, and the spans that could be kept."""

    tokens: list[tuple[int, int]]
    covering: list[Span | None]
    spans: list[Span]

    def tags(self) -> list[str]:
        """Each token's tag."""
        return [
            "O" if span is None else f"{'B' if start == span.start else 'I'}-{span.label}"
            for (start, _), span in zip(self.tokens, self.covering, strict=True)
        ]


def tag_tokens(text: str, spans: Iterable[Span], losses: WarningCounts) -> Tagged:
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
    tokens = list(_cut(text, sorted({edge for span in kept for edge in span[:2]})))
    starts = [start for start, _ in tokens]
    tagged = Tagged(tokens, [None] * len(tokens), [])
    for span in sorted(kept, key=lambda span: span.start):
        first, stop = bisect_left(starts, span.start), bisect_left(starts, span.end)
        if first == stop:
            losses.add("Spans of only white space left out")
            continue
        trimmed = span._replace(start=starts[first], end=tokens[stop - 1][1])
        losses.add("Spans trimmed of white space", count=trimmed != span)
        tagged.covering[first:stop] = [trimmed] * (stop - first)
        tagged.spans.append(trimmed)
    return tagged


def _cut(text: str, edges: list[int]) -> Iterable[tuple[int, int]]:
    """Tokens with no white space and no edge inside, that cover everything else in the text."""
    from crowdtally.data.tokens import tokenize  # Late: detecting CoNLL does not need it.

    cuts = sorted({*tokenize(text).ravel().tolist(), *edges})
    for word in re.finditer(r"\S+", text):
        start, end = word.span()
        yield from pairwise(
            [start, *cuts[bisect_left(cuts, start + 1) : bisect_left(cuts, end)], end]
        )
