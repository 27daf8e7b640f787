"""Reading several searches as one table of records, in which no two have the same id."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from crowdtally.data.frames import Frame
from crowdtally.errors import InputError
from crowdtally.files import StrPath, is_path, source_of
from crowdtally.formats.citations.records import read_records, table_records
from crowdtally.formats.options import TableOptions
from crowdtally.formats.registry import detect
from crowdtally.formats.source import Source
from crowdtally.formats.tables.opening import frame_table, open_table
from crowdtally.formats.tables.table import Table


def read_searches(searches: Sequence[StrPath | Frame], options: TableOptions) -> pl.DataFrame:
    """Every record as `read_records` gives it, with its `file` and an `id` of its own.

    An id that is in several files gets the file's name in front, as in `embase.ris:1`. One that
    repeats in a file gets a count behind it, as in `1#2`.
    """
    if not searches:
        raise InputError("There is nothing to read.", "Give at least one search.", source="records")
    records = pl.concat(
        _read(search, options).with_columns(file=pl.lit(name))
        for search, name in zip(searches, _names(searches), strict=True)
    )
    shared = pl.col("file").n_unique().over("item") > 1
    records = records.with_columns(
        id=pl.when(shared).then(pl.format("{}:{}", "file", "item")).otherwise("item")
    )
    count = pl.int_range(1, pl.len() + 1).over("id")
    while records["id"].is_duplicated().any():  # A file may itself have an id such as `1#2`.
        counted = pl.when(count > 1).then(pl.format("{}#{}", "id", count)).otherwise("id")
        records = records.with_columns(id=counted)
    return records


def _read(search: StrPath | Frame, options: TableOptions) -> pl.DataFrame:
    if (records := read_records(search, options)) is not None:
        return records
    # Bare titles are not taken for citations elsewhere, but here they can be nothing else.
    table = _table(search, options)
    if table is not None and table.has("title") and not table.has("worker"):
        return table_records(table)
    remedy = "Give a database's export, such as RIS, or a table with a `title` column."
    raise InputError("These are not citations.", remedy, source=source_of(search, "records"))


def _table(search: StrPath | Frame, options: TableOptions) -> Table | None:
    if not is_path(search):
        return frame_table(search, "records", options)
    source = Source(search, options)
    return open_table(source) if detect(source).is_table else None


def _names(searches: Sequence[StrPath | Frame]) -> list[str]:
    """Each file's name, with its folder if two have the same. A frame is named by its place."""
    paths = [Path(s if is_path(s) else f"table {n}") for n, s in enumerate(searches, start=1)]
    names = [path.name for path in paths]
    return [str(path) if names.count(path.name) > 1 else path.name for path in paths]
