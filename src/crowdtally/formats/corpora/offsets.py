"""Joining the pieces of a mention, and fitting offsets to a text that is spaced differently."""

from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

from crowdtally import notices
from crowdtally.data.documents import Corpus, Document, Reading, Span
from crowdtally.errors import InputError
from crowdtally.files import StrPath
from crowdtally.formats.corpora.relations import WITH_MENTION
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
    wanted = {doc: set[Span]() for doc in moved}
    for doc, _, spans in corpus.readings:
        wanted.get(doc, set()).update(spans)
    places = {doc: _moves(wanted[doc], texts[doc], moved[doc].text) for doc in moved}
    return _with_moves(replace(corpus, documents={**corpus.documents, **moved}), places, source)


def move_spans(spans: Sequence[Span], old: str, new: str) -> tuple[Span, ...]:
    """Move spans between two texts that differ only in white space. Blank spans are dropped."""
    places = _moves(spans, old, new)
    return tuple(places[span] for span in spans if span in places)


def _moves(spans: Iterable[Span], old: str, new: str) -> dict[Span, Span]:
    before, after = ([i for i, c in enumerate(text) if not c.isspace()] for text in (old, new))
    moved = {}
    for span in spans:
        first, stop = bisect_left(before, span.start), bisect_left(before, span.end)
        if first < stop:
            moved[span] = span._replace(start=after[first], end=after[stop - 1] + 1)
    return moved


def _with_moves(corpus: Corpus, places: Mapping[str, dict[Span, Span]], source: StrPath) -> Corpus:
    """Move the spans of some documents, and with them their relations and their parts."""

    def move(doc: str, span: Span) -> Span | None:
        return places[doc].get(span) if doc in places else span

    readings, relations, parts = [], [], {}
    for doc, worker, spans in corpus.readings:
        pairs = [(old, new) for old in spans if (new := move(doc, old))]
        readings.append(Reading(doc, worker, tuple(new for _, new in pairs)))
        for old, new in pairs:
            if names := corpus.parts.get((doc, old.start, old.end, old.concept)):
                parts[doc, new.start, new.end, new.concept] = names
    for relation in corpus.relations:
        first, second = (
            move(relation.doc, side) if isinstance(side, Span) else side
            for side in (relation.first, relation.second)
        )
        if first and second:
            relations.append(relation._replace(first=first, second=second))
    if lost := len(corpus.relations) - len(relations):
        notices.warn(f"{WITH_MENTION}: {lost:,}.", source)
    return Corpus(corpus.documents, tuple(readings), tuple(relations), parts)
