"""From a file's records to a corpus, with the same checks whatever the format."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

from crowdtally import notices
from crowdtally.data.documents import NOBODY, Corpus, Document, Reading, Relation
from crowdtally.errors import InputError
from crowdtally.formats import limits
from crowdtally.formats.base import Record
from crowdtally.formats.corpora.marks import MarkChecker
from crowdtally.formats.corpora.relations import DEFAULT_RELATION, placed_relations
from crowdtally.formats.oddities import WarningCounts, report_lookalike_workers, usual_spellings
from crowdtally.formats.options import DETECT, TableOptions
from crowdtally.formats.recoding import recoded

DEFAULT_LABEL = "Mention"
"""The label of a span that its file left without one."""


class Assembler:
    """Gathers one file's records, and reports what is odd about them."""

    def __init__(
        self, warnings: WarningCounts, options: TableOptions = DETECT, *, companion: bool = False
    ) -> None:
        self._source = warnings.source
        self._warnings, self._options, self._companion = warnings, options, companion
        self._seen: dict[str, tuple[int, int | None]] = {}

    def corpus(self, records: list[Record], known: Mapping[str, Document]) -> Corpus:
        """Gather a corpus. `known` gives the text of documents whose records have none."""
        documents = dict(known)
        readings: dict[tuple[str, str], Reading] = {}
        relations: dict[tuple[str, str], list[Relation]] = {}
        parts: dict[tuple[str, int, int, str], str] = {}
        texts = [_text(record, known) for record in records]
        labels, relation_labels = self._class_names(records)
        checker = MarkChecker(records, texts, labels, self._options, self._warnings)
        for record, text in zip(records, texts, strict=True):
            doc = _clean(record.doc)
            earlier = self._seen.get(doc)
            if (document := self._document(record, known)) is not None:
                documents[doc] = document
            spans, placed = checker.spans(record, text)
            spans = {_clean(worker): own for worker, own in spans.items()}
            found = placed_relations(
                record, placed, relation_labels, checker.faults, self._warnings
            )
            related = _by_reading(found)
            for (_, mark), span in placed.items():
                if span and mark.parts:
                    parts[doc, span.start, span.end, span.concept] = mark.parts
            again = [worker for worker in spans if (doc, worker) in readings]
            if earlier and (again or not spans):
                self._warn_of_repeat(record, again, earlier[1])
            for worker, own in spans.items():
                marked = own or (doc, worker) in related
                if marked or self._options.empty != "unread" or self._companion:
                    readings[doc, worker] = Reading(doc, worker, own)
                    relations.pop((doc, worker), None)
                else:
                    self._warnings.add("Readings with no marks taken as unread", record.line)
            relations |= related
        checker.finish()
        self._warnings.report()
        report_lookalike_workers({worker for _, worker in readings}, self._source)
        unmarked = not any(r.spans for r in readings.values() if r.worker == NOBODY)
        if unmarked and any(record.presumed for record in records):
            readings = {key: r for key, r in readings.items() if r.worker != NOBODY}
        every = tuple(relation for own in relations.values() for relation in own)
        return Corpus(documents, tuple(readings.values()), every, parts)

    def documents(self, records: Iterable[Record]) -> Iterator[Document]:
        """Yield each document once, keeping none of them in memory."""
        for record in records:
            earlier = self._seen.get(_clean(record.doc))
            if (document := self._document(record, {})) is None:
                problem = "This file has offsets, but not the documents' text."
                raise self._error(problem, "Give the file of documents instead.", record)
            if earlier is None:
                yield document
            elif set(record.marks) <= {NOBODY}:
                self._warn_of_repeat(record, [], earlier[1])
        self._warnings.report()

    def _document(self, record: Record, known: Mapping[str, Document]) -> Document | None:
        doc = _clean(record.doc)
        name = f"Document {doc!r}"
        if not doc:
            raise self._error("This document has no id.", "Give it one.", record)
        if record.text is None:
            if known and doc not in known:
                remedy = "Check the id, or give the right file with --documents."
                raise self._error(f"{name} is not among the documents.", remedy, record)
            return known.get(doc)
        if len(record.text) > limits.DOCUMENT_CHARACTERS:
            problem = f"{name} has more than {limits.DOCUMENT_CHARACTERS:,} characters, the limit."
            raise self._error(problem, "Split it.", record)
        digest, line = self._seen.setdefault(doc, (hash(record.text), record.line))
        if digest != hash(record.text):
            problem = f"{name} came earlier{_on(line)} with different text."
            raise self._error(problem, "Give each text its own id.", record)
        return Document(doc, record.text, record.passages)

    def _warn_of_repeat(self, record: Record, again: list[str], line: int | None) -> None:
        if again and again != [NOBODY]:
            message = f"Worker {again[0]} read document {record.doc} twice; the later is kept."
            self._warnings.example("repeated readings", message, record.line)
        else:
            kept = "the later is kept" if again else "it is kept once"
            message = f"Document {record.doc} is repeated (first seen{_on(line)}); {kept}."
            self._warnings.example("repeated documents", message, record.line)

    def _class_names(self, records: list[Record]) -> tuple[dict[str, str], dict[str, str]]:
        """Map the labels of spans, and of relations, to their names, or to nothing if left out.

        A label's name is its class's commonest spelling.
        """
        counts = Counter(m.label for r in records for marks in r.marks.values() for m in marks)
        cleaned = {label: _clean(label) or DEFAULT_LABEL for label in counts}
        given = Counter(relation.label for record in records for relation in record.relations)
        relations = {label: _clean(label) or DEFAULT_RELATION for label in given}
        every = [*cleaned.values(), *relations.values()]
        new = recoded(every, self._options.recode, self._source, companion=self._companion)
        uses = Counter(new[cleaned[label]] for label in counts.elements())
        self._warnings.add("Spans left out by --recode", count=uses.pop("", 0))
        usual = usual_spellings(uses, "label", self._source)
        names = {label: usual.get(new[cleaned[label]], "") for label in counts}
        if names.get("") and len(counts) > 1:
            message = f"Spans with no label, now called {names['']}: {counts['']:,}."
            notices.warn(message, self._source)
        uses = Counter(new[relations[label]] for label in given.elements())
        usual = usual_spellings(uses, "relation", self._source)
        return names, {label: usual[new[name]] for label, name in relations.items()}

    def _error(self, problem: str, remedy: str, record: Record) -> InputError:
        return InputError(problem, remedy, source=record.source or self._source, line=record.line)


def _by_reading(relations: list[Relation]) -> dict[tuple[str, str], list[Relation]]:
    grouped: dict[tuple[str, str], list[Relation]] = {}
    for relation in relations:
        doc, worker = key = _clean(relation.doc), _clean(relation.worker)
        grouped.setdefault(key, []).append(relation._replace(doc=doc, worker=worker))
    return grouped


def _text(record: Record, known: Mapping[str, Document]) -> str | None:
    if record.text is None and (document := known.get(_clean(record.doc))):
        return document.text
    return record.text


def _clean(name: str) -> str:
    """Trim an id or a label, and compose its accents, which macOS stores apart."""
    return unicodedata.normalize("NFC", name).strip()


def _on(line: int | None) -> str:
    return f" on line {line}" if line else " in another file"
