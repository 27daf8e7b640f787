"""Comparisons in a campaign. An answer is sent as `first`, `second` or `tie`.

It is stored as {"better": that}, with "swapped": true if the worker saw the second on the left.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import TYPE_CHECKING, Annotated

import polars as pl
from pydantic import Field

from crowdtally.adaptive.policy import Policy
from crowdtally.data.collected import Collected
from crowdtally.data.items import IMAGE_FOLDER, Item, Known, StoredAnswer
from crowdtally.errors import InputError, Refusal
from crowdtally.formats.options import TableOptions
from crowdtally.formats.output import write_csv, write_rows
from crowdtally.formats.tables.pair_rows import with_winners
from crowdtally.pairs.task.entries import OUTCOMES, answer_for, entries_of, ids_of
from crowdtally.pairs.task.items import answers_in, items_in, pairs_for, refuse_changed_entries
from crowdtally.pairs.task.simulate import simulator
from crowdtally.pairs.task.tables import comparison_table, entry_table, gold_table
from crowdtally.task import Evidence, Fit, Grade, Json, Simulator, Tally, Task

if TYPE_CHECKING:
    from crowdtally.adaptive.values import ReadingValues
    from crowdtally.pairs.task.fit import PairFit

_NEAR_MISS = 0.4
"""The score of a tie for a win, or of a win for a tie: too low to pass gold by always tying."""


@dataclass(frozen=True)
class PairTask(Task):
    """Workers say which of two entries is better, and the campaign ranks the entries."""

    comparison: Annotated[
        str,
        Field(
            min_length=1,
            title="Question",
            description="What readers are asked of each pair, such as “Which is easier to read?”",
        ),
    ]
    ties: Annotated[
        bool, Field(title="Allow ties", description="Readers may say that the two are as good.")
    ] = True
    partners: Annotated[
        int,
        Field(
            ge=2,
            le=100,
            title="First partners of each entry",
            description="When you add a list, each entry is paired with so many others at random. "
            "The adaptive policy then chooses further pairs itself.",
        ),
    ] = 4

    kind = "pairs"
    declared_by = "`comparison`"
    answer_field = "better"
    answers_file = "pairs.csv"
    measure = "accuracy"
    usual_seconds = 12.0
    merged_columns = ("score", "rank", "low", "high")
    makes_items = True
    browser = Path(__file__).parent
    stylesheet = "pairs.css"

    @property
    def choices(self) -> list[str]:
        """What a worker may answer."""
        return ["first", "second", *["tie"] * self.ties]

    def read_items(self, source: Path | pl.DataFrame, options: TableOptions) -> list[Item]:
        options.refuse_multiple(self.kind)
        items = items_in(source, self.partners, options)
        self._refuse_ties((item.gold for item in items), source)
        return items

    def read_known(self, path: Path, items: Mapping[str, Item], options: TableOptions) -> Known:
        known = answers_in(path, items, options, as_truth=False)
        self._refuse_ties(known.values(), path)
        return known

    def read_truth(self, path: Path, items: Mapping[str, Item], options: TableOptions) -> Known:
        return answers_in(path, items, options, as_truth=True)

    def items_for(self, path: Path, items: Mapping[str, Item], options: TableOptions) -> list[Item]:
        made = {item.name: item for item in pairs_for(path, items, options)}
        return [item for name, item in made.items() if name not in items]

    def check_new(self, new: Sequence[Item], stored: Iterable[Item]) -> None:
        refuse_changed_entries(new, stored)

    def further_items(self, fit: "PairFit", evidence: Evidence, policy: Policy) -> list[Item]:
        return fit.further_items(policy)

    def arranged(self, item: Item, random: Random) -> Item:
        return item._replace(payload={**(item.payload or {}), "swapped": random.random() < 0.5})

    def present(self, item: Item) -> Mapping[str, Json]:
        """The entries from left to right, without their ids. `image` is one's number, or None."""
        numbers = iter(range(2))
        entries = [
            {"key": key, "title": title, "text": text, "image": next(numbers) if image else None}
            for key, (_, title, text, image) in zip(self.choices, entries_of(item), strict=False)
        ]
        return {"entries": entries[::-1] if _is_swapped(item) else entries}

    def from_form(self, form: Mapping[str, str]) -> Json:
        return form.get(self.answer_field)

    def check(self, item: Item, given: Json) -> StoredAnswer:
        if given not in self.choices:
            raise Refusal("invalid", "Say which is better.", f"Send {' or '.join(self.choices)}.")
        return {"better": given} | ({"swapped": True} if _is_swapped(item) else {})

    def as_sent(self, answer: StoredAnswer) -> Json:
        return answer["better"]

    def grade(self, item: Item, answer: StoredAnswer, gold: StoredAnswer) -> Grade:
        apart = abs(OUTCOMES[answer["better"]] - OUTCOMES[gold["better"]])
        return Grade((1.0, _NEAR_MISS, 0.0)[apart], {"gold_better": gold["better"]})

    def tally(self, answers: Sequence[StoredAnswer]) -> Tally:
        votes = Counter(answer["better"] for answer in answers)
        counts = {choice: votes[choice] for choice in self.choices} if answers else {}
        is_even = votes["first"] == votes["second"] or votes["tie"] > len(answers) / 2
        lead = votes["first"] - votes["second"]
        return Tally(counts, answer_for(0 if self.ties and is_even else lead or 1))

    def agreed(self, answers: Sequence[StoredAnswer]) -> StoredAnswer | None:
        said = {answer["better"] for answer in answers}
        return {"better": said.pop()} if len(said) == 1 else None

    def headline(self, answer: StoredAnswer) -> str:
        return str(answer["better"]).capitalize()

    def outdated(self, answer: StoredAnswer) -> Iterator[str]:
        if answer["better"] not in self.choices:
            yield "a tie"

    def fit(self, evidence: Evidence, seed: int = 0, truth: Known | None = None) -> Fit:
        from crowdtally.pairs.task.fit import PairFit  # The model is slow to import.

        return PairFit(evidence, seed)

    def warning_signs(self, fit: "PairFit") -> Mapping[str, str]:
        return dict(fit.result.worker_table["worker", "flag"].drop_nulls().rows())

    def unpack_values(self, packed: bytes) -> "ReadingValues":
        from crowdtally.pairs.policy import PairValues

        return PairValues.from_bytes(packed)

    def export(self, collected: Collected, folder: Path) -> None:
        copies = pl.when(pl.col("image") != "").then(f"{IMAGE_FOLDER}/" + pl.col("image"))
        write_csv(entry_table(collected.items).with_columns(image=copies), folder / "contents.csv")
        ids = {item.name: ids_of(item) for item in collected.items}
        write_rows(
            collected.readings,
            lambda readings: with_winners(comparison_table(readings, ids)),
            folder / self.answers_file,
        )
        write_csv(with_winners(gold_table(collected.items, collected.gold)), folder / "gold.csv")

    def simulate(self, items: Mapping[str, Item], truth: Known, seed: int) -> Simulator:
        return simulator(items, truth, seed, ties=self.ties)

    def _refuse_ties(self, answers: Iterable[StoredAnswer], source: object) -> None:
        if not self.ties and answer_for(0) in answers:
            problem = "A known answer is a tie, which this campaign does not allow."
            path = source if isinstance(source, Path) else None
            raise InputError(problem, "Leave that pair out, or allow ties.", source=path)


def _is_swapped(item: Item) -> bool:
    return bool((item.payload or {}).get("swapped"))
