"""The default label model, fitted to a campaign's readings."""

from collections import defaultdict
from collections.abc import Collection, Sequence

import polars as pl

from crowdtally.data.items import Conclusion, Known
from crowdtally.labels.aggregate import aggregate_labels
from crowdtally.labels.flags import warning_signs
from crowdtally.labels.policy import LabelValues, reading_values
from crowdtally.labels.result import LabelResult
from crowdtally.labels.task.questions import Question, along_branches, branch_table

_MOVED = 0.01
"""A warm refit leaves an item as it was last judged, unless its probability has moved this far."""
_KEYS = "item", "question", "label"


class LabelFit:
    """A `Fit` of the questions that somebody has answered."""

    def __init__(
        self,
        questions: Sequence[Question],
        labels: pl.DataFrame,
        gold: pl.DataFrame,
        groups: pl.DataFrame,
        miss_cost: float,
        seed: int,
        candidates: pl.DataFrame | None = None,
    ) -> None:
        answered = labels["question"].unique().to_list()
        self._questions = [question for question in questions if question.parts.keys() & answered]
        branches = branch_table(self._questions)
        gold = gold.filter(pl.col("question").is_in(answered))
        is_weighed = miss_cost != 1 and any(question.is_two_way for question in self._questions)
        self.result = aggregate_labels(
            labels,
            model="ticks" if any(question.multiple for question in self._questions) else "auto",
            gold=_unless_empty(gold),
            groups=_unless_empty(groups),
            candidates=candidates,
            branches=branches.filter(
                pl.all_horizontal(pl.col("question", "after").is_in(answered))
            ),
            classes={name: each for q in self._questions for name, each in q.parts.items()},
            positive={q.name: q.positive for q in self._questions if q.positive},
            miss_cost=miss_cost if is_weighed else None,
            seed=seed,
        )
        self._gold = gold["item"]
        self._only: pl.Series | None = None
        self._judged = self._rows = self.result.items.select(*_KEYS, "probability")

    def go_on(
        self, labels: pl.DataFrame, gold: pl.DataFrame, groups: pl.DataFrame, items: Collection[str]
    ) -> bool:
        """Take in more labels, if it can. It then speaks only of `items`, and those that moved."""
        model, asked = self.result.model, [q.name for q in self.result.model.table_.questions]
        if model.table_.among_candidates or not labels["question"].is_in(asked).all():
            return False
        if len(labels):
            is_new = pl.col("question").is_in(asked) & ~pl.col("item").is_in(self._gold.implode())
            gold = gold.filter(is_new)
            model.partial_fit(labels, _unless_empty(gold), groups=_unless_empty(groups))
            self._gold = pl.concat([self._gold, gold["item"]])
            self.result = LabelResult(model, self.result.outline["settings"], [], [], None)
        now = self.result.items.select(*_KEYS, "probability")
        both = now.join(self._judged, _KEYS, how="left", suffix="_before")
        has_moved = (pl.col("probability") - pl.col("probability_before")).abs() >= _MOVED
        moved = both.filter(has_moved.fill_null(True))["item"]
        self._only = pl.concat([moved, pl.Series(list(items), dtype=moved.dtype)]).unique()
        is_judged = pl.col("item").is_in(self._only.implode())
        self._rows = now.filter(is_judged)
        self._judged = pl.concat([self._judged.filter(~is_judged), self._rows])
        return True

    def conclusions(self) -> dict[str, Conclusion]:
        choices: defaultdict[str, dict[str, str]] = defaultdict(dict)
        chance = {}
        for item, question, label, probability in self._rows.rows():
            choices[item][question], chance[item, question] = label, probability
        conclusions = {}
        for item, given in choices.items():
            answer = along_branches(self._questions, given)
            probabilities = [chance[item, question] for question in answer]
            conclusions[item] = Conclusion(answer, probabilities, len(answer) - sum(probabilities))
        return conclusions

    def warning_signs(self) -> dict[str, str]:
        return warning_signs(self.result.model)

    def reading_values(self) -> LabelValues:
        branches = self.result.outline["settings"]["branches"]
        return reading_values(self.result.model, branches, self._only)

    def score(self, truth: Known) -> float:
        found = set(self.result.items.select(_KEYS).rows())
        true = [(item, *choice) for item, answer in truth.items() for choice in answer.items()]
        return sum(choice in found for choice in true) / len(true)


def _unless_empty(rows: pl.DataFrame) -> pl.DataFrame | None:
    return rows if len(rows) else None
