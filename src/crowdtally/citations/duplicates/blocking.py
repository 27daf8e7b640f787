"""Choosing the pairs that are worth judging, in time that grows with the number of records.

Records that share a key form a block. A block is sorted, and each record is paired with the few
that follow it, so that ten thousand records titled "Editorial" cost no more than any others.
"""

import polars as pl
from rapidfuzz import fuzz

WINDOW = 8
"""How many of the following records of a block each record is paired with."""

_LETTERS = pl.col("title").str.replace_all(" ", "", literal=True)
_FIRST_AUTHOR = pl.col("authors").str.extract(r"^(\S+)")
_BLOCKS: list[tuple[list[pl.Expr], list[pl.Expr]]] = [
    ([pl.col("doi")], []),
    ([pl.col("pmid")], []),
    ([_LETTERS.str.head(16)], [_LETTERS]),
    ([_LETTERS.str.tail(16)], [_LETTERS.str.reverse()]),
    ([_LETTERS], [_FIRST_AUTHOR]),
    ([pl.col("volume"), pl.col("page")], [pl.col("year")]),
    ([pl.col("year"), pl.col("page")], [_FIRST_AUTHOR]),
    ([pl.col("year"), _FIRST_AUTHOR], []),
    ([pl.col("abstract").str.head(60)], []),
]
"""Each block's key, and what it is sorted by. Ties are in the order of the profiles."""


def candidate_pairs(profiles: pl.DataFrame) -> pl.DataFrame:
    """The pairs of `row`, as `first` < `second`, that could be one paper.

    Args:
        profiles: Profiles in the order of their `row`, with `new` false for earlier records.
    """
    pairs = pl.concat(_neighbours(profiles, key, order) for key, order in _BLOCKS).unique()
    kept = [_plausible(part, profiles) for part in pairs.iter_slices(100_000)]
    return pl.concat(kept or [pairs]).sort("first", "second")


def _neighbours(profiles: pl.DataFrame, key: list[pl.Expr], order: list[pl.Expr]) -> pl.DataFrame:
    block, row, new = pl.col("block"), pl.col("row"), pl.col("new")
    parts = [part.cast(pl.String).replace("", None) for part in key]
    blocks = (
        profiles.lazy()
        .with_columns(block=pl.concat_str(parts, separator=" "))
        .filter(block.is_not_null() & block.is_duplicated())
        .sort(block, *order, row)
        .select(block.rle_id(), row, new)
        .collect()
    )
    others = [
        pl.when((block == block.shift(step)) & (new | new.shift(step))).then(row.shift(step))
        for step in range(1, WINDOW + 1)
    ]
    pairs = blocks.select(row, *(other.alias(str(step)) for step, other in enumerate(others)))
    return (
        pairs.unpivot(index="row", value_name="other")
        .drop_nulls()
        .select(first=pl.min_horizontal(row, "other"), second=pl.max_horizontal(row, "other"))
    )


def _plausible(pairs: pl.DataFrame, profiles: pl.DataFrame) -> pl.DataFrame:
    """Drop at once the many pairs that share nothing but their block's key."""
    ours, theirs = (profiles[profiles["row"].search_sorted(rows)] for rows in pairs)

    def same(field: str) -> pl.Series:
        return (ours[field] == theirs[field]).fill_null(False)

    near_in_time = ((ours["year"] - theirs["year"]).abs() <= 1).fill_null(True)
    placed = same("doi") | (same("page") & (same("volume") | same("year") | ours["revised"]))
    names = ours["authors"].str.split(" ").list.set_intersection(theirs["authors"].str.split(" "))
    unsigned = (ours["authors"] == "") | (theirs["authors"] == "")
    related = (names.list.len() > 0) | unsigned | (same("page") & same("last_page"))
    alike = pl.Series(list(map(_alike, ours["title"], theirs["title"])), dtype=pl.Boolean)
    alike |= ours["abstract"].str.head(60).replace("", None) == theirs["abstract"].str.head(60)
    return pairs.filter(same("pmid") | (placed & (related | alike)) | (near_in_time & alike))


def _alike(ours: str, theirs: str) -> bool:
    if not ours or not theirs:
        return False
    return ours in theirs or theirs in ours or fuzz.ratio(ours, theirs, score_cutoff=75) > 0
