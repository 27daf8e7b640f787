"""Replaying a finished table of labels: what would a smaller budget have bought?"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import numpy as np
import polars as pl

from crowdtally import notices
from crowdtally.adaptive.offers import Offers, even_order, next_round
from crowdtally.adaptive.policy import REASONS, Policy
from crowdtally.adaptive.replay import Replay, check_budget
from crowdtally.data.frames import Frame
from crowdtally.errors import InputError
from crowdtally.files import StrPath, paths_among
from crowdtally.formats.labels import read_gold, read_groups, read_labels
from crowdtally.formats.options import DETECT, TableOptions
from crowdtally.labels.aggregate import aggregate_labels
from crowdtally.labels.inputs import build_table
from crowdtally.labels.policy import Outlook
from crowdtally.labels.result import LabelResult
from crowdtally.labels.scoring import score_labels
from crowdtally.maths.arrays import Ints

_Point = tuple[str, float, float]

_ROUNDS = 12
"""The model is refitted after each."""

_FIXED_COSTS = (0.2, 0.35, 0.5, 0.75, 1.0)
"""Where the curves of fixed redundancy are measured, besides the budget."""


def replay_labels(
    labels: StrPath | Frame,
    *,
    budget: float,
    policy: Policy,
    adaptive: bool = True,
    truth: StrPath | Frame | None = None,
    groups: StrPath | Frame | None = None,
    positive: str | None = None,
    options: TableOptions = DETECT,
) -> Replay:
    """Collect a table again for a share of its cost, seeing only the labels drawn so far.

    Args:
        labels: A path or frame with item, worker, label and perhaps question.
        budget: The share of the table's cost to spend. A label costs its worker's price.
        policy: The settings, whose seed also orders the readings.
        adaptive: False spreads the budget evenly instead.
        truth: Scores the result, and steers nothing. Without it, the whole table's fit does.
        groups: Each worker's group.
        positive: The positive class, where the names do not say.
        options: How to read the files.
    """
    check_budget(budget)
    with notices.collecting() as warnings:
        table = _Recording(
            read_labels(labels, options),
            None if groups is None else read_groups(groups, options),
            positive,
            policy,
        )
        reference = table.reference() if truth is None else read_gold(truth, options)
        if truth is not None:  # Say now, and once, where it does not match the table.
            score_labels(table.consensus(table.order, "majority"), truth, options=options)
        if adaptive:
            drawn, reasons, curves = _adaptive_draw(table, budget, reference)
        else:
            drawn = table.offers.affordable(table.order, budget)
            reasons, curves = ["even"] * len(drawn), []
        if not len(drawn):
            raise InputError("The budget does not pay for one reading.", "Raise --budget.")
        items = table.completed(table.fit(drawn, quiet=False))
        curves += _fixed_curves(table, budget, reference)
    used = table.rows(drawn, pl.Series("reason", reasons))
    summary = {
        "policy": "adaptive" if adaptive else "even",
        "settings": asdict(policy),
        "budget": budget,
        "spent": float(table.offers.cost[drawn].sum()),
        "share_used": used.height / table.labels.height,
        "used": used.height,
        "available": table.labels.height,
        "unit": "labels",
        "measure": "Agreement" if truth is None else "Accuracy",
        "against": "the full table" if truth is None else "truth",
        "quality": _accuracy(items, reference),
        "reasons": dict(sorted(Counter(reasons).items())),
        "warnings": warnings,
    }
    return Replay(
        {"used": used, "items": items},
        pl.DataFrame(curves, schema=["method", "cost", "quality"], orient="row"),
        summary,
        paths_among(labels, truth, groups),
    )


class _Recording:
    """A finished table, cut into readings that can be drawn and fitted."""

    def __init__(
        self,
        labels: pl.DataFrame,
        groups: pl.DataFrame | None,
        positive: str | None,
        policy: Policy,
    ) -> None:
        whole = build_table(labels, groups=groups, positive=positive)
        labels = labels.drop_nulls("label").cast(pl.String)
        self.labels = labels.sort(labels.columns)
        self.policy = policy
        policy.check_groups(whole.groups)
        self.settings: dict[str, Any] = {
            "groups": groups,
            "classes": {question.name: list(question.classes) for question in whole.questions},
            "positive": positive,
            "miss_cost": None if policy.miss_cost == 1 else policy.miss_cost,
            "seed": policy.seed,
        }
        self.questions = whole.questions
        members = {} if groups is None else dict(groups.rows())
        readings = self.labels.group_by("item", "worker", maintain_order=True).len("labels")
        shuffled = readings[np.random.default_rng(policy.seed).permutation(readings.height)]
        self.readings = shuffled.with_columns(
            group=pl.Series([members.get(worker, "") for worker in shuffled["worker"]])
        )
        self.offers = Offers.of(self.readings, policy)
        self.order = even_order(self.offers)

    def rows(self, drawn: Ints, *extra: pl.Series) -> pl.DataFrame:
        """The label rows of these readings, in order, with any extra columns about them."""
        readings = self.readings[drawn].select("item", "worker", *extra)
        rows = readings.join(self.labels, on=["item", "worker"], maintain_order="left_right")
        return rows.select(*self.labels.columns, *(series.name for series in extra))

    def fit(self, drawn: Ints, model: str = "auto", *, quiet: bool = True) -> LabelResult:
        """Fit these readings, and no others."""
        with notices.collecting(quiet=quiet), notices.displaying(None):
            rows = self.rows(drawn)
            asked = set(rows["question"]) if "question" in rows.columns else {""}
            classes = {q: names for q, names in self.settings["classes"].items() if q in asked}
            settings: dict[str, Any] = self.settings | {"classes": classes}
            return aggregate_labels(rows, model=model, **settings)

    def consensus(self, drawn: Ints, model: str = "auto") -> pl.DataFrame:
        """The items table that these readings give."""
        return self.completed(self.fit(drawn, model))

    def reference(self) -> pl.DataFrame:
        """The labels that the whole table gives."""
        return self.consensus(self.order).select("item", "question", "label")

    def completed(self, result: LabelResult) -> pl.DataFrame:
        """The fit's items, and those that nobody has read, which get the commonest class."""
        known = {part["question"]: part["class_shares"] for part in result.summary["questions"]}
        parts: list[pl.DataFrame] = [result.items]
        for question in self.questions:
            even = dict.fromkeys(question.classes, 1 / len(question.classes))
            shares = known.get(question.name, even)
            label = max(shares, key=shares.__getitem__)
            read = result.items.filter(question=question.name)
            unread = pl.DataFrame({"item": question.items}).join(read, on="item", how="anti")
            guess = {"question": question.name, "label": label, "probability": shares[label]}
            guess |= {"n_labels": 0, "gold": False} | {f"p_{k}": p for k, p in shares.items()}
            parts.append(unread.with_columns(**{k: pl.lit(value) for k, value in guess.items()}))
        return pl.concat(parts, how="diagonal_relaxed").sort("question", "item")


