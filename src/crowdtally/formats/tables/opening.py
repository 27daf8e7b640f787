"""Opening a table, whatever holds it: text, a workbook, JSON, Parquet or a data frame."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice

import polars as pl

from crowdtally.data.frames import Frame, to_polars
from crowdtally.files import StrPath
from crowdtally.formats import limits
from crowdtally.formats.options import DETECT, TableOptions
from crowdtally.formats.source import Source, once
from crowdtally.formats.syntax.json_nodes import Node, first_node, read_nodes, spell
from crowdtally.formats.tables.columns import count_roles, name_key, usual_columns
from crowdtally.formats.tables.delimited import find_dialect, read_delimited
from crowdtally.formats.tables.parquet_size import check_parquet, check_texts
from crowdtally.formats.tables.table import Table, blank_to_null, column_names

_COMPACT_ROWS = 2_000_000  # Above this, text columns are Categorical: a quarter of the memory.


def read_table(path: StrPath, options: TableOptions = DETECT) -> pl.DataFrame:
    """Read a table with every cell as text, exactly as written, and empty cells as null."""
    table = open_table(Source(path, options))
    return pl.DataFrame([table.text(column) for column in table.frame.columns])


def frame_table(
    frame: Frame, name: str, options: TableOptions, *, companion: bool = False
) -> Table:
    """Treat a caller's data frame as a table. `name` is the argument that it came in."""
    return Table(to_polars(frame, name), name, None, options, companion)


@once
def open_table(source: Source) -> Table:
    """Return the table in a file."""
    match source.syntax:
        case "text":
            return read_delimited(source)
        case "json":
            return _read_flat_json_lines(source) or _read_json(source)
        case "parquet":
            return _read_parquet(source)
        case "excel":
            from crowdtally.formats.tables.workbook import read_workbook

            return read_workbook(source)
    kind = "a folder" if source.syntax == "folder" else "XML"
    raise source.error(f"This is {kind}, not a table.", "Give CSV, Excel, JSON Lines or Parquet.")


def _read_json(source: Source) -> Table:
    table, head = _table_of_nodes(_json_rows(source), source), first_node(source)
    by_id = all(isinstance(value, Node) for value in head.values())  # `{"a": {"ann": "yes"}}`
    if by_id and not count_roles(table.frame.columns, source.options):
        return replace(table, nested=next(iter(head)))
    return table


def _json_rows(source: Source) -> Iterable[Node]:
    """The file's objects; or the rows of one object of columns, which pandas writes by default."""
    head = first_node(source)
    if not head:
        raise source.error("There are no records here.", "Check that it was saved in full.")
    lists = [key for key, value in head.items() if _holds_records(value)]
    if len(lists) == 1 and isinstance(head[lists[0]], list) and _is_alone(source):
        rows = head.children(lists[0])  # As in `{"data": [...]}`.
        if count_roles(list(rows[0]), source.options) > 1 and not usual_columns("item", list(head)):
            return rows
    if any(isinstance(head[key], list) for key in lists):
        return read_nodes(source)
    columns = {k: dict(enumerate(v)) if isinstance(v, list) else v for k, v in head.items()}
    if not all(isinstance(cells, dict) for cells in columns.values()):
        return read_nodes(source)
    index, *others = (cells.keys() for cells in columns.values())
    if any(keys != index for keys in others) or not _is_alone(source):
        return read_nodes(source)
    return (Node({k: v[row] for k, v in columns.items()}, source, head.line) for row in index)


def _is_alone(source: Source) -> bool:
    return len(list(islice(read_nodes(source), 2))) == 1


def _holds_records(value: object) -> bool:
    """Whether a JSON value is a list of objects, or an object with such a list or with objects."""
    if isinstance(value, Node):
        return any(isinstance(inner, Node) or _holds_records(inner) for inner in value.values())
    return isinstance(value, list) and bool(value) and all(isinstance(v, Node) for v in value)


