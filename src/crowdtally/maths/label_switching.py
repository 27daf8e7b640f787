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
    matches = np.bincount(truth * classes + guessed, minlength=classes**2).reshape(classes, -1)
    order: Ints = linear_sum_assignment(matches + np.eye(classes) / 2, maximize=True)[1]
    gains = (guessed == order[truth]) * 1 - (guessed == truth)
    if gains.sum() <= _STANDARD_ERRORS * np.sqrt(np.count_nonzero(gains)):
        return None
    # Gold that corrects the doubtful items contradicts a fit that is right about the rest.
    sure = guesses.max(axis=1)
    return order if np.mean(sure[known] >= np.median(sure)) >= _LEAST_SURE else None
