"""A linear-chain conditional random field on arrays: scoring, and learning from soft targets.

Learning maximises the expected log-likelihood under the targets, a short run of tokens at a
time, with AdaGrad. Dropout and averaging regularise it. Runs are cut afresh in each pass, because
a cut that was always at a full stop would never teach that spans do not cross one.
"""

from typing import NamedTuple

import numpy as np

from crowdtally import notices
from crowdtally.maths.adagrad import SparseFeatures, add_scores, descend
from crowdtally.maths.arrays import Floats, Ints
from crowdtally.maths.chain import Bioes, TokenSpans, Transitions, messages, span_tokens
from crowdtally.maths.compiled import kernel
from crowdtally.tagger.features import Features

_RATE = 0.1
_STEP_RATE = 0.05
_DROPOUT = 0.3
_PIECE_VALUE = 0.7  # A word has many pieces, so each counts for less than another feature.
_SETTLED = 1e-4  # A token whose squared error is less than this changes no weight.
_RUN_LENGTH = 20
_NOISE = 1 << 16
_SURELY = 0.9


class Weights(NamedTuple):
    """What the field learns.

    Attributes:
        features: Each feature's score for each state, with shape (features, states).
        step: The score for going from one state to another, with shape (states, states).
    """

    features: Floats
    step: Floats

    def transitions(self, scheme: Bioes) -> Transitions:
        """The chain's scores. A text is read as if it stood between two tokens in no span."""
        step = self.step + scheme.transitions().step
        return Transitions(step, step[0], step[:, 0])


class _Dropout(NamedTuple):
    """One pass's chances.

    Attributes:
        rarity: One over one more than each feature's number of documents, with shape (features,).
        novelty: Uniform draws with shape (tokens,). A token loses all its features that are
            rarer than this, as a new word would, so the rest learn to cope without them.
        keep: Ones and zeros that drop features singly.
        offset: Where each token starts to read `keep`, with shape (tokens,).
    """

    rarity: Floats
    novelty: Floats
    keep: Ints
    offset: Ints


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


