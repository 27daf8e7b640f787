"""Moving spans onto another copy of their text, as when gold in CoNLL meets the raw documents."""

from bisect import bisect_left
from collections.abc import Iterable, Mapping

from crowdtally import notices
from crowdtally.data.documents import Corpus, Document, Span
from crowdtally.errors import InputError
from crowdtally.files import StrPath


def align(corpus: Corpus, known: Mapping[str, Document], source: StrPath) -> Corpus:
    """Return the corpus on the text of `known`, wherever the two differ only in white space."""
    moved = {
        doc: known[doc]
        for doc, document in corpus.documents.items()
        if doc in known and known[doc].text != document.text
    }
    if not moved:
        return corpus
    for doc, document in moved.items():
        if "".join(document.text.split()) != "".join(corpus.documents[doc].text.split()):
            raise InputError(
                f"The text of document {doc!r} differs from the one that the other spans are on.",
                "Offsets can be compared only on the same text.",
                source=source,
            )
    notices.warn(f"Documents spaced differently, whose offsets were moved: {len(moved):,}.", source)
    readings = (
        r._replace(spans=move_spans(r.spans, corpus.documents[r.doc].text, moved[r.doc].text))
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
