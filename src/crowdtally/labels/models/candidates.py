"""The default where each item has candidates of its own, which workers see in random order."""

from dataclasses import dataclass

import numpy as np

from crowdtally.labels.models.auto import AutoLabels
from crowdtally.labels.models.output_tables import WorkerRates
from crowdtally.labels.table import LabelTable, QuestionLabels
from crowdtally.maths.arrays import Bools, Floats, Ints
from crowdtally.maths.fixed_point import Parameters
from crowdtally.maths.mistakes import candidate_mistake_counts
from crowdtally.maths.mixture import ExpectedCounts, Likelihood
from crowdtally.maths.pooling import Pooled


@dataclass(kw_only=True, eq=False, repr=False)
class AmongCandidates(AutoLabels):
    """`AutoLabels`, with workers who treat all of an item's candidates alike.

    A worker has two rates: of finding the right candidate, and of saying that there is none. When
    they miss a candidate, they pick none, by a habit of their own, or any other equally often.
    Only the items' prior knows the ranks: it learns how often each is right. Labels that came
    without candidates are fitted as `AutoLabels` fits them.
    """

    name = "candidates"

    def _populations(self, table: LabelTable) -> list[Ints]:
        if (question := table.among_candidates) is None:
            return super()._populations(table)
        ranks = np.delete(np.arange(len(question.classes)), question.none)
        return [np.column_stack([ranks, np.full_like(ranks, question.none)])]

    def _pool(self, table: LabelTable, last: Pooled, gradient: Floats, curvature: Floats) -> Pooled:
        if (question := table.among_candidates) is not None:
            # The logit for none is paired with each rank's, and must count only once.
            shares = np.ones(len(question.classes))
            shares[question.none] /= len(shares) - 1
            gradient, curvature = gradient * shares, curvature * shares
        return super()._pool(table, last, gradient, curvature)

    def _fit_workers(
        self, table: LabelTable, counts: list[ExpectedCounts], last: Parameters | None
    ) -> Parameters:
        parameters = super()._fit_workers(table, counts, last)
        if (question := table.among_candidates) is not None:
            mistakes = candidate_mistake_counts(counts[0].labels.sum(axis=3), question.none)
            parameters["worker/0/log_mistakes"] = np.log(mistakes + 1e-300)
        return parameters

    def _log_terms(
        self, table: LabelTable, parameters: Parameters, q: int
    ) -> tuple[Likelihood, Floats]:
        likelihood, prior = super()._log_terms(table, parameters, q)
        if (question := table.among_candidates) is None:
            return likelihood, prior
        return likelihood, prior + _short_lists(question)[:, :, None]

    def _class_probabilities(self, q: int) -> Floats:
        probabilities = super()._class_probabilities(q)
        if (question := self.table_.among_candidates) is not None:
            probabilities *= _offered(question)
            probabilities /= probabilities.sum(axis=1, keepdims=True)
        return probabilities

    def _estimate_rates(self, q: int) -> WorkerRates:
        rates = super()._estimate_rates(q)
        if self.table_.among_candidates is None:
            return rates
        return rates._replace(coupling=np.ones_like(rates.coupling))  # The ranks share one rate.


def _offered(question: QuestionLabels) -> Bools:
    """(items, classes): whether a worker could give each answer."""
    offered: Bools = question.concepts > 0
    offered[:, question.none] = True
    return offered


def _short_lists(question: QuestionLabels) -> Floats:
    """(items, classes): what to add to the log posterior where an item has few candidates.

    A rank that it lacks is ruled out, and each wrong pick had fewer candidates to fall on.
    """
    offered, votes = _offered(question), question.copies_merged.votes.copy()
    votes[:, question.none] = 0
    is_rank = np.arange(offered.shape[1]) != question.none
    own, most = offered.sum(axis=1, keepdims=True) - 1, offered.shape[1] - 1
    crowding = np.log((most - is_rank) / np.maximum(own - is_rank, 1))
    return np.where(offered, (votes.sum(axis=1, keepdims=True) - votes) * crowding, -np.inf)
