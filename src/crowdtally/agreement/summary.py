"""Agreement overall, by question and by group, as the plain values that go in summary.json."""

from typing import Any

import numpy as np
import polars as pl

from crowdtally.agreement.bootstrap import CONFIDENCE, Bootstrap
from crowdtally.agreement.table import Answers, Tally, distinct_pairs, tally
from crowdtally.data.codes import encode, locate
from crowdtally.data.frames import as_text
from crowdtally.maths.agreement import Disagreement, Level, alpha_terms, kappa_terms
from crowdtally.maths.arrays import Ints

Figures = dict[str, Any]

NOBODY_SHARES = "no item has answers from two workers"
NO_VARIATION = "every answer is the same, so chance would agree just as well"


def agreement_summary(
    answers: pl.DataFrame, level: Level, *, groups: pl.DataFrame | None = None, seed: int = 0
) -> Figures:
    """Measure agreement. A figure that is undefined is None.

    Args:
        answers: `item`, `worker`, `label` and perhaps `question`. Labels are numbers unless the
            level is nominal, and are not negative at the ratio level.
        groups: `worker` and `group`. A group's figures compare its workers with each other.
    """
    table = Answers.of(answers, level)
    bootstrap = Bootstrap(int(table.item.max(initial=0)) + 1, seed)
    tallied = tally(table)
    terms = _Terms(tallied, level, bootstrap)
    overall = terms.figures(slice(None))
    questions = terms.each(len(table.questions), 1) if len(table.questions) > 1 else []
    summary = {"level": level, "confidence": CONFIDENCE, **overall}
    summary |= {"lone_items": tallied.lone, "repeated_labels": tallied.repeated}
    del tallied, terms
    return summary | {
        "questions": _named("question", table.questions, questions) if questions else [],
        "groups": [] if groups is None else _by_group(table, groups, level, bootstrap),
    }


def coefficient(terms: Disagreement) -> float | None:
    """One less the ratio of observed to expected disagreement, if any is expected."""
    expected = terms.expected.sum()
    return rounded(1 - terms.observed.sum() / expected) if expected > 0 else None


def estimate(terms: Disagreement, item: Ints, bootstrap: Bootstrap) -> list[float | None]:
    """A coefficient and its interval. The terms that belong to one item are resampled together."""
    value = coefficient(terms)
    if value is not None and (item[1:] <= item[:-1]).any():
        place = distinct_pairs(np.zeros_like(item), item.astype(np.int32))[2]
        terms = Disagreement(*(np.bincount(place, each) for each in terms))
    if value is None or len(terms.observed) < 2:
        return [value, None, None]
    return [value, *map(rounded, bootstrap.interval(*terms))]


def rounded(value: float) -> float:
    """A figure without the last digits, in which sums in different orders differ."""
    return round(float(value), 10) + 0.0


class _Terms:
    """Each unit's terms, from which the figures of any run of units follow."""

    def __init__(self, tallied: Tally, level: Level, bootstrap: Bootstrap) -> None:
        votes = tallied.votes
        self.item, self.part, self.readers = tallied.unit_item, votes.unit_part, votes.readers
        self.bootstrap = bootstrap
        self.alpha = self.kappa = Disagreement(np.zeros(0), np.zeros(0))
        if len(self.item):
            self.alpha, self.kappa = alpha_terms(votes, level), kappa_terms(votes)

    def each(self, count: int, parts: int) -> list[Figures]:
        """The figures of `count` runs, each of so many parts."""
        edges = np.searchsorted(self.part, np.arange(count + 1) * parts)
        return [self.figures(slice(*edges[run : run + 2])) for run in range(count)]

    def figures(self, units: slice) -> Figures:
        item = self.item[units]
        alpha, kappa = (Disagreement(a[units], b[units]) for a, b in (self.alpha, self.kappa))
        value, low, high = estimate(alpha, item, self.bootstrap)
        reason = NO_VARIATION if len(item) else NOBODY_SHARES
        return {
            "alpha": value,
            "low": low,
            "high": high,
            "undefined": reason if value is None else None,
            "fleiss_kappa": coefficient(kappa),
            "exact_agreement": rounded(1 - kappa.observed.mean()) if len(item) else None,
            "items": int(np.count_nonzero(np.bincount(item))),
            "labels": round(self.readers[units].sum()),
        }


def _by_group(
    table: Answers, groups: pl.DataFrame, level: Level, bootstrap: Bootstrap
) -> list[Figures]:
    members = pl.DataFrame([as_text(groups["worker"]), as_text(groups["group"])]).drop_nulls()
    members = members.filter(pl.col("group") != "", pl.col("worker").is_in(table.workers.implode()))
    if members.is_empty():
        return []
    members = members.sort("group").unique("worker", keep="first")
    names, codes = encode(members["group"])
    group = np.append(codes, np.int32(-1))[locate(table.workers, members["worker"])][table.worker]
    asked = len(table.questions)
    within = table._replace(part=group * asked + table.part).where(group >= 0)
    return _named("group", names, _Terms(tally(within), level, bootstrap).each(len(names), asked))


def _named(key: str, names: pl.Series, figures: list[Figures]) -> list[Figures]:
    return [{key: name, **row} for name, row in zip(names, figures, strict=True)]
