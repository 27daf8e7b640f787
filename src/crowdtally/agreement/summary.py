"""Agreement overall, by question and by group, as the plain values that go in summary.json."""

from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl

from crowdtally.agreement.bootstrap import CONFIDENCE, Bootstrap, coefficient, rounded
from crowdtally.agreement.cohen import cohen_kappas, comparisons
from crowdtally.agreement.table import Answers, Tally, tally
from crowdtally.data.codes import compact, encode, locate
from crowdtally.data.frames import as_text
from crowdtally.maths.agreement import Disagreement, Level, alpha_terms, kappa_terms

Figures = dict[str, Any]

NOBODY_SHARES = "no item has answers from two workers"
NO_VARIATION = "the answers never vary, so chance would agree just as well"

_QUICK_COMPARISONS = 100_000


def agreement_summary(
    answers: pl.DataFrame, level: Level, *, groups: pl.DataFrame | None = None, seed: int = 0
) -> Figures:
    """Measure agreement quickly enough for every report. A figure that is undefined is None.

    `worker_pairs` has the mean of Cohen's kappa, and is None for a table where that is not quick.

    Args:
        answers: `item`, `worker`, `label` and perhaps `question`. Labels are numbers unless the
            level is nominal, and are not negative at the ratio level.
        groups: `worker` and `group`. A group's figures compare its workers with each other.
    """
    table = Answers.of(answers, level)
    summary = summarise(table, level, groups, seed)
    quick = len(table.item) <= _QUICK_COMPARISONS and _comparisons(table) <= _QUICK_COMPARISONS
    return summary | {"worker_pairs": cohen_kappas(table, level).record() if quick else None}


def summarise(table: Answers, level: Level, groups: pl.DataFrame | None, seed: int) -> Figures:
    """Krippendorff's alpha and Fleiss' kappa: overall, by question and by group."""
    bootstrap = Bootstrap(int(table.item.max(initial=0)) + 1, seed)
    return {
        "level": level,
        "confidence": CONFIDENCE,
        **_overall(table, level, bootstrap),
        "groups": [] if groups is None else _by_group(table, groups, level, bootstrap),
    }


class _Terms:
    """Each unit's terms, from which the figures of any run of parts follow."""

    def __init__(self, tallied: Tally, level: Level, bootstrap: Bootstrap) -> None:
        votes = tallied.votes
        self.item, self.part, self.readers = tallied.unit_item, votes.unit_part, votes.readers
        self.alpha, self.kappa = alpha_terms(votes, level), kappa_terms(votes)
        self.bootstrap = bootstrap

    def each(self, key: str, names: pl.Series, parts: int) -> list[Figures]:
        """The figures under each name, which stands for so many parts."""
        runs = pairwise(np.searchsorted(self.part, np.arange(len(names) + 1) * parts))
        return [
            {key: name, **self.figures(slice(*run))} for name, run in zip(names, runs, strict=True)
        ]

    def figures(self, units: slice) -> Figures:
        item = self.item[units]
        alpha, kappa = (Disagreement(a[units], b[units]) for a, b in (self.alpha, self.kappa))
        if (item[1:] <= item[:-1]).any():  # An item's questions are resampled together.
            place = compact(item, int(item.max()) + 1)[1]
            alpha = Disagreement(*(np.bincount(place, terms).astype(float) for terms in alpha))
        value, low, high = self.bootstrap.estimate(alpha)
        reason = NO_VARIATION if len(item) else NOBODY_SHARES
        return {
            "alpha": value,
            "low": low,
            "high": high,
            "undefined": reason if value is None else None,
            "fleiss_kappa": coefficient(kappa),
            "exact_agreement": rounded(1 - kappa.observed.mean()) if len(item) else None,
            "items": len(alpha.observed),
            "labels": int(self.readers[units].sum()),
        }


def _overall(table: Answers, level: Level, bootstrap: Bootstrap) -> Figures:
    tallied = tally(table)
    terms = _Terms(tallied, level, bootstrap)
    return terms.figures(slice(None)) | {
        "lone_labels": tallied.lone,
        "repeated_labels": tallied.repeated,
        "questions": terms.each("question", table.questions, 1) if len(table.questions) > 1 else [],
    }


def _by_group(
    table: Answers, groups: pl.DataFrame, level: Level, bootstrap: Bootstrap
) -> list[Figures]:
    members = pl.DataFrame([as_text(groups["worker"]), as_text(groups["group"])])
    members = members.filter(pl.col("group") != "", pl.col("worker").is_in(table.workers.implode()))
    if members.is_empty():
        return []
    members = members.sort("group").unique("worker", keep="first")
    names, codes = encode(members["group"])
    group = np.append(codes, np.int32(-1))[locate(table.workers, members["worker"])][table.worker]
    asked = len(table.questions)
    within = table._replace(part=group * asked + table.part).where(group >= 0)
    return _Terms(tally(within), level, bootstrap).each("group", names, asked)


def _comparisons(table: Answers) -> float:
    return comparisons(np.bincount(table.units()[2]))
