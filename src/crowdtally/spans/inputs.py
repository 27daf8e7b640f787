"""Reading a crowd's spans and the trusted ones beside them, and checking that they fit together."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import polars as pl

from crowdtally import notices
from crowdtally.data.classes import class_key
from crowdtally.data.documents import NOBODY, Corpus, Span, map_mentions
from crowdtally.data.frames import Frame
from crowdtally.data.suggestions import Suggestion
from crowdtally.errors import InputError
from crowdtally.files import StrPath, source_of
from crowdtally.formats.corpus import Documents, read_corpus, read_trusted_corpus, read_with_gold
from crowdtally.formats.labels import read_groups
from crowdtally.formats.options import DETECT, TableOptions
from crowdtally.formats.output import text_table
from crowdtally.formats.tables.shown import read_arms, shown_beside

Spans = StrPath | Corpus | Frame
Groups = StrPath | Mapping[str, str] | Frame
SpansByDoc = Mapping[str, Sequence[Span]]


def as_corpus(
    given: Spans, documents: Documents | None = None, options: TableOptions = DETECT
) -> Corpus:
    """Read a corpus, with any shown.csv beside it, unless it is one already."""
    if isinstance(given, Corpus):
        return given
    corpus = read_corpus(given, documents=documents, options=options)
    return _with_suggestions(corpus, _beside(given, corpus), options)


def as_trusted(given: Spans, documents: Documents | None, options: TableOptions) -> Corpus:
    """Read gold or truth, unless it is a corpus already."""
    return given if isinstance(given, Corpus) else read_trusted_corpus(given, documents, options)


def read_crowd(given: Spans, documents: Documents | None, options: TableOptions) -> Corpus:
    """Read a crowd's marks. Labels that differ only in case or spacing become one."""
    return _checked_crowd(as_corpus(given, documents, options), source_of(given, "annotations"))


def read_crowd_and_gold(
    given: Spans, documents: Documents | None, options: TableOptions, shown: Spans | None = None
) -> tuple[Corpus, Corpus | None]:
    """Read a crowd's marks, and any gold that their export holds for the documents read."""
    if isinstance(given, Corpus):
        return _with_suggestions(read_crowd(given, documents, options), shown, options), None
    crowd, gold = read_with_gold(given, documents, options)
    crowd = _checked_crowd(crowd, source_of(given, "annotations"))
    crowd = _with_suggestions(crowd, _beside(given, crowd) if shown is None else shown, options)
    read = {reading.doc for reading in crowd.readings if reading.worker != NOBODY}
    return crowd, gold if gold and any(each.doc in read for each in gold.readings) else None


def _checked_crowd(crowd: Corpus, source: StrPath) -> Corpus:
    if not crowd.readings:
        problem = "There are documents here, but no readings."
        raise InputError(problem, "Give the workers' spans.", source=source)
    if crowd.workers == [NOBODY]:
        notices.warn("The spans name no workers, so they count as one reader's.", source)
    usual = _spellings(crowd)
    respelled = {label: usual[class_key(label)] for label in _labels(crowd)}
    if changes := {label: to for label, to in respelled.items() if to != label}:
        merged = ", ".join(f"{label!r} as {to!r}" for label, to in sorted(changes.items())[:5])
        notices.warn(f"Labels that differ only in spelling are taken as one: {merged}.", source)
    return _with_relation_labels_of(crowd, _relabelled(crowd, changes))


def _beside(given: Spans, corpus: Corpus) -> StrPath | None:
    """A merge's spans.csv may lie beside a shown.csv too, but names no workers."""
    return shown_beside(given) if any(corpus.workers) else None


def _with_suggestions(crowd: Corpus, given: Spans | None, options: TableOptions) -> Corpus:
    """Give readings what they were shown. Spans that name no worker were shown to every reader."""
    if given is None:
        return crowd
    source = source_of(given, "suggestions")
    found = in_labels_of(crowd, as_trusted(given, None, options), source)
    spans = {reading[:2]: reading.spans for reading in found.readings}
    with notices.collecting(quiet=True):  # Its spans' reader has said it all.
        arms = {} if isinstance(given, Corpus) else read_arms(given)
    suggestions = {}
    for doc, worker, _ in crowd.readings:
        if (key := (doc, worker) if (doc, worker) in spans else (doc, NOBODY)) in spans:
            check_texts({doc: spans[key]}, found, crowd, source)
            suggestions[doc, worker] = Suggestion(spans[key], *arms.get(key, (True, None)))
    if not suggestions:
        remedy = "Check that the ids are the crowd's."
        raise InputError("These suggestions are for none of the readings.", remedy, source=source)
    return replace(crowd, suggestions=suggestions)


def read_trusted(
    given: Spans,
    name: str,
    crowd: Corpus,
    options: TableOptions = DETECT,
    *,
    unread_too: bool = False,
) -> SpansByDoc:
    """Read gold or truth in the crowd's labels, by default for the documents that it read."""
    return read_trusted_whole(given, name, crowd, options, unread_too=unread_too)[0]


