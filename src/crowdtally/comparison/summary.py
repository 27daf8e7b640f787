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
from crowdtally.maths.arrays import Bools, Ints

Figures = dict[str, Any]

AGREEMENT = "agreement", "low", "high", "items"
ACCURACY = "accuracy", "accuracy_low", "accuracy_high", "true_items"
"""The keys of a score against people, and against the truth."""

_DRAWN_READINGS, _MOST_ROUNDS = 500_000, 200
"""Votes are drawn again and again, until they have used about this many readings."""
_VOTE_COVERAGE = 0.9
"""A vote is shown if this share of the items have enough people, so that its items are alike."""


class Comparison:
    """Tests and scores each challenger against people, question by question."""

    def __init__(self, crowd: Crowd, roles: Roles, epsilon: float, seed: int) -> None:
        self._crowd, self._roles, self._epsilon, self._seed = crowd, roles.table, epsilon, seed
        self._measures = sorted({each.readings.answers.measure for each in crowd.questions})
        self._tests: defaultdict[int, dict[str, Tests]] = defaultdict(dict)
        self._blind_passes: list[str] = []
        self._repeated = 0
        self._work = np.zeros(len(crowd.workers))
        """How many readings each person has on the challengers' items."""
        items = encode(pl.concat(question.items for question in crowd.questions))
        self._bootstrap = Bootstrap(len(items.names), seed)
        ends = np.cumsum([len(question.items) for question in crowd.questions])[:-1]
        self._distances = pl.concat(
            self._compare(question.name, question.readings, codes)
            for question, codes in zip(crowd.questions, np.split(items.codes, ends), strict=True)
        )

    def summary(self) -> Figures:
        """Every figure, and the verdict in words."""
        people = self._roles.with_columns(work=self._work).filter(pl.col("work") > 0)
        own = self._distances.drop_nulls("worker")
        rows, nothing = own.partition_by("worker", as_dict=True), own.clear()
        by_question = _agreements(own)
        workers, questions = {}, []
        for worker in self._roles["challenger"].arg_true():
            name = self._crowd.workers[worker]
            each = [
                self._outcome(worker, question.name) | by_question[worker, question.name]
                for question in self._crowd.questions
            ]
            workers[name] = self._worker(worker, each, rows.get((worker,), nothing), people.height)
            questions += [{"worker": name} | row for row in each if len(each) > 1]
        summary = {
            "epsilon": self._epsilon,
            "confidence": CONFIDENCE,
            "measures": self._measures,
            "noun": self._crowd.noun,
            "people": people.height,
            "people_groups": sorted(set(people["group"])),
            "items": own.filter(~pl.col("of_truth"))["item"].n_unique(),
            "repeated": self._repeated,
            "aided": self._crowd.aided,
            "blind_passes": self._blind_passes,
            "workers": workers,
            "questions": questions,
            "baselines": self._baselines(people),
        }
        return verdicts.in_words(summary) | summary

    def test_table(self) -> pl.DataFrame:
        """A row for each challenger, question and person who was tested."""
        found = [(w, *each) for w in sorted(self._tests) for each in self._tests[w].items()]
        nobody = Tests(*(np.zeros(0, dtype) for dtype in (int, int, float, float, bool)))
        workers, questions, parts = zip(*found or [(0, "", nobody)], strict=True)
        tests = Tests(*map(np.concatenate, zip(*parts, strict=True)))
        part = np.arange(len(parts)).repeat([len(each.person) for each in parts])
        names = self._crowd.workers
        about = {"worker": names[list(workers)][part], "question": pl.Series(questions)[part]}
        return pl.DataFrame(about | tests._asdict() | {"person": names[tests.person]})

    def _compare(self, name: str, given: Readings, item_codes: Ints) -> pl.DataFrame:
        """Run one question's tests, and return its distances."""
        challengers = self._once(given, self._has_role(given, "challenger"))
        people = Judges(self._once(given, self._has_role(given, "person")), len(item_codes))
        truth = Judges(self._once(given, given.worker == TRUTH), len(item_codes))
        for worker, tests in alt_tests(challengers, people, self._epsilon):
            self._tests[worker][name] = tests
        items, (item, person, _) = np.unique(challengers.item), people.readings
        self._work += np.bincount(person, np.isin(item, items), len(self._work))
        if len(item):
            for _, blind in alt_tests(people.blind_worker(items), people, self._epsilon):
                self._blind_passes += [name] * ((blind.winning_rate or 0) >= PASS_MARK)
        rounds = _DRAWN_READINGS // (len(item) * len(self._crowd.questions) or 1)
        shape = np.clip(rounds, 1, _MOST_ROUNDS), len(item)
        draws = np.argsort(item + np.random.default_rng(self._seed).random(shape) / 2)
        measured = (
            scores.against_people(challengers, people, draws),
            scores.against_truth(challengers, people, draws, truth),
        )
        rows = pl.concat(
            pl.concat([scores.SCHEMA.to_frame(), *parts]).with_columns(of_truth=of_truth)
            for of_truth, parts in zip((False, True), measured, strict=True)
        )
        return rows.with_columns(item=item_codes[rows["item"].to_numpy()], question=pl.lit(name))

    def _has_role(self, given: Readings, role: str) -> Bools:
        return np.isin(given.worker, self._roles[role].arg_true().to_numpy())

    def _once(self, given: Readings, chosen: Bools) -> Readings:
        kept = given.take(chosen).one_each(np.random.default_rng(self._seed))
        self._repeated += int(chosen.sum()) - len(kept.item)
        return kept

    def _outcome(self, worker: int, question: str) -> Figures:
        tests = self._tests[worker].get(question)
        return {
            "question": question,
            "passes": verdicts.passes(tests),
            "winning_rate": tests and tests.winning_rate,
            "advantage_probability": tests and tests.advantage_probability,
            "people_tested": len(tests.person) if tests else 0,
        }

    def _worker(
        self, worker: int, questions: list[Figures], distances: pl.DataFrame, people: int
    ) -> Figures:
        """A worker must pass on every question, so the winning rate is that of the weakest."""
        about, tests = self._roles.row(worker, named=True), self._tests[worker].values()
        tested = [question for question in questions if question["people_tested"]]
        advantages = [question["advantage_probability"] for question in tested]
        person = distances["person"].filter(~distances["of_truth"]).drop_nulls().to_numpy()
        return {
            "group": about["group"],
            "model": about["model"],
            **verdicts.overall(questions, people, self._crowd.noun),
            "winning_rate": min((question["winning_rate"] for question in tested), default=None),
            "advantage_probability": rounded(sum(advantages) / len(tested)) if tested else None,
            "people_tested": len({code for each in tests for code in each.person.tolist()}),
            **self._scores(distances),
            "person_agreement": rounded(1 - person.mean()) if len(person) else None,
            "cost": about["price"],
        }

    def _baselines(self, people: pl.DataFrame) -> list[Figures]:
        """The blind worker, one person, and each vote that enough of the items can supply."""
        price = None
        if people.height and not people["price"].has_nulls():
            price = float(np.average(people["price"].to_numpy(), weights=people["work"].to_numpy()))
        rows = self._distances.drop_nulls("people")
        rows = rows.with_columns(count=pl.len().over("of_truth", "people"))
        enough = pl.col("count") >= _VOTE_COVERAGE * pl.max("count").over("of_truth")
        parts = rows.filter(enough | (pl.col("people") < 2)).partition_by("people", as_dict=True)
        return [
            {"people": size, "name": verdicts.baseline_name(size, self._measures)}
            | self._scores(part)
            | {"cost": None if price is None or not size else rounded(size * price)}
            for (size,), part in sorted(parts.items())
        ]

    def _scores(self, distances: pl.DataFrame) -> Figures:
        item, distance, of_truth = (
            distances[n].to_numpy() for n in ("item", "distance", "of_truth")
        )
        figures: Figures = {}
        for keys, rows in (AGREEMENT, ~of_truth), (ACCURACY, of_truth):
            found, items = scores.estimate(item[rows], distance[rows], self._bootstrap)
            if found.low is not None and Ratings.measure not in self._measures:
                found = found._replace(low=max(found.low, 0.0))
            figures |= zip(keys, (*found, items), strict=True)
        return figures


def _agreements(distances: pl.DataFrame) -> defaultdict[tuple[Any, ...], Figures]:
    """By worker and question, the agreement with people, and one person's on the same items."""
    keys = "worker", "question"
    means = {"agreement": 1 - pl.mean("distance"), "person_agreement": 1 - pl.mean("person")}
    rows = distances.filter(~pl.col("of_truth")).group_by(keys).agg(**means)
    found = rows.with_columns(pl.selectors.float().round(12)).rows_by_key(
        keys, named=True, unique=True
    )
    return defaultdict(lambda: dict.fromkeys(means), found)
