"""Labels that err together say less than a model of them believes, so its answer is softened."""

import numpy as np
from scipy.special import softmax

from crowdtally.labels.table import QuestionLabels
from crowdtally.maths.arrays import Floats

CHANCE_ERROR = 0.01
"""Even independent workers show about this much shared error, so only more has any effect."""
HALF_DOUBT = 0.1
"""The excess of shared error at which an answer is softened half as much as it can be."""


def shared_error(scale: float) -> float:
    """The correlation between two workers' errors, given the spread of item difficulty."""
    return scale**2 / (scale**2 + np.pi**2 / 3)


def excess_error(scale: float) -> float:
    """The shared error that chance does not explain."""
    return max(shared_error(scale) - CHANCE_ERROR, 0)


def doubt(scale: float) -> float:
    """How far to distrust a fit, from 0 to 1."""
    return excess_error(scale) / (excess_error(scale) + HALF_DOUBT)


def softened(
    question: QuestionLabels, fitted: Floats, log_shares: Floats, voted: Floats, scale: float
) -> Floats:
    """Temper the likelihood, and mix in the vote.

    Args:
        question: The labels.
        fitted: (items, classes), the model's posterior.
        log_shares, voted: (classes,), the model's class shares, and the mean vote shares.
        scale: The spread of item difficulty, in logits.
    """
    prior = log_shares if question.leaning is None else log_shares + question.leaning
    evidence = np.log(fitted + 1e-300) - prior
    tempered: Floats = softmax(prior + evidence / (1 + doubt(scale)), axis=1)
    # The vote is heard only as far as it does not inflate a class, as it does a rare one.
    fair = min(float((np.exp(log_shares) / (voted + 1e-12)).min()), 1)
    heard = doubt(scale) * fair**2 * (question.readings > 0)[:, None]
    return tempered + heard * (question.vote_shares - tempered)
