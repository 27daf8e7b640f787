"""Reading a campaign's documents, and the spans that are known or suggested for them."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import polars as pl

from crowdtally import notices
from crowdtally.data.classes import class_key
from crowdtally.data.documents import Corpus, Document, Span
from crowdtally.data.items import Item, Known, StoredAnswer, storable
from crowdtally.errors import InputError
from crowdtally.files import StrPath, is_path, source_of
from crowdtally.formats.corpora.assembler import Assembler
from crowdtally.formats.corpora.offsets import align
from crowdtally.formats.corpora.writing import without_overlaps
from crowdtally.formats.corpus import read_trusted_corpus, read_with_gold
from crowdtally.formats.options import TableOptions
from crowdtally.formats.registry import detect
from crowdtally.formats.source import Source
from crowdtally.formats.tables.opening import header_keys, open_table
from crowdtally.formats.tables.plain import table_records
from crowdtally.suggesting import NO_TEXT


def stored_spans(spans: Iterable[Span]) -> StoredAnswer:
    """Put spans in their stored form: sorted [start, end, label] lists."""
    return [list(span) for span in sorted({span[:3] for span in spans})]


def items_in(
    source: Path | pl.DataFrame, labels: Sequence[str], options: TableOptions
) -> list[Item]:
    """Read documents, with any spans that they come with. A tagger's are only suggestions."""
    corpus, gold = read_with_gold(source, None, options)
    path = source_of(source, "documents")
    if not corpus.documents:
        remedy = "Put their text in a documents.jsonl beside it. Or give it as --gold."
        if is_tagged(corpus, source, options):
            remedy = "Add the documents, with this file alone as --suggestions."
        raise InputError(NO_TEXT, remedy, source=path)
    found = [Item(doc, text=text, passages=parts) for doc, text, parts in corpus.documents.values()]
    if gold is None and is_tagged(corpus, source, options):
        suggested = _suggested_spans(labels, corpus, path)
        return [item._replace(suggested=suggested.get(item.name)) for item in found]
    known = _known_spans(labels, gold or corpus, path)
    return [item._replace(gold=known.get(item.name)) for item in found]


def is_tagged(corpus: Corpus, source: Path | pl.DataFrame, options: TableOptions) -> bool:
    """Whether spans have probabilities, and are not a crowd's merge, which has its `votes` too."""
    if all(span.probability is None for reading in corpus.readings for span in reading.spans):
        return False
    if not is_path(source):
        return "votes" not in source.columns
    with notices.collecting(quiet=True):  # The corpus's reader has said it all.
        opened = Source(source, options, companion=True)
        return not (detect(opened).is_table and "votes" in header_keys(opened))


def answers_in(
    path: Path, labels: Sequence[str], items: Mapping[str, Item], options: TableOptions
) -> Known:
    """Read trusted spans, and check that they were marked on these items' own text."""
    corpus = read_trusted_corpus(path, None, options)
    if is_tagged(corpus, path, options):
        notices.warn(
            "These spans have probabilities, as a tagger's do, and are trusted all the same. "
            "For workers to correct them, add them as --suggestions.",
            path,
        )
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


def suggestions_in(
    path: Path, labels: Sequence[str], items: Mapping[str, Item], options: TableOptions
) -> Known:
    """Read a program's spans, and check them against these items' own text."""
    ours = {name: Document(name, item.text) for name, item in items.items()}
    corpus = read_trusted_corpus(path, None, options)
    strays: Known = {reading.doc: [] for reading in corpus.readings if reading.doc not in ours}
    if corpus.documents:
        theirs = {n: doc._replace(text=storable(doc.text)) for n, doc in corpus.documents.items()}
        corpus = align(replace(corpus, documents=theirs), ours, path)
    else:
        source = Source(path, options, companion=True)
        records = [record for record in table_records(open_table(source)) if record.doc in ours]
        corpus = Assembler(source.warnings, options, companion=True).corpus(records, ours)
    return strays | _suggested_spans(labels, corpus, path)


def _suggested_spans(ours: Sequence[str], corpus: Corpus, path: StrPath) -> Known:
    """The highlighter holds no marks that overlap, so the likelier of two is kept."""
    apart = tuple(r._replace(spans=tuple(without_overlaps(r.spans))) for r in corpus.readings)
    if lost := sum(
        len(r.spans) - len(own.spans) for r, own in zip(corpus.readings, apart, strict=True)
    ):
        notices.warn(f"Suggestions left out because they overlap a likelier one: {lost:,}.", path)
    return _known_spans(ours, replace(corpus, readings=apart), path)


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
