"""From a caller's frames of labels, gold and groups to one validated `LabelTable`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Literal, get_args

import numpy as np
import polars as pl
from scipy import sparse

from crowdtally.data.codes import Codebook, Coded, Codes, codebook, extend
from crowdtally.data.frames import Frame
from crowdtally.data.model_limits import check_class_count, check_question_count, check_size
from crowdtally.data.ticks import TICKED, UNTICKED, tick_questions, warn_if_ticks
from crowdtally.errors import InputError
from crowdtally.labels.candidates import (
    gold_as_ranks,
    labels_as_ranks,
    of_items,
    rank_classes,
    with_earlier,
)
from crowdtally.labels.classes import (
    Label,
    Positive,
    check_positive,
    positive_class,
    settle_classes,
)
from crowdtally.labels.columns import (
    blank_cells,
    coded_ids,
    missing_id,
    named_columns,
)
from crowdtally.labels.gold_and_groups import (
    checked_features,
    gold_by_question,
    memberships,
    models_among,
    with_gold,
)
from crowdtally.labels.table import KEPT_DTYPES, NO_GOLD, LabelTable, QuestionLabels
from crowdtally.notices import warn

Repeats = Literal["all", "share"]
Classes = Sequence[Label] | Mapping[str, Sequence[Label]]


def build_table(
    labels: Frame,
    *,
    gold: Frame | None = None,
    groups: Frame | None = None,
    positive: Positive | None = None,
    classes: Classes | None = None,
    repeats: Repeats = "all",
    items: Frame | None = None,
    earlier: LabelTable | None = None,
    adding: bool = False,
    multiple: bool = False,
    named_ticks: bool = False,
    candidates: pl.DataFrame | None = None,
) -> LabelTable:
    """Validate and code a table of labels. Most arguments are those of `LabelModel.fit`.

    Args:
        earlier: A table whose workers and items keep their codes. An item that `labels`
            names again loses its earlier labels, unless `adding`.
        adding: Add the labels to `earlier`'s.
        multiple: Questions that take 1 and 0 are choices to tick, whatever their names.
        named_ticks: They are if they are named `question: choice`.
        candidates: Each item's own choices, as `read_candidates` gives them.
    """
    features = None if items is None else checked_features(items)
    check_setting("repeats", repeats, Repeats)
    # Who copies whom is for a model to say, of the table as it will be.
    earlier = earlier.with_copy_sets(np.arange(0)) if earlier else LabelTable()
    unread = pl.Series(dtype=pl.String) if features is None else features["item"]
    rows, empty = _answered(named_columns(labels, "labels", "item", "worker", "label"))
    if (candidates := with_earlier(candidates, earlier)) is not None:
        rows, classes = labels_as_ranks(rows, candidates), rank_classes(candidates)
    item, worker, label = (coded_ids(rows, name, "labels") for name in ("item", "worker", "label"))
    workers = extend(earlier.workers, worker.names)
    asked = _questions(rows)
    golds = gold_by_question(gold, asked.names.to_list())
    if candidates is not None:
        golds = {name: gold_as_ranks(each, candidates) for name, each in golds.items()}
    declared = _classes_by_question(classes, asked.names.to_list())

    questions = {question.name: question for question in earlier.questions}
    repeated = 0
    if not adding:
        questions = {
            name: replace(old, history=np.ones_like(old.history)) for name, old in questions.items()
        }
    parts = dict(zip(asked.names, asked.rows_of_each(), strict=True))
    ticks = []
    if multiple or named_ticks or earlier.ticks:
        given_to = {name: label.subset(mine).names for name, mine in parts.items()}
        ticks = tick_questions(given_to, multiple=multiple)
    worker = worker._replace(places=workers.codes[worker.places])
    declared |= dict.fromkeys(ticks, (UNTICKED, TICKED))
    for name in asked.names:
        old = questions.get(name) or QuestionLabels.empty(name)
        given = label.subset(mine := parts.pop(name))
        check_class_count(given.names, name, "labels")
        names, codes = settle_classes(old, given, declared.get(name, ()), golds[name]["label"])
        check_size(len(workers.names), len(names), name, "labels")
        wider = _widened(old, len(workers.names), names)
        wider = replace(wider, positive=positive_class(wider, positive, codes))
        columns = worker.codes(mine) * len(names) + codes
        del given, codes
        question, repeats_here = _add_labels(
            wider, item.subset(mine), columns, unread, repeats, adding
        )
        question = replace(
            question,
            is_tick=question.classes == (UNTICKED, TICKED) and (old.is_tick or name in ticks),
            candidates=None if candidates is None else of_items(candidates, question.items),
        )
        questions[name] = with_gold(question, golds[name])
        repeated += repeats_here

    check_positive(positive, {name: question.classes for name, question in questions.items()})
    _warn_of_counts(repeated, empty, repeats)
    if repeated and not (multiple or earlier.questions):
        different = sum(question.counts.nnz for question in questions.values())
        warn_if_ticks(rows.height - repeated, different, rows.height)
    return LabelTable(
        workers.names,
        *memberships(groups, workers.names, earlier),
        tuple(_widened(q, len(workers.names), q.classes) for q in questions.values()),
        repeated + (earlier.repeated if adding else 0),
        empty + (earlier.empty if adding else 0),
        {name: dtype for name, dtype in rows.schema.items() if dtype in KEPT_DTYPES},
        features,
        only_added=adding and gold is None,
        models=earlier.models | models_among(groups),
    )


def check_setting(setting: str, value: str, literal: object) -> None:
    """Refuse a value that is not one of a `Literal` type's."""
    if value not in (choices := get_args(literal)):
        raise InputError(f"`{setting}` is {value!r}.", f"Choose from {', '.join(choices)}.")


