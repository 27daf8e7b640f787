"""Choice questions in a campaign. An answer is stored and sent as {question: choice}.

Several ticks are sent as a list, and stored as `ticks.py` says.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import TYPE_CHECKING, Annotated, Any

import polars as pl
from pydantic import Field, TypeAdapter

from crowdtally.data.classes import obvious_positive
from crowdtally.data.collected import Collected
from crowdtally.data.items import Item, Known, StoredAnswer
from crowdtally.data.keywords import Keywords
from crowdtally.data.sections import check_distinct
from crowdtally.files import source_of
from crowdtally.formats.candidates import CANDIDATES_FILE
from crowdtally.formats.contents import write_contents
from crowdtally.formats.options import TableOptions
from crowdtally.formats.output import text_table, write_csv, write_rows
from crowdtally.labels.task import candidates, forms
from crowdtally.labels.task.items import answers_in, items_in
from crowdtally.labels.task.marked import Marked, marks_of, with_heading
from crowdtally.labels.task.questions import (
    DIGITS,
    Question,
    along_branches,
    branch_table,
    check_branches,
)
from crowdtally.labels.task.simulation import simulated_answer
from crowdtally.labels.task.ticks import SEVERAL, stored_ticks, tick_score, ticks_of
from crowdtally.task import (
    Evidence,
    Fit,
    Grade,
    Json,
    Ranker,
    Screening,
    Simulator,
    Tally,
    Task,
)

if TYPE_CHECKING:
    from crowdtally.adaptive.values import ReadingValues
    from crowdtally.labels.task.fit import LabelFit

_CHOICES = TypeAdapter(dict[str, str | list[str]])
_EXCERPT = 300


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
    fits_text = False
    browser = Path(__file__).parent

    def __post_init__(self) -> None:
        check_distinct((question.name for question in self.questions), "question name")
        check_distinct((name for q in self.questions for name in q.parts), "question name")
        check_branches(self.questions)
        if any(question.maybe or question.reasons for question in self.questions[1:]):
            raise ValueError("only the first question can have `maybe` and `reasons`")
        if self.questions[1:] and any(question.candidates for question in self.questions):
            raise ValueError("a question with `candidates` must be the only one")

    @property
    def spare_keys(self) -> list[str]:
        """The digits that answer no question, and so can pick a reason for exclusion."""
        return [key for key in DIGITS if not self.has_shortcut(key)]

    @property
    def marks(self) -> tuple[str, ...]:
        """The names of the marks in items' texts, which give them their colours."""
        return marks_of(self.questions)

    def has_shortcut(self, key: str) -> bool:
        """Whether this key answers some question."""
        return any(key in question.shortcuts.values() for question in self.questions)

    def chips(self, sent: Json, probabilities: Sequence[float]) -> Iterator[forms.Chip]:
        """What the organiser's pages show of an answer."""
        return forms.chips(self.questions, sent, probabilities)

    def marked(self, item: Any) -> Marked:
        """An item, step or feedback, with the marks in its text drawn and not written."""
        return Marked(item, self.marks)

    def options(self, payload: Mapping[str, Json] | None) -> dict[str, dict[str, str]]:
        """What pages show of an item's candidates, if it has any."""
        first = self.questions[0]
        return candidates.options(first, payload) if first.candidates else {}

    def arranged(self, item: Item, random: Random) -> Item:
        return candidates.shuffled(item, random)

    def present(self, item: Item) -> Mapping[str, Json]:
        return candidates.unranked(item)

    def read_items(self, source: Path | pl.DataFrame, options: TableOptions) -> list[Item]:
        items = items_in(source, self.questions, options)
        if not self.marks:
            return items
        return [with_heading(item, self.questions, source_of(source, "items")) for item in items]

    def read_known(self, path: Path, items: Mapping[str, Item], options: TableOptions) -> Known:
        return answers_in(path, self.questions, items, options)

    def from_form(self, form: Mapping[str, str]) -> Json:
        given: dict[str, Json] = {}
        for number, question in enumerate(self.questions):
            field = f"answer-{number}"
            ticks = [value for name, value in form.items() if name.startswith(f"{field}-")]
            given[question.name] = ticks if question.multiple else form.get(field)
        return {name: choice for name, choice in given.items() if choice}

    def from_sample(self, item: Item) -> Item:
        """A sample lists its ticks, as a worker does."""
        gold: dict[str, str] = {}
        for question in self.questions:
            if (given := (item.gold or {}).get(question.name)) is not None:
                gold |= (
                    stored_ticks(question, given) if question.multiple else {question.name: given}
                )
        return item._replace(gold=gold or None)

    def as_sent(self, answer: StoredAnswer) -> Json:
        return forms.as_sent(self.questions, answer)

    def check(self, item: Item, given: Json) -> StoredAnswer:
        return forms.checked(
            candidates.as_asked(self.questions, item), _CHOICES.validate_python(given)
        )

    def grade(self, item: Item, answer: StoredAnswer, gold: StoredAnswer) -> Grade:
        """The mean score on the questions that the worker was asked and gold answers."""
        given = self.definite(answer)
        scores = [
            tick_score(question, given, gold)
            if question.multiple
            else given[question.name] == gold[question.name]
            for question in self.questions
            if question.parts.keys() & given.keys() & gold.keys()
        ]
        return Grade(sum(scores) / max(len(scores), 1), {"gold_answers": self.as_sent(gold)})

    def tally(self, answers: Sequence[StoredAnswer]) -> Tally:
        """Count the answers to each question that anybody was asked. Only a class can win."""
        if self.questions[0].candidates:
            return candidates.tally(self.questions[0], answers)
        made = Counter(
            (name, choice)
            for answer in answers
            for name, given in self.as_sent(answer).items()
            for choice in ([given] if isinstance(given, str) else given)
        )
        counts = {q.name: {c: made[q.name, c] for c in q.answers} for q in self.questions}
        counts = {name: votes for name, votes in counts.items() if any(votes.values())}
        meant = Counter(pair for answer in answers for pair in self.definite(answer).items())
        leaders = {
            name: max(classes, key=lambda choice: meant[name, choice])
            for question in self.questions
            for name, classes in question.parts.items()
            if any(meant[name, choice] for choice in classes)
        }
        return Tally(counts, along_branches(self.questions, leaders))

    def screening(self) -> Screening | None:
        first = self.questions[0]
        if first.positive is None or first.marks or first.same_as:
            return None
        (exclude,) = set(first.choices) - {first.positive}
        return Screening(first.name, first.positive, exclude, first.maybe, first.reasons)

    def ranker(self, keywords: Keywords) -> Ranker | None:
        from crowdtally.labels.task.ranking import TextRanker  # SciPy is slow to import.

        screening = self.screening()
        return screening and TextRanker(screening, keywords)

    def can_hedge(self) -> bool:
        return any(question.maybe or question.same_as for question in self.questions)

    def definite(self, answer: StoredAnswer) -> StoredAnswer:
        hedged = (q for q in self.questions if (q.maybe or q.same_as) and q.name in answer)
        meant = {question.name: question.counts_as(answer[question.name]) for question in hedged}
        return answer | meant if meant else answer

    def agreed(self, answers: Sequence[StoredAnswer]) -> StoredAnswer | None:
        """A Maybe goes along with a reader who includes, but decides nothing by itself."""
        meant = [self.definite(answer) for answer in answers]
        first = self.questions[0]
        is_sure = not first.maybe or any(each.get(first.name) != first.maybe for each in answers)
        is_agreed = is_sure and all(answer == meant[0] for answer in meant)
        return meant[0] if is_agreed else None

    def headline(self, answer: StoredAnswer) -> str:
        """The choice made for the first question."""
        first = self.questions[0]
        if not first.multiple:
            choice = str(answer.get(first.name, ""))
            return candidates.headline(choice) if first.candidates else choice
        ticks = ticks_of(first, answer)
        return SEVERAL if ticks[1:] else "".join(ticks)

    def brief(self, answer: StoredAnswer) -> str:
        first = self.questions[0]
        return str(answer.get(first.name, "")) if first.candidates else self.headline(answer)

    def outdated(self, answer: StoredAnswer) -> Iterator[str]:
        return forms.outdated(self.questions, answer)

    def fit(self, evidence: Evidence, seed: int = 0, truth: Known | None = None) -> Fit:
        from crowdtally.labels.task.fit import LabelFit  # The models are slow to import.

        labels, gold = self._label_table(evidence.readings), self._gold_table(evidence.gold())
        offered = None
        if self.questions[0].candidates:
            offered = candidates.candidate_table(evidence.items.values())
        fit = LabelFit(
            self.questions, labels, gold, evidence.groups, evidence.miss_cost, seed, offered
        )
        fit.result.texts = _title_table(evidence)  # For the report. The model never sees them.
        return fit

    def refit(self, last: "LabelFit", added: Evidence) -> Fit | None:
        labels, gold = self._label_table(added.readings), self._gold_table(added.gold())
        return last if last.go_on(labels, gold, added.groups, added.items) else None

    def warning_signs(self, fit: "LabelFit") -> Mapping[str, str]:
        return fit.warning_signs()

    def merge_options(self, miss_cost: float) -> list[str]:
        model = ["--model", "ticks"] * any(question.multiple for question in self.questions)
        positives = {question.positive for question in self.questions if question.positive}
        positive = ["--positive", *positives] if len(positives) == 1 else []
        if miss_cost == 1 or not any(question.is_two_way for question in self.questions):
            is_unclear = any(q.positive and not obvious_positive(q.classes) for q in self.questions)
            return model + positive * is_unclear
        return [*model, "--miss-cost", f"{miss_cost:g}", *positive]

    def unpack_values(self, packed: bytes) -> "ReadingValues":
        from crowdtally.labels.policy import LabelValues

        return LabelValues.from_bytes(packed)

    def export(self, collected: Collected, folder: Path) -> None:
        write_contents(collected.items, folder)
        write_rows(collected.readings, self._label_table, folder / self.answers_file)
        write_csv(self._gold_table(collected.gold), folder / "gold.csv")
        write_csv(branch_table(self.questions), folder / "branches.csv")
        if self.questions[0].candidates:
            write_csv(candidates.candidate_table(collected.items), folder / CANDIDATES_FILE)

    def simulate(self, items: Mapping[str, Item], truth: Known, seed: int) -> Simulator:
        return lambda worker, item: simulated_answer(
            candidates.as_asked(self.questions, items[item]), worker, item, truth[item], seed
        )

    def _label_table(self, readings: Iterable[tuple[str, str, StoredAnswer]]) -> pl.DataFrame:
        hedges = self.can_hedge()
        rows = [
            (item, worker, label, question)
            for item, worker, answer in readings
            for question, label in (self.definite(answer) if hedges else answer).items()
        ]
        return self._still_asked(text_table(("item", "worker", "label", "question"), rows))

    def _gold_table(self, gold: Known) -> pl.DataFrame:
        rows = [(item, label, q) for item, answer in gold.items() for q, label in answer.items()]
        return self._still_asked(text_table(("item", "label", "question"), rows))

    def _still_asked(self, rows: pl.DataFrame) -> pl.DataFrame:
        """A choice that nobody ticked may have been taken away."""
        names = [name for question in self.questions for name in question.parts]
        return rows.filter(pl.col("question").is_in(names))


def _title_table(evidence: Evidence) -> pl.DataFrame | None:
    titles = ((item.name, item.title or item.text[:_EXCERPT]) for item in evidence.items.values())
    rows = [row for row in titles if row[1]]
    return text_table(("item", "title"), rows) if rows else None
