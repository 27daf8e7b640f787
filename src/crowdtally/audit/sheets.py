"""The sheet that an expert fills in: writing it, and reading it back from any spreadsheet."""

import codecs
from collections.abc import Sequence
from pathlib import Path

import polars as pl

from crowdtally.data.frames import Frame
from crowdtally.files import StrPath, is_path
from crowdtally.formats.options import TableOptions
from crowdtally.formats.output import append_csv
from crowdtally.formats.source import Source
from crowdtally.formats.tables.columns import name_key
from crowdtally.formats.tables.opening import frame_table, open_table
from crowdtally.formats.tables.table import Table, first

Answers = StrPath | Frame | Sequence[StrPath | Frame]

CHECKED_FILE = "checked.csv"
LONGEST_CELL = 32_000
"""Excel breaks a row whose cell has more than 32,767 characters."""

_REF = "id "


def write_sheet(rows: pl.DataFrame, path: Path) -> None:
    """Write rows, whose first column is an id, as CSV that Excel opens as it should.

    Spreadsheets turn ids such as `007` and `1-2` into numbers and dates, so `ref` repeats each
    id in a form that they leave alone.
    """
    sheet = rows.with_columns(ref=_REF + pl.first()).with_row_index("row", 1)
    with path.open("wb") as file:
        file.write(codecs.BOM_UTF8)
        append_csv(sheet, file, header=True)


def each_of(answers: Answers) -> list[StrPath | Frame]:
    """One sheet or several, as a list."""
    return (list(answers) or [pl.DataFrame()]) if isinstance(answers, list | tuple) else [answers]


def open_sheet(given: StrPath | Frame, options: TableOptions) -> Table:
    """Open a sheet, or any other table of answers."""
    if is_path(given):
        return open_table(Source(given, options, companion=True))
    return frame_table(given, "answers", options, companion=True)


def named_column(table: Table, name: str) -> str | None:
    """The column with this name, in any letter case."""
    return next((column for column in table.frame.columns if name_key(column) == name), None)


def sheet_ids(table: Table) -> pl.Series:
    """Each row's id, from `ref` where it has one."""
    if (column := named_column(table, "ref")) is None:
        return table.ids("item").cast(pl.String)
    refs = table.values(column).cast(pl.String).str.extract(f"(?is)^{_REF}(.+)")
    shown = table.values(table.require("item")).cast(pl.String)
    same_number = shown.cast(pl.Float64, strict=False) == refs.cast(pl.Float64, strict=False)
    mixed = (shown != refs) & shown.is_in(refs.implode()) & ~same_number.fill_null(False)
    if mixed.any():
        row = first(mixed.fill_null(False))
        problem = f"This row names both {shown[row]!r} and, under `ref`, {refs[row]!r}."
        raise table.error(problem, "Were only some columns sorted? Undo that.", row)
    ids = refs.fill_null(shown)
    if ids.has_nulls():
        raise table.error("This row names no item.", "Fill it in.", first(ids.is_null()))
    return ids.alias("item")
