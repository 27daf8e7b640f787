"""Questions on which gold shows that so many workers are inverted that the vote means little.

The default model leans on the vote to keep its classes meaning what the labels mean. Where the
labels mean something else, that would pull it away from the truth.
"""

import numpy as np

from crowdtally.labels.models.correlated import CorrelatedWorkers
from crowdtally.labels.table import NO_GOLD, LabelTable, QuestionLabels
from crowdtally.maths.label_switching import beats_guessing, true_order

SOUND_VOTE = 0.8
"""A vote that is right on this share of the gold is not in doubt."""
INVERTED_RATE = 0.8
"""An inverted worker's mean rate of being right is under this share of a guesser's."""
INVERTED_LABELS = 0.2
"""The share of the labels that inverted workers must give, to spoil the vote."""


def misleading_votes(table: LabelTable) -> list[int]:
    """The questions on which a model that ignores the vote finds it spoilt, and does better."""
    by_vote = {q: _vote_accuracy(table.questions[q]) for q in table.with_enough_gold}
    doubted = [q for q in by_vote if by_vote[q] < SOUND_VOTE]
    if not doubted:
        return []
    blind = CorrelatedWorkers().refit(table.without_gold(doubted), None)
    return [q for q in doubted if _is_spoilt(table.questions[q], blind, q, by_vote[q])]


def _vote_accuracy(question: QuestionLabels) -> float:
    rows = (question.gold != NO_GOLD) & (question.n_labels > 0)
    return float((question.votes[rows].argmax(axis=1) == question.gold[rows]).mean())


def _is_spoilt(
    question: QuestionLabels, blind: CorrelatedWorkers, q: int, vote_accuracy: float
) -> bool:
    """Judge the vote by a fit that saw no gold, once the gold has named that fit's classes."""
    read, labels = question.n_labels > 0, question.worker_votes.sum(axis=1)
    guesses, gold = blind.probabilities_[q][read], question.gold[read]
    if (order := true_order(guesses, gold)) is None:
        order = np.arange(len(question.classes))
    guesses = guesses[:, order]
    inverted = blind.rates_of_giving(q, order).sum(axis=1) < INVERTED_RATE
    return bool(
        labels[inverted].sum() >= INVERTED_LABELS * labels.sum()
        and (guesses.argmax(axis=1) == gold)[gold != NO_GOLD].mean() > vote_accuracy
        and beats_guessing(guesses, gold)
    )
