"""Writing whole records as RIS, which every reference manager opens, or as a table."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Literal

import polars as pl

from crowdtally import files
from crowdtally.formats.citations.citation import Field
from crowdtally.formats.citations.records import COMMON, OWN_TABLE, TABLE, fields_of
from crowdtally.formats.citations.ris_fields import flat, ris_fields
from crowdtally.formats.citations.ris_tags import ris_tag
from crowdtally.formats.citations.tagged import as_one_line, starts_record
from crowdtally.formats.output import append_csv
from crowdtally.formats.tables.columns import name_key

Row = Mapping[str, str]

_SIGNATURE = "crowdtally"
"""What starts each added note. A manager may have put it in HTML since, or joined it to others."""
_ADDED_NOTE = re.compile(rf"(?:^|\n|; )(?:<[^<>\n]*>)*{_SIGNATURE} [^:\n]+: .*")

_TAG_LIKE = r"\s*\w\w\s+[-–]"
_ODD_BREAK = re.compile(r"[\v\f\x1c-\x1e\x85\u2028\u2029](?= ?\w\w  ?[-–])")

_MOST_COLUMNS = 1_000
_OTHER_FIELDS = "other fields"
_BATCH = 2_000


def write_records(
    records: pl.DataFrame, path: Path, to: Literal["ris", "csv"], added: Sequence[str] = ()
) -> None:
    """Write records with every field that they came with. The file appears whole or not at all.

    Args:
        records: As `read_records` gives them. A column that is missing counts as empty.
        path: The new file.
        to: Its format.
        added: Further columns, such as a decision and its reason. In RIS, each is a note. They
            replace whatever an earlier export added to the same record.
    """
    names = dict.fromkeys([*COMMON, "format", "fields"])
    missing = {name: pl.lit("") for name in names if name not in records.columns}
    texts = pl.col(*(names | dict.fromkeys(added))).cast(pl.String).fill_null("")
    records = records.with_columns(**missing).select(texts)
    with files.new_file(path) as scratch:
        (_write_ris if to == "ris" else _write_csv)(records, scratch, added)


def field_columns(
    records: pl.DataFrame, front: Sequence[str], added: Sequence[str] = ()
) -> Iterator[pl.DataFrame]:
    """Yield records a batch at a time, as a table: the columns `front`, then one for each field.

    A repeated field's values are joined with `; `. The rarest of very many fields share a column.
    """
    keys = {name_key(name): name for name in front}

    def rows() -> Iterator[tuple[Row, dict[str, str]]]:
        return ((row, _cells(row, fields, keys)) for row, fields in _each(records, added))

    counts = Counter(name for _, cells in rows() for name in cells)
    common = dict(counts.most_common(_MOST_COLUMNS))
    own = [name for name in counts if name in common and name != _OTHER_FIELDS]
    schema = dict.fromkeys([*front, *own, *[_OTHER_FIELDS] * (len(own) < len(counts))], pl.String)
    table = (_table_row(row, cells, front, own)[: len(schema)] for row, cells in rows())
    yield pl.DataFrame(schema=schema)
    while batch := list(islice(table, _BATCH)):
        yield pl.DataFrame(batch, schema, orient="row")


def _each(records: pl.DataFrame, added: Sequence[str]) -> Iterator[tuple[Row, list[Field]]]:
    """Yield each record with its fields."""
    for row in records.iter_rows(named=True):
        fields = fields_of(row["fields"])
        if added and (row["format"] == OWN_TABLE or _SIGNATURE in row["fields"]):
            fields = list(_without_added(fields, row["format"], added))
        yield row, fields


def _without_added(fields: Iterable[Field], format: str, added: Sequence[str]) -> Iterator[Field]:
    """Leave out what an earlier export added, so that old decisions do not pile up."""
    for name, value in fields:
        if format == OWN_TABLE and name in added:
            continue
        if ris_tag(format, name) != "N1" or not _ADDED_NOTE.search(value):
            yield name, value
        elif (rest := _ADDED_NOTE.sub("", value)).strip():
            yield name, rest


def _write_ris(records: pl.DataFrame, path: Path, added: Sequence[str]) -> None:
    with path.open("w", encoding="utf-8", newline="\r\n") as file:
        for row, fields in _each(records, added):
            tags = (
                _type_first(fields)
                if row["format"] == "ris" and fields
                else ris_fields(row, fields)
            )
            notes = [("N1", flat(f"{_SIGNATURE} {n}: {row[n]}")) for n in added if row[n].strip()]
            file.write("".join(_ris_lines(*field) for field in (*tags, *notes)) + "ER  - \n\n")


def _type_first(fields: Sequence[Field]) -> Iterable[Field]:
    """Readers pass over whatever comes before the type, and over a record with none."""
    types = [field for field in fields if field[0] == "TY"] or [("TY", "GEN")]
    return [types[0], *(field for field in fields if field[0] != "TY")]


def _ris_lines(tag: str, value: str) -> str:
    """Spell a field. Any later line of it that could pass for a tag is indented."""
    first, *others = _ODD_BREAK.sub(" ", value).split("\n")
    lines = [as_one_line(f"{tag}  - {first}")]
    for line in others:
        is_risky = re.match(_TAG_LIKE, line) or starts_record(line)
        lines.append(as_one_line(f"      {line}" if is_risky else line))
    return "\n".join(lines) + "\n"


def _write_csv(records: pl.DataFrame, path: Path, added: Sequence[str]) -> None:
    front = list(dict.fromkeys([*COMMON, *added]))
    with path.open("wb") as file:
        for index, part in enumerate(field_columns(records, front, added)):
            append_csv(part, file, header=not index)


def _cells(row: Row, fields: Iterable[Field], front: Mapping[str, str]) -> dict[str, str]:
    """A record's fields by column. A table's keep their names, unless a front column has that."""
    values: dict[str, list[str]] = {}
    for name, value in fields:
        if row["format"] not in (TABLE, OWN_TABLE):
            name = f"{row['format']}:{name}"
        elif twin := front.get(name_key(name)):
            if value == row[twin]:
                continue
            name = f"{TABLE}:{name}"
        if value := value.strip():
            values.setdefault(name, []).append(value)
    return {name: "; ".join(found) for name, found in values.items()}


def _table_row(
    row: Row, cells: dict[str, str], front: Sequence[str], own: Sequence[str]
) -> list[str | None]:
    found = [row[name] or None for name in front] + [cells.pop(name, None) for name in own]
    return [*found, "\n".join(map(": ".join, cells.items())) or None]
