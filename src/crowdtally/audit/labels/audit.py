"""Drawing labels to check, and the measures that the answers give."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import polars as pl

from crowdtally.audit import sampling
from crowdtally.audit.base import Audit, Measure
from crowdtally.audit.labels.merged import MergedLabels, read_merged, read_stored
from crowdtally.audit.labels.sheets import KEYS, Offered, as_gold, label_sheet, read_answers
from crowdtally.audit.sheets import Answers
from crowdtally.data.items import Known
from crowdtally.data.ticks import ALL_CHOICES, NONE_OF_THESE
from crowdtally.formats.options import TableOptions
from crowdtally.labels.candidates import of_items
from crowdtally.maths.metrics import wilson_interval
from crowdtally.maths.stratified import Stratum

LEAST_ERROR = 0.02
"""The draw supposes this much error even where the model sees none."""

Outcome = Callable[[bool, bool], tuple[int, int]]
"""What an item adds to a ratio's two totals, given whether it was said to be, and is, a class."""

_DETECTION: dict[str, Outcome] = {
    "recall": lambda said, true: (said and true, true),
    "precision": lambda said, true: (said and true, said),
    "missed": lambda said, true: (true and not said, 1),
}


@dataclass(kw_only=True, eq=False, repr=False)
class LabelAudit(Audit):
    """An audit of labels. `strata` counts the items of each question, stratum and label."""

    kind = "labels"
    table_name = "items.csv"
    unit = "item"
    keys = tuple(KEYS)
    instructions = "In each row, type the right answer under `label`."

    classes: dict[str, list[str]]
    positive: dict[str, str]
    expected: dict[str, dict[str, float | None]]
    ticks: list[str] = field(default_factory=list)
    offered: Offered = field(default_factory=dict)

    read = staticmethod(read_merged)
    read_stored = staticmethod(read_stored)

    @staticmethod
    def recognises(results: Any) -> bool:
        return True

    @classmethod
    def _draw(cls, merged: MergedLabels, size: int, seed: int, first_size: int) -> Self:
        """Share `size` checks among the questions, and draw each one's. Choices count as one."""
        error = (1 - pl.col("probability")).clip(LEAST_ERROR, 1 - LEAST_ERROR)
        part = pl.when(~pl.col("question").is_in(merged.ticks)).then("question")
        label = pl.col("label")
        if [NONE_OF_THESE] in merged.classes.values():  # Concepts are too many to draw from each.
            label = label == NONE_OF_THESE
        rows = merged.rows.with_columns(part=part).with_columns(
            merged.lots("audit", seed),
            doubt=1 - pl.col("probability"),
            spread=(error * (1 - error)).sqrt(),
            group=label.rank("dense").over("part").cast(pl.Int64) - 1,
        )
        rows = sampling.with_strata_by("part", rows, size, first_size)
        drawn = sampling.shuffled(rows.filter("drawn"))
        cells = ["question", "stratum", "label"]
        return cls(
            sample=merged.given_back(drawn),
            drawn=drawn.select("item", *cells, "probability"),
            strata=rows.group_by(cells).len("size").sort(cells),
            classes=merged.classes,
            positive=merged.positive,
            expected={
                name: _expected(merged, each)
                for name, each in _scopes(merged.classes, merged.ticks).items()
            },
            ticks=list(merged.ticks),
            offered=_offered(merged.candidates, drawn["item"]),
        )

    def _match(self, answers: Answers, options: TableOptions) -> tuple[pl.DataFrame, list[str]]:
        given = read_answers(answers, self.classes, options, self.offered)
        checked = self.drawn.join(given.select(*KEYS, "answer"), on=KEYS, maintain_order="left")
        strays = given.join(self.drawn, on=KEYS, how="anti", maintain_order="left")["item"]
        return checked, strays.to_list()

    def checked_stored(self, answers: Known) -> pl.DataFrame:
        """Where the expert's earlier choices did not lead to a question, any label is wrong."""
        checked = self.drawn.filter(pl.col("item").is_in(list(answers)))
        given = [answers[item].get(question, "") for question, item in checked[KEYS].rows()]
        return checked.with_columns(answer=pl.Series(given, dtype=pl.String))

    def sheet(self, rows: pl.DataFrame, texts: pl.DataFrame | None) -> pl.DataFrame:
        return label_sheet(rows, self.classes, texts, self.offered)

    def gold(self, checked: pl.DataFrame) -> pl.DataFrame:
        return as_gold(checked, self.classes)

    def reliability(self, checked: pl.DataFrame) -> pl.DataFrame:
        groups = checked.group_by("question", "stratum").agg(
            stated=pl.mean("probability"),
            right=(pl.col("label") == pl.col("answer")).mean(),
            checks=pl.len(),
        )
        groups = groups.sort("stated", "question", "stratum")
        low, high = wilson_interval(groups["right"].to_numpy(), groups["checks"].to_numpy(), 1.96)
        return groups.select("stated", "right", low=low, high=high)

    def _measures(self, checked: pl.DataFrame) -> Iterator[Measure]:
        gold = self.strata.filter(stratum=sampling.KNOWN).with_columns(answer="label")
        known = pl.concat([checked.with_columns(size=1), gold], how="diagonal_relaxed")
        for question, scope in _scopes(self.classes, self.ticks).items():
            items, seen = (
                each.filter(pl.col("question").is_in(scope)) for each in (self.strata, known)
            )
            classes = self.classes[scope[0]]
            plans: dict[str, tuple[str | None, Outcome]]
            plans = {f"share:{name}": (name, _share) for name in classes}
            if len(classes) == 2:  # By the same draws, so that the two shares add up.
                plans[f"share:{classes[0]}"] = classes[1], lambda said, true: (not true, 1)
            plans["accuracy"] = None, _share
            if (positive := self.positive.get(scope[0])) is not None:
                plans |= {name: (positive, outcome) for name, outcome in _DETECTION.items()}
            if scope[1:]:
                plans["f"] = positive, lambda said, true: (2 * (said and true), said + true)
            for name, plan in plans.items():
                scale = int(items["size"].sum()) if name == "missed" else 1
                expected = self.expected[question].get(name)
                yield Measure(question, name, _strata(items, seen, *plan), scale, expected)


