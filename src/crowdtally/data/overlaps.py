"""Finding which of a document's spans overlap another, without looking at them all."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from itertools import accumulate

from crowdtally.data.documents import Span


class Overlaps:
    """Some spans of one document, which may nest or cross."""

    def __init__(self, spans: Iterable[Span]) -> None:
        self.spans = sorted(spans, key=lambda span: span[:4])
        self._reach = list(accumulate((span.end for span in self.spans), max))

    def of(self, other: Span) -> Iterator[Span]:
        """Those that share a character with `other`, in order."""
        first = bisect_left(self._reach, other.start + 1)
        stop = bisect_left(self.spans, other.end, key=lambda span: span.start)
        return (span for span in self.spans[first:stop] if span.end > other.start)
