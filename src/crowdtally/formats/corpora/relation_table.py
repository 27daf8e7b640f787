"""relations.csv, which lies beside a table of spans and has a row for each relation."""

import re
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path

from crowdtally import notices
from crowdtally.data.documents import NOBODY, Relation, Span
from crowdtally.errors import InputError, OutputError
from crowdtally.files import StrPath
from crowdtally.formats.base import RawRelation, Record, noting
from crowdtally.formats.corpora.beside import file_beside, tables_sharing
from crowdtally.formats.corpora.sides import BadRelation, MentionIndex
from crowdtally.formats.options import TableOptions
from crowdtally.formats.output import text_table, write_csv
from crowdtally.formats.source import Source
from crowdtally.formats.tables.columns import name_key
from crowdtally.formats.tables.opening import header_keys, open_table
from crowdtally.formats.tables.table import MISSING, Table

_NAME = "relations.csv"
_SIDES = ("first", "second")
_NEEDED = ("doc", "label", *_SIDES)
_PLACES = [f"{side}_{part}" for side in _SIDES for part in ("start", "end", "label")]
_COLUMNS = ("doc", "worker", "label", *_SIDES, *_PLACES, "probability", "novelty")
_NEVER_WORDS = ("probability", *(name for name in _PLACES if not name.endswith("label")))
_OFFSET = re.compile(r"(-?[0-9]{1,15})([.,]0*)?")


def relations_file(table_path: StrPath) -> Path:
    """Where the relations of a table of spans are written, and looked for."""
    return file_beside(table_path, _NAME)


def write_relations(relations: Iterable[Relation], path: StrPath) -> None:
    """Write a row for each relation. This is a plain write: call it inside `files.new_files`.

    `first` and `second` are concept ids. A side that is a mention also has its offsets and label.
    With no relations it writes the header alone, which replaces an earlier table's relations.
    """
    frame = text_table(_COLUMNS, [list(_cells(relation)) for relation in relations])
    write_csv(frame.select(c for c in frame if c.name in _NEEDED or (c != "").any()), path)


def write_beside(relations: Sequence[Relation], table: Path, scratch: Path) -> list[Path]:
    """Write in `scratch` the file that gives `table` just these relations, if it needs one.

    Raises:
        OutputError: Another table in the folder would take them for its own.
    """
    path = relations_file(table)
    if not relations and not _is_ours(path):
        return []
    write_relations(relations, new := scratch / path.name)
    if path.is_file() and path.read_bytes() == new.read_bytes():
        new.unlink()
        return []
    if others := tables_sharing(table):
        problem = f"This table would share {path.name} with {others[0].name}, and change it."
        raise OutputError(problem, "Choose another name or folder.", source=table)
    return [path]


def refuse_relations(table: Table) -> None:
    """Stop at a file of relations that is given by itself, since it looks like one of pairs."""
    named = Path(table.source).name.endswith(_NAME)
    if (
        named
        and _has_sides(columns := set(map(name_key, table.frame.columns)))
        and "doc" in columns
    ):
        remedy = "Give the table of spans that it lies beside, and it is read with that."
        raise table.error("This file holds the relations of a table of spans.", remedy)


def add_relations(records: list[Record], spans: Source, documents: Container[str]) -> None:
    """Give the records of a table of spans the relations in the file beside it, if there is one.

    A document that the table does not name gets a record, if it is among `documents`.
    """
    if not (path := relations_file(spans.path)).is_file():
        return
    if not _is_ours(path):
        notices.warn("This file is not read, since it has no columns first and second.", path)
        return
    source = Source(path, TableOptions(decimal=spans.options.decimal))
    by_doc = {record.doc: record for record in records}
    index = cache(lambda doc, worker: MentionIndex(by_doc[doc].marks.get(worker, ())))
    faults: list[InputError] = []
    for line, row in _rows(open_table(source)):
        doc, worker = row["doc"], row["worker"]
        with noting(faults):
            if doc not in by_doc and doc in documents:
                records.append(by_doc.setdefault(doc, Record(doc, None, line, source=path)))
            if doc not in by_doc or (worker != NOBODY and worker not in by_doc[doc].marks):
                whose = f"worker {worker}'s reading of " * bool(worker)
                problem = f"{spans.path.name} has no rows for {whose}document {doc!r}."
                remedy = "Check that the two files belong together."
                raise BadRelation(problem, remedy, source=path, line=line)
            first, second = (
                index(doc, worker).find(side, path, line) if isinstance(side, Span) else side
                for side in (_side(row, name, path, line) for name in _SIDES)
            )
            rest = worker, row["probability"], row["novelty"], path
            by_doc[doc].relations.append(RawRelation(row["label"], first, second, line, *rest))
    source.warnings.report()
    if faults and not records:
        raise faults[0]
    if faults:
        records[0].faults += faults


def _cells(relation: Relation) -> Iterator[str]:
    sides = relation.first, relation.second
    yield from (relation.doc, relation.worker, relation.label)
    yield from (side.concept if isinstance(side, Span) else side for side in sides)
    for side in sides:
        yield from map(str, side[:3]) if isinstance(side, Span) else ("", "", "")
    yield "" if relation.probability is None else str(relation.probability)
    yield relation.novelty


def _is_ours(path: Path) -> bool:
    """A file of this name may be the user's own, with other columns."""
    return path.is_file() and path.stat().st_size > 0 and _has_sides(header_keys(Source(path)))


def _has_sides(columns: Container[str]) -> bool:
    return any(side in columns or f"{side}start" in columns for side in _SIDES)


def _rows(table: Table) -> Iterator[tuple[int, dict[str, str]]]:
    """Yield each row's line, and its cells under our names. Those of absent columns are empty."""
    keys = [name_key(name) for name in table.frame.columns]
    if twice := [name for name in _COLUMNS if keys.count(name_key(name)) > 1]:
        raise table.error(f"There are two columns called {twice[0]!r}.", "Delete one.")
    found = dict(zip(keys, table.frame.columns, strict=True))
    columns = {name: found.get(name_key(name)) for name in _COLUMNS}
    columns["label"] = columns["label"] or found.get("relation") or found.get("type")
    if columns["label"] is None:
        raise table.missing("label", "Call the column that names each relation 'label'.")
    columns["worker"] = table.find("worker")
    values = {name: table.values(column).cast(str) for name, column in columns.items() if column}
    values["doc"] = table.ids("item").cast(str)
    values |= {name: values[name].replace(MISSING, None) for name in _NEVER_WORDS if name in values}
    if "probability" in values:
        values["probability"] = table.plain_numbers(values["probability"])
    cells = zip(*(column.fill_null("").to_list() for column in values.values()), strict=True)
    empty = dict.fromkeys(_COLUMNS, "")
    for line, row in zip(table.line_numbers(), cells, strict=True):
        yield line, empty | dict(zip(values, row, strict=True))


def _side(row: Mapping[str, str], name: str, path: Path, line: int) -> Span | str:
    cells = row[f"{name}_start"], row[f"{name}_end"]
    if not any(cells):
        return row[name]
    start, end = map(_OFFSET.fullmatch, cells)
    if not (start and end):
        problem = f"The offsets {cells[0][:20]!r} and {cells[1][:20]!r} are not whole numbers."
        remedy = f"Give {name}_start and {name}_end as the table of spans has them."
        raise BadRelation(problem, remedy, source=path, line=line)
    return Span(int(start[1]), int(end[1]), row[f"{name}_label"], row[name])
