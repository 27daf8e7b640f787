"""brat standoff: a `.txt` and an `.ann` for each document, and a folder for each worker."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from crowdtally.data.documents import NOBODY, Span
from crowdtally.formats.base import Content, Format, RawSpan, Record, Target
from crowdtally.formats.corpora.offsets import join_fragments, quote_over
from crowdtally.formats.corpora.writing import PROBABILITY, SafeNames, on_one_line
from crowdtally.formats.source import Source
from crowdtally.formats.syntax.text import read_text

_PAIR = r"[0-9]{1,18} [0-9]{1,18}"
_MENTION = re.compile(rf"(T\S*)\s+(\S+) ({_PAIR}(?:;{_PAIR})*)(?:\t(.*)| *)", re.DOTALL)
_CONCEPT = re.compile(r"N\S*\t\S+ (T\S*) (\S+)")
_PROBABILITY = re.compile(rf"#\S*\tAnnotatorNotes (T\S*)\t{PROBABILITY}(\S+)")
_NO_DATABASE = "Concept:"  # brat insists on a database's name before each id.
_BY_WORKER = ".by-worker"  # Says that folders are workers, even if no two share a document.
_FILE_NAME = (
    r'(?i)[\0-\x1f/\\:*?"<>|]|^[. ]|[. ]$|(?<=^.{50}).+|^(?=(con|prn|aux|nul|com\d|lpt\d)$)'
)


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
    by_worker = len(set(inner)) < len(inner) or (source.path / _BY_WORKER).exists()
    for path, parts in places.items():
        named = by_worker and len(parts) > 1
        yield _record(path, "/".join(parts[named:]), parts[0] if named else NOBODY, source)


def _record(path: Path, doc: str, worker: str, source: Source) -> Record:
    marks, text = Source(_partner(path, ".ann"), source.options), _partner(path, ".txt")
    if not text.is_file():
        raise marks.error(f"Its text, {text.name}, is missing.", "Put the two files together.")
    record = Record(doc, read_text(text, source.options.encoding), source=marks.path)
    if marks.path.is_file():
        record.marks[worker] = _read_marks(marks, record, source)
    return record


def _partner(path: Path, suffix: str) -> Path:
    usual = path.with_suffix(suffix)
    shouted = path.with_suffix(suffix.upper())
    return shouted if shouted.exists() and not usual.exists() else usual


def _read_marks(file: Source, record: Record, source: Source) -> list[RawSpan]:
    marks: dict[str, RawSpan] = {}
    concepts: dict[str, list[str]] = {}
    chances: dict[str, str] = {}
    for number, line in file.lines():
        if (found := _MENTION.fullmatch(line)) and found[1] not in marks:
            pairs = [(int(a), int(b)) for a, b in map(str.split, found[3].split(";"))]
            start, end = join_fragments(pairs, record.text or "", None, source.warnings)
            quote = quote_over(pairs, record.text or "", found[4])
            marks[found[1]] = RawSpan(start, end, found[2], number, quote)
        elif found := _CONCEPT.match(line):
            concepts.setdefault(found[1], []).append(found[2].removeprefix(_NO_DATABASE))
        elif found := _PROBABILITY.match(line):
            chances[found[1]] = found[2]
        elif re.match(r"[REAMN#*]\S*\t", line):
            source.warnings.add("Relations, events, attributes and notes left out")
        elif line.strip():
            remedy = "A mention is a new id, a tab, type start end, a tab, and the text."
            record.faults.append(file.error("This is not a brat annotation.", remedy, number))
    return [
        mark._replace(concept="|".join(concepts.get(name, [])), probability=chances.get(name, ""))
        for name, mark in marks.items()
    ]


def _write(target: Target) -> None:
    ids = SafeNames(_FILE_NAME, "Ids", target.losses, ignore_case=True)
    workers = SafeNames(_FILE_NAME, "Workers", target.losses, ignore_case=True)
    labels = SafeNames(r"\s", "Labels", target.losses)
    concepts = SafeNames(r"\s", "Concepts", target.losses)
    for (doc, text, _), readings in target.corpus:
        name = ids[doc]
        if not readings:
            _save(target.path / f"{name}.txt", text)
        for _, worker, spans in readings:
            folder = target.path / workers[worker]
            safe = (s._replace(label=labels[s.label], concept=concepts[s.concept]) for s in spans)
            _save(folder / f"{name}.txt", text)
            _save(folder / f"{name}.ann", "".join(_lines(safe, text)))
    types = "".join(f"{label}\n" for label in sorted(labels.values()))
    settings = f"[entities]\n{types}[relations]\n[events]\n[attributes]\n"
    _save(target.path / "annotation.conf", settings)
    if "workers" in target.features:
        _save(target.path / _BY_WORKER, "")


def _lines(spans: Iterable[Span], text: str) -> Iterator[str]:
    for n, (start, end, label, concept, probability) in enumerate(spans, 1):
        # brat cannot draw across a line end, so such a mention goes in pieces.
        lines = [match.span() for match in re.compile("[^\r\n]+").finditer(text, start, end)]
        pieces = lines if lines and (lines[0][0], lines[-1][1]) == (start, end) else [(start, end)]
        quote = on_one_line(" ".join(text[a:b] for a, b in pieces)).replace("\t", " ")
        yield f"T{n}\t{label} {';'.join(f'{a} {b}' for a, b in pieces)}\t{quote}\n"
        if concept:
            named = ":" in concept and not concept.startswith(_NO_DATABASE)
            yield f"N{n}\tReference T{n} {'' if named else _NO_DATABASE}{concept}\t{quote}\n"
        if probability is not None:
            yield f"#{n}\tAnnotatorNotes T{n}\t{PROBABILITY}{probability}\n"


def _save(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())


FORMAT = Format(
    detect=_detect,
    records=_records,
    write=_write,
    keeps={"workers", "concepts", "probabilities", "unread"},
)