def _adaptive_draw(
    table: _Recording, budget: float, reference: pl.DataFrame
) -> tuple[Ints, list[str], list[_Point]]:
    """Run the policy. Return the readings drawn, why, and a point for each round."""
    drawn, outlook = np.zeros(0, np.int64), Outlook.cold()
    reasons, curve = [], []
    with notices.progress("Replaying", _ROUNDS) as advance:
        for rounds in range(_ROUNDS, 0, -1):
            bought = next_round(table.offers, drawn, outlook, table.policy, budget, rounds)
            if not len(bought.offers):
                break
            drawn = np.concatenate([drawn, bought.offers])
            reasons += REASONS[bought.reasons].tolist()
            result = table.fit(drawn)
            outlook = Outlook.of(result.model)
            quality = _accuracy(table.completed(result), reference)
            curve.append(("Adaptive", table.offers.cost[drawn].sum(), quality))
            advance(1)
    return drawn, reasons, curve


def _fixed_curves(table: _Recording, budget: float, reference: pl.DataFrame) -> Iterator[_Point]:
    methods = {"auto": "Fixed redundancy", "majority": "Fixed redundancy, majority vote"}
    costs = sorted({*_FIXED_COSTS, budget})
    with notices.progress("Comparing", len(methods) * len(costs)) as advance:
        for model, method in methods.items():
            for cost in costs:
                if len(drawn := table.offers.affordable(table.order, cost)):
                    quality = _accuracy(table.consensus(drawn, model), reference)
                    yield method, table.offers.cost[drawn].sum(), quality
                advance(1)


def _accuracy(items: pl.DataFrame, reference: pl.DataFrame) -> float:
    with notices.collecting(quiet=True):
        found = items.select("item", "question", "label")
        return score_labels(found, reference).overall.accuracy
