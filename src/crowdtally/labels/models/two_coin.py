"""Raykar et al.'s (2010) Two Coin model, without item features."""

from dataclasses import dataclass

from crowdtally.labels.models.dawid_skene import DawidSkene


@dataclass(kw_only=True, eq=False, repr=False)
class TwoCoin(DawidSkene):
    """Dawid-Skene with a Beta prior on each worker's sensitivity and specificity.

    The prior's parameters act as smoothing counts, so rates are posterior means.

    Args:
        prior: The Beta prior: (1, 1) is uniform, and (4, 1) expects workers to be 80% right.
    """

    name = "two-coin"

    prior: tuple[float, float] = (1.0, 1.0)
