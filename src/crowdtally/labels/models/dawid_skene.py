"""Dawid and Skene (1979): a confusion matrix for each worker, by maximum likelihood."""

from dataclasses import dataclass

from crowdtally.labels.models.dirichlet import DirichletWorkers


@dataclass(kw_only=True, eq=False)
class DawidSkene(DirichletWorkers):
    """Fit each worker's confusion matrix by EM.

    Args:
        prior: Just enough imaginary right and wrong answers to keep every rate above zero.
    """

    name = "dawid-skene"

    prior: tuple[float, float] = (0.01, 0.01)
