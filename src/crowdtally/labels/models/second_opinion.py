"""Workers who do not make the crowd's mistakes, and are therefore heard apart from it.

The default model has everybody fail on the same hard items, so it takes a worker who differs from
the crowd there for a poor one. But language models make mistakes of their own, and make them
together: between them they are one second opinion. Gold can show that some other worker is one too.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.special import logit

from crowdtally.labels.models.gold_check import checked_rows
from crowdtally.labels.table import LabelTable, QuestionLabels
from crowdtally.maths.arrays import Bools, Floats, Ints

_PICKED_GAIN = 2.0
_PRIOR_LABELS = 5.0
"""What a model's agreement with everybody is worth beside that with people, in labels."""
_LEAST_WORTH = 0.1
"""In logits: what a label is taken to be worth from a model that does no better than chance."""


def model_weights(table: LabelTable) -> Floats | None:
    """Each model's say in the models' one vote, or None unless there are models and people.

    It is the square of what one of its labels is worth, in logits, by its agreement with gold or
    else with people. So several poor models do not outvote a good one.
    """
    if table.is_model.all() or not table.is_model.any():
        return None
    right, checked, by_chance = _agreement(table, table.is_model)
    usual = _agreement(table, np.zeros_like(table.is_model))
    accuracy = (right + _PRIOR_LABELS * (usual[0] + 1) / (usual[1] + 2)) / (checked + _PRIOR_LABELS)
    worth = logit(accuracy) - logit((by_chance + 0.5) / (checked + 1))
    weights: Floats = table.is_model * np.maximum(worth / _LEAST_WORTH, 1).round(9) ** 2
    return weights


def _agreement(table: LabelTable, unheard: Bools) -> Floats:
    """(3, workers): labels that match gold or the others' votes, that could, and by chance."""
    totals = np.zeros((3, len(table.workers)))
    for question in table.questions:
        classes, labels = len(question.classes), question.counts.tocoo()
        (worker, given), shares = (
            np.divmod(labels.col, classes),
            without(question, unheard).vote_shares,
        )
        matched, checked = (
            np.bincount(worker, labels.data * each, len(table.workers))
            for each in (shares[labels.row, given], shares.sum(axis=1)[labels.row])
        )
        totals += np.array([matched, checked, checked / classes])
    return totals


def without(question: QuestionLabels, workers: Bools) -> QuestionLabels:
    """The same question, with none of these workers' labels."""
    kept = sparse.diags_array(np.repeat(~workers, len(question.classes)) * 1.0)
    return replace(question, counts=(question.counts @ kept).tocsr(), model_weights=None)


def evidence(question: QuestionLabels, worker: int, rates: Callable[[Ints], Floats]) -> Floats:
    """(items, classes): the log likelihood of one voice's vote.

    The rates are those of whoever speaks for the voice on that item. Where its workers differ, the
    log likelihood is a weighted mean over their labels, and says little.

    Args:
        question: The labels.
        worker: Any worker in one of the question's `voices`.
        rates: From columns of the counts to the (columns, true) chance of those labels.
    """
    classes, heard = len(question.classes), question.one_vote_per_set(question.voices)
    columns = np.arange(heard.shape[1]).reshape(-1, classes)[question.voice_of(worker)]
    log_rates = np.log(rates(columns.ravel())).reshape(-1, classes, classes)
    shares = heard[:, columns.ravel()] @ sparse.vstack([sparse.eye_array(classes)] * len(columns))
    scores = np.zeros((heard.shape[0], classes))
    for own, theirs in zip(columns, log_rates, strict=True):
        scores += question.copies_merged.counts[:, own].sum(axis=1)[:, None] * (shares @ theirs)
    found: Floats = scores / np.maximum(shares.sum(axis=1), 1)[:, None]
    return found


def best_on_gold(question: QuestionLabels) -> int | None:
    """The first worker of the voice that most often beats the vote on gold, if there is one."""
    if not len(rows := checked_rows(question)):
        return None
    merged = question.copies_merged
    labels, votes, gold = merged.counts[rows].tocoo(), merged.votes[rows], question.gold[rows]
    worker, label = np.divmod(labels.col, len(question.classes))
    leading = votes == votes.max(axis=1, keepdims=True)
    by_vote = leading[np.arange(len(rows)), gold] / leading.sum(axis=1)
    wins = labels.data * ((label == gold[labels.row]) - by_vote[labels.row])
    lead = np.bincount(question.voices[worker], wins, len(question.voices)).round(9)
    return int(lead.argmax()) if lead.max() > 0 and (lead == lead.max()).sum() == 1 else None


def gain_needed(question: QuestionLabels, worker: int) -> float:
    """How much likelier, in logs, a voice must make the gold, to be given more weight.

    Of many workers, one does best by luck. The models were known beforehand to stand apart.
    """
    weights = question.model_weights
    return 0 if weights is not None and weights[question.voice_of(worker)].any() else _PICKED_GAIN