def _offered(candidates: pl.DataFrame | None, items: pl.Series) -> Offered:
    """They are in order of name, so that the expert cannot see which ranked first."""
    offered: Offered = {}
    if candidates is not None:
        own = of_items(candidates, items).sort("item", "name")
        for item, concept, name in own.select("item", "concept", "name").rows():
            offered.setdefault(item, {})[concept] = name
    return offered


def _scopes(questions: Iterable[str], ticks: Sequence[str]) -> dict[str, list[str]]:
    """The questions that each set of figures covers: all the choices, and then each question."""
    return ({ALL_CHOICES: list(ticks)} if ticks[1:] else {}) | {name: [name] for name in questions}


def _expected(merged: MergedLabels, scope: Sequence[str]) -> dict[str, float | None]:
    """The figures that would hold if the model's probabilities were right."""
    question, rows = scope[0], merged.rows.filter(pl.col("question").is_in(scope))
    figures = {"accuracy": pl.mean("probability")}
    if (positive := merged.positive.get(question)) is not None:
        said, chance = pl.col("label") == positive, pl.col("chance")
        figures |= {
            f"share:{positive}": chance.mean(),
            "recall": chance.filter(said).sum() / chance.sum(),
            "precision": chance.filter(said).mean(),
            "missed": chance.filter(~said).sum(),
        }
        others = [name for name in merged.classes[question] if name != positive]
        figures |= {f"share:{others[0]}": 1 - chance.mean()} if len(others) == 1 else {}
    return rows.select(**figures).fill_nan(None).row(0, named=True)


def _share(said: bool, true: bool) -> tuple[int, int]:
    return true, 1


def _strata(
    items: pl.DataFrame, seen: pl.DataFrame, label: str | None, outcome: Outcome
) -> list[Stratum]:
    """Split each stratum by whether its items were given `label`, and count those that are it.

    With no `label`, each item's own is meant.
    """
    wanted = pl.col("label") if label is None else pl.lit(label)
    said, true = (pl.col(name).eq(wanted).alias(name) for name in ("label", "answer"))
    counts = {
        row[:3]: row[3] for row in seen.group_by("stratum", said, true).agg(pl.sum("size")).rows()
    }
    strata = []
    for stratum, given, size in sorted(items.group_by("stratum", said).agg(pl.sum("size")).rows()):
        outcomes = np.array([outcome(given, each) for each in (False, True)], float)
        found = np.array([counts.get((stratum, given, each), 0) for each in (False, True)], float)
        strata.append(
            Stratum(size, outcomes[found > 0], found[found > 0], outcomes, outcomes[int(given)])
        )
    return strata
