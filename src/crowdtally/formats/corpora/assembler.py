"""From a file's records to a corpus: every offset is checked here, whatever the format."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

from crowdtally import notices
from crowdtally.data.documents import NOBODY, Corpus, Document, Reading, Span
from crowdtally.errors import InputError
from crowdtally.files import StrPath
from crowdtally.formats import limits
from crowdtally.formats.base import RawSpan, Record
from crowdtally.formats.corpora.offsets import Ruler, same_words
from crowdtally.formats.oddities import WarningCounts, report_lookalike_workers, usual_spellings

DEFAULT_LABEL = "Mention"
"""The label of a span that its file left without one."""


class Assembler:
    """Checks one file's records against their text, and reports what is odd about them."""

    def __init__(self, warnings: WarningCounts) -> None:
        self._source = warnings.source
        self._warnings = warnings
        self._seen: dict[str, tuple[int, int | None]] = {}
        self._labels: dict[str, str] = {}
        self._quoted = 0
        self._misquoted: list[tuple[str, int | None]] = []

    def corpus(self, records: list[Record], known: Mapping[str, Document]) -> Corpus:
        """Gather a corpus. `known` gives the text of documents whose records have none."""
        documents = dict(known)
        readings: dict[tuple[str, str], Reading] = {}
        self._labels = _class_names(records, self._source)
        for record in records:
            doc = _clean(record.doc)
            earlier = self._seen.get(doc)
            if (document := self._document(record, known)) is not None:
                documents[doc] = document
            marks = {_clean(worker): found for worker, found in record.marks.items()}
            again = [worker for worker in marks if (doc, worker) in readings]
            if earlier and (again or not marks):
                self._warn_of_repeat(record, again, earlier[1])
            ruler = None if document is None else Ruler(document.text)
            for worker, found in marks.items():
                readings[doc, worker] = Reading(doc, worker, self._spans(found, record, ruler))
        self._finish()
        report_lookalike_workers({worker for _, worker in readings}, self._source)
        unmarked = not any(r.spans for r in readings.values() if r.worker == NOBODY)
        if unmarked and any(record.presumed for record in records):
            return Corpus(documents, tuple(r for r in readings.values() if r.worker != NOBODY))
        return Corpus(documents, tuple(readings.values()))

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
        self._finish()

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

    def _spans(self, marks: list[RawSpan], record: Record, ruler: Ruler | None) -> tuple[Span, ...]:
        """One reading's spans, checked and in order, each once."""
        spans = (self._span(mark, record, ruler) for mark in marks)
        unique = {span[:4]: span for span in spans}
        self._warnings.add("Repeated spans counted once", record.line, len(marks) - len(unique))
        return tuple(sorted(unique.values()))

    def _span(self, mark: RawSpan, record: Record, ruler: Ruler | None) -> Span:
        start, end, label, line, quote, concept, chance = mark
        if ruler is not None and (quote or record.utf16):
            start, end, unit = ruler.locate(start, end, quote, utf16=record.utf16)
            if unit:
                self._warnings.add(f"Offsets converted from {unit} to fit their text", line)
        if not 0 <= start < end <= (2**31 - 1 if ruler is None else len(ruler.text)):
            size = "" if ruler is None else f", which has {len(ruler.text):,} characters"
            name = f"The span from {mark.start} to {mark.end} in document {record.doc!r}"
            backwards = mark.start >= mark.end
            fault = "does not end after it starts" if backwards else f"is outside its text{size}"
            remedy = "Offsets count characters from 0, and the end is exclusive."
            raise self._error(f"{name} {fault}.", remedy, record, line)
        if ruler is not None and quote:
            self._quoted += 1
            found = ruler.text[start:end]
            if not same_words(found, quote):
                message = (
                    f"In document {record.doc}, the mention at {start} to {end} is "
                    f"given as {quote[:80]!r}, but the text there is {found[:80]!r}."
                )
                self._misquoted.append((message, line))
        if chance and not _is_probability(chance):
            problem = f"The probability {chance[:40]!r} is not a number from 0 to 1."
            raise self._error(problem, "Mend it, or leave it empty.", record, line)
        return Span(start, end, self._labels[label], concept, float(chance) if chance else None)

    def _warn_of_repeat(self, record: Record, again: list[str], line: int | None) -> None:
        if again and again != [NOBODY]:
            message = f"Worker {again[0]} read document {record.doc} twice; the later is kept."
            self._warnings.example("repeated readings", message, record.line)
        else:
            kept = "the later is kept" if again else "it is kept once"
            message = f"Document {record.doc} is repeated (first seen{_on(line)}); {kept}."
            self._warnings.example("repeated documents", message, record.line)

    def _finish(self) -> None:
        if len(self._misquoted) > max(self._quoted / 2, 4):
            message, line = self._misquoted[0]
            raise InputError(
                f"{len(self._misquoted):,} of {self._quoted:,} mentions disagree with their "
                f"offsets. {message}",
                "Check that the text is the one that was annotated, and offsets count from 0.",
                source=self._source,
                line=line,
            )
        for message, line in self._misquoted:
            what = "mentions that disagree with their offsets"
            self._warnings.example(what, f"{message} The offsets are kept.", line)
        self._warnings.report()

    def _error(
        self, problem: str, remedy: str, record: Record, line: int | None = None
    ) -> InputError:
        source = record.source or self._source
        return InputError(problem, remedy, source=source, line=line or record.line)


def _class_names(records: list[Record], source: StrPath) -> dict[str, str]:
    """Map each label to its class's commonest spelling, and say so."""
    counts = Counter(m.label for r in records for marks in r.marks.values() for m in marks)
    cleaned = {label: _clean(label) or DEFAULT_LABEL for label in counts}
    usual = usual_spellings(Counter(map(cleaned.__getitem__, counts.elements())), "label", source)
    names = {label: usual[cleaned[label]] for label in counts}
    if "" in counts and len(counts) > 1:
        notices.warn(f"Spans with no label, now called {names['']}: {counts['']:,}.", source)
    return names


def _clean(name: str) -> str:
    """Trim an id or a label, and compose its accents, which macOS stores apart."""
    return unicodedata.normalize("NFC", name).strip()


def _is_probability(text: str) -> bool:
    try:
        return 0 <= float(text) <= 1
    except ValueError:
        return False


def _on(line: int | None) -> str:
    return f" on line {line}" if line else " in another file"