def _answered(rows: pl.DataFrame) -> tuple[pl.DataFrame, int]:
    blank = blank_cells(rows["label"])
    if blank.all():
        raise InputError(
            "There are no labels.", "Give rows with an item, a worker and a label.", source="labels"
        )
    for name in ("item", "worker"):
        if rows[name].has_nulls() and (lost := rows[name].is_null() & ~blank).any():
            raise missing_id(name, "labels", lost)
    empty = int(blank.sum())
    return (rows.filter(~blank) if empty else rows), empty


def _questions(rows: pl.DataFrame) -> Codebook:
    if "question" not in rows.columns or blank_cells(rows["question"]).all():
        return codebook(pl.Series([""]))
    asked = coded_ids(rows, "question", "labels")
    check_question_count(asked.names, "labels")
    return asked


def _widened(question: QuestionLabels, workers: int, classes: Sequence[str]) -> QuestionLabels:
    """Make room for more workers and classes, which always follow the known ones."""
    counts, before, after = question.counts, len(question.classes), len(classes)
    if counts.shape[1] == workers * after and before == after:
        return question
    columns = counts.indices
    if before not in (0, after):
        columns = columns // before * after + columns % before
    shape = (counts.shape[0], workers * after)
    counts = sparse.csr_array((counts.data, columns, counts.indptr), shape=shape)
    shift = question.prior_shift if before == after else None
    return replace(question, classes=tuple(classes), counts=counts, prior_shift=shift)


def _add_labels(
    old: QuestionLabels,
    item: Coded,
    columns: Codes,
    unread: pl.Series,
    repeats: Repeats,
    adding: bool,
) -> tuple[QuestionLabels, int]:
    """Return the question with these labels in it, and how many of them were repeats."""
    items, places = extend(old.items, item.names)
    items, unread_places = extend(items, unread) if len(unread) else (items, places[:0])
    shape, added = (len(items), old.counts.shape[1]), len(items) - len(old.items)
    counts = _counted(places, item.codes, columns, shape)
    history = np.pad(old.history, (0, added))
    history[places] = history[unread_places] = False
    kept_pairs = 0
    if old.counts.nnz:
        indptr = np.pad(old.counts.indptr, (0, added), mode="edge")
        kept = sparse.csr_array((old.counts.data, old.counts.indices, indptr), shape=shape)
        if adding:
            kept_pairs = int(_first_answers(kept[places], len(old.classes)).sum())
        else:
            stays = np.ones(len(items))
            stays[places] = 0
            kept = sparse.diags_array(stays) @ kept
            kept.sort_indices()
        counts = counts + kept
    touched = counts[places] if old.counts.nnz else counts
    repeated = len(columns) + kept_pairs - int(_first_answers(touched, len(old.classes)).sum())
    if repeated and repeats == "share":
        pair = np.cumsum(_first_answers(counts, len(old.classes))) - 1
        counts.data = counts.data / np.bincount(pair, counts.data)[pair]
    gold = np.pad(old.gold, (0, added), constant_values=NO_GOLD)
    if not adding:
        gold[places] = NO_GOLD
    shift = None if old.prior_shift is None else np.pad(old.prior_shift, ((0, added), (0, 0)))
    question = replace(
        old, items=items, counts=counts, gold=gold, history=history, prior_shift=shift
    )
    return question, repeated


def _counted(
    places: Codes, items: Codes, columns: Codes, shape: tuple[int, int]
) -> sparse.csr_array:
    """How often each item's place has each column. If once at most, the counts take no memory."""
    width = (np.int32 if shape[0] * shape[1] < 2**31 else np.int64)(shape[1])
    keys = (places * width)[items]
    keys += columns
    keys.sort()
    counts = np.broadcast_to(1.0, len(keys))
    if (again := keys[1:] == keys[:-1]).any():
        firsts = np.flatnonzero(np.append(True, ~again))
        keys, counts = keys[firsts], np.diff(firsts, append=len(keys)).astype(float)
    bounds = np.searchsorted(keys, np.arange(shape[0] + 1, dtype=keys.dtype) * width)
    keys %= width
    return sparse.csr_array((counts, keys.astype(np.int32), bounds.astype(np.int32)), shape)


def _first_answers(counts: sparse.csr_array, classes: int) -> np.ndarray:
    """Mark each stored entry that is its worker's first in its row."""
    worker = counts.indices // classes
    first = np.ones(counts.nnz + 1, dtype=bool)
    first[1:-1] = worker[1:] != worker[:-1]
    first[counts.indptr] = True
    return first[:-1]


def _warn_of_counts(repeated: int, empty: int, repeats: Repeats) -> None:
    if empty:
        warn(f"Rows with no label were left out: {empty:,}.")
    if repeated:
        rule = {
            "all": "Every one of them counts; `--repeats share` gives each worker one vote.",
            "share": "A worker's answers on an item share one vote.",
        }[repeats]
        warn(f"Labels from a worker who had already answered that item: {repeated:,}. {rule}")


def _classes_by_question(classes: Classes | None, questions: list[str]) -> dict[str, Sequence[str]]:
    if isinstance(classes, Mapping):
        return {str(name): tuple(map(str, labels)) for name, labels in classes.items()}
    return dict.fromkeys(questions, tuple(map(str, classes or ())))
