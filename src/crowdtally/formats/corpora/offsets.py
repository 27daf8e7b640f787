"""Joining the pieces of a mention, and fitting offsets to a text that is spaced differently."""

from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise

from crowdtally import notices
from crowdtally.data.documents import Corpus, Document, Span
from crowdtally.errors import InputError
from crowdtally.files import StrPath
from crowdtally.formats.oddities import WarningCounts


def join_fragments(
    fragments: Sequence[tuple[int, int]], text: str, line: int | None, warnings: WarningCounts
) -> tuple[int, int]:
    """Return one span over a mention's pieces, and count it if words lie between them."""
    ordered = sorted(fragments)
    if any(text[end:start].strip() for (_, end), (start, _) in pairwise(ordered)):
        warnings.add("Discontinuous mentions taken from their first start to their last end", line)
    return ordered[0][0], max(end for _, end in ordered)


def quote_over(fragments: Sequence[tuple[int, int]], text: str, quote: str | None) -> str | None:
    """The quotation of a whole mention. One of its pieces alone can only confirm their offsets."""
    if len(fragments) == 1:
        return quote
    if " ".join(text[start:end] for start, end in fragments).split() != (quote or "").split():
        return None
    return text[min(fragments)[0] : max(end for _, end in fragments)]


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
