"""Rating questions in a campaign. An answer is stored and sent as {question: step or number}."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from random import Random
from statistics import fmean, median_low
from typing import TYPE_CHECKING, Annotated, Any

import polars as pl
from pydantic import Field, TypeAdapter

from crowdtally.data.collected import Collected
from crowdtally.data.items import Item, Known, StoredAnswer
from crowdtally.data.sections import check_distinct
from crowdtally.errors import Refusal
from crowdtally.formats.contents import write_contents
from crowdtally.formats.options import TableOptions
from crowdtally.formats.output import text_table, write_csv, write_rows
from crowdtally.ratings.scale import named_scale
from crowdtally.ratings.task.items import items_in, known_in
from crowdtally.ratings.task.questions import RatingQuestion
from crowdtally.task import Evidence, Fit, Grade, Json, SimulatedWorker, Simulator, Tally, Task

if TYPE_CHECKING:
    from crowdtally.adaptive.values import ReadingValues
    from crowdtally.ratings.task.fit import RatingFit

_ANSWER = TypeAdapter(dict[str, Any])
_EXCERPT = 300
_OFFSET, _NOISE = 0.06, 0.11
"""How much simulated workers lean and stray, as shares of the scale. Experts do half as much."""


@dataclass(frozen=True)
class RatingTask(Task):
    """Workers rate each item on every scale."""

    scales: Annotated[
        tuple[RatingQuestion, ...],
        Field(
            min_length=1,
            title="Scales",
            description="Workers rate each item on these, in this order.",
            json_schema_extra={"entry": "scale"},
        ),
    ]

    kind = "ratings"
    declared_by = "`[[scales]]`"
    answer_field = "ratings"
    answers_file = "ratings.csv"
    measure = "reliability"
    usual_seconds = 20.0
    merged_columns = ("rating", "low", "high")
    fits_text = False
    browser = Path(__file__).parent
    stylesheet = "ratings.css"

    def __post_init__(self) -> None:
        check_distinct((question.name for question in self.scales), "scale name")

    @property
    def questions(self) -> tuple[RatingQuestion, ...]:
        """The scales, under the name by which pages look for a question's text."""
        return self.scales

    def read_items(self, source: Path | pl.DataFrame, options: TableOptions) -> list[Item]:
        options.refuse_multiple(self.kind)
        return items_in(source, self.scales, options)

    def read_known(self, path: Path, items: Mapping[str, Item], options: TableOptions) -> Known:
        return known_in(path, self.scales, options)

    def from_form(self, form: Mapping[str, str]) -> Json:
        given: dict[str, Json] = {}
        for number, question in enumerate(self.scales):
            if text := form.get(f"answer-{number}"):
                with suppress(ValueError):
                    given[question.name] = text if question.steps else float(text)
        return given

    def check(self, item: Item, given: Json) -> StoredAnswer:
        ratings, answer = _ANSWER.validate_python(given), {}
        for question in self.scales:
            if not question.allows(ratings.get(question.name)):
                problem = f"The question {question.name!r} needs a rating."
                raise Refusal("invalid", problem, question.what_to_give)
            answer[question.name] = question.nearest(question.number(ratings[question.name]))
        if stray := sorted(ratings.keys() - answer.keys()):
            raise Refusal(
                "invalid", f"The question {stray[0][:80]!r} was not asked.", "Leave it out."
            )
        return answer

    def grade(self, item: Item, answer: StoredAnswer, gold: StoredAnswer) -> Grade:
        """The mean credit, over the questions that both the worker and the gold answer."""
        shared = [q for q in self.scales if q.name in answer and q.name in gold]
        credits = {q.name: q.credit(answer[q.name], gold[q.name]) for q in shared}
        return Grade(fmean(credits.values() or [0]), {"gold_ratings": gold, "credits": credits})

    def tally(self, answers: Sequence[StoredAnswer]) -> Tally:
        """Count each question's ratings by band. The median wins."""
        counts, winner = {}, {}
        for question in self.scales:
            if given := [answer[question.name] for answer in answers if question.name in answer]:
                made = Counter(map(question.band, given))
                counts[question.name] = {band: made[band] for band in question.bands}
                winner[question.name] = question.nearest(median_low(map(question.number, given)))
        return Tally(counts, winner)

    def agreed(self, answers: Sequence[StoredAnswer]) -> StoredAnswer | None:
        """Readers agree on the same step, or on a slider's mean if they are close together."""
        agreed = {}
        for question in self.scales:
            if given := [question.number(a[question.name]) for a in answers if question.name in a]:
                if max(given) - min(given) > (0 if question.steps else question.scale.tolerance):
                    return None
                agreed[question.name] = question.nearest(fmean(given))
        return agreed

    def headline(self, answer: StoredAnswer) -> str:
        """The step, or the slider's band, for the first question."""
        first = self.scales[0]
        if first.name not in answer:
            return ""
        return ("" if first.scale.words else "rated ") + first.band(answer[first.name])

    def outdated(self, answer: StoredAnswer) -> Iterator[str]:
        for name, rating in answer.items():
            if not any(q.name == name and q.allows(rating) for q in self.scales):
                yield f"the rating {rating!r} of {name!r}"

    def fit(self, evidence: Evidence, seed: int = 0, truth: Known | None = None) -> Fit:
        from crowdtally.ratings.task.fit import RatingFit  # The model is slow to import.

        titles = [
            (item.name, item.title or item.text[:_EXCERPT]) for item in evidence.items.values()
        ]
        texts = text_table(("item", "title"), titles)
        tables = self._table(evidence.readings), self._gold_table(evidence.gold())
        return RatingFit(self.scales, *tables, evidence.groups, texts, seed)

    def warning_signs(self, fit: "RatingFit") -> Mapping[str, str]:
        return fit.warning_signs()

    def merge_options(self, miss_cost: float) -> list[str]:
        return [part for q in self.scales for part in ("--scale", named_scale(q.name, q.scale))]

    def unpack_values(self, packed: bytes) -> "ReadingValues":
        from crowdtally.ratings.policy import RatingValues

        return RatingValues.from_bytes(packed)

    def export(self, collected: Collected, folder: Path) -> None:
        """A step is written as its number, so the ratings can be merged even without `--scale`."""
        write_contents(collected.items, folder)
        write_rows(collected.readings, self._table, folder / self.answers_file)
        write_csv(self._gold_table(collected.gold), folder / "gold.csv")

    def simulate(self, items: Mapping[str, Item], truth: Known, seed: int) -> Simulator:
        """Each worker has an offset and a noise. An item with no true rating has a random one."""

        def answer(worker: SimulatedWorker, item: str) -> StoredAnswer:
            habits, random = (Random(f"{seed}/{worker.name}/{each}") for each in ("", item))
            offset, noise = habits.gauss(0, _OFFSET), _NOISE * habits.lognormvariate(0, 0.25)
            given = {}
            for q in self.scales:
                known = truth[item].get(q.name)
                true = (
                    Random(f"{seed}/{item}/{q.name}").random()
                    if known is None
                    else q.share(q.number(known))
                )
                share = true + random.gauss(offset, noise) / (1 + worker.expert)
                given[q.name] = q.nearest(q.at(random.random() if worker.guesser else share))
                if worker.guesser and q.steps:
                    given[q.name] = random.choice(q.steps)
            return given

        return answer

    def _table(self, readings: Iterable[tuple[str, str, StoredAnswer]]) -> pl.DataFrame:
        rows = [
            (
                item,
                worker,
                q.scale.written(q.number(rating)),
                q.name,
                rating if q.scale.words else None,
            )
            for item, worker, answer in readings
            for q in self.scales
            if (rating := answer.get(q.name)) is not None
        ]
        return text_table(("item", "worker", "label", "question", "word"), rows)

    def _gold_table(self, gold: Known) -> pl.DataFrame:
        return self._table((item, "", answer) for item, answer in gold.items()).drop("worker")
