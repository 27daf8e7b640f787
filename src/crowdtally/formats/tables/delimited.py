"""CSV and its kin. Polars parses the rows, once their quotes and line ends are standard."""

import csv
import io
import re
from contextlib import suppress
from itertools import chain, islice
from typing import NamedTuple

import polars as pl

from crowdtally.errors import InputError
from crowdtally.formats import limits
from crowdtally.formats.output import unguard
from crowdtally.formats.source import Source, once
from crowdtally.formats.syntax.text import split_lines
from crowdtally.formats.tables.columns import count_roles, find_header, refuse_far_header
from crowdtally.formats.tables.table import Table, blank_to_null, column_names, tidy

_COMPACT_BYTES = 2**26  # Above this, columns are Categorical: a quarter of the memory.
_LONG_CELL = 200  # Cells that are longer on average are texts, which seldom repeat.
_QUOTED = rb'"[^"]*+(?:""[^"]*+)*+"'


class Dialect(NamedTuple):
    """A file's delimiter and header, with the header's line and the next line."""

    delimiter: str
    header: list[str]
    header_line: int
    body_line: int

    @property
    def padded(self) -> bool:
        """Whether a space follows each delimiter, as when a person types a table."""
        return len(self.header) > 1 and all(name.startswith(" ") for name in self.header[1:])


def read_delimited(source: Source) -> Table:
    """Read a text table, whatever its delimiter, encoding and line ends."""
    dialect = find_dialect(source)
    top = enumerate((re.split(r"[,\t;|]", line) for line in split_lines([source.head])), 1)
    refuse_far_header(dialect.header, top, source.options, source.path)
    cells = [name.strip(' "') for name in dialect.header] if dialect.padded else dialect.header
    header = pl.select(unguard(pl.lit(pl.Series(cells, dtype=pl.String)))).to_series()
    names = column_names(header.to_list(), source.path, dialect.header_line)
    frame = _read_rows(source, dialect)
    lines = frame.drop_in_place("line")
    frame.columns = names
    semicolons = dialect.delimiter == ";"
    return tidy(Table(frame, source.path, lines, source.options, source.companion, semicolons))


@once
def find_dialect(source: Source) -> Dialect:
    """Choose the delimiter under which the first rows look most like a table."""
    given = source.options.delimiter
    given = "\t" if given in ("tab", "\\t") else given
    if given is not None and (len(given.encode()) != 1 or given in '"\r\n'):
        raise source.error(f"{given!r} cannot part cells.", "Give --delimiter one character.")
    scored = [_try_delimiter(source, delimiter) for delimiter in given or ",\t;|"]
    best = max(scored, key=lambda pair: pair[0])[1]
    if given is None and len(best.header) == 1:
        spaced = _try_delimiter(source, " ")[1]
        if count_roles(spaced.header, source.options) == len(spaced.header) > 2:
            return spaced
    return best


def _try_delimiter(source: Source, delimiter: str) -> tuple[tuple[int, ...], Dialect]:
    csv.field_size_limit(max(csv.field_size_limit(), limits.TREE_BYTES))
    reader = csv.reader(io.StringIO(source.head, newline=""), delimiter=delimiter)
    rows, ends = [], [0]
    with suppress(csv.Error):
        for row in islice(reader, limits.HEADER_ROWS + 1):
            rows.append(row)
            ends.append(reader.line_num)
    if not rows:
        return (0, 0, 0), Dialect(delimiter, [""], 1, 2)
    index = find_header(rows, source.options)
    header = rows[index] or [""]
    body = [row for row in rows[index:] if row]
    regular = sum(len(row) == len(header) for row in body) * 10 // max(len(body), 1)
    score = len(header) > 1, count_roles(header, source.options), regular, len(header)
    return score, Dialect(delimiter, header, ends[index] + 1, ends[index + 1] + 1)