def _table_of_nodes(nodes: Iterable[Node], source: Source) -> Table:
    """Make a table with a row for each JSON object. An inner object's fields are `outer.inner`."""
    columns: dict[str, dict[int, str]] = {}
    lines: list[int] = []
    nested = None
    for row, node in enumerate(nodes):
        lines.append(node.line)
        for key, value in node.items():
            nested = nested or (key if _holds_records(value) else None)
            inner = value.items() if isinstance(value, Node) else [("", value)]
            for part, cell in inner:
                columns.setdefault(f"{key}.{part}" if part else key, {})[row] = spell(cell)
        if len(columns) > 100 and len(columns) * row > limits.SHEET_CELLS:
            problem = "These records have too many different fields to make a table."
            raise source.error(problem, "Give each record the same fields.", node.line)
    names = column_names(list(columns), source.path, None)
    frame = pl.DataFrame(
        pl.Series(name, list(map(cells.get, range(len(lines)))), dtype=pl.String)
        for name, cells in zip(names, columns.values(), strict=True)
    ).select(blank_to_null(pl.all()).name.keep())
    options, companion = source.options, source.companion
    return Table(frame, source.path, pl.Series(lines), options, companion, nested=nested)


def _read_flat_json_lines(source: Source) -> Table | None:
    """Let Polars read a long file of flat objects with the same fields, ten times as fast."""
    if len(source.head) < 100_000:
        return None
    data = b"".join(map(str.encode, source.pieces())).rstrip()
    rows, fields = data.count(b"\n") + 1, list(first_node(source))
    if b"[" in data or data.count(b"{") != rows or data.count(b'":') != rows * len(fields):
        return None
    if b"\\u" in data or not all(data.count(f'"{name}":'.encode()) == rows for name in fields):
        return None
    try:
        frame = pl.read_ndjson(data, schema=dict.fromkeys(fields, pl.String))
    except pl.exceptions.PolarsError:
        return None
    frame = frame.select(blank_to_null(pl.all()).name.keep())
    frame.columns = column_names(fields, source.path, 1)
    return Table(frame, source.path, None, source.options, source.companion)


def _read_parquet(source: Source) -> Table:
    try:
        rows = pl.scan_parquet(source.path, glob=False, low_memory=True)
        height = rows.select(pl.len()).collect().item()
        check_parquet(rows, height, source)
        if height > _COMPACT_ROWS:  # Each text is then held once, and is quicker to measure.
            rows = rows.cast({pl.String: pl.Categorical}).collect(engine="streaming").lazy()
        check_texts(rows, source)
        frame = rows.collect(engine="streaming")
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise source.error("This Parquet file is damaged.", "Write it again.") from error
    return Table(frame, source.path, None, source.options, source.companion)


def header_keys(source: Source) -> dict[str, str]:
    """A table's column names by `name_key`, without reading a text file to its end."""
    if source.syntax == "text":
        names = [" ".join(name.split()) for name in find_dialect(source).header]
    else:
        names = open_table(source).frame.columns
    return {name_key(name): name for name in names}


def export_rows(source: Source, *required: str) -> Iterator[tuple[int, dict[str, str]]]:
    """Yield the line and cells of each row in a tool's export, which must fill these columns."""
    table = open_table(source)
    spellings = {name_key(name): name for name in table.frame.columns}
    for name in required:
        if name_key(name) not in spellings:
            raise table.error(f"There is no column {name!r}.", "Export the file again, in full.")
    for line, row in table.rows():
        for name in required:
            row[name] = row[spellings[name_key(name)]].strip()
            if not row[name]:
                remedy = "Fill it in, or delete the row."
                raise source.error(f"{name!r} is empty here.", remedy, line)
        yield line, row


def cells_under(prefix: str, row: dict[str, str]) -> dict[str, str]:
    """The cells of the columns that start with `prefix` in any case, named without it."""
    size, prefix = len(prefix), prefix.lower()
    return {name[size:]: cell for name, cell in row.items() if name[:size].lower() == prefix}
