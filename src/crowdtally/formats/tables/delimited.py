"""CSV and its kin. Polars reads regular files; Python's reader takes the rest and finds faults."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

import polars as pl

from crowdtally.errors import InputError
from crowdtally.formats import limits
from crowdtally.formats.output import unguard
from crowdtally.formats.source import Source
from crowdtally.formats.tables.columns import count_roles, find_header
from crowdtally.formats.tables.table import Table, blank_to_null, column_names, tidy

_LINE = "\0line"
_COMPACT_BYTES = 2**26  # Above this, columns are Categorical: a quarter of the memory.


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
    cells = [name.strip(' "') for name in dialect.header] if dialect.padded else dialect.header
    header = pl.select(unguard(pl.lit(pl.Series(cells, dtype=pl.String)))).to_series()
    names = column_names(header.to_list(), source.path, dialect.header_line)
    data = source.utf8()
    rows = max(data.count(b"\n"), data.count(b"\r"))
    if len(names) * rows > max(20 * len(data), limits.SHEET_CELLS // 10):
        problem = f"Rows have far fewer cells than the header's {len(names):,}."
        raise source.error(problem, "Check the header, or use --delimiter.", dialect.header_line)
    frame = None if dialect.padded else _read_regular(data, dialect, names)
    del data
    if frame is None:
        frame = _read_irregular(source, dialect, names)
    table = Table(
        frame.drop(_LINE),
        source.path,
        frame[_LINE],
        source.options,
        source.companion,
        decimal_comma=dialect.delimiter == ";",
    )
    return tidy(table)


def find_dialect(source: Source) -> Dialect:
    """Choose the delimiter under which the first rows look most like a table."""
    return source.once(_find_dialect)


def _find_dialect(source: Source) -> Dialect:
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
        for row in islice(reader, limits.HEADER_ROWS):
            rows.append(row)
            ends.append(reader.line_num)
    if not rows:
        return (0, 0, 0), Dialect(delimiter, [], 1, 2)
    index = find_header(rows, source.options)
    header, body = rows[index], [row for row in rows[index:] if row]
    regular = sum(len(row) == len(header) for row in body) * 10 // max(len(body), 1)
    score = len(header) > 1, count_roles(header, source.options), regular, len(header)
    return score, Dialect(delimiter, header, ends[index] + 1, ends[index + 1] + 1)


def _read_regular(data: bytes, dialect: Dialect, names: list[str]) -> pl.DataFrame | None:
    """Read quickly, unless the file has something that Polars could misread."""
    quoted = b'"' in data
    if b"\r" in data and data.count(b"\r") != data.count(b"\r\n"):
        return None
    if not names or (quoted and not _is_well_quoted(data, dialect.delimiter)):
        return None
    keys = [str(index) for index in range(len(names))]
    cells = pl.col(keys)
    line = pl.col(_LINE)
    if quoted:
        breaks = pl.sum_horizontal(cells.str.count_matches("\n", literal=True))
        line = line + breaks.cum_sum() - breaks
    cells = blank_to_null(unguard(cells) if b"'" in data else cells).name.keep()
    if len(data) > _COMPACT_BYTES:
        cells = cells.cast(pl.Categorical)
    try:
        rows = pl.scan_csv(
            data,
            has_header=False,
            separator=dialect.delimiter,
            skip_lines=dialect.header_line - 1,
            schema=dict.fromkeys(keys, pl.String),
        )
        rows = rows.with_row_index(_LINE, dialect.header_line).select(line, cells).slice(1)
        frame = rows.collect(engine="streaming")
    except pl.exceptions.PolarsError:
        return None
    frame.columns = [_LINE, *names]
    return frame


def _is_well_quoted(data: bytes, delimiter: str) -> bool:
    edge = re.escape(delimiter).encode()
    cell = rb'(?<![^%b\r\n])"[^"]*+(?:""[^"]*+)*+"(?![^%b\r\n])' % (edge, edge)
    return bool(re.fullmatch(rb'[^"]*+(?:%b[^"]*+)*+' % cell, data))


def _read_irregular(source: Source, dialect: Dialect, names: list[str]) -> pl.DataFrame:
    schema = {_LINE: pl.UInt32} | dict.fromkeys(map(str, range(len(names))), pl.String)
    rows = _checked_rows(source, dialect, len(names))
    parts = [pl.DataFrame(schema=schema)]
    while batch := list(islice(rows, 1 + 500_000 // len(schema))):
        parts.append(pl.DataFrame(batch, schema=schema, orient="row"))
    cells = blank_to_null(unguard(pl.exclude(_LINE))).name.keep()
    frame = pl.concat(parts).with_columns(cells)
    frame.columns = [_LINE, *names]
    return frame


def _checked_rows(source: Source, dialect: Dialect, width: int) -> Iterator[list[object]]:
    for line, row in _records(source, dialect):
        if any(cell.strip() for cell in row[width:]):
            raise source.error(
                f"This row has {len(row)} cells, but the header has {width}.",
                f"Put quotes around any cell that holds {dialect.delimiter!r}.",
                line,
            )
        if row:
            yield [line, *row[:width], *[None] * (width - len(row))]


def _records(source: Source, dialect: Dialect) -> Iterator[tuple[int, list[str]]]:
    """Yield each row below the header, with the line on which it starts."""
    text = "".join(source.pieces())
    edge = re.escape(dialect.delimiter)
    spaced = rf'(?<![^{edge}\r\n]) *+("[^"]*+(?:""[^"]*+)*+") *+(?![^{edge}\r\n])'
    text = re.sub(spaced, r"\1", text) if '"' in text else text
    if dialect.delimiter == "\t" and '"' in text:
        try:
            return iter(list(_parse(text, dialect, source, quoting=True)))
        except InputError:  # Many programs write tab-separated files with no quoting at all.
            return _parse(text, dialect, source, quoting=False)
    return _parse(text, dialect, source, quoting=True)


def _parse(
    text: str, dialect: Dialect, source: Source, *, quoting: bool
) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(
        islice(io.StringIO(text, newline=""), dialect.body_line - 1, None),
        delimiter=dialect.delimiter,
        quoting=csv.QUOTE_MINIMAL if quoting else csv.QUOTE_NONE,
        skipinitialspace=dialect.padded,
        strict=True,
    )
    line = dialect.body_line
    try:
        for row in reader:
            yield line, row
            line = dialect.body_line + reader.line_num
    except csv.Error:
        raise source.error(
            "A quotation mark opens a cell here, and is not closed at the cell's end.",
            'Close it, and double any that belong to the text ("").',
            line,
        ) from None
