"""How `auto` softened its answer in saved models of format 1, so that they predict as they did.

It serves until such a model is fitted again.
"""

import numpy as np
from scipy.special import softmax

from crowdtally.labels.table import QuestionLabels
from crowdtally.maths.arrays import Floats

MARK = "format_1"
"""The name of a parameter that only such a model has."""


def softened(question: QuestionLabels, fitted: Floats, log_shares: Floats, shared: float) -> Floats:
    """Soften (items, classes) probabilities, by the correlation between workers' errors."""
    log_prior = log_shares if question.leaning is None else log_shares + question.leaning
    readings = question.readings
    dilution = (1 + 2 * shared) * (1 + (0.03 + 0.3 * shared) * np.maximum(readings - 1, 0))
    agreeing = question.votes[np.arange(len(fitted)), fitted.argmax(axis=1)]
    dissent = (readings - agreeing + 0.25) / (readings + 0.5)
    dilution = 1 + (dilution - 1) * np.minimum(dissent / 0.4, 1)
    evidence = np.log(fitted + 1e-300) - log_prior
    answer: Floats = softmax(evidence / dilution[:, None] + log_prior, axis=1)
    return answer + 1.3 * shared * (readings > 0)[:, None] * (question.vote_shares - answer)
