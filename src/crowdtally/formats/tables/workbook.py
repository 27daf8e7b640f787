"""Excel and OpenDocument workbooks."""

import struct
import zipfile
import zlib
from xml.parsers.expat import ExpatError

import fastexcel
import polars as pl

from crowdtally import notices
from crowdtally.errors import InputError
from crowdtally.formats import limits
from crowdtally.formats.source import Source
from crowdtally.formats.tables.columns import count_roles, find_header, refuse_far_header
from crowdtally.formats.tables.table import Table, blank_to_null, column_names, is_unnamed, tidy
from crowdtally.formats.tables.workbook_sizes.measuring import measured_workbook
from crowdtally.formats.tables.workbook_sizes.meter import Meter

_DAMAGE = (
    *(fastexcel.FastExcelError, zipfile.BadZipFile, zlib.error, ExpatError, struct.error),
    *(RuntimeError, EOFError, OSError, LookupError, ValueError),
)
_SAVE_AGAIN = "Save it again as .xlsx or CSV, without a password. Unpack a zip file first."


def read_workbook(source: Source) -> Table:
    """Read the sheet that the user named, or the one that looks most like data."""
    try:
        book = fastexcel.read_excel(measured_workbook(source))
        names, wanted = book.sheet_names, source.options.sheet
        if wanted in names:
            names = [str(wanted)]
        elif wanted and not source.companion:
            raise source.error(f"There is no sheet {wanted!r}.", f"It has {_listing(names)}.")
        meter = Meter(source)  # Many sheets may share one part, which was measured only once.
        sheets = {name: _read_sheet(book, name, source, meter) for name in names}
    except BaseException as error:
        panicked = type(error).__name__ == "PanicException"  # Rust's, which cannot be imported.
        if isinstance(error, InputError) or not (panicked or isinstance(error, _DAMAGE)):
            raise
        raise source.error("This cannot be opened as a workbook.", _SAVE_AGAIN) from error
    table = _choose({name: t for name, t in sheets.items() if t is not None}, source)
    header = ["" if is_unnamed(name) else name for name in table.frame.columns]
    rows = (
        (table.line(n) or 0, [*filter(None, row)]) for n, row in enumerate(table.frame.iter_rows())
    )
    refuse_far_header(header, rows, source.options, source.path)
    return table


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


def _read_sheet(
    book: fastexcel.ExcelReader, name: str, source: Source, meter: Meter
) -> Table | None:
    cells = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string").to_polars()
    if cells.is_empty():
        return None
    meter.next_sheet()
    meter.reach(*cells.shape)
    cells = cells.select(blank_to_null(pl.all().cast(pl.String)).name.keep())
    top = cells.head(limits.HEADER_ROWS + 1).fill_null("").rows()
    index = find_header(top, source.options)
    body = cells.slice(index + 1)
    body.columns = column_names(top[index], source.path, index + 1)
    lines = pl.int_range(index + 2, cells.height + 1, eager=True)
    return tidy(Table(body, source.path, lines, source.options, source.companion))


def _listing(names: list[str]) -> str:
    return ", ".join(map(repr, names))
