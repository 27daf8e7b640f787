"""Excel and OpenDocument workbooks."""

import re
import zipfile
import zlib

import fastexcel
import polars as pl

from crowdtally import notices
from crowdtally.formats import limits
from crowdtally.formats.source import Source
from crowdtally.formats.syntax.text import check_size
from crowdtally.formats.tables.columns import count_roles, find_header
from crowdtally.formats.tables.table import Table, blank_to_null, column_names, tidy

_COLUMN = re.compile(rb"""\br=["']([A-Z]{1,7})[0-9]""")
_ROW = re.compile(rb"""\br=["'][A-Z]+([0-9]{1,12})""")
_DAMAGE = fastexcel.FastExcelError, zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, OSError
_SAVE_AGAIN = "Save it again as .xlsx or CSV, without a password. Unpack a zip file first."


def read_workbook(source: Source) -> Table:
    """Read the sheet that the user named, or the one that looks most like data."""
    try:
        if zipfile.is_zipfile(source.path):
            _check_limits(source)
        book = fastexcel.read_excel(source.path.read_bytes())
        names, wanted = book.sheet_names, source.options.sheet
        if wanted in names:
            names = [str(wanted)]
        elif wanted and not source.companion:
            raise source.error(f"There is no sheet {wanted!r}.", f"It has {_listing(names)}.")
        sheets = {name: _read_sheet(book, name, source) for name in names}
    except _DAMAGE as error:
        raise source.error("This cannot be opened as a workbook.", _SAVE_AGAIN) from error
    return _choose({name: t for name, t in sheets.items() if t is not None}, source)


def _choose(sheets: dict[str, Table], source: Source) -> Table:
    if not sheets:
        raise source.error("This workbook is empty.", "Check that it was saved in full.")
    scores = {
        name: (table.frame.height > 0, count_roles(table.frame.columns, source.options))
        for name, table in sheets.items()
    }
    best = [name for name, score in scores.items() if score == max(scores.values())]
    if len(best) > 1:
        problem = f"The data could be on any of the sheets {_listing(best)}."
        raise source.error(problem, "Name one with --sheet.")
    if len(sheets) > 1:
        message = f"Read the sheet {best[0]!r}, of {len(sheets)}. Name another with --sheet."
        notices.warn(message, source.path)
    return sheets[best[0]]


def _read_sheet(book: fastexcel.ExcelReader, name: str, source: Source) -> Table | None:
    cells = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string").to_polars()
    if cells.is_empty():
        return None
    cells = cells.select(blank_to_null(pl.all().cast(pl.String)).name.keep())
    top = cells.head(limits.HEADER_ROWS).fill_null("").rows()
    index = find_header(top, source.options)
    body = cells.slice(index + 1)
    body.columns = column_names(top[index], source.path, index + 1)
    lines = pl.int_range(index + 2, cells.height + 1, eager=True)
    return tidy(Table(body, source.path, lines, source.options, source.companion))


def _check_limits(source: Source) -> None:
    """Refuse a zip bomb, or one far cell that would make a sheet billions of cells large."""
    with zipfile.ZipFile(source.path) as archive:
        size = sum(member.file_size for member in archive.infolist())
        check_size(source.path, size, packed=source.path.stat().st_size)
        for member in archive.infolist():
            if "worksheets/" in member.filename and (
                member.file_size > limits.TREE_BYTES
                or _extent(archive, member) > limits.SHEET_CELLS
            ):
                problem = f"A sheet spans more than {limits.SHEET_CELLS:,} cells, the limit."
                raise source.error(problem, "Delete stray cells far from the data, or save as CSV.")


def _extent(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> int:
    rows, columns, tail = 0, 0, b""
    with archive.open(member) as file:
        while block := file.read(2**20):
            block, tail = tail + block, block[-32:]
            rows = max([rows, *map(int, set(_ROW.findall(block)))])
            columns = max([columns, *map(_column_number, set(_COLUMN.findall(block)))])
    return rows * columns


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))


def _listing(names: list[str]) -> str:
    return ", ".join(map(repr, names))
