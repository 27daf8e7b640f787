"""Writing whole records as RIS, which every reference manager opens, or as CSV."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Literal

import polars as pl

from crowdtally import files
from crowdtally.formats.citations.citation import Field
from crowdtally.formats.citations.field_table import field_table
from crowdtally.formats.citations.records import COMMON, OWN_TABLE, Whole, fields_of
from crowdtally.formats.citations.ris_fields import flat, ris_fields
from crowdtally.formats.citations.ris_tags import ris_tag
from crowdtally.formats.citations.tagged import as_one_line, starts_record
from crowdtally.formats.output import append_csv

Batches = Callable[[], Iterable[pl.DataFrame]]

_SIGNATURE = "crowdtally"
_ADDED_NOTE = re.compile(rf"(?:<[^<>]*>)*{_SIGNATURE} [^:]+: ")  # Zotero puts notes in HTML.

_TAG_LIKE = re.compile(r"\w\w\s+[-–]")
_ODD_BREAK = re.compile(r"[\r\v\f\x1c-\x1e\x85\u2028\u2029](?=[A-Z][A-Z0-9]  ?-)")
"""What only some readers take for the end of a line, where a tag would follow."""


def write_records(
    records: pl.DataFrame | Batches,
    path: Path,
    to: Literal["ris", "csv"],
    added: Sequence[str] = (),
) -> None:
    """Write records with every field that they came with. The file appears whole or not at all.

    Args:
        records: As `read_records` gives them; a column that is missing counts as empty. Or a
            function that yields them in batches, and yields the same when it is called again.
        path: The new file.
        to: Its format.
        added: Further columns, such as a decision and its reason. In RIS, each is a note. They
            replace whatever an earlier export added to the same record.
    """

    def wholes() -> Iterator[Whole]:
        for batch in [records] if isinstance(records, pl.DataFrame) else records():
            yield from whole_records(batch, added)

    with files.new_file(path) as scratch, scratch.open("wb") as file:
        if to == "ris":
            file.writelines(_ris_record(whole, added).encode() for whole in wholes())
        else:
            front = list(dict.fromkeys([*COMMON, *added]))
            for index, part in enumerate(field_table(wholes, front)):
                append_csv(part, file, header=not index)


def whole_records(records: pl.DataFrame, added: Sequence[str] = ()) -> Iterator[Whole]:
    """Yield each record's cells as text, and its fields, without any that `added` replaces."""
    names = dict.fromkeys([*COMMON, "format", "fields"])
    missing = {name: pl.lit("") for name in names if name not in records.columns}
    texts = [pl.col(name).cast(pl.String).fill_null("") for name in names | dict.fromkeys(added)]
    for row in records.with_columns(**missing).select(texts).iter_rows(named=True):
        fields = fields_of(row["fields"])
        if added and (row["format"] == OWN_TABLE or _SIGNATURE in row["fields"]):
            fields = list(_without_added(fields, row["format"], added))
        yield row, fields


def _without_added(fields: Iterable[Field], format: str, added: Sequence[str]) -> Iterator[Field]:
    """Leave out what an earlier export added. EndNote may have joined it to other notes since."""
    for name, value in fields:
        if format == OWN_TABLE and name in added:
            continue
        if _SIGNATURE not in value or ris_tag(format, name) != "N1":
            yield name, value
        elif own := [line for line in re.split("[\r\n]", value) if not _ADDED_NOTE.match(line)]:
            yield name, "\n".join(own)


def _ris_record(whole: Whole, added: Sequence[str]) -> str:
    row, fields = whole
    tags = _type_first(fields) if row["format"] == "ris" and fields else ris_fields(row, fields)
    notes = [
        ("N1", flat(f"{_SIGNATURE} {name}: {row[name]}")) for name in added if row[name].strip()
    ]
    lines = [line for field in (*tags, *notes) for line in _ris_lines(*field)]
    return "\r\n".join([*map(as_one_line, lines), "ER  - ", "", ""])


def _type_first(fields: Sequence[Field]) -> Iterable[Field]:
    """Readers pass over whatever comes before the type, and over a record with none."""
    kind = next((field for field in fields if field[0] == "TY"), ("TY", "GEN"))
    return [kind, *(field for field in fields if field[0] != "TY")]


def _ris_lines(tag: str, value: str) -> Iterator[str]:
    """A field's lines. Any later one that could pass for a tag is indented."""
    first, *others = _ODD_BREAK.sub(" ", value).split("\n")
    yield f"{tag}  - {first}"
    for line in others:
        yield f"      {line}" if _TAG_LIKE.match(line) or starts_record(line) else line
