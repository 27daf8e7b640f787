"""Reading a campaign's documents, and the spans already known for them."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import polars as pl

from crowdtally import notices
from crowdtally.data.classes import class_key
from crowdtally.data.documents import Corpus, Span
from crowdtally.data.items import Item, Known, StoredAnswer, storable
from crowdtally.errors import InputError
from crowdtally.files import StrPath, source_of
from crowdtally.formats.corpus import read_trusted_corpus, read_with_gold
from crowdtally.formats.options import TableOptions


def stored_spans(spans: Iterable[Span]) -> StoredAnswer:
    """Put spans in their stored form: sorted [start, end, label] lists."""
    return [list(span) for span in sorted({span[:3] for span in spans})]


def items_in(
    source: Path | pl.DataFrame, labels: Sequence[str], options: TableOptions
) -> list[Item]:
    """Read documents, with any spans that they come with."""
    corpus, gold = read_with_gold(source, None, options)
    path = source_of(source, "documents")
    if not corpus.documents:
        remedy = "Put their text in a documents.jsonl beside it."
        raise InputError("This file has offsets, but no documents.", remedy, source=path)
    known = _known_spans(labels, gold or corpus, path)
    return [
        Item(doc.id, text=doc.text, passages=doc.passages, gold=known.get(doc.id))
        for doc in corpus.documents.values()
    ]


def answers_in(
    path: Path, labels: Sequence[str], items: Mapping[str, Item], options: TableOptions
) -> Known:
    """Read trusted spans, and check that they were marked on these items' own text."""
    corpus = read_trusted_corpus(path, None, options)
    known = _known_spans(labels, corpus, path)
    for name in known.keys() & items.keys():
        text = items[name].text
        theirs = corpus.documents.get(name)
        overrun = any(end > len(text) for _, end, _ in known[name])
        if overrun or (theirs is not None and storable(theirs.text) != text):
            raise InputError(
                f"The spans of document {name} were marked on a different text.",
                "Give spans whose offsets count into the campaign's own text.",
                source=path,
            )
    return known


def _known_spans(ours: Sequence[str], corpus: Corpus, path: StrPath) -> Known:
    """A document's spans are those that most of its readers marked."""
    found = {span.label for reading in corpus.readings for span in reading.spans}
    if not found:
        return {}
    labels = _label_map(ours, found, path)
    known: Known = {}
    for doc, readings in corpus.readings_by_doc().items():
        votes = Counter(
            span
            for reading in readings
            for span in {Span(s.start, s.end, labels.get(s.label, "")) for s in reading.spans}
        )
        known[doc] = stored_spans(s for s in votes if s.label and 2 * votes[s] > len(readings))
    if len(known) < len(corpus.readings):
        notices.warn("Where a document has several readers, their majority is taken.", path)
    return known


def _label_map(ours: Sequence[str], theirs: set[str], path: StrPath) -> dict[str, str]:
    by_key = {class_key(label): label for label in ours}
    matched = {label: by_key[class_key(label)] for label in theirs if class_key(label) in by_key}
    others = ", ".join(sorted(theirs - matched.keys())[:10])
    if matched:
        if others:
            notices.warn(f"Spans left out because the campaign lacks their label: {others}.", path)
        return matched
    if len(ours) > 1:
        raise InputError(
            f"The labels here ({others}) are none of the campaign's ({', '.join(ours)}).",
            "Change `labels` in campaign.toml to match.",
            source=path,
        )
    if len(theirs) > 1:
        notices.warn(f"These labels are all taken as {ours[0]}: {others}.", path)
    return dict.fromkeys(theirs, ours[0])
