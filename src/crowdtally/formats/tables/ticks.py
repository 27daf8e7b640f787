"""From readings that tick any number of choices, to a row for each reading and choice."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from crowdtally import notices
from crowdtally.data.classes import class_key, class_order
from crowdtally.data.ticks import TICKED, UNTICKED, choice_question, one_or_zero, parent_of
from crowdtally.formats import limits
from crowdtally.formats.recoding import recoded
from crowdtally.formats.syntax.choice_cells import split_cells
from crowdtally.formats.tables.choices import recoded_labels
from crowdtally.formats.tables.table import Table, distinct
from crowdtally.formats.tables.tick_cells import READING, ticks_in
from crowdtally.formats.tables.tick_columns import mark_of
from crowdtally.formats.tables.tick_rows import (
    answered_by_choice,
    as_ones_and_zeros,
    is_exported,
    with_ticks_as_labels,
    without_none,
)

_ROW = "_row"
_IDS = ("item", "worker")


def label_ticks(table: Table, *, row_each: bool = False) -> Table:
    """Give each choice a question of its own, labelled 1 or 0 in every reading.

    Args:
        table: `item`, `label`, and perhaps `worker` and `question`.
        row_each: A row is a whole reading, even if its worker has another for that item.
    """
    if table.frame.is_empty():
        return table
    table = table if row_each else with_ticks_as_labels(table)
    answered = answered_by_choice(table)
    parts = {q: rows for q, rows in _by_question(table, row_each).items() if q not in answered}
    ticks = {question: ticks_in(rows, table) for question, rows in parts.items()}
    several = [question for question, rows in ticks.items() if not _has_one_each(rows)]
    if answered and not several:
        if is_exported(table):
            return recoded_labels(table)
        if not ticks:
            return as_ones_and_zeros(without_none(table))
        message = "These questions have labels other than 1 and 0, so they are kept whole"
        notices.warn(f"{message}: {_some([*ticks])}.", table.source)
        return recoded_labels(table)
    _report_unused_names(table)
    if not several:
        notices.warn("No reading has several ticks, or none. Is `--multiple` meant?", table.source)
    elif kept := sorted({*ticks, *answered} - {*several}):
        message = "These questions have one choice in every reading, so they are kept whole"
        notices.warn(f"{message}: {_some(kept)}.", table.source)
    choices = {name: _choices(name, ticks[name], table) for name in several or ticks}
    if not any(choices.values()):
        raise table.error("Nobody ticked anything.", "Give a row for each tick.")
    for name in several:
        _report_marks(ticks[name], choices[name], table)
    if answered:
        ticks |= {q: _whole(r, table) for q, r in _by_question(table).items() if q in answered}
    return _stacked(table, ticks, choices)


def gold_ticks(table: Table, questions: Collection[str]) -> Table:
    """The same for gold, in which an item has no tick but those that are listed for it.

    Args:
        table: `item`, `label`, and perhaps `question`.
        questions: Those that the workers' labels became.
    """
    parts = _by_question(table)
    is_alike = len({bool(parent_of(name)) for name in questions}) == 1  # None was kept whole.
    if is_alike and len(answered_by_choice(table)) == len(parts):
        return as_ones_and_zeros(table)
    ticks, choices = {}, {}
    for question, rows in parts.items():
        parent = _parent(question, rows, questions, is_only=len(parts) == 1)
        if parent is None:
            ticks[question] = _whole(rows, table)
            continue
        prefix = choice_question(parent, "")
        known = [name.removeprefix(prefix) for name in questions if name.startswith(prefix)]
        ticks[parent] = ticks_in(rows, table, known)
        named = _choices(parent, ticks[parent], table)
        if named and set(named).isdisjoint(known):
            problem = f"No tick here ({_some(named)}) is one of the choices ({_some(known)})."
            raise table.error(problem, "Spell them alike, or name each row's question.")
        if table.options.empty == "auto" and (blanks := rows["label"].null_count()):
            message = f"Items with an empty label, which says that no choice applies: {blanks:,}."
            notices.warn(f"{message} If they are unchecked, use --empty unread.", table.source)
        choices[parent] = sorted({*known, *named}, key=class_order)
    return _stacked(table, ticks, choices)


def lists_questions(gold: Table, questions: Collection[str]) -> bool:
    """Whether a table has no questions, but labels that name these, as it would list ticks."""
    if "question" in gold.frame.columns or len(questions) < 2:
        return False
    cells = split_cells(distinct(gold.frame["label"]).head(limits.CLASSES), whole=questions).choices
    named = {class_key(name) for names in cells.values() for name in names if not one_or_zero(name)}
    return not named.isdisjoint(map(class_key, questions))


def _by_question(table: Table, row_each: bool = False) -> dict[str, pl.DataFrame]:
    """Each question's rows, with the reading that each belongs to."""
    frame = table.frame
    asked = pl.col("question").cast(pl.String) if "question" in frame.columns else pl.lit("")
    keys = [name for name in (*_IDS, "question") if name in frame.columns]
    reading = pl.col(_ROW) if row_each else pl.min(_ROW).over(keys)
    rows = frame.with_row_index(_ROW).select(
        _ROW, reading.alias(READING), pl.col("label").cast(pl.String), question=asked
    )
    if table.options.empty == "unread":
        rows = rows.drop_nulls("label")
    parts = rows.partition_by("question", as_dict=True)
    return {str(name): parts[name,] for (name,) in sorted(parts)}


