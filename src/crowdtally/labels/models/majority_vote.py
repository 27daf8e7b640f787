"""Majority vote, with smoothed estimates of workers' rates."""

from dataclasses import dataclass

import numpy as np

from crowdtally.labels.models.dawid_skene import DawidSkene
from crowdtally.labels.models.em import Fitted
from crowdtally.labels.table import NO_GOLD, LabelTable, QuestionLabels
from crowdtally.maths.arrays import Floats
from crowdtally.maths.fixed_point import Convergence, Parameters


def smoothed_votes(question: QuestionLabels) -> Floats:
    """(items, classes): vote shares after one more vote, spread evenly. Gold stays certain."""
    smoothed = (question.votes + 1 / len(question.classes)) / (question.n_labels + 1)[:, None]
    return np.where((question.gold != NO_GOLD)[:, None], question.vote_shares, smoothed)


@dataclass(kw_only=True, eq=False, repr=False)
class MajorityVote(DawidSkene):
    """Take each item's most frequent label, and rate workers by their agreement with it.

    Args:
        prior: Imaginary right and wrong answers that smooth each worker's rates.
    """

    name = "majority"

    prior: tuple[float, float] = (1.0, 1.0)

    def _fit_parameters(self, table: LabelTable, start: Parameters | None) -> Fitted:
        counts = []
        for question in table.questions:
            winners = question.vote_shares == question.vote_shares.max(axis=1, keepdims=True)
            majority = winners / winners.sum(axis=1, keepdims=True)
            counts.append(self._counted(question, majority[:, :, None]))
        return self._m_step(table, counts, None), Convergence(True, 0, []), None

    def _class_probabilities(self, q: int) -> Floats:
        return smoothed_votes(self.table_.questions[q])
