"""The default label model, fitted to a campaign's readings."""

from collections import defaultdict
from collections.abc import Sequence

import polars as pl

from crowdtally.data.items import Conclusion, Known
from crowdtally.labels.aggregate import aggregate_labels
from crowdtally.labels.flags import warning_signs
from crowdtally.labels.policy import LabelValues, reading_values
from crowdtally.labels.task.questions import Question, along_branches, branch_table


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
            gold=gold if len(gold) else None,
            groups=groups if len(groups) else None,
            candidates=candidates,
            branches=branches.filter(
                pl.all_horizontal(pl.col("question", "after").is_in(answered))
            ),
            classes={name: each for q in self._questions for name, each in q.parts.items()},
            positive={q.name: q.positive for q in self._questions if q.positive},
            miss_cost=miss_cost if is_weighed else None,
            seed=seed,
        )

    def conclusions(self) -> dict[str, Conclusion]:
        choices: defaultdict[str, dict[str, str]] = defaultdict(dict)
        chance = {}
        rows = self.result.items.select("item", "question", "label", "probability").rows()
        for item, question, label, probability in rows:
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
        return reading_values(self.result.model, self.result.outline["settings"]["branches"])

    def score(self, truth: Known) -> float:
        found = set(self.result.items.select("item", "question", "label").rows())
        true = [(item, *choice) for item, answer in truth.items() for choice in answer.items()]
        return sum(choice in found for choice in true) / len(true)
