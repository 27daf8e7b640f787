"""Checking a table of workers' groups, which may also name models and give prices."""

from collections import Counter

import polars as pl

from crowdtally.formats.oddities import usual_spellings
from crowdtally.formats.tables.columns import name_key
from crowdtally.formats.tables.table import MISSING, Table, first
from crowdtally.notices import warn

_NO_MODEL = [*map(str.lower, MISSING), "n/a", "none", "-", "no", "false", "0", "human", "person"]
_CURRENCY = r"^\p{Sc}\s*|\s*\p{Sc}$"


def checked_groups(table: Table) -> pl.DataFrame:
    """Return each worker once, with their group, and any `model` and `price` that the table has.

    A worker with no group is left out, unless they have one of those. Their group is then "".
    """
    columns = {name_key(name): name for name in reversed(table.frame.columns)}
    readers = {"model": _models, "price": _prices}
    known = [
        read(table, columns[key]).alias(key) for key, read in readers.items() if key in columns
    ]
    frame = pl.DataFrame([_groups(table), *known])
    listed = frame.select(pl.any_horizontal(pl.all().is_not_null())).to_series()
    table, frame = table.filter(listed), frame.filter(listed)
    frame = frame.select(
        table.ids("worker").cast(pl.String),
        pl.col("group").fill_null(""),
        *[cells.name for cells in known],
    )
    for name in frame.columns[1:]:
        earlier = frame.select(pl.first(name).over("worker")).to_series()
        if (differs := earlier.ne_missing(frame[name])).any():
            row, has = first(differs), "is in" if name == "group" else f"has as {name}"
            problem = f"Worker {frame['worker'][row]!r} {has} both {earlier[row]!r} and "
            raise table.error(
                f"{problem}{frame[name][row]!r}.", f"Give each worker one {name}.", row
            )
    return frame.unique(maintain_order=True)


def _groups(table: Table) -> pl.Series:
    """Each row's group in its usual spelling, or null."""
    grouped = table.values(table.require("group")).is_not_null()
    names = table.filter(grouped).ids("group").cast(pl.String)
    names = names.replace(usual_spellings(Counter(names), "group", table.source))
    return names.clear(len(grouped)).scatter(grouped.arg_true(), names)


def _models(table: Table, column: str) -> pl.Series:
    """Each model's name. People have none, however the table spells that."""
    names = table.values(column).cast(pl.String)
    return names.set(names.str.to_lowercase().is_in(_NO_MODEL).fill_null(False), None)


def _prices(table: Table, column: str) -> pl.Series:
    """Each price as a number. Only some commands use prices, so a bad one stops none."""
    cells = table.text(column).str.strip_chars().replace(["", *MISSING], None)
    plain = table.plain_numbers(cells.str.replace_all(_CURRENCY, ""))
    prices = plain.cast(pl.Float64, strict=False)
    faulty = cells.is_not_null() & ~(prices.is_finite() & (prices >= 0)).fill_null(False)
    if faulty.any():
        row = first(faulty)
        message = f"Prices that are no number of 0 or more were left out, such as {cells[row]!r}."
        warn(message, table.source, table.line(row))
    return prices.set(faulty, None)
