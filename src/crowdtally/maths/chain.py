"""Inference on linear chains, shared by the span model and the tagger.

Many sequences are one flat array of tokens plus their lengths. A path's weight is the
exponential of its summed scores, and a score of minus infinity forbids a state or a step.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from crowdtally.maths.arrays import Bools, Floats, Ints, runs
from crowdtally.maths.compiled import kernel
from crowdtally.maths.threads import in_threads

_BLOCK_TOKENS = 30_000
_WIDTH = 4
_BEGIN, _INSIDE, _END, _SINGLE = range(1, 1 + _WIDTH)


class Transitions(NamedTuple):
    """The scores of a chain's steps.

    Attributes:
        step: From one state to the next, with shape (states, states).
        first: For the state that begins a sequence, with shape (states,).
        last: For the state that ends it, with shape (states,).
    """

    step: Floats
    first: Floats
    last: Floats

    def exponentiated(self) -> "Transitions":
        """The steps' weights, as the kernels take them."""
        return Transitions(*(np.exp(np.ascontiguousarray(part, np.float64)) for part in self))


class TokenSpans(NamedTuple):
    """Spans as positions in the flat token array, end exclusive. All have shape (spans,)."""

    start: Ints
    end: Ints
    label: Ints
    probability: Floats

    def take(self, chosen: Ints | Bools) -> "TokenSpans":
        """Keep the spans that an index or a mask picks."""
        return TokenSpans(*(column[chosen] for column in self))  # type: ignore[arg-type]


@dataclass(frozen=True)
class Bioes:
    """How spans are spelled as states.

    State 0 is outside any span. Each label then has begin, inside, end and single states.
    """

    n_labels: int

    @property
    def n_states(self) -> int:
        return 1 + _WIDTH * self.n_labels

    @property
    def label(self) -> Ints:
        """Each state's label, or -1 for outside, with shape (states,)."""
        return (np.arange(self.n_states) - 1) // _WIDTH

    @property
    def opens(self) -> Bools:
        """Which states are the first token of a span, with shape (states,)."""
        return self._at(_BEGIN, _SINGLE)

    @property
    def closes(self) -> Bools:
        """Which states are the last token of a span, with shape (states,)."""
        return self._at(_END, _SINGLE)

    @property
    def goes_on(self) -> Bools:
        """Which states leave their span open for the next token, with shape (states,)."""
        return self._at(_BEGIN, _INSIDE)

    def transitions(self) -> Transitions:
        """Scores of zero for the steps that spell spans properly, and minus infinity elsewhere."""
        continues = self._at(_INSIDE, _END)
        may_stop = ~self.goes_on
        within = self.goes_on[:, None] & (self.label[:, None] == self.label)
        step = np.where(continues, within, may_stop[:, None])
        return Transitions(*(np.where(ok, 0.0, -np.inf) for ok in (step, ~continues, may_stop)))

    def states(self, start: Ints, end: Ints, label: Ints) -> Ints:
        """The state of each token that `span_tokens` lists for these spans."""
        span, token = span_tokens(start, end)
        first = token == start[span]
        last = token == end[span] - 1
        position = np.select([first & last, first, last], [_SINGLE, _BEGIN, _END], _INSIDE)
        return np.asarray(_WIDTH * label[span] + position)

    def _at(self, *positions: int) -> Bools:
        return np.isin([0, *[_BEGIN, _INSIDE, _END, _SINGLE] * self.n_labels], positions)


def span_tokens(start: Ints, end: Ints) -> tuple[Ints, Ints]:
    """List every token of every span, one span after another: which span, and which token."""
    span = np.repeat(np.arange(len(start)), end - start)
    return span, runs(start, end - start)


def forward_backward(
    scores: Floats, transitions: Transitions, lengths: Ints
) -> tuple[Floats, Floats]:
    """Sum over all paths. `scores` has shape (tokens, states), and `lengths` may hold zeros.

    Returns:
        Each token's state probabilities, which overwrite the scores to save their memory, and
        how often each step is expected to be taken, with shape (states, states).
    """
    chain = transitions.exponentiated()

    def smooth(bounds: Ints) -> Floats:
        weights = _weights(scores[bounds[0] : bounds[-1]])
        counts = _smooth(weights, chain, bounds - bounds[0])
        scores[bounds[0] : bounds[-1]] = weights
        return counts

    return scores, np.sum(list(in_threads(smooth, _blocks(lengths))), axis=0)


