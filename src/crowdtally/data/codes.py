"""Turning columns of ids into integer codes, once, at the door."""

from typing import NamedTuple, cast

import numpy as np
import polars as pl
from numpy.typing import NDArray

from crowdtally.data.frames import as_text

Codes = NDArray[np.int32]


class Coded(NamedTuple):
    """A column as its distinct values, spelled as text, and each row's place among them."""

    names: pl.Series
    codes: Codes


def encode(column: pl.Series) -> Coded:
    """Code a column with no nulls. The names' order does not depend on the rows' order."""
    if column.dtype.is_integer() and _is_dense(column):
        numbers = column.to_numpy()
        used, codes = compact(numbers, int(numbers.max()) + 1)
        return Coded(pl.Series(used).cast(pl.String), codes)
    if not isinstance(column.dtype, pl.Categorical | pl.Enum):
        column = as_text(column).cast(pl.Categorical(pl.Categories.random()))
    numbers = column.to_physical().to_numpy()
    examples = np.full(int(numbers.max(initial=0)) + 1, -1)
    examples[numbers] = np.arange(len(numbers), dtype=np.int32)
    used = np.flatnonzero(examples >= 0)
    names = column.gather(examples[used]).cast(pl.String)
    order = _natural_order(names).to_numpy()
    places = np.empty(len(examples), dtype=np.int32)
    places[used[order]] = np.arange(len(used))
    return Coded(names.gather(order), places[numbers])


def compact(codes: NDArray[np.integer], size: int) -> tuple[NDArray[np.intp], Codes]:
    """Return which of `range(size)` occur in `codes`, and the codes renumbered without gaps."""
    occurs = np.zeros(size, dtype=bool)
    occurs[codes] = True
    return np.flatnonzero(occurs), (np.cumsum(occurs, dtype=np.int32) - 1)[codes]


def locate(names: pl.Series, known: pl.Series) -> Codes:
    """Return each name's place in `known`, or -1."""
    places = known.rename("name").to_frame().with_row_index("place")
    if 4 * len(names) < len(known):  # Hashing a few names is much quicker than hashing many.
        places = places.filter(pl.col("name").is_in(names.implode()))
    found = names.rename("name").to_frame().join(places, "name", "left", maintain_order="left")
    return found["place"].cast(pl.Int32).fill_null(-1).to_numpy().copy()


def extend(known: pl.Series, names: pl.Series) -> Coded:
    """Code distinct `names` so that `known` keep their places, and new ones follow them."""
    if known.is_empty():
        return Coded(names, np.arange(len(names), dtype=np.int32))
    places = locate(names, known)
    new = places < 0
    places[new] = len(known) + np.arange(new.sum())
    return Coded(pl.concat([known, names.filter(new).rename(known.name)]), places)


def _is_dense(column: pl.Series) -> bool:
    if column.is_empty():
        return False
    least, most = cast(tuple[int, int], (column.min(), column.max()))
    return least >= 0 and most <= 4 * len(column) + 2**19


def _natural_order(names: pl.Series) -> pl.Series:
    """Sort as text, but put `i9` before `i10` where every name ends in a digit."""
    name = pl.col("name")
    keys = [name.str.len_bytes(), name] if names.str.contains(r"[0-9]$").all() else [name]
    return names.rename("name").to_frame().select(pl.arg_sort_by(keys)).to_series()
