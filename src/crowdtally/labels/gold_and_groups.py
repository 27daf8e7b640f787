"""Validating the frames that come beside the labels: gold, groups and item features."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from crowdtally.data.classes import class_key
from crowdtally.data.codes import Codes, encode, extend, locate
from crowdtally.data.dois import with_known_dois
from crowdtally.data.frames import Frame, as_text, to_polars
from crowdtally.data.groups import model_names
from crowdtally.errors import InputError
from crowdtally.labels.columns import blank_cells, coded_ids, filled, named_columns, one_row_each
from crowdtally.labels.table import NO_GROUP, LabelTable, QuestionLabels
from crowdtally.notices import warn


def gold_by_question(gold: Frame | None, questions: list[str]) -> dict[str, pl.DataFrame]:
    """Return the `item` and `label`, as text, of each question's gold."""
    rows = pl.DataFrame(schema={"item": pl.String, "label": pl.String})
    if gold is not None:
        rows = filled(named_columns(gold, "gold", "item", "label"), "label")
        coded_ids(rows, "item", "gold")
    named = "question" in rows.columns and not blank_cells(rows["question"]).all()
    if not named or (questions == [""] and rows["question"].n_unique() == 1):
        if len(questions) > 1 and not rows.is_empty():
            raise InputError(
                "The labels have several questions, and the gold does not say which it answers.",
                "Add a question column.",
                source="gold",
            )
        return dict.fromkeys(questions, rows)
    coded_ids(rows, "question", "gold")
    if strays := sorted(set(rows["question"]) - set(questions)):
        warn(f"Gold for questions that nobody answered was left out: {_some(strays)}.")
    return {name: rows.filter(pl.col("question") == name) for name in questions}


def with_gold(question: QuestionLabels, gold: pl.DataFrame) -> QuestionLabels:
    """Fix the classes of the question's gold items."""
    if gold.is_empty():
        return question
    places = {class_key(name): index for index, name in enumerate(question.classes)}
    spellings = {label: places[class_key(label)] for label in gold["label"].unique()}
    ids = with_known_dois(gold["item"], question.items)
    gold = gold.select(ids, pl.col("label").replace_strict(spellings))
    gold = one_row_each(gold, "item", "gold", "has two different gold labels")
    rows = locate(gold["item"], question.items)
    if (unknown := rows < 0).any():
        strays = gold["item"].filter(unknown).to_list()
        warn(f"Gold for items that nobody labelled was left out: {_some(strays)}.")
    classes = question.gold.copy()
    classes[rows[~unknown]] = gold["label"].to_numpy()[~unknown]
    return replace(question, gold=classes)


def memberships(
    groups: Frame | None, workers: pl.Series, earlier: LabelTable
) -> tuple[tuple[str, ...], Codes]:
    """Return the groups' names and each worker's group. New groups follow the known ones."""
    member = np.full(len(workers), NO_GROUP, dtype=object)
    member[: len(earlier.workers)] = np.array(earlier.groups, dtype=object)[earlier.worker_groups]
    if groups is not None:
        rows = named_columns(groups, "groups", "worker", "group").select("worker", "group")
        listed, rows = as_text(rows["worker"]).implode(), filled(rows, "group")
        remedy = "Give each worker one group."
        rows = one_row_each(rows, "worker", "groups", "is in two groups", remedy)
        places = locate(rows["worker"], workers)
        member[places[places >= 0]] = rows["group"].to_numpy()[places >= 0]
        ungrouped = workers.filter(member == NO_GROUP)
        if lost := ungrouped.filter(~ungrouped.is_in(listed)).to_list():
            warn(f"Workers with no group form a group of their own: {_some(lost)}.")
    coded = encode(pl.Series(member.tolist(), dtype=pl.String))
    names, places = extend(pl.Series(earlier.groups, dtype=pl.String), coded.names)
    return tuple(names), places[coded.codes]


def models_among(groups: Frame | None) -> frozenset[str]:
    """The workers that the groups mark as models."""
    if groups is None:
        return frozenset()
    rows = to_polars(groups, "groups", keep={"worker", "group", "model"})
    return frozenset(model_names(pl.DataFrame([as_text(column) for column in rows])))


def checked_features(items: Frame) -> pl.DataFrame:
    """Validate a frame of items: `item` as text, sorted, and every other column as text."""
    table = to_polars(items, "items")
    if "item" not in table.columns and "task" in table.columns:
        table = table.rename({"task": "item"})
    if "item" not in table.columns or table.width < 2:
        raise InputError(
            "The items need an `item` column and at least one other.",
            "Add columns of numbers or text, such as a title and an abstract.",
            source="items",
        )
    if nested := [name for name, dtype in table.schema.items() if dtype.is_nested()]:
        raise InputError(
            f"The column {nested[0]!r} holds lists.",
            "Give each number a column of its own.",
            source="items",
        )
    table = pl.DataFrame([as_text(column) for column in table])
    if table["item"].has_nulls():
        raise InputError("A row has no item.", "Fill it in, or remove the row.", source="items")
    return one_row_each(table, "item", "items", "has two different rows")


def _some(names: Sequence[str]) -> str:
    shown = ", ".join(map(repr, names[:3]))
    return shown if len(names) <= 3 else f"{shown} and {len(names) - 3:,} more"
