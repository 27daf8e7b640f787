"""The choices that each reading of one question ticks, from rows, lists, or a column for each."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

import polars as pl

from crowdtally import notices
from crowdtally.data.classes import class_key
from crowdtally.data.ticks import TICKED, UNTICKED, means_none, one_or_zero
from crowdtally.formats import limits
from crowdtally.formats.oddities import usual_spellings
from crowdtally.formats.recoding import recoded
from crowdtally.formats.syntax.choice_cells import NO_SEPARATOR, as_list, listed, split_cells
from crowdtally.formats.tables.columns import name_key
from crowdtally.formats.tables.free_text import refuse_free_text
from crowdtally.formats.tables.table import MISSING, Table, first

READING = "_reading"
"""A column that has, for each row, the number of the first row of its reading."""

_SEPARATORS = (";", "\n", ",")
_REMARKS = re.compile(r"notes?|comments?|remarks?")
_ODD_SHARE = 0.3
"""A column with more cells than this that say neither yes nor no is not a choice."""
_MARKS = ("x", "✓", "✔", "on", "checked", "ticked", "selected")
_GAPS = ("off", "unchecked", "unticked", "not selected", *map(class_key, MISSING))


def ticks_in(rows: pl.DataFrame, table: Table, known: Sequence[str] = ()) -> pl.DataFrame:
    """A row for each tick, and one with a null label for each reading that has none.

    Args:
        rows: The `READING` and `label` of one question's rows.
        table: Where they came from.
        known: Choices that are never split, and whose spelling is taken.
    """
    counts = rows["label"].drop_nulls().value_counts()
    uses = dict(counts.sort("count", "label", descending=[True, False]).rows())
    cells = _split(list(uses), rows, table, known)
    _report_conflicts(rows, cells, table)
    spelled = _spellings(cells, uses, table, known)
    meanings = [(cell, spelled[name]) for cell, names in cells.items() for name in names]
    choices = pl.DataFrame(meanings, {"label": pl.String, "choice": pl.String}, orient="row")
    ticks = rows.join(choices, on="label", how="left").select(READING, label="choice").unique()
    return ticks.filter(pl.col("label").is_not_null() | (pl.len().over(READING) == 1))


def with_label_column(table: Table) -> Table:
    """Where a table has no labels but a column for each choice, list each row's ticks."""
    if table.has("label") or table.options.label:
        return table
    ids = {table.find(role) for role in ("item", "worker", "question")}
    marks = {name: _marks(table, name) for name in table.frame.columns if name not in ids}
    boxes = {name: column for name, column in marks.items() if column is not None}
    if len(boxes) < 2:
        return table
    ticked = pl.concat_list(pl.when(column).then(pl.lit(name)) for name, column in boxes.items())
    cells = pl.select(ticked.list.drop_nulls()).to_series().to_list()
    names, unused = list(boxes), [name for name in marks if name not in boxes]
    notices.warn(
        f"Read {len(names):,} columns as choices, from {names[0]!r} to {names[-1]!r}"
        + (f"; not {', '.join(map(repr, unused[:8]))}." if unused else "."),
        table.source,
    )
    labels = pl.Series("label", [as_list(cell) if cell else None for cell in cells], pl.String)
    return replace(table, frame=table.frame.drop(names).with_columns(labels))


def _marks(table: Table, name: str) -> pl.Series | None:
    """Where a column is ticked, if it holds nothing but marks, yes and no, or its own name."""
    if table.frame[name].dtype.is_nested() or _REMARKS.fullmatch(name_key(name)):
        return None
    cells = table.values(name).cast(pl.String)
    meanings = dict.fromkeys((*_MARKS, class_key(name)), TICKED) | dict.fromkeys(_GAPS, UNTICKED)
    commonest = cells.drop_nulls().value_counts(sort=True, name="_count").head(50).to_series()
    found = {cell: meanings.get(class_key(cell)) or one_or_zero(cell) for cell in commonest}
    is_odd = ~cells.is_in([cell for cell in found if found[cell]]).fill_null(True)
    if is_odd.sum() > _ODD_SHARE * cells.count():
        return None
    if is_odd.any():
        problem = (
            f"{cells[first(is_odd)][:40]!r} in {name!r} is neither a tick nor the lack of one."
        )
        remedy = "Use 1 or 0, or remove the column if it is not a choice."
        raise table.error(problem, remedy, first(is_odd))
    return cells.is_in([cell for cell in found if found[cell] == TICKED]).fill_null(False)


