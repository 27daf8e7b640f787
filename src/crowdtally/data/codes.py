"""Turning columns of ids into integer codes, once, at the door."""

from collections.abc import Iterator
from typing import NamedTuple, cast

import numpy as np
import polars as pl
from numpy.typing import NDArray

from crowdtally.data.frames import as_text

Codes = NDArray[np.int32]
Rows = slice | NDArray[np.integer]

_AT_ONCE = 1 << 20


class Coded(NamedTuple):
    """A column as its distinct values, spelled as text, and each row's place among them."""

    names: pl.Series
    codes: Codes


class Codebook(NamedTuple):
    """A column that is coded as its rows are asked for, so that a long one is not held twice.

    Attributes:
        names: Its distinct values, spelled as text.
        numbers: A small number for each row.
        places: Each number's place among the names.
    """

    names: pl.Series
    numbers: pl.Series
    places: Codes

    def codes(self, rows: Rows = slice(None)) -> Codes:
        """Some rows' places among the names."""
        return np.concatenate([self.places[each] for _, each in _pieces(self.numbers[rows])])

    def subset(self, rows: Rows) -> Coded:
        """Some rows, coded by just the names that they have."""
        if isinstance(rows, slice) and rows == slice(None):
            return Coded(self.names, self.codes())
        used, codes = compact(self.codes(rows), len(self.names))
        return Coded(self.names.gather(used), codes)

    def rows_of_each(self) -> list[Rows]:
        """The rows that have each name, of which there are at most 65,536."""
        if len(self.names) == 1:
            return [slice(None)]
        parts = []
        for start, numbers in _pieces(self.numbers):
            codes = self.places.astype(np.uint16)[numbers]
            order = np.argsort(codes, kind="stable").astype(np.uint32) + start  # A radix sort.
            parts.append(
                np.split(order, np.bincount(codes, minlength=len(self.names)).cumsum()[:-1])
            )
        return [np.concatenate(each) for each in zip(*parts, strict=True)]


def encode(column: pl.Series) -> Coded:
    """Code a column with no nulls. The names' order does not depend on the rows' order."""
    return codebook(column).subset(slice(None))


def codebook(column: pl.Series) -> Codebook:
    """Find the names by which `encode` codes a column."""
    if column.dtype.is_integer() and (size := _dense_size(column)):
        occurs = np.zeros(size, dtype=bool)
        for _, each in _pieces(column):
            occurs[each] = True
        names = pl.Series(np.flatnonzero(occurs)).cast(pl.String)
        return Codebook(names, column, np.cumsum(occurs, dtype=np.int32) - 1)
    if not isinstance(column.dtype, pl.Categorical | pl.Enum):
        column = as_text(column).cast(pl.Categorical(pl.Categories.random()))
    numbers = column.to_physical()
    examples = np.full(cast(int, numbers.max() or 0) + 1, -1)
    for start, each in _pieces(numbers):
        examples[each] = np.arange(start, start + len(each))
    used = np.flatnonzero(examples >= 0)
    names = column.gather(examples[used]).cast(pl.String)
    order = _natural_order(names).to_numpy()
    places = np.zeros(len(examples), dtype=np.int32)
    places[used[order]] = np.arange(len(used))
    return Codebook(names.gather(order), numbers, places)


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


def _pieces(numbers: pl.Series) -> Iterator[tuple[int, NDArray[np.integer]]]:
    """Yield at least one piece of a column, each with its first row."""
    for start in range(0, max(len(numbers), 1), _AT_ONCE):
        yield start, numbers.slice(start, _AT_ONCE).to_numpy()


def _dense_size(column: pl.Series) -> int:
    """The length of an array that these integers can index, or 0 if it would be too long."""
    if column.is_empty():
        return 0
    least, most = cast(tuple[int, int], (column.min(), column.max()))
    return most + 1 if least >= 0 and most <= 4 * len(column) + 2**19 else 0


def _natural_order(names: pl.Series) -> pl.Series:
    """Sort as text, but put `i9` before `i10` where every name ends in a digit."""
    name = pl.col("name")
    keys = [name.str.len_bytes(), name] if names.str.contains(r"[0-9]$").all() else [name]
    return names.rename("name").to_frame().select(pl.arg_sort_by(keys)).to_series()
