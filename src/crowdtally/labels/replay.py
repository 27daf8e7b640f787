"""A finished table of labels, as a recording that can be replayed."""

from functools import partial
from typing import Any

import numpy as np
import polars as pl

from crowdtally import notices
from crowdtally.adaptive.policy import Policy
from crowdtally.adaptive.replay import Recording, Refit, quietly
from crowdtally.data.frames import Frame
from crowdtally.errors import InputError
from crowdtally.files import StrPath
from crowdtally.formats.labels import read_gold_for, read_groups, read_labels
from crowdtally.formats.options import DETECT, TableOptions
from crowdtally.labels.aggregate import aggregate_labels
from crowdtally.labels.branches.finding import find_branches
from crowdtally.labels.branches.following import followed
from crowdtally.labels.inputs import build_table
from crowdtally.labels.policy import reading_values
from crowdtally.labels.result import LabelResult
from crowdtally.labels.scoring import score_labels
from crowdtally.maths.arrays import Ints

_ANSWER = ("item", "question", "label")


class LabelRecording(Recording):
    """Each label costs its worker's price, and a reading is all of a worker's on one item.

    Every fit is told the `gold`, so gold answers are left out of every score.
    """

    unit = "labels"
    vote_name = "majority vote"
    rounds = 12

    def __init__(
        self,
        labels: StrPath | Frame,
        policy: Policy,
        *,
        truth: StrPath | Frame | None = None,
        gold: StrPath | Frame | None = None,
        groups: StrPath | Frame | None = None,
        positive: str | None = None,
        options: TableOptions = DETECT,
    ) -> None:
        given = read_labels(labels, options)
        members = None if groups is None else read_groups(groups, options)
        trusted = None if gold is None else read_gold_for(given, gold, options)
        table = build_table(
            given, gold=trusted, groups=members, positive=positive, multiple=options.multiple
        )
        self._questions, self._branches = table.questions, find_branches(table)
        self._labels = given.drop_nulls("label").cast(pl.String).sort(given.columns)
        self._settings: dict[str, Any] = {
            "gold": trusted,
            "groups": members,
            "branches": False,  # Every true answer is scored, wherever the merged ones lead.
            "positive": positive,
            "miss_cost": None if policy.miss_cost == 1 else policy.miss_cost,
            "seed": policy.seed,
            "multiple": options.multiple,
        }
        group_of = {} if members is None else dict(members["worker", "group"].rows())
        size = pl.len()
        if ticks := [table.questions[q].name for q in table.ticks]:  # Together they are one label.
            is_tick = pl.col("question").is_in(ticks)
            size = (~is_tick).sum() + is_tick.any()
        readings = self._labels.group_by("item", "worker", maintain_order=True).agg(size=size)
        self.readings = readings.with_columns(
            group=pl.Series([group_of.get(worker, "") for worker in readings["worker"]])
        )
        self.measure = "Agreement" if truth is None else "Accuracy"
        model = "auto" if truth is None else "majority"
        whole = quietly(lambda drawn: self._merge(drawn, model), np.arange(readings.height))
        merged = followed(whole.items.select(_ANSWER), self._branches)
        self._truth = merged if truth is None else read_gold_for(given, truth, options)
        known = whole.items.filter("gold")
        self._truth = _without(self._truth, known)
        self.readings = self.readings.with_columns(
            gold=pl.col("item").is_in(known["item"].implode())
        )
        if truth is not None:  # Say now, and once, where it does not match the table.
            score_labels(whole.items, truth, options=options)

    def fit(self, drawn: Ints) -> Refit:
        result = self._merge(drawn, "auto")
        items = self._completed(result)
        tables = {"items": followed(items, self._branches)}
        values = partial(reading_values, result.model, self._branches)
        return Refit(self._accuracy(items), tables, values)

    def vote(self, drawn: Ints) -> float:
        return self._accuracy(self._completed(self._merge(drawn, "majority")))

    def rows(self, drawn: Ints, *extra: pl.Series) -> pl.DataFrame:
        readings = self.readings[drawn].select("item", "worker", *extra)
        rows = readings.join(self._labels, on=["item", "worker"], maintain_order="left_right")
        return rows.select(*self._labels.columns, *(series.name for series in extra))

    def _merge(self, drawn: Ints, model: str) -> LabelResult:
        rows = self.rows(drawn)
        asked = set(rows["question"]) if "question" in rows.columns else {""}
        classes = {q.name: list(q.classes) for q in self._questions if q.name in asked}
        return aggregate_labels(rows, model=model, classes=classes, **self._settings)

    def _completed(self, result: LabelResult) -> pl.DataFrame:
        """The fit's items, and those that nobody has read, which get the commonest class."""
        known = {part["question"]: part["class_shares"] for part in result.outline["questions"]}
        parts: list[pl.DataFrame] = [result.items]
        for question in self._questions:
            even = dict.fromkeys(question.classes, 1 / len(question.classes))
            shares = known.get(question.name, even)
            label = max(shares, key=shares.__getitem__)
            read = result.items.filter(question=question.name)
            unread = pl.DataFrame({"item": question.items}).join(read, on="item", how="anti")
            guess = {"question": question.name, "label": label, "probability": shares[label]}
            guess |= {"n_labels": 0, "gold": False} | {f"p_{k}": p for k, p in shares.items()}
            parts.append(unread.with_columns(**{k: pl.lit(value) for k, value in guess.items()}))
        return pl.concat(parts, how="diagonal_relaxed").sort("question", "item")

    def _accuracy(self, items: pl.DataFrame) -> float:
        with notices.collecting(quiet=True):
            return score_labels(items.select(_ANSWER), self._truth).overall.accuracy


def _without(truth: pl.DataFrame, gold: pl.DataFrame) -> pl.DataFrame:
    """The true answers that are not among some merged items, which are gold."""
    keys = ["item", "question"] if "question" in truth.columns else ["item"]
    same = [pl.col(key).cast(pl.String).fill_null("") for key in keys]
    rest = truth.join(gold, on=same, how="anti")
    if rest.is_empty() and not gold.is_empty():
        raise InputError(
            "Every answer that could be scored is also gold.", "Give only some items as --gold."
        )
    return rest
