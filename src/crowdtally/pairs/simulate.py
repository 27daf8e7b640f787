"""A simulated crowd that compares items whose true scores are known."""

from typing import NamedTuple

import numpy as np
import polars as pl

from crowdtally.errors import InputError
from crowdtally.formats.tables.pair_rows import with_winners
from crowdtally.maths.arrays import Floats, Ints
from crowdtally.maths.comparisons import LEFT, RIGHT, TIE


class SimulatedPairs(NamedTuple):
    """Simulated comparisons, as Polars frames.

    Attributes:
        pairs: `worker`, `left`, `right` and `label`.
        truth: Each `item`, with its true score as `label`.
        workers: Each `worker`, with their true `reliability` and `leaning`.
    """

    pairs: pl.DataFrame
    truth: pl.DataFrame
    workers: pl.DataFrame


def simulate_pairs(
    items: int = 50,
    workers: int = 20,
    comparisons: int = 1000,
    *,
    spread: float = 1.5,
    guessers: float = 0.1,
    leaning: float = 0.3,
    ties: float = 0.0,
    seed: int = 0,
) -> SimulatedPairs:
    """Simulate workers who compare random pairs, as the model supposes that they do.

    Args:
        items: How many there are to rank.
        workers: How many compare them.
        comparisons: How many they make between them.
        spread: The standard deviation of the true scores.
        guessers: The share of the workers who always guess.
        leaning: The standard deviation of the workers' leanings to one side.
        ties: The chance of a tie between two equal items.
        seed: The same seed gives the same crowd.
    """
    if items < 2 or min(workers, comparisons) < 1 or min(spread, leaning) < 0:
        raise InputError("This crowd cannot be simulated.", "Give two items or more, and a worker.")
    if not (0 <= guessers <= 1 and 0 <= ties < 1):
        raise InputError("`guessers` and `ties` are shares.", "Give numbers from 0 to under 1.")
    random = np.random.default_rng(seed)
    scores = random.normal(0, spread, items)
    scores -= scores.mean()
    reliability = (np.arange(workers) >= round(guessers * workers)).astype(float)
    leanings = random.normal(0, leaning, workers)
    worker, left = random.integers([[workers], [items]], size=(2, comparisons))
    right = (left + random.integers(1, items, comparisons)) % items
    seen = reliability[worker] * (scores[left] - scores[right]) + leanings[worker]
    item_ids, worker_ids = _ids("item", items), _ids("worker", workers)
    pairs = {
        "worker": worker_ids.gather(worker),
        "left": item_ids.gather(left),
        "right": item_ids.gather(right),
        "outcome": outcomes(seen, ties, random.random(comparisons)),
    }
    return SimulatedPairs(
        with_winners(pl.DataFrame(pairs)),
        pl.DataFrame({"item": item_ids, "label": scores}),
        pl.DataFrame({"worker": worker_ids, "reliability": reliability, "leaning": leanings}),
    )


def outcomes(gaps: Floats | float, ties: float, lots: Floats | float) -> Ints:
    """The answers of workers who see such gaps between left and right, given lots from 0 to 1."""
    left, tie = np.exp(np.clip(gaps, -30, 30) / 2), 2 * ties / (1 - ties)
    drawn = lots * (left + tie + 1 / left)
    return np.select([drawn < left, drawn < left + tie], [LEFT, TIE], RIGHT)


def _ids(noun: str, count: int) -> pl.Series:
    return f"{noun}-" + pl.int_range(1, count + 1, eager=True).cast(pl.String)
