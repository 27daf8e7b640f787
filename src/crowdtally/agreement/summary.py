"""Agreement overall, by question and by group, as the plain values that go in summary.json."""

from collections.abc import Iterable
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl

from crowdtally.agreement.bootstrap import CONFIDENCE, Bootstrap, coefficient, rounded
from crowdtally.agreement.cohen import cohen_kappas, comparisons
from crowdtally.agreement.table import Answers, Tally, joined, tally
from crowdtally.data.codes import Coded, compact, encode, locate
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
    return summary_in_pieces([Answers.of(answers, level)], level, groups, seed)


def summary_in_pieces(
    pieces: Iterable[Answers], level: Level, groups: pl.DataFrame | None, seed: int
) -> Figures:
    """The `agreement_summary` of a table that comes in the pieces that `summarise` takes."""
    held, labels = [], 0

    def noted(piece: Answers) -> Answers:
        nonlocal labels
        if (labels := labels + len(piece.item)) <= _QUICK_COMPARISONS:
            held.append(piece)
        return piece

    summary = summarise(map(noted, pieces), level, groups, seed) | {"worker_pairs": None}
    if labels <= _QUICK_COMPARISONS:
        columns = map(np.concatenate, zip(*(piece[:4] for piece in held), strict=True))
        table = Answers._make([*columns, *held[0][4:]])
        if comparisons(np.bincount(table.units()[2])) <= _QUICK_COMPARISONS:
            summary["worker_pairs"] = cohen_kappas(table, level).record()
    return summary


def summarise(
    pieces: Iterable[Answers], level: Level, groups: pl.DataFrame | None, seed: int
) -> Figures:
    """Krippendorff's alpha and Fleiss' kappa: overall, by question and by group.

    Args:
        pieces: A table's answers, with no unit split between two. Only one is held at a time.
    """
    overall: list[Tally] = []
    within, items = [], 1
    for table in pieces:
        if not overall:
            names, group = _groups_of(table.workers, groups)
        overall.append(tally(table))
        items = max(items, int(table.item.max(initial=0)) + 1)
        if len(names):
            part = group[table.worker] * len(table.questions) + table.part
            within.append(tally(table._replace(part=part).where(part >= 0)))
    bootstrap, asked = Bootstrap(items, seed), table.questions
    by_group = (
        _Terms(joined(within), level, bootstrap).each("group", names, len(asked)) if within else []
    )
    tallied = joined(overall)
    del overall, within
    terms = _Terms(tallied, level, bootstrap)
    return {
        "level": level,
        "confidence": CONFIDENCE,
        **terms.figures(slice(None)),
        "lone_labels": tallied.lone,
        "repeated_labels": tallied.repeated,
        "questions": terms.each("question", asked, 1) if len(asked) > 1 else [],
        "groups": by_group,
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


def _groups_of(workers: pl.Series, groups: pl.DataFrame | None) -> Coded:
    """The groups that these workers are in, and each worker's, or -1."""
    if groups is None:
        return Coded(workers.clear(), np.full(len(workers), -1, np.int32))
    members = pl.DataFrame([as_text(groups["worker"]), as_text(groups["group"])])
    members = members.filter(pl.col("group") != "", pl.col("worker").is_in(workers.implode()))
    members = members.sort("group").unique("worker", keep="first")
    names, codes = encode(members["group"])
    return Coded(names, np.append(codes, np.int32(-1))[locate(workers, members["worker"])])
