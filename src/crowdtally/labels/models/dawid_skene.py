"""Dawid and Skene (1979): a confusion matrix for each worker, by maximum likelihood."""

from dataclasses import dataclass

import numpy as np

from crowdtally.errors import InputError
from crowdtally.labels.models.base import LabelModel
from crowdtally.labels.models.results import Rates
from crowdtally.labels.table import LabelTable
from crowdtally.maths.arrays import Floats
from crowdtally.maths.fixed_point import Parameters
from crowdtally.maths.mixture import Tally


def check_prior(prior: tuple[float, float]) -> tuple[float, float]:
    """Return a Beta prior as a pair of positive numbers."""
    if np.shape(prior) != (2,) or not all(0 < count < np.inf for count in prior):
        raise InputError(f"The prior is {prior!r}.", "Give two positive numbers, such as (4, 1).")
    return float(prior[0]), float(prior[1])


@dataclass(kw_only=True, eq=False)
class DawidSkene(LabelModel):
    """Fit each worker's confusion matrix by EM, with nothing learned about the crowd.

    Args:
        prior: Imaginary right answers, and wrong ones, added to each row of a confusion
            matrix. The wrong ones are spread evenly over the other classes. The default is
            just enough to keep every rate above zero.
    """

    name = "dawid-skene"

    prior: tuple[float, float] = (0.01, 0.01)

    def __post_init__(self) -> None:
        super().__post_init__()
        self.prior = check_prior(self.prior)

    def _concentration(self, labels: Floats) -> Floats:
        """Add the prior to (workers, given, true) counts."""
        right, wrong = self.prior
        classes = labels.shape[1]
        return labels + np.where(np.eye(classes), right, wrong / (classes - 1))

    def _maximise(
        self, table: LabelTable, tallies: list[Tally], last: Parameters | None
    ) -> Parameters:
        return {
            f"worker/{q}/log_counts": np.log(self._concentration(tally.labels[..., 0]))
            for q, tally in enumerate(tallies)
        }

    def _log_rates(self, table: LabelTable, parameters: Parameters, q: int) -> Floats:
        counts = parameters[f"worker/{q}/log_counts"]
        rates: Floats = counts - np.logaddexp.reduce(counts, axis=1, keepdims=True)
        return rates

    def _log_likelihood(self, table: LabelTable, parameters: Parameters, q: int) -> Floats:
        return self._log_rates(table, parameters, q)[..., None]

    def _describe(self) -> list[Rates]:
        described = []
        for q in range(len(self.table_.questions)):
            counts = np.exp(self.parameters_[f"worker/{q}/log_counts"]).transpose(0, 2, 1)
            total = counts.sum(axis=2, keepdims=True)
            mean = counts / total
            described.append(Rates.from_moments(mean, mean * (1 - mean) / (total + 1)))
        return described
