"""Reading comparisons, and trusted answers about them, from any table or data frame."""

import polars as pl

from crowdtally import notices
from crowdtally.data.frames import Frame
from crowdtally.files import StrPath, is_path
from crowdtally.formats.options import DETECT, TableOptions
from crowdtally.formats.source import Source
from crowdtally.formats.tables.opening import frame_table, open_table
from crowdtally.formats.tables.pair_rows import checked_pairs, side_columns
from crowdtally.formats.tables.table import MISSING, Table, first

ANYONE = "anyone"
"""The worker, in a table that names none."""
VERSUS = " vs "
"""What stands between two ids in the name of their pair."""


def read_pairs(given: StrPath | Frame, options: TableOptions = DETECT) -> pl.DataFrame:
    """Read `worker`, `left`, `right` and `outcome`: 1 if the left won, -1 the right, 0 a tie."""
    table = table_of(given, "pairs", options)
    pairs = checked_pairs(table)
    if "worker" in pairs:
        return pairs
    message = f"No column names the worker, so all count as one, {ANYONE!r}."
    notices.warn(f"{message} If one does, give it with --worker-column.", table.source)
    return pairs.select(pl.lit(ANYONE).alias("worker"), pl.all())


def read_trusted(given: StrPath | Frame, name: str, options: TableOptions) -> pl.DataFrame:
    """Read trusted comparisons, `left`, `right` and `outcome`; or else `item` and `score`."""
    table = table_of(given, name, options, companion=True)
    if side_columns(table):
        return checked_pairs(table).drop("worker", "pair", strict=False)
    if not (table.has("item") and table.has("label")):
        problem = f"There are neither comparisons nor scores among {table.listing()}."
        raise table.error(problem, "Give left, right and label; or item, and a number under label.")
    return scores_in(table, table.require("label"))


def scores_in(table: Table, column: str) -> pl.DataFrame:
    """Each `item` that has a number in this column, with it as its `score`."""
    written = table.values(column).cast(pl.String).replace([*MISSING, "N/A", "n/a"], None)
    scores = table.plain_numbers(written).cast(pl.Float64, strict=False)
    rows = pl.DataFrame({"item": table.ids("item").cast(pl.String), "score": scores})
    if (odd := written.is_not_null() & ~scores.is_finite().fill_null(False)).any():
        row = first(odd)
        problem = f"{written[row][:60]!r} under {column!r} is not a number."
        remedy = f"Give item {rows['item'][row]!r} a score, where higher is better, or none."
        raise table.error(problem, remedy, row)
    differs = rows.select(pl.col("score") != pl.col("score").drop_nulls().first().over("item"))
    if differs["score"].any():
        row = first(differs["score"].fill_null(False))
        raise table.error(f"Item {rows['item'][row]!r} has two scores.", "Keep one.", row)
    return rows.drop_nulls().unique(maintain_order=True)


def table_of(
    given: StrPath | Frame, name: str, options: TableOptions, *, companion: bool = False
) -> Table:
    """Open a file, or take a frame that came in the argument `name`."""
    if is_path(given):
        return open_table(Source(given, options, companion=companion))
    return frame_table(given, name, options, companion=companion)
