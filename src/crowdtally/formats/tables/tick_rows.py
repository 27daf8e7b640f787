"""Ticks in a row for each choice, whose `question` is the choice and whose `label` is a mark."""

from dataclasses import replace

import polars as pl

from crowdtally.data.ticks import JOINER, TICKED, UNTICKED, means_none
from crowdtally.formats import limits
from crowdtally.formats.syntax.choice_cells import as_list
from crowdtally.formats.tables.table import Table, distinct
from crowdtally.formats.tables.tick_columns import mark_of


def with_ticks_as_labels(table: Table) -> Table:
    """Where every label is a tick, a choice with an empty label or no row was left unticked."""
    frame = table.frame
    if "question" not in frame.columns or "worker" not in frame.columns:
        return table
    questions, labels = distinct(frame["question"]), distinct(frame["label"]).head(limits.CHOICES)
    if len(questions) < 2 or set(map(mark_of, labels)) != {TICKED}:
        return table
    is_tick = pl.col("label").is_not_null()
    is_needed = is_tick | ~is_tick.any().over("item", "worker")
    is_first = pl.struct("item", "worker").is_first_distinct()
    table = table.filter(frame.select(is_needed & (is_tick | is_first)).to_series())
    lists = {name: as_list([name]) for name in questions}
    ticks = pl.when(is_tick).then(pl.col("question").cast(pl.String).replace(lists))
    return replace(table, frame=table.frame.with_columns(label=ticks).drop("question"))


def without_none(table: Table) -> Table:
    """Leave out the rows for "None of these", since those of the other choices say as much."""
    asked = table.frame["question"].cast(pl.String)
    nones = [name for name in distinct(asked) if means_none(name.rpartition(JOINER)[2])]
    return table.filter(~asked.is_in(nones))


def is_exported(table: Table) -> bool:
    """Whether choices are `question: choice` with 1 and 0, beside questions that are whole."""
    is_choice = table.frame["question"].cast(pl.String).str.contains(JOINER, literal=True)
    labels = set(distinct(table.frame["label"].filter(is_choice)))
    return labels == {TICKED, UNTICKED} and not is_choice.all()


def answered_by_choice(table: Table) -> set[str]:
    """The questions that take one yes or no in a reading, as a choice of its own does."""
    frame = table.frame
    if "question" not in frame.columns:
        return set()
    meanings = {label: mark_of(label) for label in distinct(frame["label"]).head(limits.CLASSES)}
    meaning = (
        pl.col("label")
        .cast(pl.String)
        .replace_strict(meanings, default=None, return_dtype=pl.String)
    )
    ids = [name for name in ("item", "worker") if name in frame.columns]
    questions = (
        frame.drop_nulls("label")
        .with_columns(label=meaning)
        .filter(pl.col("label").is_not_null().all().over("question"))
        .group_by(pl.col("question").cast(pl.String))
        .agg(
            has_no=(pl.col("label") == UNTICKED).any(),
            # Somebody may change their mind, but many who say both are ticking numbered choices.
            is_one=10 * pl.struct(ids).n_unique() > 9 * pl.struct(*ids, "label").n_unique(),
        )
        .filter("is_one")
    )
    return set(questions["question"]) if questions["has_no"].any() else set()


def as_ones_and_zeros(table: Table) -> Table:
    spelled = {label: mark_of(label) for label in distinct(table.frame["label"])}
    if all(old == new for old, new in spelled.items()):
        return table
    frame = table.frame.with_columns(pl.col("label").cast(pl.String).replace(spelled))
    chances = {f"p_{old}": f"p_{new}" for new, old in {v: k for k, v in spelled.items()}.items()}
    return replace(table, frame=frame.rename(chances, strict=False))
