"""The choices that each reading of one question ticks, from a row for each, or from lists."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

import polars as pl

from crowdtally import notices
from crowdtally.data.classes import class_key
from crowdtally.data.ticks import means_none
from crowdtally.formats import limits
from crowdtally.formats.oddities import usual_spellings
from crowdtally.formats.recoding import recoded
from crowdtally.formats.syntax.choice_cells import NO_SEPARATOR, listed, split_cells
from crowdtally.formats.syntax.cut_choices import rejoined
from crowdtally.formats.tables.free_text import refuse_free_text
from crowdtally.formats.tables.table import Table

READING = "_reading"
"""A column that has, for each row, the number of the first row of its reading."""

_SEPARATORS = (";", "\n", ",")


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
        if is_sure and not mark:
            _ask_about_other_marks(written, table)
        elif is_sure:  # Nothing else in the file could be several ticks.
            cells = split_cells(written, mark, whole).choices
        elif doubt:
            remedy = "If it is several, use --choice-separator."
            notices.warn(f"{doubt[0][:60]!r} is read as one choice. {remedy}", table.source)
    if not known:
        cells |= _mended({cell: cells[cell] for cell in cells if listed(cell) is None}, table)
    cut = next((cell for cell, names in cells.items() if names[1:] and not listed(cell)), None)
    if cut and not (known or separator):
        notices.warn(
            f"{cut[:60]!r} is read as {len(cells[cut])} ticks. If it is one choice, use "
            f"--choice-separator {NO_SEPARATOR}.",
            table.source,
        )
    return cells


def _mended(cells: dict[str, list[str]], table: Table) -> dict[str, list[str]]:
    """The same cells, with each choice whole whose name holds the separator."""
    if table.options.choice_separator:
        return cells
    mended = rejoined(cells)
    if name := next((n for cell in cells for n in mended[cell] if n not in cells[cell]), None):
        remedy = "If it is several, use --choice-separator."
        notices.warn(f"{name[:60]!r} is read as one choice. {remedy}", table.source)
    return mended


def _ask_about_other_marks(written: list[str], table: Table) -> None:
    """Warn of a cell that is two other cells with something between them."""
    names = [cell for cell in written[: limits.CHOICES] if listed(cell) is None]
    for cell in names:
        rests = (cell.removeprefix(name) for name in names if cell.startswith(name))
        marks = (rest.removesuffix(name) for rest in rests for name in names if rest.endswith(name))
        if mark := next((mark for mark in marks if re.fullmatch(r"\W+|_", mark)), None):
            remedy = f"If it is several, use --choice-separator {mark!r}."
            notices.warn(f"{cell[:60]!r} is read as one choice. {remedy}", table.source)
            return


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
