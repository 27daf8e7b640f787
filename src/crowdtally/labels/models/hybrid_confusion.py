"""Liu and Wang's (2012) Hybrid Confusion: Two Coin's model, inferred by Gibbs sampling."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import reduce
from itertools import islice

import numpy as np

from crowdtally.labels.models.dawid_skene import DawidSkene
from crowdtally.labels.models.em import Fitted
from crowdtally.labels.table import LabelTable, QuestionLabels
from crowdtally.maths import mixture
from crowdtally.maths.arrays import Floats
from crowdtally.maths.fixed_point import Convergence, Parameters
from crowdtally.notices import progress

_AGREEMENT = 0.03
"""How closely two halves of the draws must agree on the items, by mean total variation."""


@dataclass(kw_only=True, eq=False, repr=False)
class HybridConfusion(DawidSkene):
    """Sample true classes, class shares and confusion matrices in turn.

    Args:
        prior: The Beta prior on each worker's sensitivity and specificity.
        max_iterations: How many sweeps to make. The first fifth are thrown away, and the chain
            has converged if the two halves of the rest agree.
        seed: Seeds the sampler.
    """

    name = "hybrid-confusion"

    prior: tuple[float, float] = (4.0, 1.0)
    max_iterations: int = 1000
    seed: int = 0

    def _fit_parameters(self, table: LabelTable, start: Parameters | None) -> Fitted:
        random = np.random.default_rng(self.seed)
        half = max(2 * self.max_iterations // 5, 1)
        parameters: Parameters = {}
        probabilities: list[Floats] = []
        gap = 0.0
        with progress("Sampling", self.max_iterations * len(table.questions)) as advance:
            for q, question in enumerate(table.questions):
                first_guess: Floats = question.vote_shares
                if start is not None:
                    evidence = self._log_terms(table, start, q)
                    first_guess = mixture.class_posteriors(self._blocks(question), *evidence)
                chain = self._chain(question, first_guess, len(table.groups), random, advance)
                for _ in range(self.max_iterations - 2 * half):
                    next(chain)
                first, second = _average(chain, half), _average(chain, half)
                gap = max(gap, np.abs(first[0] - second[0]).sum(axis=1).mean() / 2)
                items, mean, square = ((a + b) / 2 for a, b in zip(first, second, strict=True))
                # The Dirichlet distribution with the draws' means and total variance.
                spread = (square - mean**2).sum(axis=1, keepdims=True)
                weight = np.maximum(
                    (mean * (1 - mean)).sum(axis=1, keepdims=True) / spread - 1, 0.1
                )
                parameters[f"worker/{q}/log_counts"] = np.log(mean * weight)
                in_class = items.sum(axis=0) + 1
                parameters[f"{q}/log_shares"] = np.log(in_class / in_class.sum())
                probabilities.append(items)
        convergence = Convergence(bool(gap < _AGREEMENT), self.max_iterations, [float(gap)])
        return parameters, convergence, probabilities

    def _chain(
        self,
        question: QuestionLabels,
        probabilities: Floats,
        groups: int,
        random: np.random.Generator,
        advance: Callable[[int], None],
    ) -> Iterator[list[Floats]]:
        """Yield the items' probabilities, the confusion matrices, and their squares.

        These are expectations given one state of the chain, which vary less than the state itself.
        """
        blocks, each = self._blocks(question), np.eye(len(question.classes))
        while True:
            below = probabilities.cumsum(axis=1)[:, :-1] < random.random((len(probabilities), 1))
            drawn = mixture.count_labels(blocks, each[below.sum(axis=1), :, None])
            counts = self._concentration(
                np.pad(drawn.labels[..., 0], ((0, groups), (0, 0), (0, 0)))
            )
            confusion = random.gamma(counts[:-groups]) + 1e-300
            confusion /= confusion.sum(axis=1, keepdims=True)
            shares = random.dirichlet(drawn.items[:, 0] + 1)
            states = mixture.posteriors(
                blocks, np.log(confusion)[..., None], np.log(shares)[:, None]
            )
            probabilities, total = states[:, :, 0], counts.sum(axis=1, keepdims=True)
            advance(1)
            yield [probabilities, counts / total, counts * (counts + 1) / (total * (total + 1))]


def _average(chain: Iterator[list[Floats]], draws: int) -> list[Floats]:
    sums = reduce(lambda sums, draw: list(map(np.add, sums, draw)), islice(chain, draws))
    return [total / draws for total in sums]
