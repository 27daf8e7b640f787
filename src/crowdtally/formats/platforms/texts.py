"""From a tool's submissions to documents with their marks, and to a table of items."""

from collections.abc import Iterator, Sequence
from itertools import islice

import polars as pl

from crowdtally import notices
from crowdtally.data.documents import NOBODY
from crowdtally.formats import limits
from crowdtally.formats.base import RawSpan, Record
from crowdtally.formats.corpora.counting import CODE_POINTS, UTF16, Counting, Ruler
from crowdtally.formats.corpora.placing import edge_score, same_words
from crowdtally.formats.platforms.submissions import (
    Submission,
    input_names,
    named,
    refuse_drawings,
)
from crowdtally.formats.source import Source
from crowdtally.formats.tables.columns import name_key, usual_columns
from crowdtally.formats.tables.item_rows import is_prose
from crowdtally.formats.tables.table import Table

_SAMPLE = 200
_TRIED = 20


def records(submissions: list[Submission], source: Source, *, utf16: bool) -> Iterator[Record]:
    """The workers' readings; or the gold, if nobody else marked anything."""
    if not any(s.has_marks or s.has_answers for s in submissions):
        refuse_drawings(submissions, source)
    trusted = _trusted(submissions)
    if trusted and all(s.trusted or s.worker is None for s in submissions):
        return iter(gold_records(submissions, source, utf16=utf16))
    what = "Documents whose spans the export marks as right, which are gold"
    source.warnings.add(what, count=len(trusted))
    readers = [None if s.trusted else s.worker for s in submissions]
    return _records(submissions, readers, source, utf16=utf16)


def gold_records(submissions: list[Submission], source: Source, *, utf16: bool) -> list[Record]:
    """Every document, with the spans that the export marks as right; or none, if it marks none."""
    if not (trusted := _trusted(submissions)):
        return []
    readers = [NOBODY if trusted.get(s.item) is s else None for s in submissions]
    return list(_records(submissions, readers, source, utf16=utf16))


def items(submissions: list[Submission], source: Source) -> Table:
    """Each item once, with what its workers were shown."""
    firsts = sorted({s.item: s for s in reversed(submissions)}.values(), key=lambda s: s.line)
    names = input_names(firsts)
    known = len({s.item for s in submissions if s.trusted and s.has_answers})
    source.warnings.add("Items whose right answer is here too, for --gold to read", count=known)
    if len(names) * len(firsts) > limits.SHEET_CELLS or len(names) > limits.COLUMNS:
        raise source.error("These items have too many different fields.", "Keep only a few.")
    text = next(iter(named(names, source.options.text, source)), None)
    columns = {
        "text" if name == text else name: [s.inputs.get(name) or None for s in firsts]
        for name in names
        if name_key(name) != "item" and not (text and name != text and name_key(name) == "text")
    }
    cells = {"item": [s.item for s in firsts]} | columns
    frame = pl.DataFrame(cells, dict.fromkeys(cells, pl.String))
    return Table(frame, source.path, pl.Series([s.line for s in firsts]))


def _trusted(submissions: list[Submission]) -> dict[str, Submission]:
    """The last trusted pass over each document. Gold for a choice alone says nothing of spans."""
    if not any(s.has_marks for s in submissions):
        return {}
    return {s.item: s for s in submissions if s.trusted and (s.worker or s.marks or s.faults)}


def _records(
    submissions: list[Submission], readers: Sequence[str | None], source: Source, *, utf16: bool
) -> Iterator[Record]:
    """Where marks were made on several of an item's texts, each is a document, `item:field`."""
    fields = _text_fields(submissions, source)
    texts = list(dict.fromkeys(fields.values()))
    has_spans = any(s.has_marks for s in submissions)
    seen = set()
    for s, reader in zip(submissions, readers, strict=True):
        reader = reader if has_spans else None
        if reader is not None:
            chosen = sum(map(bool, s.answers.values()))
            source.warnings.add("Choices about whole documents left out", s.line, chosen)
            elsewhere = sum(len(marks) for name, marks in s.marks.items() if name not in fields)
            source.warnings.add("Spans on another text left out", s.line, elsewhere)
        related = 0
        for text in texts if reader is not None or s.item not in seen else ():
            doc = f"{s.item}:{text}" if texts[1:] else s.item
            record = Record(doc, s.inputs.get(text, ""), s.line, utf16=utf16, source=s.source)
            record.by_tool = True
            if reader is not None:
                own = (marks for name, marks in s.marks.items() if fields.get(name) == text)
                record.marks[reader] = [mark for marks in own for mark in marks]
                record.faults = s.faults if text == texts[0] else []
                here = set(record.marks[reader]) if s.relations else set()
                between = (r for r in s.relations if r.first in here and r.second in here)
                record.relations = [relation._replace(worker=reader) for relation in between]
                related += len(record.relations)
            yield record
        if reader is not None:
            apart = max(len(s.relations) - related, 0)
            source.warnings.add("Relations to spans on another text left out", s.line, apart)
        seen.add(s.item)


def _text_fields(submissions: list[Submission], source: Source) -> dict[str, str]:
    """For each field of marks, the input that they fit best. A file with no marks has one, ``."""
    names = input_names(submissions)
    chosen = named(names, source.options.text, source)[:1]
    if not names:
        raise source.error("This export lacks the documents' text.", "Export it with its inputs.")
    sample = submissions[:1000]
    longest = sorted(names, key=lambda name: -sum(len(s.inputs.get(name, "")) for s in sample))
    usual = usual_columns("text", names)
    likely = [*dict.fromkeys([*chosen, *usual * (len(usual) == 1), *longest[:_TRIED]])]
    marked: dict[str, list[tuple[Submission, RawSpan]]] = {}
    for s in submissions:
        for name, marks in s.marks.items():
            pairs = marked.setdefault(name, [])
            pairs += ((s, mark) for mark in islice(marks, _SAMPLE - len(pairs)))
    fields = {name: _best_fit(pairs, likely) for name, pairs in marked.items() if pairs}
    if chosen:
        own = [name for name, text in fields.items() if text == chosen[0]]
        return dict.fromkeys(own or fields or [""], chosen[0])
    fields = fields or {"": likely[0]}
    taken = list(dict.fromkeys(fields.values()))
    others = [n for n in names if n not in taken and is_prose([s.inputs.get(n) for s in sample])]
    if taken[1:]:
        message = f"The spans are on {' and '.join(map(repr, taken))}, so each is a document."
        notices.warn(f"{message} To read just one, use --text-column.", source.path)
    elif others or (names[1:] and taken != usual):
        instead = f", and not {', '.join(map(repr, others[:5]))}" if others else ""
        message = f"Took {taken[0]!r} as the text{instead}. Name another with --text-column."
        notices.warn(message, source.path)
    return fields


def _best_fit(marked: list[tuple[Submission, RawSpan]], likely: list[str]) -> str:
    """The likeliest input, unless the marks fit another clearly better."""
    fits = {name: sum(_fit(mark, s.inputs.get(name, "")) for s, mark in marked) for name in likely}
    best = max(fits, key=fits.__getitem__)
    return best if fits[best] - fits[likely[0]] > len(marked) / 2 else likely[0]


def _fit(mark: RawSpan, text: str) -> int:
    """From 0 to 2: how well a mark suits a text, by its quotation or else by its word edges."""
    if mark.quote:
        return 2 if same_words(text[mark.start : mark.end], mark.quote) else int(mark.quote in text)
    ruler = Ruler(text)
    return max(edge_score(ruler, *mark[:2], each) for each in (CODE_POINTS, Counting((UTF16,))))