def _read_rows(source: Source, dialect: Dialect) -> pl.DataFrame:
    """The line and the cells of each row below the header."""
    data = _body(source, dialect)
    width = len(dialect.header)
    rows = max(data.count(b"\n"), data.count(b"\r"))
    if width * rows > max(20 * len(data), limits.SHEET_CELLS // 10):
        problem = f"Rows have far fewer cells than the header's {width:,}."
        raise source.error(problem, "Check the header, or use --delimiter.", dialect.header_line)
    data = _without_escapes(data, dialect)
    if dialect.delimiter == "\t" and _has_no_quoting(data, width):
        data = _standardised(data, dialect, source, quoting=False)
    elif not _is_standard(data, dialect):
        data = _standardised(data, dialect, source)
    with suppress(pl.exceptions.ComputeError):
        return _parse(data, dialect, truncate=False)
    # Some row is longer than the header. That is harmless only where the extra cells are empty.
    frame = _parse(data, dialect, truncate=True)
    unquoted = re.sub(_QUOTED, lambda cell: b"\1" if cell[0].strip(b'" ') else b"", data)
    for line, row in zip(frame["line"], unquoted.split(b"\n")[1:], strict=False):
        cells = row.split(dialect.delimiter.encode())
        if any(cell.strip() for cell in cells[width:]):
            problem = f"This row has {len(cells)} cells, but the header has {width}."
            remedy = f"Put quotes around any cell that holds {dialect.delimiter!r}."
            if width == 1 and line > limits.HEADER_ROWS + 1:
                remedy += f" If it is the header, leave at most {limits.HEADER_ROWS} rows above it."
            raise source.error(problem, remedy, line)
    return frame


def _body(source: Source, dialect: Dialect) -> bytes:
    """The text below the header in UTF-8, after a stand-in row that tells Polars the width."""
    pieces, buffer = source.pieces(), io.BytesIO()
    stand_in = dialect.delimiter.join("·" * len(dialect.header)) + "\n"
    below_header = islice(io.StringIO(next(pieces), newline=""), dialect.body_line - 1, None)
    buffer.writelines(map(str.encode, chain([stand_in], below_header, pieces)))
    return buffer.getvalue()


def _has_no_quoting(data: bytes, width: int) -> bool:
    """Whether each line is a whole row, and one opens a quotation that it does not close."""
    if width == 1 or not re.search(rb'[\t\r\n]"[^"\r\n]*+[\r\n]', data):
        return False
    tabs = {line.count(b"\t") for line in data.splitlines()[1:] if line}
    if len(tabs) != 1 or min(tabs) < width - 1:
        return False
    # Tabs beyond the header's may all be in quoted cells, each of which closes on its line.
    return min(tabs) == width - 1 or any(line.count(b'"') % 2 for line in data.splitlines())


def _is_standard(data: bytes, dialect: Dialect) -> bool:
    """Whether every line ends in LF or CRLF, and every quotation mark is in a quoted cell."""
    if b"\r" in data and data.count(b"\r") != data.count(b"\r\n"):
        return False
    return b'"' not in data or (not dialect.padded and _quotes_cells(data, dialect))


def _quotes_cells(data: bytes, dialect: Dialect) -> bool:
    """Whether quotation marks stand only around cells, or doubled inside them."""
    inner, space = _inside_cell(dialect), b" *+" * dialect.padded
    cell = rb"(?<!%b)%b%b(?!%b)" % (inner, space, _QUOTED, inner)
    between = rb'(?:[^" ]++|(?! *+") ++)*+' if dialect.padded else rb'[^"]*+'
    return bool(re.fullmatch(rb"%b(?:%b%b)*+" % (between, cell, between), data))


def _without_escapes(data: bytes, dialect: Dialect) -> bytes:
    """MySQL and R put a backslash before a quotation mark, where CSV doubles it."""
    if b'\\"' not in data or _quotes_cells(data, dialect):
        return data
    doubled = re.sub(rb'\\(["\\])', lambda found: b'""' if found[1] == b'"' else b"\\", data)
    return doubled if _quotes_cells(doubled, dialect) else data


def _standardised(data: bytes, dialect: Dialect, source: Source, *, quoting: bool = True) -> bytes:
    """Drop the padding of cells, quote those with a stray mark (5" wide), and end lines in LF."""
    inner = _inside_cell(dialect)
    space = b"" if dialect.delimiter == " " else b" *+"
    quoted = rb"%b(%b)%b(?!%b)" % (space, _QUOTED, space, inner) if quoting else rb"(?!)()"
    bare = rb"(%b++)" % inner if dialect.padded else rb'(%b*?"%b*+)' % (inner, inner)

    def respell(found: re.Match[bytes]) -> bytes:
        if found[2] is None:
            return found[1] or b"\n"
        cell = found[2].lstrip(b" ") if dialect.padded else found[2]
        if quoting and cell.startswith(b'"'):
            raise source.error(
                "A quotation mark opens a cell here, and is not closed at the cell's end.",
                'Close it, and double any that belong to the text ("").',
                dialect.body_line + len(data[: found.end()].splitlines()) - 2,
            )
        return b'"%b"' % cell.replace(b'"', b'""')

    try:
        return re.sub(rb"(?<!%b)(?:%b|%b)|\r\n?" % (inner, quoted, bare), respell, data)
    except InputError:
        if dialect.delimiter != "\t":  # Many programs write TSV with no quoting at all.
            raise
        return _standardised(data, dialect, source, quoting=False)


def _inside_cell(dialect: Dialect) -> bytes:
    """The pattern of a byte that does not end a cell."""
    return rb"[^%b\r\n]" % re.escape(dialect.delimiter).encode()


def _parse(data: bytes, dialect: Dialect, *, truncate: bool) -> pl.DataFrame:
    schema = dict.fromkeys(map(str, range(len(dialect.header))), pl.String)
    cells = pl.col(*schema)
    line = pl.col("line")
    if b'"' in data:
        breaks = pl.sum_horizontal(cells.str.count_matches(r"\r\n?|\n"))
        line = line + breaks.cum_sum() - breaks
    elif dialect.padded:
        cells = cells.str.strip_chars_start(" ")
    cells = blank_to_null(unguard(cells) if b"'" in data else cells).name.keep()
    if _COMPACT_BYTES < len(data) < _LONG_CELL * len(schema) * data.count(b"\n"):
        cells = cells.cast(pl.Categorical)
    rows = pl.scan_csv(
        data,
        has_header=False,
        separator=dialect.delimiter,
        schema=schema,
        truncate_ragged_lines=truncate,
    )
    rows = rows.with_row_index("line", dialect.body_line - 1).select(line, cells).slice(1)
    return rows.collect(engine="streaming")
