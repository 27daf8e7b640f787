"""Inference on linear chains, shared by the span model and the tagger.

Many sequences are one flat array of tokens plus their lengths. A path's weight is the
exponential of its summed scores, and a score of minus infinity forbids a state or a step.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from crowdtally.maths.arrays import Bools, Floats, Ints
from crowdtally.maths.compiled import kernel
from crowdtally.maths.threads import in_threads

_BLOCK_TOKENS = 30_000
_POSITIONS = "BIES"
_WIDTH = len(_POSITIONS)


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
        return self._at("BS")

    @property
    def closes(self) -> Bools:
        """Which states are the last token of a span, with shape (states,)."""
        return self._at("ES")

    @property
    def goes_on(self) -> Bools:
        """Which states leave their span open for the next token, with shape (states,)."""
        return self._at("BI")

    def transitions(self) -> Transitions:
        """Scores of zero for the steps that spell spans properly, and minus infinity elsewhere."""
        continues, may_stop = self._at("IE"), ~self.goes_on
        within = self.goes_on[:, None] & (self.label[:, None] == self.label)
        step = np.where(continues, within, may_stop[:, None])
        return Transitions(*(np.where(ok, 0.0, -np.inf) for ok in (step, ~continues, may_stop)))

    def states(self, start: Ints, end: Ints, label: Ints) -> Ints:
        """The state of each token that `span_tokens` lists for these spans."""
        span, token = span_tokens(start, end)
        first, last = token == start[span], token == end[span] - 1
        begin, inside, closing, single = range(1, 1 + _WIDTH)
        position = np.select([first & last, first, last], [single, begin, closing], inside)
        return np.asarray(_WIDTH * label[span] + position)

    def _at(self, positions: str) -> Bools:
        return np.array([own in positions for own in "O" + _POSITIONS * self.n_labels])


def span_tokens(start: Ints, end: Ints) -> tuple[Ints, Ints]:
    """List every token of every span, one span after another: which span, and which token."""
    span = np.repeat(np.arange(len(start)), end - start)
    return span, (end - np.cumsum(end - start))[span] + np.arange(len(span))


def forward_backward(
    scores: Floats, transitions: Transitions, lengths: Ints
) -> tuple[Floats, Floats]:
    """Sum over all paths. `scores` has shape (tokens, states), and `lengths` may hold zeros.

    Returns:
        Each token's state probabilities, which overwrite the scores to save their memory, and
        how often each step is expected to be taken, with shape (states, states).
    """
    weights = _transition_weights(transitions)

    def smooth(block: _Block) -> Floats:
        own = _weights(scores[block.tokens])
        counts = _smooth(own, *weights, block.bounds)
        scores[block.tokens] = own
        return counts

    return scores, np.sum(list(in_threads(smooth, _blocks(lengths))), axis=0)


def span_probabilities(
    scores: Floats, transitions: Transitions, lengths: Ints, scheme: Bioes, floor: float
) -> TokenSpans:
    """List every whole span whose probability is at least `floor`, in order of start."""
    weights, opens = _transition_weights(transitions), scheme.opens

    def search(block: _Block) -> Floats:
        found = _spans(_weights(scores[block.tokens]), *weights, block.bounds, opens, floor)
        found[:, :2] += block.tokens.start
        return found

    found = np.concatenate(list(in_threads(search, _blocks(lengths))))
    start, end, label = np.ascontiguousarray(found[:, :3].T, dtype=np.int64)
    return TokenSpans(start, end, label, np.minimum(found[:, 3], 1.0))


class _Block(NamedTuple):
    """Consecutive sequences that fit in the processor's cache, and their bounds among `tokens`."""

    tokens: slice
    bounds: Ints


def _blocks(lengths: Ints) -> list[_Block]:
    bounds = np.append(0, np.cumsum(lengths))
    cuts = np.flatnonzero(np.diff(bounds[:-1] // _BLOCK_TOKENS)) + 1
    return [
        _Block(slice(bounds[first], bounds[after]), bounds[first : after + 1] - bounds[first])
        for first, after in pairwise([0, *cuts, len(lengths)])
    ]


def _transition_weights(transitions: Transitions) -> Transitions:
    return Transitions(
        *(np.exp(np.ascontiguousarray(part, dtype=np.float64)) for part in transitions)
    )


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
def sweep(
    weights: Floats, step: Floats, first: Floats, last: Floats, forward: Floats, backward: Floats
) -> None:
    """Fill in one sequence's messages.

    `weights` is rescaled in place so that `forward * backward` are the marginals, and
    `forward[t - 1, a] * step[a, b] * weights[t, b] * backward[t, b]` those of a pair.
    """
    length, n_states = weights.shape
    for t in range(length):
        total = 0.0
        for b in range(n_states):
            arriving = first[b]
            if t:
                arriving = 0.0
                for a in range(n_states):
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


@kernel
def _room(bounds: Ints, n_states: int) -> Floats:
    """Space for the messages in one direction along the longest sequence."""
    longest = 0
    for sequence in range(len(bounds) - 1):
        longest = max(longest, bounds[sequence + 1] - bounds[sequence])
    return np.empty((longest, n_states))


@kernel
def _smooth(weights: Floats, step: Floats, first: Floats, last: Floats, bounds: Ints) -> Floats:
    """Turn `weights` into marginals, and return the expected count of each step."""
    n_states = len(first)
    forward, backward = _room(bounds, n_states), _room(bounds, n_states)
    counts = np.zeros(step.shape)
    for sequence in range(len(bounds) - 1):
        own = weights[bounds[sequence] : bounds[sequence + 1]]
        if len(own):
            sweep(own, step, first, last, forward, backward)
        for t in range(len(own)):
            for b in range(n_states):
                if t:
                    onward = own[t, b] * backward[t, b]
                    for a in range(n_states):
                        counts[a, b] += forward[t - 1, a] * step[a, b] * onward
                own[t, b] = forward[t, b] * backward[t, b]
    return counts


@kernel
def _spans(
    weights: Floats,
    step: Floats,
    first: Floats,
    last: Floats,
    bounds: Ints,
    opens: Bools,
    floor: float,
) -> Floats:
    """Grow a span from each likely first token until too little probability is left in it."""
    n_states = len(first)
    n_labels = n_states // _WIDTH
    forward, backward = _room(bounds, n_states), _room(bounds, n_states)
    inside, grown = np.empty(_WIDTH), np.empty(_WIDTH)
    found = [0.0 for _ in range(0)]
    for sequence in range(len(bounds) - 1):
        offset = bounds[sequence]
        own = weights[offset : bounds[sequence + 1]]
        if len(own):
            sweep(own, step, first, last, forward, backward)
        for candidate in range(len(own) * n_labels):
            start, label = divmod(candidate, n_labels)
            base, end, mass = 1 + _WIDTH * label, start + 1, 0.0
            for a in range(_WIDTH):
                inside[a] = forward[start, base + a] * opens[base + a]
                mass += inside[a] * backward[start, base + a]
            while mass >= floor:
                remaining = 0.0
                for b in range(_WIDTH if end < len(own) else 0):
                    grown[b] = 0.0
                    for a in range(0 if opens[base + b] else _WIDTH):
                        grown[b] += inside[a] * step[base + a, base + b] * own[end, base + b]
                    remaining += grown[b] * backward[end, base + b]
                if mass - remaining >= floor:
                    for value in (offset + start, offset + end, label):
                        found.append(float(value))
                    found.append(mass - remaining)
                inside, grown, mass, end = grown, inside, remaining, end + 1
    return np.array(found).reshape(-1, 4)
