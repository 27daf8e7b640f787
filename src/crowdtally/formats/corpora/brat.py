"""brat standoff: a `.txt` and an `.ann` for each document, and a folder for each worker."""

import re
from collections.abc import Iterator, Mapping
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from crowdtally.data.concepts import concept_key
from crowdtally.data.documents import NOBODY
from crowdtally.formats.base import PARTS, Content, Format, RawRelation, RawSpan, Record, noting
from crowdtally.formats.corpora.brat_writing import BY_WORKER, NO_DATABASE, concept_keys, write
from crowdtally.formats.corpora.offsets import join_fragments, quote_over
from crowdtally.formats.corpora.sides import NOT_BINARY, BadRelation, in_role_order, missing_mention
from crowdtally.formats.source import Source
from crowdtally.formats.syntax.text import read_text

_PAIR = r"[0-9]{1,18} [0-9]{1,18}"
_MENTION = re.compile(rf"(T\S*)\s+(\S+) ({_PAIR}(?:;{_PAIR})*)(?:\t(.*)| *)", re.DOTALL)
_CONCEPT = re.compile(r"N\S*\t\S+ (T\S*) (\S+)")
_RELATION = re.compile(r"(R\S*)\s+(\S+) +(\S+):(\S+) +(\S+):(\S+)\s*(?:\t.*)?")
_EQUIVALENCE = re.compile(r"\*\s+(\S+)((?: +\S+){2,})\s*")
_NOTE = re.compile(
    rf"#\S*\tAnnotatorNotes ([TR]\S*)\t(?=(?:probability|first|second|novelty|{PARTS})=)"
    r"(?:probability=(?P<probability>\S+) ?)?"
    r"(?:first=(?P<first>\S+) ?)?(?:second=(?P<second>\S+) ?)?"
    rf"(?:novelty=(?P<novelty>.*)|{PARTS}=(?P<{PARTS}>.*))?"
)


class _Arc(NamedTuple):
    """A relation's line, which names its two sides by their ids."""

    name: str
    label: str
    sides: tuple[str, str]
    line: int


def _detect(source: Source) -> Content | None:
    if source.syntax == "folder":
        found = any(path.suffix.lower() == ".ann" for path in source.files)
        return "spans" if found or (source.path / "annotation.conf").is_file() else None
    paired = source.suffix == ".txt" and _partner(source.path, ".ann").is_file()
    return "spans" if paired or source.suffix == ".ann" else None


def _records(source: Source) -> Iterator[Record]:
    if source.syntax != "folder":
        yield _record(source.path, source.path.stem, NOBODY, source)
        return
    paths = {
        path.with_suffix(".txt") for path in source.files if path.suffix.lower() in (".txt", ".ann")
    }
    places = {path: path.relative_to(source.path).with_suffix("").parts for path in sorted(paths)}
    inner = [parts[1:] for parts in places.values() if parts[1:]]
    by_worker = len(set(inner)) < len(inner) or (source.path / BY_WORKER).exists()
    for path, parts in places.items():
        named = by_worker and len(parts) > 1
        yield _record(path, "/".join(parts[named:]), parts[0] if named else NOBODY, source)


def _record(path: Path, doc: str, worker: str, source: Source) -> Record:
    marks, text = Source(_partner(path, ".ann"), source.options), _partner(path, ".txt")
    if not text.is_file():
        raise marks.error(f"Its text, {text.name}, is missing.", "Put the two files together.")
    record = Record(doc, read_text(text, source.options.encoding), source=marks.path)
    if marks.path.is_file():
        _read_annotations(marks, worker, record, source)
    return record


def _partner(path: Path, suffix: str) -> Path:
    usual = path.with_suffix(suffix)
    shouted = path.with_suffix(suffix.upper())
    return shouted if shouted.exists() and not usual.exists() else usual


def _read_annotations(file: Source, worker: str, record: Record, source: Source) -> None:
    marks: dict[str, RawSpan] = {}
    concepts: dict[str, list[str]] = {}
    notes: dict[str, dict[str, str]] = {}
    arcs: list[_Arc] = []
    others: set[str] = set()
    for number, line in file.lines():
        if (found := _MENTION.fullmatch(line)) and found[1] not in marks:
            pairs = [(int(a), int(b)) for a, b in map(str.split, found[3].split(";"))]
            start, end = join_fragments(pairs, record.text or "", None, source.warnings)
            quote = quote_over(pairs, record.text or "", found[4])
            marks[found[1]] = RawSpan(start, end, found[2], number, quote)
        elif found := _CONCEPT.match(line):
            concepts.setdefault(found[1], []).append(found[2].removeprefix(NO_DATABASE))
        elif found := _NOTE.match(line):
            fields = {key: value.strip() for key, value in found.groupdict().items() if value}
            notes.setdefault(found[1], {}).update(fields)
        elif found := _RELATION.fullmatch(line):
            sides = in_role_order([(found[3], found[4]), (found[5], found[6])], source.warnings)
            arcs.append(_Arc(found[1], found[2], sides, number))
            others.add(found[1])
        elif found := _EQUIVALENCE.fullmatch(line):
            arcs += [_Arc("*", found[1], pair, number) for pair in pairwise(found[2].split())]
        elif found := re.match(r"([REAMN#*]\S*)\t", line):
            others.add(found[1])
            what = NOT_BINARY if line[0] in "R*" else "Events, attributes and notes left out"
            source.warnings.add(what)
        elif line.strip():
            remedy = "A mention is a new id, a tab, type start end, a tab, and the text."
            record.faults.append(file.error("This is not a brat annotation.", remedy, number))
    source.warnings.add("Concept ids of no mention left out", count=len(concepts.keys() - marks))
    for name, mark in marks.items():
        note, concept = notes.get(name, {}), "|".join(concepts.get(name, []))
        chance, parts = note.get("probability", ""), note.get(PARTS, "")
        marks[name] = mark._replace(concept=concept, probability=chance, parts=parts)
    record.marks[worker] = list(marks.values())
    for arc in arcs:
        if others.intersection(arc.sides):
            source.warnings.add(NOT_BINARY)
            continue
        with noting(record.faults):
            record.relate(_relation(arc, marks, notes.get(arc.name, {}), worker, file.path))


def _relation(
    arc: _Arc, marks: Mapping[str, RawSpan], note: Mapping[str, str], worker: str, path: Path
) -> RawRelation:
    """An arc joins two mentions, unless its note says that they stand for concepts."""
    sides: list[RawSpan | str] = []
    for name, concept in zip(arc.sides, (note.get("first"), note.get("second")), strict=True):
        if name not in marks:
            raise missing_mention(name, path, arc.line)
        if concept and concept_key(concept) not in concept_keys(marks[name].concept):
            problem = f"This relation's note names {concept[:40]}, which is not {name}'s concept."
            raise BadRelation(problem, "Mend the note, or delete it.", source=path, line=arc.line)
        sides.append(concept or marks[name])
    rest = worker, note.get("probability", ""), note.get("novelty", "")
    return RawRelation(arc.label, sides[0], sides[1], arc.line, *rest)


FORMAT = Format(
    detect=_detect,
    records=_records,
    write=write,
    keeps={"workers", "concepts", "parts", "relations", "probabilities", "unread"},
)