def read_trusted_whole(
    given: Spans, name: str, crowd: Corpus, options: TableOptions, *, unread_too: bool = False
) -> tuple[SpansByDoc, Corpus]:
    """Give what `read_trusted` does, and the whole corpus in the crowd's labels."""
    source = source_of(given, name)
    trusted = in_labels_of(crowd, as_trusted(given, None, options), source)
    spans = single_readings(trusted, source)
    read = {reading.doc for reading in crowd.readings}.union(crowd.documents if unread_too else ())
    if unread := sorted(spans.keys() - read):
        if len(unread) == len(spans):
            problem = f"Nobody read any of these documents, such as {unread[0]!r}."
            raise InputError(problem, "Check that the ids are the crowd's.", source=source)
        message = (
            f"Documents that nobody read are left out: {len(unread):,}, such as {unread[0]!r}."
        )
        notices.warn(message, source)
    spans = {doc: spans[doc] for doc in sorted(spans.keys() & read)}
    check_texts(spans, trusted, crowd, source)
    return spans, _with_relation_labels_of(crowd, trusted)


def read_memberships(given: Groups | None, crowd: Corpus, options: TableOptions) -> dict[str, str]:
    """Read each worker's group."""
    return dict(read_members(given, crowd, options)["worker", "group"].rows())


def read_members(given: Groups | None, crowd: Corpus, options: TableOptions) -> pl.DataFrame:
    """The same as a table, with any `model` and `price`."""
    if given is None or isinstance(given, Mapping):
        rows = [(str(worker), str(group)) for worker, group in (given or {}).items() if group]
        return text_table(("worker", "group"), rows)
    groups = read_groups(given, options)
    if missing := sorted(set(crowd.workers) - set(groups["worker"])):
        message = f"Workers with no group, who form one: {len(missing):,}, such as {missing[0]!r}."
        notices.warn(message, source_of(given, "groups"))
    return groups


def single_readings(corpus: Corpus, source: StrPath) -> SpansByDoc:
    """The spans of a corpus that has one reading of each document."""
    spans = {}
    for doc, readings in corpus.readings_by_doc().items():
        if len(readings) > 1:
            raise InputError(
                f"Document {doc!r} has spans by {len(readings)} workers, where one set is needed.",
                "Merge them first with `crowdtally aggregate spans`.",
                source=source,
            )
        spans[doc] = readings[0].spans
    return spans


def check_texts(spans: SpansByDoc, own: Corpus, other: Corpus, source: StrPath) -> None:
    """Refuse spans whose offsets mean something else in the other corpus's text."""
    for doc in spans.keys() & other.documents.keys():
        theirs = other.documents[doc].text
        ours = own.documents[doc].text if doc in own.documents else theirs
        for start, end, *_ in spans[doc]:
            if end > len(theirs) or ours[start:end].split() != theirs[start:end].split():
                raise InputError(
                    f"The span from {start} to {end} of document {doc!r} does not fit the text "
                    "that the other file has for it.",
                    "Both files must count offsets in the same text.",
                    source=source,
                )


def in_labels_of(crowd: Corpus, trusted: Corpus, source: StrPath) -> Corpus:
    """Respell trusted labels as the crowd has them. A crowd with one label names them all."""
    usual, labels = _spellings(crowd), _labels(trusted)
    changes = {label: usual[key] for label in labels if (key := class_key(label)) in usual}
    if labels and usual and not changes:
        ours, theirs = (", ".join(sorted(names)[:5]) for names in (labels, usual.values()))
        if len(usual) > 1:
            problem = f"None of these labels ({ours}) is one that the workers used ({theirs})."
            raise InputError(problem, "Rename them to match.", source=source)
        notices.warn(f"The labels here ({ours}) are all taken as the workers' {theirs!r}.", source)
        changes = dict.fromkeys(labels, theirs)
    return _relabelled(trusted, changes)


def map_spans(corpus: Corpus, change: Callable[[Span], Span]) -> Corpus:
    """Change every span of a corpus, in its relations and suggestions too."""
    readings = (own._replace(spans=tuple(map(change, own.spans))) for own in corpus.readings)
    relations = (map_mentions(own, change) for own in corpus.relations)
    suggestions = {
        key: own._replace(answer=tuple(map(change, own.answer)))
        for key, own in corpus.suggestions.items()
    }
    return replace(
        corpus, readings=tuple(readings), relations=tuple(relations), suggestions=suggestions
    )


def _labels(corpus: Corpus) -> Counter[str]:
    return Counter(span.label for reading in corpus.readings for span in reading.spans)


def _spellings(corpus: Corpus) -> dict[str, str]:
    return _commonest_spellings(_labels(corpus))


def _commonest_spellings(labels: Counter[str]) -> dict[str, str]:
    ranked = sorted(labels.items(), key=lambda pair: (pair[1], pair[0]))
    return {class_key(label): label for label, _ in ranked}


def _with_relation_labels_of(crowd: Corpus, corpus: Corpus) -> Corpus:
    """Spell each relation's label as most of the crowd's relations do."""
    usual = _commonest_spellings(Counter(relation.label for relation in crowd.relations))
    relations = (r._replace(label=usual.get(class_key(r.label), r.label)) for r in corpus.relations)
    return replace(corpus, relations=tuple(relations))


def _relabelled(corpus: Corpus, changes: Mapping[str, str]) -> Corpus:
    if all(label == to for label, to in changes.items()):
        return corpus
    return map_spans(corpus, lambda span: span._replace(label=changes.get(span.label, span.label)))
