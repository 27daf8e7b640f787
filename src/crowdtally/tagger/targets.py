"""What the tagger learns from: span probabilities, spelled as probabilities of BIOES states."""

import numpy as np

from crowdtally.maths.arrays import Floats, Ints
from crowdtally.maths.chain import Bioes, TokenSpans, span_tokens

_SURELY = 0.9


def state_targets(spans: TokenSpans, scheme: Bioes, n_tokens: int) -> Floats:
    """Return each token's state probabilities, with shape (tokens, states).

    Spans that overlap are rivals. Where their probabilities add up to more than one, they are
    scaled down together.
    """
    span, token = span_tokens(spans.start, spans.end)
    excess = np.ones(len(spans.start))
    np.maximum.at(excess, span, np.bincount(token, spans.probability[span], n_tokens)[token])
    state = scheme.states(spans.start, spans.end, spans.label)
    targets = np.zeros((n_tokens, scheme.n_states), dtype=np.float32)
    np.add.at(targets, (token, state), (spans.probability / excess)[span])
    targets[:, 0] = np.maximum(0, 1 - targets.sum(axis=1))
    return targets


def cut_points(targets: Floats, scheme: Bioes) -> Ints:
    """The positions before which a text can be cut without touching a likely span."""
    goes_on = targets[:, scheme.goes_on].sum(axis=1) > 0
    outside = targets[:, 0] > _SURELY
    return np.flatnonzero(outside[:-1] & outside[1:] & ~goes_on[:-1]) + 1
