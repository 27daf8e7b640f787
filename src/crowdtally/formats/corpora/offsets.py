"""Fitting offsets to a text that was counted in other units, or that is spaced differently."""

from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise, product

import numpy as np
from numpy.typing import NDArray

from crowdtally import notices
from crowdtally.data.documents import Corpus, Document, Span
from crowdtally.errors import InputError
from crowdtally.files import StrPath
from crowdtally.formats.oddities import WarningCounts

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


def join_fragments(
    fragments: Sequence[tuple[int, int]], text: str, line: int | None, warnings: WarningCounts
) -> tuple[int, int]:
    """Return one span over a mention's pieces, and count it if words lie between them."""
    ordered = sorted(fragments)
    if any(text[end:start].strip() for (_, end), (start, _) in pairwise(ordered)):
        warnings.add("Discontinuous mentions taken from their first start to their last end", line)
    return ordered[0][0], max(end for _, end in ordered)


def align(corpus: Corpus, known: Mapping[str, Document], source: StrPath) -> Corpus:
    """Return the corpus on the text of `known`, as when gold in CoNLL meets the raw documents."""
    texts = {doc: document.text for doc, document in corpus.documents.items()}
    moved = {doc: known[doc] for doc in texts if doc in known and known[doc].text != texts[doc]}
    if not moved:
        return corpus
    for doc, document in moved.items():
        if "".join(document.text.split()) != "".join(texts[doc].split()):
            raise InputError(
                f"The text of document {doc!r} differs from the one that the other spans are on.",
                "Offsets can be compared only on the same text.",
                source=source,
            )
    notices.warn(f"Documents spaced differently, whose offsets were moved: {len(moved):,}.", source)
    readings = (
        r._replace(spans=move_spans(r.spans, texts[r.doc], moved[r.doc].text))
        if r.doc in moved
        else r
        for r in corpus.readings
    )
    return Corpus({**corpus.documents, **moved}, tuple(readings))


def move_spans(spans: Iterable[Span], old: str, new: str) -> tuple[Span, ...]:
    """Move spans between two texts that differ only in white space. Blank spans are dropped."""
    before, after = ([i for i, c in enumerate(text) if not c.isspace()] for text in (old, new))
    moved = []
    for span in spans:
        first, stop = bisect_left(before, span.start), bisect_left(before, span.end)
        if first < stop:
            moved.append(span._replace(start=after[first], end=after[stop - 1] + 1))
    return tuple(moved)
