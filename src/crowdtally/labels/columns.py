"""Checks on the columns of any frame that a label model is given."""

import polars as pl

from crowdtally.data.codes import Codebook, codebook
from crowdtally.data.frames import Frame, as_text, to_polars
from crowdtally.errors import InputError


def named_columns(frame: Frame, source: str, *needed: str) -> pl.DataFrame:
    """Keep the `needed` columns and any question, under crowd-kit's names too."""
    table = to_polars(frame, source, keep={*needed, "task", "question", "true_label"})
    for name, alias in (("item", "task"), ("label", "true_label")):
        if name not in table.columns and alias in table.columns:
            table = table.rename({alias: name})
    if missing := [name for name in needed if name not in table.columns]:
        raise InputError(
            f"There is no column named {missing[0]!r}.",
            f"Name the columns {', '.join(needed)}.",
            source=source,
        )
    table = table.select(name for name in dict.fromkeys([*needed, "question"]) if name in table)
    for name, dtype in table.schema.items():
        if dtype.is_nested() or dtype in (pl.Object, pl.Binary):
            raise InputError(
                f"The column {name!r} holds {dtype}.",
                "Give one piece of text or one number in each cell.",
                source=source,
            )
    return table.with_columns(pl.selectors.float().fill_nan(None))


def blank_cells(column: pl.Series) -> pl.Series:
    """Mark the cells that are null or hold only white space."""
    if column.dtype.is_numeric() or column.dtype == pl.Boolean:
        return column.is_null()
    distinct = column.unique().drop_nulls()
    blanks = distinct.filter(as_text(distinct).str.strip_chars() == "")
    return column.is_null() if blanks.is_empty() else column.is_in(blanks.implode()).fill_null(True)


def coded_ids(rows: pl.DataFrame, name: str, source: str) -> Codebook:
    """Code a column in which every row must have a value."""
    column = rows[name]
    if not column.has_nulls():
        coded = codebook(column)
        if not (coded.names == "").any():
            return coded
    raise missing_id(name, source, blank_cells(column))


def one_row_each(
    rows: pl.DataFrame, key: str, source: str, fault: str, remedy: str = "Keep the right one."
) -> pl.DataFrame:
    """Sort by `key` and drop exact repeats. Rows that differ may not share a key."""
    rows = rows.unique().sort(key)
    if (twice := rows[key].is_duplicated()).any():
        raise InputError(
            f"The {key} {rows[key].filter(twice)[0]!r} {fault}.", remedy, source=source
        )
    return rows


def missing_id(name: str, source: str, lost: pl.Series) -> InputError:
    """The error for the first of the `lost` rows."""
    return InputError(
        f"Row {lost.arg_true()[0] + 1} has no {name}.",
        "Fill it in, or remove the row.",
        source=source,
    )


def filled(rows: pl.DataFrame, name: str) -> pl.DataFrame:
    """The rows that have a value in the named column, as text."""
    return pl.DataFrame([as_text(column) for column in rows.filter(~blank_cells(rows[name]))])
