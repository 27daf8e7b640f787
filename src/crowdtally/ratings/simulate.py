"""Simulated ratings, with the truth that real crowds lack."""

from typing import NamedTuple

import numpy as np
import polars as pl

from crowdtally.errors import InputError
from crowdtally.maths.arrays import Ints
from crowdtally.reports.notebook import Preview, previewed


@previewed
class SimulatedRatings(NamedTuple):
    """Polars frames with integer ids.

    Attributes:
        labels: `item`, `worker`, `label`.
        truth: `item`, `label`. It is not rounded to a step.
        workers: `worker`, with the true `offset`, `slope` and `noise`, and whether a `guesser`.
    """

    labels: pl.DataFrame
    truth: pl.DataFrame
    workers: pl.DataFrame

    def _preview(self) -> Preview:
        rows = [
            (name, each.height, ", ".join(each.columns)) for name, each in self._asdict().items()
        ]
        return Preview("SimulatedRatings", rows, ("", "rows", "columns"), rest="those tables")


def simulate_ratings(
    items: int = 1000,
    workers: int = 50,
    labels_per_item: int = 5,
    *,
    steps: int | None = 5,
    noise: float = 0.18,
    guessers: float = 0.0,
    seed: int = 0,
) -> SimulatedRatings:
    """Draw items, and workers who each have an offset, a slope and a noise of their own.

    Args:
        items, workers: How many of each.
        labels_per_item: How many different workers rate each item.
        steps: The scale runs from 1 to this. None is a slider from 0 to 100.
        noise: The typical worker's standard deviation, as a share of the scale.
        guessers: The share of workers who pick any rating with equal chance.
        seed: Seeds every draw.
    """
    is_sound = items > 0 and 0 < labels_per_item <= workers and (steps is None or steps > 1)
    if not (is_sound and noise >= 0 and 0 <= guessers <= 1):
        remedy = (
            "It needs an item, enough workers for each item, two steps, and shares from 0 to 1."
        )
        raise InputError("This crowd cannot exist.", remedy)
    random = np.random.default_rng(seed)
    low, high = (1, steps) if steps else (0, 100)
    middle, width = (low + high) / 2, high - low
    truth = low + width * random.beta(2, 2, items)
    offsets, slopes = random.normal(0, width / 10, workers), random.lognormal(0, 0.2, workers)
    noises = noise * width * random.lognormal(0, 0.35, workers)
    guesses = random.permutation(workers) < round(guessers * workers)
    item = np.repeat(np.arange(items), labels_per_item)
    worker = _raters(items, workers, labels_per_item, random)
    meant = random.normal(
        middle + offsets[worker] + slopes[worker] * (truth[item] - middle), noises[worker]
    )
    label = np.where(guesses[worker], random.integers(low, high + 1, len(item)), meant.round())
    traits = {"offset": offsets, "slope": slopes, "noise": noises, "guesser": guesses}
    return SimulatedRatings(
        pl.DataFrame({"item": item, "worker": worker, "label": label.clip(low, high).astype(int)}),
        pl.DataFrame({"item": np.arange(items), "label": truth}),
        pl.DataFrame({"worker": np.arange(workers)} | traits),
    )


def _raters(items: int, workers: int, each: int, random: np.random.Generator) -> Ints:
    """Deal the workers out to the items, shuffling again whenever too few are left."""
    served = workers // each
    decks = random.permuted(np.tile(np.arange(workers), (-(-items // served), 1)), axis=1)
    return decks[:, : served * each].ravel()[: items * each]