def _split(
    written: list[str], rows: pl.DataFrame, table: Table, known: Sequence[str]
) -> dict[str, list[str]]:
    """The choices in each different cell. The commonest come first."""
    separator = table.options.choice_separator
    whole = [*known, *(old for old in table.options.recode if not old.isalnum())]
    if len(written) > limits.CLASSES:  # Prose is refused before all of it is split.
        sample = split_cells(written[: 2 * limits.CLASSES], separator, whole).choices
        if len({name for names in sample.values() for name in names}) > limits.CLASSES:
            refuse_free_text(replace(table, frame=rows.select("label")))
    cells, doubt = split_cells(written, separator, whole)
    if rows[READING].is_unique().all():
        usual = (mark for mark in _SEPARATORS if any(mark in cell for cell in written))
        mark = doubt[1] if doubt else next(usual, None)
        is_only = "question" not in table.frame.columns or table.frame["question"].n_unique() == 1
        is_sure = is_only and not (known or separator or any(each[1:] for each in cells.values()))
        if mark and is_sure:  # Nothing else in the file could be several ticks.
            cells = split_cells(written, mark, whole).choices
        elif doubt:
            remedy = "If it is several, use --choice-separator."
            notices.warn(f"{doubt[0][:60]!r} is read as one choice. {remedy}", table.source)
    cut = next((cell for cell, names in cells.items() if names[1:] and not listed(cell)), None)
    if cut and not (known or separator):
        notices.warn(
            f"{cut[:60]!r} is read as {len(cells[cut])} ticks. If it is one choice, use "
            f"--choice-separator {NO_SEPARATOR}.",
            table.source,
        )
    return cells


def _spellings(
    cells: Mapping[str, list[str]], uses: Mapping[str, int], table: Table, known: Sequence[str]
) -> dict[str, str | None]:
    """What each name is to be called. One that says none, or is left out, becomes None."""
    written = {name for names in cells.values() for name in names}
    new = recoded(written, table.options.recode, table.source, companion=True)
    counts = Counter[str]()
    for cell, names in cells.items():
        counts.update({new[name]: uses[cell] for name in names if not means_none(new[name])})
    del counts[""]
    theirs = {class_key(name): name for name in known}
    usual = usual_spellings(counts, "choice", table.source)
    return {name: theirs.get(class_key(new[name]), usual.get(new[name])) for name in written}


def _report_conflicts(rows: pl.DataFrame, cells: Mapping[str, list[str]], table: Table) -> None:
    """Say where the rows of one reading do not simply add up."""
    nones = [cell for cell, names in cells.items() if any(map(means_none, names)) or not names]
    ticks = [cell for cell, names in cells.items() if not all(map(means_none, names))]
    lists = [cell for cell, names in cells.items() if names[1:]]
    label = pl.col("label")
    marked = rows.with_columns(
        none=label.is_null() | label.is_in(nones),
        tick=label.is_in(ticks),
        several=label.is_in(lists),
    )
    readings = marked.group_by(READING).agg(
        both=pl.col("none").any() & pl.col("tick").any(),
        again=(label.n_unique() < pl.len()) | (pl.col("several").any() & (pl.len() > 1)),
    )
    meanings = {
        "both": "Readings that say none and yet have ticks, which are kept",
        "again": "Readings that seem to be there twice, and count once with all their ticks",
    }
    for name, meaning in meanings.items():
        if len(found := readings.filter(name)[READING].sort()):
            message = f"{meaning}: {len(found):,}, the first on line {table.line(found[0])}."
            notices.warn(message, table.source)