def learn(
    features: Features, targets: Floats, bounds: Ints, scheme: Bioes, *, epochs: int, seed: int
) -> Weights:
    """Fit the weights, and return their mean over the second half of the epochs.

    Args:
        features: Numbered by their rows in the weights.
        targets: State probabilities, with shape (tokens, states).
        bounds: Each document's first token, then the number of tokens.
    """
    n_tokens = len(targets)
    n_states = scheme.n_states
    cuts = cut_points(targets, scheme)
    allowed = np.exp(scheme.transitions().step)
    n_features = max(features.context.max(), features.pieces.max()) + 1
    weights, total = (
        Weights(np.zeros((n_features, n_states), np.float32), np.zeros((n_states, n_states)))
        for _ in range(2)
    )
    squares = Weights(np.ones(n_features, np.float32), np.ones((n_states, n_states)))
    doc = np.repeat(np.arange(len(bounds) - 1), np.diff(bounds))
    rarity = 1 / (1 + _count_documents(features, doc, n_features))
    random = np.random.default_rng(seed)
    with notices.progress("Training the tagger", epochs) as advance:
        for epoch in range(epochs):
            keep = (random.random(2 * _NOISE) >= _DROPOUT).astype(np.uint8)
            offset = random.integers(_NOISE, size=n_tokens)
            dropout = _Dropout(rarity, random.random(n_tokens), keep, offset)
            edges = np.union1d(bounds, cuts[random.integers(_RUN_LENGTH, size=len(cuts)) == 0])
            runs = random.permutation(np.stack([edges[:-1], edges[1:]], axis=1))
            _epoch(features, targets, runs, allowed, dropout, weights, squares)
            if epoch >= epochs // 2:
                for mean, now in zip(total, weights, strict=True):
                    mean += now / (epochs - epochs // 2)
            advance(1)
    return total


@kernel
def token_scores(features: Features, weights: Floats) -> Floats:
    """Sum each token's weights, with shape (tokens, states)."""
    n_states = weights.shape[1]
    spelling = np.zeros((len(features.piece_bounds) - 1, n_states))
    for word in range(len(spelling)):
        for row in features.pieces[features.piece_bounds[word] : features.piece_bounds[word + 1]]:
            for state in range(n_states):
                spelling[word, state] += _PIECE_VALUE * weights[row, state]
    scores = np.empty((len(features.word), n_states))
    for t in range(len(scores)):
        for state in range(n_states):
            scores[t, state] = spelling[features.word[t], state]
        for row in features.context[t]:
            for state in range(n_states):
                scores[t, state] += weights[row, state]
    return scores


@kernel
def _count_documents(features: Features, doc: Ints, n_features: int) -> Floats:
    count, last = np.zeros(n_features, dtype=np.float32), np.full(n_features, -1)
    for t, word in enumerate(features.word):
        pieces = features.pieces[features.piece_bounds[word] : features.piece_bounds[word + 1]]
        for rows in features.context[t], pieces:
            for row in rows:
                count[row] += last[row] != doc[t]
                last[row] = doc[t]
    return count


@kernel
def _epoch(
    features: Features,
    targets: Floats,
    runs: Ints,
    allowed: Floats,
    dropout: _Dropout,
    weights: Weights,
    squares: Weights,
) -> None:
    """Take one step for each run of tokens. `squares` sums AdaGrad's squared gradients."""
    step = np.empty(allowed.shape)
    for start, end in runs:
        for a, b in np.ndindex(step.shape):
            step[a, b] = allowed[a, b] and np.exp(weights.step[a, b])
        kept = _surviving(features, start, end, dropout)
        potentials = _potentials(kept, weights.features)
        errors, step_errors = gradient(potentials, step, targets[start:end])
        for t in range(len(errors)):
            descend(kept, t, errors[t], weights.features, squares.features, _RATE, _SETTLED)
        for a, b in np.ndindex(step.shape):
            squares.step[a, b] += step_errors[a, b] ** 2
            weights.step[a, b] -= _STEP_RATE * step_errors[a, b] / np.sqrt(squares.step[a, b])


@kernel
def _surviving(features: Features, start: int, end: int, dropout: _Dropout) -> SparseFeatures:
    """The features that dropout leaves to a run of tokens."""
    context, word, pieces, piece_bounds = features
    rarity, novelty, keep, offset = dropout
    width, room = context.shape[1], 0
    for t in range(start, end):
        room += width + piece_bounds[word[t] + 1] - piece_bounds[word[t]]
    rows, values = np.empty(room, dtype=np.uint32), np.empty(room, dtype=np.float32)
    bounds, n = np.zeros(end - start + 1, dtype=np.int64), np.uint64(0)
    for t in range(start, end):
        first, after = piece_bounds[word[t]], piece_bounds[word[t] + 1]
        draw, bar = np.uint64(offset[t]), novelty[t]
        for own, value in ((context[t], 1.0), (pieces[first:after], _PIECE_VALUE)):
            for row in own:
                rows[n], values[n] = row, value
                n += np.uint64(keep[draw] & (rarity[np.uint32(row)] <= bar))
                draw += np.uint64(1)
        bounds[t - start + 1] = n
    return SparseFeatures(rows, values, bounds)


@kernel
def _potentials(features: SparseFeatures, weights: Floats) -> Floats:
    """Exponentiated scores, relative to each token's best state and scaled up for the dropout."""
    potentials = np.empty((len(features.bounds) - 1, weights.shape[1]))
    scores = np.empty(weights.shape[1], dtype=np.float32)
    for t in range(len(potentials)):
        scores[:] = 0
        add_scores(features, t, weights, scores)
        best = scores[0]
        for score in scores:
            best = max(best, score)
        for state, score in enumerate(scores):
            potentials[t, state] = np.exp(max(score - best, -50) / (1 - _DROPOUT))
    return potentials


@kernel
def gradient(potentials: Floats, step: Floats, targets: Floats) -> tuple[Floats, Floats]:
    """Differentiate one sequence's expected loss by its token scores and by its step scores.

    Args:
        potentials: Exponentiated token scores, with shape (tokens, states). They are overwritten.
        step: Exponentiated step scores, with zero where a step is forbidden.
        targets: State probabilities. Neighbours are taken to be independent, given that the
            step between them is allowed; for hard spans that is exact.
    """
    length, n_states = targets.shape
    forward, backward = messages(potentials, Transitions(step, step[0], step[:, 0].copy()))
    errors, step_errors = np.empty(targets.shape, dtype=np.float32), np.zeros(step.shape)
    for t in range(length):
        for a in range(n_states):
            errors[t, a] = forward[t, a] * backward[t, a] - targets[t, a]
            if t == length - 1:
                continue
            onward = 1e-30
            for b in range(n_states):
                arriving = step[a, b] * potentials[t + 1, b] * backward[t + 1, b]
                step_errors[a, b] += forward[t, a] * arriving
                onward += targets[t + 1, b] * (step[a, b] > 0)
            for b in range(n_states if targets[t, a] else 0):
                step_errors[a, b] -= targets[t, a] * targets[t + 1, b] * (step[a, b] > 0) / onward
    for a in range(n_states):
        step_errors[0, a] += errors[0, a]
        step_errors[a, 0] += errors[-1, a]
    return errors, step_errors
