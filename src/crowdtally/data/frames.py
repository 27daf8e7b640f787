"""Data frames at the door: Polars inside, and the caller's own kind going out."""

from collections.abc import Container
from contextlib import suppress
from importlib.util import find_spec
from typing import Any

import narwhals as nw
import numpy as np
import polars as pl

from crowdtally.errors import InputError

Frame = Any
"""A pandas or Polars data frame, or another kind that Narwhals knows."""


def to_polars(
    frame: Frame, name: str = "labels", *, keep: Container[str] | None = None
) -> pl.DataFrame:
    """Convert a caller's frame, with or without PyArrow.

    `name` is the argument that it came in. Columns outside `keep` need not be converted.
    """
    if isinstance(frame, pl.DataFrame):
        return frame
    if isinstance(frame, pl.LazyFrame):
        return frame.collect()
    if not hasattr(frame, "columns") and hasattr(frame, "reset_index"):
        # A pandas Series by item is how crowd-kit passes gold.
        frame = frame.rename("label").rename_axis("item").reset_index()
    try:
        table = nw.from_native(frame, eager_only=True)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"This {type(frame).__name__} cannot be read as a table.",
            "Pass a pandas or Polars data frame whose columns have distinct names.",
            source=name,
        ) from error
    columns = [column for column in table.columns if keep is None or column in keep]
    return pl.DataFrame([_column(table.get_column(column)) for column in columns])


def index_columns(frame: Frame) -> pl.DataFrame | None:
    """A pandas frame's index as columns, or None if it only counts the rows from 0."""
    if not nw.dependencies.is_pandas_like_dataframe(frame):
        return None
    index: Any = frame.index
    if index.name is None and index.equals(frame.reset_index(drop=True).index):
        return None
    return to_polars(index.to_frame(index=False))


def like(result: pl.DataFrame, original: Frame) -> Frame:
    """Return `result` as the same kind of frame as `original`; Polars if that is no frame."""
    table = nw.from_native(original, eager_only=True, pass_through=True)
    if isinstance(original, pl.DataFrame) or not isinstance(table, nw.DataFrame):
        return result
    columns = {series.name: series.to_numpy() for series in result}
    return nw.from_dict(columns, backend=table.implementation).to_native()


def blank_like(original: Frame) -> Frame:
    """Return a tiny frame that stands for `original` in `like`, and keeps no data alive."""
    return like(pl.DataFrame({"blank": [0]}), original)


def indexed(
    result: pl.DataFrame, original: Frame, keys: list[str], names: list[Any] | None = None
) -> Frame:
    """Like `like`, but follow pandas' conventions for a pandas frame.

    The result is indexed by `keys`. It has the columns `names`, or is a Series if none are given.
    """
    converted = like(result, original)
    if not nw.dependencies.is_pandas_like_dataframe(converted):
        return converted
    table: Any = converted.set_index(keys)
    return table.iloc[:, 0] if names is None else table.set_axis(names, axis="columns")


def as_text(values: pl.Series) -> pl.Series:
    """Spell ids or labels as text. A whole float, as pandas makes around a gap, loses its `.0`."""
    text = values.cast(pl.String)
    return text.str.strip_suffix(".0") if values.dtype.is_float() else text


def _column(series: nw.Series[Any]) -> pl.Series:
    name = str(series.name)
    if series.dtype == nw.String and find_spec("pyarrow"):
        with suppress(TypeError, ValueError):  # Text mixed with numbers takes the slow way.
            return pl.Series(name, series.to_arrow())
    values = series.to_numpy()
    if values.dtype != object:
        return pl.Series(name, values, nan_to_null=True)
    missing = series.is_null().to_numpy()
    if missing.any():
        values = values.copy()
        values[missing] = None
    cells = values.tolist()
    if not {set, frozenset, np.ndarray}.isdisjoint(map(type, cells)):
        cells = list(map(_as_list, cells))
    try:
        return pl.Series(name, cells)
    except (TypeError, OverflowError):  # Mixed kinds, such as 7 and "007", are all text.
        return pl.Series(name, [None if cell is None else str(cell) for cell in cells])


def _as_list(cell: object) -> object:
    """Polars takes no sets, nor arrays of several types, which an empty one often makes."""
    if isinstance(cell, set | frozenset):
        return sorted(cell, key=str)
    return cell.tolist() if isinstance(cell, np.ndarray) else cell
