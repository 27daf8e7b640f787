"""Cross-validation on gold: how well a model does on items whose answers it was not told."""

import copy
from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
from scipy.special import softmax, xlogy

from crowdtally.labels.models.base import LabelModel
from crowdtally.labels.table import NO_GOLD, QuestionLabels
from crowdtally.maths.arrays import Floats, Ints
from crowdtally.notices import collecting, progress

CANDIDATES = ["the softened model", "the model as fitted", "majority vote"]
FOLDS = 5
FEWEST_GOLD = 20
"""A question with fewer gold items than this has too few to judge a model by."""
_PENALTIES = {3: [24.0, 24.0, 24.0], 4: [2.0, 24.0, 24.0, 1.0]}
"""On each candidate's weight. A second opinion, the fourth, is free to take the first's place."""
_BIAS_PENALTY = 6.0
_FLOOR = 1e-4
_LEAST_GAIN = 1e-4
"""In Brier score. Gold that every candidate gets right says nothing about which is better."""

Model = TypeVar("Model", bound=LabelModel)


def checked_rows(question: QuestionLabels) -> Ints:
    """The gold items that can test a model, grouped by class, in an order that ignores ids."""
    rows = np.flatnonzero((question.gold != NO_GOLD) & (question.n_labels > 0))
    if len(rows) < FEWEST_GOLD:
        return rows[:0]
    return rows[np.lexsort((*question.votes[rows].T, question.gold[rows]))]


def same_gold(first: QuestionLabels, second: QuestionLabels) -> bool:
    """Whether two versions of a question have the same `checked_rows`, with the same answers."""
    rows = checked_rows(first)
    return np.array_equal(rows, checked_rows(second)) and all(first.gold[rows] == second.gold[rows])


def cross_validate(model: Model, answer: Callable[[Model, int], Floats]) -> dict[int, Floats]:
    """Each question's `answer` for its `checked_rows`, from fits that were not told their gold."""
    table = model.table_
    rows = list(map(checked_rows, table.questions))
    if not (checked := {q: mine for q, mine in enumerate(rows) if len(mine)}):
        return {}
    held_out: dict[int, Floats] = {}
    with progress("Checking on gold", FOLDS) as advance, collecting(quiet=True):
        for index in range(FOLDS):
            fold, questions = slice(index, None, FOLDS), []
            for question, mine in zip(table.questions, rows, strict=True):
                gold = question.gold.copy()
                gold[mine[fold]] = NO_GOLD
                questions.append(replace(question, gold=gold))
            blind = copy.copy(model).refit(replace(table, questions=tuple(questions)), model)
            on_gold = blind.about(checked)
            for q in checked:
                found = answer(on_gold, q)
                held_out.setdefault(q, found)[fold] = found[fold]
            advance(1)
    return held_out


def held_out_probabilities(model: LabelModel) -> dict[int, Floats]:
    """Cross-validate a model's probabilities, unless it did so as it was fitted."""
    names = {
        q: f"{q}/held_out"
        for q, each in enumerate(model.table_.questions)
        if len(checked_rows(each))
    }
    if all(name in model.parameters_ for name in names.values()):
        return {q: model.parameters_[name] for q, name in names.items()}
    return cross_validate(model, lambda fit, q: fit.probabilities_[q])


def blended(candidates: Floats, blend: Floats) -> Floats:
    """Combine (items, candidates, classes) probabilities.

    `blend` has a weight for each candidate's log probabilities, and then a bias for each class.
    """
    weights, biases = np.split(blend, [candidates.shape[1]])
    scores = np.einsum("ick,c->ik", np.log(candidates + _FLOOR), weights) + biases
    return np.asarray(softmax(scores, axis=1))


def second_opinion_gain(candidates: Floats, question: QuestionLabels, shares: Floats) -> float:
    """How much likelier the gold is, in logs, if the blend also follows a fourth candidate."""
    rows = checked_rows(question)
    truth, weights = question.gold[rows], _gold_weights(question, rows, shares)
    _, before = _learn_blend(candidates[:, :-1], truth, weights)
    blend, after = _learn_blend(candidates, truth, weights)
    return before - after if blend[len(CANDIDATES)] > 0 else 0.0


