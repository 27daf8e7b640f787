"""What items' features say about their class, learned from the crowd's own consensus."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy import sparse
from scipy.special import log_softmax, logsumexp

from crowdtally.data.codes import locate
from crowdtally.labels.models.features import Featurizer
from crowdtally.labels.table import NO_GOLD, LabelTable, QuestionLabels
from crowdtally.maths.arrays import Bools, Floats, Ints
from crowdtally.maths.fixed_point import Parameters
from crowdtally.maths.logistic import fit_logistic
from crowdtally.notices import progress, warn

FOLDS = 5
PENALTY = 0.5
FEWEST_ITEMS = 20
_SLOPES = np.arange(0, 3.01, 0.125)


class ItemPrior(NamedTuple):
    """A classifier's `weights` (features + 1, classes), and each item's `leaning` under it."""

    weights: Floats
    leaning: Floats


def learn(
    table: LabelTable, probabilities: list[Floats], shares: list[Floats], items: pl.DataFrame
) -> tuple[LabelTable, Parameters, Featurizer]:
    """Give a table's items priors, from their features and a fit of the labels alone.

    Returns:
        The table with those priors, and what `applied` needs to give other items theirs.
    """
    learned: Parameters = {}
    questions = []
    with progress("Learning from item features", len(table.questions) + 1) as advance:
        featurizer, matrix = Featurizer.learn(items)
        for q, question in enumerate(table.questions):
            advance(1)
            rows = locate(question.items, items["item"])
            read = (rows >= 0) & ((question.readings > 0) | (question.gold != NO_GOLD))
            if _enough_features(question, rows, int(read.sum()), matrix.shape[1]):
                prior = learn_item_prior(matrix[rows], probabilities[q], read, shares[q])
                learned |= {f"{q}/feature_weights": prior.weights, f"{q}/feature_shares": shares[q]}
                question = replace(question, leaning=prior.leaning * (rows >= 0)[:, None])
            questions.append(question)
    return replace(table, questions=tuple(questions)), learned, featurizer


def applied(
    table: LabelTable, learned: Parameters, featurizer: Featurizer, items: pl.DataFrame
) -> LabelTable:
    """Give a table's items the priors that an earlier `learn` implies."""
    matrix, questions = featurizer.transform(items), []
    for q, question in enumerate(table.questions):
        if (weights := learned.get(f"{q}/feature_weights")) is not None:
            rows = locate(question.items, items["item"])
            ratios = leaning(
                matrix[rows] @ weights[:-1] + weights[-1], learned[f"{q}/feature_shares"]
            )
            question = replace(question, leaning=ratios * (rows >= 0)[:, None])
        questions.append(question)
    return replace(table, questions=tuple(questions))


def learn_item_prior(
    features: sparse.csr_array, probabilities: Floats, read: Bools, shares: Floats
) -> ItemPrior:
    """Train on the read items, and give no item a prior that has seen its own labels.

    Args:
        features: (items, features).
        probabilities: (items, classes), from the labels alone.
        read: (items,), true where there are labels or gold to learn from.
        shares: (classes,), the prior behind `probabilities`.
    """
    rows = np.flatnonzero(read)
    # Dealt in an order that depends on the items' contents, and not on their ids.
    order = np.lexsort(
        (*probabilities[rows].round(6).T, (features[rows] ** 3).sum(axis=1).round(9))
    )
    rows = rows[order][np.argsort(probabilities[rows[order]].argmax(axis=1), kind="stable")]
    scores = np.zeros_like(probabilities)
    weights = np.zeros((features.shape[1] + 1, probabilities.shape[1]))
    for fold in range(FOLDS):
        held, kept = rows[fold::FOLDS], np.delete(rows, np.s_[fold::FOLDS])
        fitted = fit_logistic(features[kept], probabilities[kept], PENALTY)
        scores[held] = features[held] @ fitted[:-1] + fitted[-1]
        weights += fitted / FOLDS
    scores[~read] = features[~read] @ weights[:-1] + weights[-1]

    # The penalty and the soft targets both shrink the scores. Stretch them by as much as best
    # explains the held-out items' labels, which is not at all where the features are useless.
    evidence = np.log(probabilities[rows] + 1e-300) - np.log(shares)
    slope, offset = max(
        ((slope, _offset(slope * scores[rows], shares)) for slope in _SLOPES),
        key=lambda pair: logsumexp(
            evidence + log_softmax(pair[0] * scores[rows] + pair[1], axis=1), axis=1
        ).sum(),
    )
    weights *= slope
    weights[-1] += offset
    return ItemPrior(weights, leaning(slope * scores + offset, shares))


def leaning(scores: Floats, shares: Floats) -> Floats:
    """Turn a classifier's (items, classes) scores into log ratios against the class shares."""
    ratios: Floats = log_softmax(scores, axis=1) - np.log(shares)
    return ratios


def _offset(scores: Floats, shares: Floats) -> Floats:
    """The intercepts with which the mean prediction equals the class shares."""
    offset = np.zeros_like(shares)
    for _ in range(25):
        offset += np.log(shares / (np.exp(log_softmax(scores + offset, axis=1)).mean(0) + 1e-300))
    return offset


def _enough_features(question: QuestionLabels, rows: Ints, read: int, features: int) -> bool:
    where = f" on {question.name!r}" if question.name else ""
    if read < FEWEST_ITEMS or not features:
        cause = f"only {read} labelled items have them" if features else "none varies or recurs"
        warn(f"Item features were not used{where}: {cause}. Check the items' ids and columns.")
        return False
    if missing := int(((rows < 0) & ~question.earlier).sum()):
        warn(f"Labelled items with no features{where} rest on their labels alone: {missing:,}.")
    return True
