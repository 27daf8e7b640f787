"""Cross-validation on gold: how well a model does on items whose answers it was not told."""

import copy
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple, TypeVar

import numpy as np
from scipy import sparse
from scipy.special import softmax

from crowdtally.labels.models.base import LabelModel
from crowdtally.labels.table import NO_GOLD, QuestionLabels
from crowdtally.maths.arrays import Floats, Ints
from crowdtally.notices import collecting, progress

FOLDS = 5
FEWEST_GOLD = 20
"""A question with fewer gold items than this has too few to judge a model by."""
_PENALTY = 6.0
_LEAST_GAIN = 1e-4
"""In Brier score. Gold that every candidate gets right says nothing about which is better."""

Model = TypeVar("Model", bound=LabelModel)


class Choice(NamedTuple):
    """The winning way to blend a question's candidate answers, and how each one scored.

    Attributes:
        name: The winner.
        blend: Its weights for `blended`.
        held_out: (gold items, classes), the winner's probabilities, made without that gold.
        scores: Each candidate's name, accuracy and Brier score.
    """

    name: str
    blend: Floats
    held_out: Floats
    scores: list[dict[str, str | float]]


def checked_rows(question: QuestionLabels) -> Ints:
    """The gold items that can test a model, grouped by class, in an order that ignores ids."""
    rows = np.flatnonzero((question.gold != NO_GOLD) & (question.readings > 0))
    if len(rows) < FEWEST_GOLD:
        return rows[:0]
    return rows[np.lexsort((*question.votes[rows].T, question.gold[rows]))]


def refits(model: Model) -> Iterator[tuple[slice, Model]]:
    """Yield each fold, as a slice of `checked_rows`, with a copy fitted without its gold."""
    table = model.table_
    with progress("Checking on gold", FOLDS) as advance:
        for index in range(FOLDS):
            fold, questions = slice(index, None, FOLDS), []
            for question in table.questions:
                gold = question.gold.copy()
                gold[checked_rows(question)[fold]] = NO_GOLD
                questions.append(replace(question, gold=gold))
            with collecting(quiet=True):
                blind = copy.copy(model).refit(replace(table, questions=tuple(questions)), model)
            yield fold, blind
            advance(1)


def held_out_probabilities(model: LabelModel) -> list[Floats]:
    """For each question, (checked rows, classes) from fits that were not told those answers."""
    rows = [checked_rows(question) for question in model.table_.questions]
    held_out = [each[mine] for each, mine in zip(model.probabilities_, rows, strict=True)]
    if "gold_checks" in model.record_:  # The model has already checked itself.
        return [model.parameters_.get(f"{q}/held_out", none) for q, none in enumerate(held_out)]
    if any(map(len, rows)):
        for fold, blind in refits(model):
            for q, mine in enumerate(rows):
                held_out[q][fold] = blind.probabilities_[q][mine[fold]]
    return held_out


def choose_answers(
    model: Model, names: list[str], candidates: Callable[[Model, int], Floats]
) -> dict[int, Choice]:
    """For each question with enough gold, choose among a model's candidate answers.

    `candidates` gives a fit's (items, candidates, classes) probabilities on a question.
    """
    questions = model.table_.questions
    rows = {q: mine for q, mine in enumerate(map(checked_rows, questions)) if len(mine)}
    if not rows:
        return {}
    held_out = {q: candidates(model, q)[mine] for q, mine in rows.items()}
    for fold, blind in refits(model):
        for q, mine in rows.items():
            held_out[q][fold] = candidates(blind, q)[mine[fold]]
    weights = {q: _gold_weights(questions[q], rows[q], model.class_shares_[q]) for q in rows}
    return {q: choose(names, held_out[q], questions[q].gold[rows[q]], weights[q]) for q in rows}


def blended(candidates: Floats, blend: Floats) -> Floats:
    """Combine (items, candidates, classes) probabilities.

    `blend` has a weight for each candidate's log probabilities, and then a bias for each class.
    """
    count = candidates.shape[1]
    scores = np.einsum("ick,c->ik", np.log(candidates + 1e-4), blend[:count]) + blend[count:]
    probabilities: Floats = softmax(scores, axis=1)
    return probabilities


