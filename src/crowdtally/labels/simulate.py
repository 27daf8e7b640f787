"""Crowds drawn from the correlated worker model, with the truth that real crowds lack."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import ArrayLike
from scipy.special import expit

from crowdtally.errors import InputError
from crowdtally.maths.arrays import Floats, Ints
from crowdtally.maths.mixture import difficulty_levels
from crowdtally.reports.notebook import Preview, previewed


@previewed
class SimulatedCrowd(NamedTuple):
    """Polars frames with integer ids and labels. All but `groups` have `question` if several.

    Attributes:
        labels: `item`, `worker`, `label`.
        truth: `item`, `label`.
        workers: `worker`, `group`, and the true `accuracy`; for two classes `sensitivity` and
            `specificity` too, with class 1 as the positive one.
        groups: `worker`, `group`.
    """

    labels: pl.DataFrame
    truth: pl.DataFrame
    workers: pl.DataFrame
    groups: pl.DataFrame

    def _preview(self) -> Preview:
        tables = self._asdict().items()
        rows = [(name, table.height, ", ".join(table.columns)) for name, table in tables]
        return Preview("SimulatedCrowd", rows, ("", "rows", "columns"), rest="those tables")


def simulate_crowd(
    items: int = 1000,
    workers: int = 50,
    labels_per_item: int = 5,
    *,
    classes: int = 2,
    class_shares: Sequence[float] | None = None,
    questions: int = 1,
    mean: ArrayLike | Mapping[str, ArrayLike] | None = None,
    covariance: ArrayLike | None = None,
    groups: Mapping[str, int] | None = None,
    difficulty: float = 0.0,
    activity: float = 0.0,
    seed: int = 0,
) -> SimulatedCrowd:
    """Draw workers, items and labels. A wrong answer is any other class with equal chance.

    Args:
        items, workers: How many of each.
        labels_per_item: How many different workers answer each question about each item.
        classes, class_shares: How many classes, and how common each is; equal by default.
        questions: How many questions.
        mean: The mean logit of being right, for each class of each question in turn, or one
            such vector for each group. For two classes: logit specificity, logit sensitivity.
        covariance: The covariance of those logits.
        groups: Each group's number of workers, in place of `workers`.
        difficulty: The standard deviation of an item effect on every worker's logit.
        activity: The standard deviation of the log of workers' workloads.
        seed: Seeds every draw.
    """
    random, size = np.random.default_rng(seed), classes * questions
    sizes = dict(groups or {"": workers})
    workers = sum(sizes.values())
    if min(items, labels_per_item, questions, classes - 1) < 1 or labels_per_item > workers:
        raise InputError(
            "This crowd cannot exist.",
            "Ask for an item, a question, two classes, and no more labels an item than workers.",
        )
    try:
        shares = np.ones(classes) if class_shares is None else np.reshape(class_shares, classes)
        shares = shares / shares.sum()
        logits = _draw_workers(random, sizes, size, mean, covariance)
        truths = random.choice(classes, (questions, items), p=shares).astype(np.int32)
    except (KeyError, ValueError) as error:
        raise InputError(
            f"The crowd's distributions do not fit ({error}).",
            f"Give {classes} class shares, a mean of {size} logits for each group, and a "
            f"positive definite {size} by {size} covariance.",
        ) from error
    workload = np.exp(activity * random.normal(size=workers))
    roster = pl.DataFrame(
        {"worker": np.arange(workers), "group": np.repeat(list(sizes), list(sizes.values()))}
    ).cast({"worker": pl.Int32})
    item = np.repeat(np.arange(items, dtype=np.int32), labels_per_item)
    tables = []
    for q, truth in enumerate(truths):
        mine, true = logits[:, q * classes : (q + 1) * classes], truth[item]
        worker = _draw_readers(random, workload, items, labels_per_item).ravel()
        hardness = difficulty * random.normal(size=items)
        right = random.random(len(item)) < expit(mine[worker, true] - hardness[item])
        label = np.where(right, true, (true + random.integers(1, classes, len(item))) % classes)
        parts = (
            pl.DataFrame({"item": item, "worker": worker, "label": label.astype(np.int32)}),
            pl.DataFrame({"item": np.arange(items, dtype=np.int32), "label": truth}),
            roster.with_columns(**_true_rates(mine, shares, difficulty)),
        )
        name = pl.lit(f"q{q + 1}")
        tables.append(
            [part.with_columns(question=name) if questions > 1 else part for part in parts]
        )
    labels, truth_table, rates = (pl.concat(parts) for parts in zip(*tables, strict=True))
    return SimulatedCrowd(labels, truth_table, rates, roster)


def _draw_workers(
    random: np.random.Generator,
    sizes: Mapping[str, int],
    size: int,
    mean: ArrayLike | Mapping[str, ArrayLike] | None,
    covariance: ArrayLike | None,
) -> Floats:
    means = (
        mean if isinstance(mean, Mapping) else dict.fromkeys(sizes, 1.5 if mean is None else mean)
    )
    spread = 0.4 * np.eye(size) + 0.3 if covariance is None else np.asarray(covariance, dtype=float)
    centres = [np.broadcast_to(np.asarray(means[name], dtype=float), size) for name in sizes]
    noise = random.multivariate_normal(np.zeros(size), spread, sum(sizes.values()), "raise")
    logits: Floats = np.repeat(centres, list(sizes.values()), axis=0) + noise
    return logits


def _draw_readers(random: np.random.Generator, workload: Floats, items: int, each: int) -> Ints:
    """(items, each) different workers for each item, busy ones more often."""
    readers = np.empty((items, each), dtype=np.int32)
    edges = np.cumsum(workload / workload.sum())[:-1]
    clashing = np.arange(items)
    if each * each * (workload**2).sum() < 4 * workload.sum() ** 2:  # Clashes are rare enough.
        for _ in range(50):
            drawn = np.sort(np.searchsorted(edges, random.random((len(clashing), each))), axis=1)
            readers[clashing] = drawn
            clashing = clashing[(np.diff(drawn, axis=1) == 0).any(axis=1)]
    for rows in np.array_split(clashing, len(clashing) * len(workload) // 5_000_000 + 1):
        arrivals = random.exponential(size=(len(rows), len(workload))) / workload
        readers[rows] = np.argpartition(arrivals, each - 1, axis=1)[:, :each]
    return readers


def _true_rates(logits: Floats, shares: Floats, difficulty: float) -> dict[str, pl.Series]:
    points, weights = difficulty_levels(21)
    right = expit(logits[:, :, None] - difficulty * points) @ weights
    rates = {"accuracy": right @ shares}
    if len(shares) == 2:
        rates |= {"sensitivity": right[:, 1], "specificity": right[:, 0]}
    return {name: pl.Series(values) for name, values in rates.items()}
