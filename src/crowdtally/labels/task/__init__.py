"""Choice questions in a campaign. An answer is stored and sent as {question: choice}."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import TYPE_CHECKING, Annotated

import polars as pl
from pydantic import Field, TypeAdapter

from crowdtally.data.items import IMAGE_FOLDER, Item, Known, StoredAnswer
from crowdtally.data.keywords import Keywords
from crowdtally.data.sections import check_distinct
from crowdtally.errors import Refusal
from crowdtally.formats.options import TableOptions
from crowdtally.formats.output import text_table, write_csv
from crowdtally.labels.task.items import answers_in, items_in
from crowdtally.labels.task.questions import (
    DIGITS,
    Question,
    along_branches,
    branch_table,
    check_branches,
)
from crowdtally.task import (
    Evidence,
    Fit,
    Grade,
    Json,
    Ranker,
    Screening,
    SimulatedWorker,
    Simulator,
    Tally,
    Task,
)

if TYPE_CHECKING:
    from crowdtally.adaptive.values import ReadingValues
    from crowdtally.labels.task.fit import LabelFit

_CHOICES = TypeAdapter(dict[str, str])
_EXCERPT = 300
_LOGIT_ACCURACY = 1.8
"""A typical simulated worker on a typical item is right about 86% of the time."""
_EXPERT_GAIN = 1.5
_HEDGING = {True: 0.1, False: 0.4}
"""How often a simulated worker who would include says Maybe, when they are right and wrong."""


@dataclass(frozen=True)
class LabelTask(Task):
    """Workers answer each question that their earlier answers lead to."""

    questions: Annotated[
        tuple[Question, ...],
        Field(
            title="Questions",
            description="Readers answer these about each item, in this order.",
            json_schema_extra={"entry": "question"},
        ),
    ]

    kind = "labels"
    declared_by = "`[[questions]]`"
    answer_field = "answers"
    answers_file = "labels.csv"
    measure = "accuracy"
    usual_seconds = 20.0
    browser = Path(__file__).parent

    def __post_init__(self) -> None:
        check_distinct((question.name for question in self.questions), "question name")
        check_branches(self.questions)
        if any(question.maybe or question.reasons for question in self.questions[1:]):
            raise ValueError("only the first question can have `maybe` and `reasons`")

    @property
    def spare_keys(self) -> list[str]:
        """The digits that answer no question, and so can pick a reason for exclusion."""
        return [key for key in DIGITS if not self.has_shortcut(key)]

    def has_shortcut(self, key: str) -> bool:
        """Whether this key answers some question."""
        return any(key in question.shortcuts.values() for question in self.questions)

    def read_items(self, source: Path | pl.DataFrame, options: TableOptions) -> list[Item]:
        return items_in(source, self.questions, options)

    def read_known(self, path: Path, items: Mapping[str, Item], options: TableOptions) -> Known:
        return answers_in(path, self.questions, options)

    def from_form(self, form: Mapping[str, str]) -> Json:
        given = ((q.name, form.get(f"answer-{number}")) for number, q in enumerate(self.questions))
        return {name: choice for name, choice in given if choice}

    def check(self, item: Item, given: Json) -> StoredAnswer:
        choices = _CHOICES.validate_python(given)
        answers: dict[str, str] = {}
        for question in self.questions:
            if question.is_asked(self.definite(answers)):
                if choices.get(question.name) not in question.answers:
                    raise Refusal(
                        "invalid",
                        f"The question {question.name!r} needs an answer.",
                        f"Its choices are {', '.join(question.answers)}.",
                    )
                answers[question.name] = choices[question.name]
        if stray := sorted(choices.keys() - answers.keys()):
            raise Refusal("invalid", f"The question {stray[0]!r} was not asked.", "Leave it out.")
        return answers

    def grade(self, item: Item, answer: StoredAnswer, gold: StoredAnswer) -> Grade:
        """The share that is right, of the questions that the worker was asked and gold answers."""
        given = self.definite(answer).items()
        verdicts = [choice == gold[name] for name, choice in given if name in gold]
        return Grade(sum(verdicts) / max(len(verdicts), 1), {"gold_answers": gold})

    def tally(self, answers: Sequence[StoredAnswer]) -> Tally:
        """Count the answers to each question that anybody was asked. Only a choice can win."""
        made = Counter(pair for answer in answers for pair in answer.items())
        counts = {q.name: {c: made[q.name, c] for c in q.answers} for q in self.questions}
        counts = {name: votes for name, votes in counts.items() if any(votes.values())}
        meant = Counter(pair for answer in answers for pair in self.definite(answer).items())
        leaders = {
            question.name: max(question.choices, key=lambda choice: meant[question.name, choice])
            for question in self.questions
            if question.name in counts
        }
        return Tally(counts, along_branches(self.questions, leaders))

    def screening(self) -> Screening | None:
        first = self.questions[0]
        if first.positive is None:
            return None
        (exclude,) = set(first.choices) - {first.positive}
        return Screening(first.name, first.positive, exclude, first.maybe, first.reasons)

    def ranker(self, keywords: Keywords) -> Ranker | None:
        from crowdtally.labels.task.ranking import TextRanker  # SciPy is slow to import.

        screening = self.screening()
        return screening and TextRanker(screening, keywords)

    def definite(self, answer: StoredAnswer) -> StoredAnswer:
        first = self.questions[0]
        if first.maybe is None or answer.get(first.name) != first.maybe:
            return answer
        return {**answer, first.name: first.positive}

    def agreed(self, answers: Sequence[StoredAnswer]) -> StoredAnswer | None:
        """A Maybe goes along with a reader who includes, but decides nothing by itself."""
        meant = [self.definite(answer) for answer in answers]
        is_agreed = meant[0] in answers and all(answer == meant[0] for answer in meant)
        return meant[0] if is_agreed else None

    def headline(self, answer: StoredAnswer) -> str:
        """The choice made for the first question."""
        return str(answer.get(self.questions[0].name, ""))

    def outdated(self, answer: StoredAnswer) -> Iterator[str]:
        for name, choice in answer.items():
            if not any(q.name == name and choice in q.answers for q in self.questions):
                yield f"the choice {choice!r} of {name!r}"

    def fit(self, evidence: Evidence, seed: int = 0, truth: Known | None = None) -> Fit:
        from crowdtally.labels.task.fit import LabelFit  # The models are slow to import.

        labels, gold = self._label_table(evidence), _gold_table(evidence.gold())
        fit = LabelFit(self.questions, labels, gold, evidence.groups, evidence.miss_cost, seed)
        fit.result.texts = _title_table(evidence)  # For the report. The model never sees them.
        return fit

    def warning_signs(self, fit: "LabelFit") -> Mapping[str, str]:
        return fit.warning_signs()

    def merge_options(self, miss_cost: float) -> list[str]:
        if miss_cost == 1 or not any(question.is_two_way for question in self.questions):
            return []
        positives = {question.positive for question in self.questions if question.positive}
        positive = ["--positive", *positives] if len(positives) == 1 else []
        return ["--miss-cost", f"{miss_cost:g}", *positive]

    def unpack_values(self, packed: bytes) -> "ReadingValues":
        from crowdtally.labels.policy import LabelValues

        return LabelValues.from_bytes(packed)

    def export(self, evidence: Evidence, folder: Path) -> None:
        contents = [
            (item.name, item.title, item.text, item.image and f"{IMAGE_FOLDER}/{item.image}")
            for item in evidence.items.values()
        ]
        write_csv(text_table(("item", "title", "text", "image"), contents), folder / "contents.csv")
        write_csv(self._label_table(evidence), folder / self.answers_file)
        write_csv(_gold_table(evidence.gold(unread=True)), folder / "gold.csv")
        write_csv(branch_table(self.questions), folder / "branches.csv")

    def simulate(self, items: Mapping[str, Item], truth: Known, seed: int) -> Simulator:
        """Workers answer by their skill and the item's difficulty, along their own branches."""

        def answer(worker: SimulatedWorker, item: str) -> StoredAnswer:
            skill = Random(f"{seed}/skill/{worker.name}").gauss(_LOGIT_ACCURACY, 0.5)
            skill += _EXPERT_GAIN * worker.expert
            random = Random(f"{seed}/{worker.name}/{item}")
            given: dict[str, str] = {}
            for question in self.questions:
                if not question.is_asked(given):
                    continue
                right = None if worker.guesser else truth[item].get(question.name)
                difficulty = Random(f"{seed}/difficulty/{item}/{question.name}").gauss(0, 0.7)
                if right is not None and random.random() < 1 / (1 + math.exp(difficulty - skill)):
                    given[question.name] = right
                else:
                    given[question.name] = random.choice(
                        [c for c in question.choices if c != right]
                    )
            first = self.questions[0]
            if first.maybe and given[first.name] == first.positive:
                is_right = truth[item].get(first.name) == first.positive
                if random.random() < _HEDGING[is_right]:
                    given[first.name] = first.maybe
            return given

        return answer

    def _label_table(self, evidence: Evidence) -> pl.DataFrame:
        rows = [
            (item, worker, label, question)
            for item, worker, answer in evidence.readings
            for question, label in self.definite(answer).items()
        ]
        return text_table(("item", "worker", "label", "question"), rows)


def _title_table(evidence: Evidence) -> pl.DataFrame | None:
    titles = ((item.name, item.title or item.text[:_EXCERPT]) for item in evidence.items.values())
    rows = [row for row in titles if row[1]]
    return text_table(("item", "title"), rows) if rows else None


def _gold_table(gold: Known) -> pl.DataFrame:
    rows = [(item, label, q) for item, answer in gold.items() for q, label in answer.items()]
    return text_table(("item", "label", "question"), rows)