def choose(names: list[str], candidates: Floats, truth: Ints, weights: Floats) -> Choice:
    """Keep the first candidate unless another, or a learned blend, clearly does better.

    Args:
        names: The candidates' names.
        candidates: (gold items, candidates, classes) held-out probabilities.
        truth: (gold items,) their classes.
        weights: (gold items,) how much each counts, 1 on average.
    """
    items, count, classes = candidates.shape
    learned = np.empty((items, classes))
    for index in range(FOLDS):
        held = np.arange(items) % FOLDS == index
        blend = _learn_blend(candidates[~held], truth[~held], weights[~held])
        learned[held] = blended(candidates[held], blend)
    answers = [*candidates.transpose(1, 0, 2), learned]
    blends = [*np.eye(count, count + classes), _learn_blend(candidates, truth, weights)]
    losses = np.array([((p - np.eye(classes)[truth]) ** 2).sum(axis=1) * weights for p in answers])
    gains = losses[0] - losses
    # The blend is tied to the first candidate and can do little harm, so a small gain will do.
    # Dropping the first for another must beat the noise by two standard errors.
    doubt = np.append(np.full(count, 2.0), 0.0) * gains.std(axis=1) / np.sqrt(items)
    doubt[1:] += _LEAST_GAIN
    best = int((gains.mean(axis=1) - doubt).argmax())
    names = [*names, "a blend learned from gold"]
    scores: list[dict[str, str | float]] = [
        {
            "name": name,
            "accuracy": float(np.mean((p.argmax(axis=1) == truth) * weights)),
            "brier": float(loss.mean()),
        }
        for name, p, loss in zip(names, answers, losses, strict=True)
    ]
    return Choice(names[best], blends[best], answers[best], scores)


def _learn_blend(candidates: Floats, truth: Ints, weights: Floats) -> Floats:
    """Newton's method on the log loss, with a ridge that pulls toward the first candidate."""
    items, count, classes = candidates.shape
    logs = np.log(candidates + 1e-4).transpose(0, 2, 1).reshape(-1, count)
    design = sparse.hstack([logs, sparse.vstack([sparse.eye_array(classes)] * items)]).tocsr()
    by_item = sparse.kron(sparse.eye_array(items), np.ones((1, classes))).tocsr()
    home = np.eye(1, count + classes)[0]
    penalty = np.append(np.full(count, _PENALTY * 4), np.full(classes, _PENALTY))
    blend: Floats = home.copy()
    weight = np.repeat(weights, classes)
    for _ in range(50):
        p = blended(candidates, blend).ravel()
        gradient = design.T @ (weight * (p - np.eye(classes)[truth].ravel()))
        means = by_item @ design.multiply(p[:, None])
        hessian = design.T @ design.multiply((weight * p)[:, None])
        hessian -= means.T @ means.multiply(weights[:, None])
        step = np.linalg.solve(
            hessian.toarray() + np.diag(penalty), gradient + penalty * (blend - home)
        )
        blend -= step / max(1, 4 * np.abs(step).max())
        if np.abs(step).max() < 1e-6:
            break
    return blend


def _gold_weights(question: QuestionLabels, rows: Ints, shares: Floats) -> Floats:
    """Weigh gold back to the class shares where it is plainly not a random sample of items."""
    read = question.readings > 0
    votes = question.votes[read] / question.readings[read, None]
    drawn = (question.votes[rows] / question.readings[rows, None]).mean(axis=0)
    error = votes.std(axis=0) / np.sqrt(len(rows)) + 1e-9
    if (np.abs(drawn - votes.mean(axis=0)) / error).max() < 3.5:
        return np.ones(len(rows))
    truth = question.gold[rows]
    weights: Floats = shares[truth] / np.bincount(truth)[truth]
    return weights / float(weights.mean())
