"""Drawing the rows to check: at random within strata, and more often where the model is unsure."""

import hashlib
import json
from typing import Any

import numpy as np
import polars as pl

from crowdtally.errors import InputError
from crowdtally.maths import stratified

KNOWN = -1
"""The stratum of gold items, whose answers are trusted and need no check."""


def lots(count: int, seed: int, occasion: Any) -> pl.Series:
    """Random numbers that are the same for the same seed and occasion, and otherwise unrelated."""
    if seed < 0:
        raise InputError(f"The seed is {seed}.", "Give a whole number from 0 up.")
    stream = int(hashlib.sha256(json.dumps(occasion).encode()).hexdigest()[:16], 16)
    return pl.Series("lot", np.random.default_rng([seed, stream]).random(count))


def with_strata(rows: pl.DataFrame, size: int, first_size: int) -> pl.DataFrame:
    """Give each row its `stratum`, and say whether it is `drawn`.

    Args:
        rows: With `doubt`, `spread` and `group` as `cut_strata` takes them, and a random `lot`.
        size: How many to draw.
        first_size: The size that the strata are cut for. While it stays the same, a larger
            sample holds every smaller one.
    """
    doubt, spread, group = (rows[name].to_numpy() for name in ("doubt", "spread", "group"))
    strata = stratified.cut_strata(doubt, spread, group, max(first_size, 1))
    checks = stratified.allocate(np.bincount(strata), np.bincount(strata, spread), size)
    rows = rows.with_columns(stratum=strata)
    return rows.with_columns(drawn=pl.col("lot").rank("ordinal").over("stratum") <= checks[strata])


def with_strata_by(column: str, rows: pl.DataFrame, size: int, first_size: int) -> pl.DataFrame:
    """As `with_strata`, with the checks shared evenly by a column. `gold` rows need none."""
    parts = rows.filter(~pl.col("gold")).partition_by(column)
    if not parts:
        raise InputError("Every item is gold already.", "There is nothing left to check.")
    if size < len(parts):
        problem = f"{size} checks cannot cover {len(parts):,} questions."
        raise InputError(problem, "Give a larger `--size`: it counts every question's checks.")
    room, evenly = np.array([part.height for part in parts]), np.ones(len(parts))
    sizes = (stratified.allocate(room, evenly, each).tolist() for each in (size, first_size))
    known = rows.filter("gold").with_columns(stratum=KNOWN, drawn=False)
    return pl.concat([*map(with_strata, parts, *sizes), known], how="vertical_relaxed")


def shuffled(drawn: pl.DataFrame) -> pl.DataFrame:
    """Put drawn rows in an order that tells nothing of their strata, as their lots would."""
    random = np.random.default_rng((drawn["lot"] * 2**32).cast(pl.UInt64).to_list())
    return drawn[random.permutation(drawn.height)]
