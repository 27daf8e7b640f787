"""Labels that err together say less than a model of them believes, so its answer is softened."""

import numpy as np
from scipy.special import softmax

from crowdtally.labels.table import QuestionLabels
from crowdtally.maths.arrays import Floats

CHANCE_ERROR = 0.01
"""Even independent workers show about this much shared error, so only more has any effect."""
HALF_STRENGTH = 0.1
"""The excess of shared error at which an answer is softened half as much as it can be."""
FORMAT_1 = "format_1"
"""The name of a parameter that only a model saved in format 1 has."""


def shared_error(scale: float) -> float:
    """The correlation between two workers' errors, given the spread of item difficulty."""
    return scale**2 / (scale**2 + np.pi**2 / 3)


def excess_error(scale: float) -> float:
    """The shared error that chance does not explain."""
    return max(shared_error(scale) - CHANCE_ERROR, 0)


def strength(scale: float) -> float:
    """How far to soften a fit's answer, from 0 to 1."""
    return excess_error(scale) / (excess_error(scale) + HALF_STRENGTH)


def softened(
    question: QuestionLabels, fitted: Floats, log_shares: Floats, mean_votes: Floats, scale: float
) -> Floats:
    """Temper the likelihood, and mix in the vote.

    Args:
        question: The labels.
        fitted: (items, classes), the model's posterior.
        log_shares, mean_votes: (classes,), the model's class shares, and the mean vote shares.
        scale: The spread of item difficulty, in logits.
    """
    answer = tempered(question, fitted, log_shares, scale)
    # The vote counts only as far as it does not inflate a class, as it does a rare one.
    fair = min(float((np.exp(log_shares) / (mean_votes + 1e-12)).min()), 1)
    mixed = strength(scale) * fair**2 * (question.n_labels > 0)[:, None]
    return answer + mixed * (question.vote_shares - answer)


def tempered(question: QuestionLabels, fitted: Floats, log_shares: Floats, scale: float) -> Floats:
    """The first half of `softened`: each label counts for less."""
    prior = _log_prior(question, log_shares)
    evidence = np.log(fitted + 1e-300) - prior
    answer: Floats = softmax(prior + evidence / (1 + strength(scale)), axis=1)
    return answer


def left_open(question: QuestionLabels, answer: Floats, log_shares: Floats, scale: float) -> Floats:
    """An answer that a second opinion is to join, with up to one more vote, from the prior.

    A few workers who agree may share a mistake. Enough of them still outweigh any one opinion.
    """
    prior = softmax(_log_prior(question, log_shares), axis=-1)
    opened: Floats = answer + strength(scale) / (question.n_labels[:, None] + 1) * (prior - answer)
    return opened


def _log_prior(question: QuestionLabels, log_shares: Floats) -> Floats:
    return log_shares if question.prior_shift is None else log_shares + question.prior_shift


def softened_as_in_format_1(
    question: QuestionLabels, fitted: Floats, log_shares: Floats, scale: float
) -> Floats:
    """The rule by which saved models of format 1 predict, until they are fitted again."""
    shared = shared_error(scale)
    n_labels = question.n_labels
    prior = _log_prior(question, log_shares)
    dilution = (1 + 2 * shared) * (1 + (0.03 + 0.3 * shared) * np.maximum(n_labels - 1, 0))
    agreeing = question.votes[np.arange(len(fitted)), fitted.argmax(axis=1)]
    dissent = (n_labels - agreeing + 0.25) / (n_labels + 0.5)
    dilution = 1 + (dilution - 1) * np.minimum(dissent / 0.4, 1)
    evidence = np.log(fitted + 1e-300) - prior
    answer: Floats = softmax(evidence / dilution[:, None] + prior, axis=1)
    return answer + 1.3 * shared * (n_labels > 0)[:, None] * (question.vote_shares - answer)
