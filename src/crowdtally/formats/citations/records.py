"""Whole records: every citation in a file, with every field as it came."""

import json
from collections.abc import Iterable, Mapping, Sequence

import polars as pl

from crowdtally.data.frames import Frame
from crowdtally.files import StrPath, is_path
from crowdtally.formats.citations.citation import (
    HAS_TEXT,
    Citation,
    CitationFormat,
    Field,
    citation_frame,
    item_ids,
    tidy_field,
)
from crowdtally.formats.citations.identity import name_for
from crowdtally.formats.oddities import WarningCounts
from crowdtally.formats.options import DETECT, TableOptions
from crowdtally.formats.registry import detect
from crowdtally.formats.source import Source
from crowdtally.formats.tables import citation_columns, item_rows
from crowdtally.formats.tables.opening import frame_table, open_table
from crowdtally.formats.tables.screening import decisions_only
from crowdtally.formats.tables.table import Table

COMMON = (
    *("item", "title", "abstract", "authors", "year", "journal", "volume", "issue", "pages"),
    *("doi", "pmid", "database"),
)
"""The columns that mean the same for records of every format."""

SCHEMA = pl.Schema(
    (name, pl.Int64 if name == "line" else pl.String)
    for name in ("item", "line", *COMMON[1:], "format", "fields")
)

TABLE = "table"
"""The `format` of a table's rows..."""

OWN_TABLE = "crowdtally"
"""...unless `write_records` wrote the table."""

Whole = tuple[Mapping[str, str], Sequence[Field]]
"""A record's cells by column, and its fields."""

_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), check_circular=False).encode


def read_records(given: StrPath | Frame, options: TableOptions = DETECT) -> pl.DataFrame | None:
    """Read every record in a file of citations, even repeats and those with nothing to screen.

    Returns:
        None if these are not citations. Otherwise a row for each record, in the file's order.
        `item` is the id that `read_items` gives it, and `line` is where it starts. `fields` is a
        JSON list of `[name, value]`, under the names that its `format` uses. The other columns
        are those of `COMMON`, and are "" where nothing is known.
    """
    if is_path(given):
        return records_in(Source(given, options))
    table = frame_table(given, "records", options)
    return table_records(table) if _lists_papers(table) else None


def holds_records(source: Source) -> bool:
    """Whether a file is a list of citations."""
    found = detect(source)
    if (found.is_table or found.name == "jsonl") and found.content != "spans":
        return _lists_papers(open_table(source))
    return isinstance(found.format, CitationFormat)


def records_in(source: Source) -> pl.DataFrame | None:
    """Read the records in a file that is already open."""
    if not holds_records(source):
        return None
    name, format, _ = detect(source)
    if isinstance(format, CitationFormat):
        records = records_of(format.parse(source), name, source.warnings)
    else:
        records = table_records(open_table(source))
    if records.is_empty():
        raise source.error("There are no records here.", "Check that it was saved in full.")
    source.warnings.report()
    return records


def records_of(citations: Iterable[Citation], format: str, warnings: WarningCounts) -> pl.DataFrame:
    """Make records of what a format's parser yields."""
    raw = citation_frame(citations, spell=_spell)
    has_text = raw.select(HAS_TEXT).to_series()
    return _finished(raw, has_text, item_ids(raw.filter(has_text), warnings), format)


def table_records(table: Table) -> pl.DataFrame:
    """Make a record of each row, in a table that has a title, an abstract or a text."""
    roles = item_rows.shown_roles(table)
    is_item = ~(item_rows.blank_rows(table, roles) & citation_columns.is_export(table))
    items = table.filter(is_item)
    id_column = item_rows.id_column(items)
    ids = item_rows.row_ids(items, id_column, list(roles))
    if citation_columns.holds_citations(items):
        ids = item_rows.paper_ids(items, ids)
    cells = {role: table.text(name) for name, role in roles.items()}
    if "text" in cells:
        cells["abstract"] = cells.get("abstract", cells["text"]).fill_null(cells["text"])
    if id_column:
        cells["item"] = table.values(id_column).cast(pl.String)
    cells |= citation_columns.field_cells(table) | citation_columns.origin_cells(table)
    raw = pl.DataFrame({"fields": _row_fields(table)}).with_columns(
        pl.Series("line", table.line_numbers(), pl.Int64),
        **{name: cells.get(name, pl.lit("")) for name in COMMON},
    )
    raw = raw.with_columns(pl.col("abstract").replace(citation_columns.NO_ABSTRACT, ""))
    is_own = tuple(table.frame.columns[: len(COMMON)]) == COMMON
    return _finished(raw, is_item, ids, OWN_TABLE if is_own else TABLE)


def fields_of(spelled: str) -> list[Field]:
    """Read a cell of the column `fields`."""
    return [(name, value) for name, value in json.loads(spelled or "[]")]


def _spell(fields: Iterable[Field]) -> str:
    return _encode(list(fields))


def _lists_papers(table: Table) -> bool:
    """Whether each row is a record of a paper, and not a picture, a text or someone's label."""
    if table.has("image") or citation_columns.holds_other_texts(table):
        return False
    if decisions_only(table).has("worker") and item_rows.describes_items(table):
        column = item_rows.id_column(table)
        if column and table.frame[column].is_duplicated().any():
            return False
    if citation_columns.holds_citations(table):
        return True
    is_titled = table.has("title") and not table.has("text")
    cells = citation_columns.field_cells(table) | citation_columns.origin_cells(table)
    return is_titled and bool(cells.keys() - {"database"})


def _row_fields(table: Table) -> pl.Series:
    """Each row's filled cells, under their headers."""
    names = table.frame.columns
    cells = pl.DataFrame([_as_text(table, name) for name in names])
    parts = [pl.Series(dtype=pl.String)]
    for part in cells.iter_slices(5_000):
        rows = (zip(names, row, strict=True) for row in part.iter_rows())
        parts.append(pl.Series([_spell(field for field in row if field[1]) for row in rows]))
    return pl.concat(parts)


def _as_text(table: Table, name: str) -> pl.Series:
    """Parquet and data frames can hold lists, such as keywords, which become JSON."""
    column = table.frame[name]
    if not column.dtype.is_nested():
        return table.text(name)
    cells = [
        cell and json.dumps(cell, ensure_ascii=False, default=str) for cell in column.to_list()
    ]
    return pl.Series(name, [cell or None for cell in cells], pl.String)


def _finished(raw: pl.DataFrame, is_item: pl.Series, ids: pl.Series, format: str) -> pl.DataFrame:
    """Tidy the common columns, and give `ids` to the records that make items.

    Each of the others keeps its own id, unless it has none or an item has the same.
    """
    records = raw.with_columns(tidy_field(raw[name]).fill_null("") for name in COMMON)
    others = records.filter(~is_item)
    taken = set(ids) if others.height else set()
    own = [
        name if name and name not in taken else f"{name}#{name_for(fields)}".removeprefix("#")
        for name, fields in others.select("item", "fields").rows()
    ]
    names = records["item"].clone().scatter(is_item.arg_true(), ids)
    names.scatter((~is_item).arg_true(), pl.Series(own, dtype=pl.String))
    return records.with_columns(item=names, format=pl.lit(format)).select(*SCHEMA)