def select(
    candidates: Floats, question: QuestionLabels, shares: Floats
) -> tuple[Floats | None, Floats, dict[str, Any]]:
    """Keep the first candidate unless another, or a learned blend, clearly does better.

    Args:
        candidates: (checked rows, `CANDIDATES`, classes) held-out probabilities. If a second
            opinion follows them, it has earned its place, and the blend wins.
        shares: (classes,) the fitted class shares.

    Returns:
        The winner's weights for `blended`, or None for the first; its held-out probabilities;
        and every candidate's scores, for the summary.
    """
    rows = checked_rows(question)
    truth = question.gold[rows]
    weights = _gold_weights(question, rows, shares)
    items, count, classes = candidates.shape
    learned = np.empty((items, classes))
    for index in range(FOLDS):
        held = np.arange(items) % FOLDS == index
        blend, _ = _learn_blend(candidates[~held], truth[~held], weights[~held])
        learned[held] = blended(candidates[held], blend)
    usual = len(CANDIDATES)
    answers = [*candidates.transpose(1, 0, 2)[:usual], learned]
    blend, _ = _learn_blend(candidates, truth, weights)
    blends = [None, *np.eye(usual, count + classes)[1:], blend]
    losses = np.array([((p - np.eye(classes)[truth]) ** 2).sum(axis=1) * weights for p in answers])
    gains = losses[0] - losses
    # The blend is tied to the first candidate and can do little harm, so a small gain will do.
    # Dropping the first for another must beat the noise by two standard errors.
    margin = np.append(np.full(usual, 2.0), 0.0) * gains.std(axis=1) / np.sqrt(items)
    margin[1:] += _LEAST_GAIN
    best = usual if count > usual else int((gains.mean(axis=1) - margin).argmax())
    names = [*CANDIDATES, "a blend learned from gold"]
    scores = [
        {
            "name": name,
            "accuracy": float(np.mean((p.argmax(axis=1) == truth) * weights)),
            "brier": float(loss.mean()),
        }
        for name, p, loss in zip(names, answers, losses, strict=True)
    ]
    record = {"question": question.name, "gold": items, "chosen": names[best], "candidates": scores}
    return blends[best], answers[best], record


def _learn_blend(candidates: Floats, truth: Ints, weights: Floats) -> tuple[Floats, float]:
    """The blend with the least log loss, and that loss, with a ridge toward the first candidate."""
    from scipy.optimize import minimize  # Slow to import, and most fits have no gold.

    _, count, classes = candidates.shape
    logs = np.log(candidates + _FLOOR)
    targets = np.eye(classes)[truth] * weights[:, None]
    first = np.eye(1, count + classes)[0]
    penalty = np.append(_PENALTIES[count], np.full(classes, _BIAS_PENALTY))

    def loss_and_gradient(blend: Floats) -> tuple[float, Floats]:
        p = blended(candidates, blend)
        ridge = penalty * (blend - first)
        residual = p * weights[:, None] - targets
        gradient = np.append(np.einsum("ik,ick->c", residual, logs), residual.sum(axis=0))
        return float(ridge @ (blend - first) / 2 - xlogy(targets, p).sum()), gradient + ridge

    found = minimize(loss_and_gradient, first, jac=True, method="BFGS", tol=1e-6)
    return np.asarray(found.x), float(found.fun)


def _gold_weights(question: QuestionLabels, rows: Ints, shares: Floats) -> Floats:
    """Weigh gold back to the class shares where it is plainly not a random sample of items."""
    read = question.n_labels > 0
    votes = question.votes[read] / question.n_labels[read, None]
    drawn = (question.votes[rows] / question.n_labels[rows, None]).mean(axis=0)
    error = votes.std(axis=0) / np.sqrt(len(rows)) + 1e-9
    if (np.abs(drawn - votes.mean(axis=0)) / error).max() < 3.5:
        return np.ones(len(rows))
    truth = question.gold[rows]
    weights: Floats = shares[truth] / np.bincount(truth)[truth]
    return weights / float(weights.mean())
