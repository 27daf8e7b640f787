"""A whole comparison, as the plain values that go in summary.json."""

from collections import defaultdict
from typing import Any

import numpy as np
import polars as pl

from crowdtally.agreement.bootstrap import CONFIDENCE, Bootstrap, rounded
from crowdtally.comparison import scores, verdicts
from crowdtally.comparison.alt_test import PASS_MARK, Tests, alt_tests
from crowdtally.comparison.distances import Ratings
from crowdtally.comparison.readings import TRUTH, Crowd, Judges, Readings
from crowdtally.comparison.roles import Roles
from crowdtally.data.codes import encode
from crowdtally.maths.arrays import Ints

Figures = dict[str, Any]

_DRAWN_READINGS, _MOST_ROUNDS = 500_000, 100
"""Votes are drawn again and again, until they have used about this many readings."""
_VOTE_COVERAGE = 0.9
"""A vote is shown if this share of the items have enough people, so that its items are alike."""
_FIGURES = {
    "people": ("agreement", "low", "high", "items"),
    "truth": ("accuracy", "accuracy_low", "accuracy_high", "true_items"),
}


class Comparison:
    """Tests and scores each challenger against people, question by question."""

    def __init__(self, crowd: Crowd, roles: Roles, epsilon: float, seed: int) -> None:
        self._crowd, self._roles, self._epsilon, self._seed = crowd, roles.table, epsilon, seed
        self._tests: defaultdict[int, dict[str, Tests]] = defaultdict(dict)
        self._blind_passes: list[str] = []
        self._work = np.zeros(len(crowd.workers))
        """How many readings each person has on the challengers' items."""
        self._repeated = 0
        self._measures = sorted({each.readings.answers.measure for each in crowd.questions})
        items = encode(pl.concat(question.items for question in crowd.questions))
        self._bootstrap = Bootstrap(len(items.names), seed)
        self._rounds = _DRAWN_READINGS // sum(len(each.readings.item) for each in crowd.questions)
        ends = np.cumsum([len(question.items) for question in crowd.questions])
        self._distances = pl.concat(
            self._compare(question.name, question.readings, codes)
            for question, codes in zip(crowd.questions, np.split(items.codes, ends), strict=False)
        )

    def summary(self) -> Figures:
        """Every figure, and the verdict in words."""
        people = self._roles.with_columns(work=self._work).filter(pl.col("work") > 0)
        rows = self._distances.drop_nulls("worker").partition_by("worker", as_dict=True)
        workers, questions = {}, []
        for worker in self._roles["challenger"].arg_true():
            name, own = self._crowd.workers[worker], rows.get((worker,), self._distances.clear())
            each = [self._question(worker, q.name, own) for q in self._crowd.questions]
            workers[name] = self._worker(worker, each, own, people.height)
            questions += [{"worker": name} | row for row in each if len(each) > 1]
        summary = {
            "epsilon": self._epsilon,
            "confidence": CONFIDENCE,
            "measures": self._measures,
            "noun": self._crowd.noun,
            "people": people.height,
            "people_groups": sorted(set(people["group"])),
            "items": self._distances.filter(against="people")["item"].n_unique(),
            "repeated": self._repeated,
            "blind_passes": self._blind_passes,
            "workers": workers,
            "questions": questions,
            "baselines": self._baselines(people),
        }
        return verdicts.in_words(summary) | summary

    def test_table(self) -> pl.DataFrame:
        """A row for each challenger, question and person who was tested."""
        names = self._crowd.workers
        nobody = Tests(*(np.zeros(0, dtype) for dtype in (int, int, float, float, bool)))
        found = [(w, *each) for w in sorted(self._tests) for each in self._tests[w].items()]
        return pl.concat(
            pl.DataFrame(tests._asdict() | {"person": names.gather(tests.person)}).select(
                pl.lit(names[worker]).alias("worker"), pl.lit(question).alias("question"), pl.all()
            )
            for worker, question, tests in found or [(0, "", nobody)]
        )

    def _compare(self, name: str, given: Readings, item_codes: Ints) -> pl.DataFrame:
        """Run one question's tests, and return its distances."""
        random = np.random.default_rng(self._seed)
        challengers, people, truth = (
            self._of_role(given, role, random) for role in ("challenger", "person", None)
        )
        judges = Judges(people, len(item_codes))
        for worker, tests in alt_tests(challengers, judges, self._epsilon):
            self._tests[worker][name] = tests
        items = np.unique(challengers.item)
        self._work += np.bincount(people.worker, np.isin(people.item, items), len(self._work))
        if len(people.item):
            for _, blind in alt_tests(judges.blind_worker(items), judges, self._epsilon):
                self._blind_passes += [name] * ((blind.winning_rate or 0) >= PASS_MARK)
        lots = random.random((np.clip(self._rounds, 1, _MOST_ROUNDS), len(people.item)))
        draws = np.argsort(people.item + lots / 2)
        measured = {
            "people": scores.against_people(challengers, judges, draws),
            "truth": scores.against_truth(
                challengers, judges, draws, Judges(truth, len(item_codes))
            ),
        }
        rows = pl.concat(
            pl.concat([scores.SCHEMA.to_frame(), *parts]).with_columns(against=pl.lit(against))
            for against, parts in measured.items()
        )
        return rows.with_columns(item=item_codes[rows["item"].to_numpy()], question=pl.lit(name))

    def _of_role(self, given: Readings, role: str | None, random: np.random.Generator) -> Readings:
        """One reading of each item by each worker in a role; or with no role, the truth."""
        chosen = given.worker == TRUTH
        if role:
            chosen = ~chosen & self._roles[role].to_numpy()[given.worker]
        kept = given.take(chosen).one_each(random)
        self._repeated += int(chosen.sum()) - len(kept.item)
        return kept

    def _question(self, worker: int, name: str, distances: pl.DataFrame) -> Figures:
        tests = self._tests[worker].get(name)
        rows = distances.filter(question=name, against="people")
        return {
            "question": name,
            "passes": verdicts.passes(tests),
            "winning_rate": tests and tests.winning_rate,
            "advantage_probability": tests and tests.advantage_probability,
            "people_tested": len(tests.person) if tests else 0,
            "agreement": _one_less(rows["distance"]),
            "person_agreement": _one_less(rows["person"]),
        }

    def _worker(
        self, worker: int, questions: list[Figures], distances: pl.DataFrame, people: int
    ) -> Figures:
        """A worker must pass on every question, so the winning rate is that of the weakest."""
        about, tests = self._roles.row(worker, named=True), self._tests[worker].values()
        tested = [question for question in questions if question["people_tested"]]
        advantages = [question["advantage_probability"] for question in tested]
        return {
            "group": about["group"],
            "model": about["model"],
            **verdicts.overall(questions, people, self._crowd.noun),
            "winning_rate": min((question["winning_rate"] for question in tested), default=None),
            "advantage_probability": rounded(sum(advantages) / len(tested)) if tested else None,
            "people_tested": len({person for each in tests for person in each.person.tolist()}),
            **self._scores(distances),
            "person_agreement": _one_less(distances.filter(against="people")["person"]),
            "cost": about["price"],
        }

    def _baselines(self, people: pl.DataFrame) -> list[Figures]:
        """The blind worker, one person, and each vote that enough of the items can supply."""
        paid = (people["price"] * people["work"]).sum() / (people["work"].sum() or 1)
        price = None if people["price"].has_nulls() or people.is_empty() else float(paid)
        rows = self._distances.drop_nulls("people")
        rows = rows.with_columns(count=pl.len().over("against", "people"))
        enough = pl.col("count") >= _VOTE_COVERAGE * pl.max("count").over("against")
        parts = rows.filter(enough | (pl.col("people") < 2)).partition_by("people", as_dict=True)
        return [
            {"people": size, "name": verdicts.baseline_name(size, self._measures)}
            | self._scores(part)
            | {"cost": None if price is None or not size else rounded(size * price)}
            for (size,), part in sorted(parts.items())
        ]

    def _scores(self, distances: pl.DataFrame) -> Figures:
        figures: Figures = {}
        for against, keys in _FIGURES.items():
            found, items = scores.estimate(distances.filter(against=against), self._bootstrap)
            if found.low is not None and Ratings.measure not in self._measures:
                found = found._replace(low=max(found.low, 0.0))
            figures |= zip(keys, (*found, items), strict=True)
        return figures


def _one_less(distances: pl.Series) -> float | None:
    known = distances.drop_nulls().to_numpy()
    return rounded(1 - known.mean()) if len(known) else None
