"""Tables of candidates: the choices that each item has of its own, such as concepts for a mention.

A long table has `item`, `rank` and `concept`, and perhaps `name` and `synonyms`. A wide one has a
row for each item, with `candidate_1`, `candidate_1_name`, `candidate_1_synonyms`, and so on.
"""

import re
from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from crowdtally.data.frames import Frame
from crowdtally.data.ticks import NONE_OF_THESE, means_none
from crowdtally.files import StrPath, is_path
from crowdtally.formats.options import DETECT, TableOptions
from crowdtally.formats.source import Source
from crowdtally.formats.tables.columns import name_key
from crowdtally.formats.tables.opening import frame_table, open_table
from crowdtally.formats.tables.table import Table, distinct, first

CANDIDATES_FILE = "candidates.csv"
MOST_CANDIDATES = 9
"""For one item, so that each has a digit for a key."""

_DETAILS = ("name", "synonyms")
_WIDE = re.compile(r"candidate([0-9]{1,4})")


def read_candidates(given: StrPath | Frame, options: TableOptions = DETECT) -> pl.DataFrame:
    """Read either layout as `item`, `rank`, `concept`, `name` and `synonyms`, in that order."""
    if is_path(given):
        return checked_candidates(open_table(Source(given, options, companion=True)))
    return checked_candidates(frame_table(given, "candidates", options, companion=True))


def has_candidates(columns: Sequence[str]) -> bool:
    """Whether these are the columns of a wide table."""
    return any(_WIDE.fullmatch(name_key(column)) for column in columns)


def checked_candidates(table: Table) -> pl.DataFrame:
    """Return a table's candidates. Each item's ranks are made to count from 1, with no gaps."""
    rows = _from_wide(table) if has_candidates(table.frame.columns) else _from_long(table)
    rows = rows.drop_nulls("concept").unique(["item", "rank", "concept"], maintain_order=True)
    if rows.is_empty():
        raise table.error("There are no candidates here.", "Give a file that `ask concepts` wrote.")
    nones = [concept for concept in distinct(rows["concept"]) if means_none(concept)]
    faults = {
        "has two candidates of one rank": pl.struct("item", "rank").is_first_distinct().not_(),
        "has a candidate twice": pl.struct("item", "concept").is_first_distinct().not_(),
        f"lists {NONE_OF_THESE!r}, which every item has": pl.col("concept").is_in(nones),
        f"has more than {MOST_CANDIDATES} candidates": pl.len().over("item") > MOST_CANDIDATES,
    }
    for fault, is_faulty in faults.items():
        if len(found := rows.filter(is_faulty)):
            remedy = f"Give it 1 to {MOST_CANDIDATES} different candidates."
            raise table.error(f"Item {found['item'][0]!r} {fault}.", remedy, found["row"][0])
    return rows.sort("item", "rank").select(
        "item",
        rank=pl.int_range(1, pl.len() + 1).over("item"),
        concept="concept",
        name=pl.coalesce("name", "concept"),
        synonyms=pl.col("synonyms").fill_null(""),
    )


def side_by_side(candidates: pl.DataFrame, items: pl.DataFrame) -> pl.DataFrame:
    """Add to `items` the wide form of a long table: `candidate_1`, `candidate_1_name`, and on."""
    details = [name for name in candidates.columns if name not in ("item", "rank", "concept")]
    for (rank,), part in sorted(candidates.partition_by("rank", as_dict=True).items()):
        names = {"concept": f"candidate_{rank}"} | {d: f"candidate_{rank}_{d}" for d in details}
        items = items.join(part.drop("rank").rename(names), "item", "left", maintain_order="left")
    return items


def _from_long(table: Table) -> pl.DataFrame:
    columns = {name_key(name): name for name in table.frame.columns}
    if not {"rank", "concept"} <= columns.keys():
        raise table.error(
            f"There are no candidates among {table.listing()}.",
            "Give the candidates.csv or the items.csv that `ask concepts` wrote.",
        )
    ranks = table.text(columns["rank"]).str.strip_chars().cast(pl.Float64, strict=False)
    if (faults := ~ranks.is_finite().fill_null(False)).any():
        raise table.error("This rank is not a number.", "The best is 1.", first(faults))
    if "item" in columns:  # Otherwise `doc` could pass for it.
        table = replace(table, options=replace(table.options, item=columns["item"]))
    return _rows(table, ranks, [columns.get(name) for name in ("concept", *_DETAILS)])


def _from_wide(table: Table) -> pl.DataFrame:
    columns = {name_key(name): name for name in table.frame.columns}
    return pl.concat(
        _rows(table, float(found[1]), [columns.get(key + part) for part in ("", *_DETAILS)])
        for key in columns
        if (found := _WIDE.fullmatch(key))
    )


def _rows(table: Table, rank: pl.Series | float, columns: Sequence[str | None]) -> pl.DataFrame:
    cells = {
        name: pl.lit(table.values(column) if column else None).cast(pl.String)
        for name, column in zip(("concept", *_DETAILS), columns, strict=True)
    }
    items = table.ids("item").cast(pl.String).to_frame()
    return items.with_columns(rank=pl.lit(rank, pl.Float64), **cells).with_row_index("row")
