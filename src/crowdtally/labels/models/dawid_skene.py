"""Dawid and Skene (1979): a confusion matrix for each worker, and the baselines' base."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from crowdtally.data.model_limits import check_size
from crowdtally.labels.models.base import LabelModel, check_prior
from crowdtally.labels.models.em import MixtureModel
from crowdtally.labels.models.output_tables import Confusion, WorkerRates, beta_interval
from crowdtally.labels.table import LabelTable
from crowdtally.maths.arrays import Floats
from crowdtally.maths.fixed_point import Parameters
from crowdtally.maths.mixture import ExpectedCounts


@dataclass(kw_only=True, eq=False, repr=False)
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

    def refit(self, table: LabelTable, start: MixtureModel | None) -> Self:
        for question in table.questions:
            check_size(
                len(table.workers), len(question.classes), question.name, "labels", whole=True
            )
        return super().refit(table, start)

    def _concentration(self, labels: Floats) -> Floats:
        """Add the prior to (workers, given, true) counts."""
        right, wrong = self.prior
        classes = labels.shape[1]
        return labels + np.where(np.eye(classes), right, wrong / (classes - 1))

    def _fit_workers(
        self, table: LabelTable, counts: list[ExpectedCounts], last: Parameters | None
    ) -> Parameters:
        return {
            f"worker/{q}/log_counts": np.log(self._concentration(each.labels[..., 0]))
            for q, each in enumerate(counts)
        }

    def _log_rates(self, table: LabelTable, parameters: Parameters, q: int) -> Floats:
        counts = parameters[f"worker/{q}/log_counts"]
        rates: Floats = counts - np.logaddexp.reduce(counts, axis=1, keepdims=True)
        return rates

    def _log_likelihood(self, table: LabelTable, parameters: Parameters, q: int) -> Floats:
        return self._log_rates(table, parameters, q)[..., None]

    def _estimate_rates(self, q: int) -> WorkerRates:
        mean, variance = (np.einsum("wkk->wk", each) for each in self._matrices(q))
        low, high = beta_interval(mean, variance)
        return WorkerRates(mean, variance, low, high, coupling=np.zeros_like(low))

    def _confusion(self, q: int, rates: WorkerRates, whole: bool) -> Confusion:
        mean, variance = self._matrices(q)
        return Confusion(np.arange(mean.size), mean.ravel(), variance.ravel())

    def _matrices(self, q: int) -> tuple[Floats, Floats]:
        """The mean and variance of each rate, (workers, true, given)."""
        counts = np.exp(self.parameters_[f"worker/{q}/log_counts"]).transpose(0, 2, 1)
        total = counts.sum(axis=2, keepdims=True)
        mean = counts / total
        return mean, mean * (1 - mean) / (total + 1)