def _report_unused_names(table: Table) -> None:
    """Warn of what `--recode` names in vain, once for all the questions."""
    if table.options.recode:
        cells = distinct(table.frame["label"])
        parts = split_cells(cells, table.options.choice_separator, table.options.recode).choices
        names = {name for names in parts.values() for name in names}
        recoded(names, table.options.recode, table.source, companion=table.companion)


def _report_marks(ticks: pl.DataFrame, choices: Sequence[str], table: Table) -> None:
    """Warn where the rows or lists seem to hold every choice, ticked or not."""
    readings = ticks[READING].n_unique()
    if len(choices) < 2 or readings < 2:
        return
    if all(map(mark_of, choices)):
        problem = f"The choices are read as {_some(choices)}, which look like marks and not names"
    elif ticks["label"].count() == readings * len(choices):
        problem = "Every reading ticks every choice"
    else:
        return
    notices.warn(
        f"{problem}. If each row says whether one choice applies, name the choice's column with "
        "--question-column, and the mark's with --label-column.",
        table.source,
    )


def _whole(rows: pl.DataFrame, table: Table) -> pl.DataFrame:
    """The rows of a question that takes one choice."""
    own = replace(table, frame=rows.select(pl.col(_ROW).alias(READING), "label"), companion=True)
    return recoded_labels(own).frame


def _has_one_each(ticks: pl.DataFrame) -> bool:
    return ticks[READING].is_unique().all() and not ticks["label"].has_nulls()


def _choices(question: str, ticks: pl.DataFrame, table: Table) -> list[str]:
    choices = distinct(ticks["label"])
    if len(choices) > limits.CHOICES:
        whose = f"Question {question!r} has" if question else "These labels have"
        raise table.error(
            f"{whose} {len(choices):,} choices to tick, and the limit is {limits.CHOICES}.",
            "If the column is free text, name the right one with --label-column. Otherwise join "
            "rare choices with --recode OLD=NEW, or leave them out with --recode OLD=.",
        )
    return sorted(choices, key=class_order)


def _parent(
    question: str, rows: pl.DataFrame, questions: Collection[str], *, is_only: bool
) -> str | None:
    """How the names of the choices that these rows of gold list begin, if they list any."""
    parents = set(map(parent_of, questions))
    prefix = choice_question(question, "")
    if question and any(name.startswith(prefix) for name in questions):
        return question
    if question in questions or not is_only:
        return None
    if len(parents) > 1:
        return None if question else ""
    (parent,) = parents
    is_spelled_out = rows["label"].str.contains(choice_question(parent, ""), literal=True).any()
    return "" if is_spelled_out else parent


def _stacked(
    table: Table, ticks: Mapping[str, pl.DataFrame], choices: Mapping[str, list[str]]
) -> Table:
    """One table, in which the questions that have `choices` are spread over them."""
    size = sum(ticks[name][READING].n_unique() * len(each) for name, each in choices.items())
    if size > limits.SHEET_CELLS:
        raise table.error(
            f"Readings times choices come to {size:,}, and the limit is {limits.SHEET_CELLS:,}.",
            "Split the file, or leave out rare choices with --recode NAME=.",
        )
    schema = pl.Schema(
        {READING: pl.UInt32(), "label": pl.Categorical(), "question": pl.Categorical()}
    )
    parts = [
        _spread(name, rows, choices[name])
        if name in choices
        else rows.with_columns(question=pl.lit(name)).sort(READING)
        for name, rows in ticks.items()
    ]
    cells = pl.concat([pl.DataFrame(schema=schema), *(part.cast(schema) for part in parts)])
    ids = table.frame.select(name for name in _IDS if name in table.frame.columns)
    ids = ids.with_columns(pl.col(pl.String).cast(pl.Categorical))  # Each is repeated many times.
    lines = cells[READING] + 1 if table.lines is None else table.lines.gather(cells[READING])
    return replace(table, frame=ids[cells[READING]].hstack(cells.drop(READING)), lines=lines)


def _spread(question: str, ticks: pl.DataFrame, choices: Sequence[str]) -> pl.DataFrame:
    readings, reading = np.unique(ticks[READING].to_numpy(), return_inverse=True)
    places = {name: place for place, name in enumerate(choices)}
    choice = ticks["label"].replace_strict(places, default=-1, return_dtype=pl.Int32).to_numpy()
    is_ticked = np.zeros((len(choices), len(readings)), np.uint8)
    is_ticked[choice[choice >= 0], reading[choice >= 0]] = 1
    names = pl.Series([choice_question(question, each) for each in choices], dtype=pl.Categorical)
    return pl.DataFrame(
        {
            READING: np.tile(readings, len(choices)),
            "label": pl.Series([UNTICKED, TICKED], dtype=pl.Categorical).gather(is_ticked.ravel()),
            "question": names.gather(np.arange(len(names), dtype=np.uint32).repeat(len(readings))),
        }
    )


def _some(names: Sequence[str]) -> str:
    return ", ".join(repr(name[:40]) for name in names[:6]) + ", …" * (len(names) > 6)
