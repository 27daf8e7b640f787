"""The tables that users get from a fitted model: items, workers and confusion matrices."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from scipy.special import betaincinv

from crowdtally.labels.table import NO_GOLD, LabelTable, QuestionLabels
from crowdtally.maths.arrays import Floats, Ints

RULED_OUT = -1
"""In place of a chosen class, where an item's earlier answers do not lead to the question."""
TAIL = 0.05
"""The probability on each side of a 90% interval."""
Z = 1.6448536269514722
"""The same tail in standard deviations of a normal distribution."""
FEWEST_ANSWERS = 0.5
"""Jeffreys's prior: the right answers, and the wrong ones, that an accuracy's interval supposes."""


class WorkerRates(NamedTuple):
    """Workers' rates of being right on one question.

    Attributes:
        mean, variance: (workers, true).
        low, high: (workers, true), the 90% interval.
        coupling: (workers, true), loadings on one factor that makes the errors in a worker's
            estimated rates move together; zero where they are independent.
    """

    mean: Floats
    variance: Floats
    low: Floats
    high: Floats
    coupling: Floats


class Confusion(NamedTuple):
    """The `mean` and `variance` of some `cells`, which are places in (workers, true, given)."""

    cells: Ints
    mean: Floats
    variance: Floats


def beta_interval(mean: Floats, variance: Floats) -> tuple[Floats, Floats]:
    """The 90% interval of the Beta distribution with these moments, widened to hold the mean."""
    right, wrong = _beta_counts(mean, variance)
    low, high = (betaincinv(right, wrong, at) for at in (TAIL, 1 - TAIL))
    return np.minimum(low, mean), np.maximum(high, mean)


def _beta_counts(mean: Floats, variance: Floats) -> tuple[Floats, Floats]:
    """The two parameters of the Beta distribution with these moments."""
    mean = np.clip(mean, 1e-12, 1 - 1e-12)
    weight = np.clip(mean * (1 - mean) / np.maximum(variance, 1e-300) - 1, 1e-2, 1e9)
    return mean * weight, (1 - mean) * weight


def _accuracy_interval(rates: WorkerRates, shares: Floats) -> tuple[Floats, Floats]:
    """With hardly any prior, a few answers that are all right would pass for certainty."""
    counts = _beta_counts(rates.mean, rates.variance)
    right, wrong = np.maximum(counts, FEWEST_ANSWERS)
    total = right + wrong
    spread = np.sqrt(right * wrong / (total + 1)) / total * shares
    variance = (spread**2 * (1 - rates.coupling**2)).sum(1) + (spread * rates.coupling).sum(1) ** 2
    return beta_interval(right / total @ shares, variance)


def likeliest(probabilities: Floats, overall: Floats | None = None) -> Ints:
    """Each item's most probable class. A tie goes to the class that is more common `overall`."""
    totals = np.einsum("ik->k", probabilities).round(6) if overall is None else overall.round(9)
    order = np.argsort(-totals, kind="stable")
    chosen: Ints = order[probabilities[:, order].round(12).argmax(axis=1)]
    return chosen


def items(
    question: QuestionLabels, probabilities: Floats, chosen: Ints, difficulty: Floats | None
) -> pl.DataFrame:
    """One row for each of a question's items, apart from an earlier fit's and the `RULED_OUT`."""
    columns: dict[str, Any] = {
        "item": question.items,
        "question": pl.repeat(question.name, len(chosen), dtype=pl.String, eager=True),
        "label": pl.Series(question.classes).gather(chosen),
        "probability": probabilities[np.arange(len(chosen)), chosen],
        "n_labels": question.n_labels.round().astype(np.int64),
        **{f"p_{name}": probabilities[:, k] for k, name in enumerate(question.classes)},
        "gold": question.gold != NO_GOLD,
    }
    if difficulty is not None:
        columns["difficulty"] = difficulty
    return pl.DataFrame(columns).filter(~question.history & (chosen != RULED_OUT))


def stacked(tables: Iterable[pl.DataFrame]) -> pl.DataFrame:
    """Put questions' tables one under another, with all the `p_` columns side by side."""
    table = pl.concat(tables, how="diagonal")
    last = [name for name in ("gold", "difficulty") if name in table.columns]
    return table.select(*(name for name in table.columns if name not in last), *last)


def workers(
    table: LabelTable, question: QuestionLabels, rates: WorkerRates, shares: Floats
) -> pl.DataFrame:
    """One row for each worker, whether or not they answered the question."""
    right = rates.mean
    accuracy = np.clip(right @ shares, 1e-9, 1 - 1e-9)
    low, high = _accuracy_interval(rates, shares)
    columns: dict[str, Any] = {
        "worker": table.workers,
        "question": pl.repeat(question.name, len(right), dtype=pl.String, eager=True),
        "group": pl.Series(table.groups).gather(table.worker_groups),
        "n_labels": question.worker_votes.sum(axis=1).round().astype(np.int64),
        "accuracy": accuracy,
        "accuracy_low": np.minimum(low, accuracy),
        "accuracy_high": np.maximum(high, accuracy),
    }
    if question.positive is not None:
        for name, k in (("sensitivity", question.positive), ("specificity", 1 - question.positive)):
            columns |= {
                name: right[:, k],
                f"{name}_low": rates.low[:, k],
                f"{name}_high": rates.high[:, k],
            }
    return pl.DataFrame(columns)


def confusion(
    table: LabelTable, question: QuestionLabels, rates: WorkerRates, found: Confusion
) -> pl.DataFrame:
    """One row for each cell that was found: a worker, a true class and a given label."""
    size = len(question.classes)
    known = found.cells < len(table.workers) * size**2
    cells, mean, variance = found.cells[known], found.mean[known], found.variance[known]
    worker, true, given = np.unravel_index(cells, (len(table.workers), size, size))
    low, high, wrong = rates.low[worker, true], rates.high[worker, true], true != given
    if size == 2:
        low[wrong], high[wrong] = 1 - high[wrong], 1 - low[wrong]
    else:
        low[wrong], high[wrong] = beta_interval(mean[wrong], variance[wrong])
    classes = pl.Series(question.classes)
    return pl.DataFrame(
        {
            "worker": table.workers.gather(worker),
            "question": pl.repeat(question.name, len(worker), dtype=pl.String, eager=True),
            "true": classes.gather(true),
            "given": classes.gather(given),
            "probability": mean,
            "low": low,
            "high": high,
        }
    )
