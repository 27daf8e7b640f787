"""How well labels and probabilities match the truth."""

from typing import NamedTuple

import numpy as np

from crowdtally.maths.arrays import Bools, Floats, Ints


class Reliability(NamedTuple):
    """Predictions in bins of similar confidence. Each field has an entry for each bin in use."""

    claimed: Floats
    observed: Floats
    counts: Ints


def brier(probabilities: Floats, truth: Ints) -> float:
    """The mean squared error of (items, K) probabilities, summed over classes: from 0 to 2."""
    on_truth = probabilities[np.arange(len(truth)), truth]
    return float(np.mean(np.square(probabilities).sum(axis=1) - 2 * on_truth + 1))


def auc(scores: Floats, positive: Bools) -> float | None:
    """The chance that a positive outranks a negative, ties counting half. None without both."""
    negatives = np.sort(scores[~positive])
    if len(negatives) in (0, len(scores)):
        return None
    below = np.searchsorted(negatives, scores[positive], "left")
    not_above = np.searchsorted(negatives, scores[positive], "right")
    return float(np.mean(below + not_above) / (2 * len(negatives)))


def reliability(claimed: Floats, happened: Bools, bins: int = 10) -> Reliability:
    """Compare claimed probabilities with how often the event happened, in bins of equal width."""
    place = np.minimum((claimed * bins).astype(np.intp), bins - 1)
    counts = np.bincount(place)
    used = counts > 0
    return Reliability(
        np.bincount(place, claimed)[used] / counts[used],
        np.bincount(place, happened)[used] / counts[used],
        counts[used],
    )


def wilson_interval(shares: Floats, counts: Ints, z: float = 1.645) -> tuple[Floats, Floats]:
    """Wilson's interval for each observed share; 90% by default."""
    pull = z**2 / counts
    middle = (shares + pull / 2) / (1 + pull)
    half = np.sqrt(pull * shares * (1 - shares) + pull**2 / 4) / (1 + pull)
    return np.clip(middle - half, 0, shares), np.clip(middle + half, shares, 1)
