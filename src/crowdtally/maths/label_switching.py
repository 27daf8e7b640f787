"""Whether a mixture has found the right classes under the wrong names.

Labels alone fit equally well if every worker is inverted and the classes are swapped. EM begins
at the vote and stays on its side, and a little gold is too weak a pull to bring it across.
"""

import numpy as np

from crowdtally.maths.arrays import Floats, Ints

FEWEST_GOLD = 10
_STANDARD_ERRORS = 2.0
_LEAST_SURE = 0.2
"""The share of the gold that must lie in the surer half of the items."""
_ODDS = 20
"""How much better a swap must explain the gold than corrections do."""
_SLIP = 0.01
"""The chance of a class that the guesses all but rule out."""


def beats_guessing(guesses: Floats, gold: Ints) -> bool:
    """Whether `guesses`, as `true_order` takes them, are clearly right more often than chance."""
    chance, right = 1 / guesses.shape[1], (guesses.argmax(axis=1) == gold)[gold >= 0]
    error = np.sqrt(chance * (1 - chance) * len(right))
    return bool(right.sum() > chance * len(right) + _STANDARD_ERRORS * error)


def is_sound(guesses: Floats, gold: Ints) -> bool:
    """Whether the gold items alone show that `guesses` beat guessing, and need no other order."""
    matches = _matches(guesses, gold)
    return beats_guessing(guesses, gold) and bool((matches.diagonal() == matches.max(axis=1)).all())


def true_order(guesses: Floats, gold: Ints) -> Ints | None:
    """Return the fitted class that stands for each true one, or None if the names are right.

    Args:
        guesses: (items, K) probabilities, made without looking at the items' own gold.
        gold: (items,), negative for none.
    """
    from scipy.optimize import linear_sum_assignment  # Slow to import, and only gold needs it.

    known, classes = gold >= 0, guesses.shape[1]
    if known.sum() < FEWEST_GOLD:
        return None
    truth, guessed = gold[known], guesses[known].argmax(axis=1)
    matches = _matches(guesses, gold)
    order: Ints = linear_sum_assignment(matches + np.eye(classes) / 2, maximize=True)[1]
    gains = (guessed == order[truth]) * 1 - (guessed == truth)
    if gains.sum() <= _STANDARD_ERRORS * np.sqrt(np.count_nonzero(gains)):
        return None
    return None if _may_be_corrections(guesses, gold, order) else order


def _matches(guesses: Floats, gold: Ints) -> Ints:
    """(true, guessed): the gold items that have each two classes."""
    known, classes = gold >= 0, guesses.shape[1]
    cells = gold[known] * classes + guesses[known].argmax(axis=1)
    return np.bincount(cells, minlength=classes**2).reshape(classes, -1)


def _may_be_corrections(guesses: Floats, gold: Ints, order: Ints) -> bool:
    """Whether the gold looks picked from a sound fit's errors, and so says nothing of the rest.

    Such gold lies among the doubtful items, and gold that shows a swap lies anywhere. Ranks tell
    the two apart where the probabilities are too sure, and likelihoods where they are near even.
    """
    rows, sure = np.flatnonzero(gold >= 0), guesses.max(axis=1)
    if np.mean(sure[rows] >= np.median(sure)) < _LEAST_SURE:
        return True
    kept, swapped = (guesses[rows, classes] + _SLIP for classes in (gold[rows], order[gold[rows]]))
    # The errors may be those of another fit, which calls a near tie either way.
    missed = 1 - guesses**3 / (guesses**3).sum(axis=1, keepdims=True)
    error_rate = (missed * guesses).sum(axis=1).mean() + _SLIP
    picked = np.linspace(0, 0.99, 34)[:, None]  # The share of the gold that is corrections.
    chosen = 1 - picked + picked * missed[rows, gold[rows]] / error_rate
    corrections = np.log(kept * chosen).sum(axis=1).max()
    return bool(np.log(swapped).sum() - corrections < np.log(_ODDS))