def span_probabilities(
    scores: Floats, transitions: Transitions, lengths: Ints, floor: float
) -> TokenSpans:
    """List every span of `Bioes` states whose probability is at least `floor`, by its start."""
    chain = transitions.exponentiated()

    def search(bounds: Ints) -> Floats:
        return _spans(_weights(scores[bounds[0] : bounds[-1]]), chain, bounds, floor)

    found = np.concatenate(list(in_threads(search, _blocks(lengths))))
    start, end, label = np.ascontiguousarray(found[:, :3].T, dtype=np.int64)
    return TokenSpans(start, end, label, np.minimum(found[:, 3], 1.0))


def _blocks(lengths: Ints) -> list[Ints]:
    """The bounds of the sequences that have tokens, in blocks that fit the processor's cache."""
    bounds = np.union1d(0, np.cumsum(lengths))
    cuts = np.flatnonzero(np.diff(bounds[:-1] // _BLOCK_TOKENS)) + 1
    return [bounds[first : last + 1] for first, last in pairwise([0, *cuts, len(bounds) - 1])]


def _weights(scores: Floats) -> Floats:
    """Exponentiate, relative to each token's best state. No finite score underflows to zero."""
    weights = _lowered(scores)
    return np.exp(weights, out=weights)


@kernel
def _lowered(scores: Floats) -> Floats:
    lowered = np.empty(scores.shape)
    for t in range(scores.shape[0]):
        peak = -np.inf
        for state in range(scores.shape[1]):
            peak = max(peak, scores[t, state])
        for state in range(scores.shape[1]):
            gap = scores[t, state] - peak
            lowered[t, state] = gap if gap == -np.inf else max(gap, -200.0)
    return lowered


@kernel
def messages(weights: Floats, chain: Transitions) -> tuple[Floats, Floats]:
    """Return one sequence's forward and backward messages. Both arguments are exponentiated.

    `weights` is rescaled in place so that `forward * backward` are the marginals, and
    `forward[t - 1, a] * step[a, b] * weights[t, b] * backward[t, b]` those of a pair.
    """
    step, first, last = chain
    length, n_states = weights.shape
    forward, backward = np.empty(weights.shape), np.empty(weights.shape)
    for t in range(length):
        total = 0.0
        for b in range(n_states):
            arriving = 0.0 if t else first[b]
            for a in range(n_states if t else 0):
                arriving += forward[t - 1, a] * step[a, b]
            forward[t, b] = arriving * weights[t, b]
            total += forward[t, b] * (last[b] if t == length - 1 else 1.0)
        scale = 1.0 / total
        for b in range(n_states):
            forward[t, b] *= scale
            weights[t, b] *= scale
    for b in range(n_states):
        backward[length - 1, b] = last[b]
    for t in range(length - 1, 0, -1):
        for a in range(n_states):
            leaving = 0.0
            for b in range(n_states):
                leaving += step[a, b] * weights[t, b] * backward[t, b]
            backward[t - 1, a] = min(leaving, 1e200)
    return forward, backward


@kernel
def _smooth(weights: Floats, chain: Transitions, bounds: Ints) -> Floats:
    """Turn `weights` into marginals, and return the expected count of each step."""
    n_states = weights.shape[1]
    step = chain.step
    counts = np.zeros(step.shape)
    for sequence in range(len(bounds) - 1):
        own = weights[bounds[sequence] : bounds[sequence + 1]]
        forward, backward = messages(own, chain)
        for t in range(len(own)):
            for b in range(n_states):
                onward = own[t, b] * backward[t, b]
                for a in range(n_states if t else 0):
                    counts[a, b] += forward[t - 1, a] * step[a, b] * onward
                own[t, b] = forward[t, b] * backward[t, b]
    return counts


@kernel
def _spans(weights: Floats, chain: Transitions, bounds: Ints, floor: float) -> Floats:
    """Grow a span from each likely first token until too little probability is left in it.

    Returns:
        A row for each span: start, end, label and probability.
    """
    n_labels = weights.shape[1] // _WIDTH
    step = chain.step
    found = [(0.0, 0.0, 0.0, 0.0)]  # Numba cannot make an array of no rows.
    for sequence in range(len(bounds) - 1):
        offset = bounds[sequence]
        own = weights[offset - bounds[0] : bounds[sequence + 1] - bounds[0]]
        forward, backward = messages(own, chain)
        for start, label in np.ndindex(len(own), n_labels):
            base = _WIDTH * label
            t = start
            state, inside, end = base + _BEGIN, base + _INSIDE, base + _END
            ended = forward[t, base + _SINGLE] * backward[t, base + _SINGLE]
            unfinished = forward[t, state]
            while True:
                if ended >= floor:
                    found.append((float(offset + start), offset + t + 1.0, float(label), ended))
                if t + 1 == len(own) or unfinished * backward[t, state] < floor:
                    break
                t += 1
                ended = unfinished * step[state, end] * own[t, end] * backward[t, end]
                unfinished *= step[state, inside] * own[t, inside]
                state = inside
    return np.array(found)[1:]
