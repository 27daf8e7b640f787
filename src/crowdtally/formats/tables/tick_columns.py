"""Ticks that are marks, such as 1 and 0 or `x`, in a column for each choice."""

import re
from contextlib import suppress
from dataclasses import replace
from unicodedata import normalize

import polars as pl

from crowdtally import notices
from crowdtally.data.classes import class_key
from crowdtally.data.ticks import TICKED, UNTICKED, one_or_zero
from crowdtally.formats.syntax.choice_cells import as_list
from crowdtally.formats.tables.columns import name_key
from crowdtally.formats.tables.table import MISSING, Table, first

_NO_CHOICE = re.compile(r"notes?|comments?|remarks?|is(gold|golden)|(is|was)?skipped")
_ODD_SHARE = 0.3
"""A column with more cells than this that say neither yes nor no is not a choice."""
_MARKS = {
    **dict.fromkeys(("x", "✓", "✔", "on", "checked", "ticked", "selected"), TICKED),
    **dict.fromkeys(("off", "unchecked", "unticked", "not selected"), UNTICKED),
}


def mark_of(cell: str) -> str | None:
    """`TICKED` or `UNTICKED`, if a cell says whether a box was ticked."""
    cell = normalize("NFKC", cell)
    with suppress(ValueError):
        return {1.0: TICKED, 0.0: UNTICKED}.get(float(cell)) or one_or_zero(cell)
    return _MARKS.get(class_key(cell)) or one_or_zero(cell)


def with_label_column(table: Table) -> Table:
    """Where a table has no labels but a column for each choice, list each row's ticks."""
    if table.options.label:
        return table
    # A choice may have a name that labels often do, such as Class or Value.
    if table.has("label") and _marks(table, table.require("label"), strict=False) is None:
        return table
    ids = [name for role in ("item", "worker") if (name := table.find(role))]
    question = _question_column(table, ids)
    if question and "label" in map(name_key, table.frame.columns):
        return table
    names = [name for name in table.frame.columns if name not in (*ids, question)]
    may_be_rows = table.has("label") and question  # Its marks may be the labels.
    marks = {name: _marks(table, name, strict=not may_be_rows) for name in names}
    boxes = {name: column for name, column in marks.items() if column is not None}
    if len(boxes) < (3 if may_be_rows else 2):
        return table
    ticked = pl.concat_list(pl.when(column).then(pl.lit(name)) for name, column in boxes.items())
    is_read = pl.any_horizontal(column.is_not_null() for column in boxes.values())
    cells = pl.select(pl.when(is_read).then(ticked.list.drop_nulls())).to_series().to_list()
    names, unused = list(boxes), [name for name in marks if name not in boxes]
    notices.warn(
        f"Read {len(names):,} columns as choices, from {names[0]!r} to {names[-1]!r}"
        + (f"; not {', '.join(map(repr, unused[:8]))}." if unused else "."),
        table.source,
    )
    labels = [None if cell is None else as_list(cell) for cell in cells]
    frame = table.frame.drop(names).with_columns(pl.Series("label", labels, pl.String))
    return replace(table, frame=frame)


def _question_column(table: Table, ids: list[str]) -> str | None:
    """A column of that name is a choice if it holds marks, and each reading has one row."""
    name = table.find("question")
    if name is None or table.options.question or not ids:
        return name
    if table.frame.select(ids).is_duplicated().any():
        return name
    marks = _marks(table, name, strict=True)
    return name if marks is None or not marks.count() or marks.fill_null(False).all() else None


def _marks(table: Table, name: str, *, strict: bool) -> pl.Series | None:
    """Where a column is ticked, if it holds nothing but marks, yes and no, or its own name.

    An empty cell stays null. If `strict`, a few other cells are an error.
    """
    if table.frame[name].dtype.is_nested() or _NO_CHOICE.fullmatch(name_key(name)):
        return None
    cells = table.values(name).cast(pl.String).replace(MISSING, None)
    commonest = cells.drop_nulls().value_counts(sort=True, name="_count").head(50).to_series()
    found = {c: TICKED if class_key(c) == class_key(name) else mark_of(c) for c in commonest}
    is_odd = ~cells.is_in([cell for cell in found if found[cell]]).fill_null(True)
    if is_odd.sum() > strict * _ODD_SHARE * cells.count():
        return None
    if is_odd.any():
        problem = (
            f"{cells[first(is_odd)][:40]!r} in {name!r} is neither a tick nor the lack of one."
        )
        remedy = "Use 1 or 0, or remove the column if it is not a choice."
        raise table.error(problem, remedy, first(is_odd))
    return cells.is_in([cell for cell in found if found[cell] == TICKED])
