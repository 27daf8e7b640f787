"""The chain kernels against every path of a tiny chain."""

from collections import Counter
from itertools import combinations, product

import numpy as np
import pytest

from crowdtally.maths.chain import (
    Bioes,
    TokenSpans,
    Transitions,
    forward_backward,
    span_probabilities,
    span_tokens,
)
from crowdtally.maths.decoding import best_threshold, choose_spans

LENGTHS = np.array([4, 0, 1, 3])
SCHEMES = [Bioes(1), Bioes(2)]


def random_chain(scheme):
    rng = np.random.default_rng(scheme.n_states)
    transitions = Transitions(
        *(link + rng.normal(size=link.shape) for link in scheme.transitions())
    )
    return 2 * rng.normal(size=(LENGTHS.sum(), scheme.n_states)), transitions


def sequences(scores, transitions):
    """Each sequence's offset, with the weight of each of its permitted paths."""
    for offset, length in zip(np.cumsum(LENGTHS) - LENGTHS, LENGTHS, strict=True):
        if length:
            paths = np.array(list(product(range(len(transitions.first)), repeat=length)))
            total = scores[offset + np.arange(length), paths].sum(axis=1)
            total += transitions.step[paths[:, :-1], paths[:, 1:]].sum(axis=1)
            total += transitions.first[paths[:, 0]] + transitions.last[paths[:, -1]]
            yield offset, {tuple(p): w for p, w in zip(paths, np.exp(total), strict=True) if w}


def spans_of(path, scheme):
    spans = []
    for t, state in enumerate(path):
        if scheme.opens[state]:
            spans.append([t, t + 1, scheme.label[state]])
        elif state:
            spans[-1][1] += 1
    return np.array(spans, dtype=int).reshape(-1, 3)


@pytest.mark.parametrize("block_tokens", [2, 100])
@pytest.mark.parametrize("scheme", SCHEMES)
def test_inference_matches_enumeration(scheme, block_tokens, monkeypatch):
    monkeypatch.setattr("crowdtally.maths.chain._BLOCK_TOKENS", block_tokens)
    scores, transitions = random_chain(scheme)
    marginals, counts = np.zeros_like(scores), np.zeros_like(transitions.step)
    spans = Counter()
    for offset, weights in sequences(scores, transitions):
        total = sum(weights.values())
        for path, weight in weights.items():
            p = weight / total
            marginals[offset + np.arange(len(path)), path] += p
            np.add.at(counts, (list(path[:-1]), list(path[1:])), p)
            for start, end, label in spans_of(path, scheme):
                spans[offset + start, offset + end, label] += p

    found, steps = forward_backward(scores.copy(), transitions, LENGTHS)
    np.testing.assert_allclose(found, marginals, atol=1e-12)
    np.testing.assert_allclose(steps, counts, atol=1e-12)
    listed = span_probabilities(scores, transitions, LENGTHS, floor=0.003)
    assert {span[:3]: span[3] for span in zip(*listed, strict=True)} == pytest.approx(
        {span: p for span, p in spans.items() if p >= 0.003}
    )


@pytest.mark.parametrize("scheme", SCHEMES)
def test_each_permitted_path_is_the_spelling_of_its_spans(scheme):
    _, weights = next(sequences(*random_chain(scheme)))
    assert len(weights) == {1: 34, 2: 153}[scheme.n_labels]
    for path in weights:
        start, end, label = spans_of(path, scheme).T
        states = np.zeros(len(path), dtype=int)
        states[span_tokens(start, end)[1]] = scheme.states(start, end, label)
        assert tuple(states) == path


def test_long_sequences_with_extreme_scores_stay_finite():
    scheme = Bioes(2)
    scores = np.random.default_rng(0).normal(scale=500, size=(20_000, scheme.n_states))
    marginals, counts = forward_backward(scores, scheme.transitions(), np.array([20_000]))
    np.testing.assert_allclose(marginals.sum(axis=1), 1)
    assert counts.sum() == pytest.approx(19_999)


@pytest.mark.parametrize("seed", range(5))
def test_chosen_spans_are_the_best_set_without_overlap(seed):
    rng = np.random.default_rng(seed)
    start = rng.integers(8, size=9)
    spans = TokenSpans(start, start + rng.integers(1, 4, size=9), start * 0, rng.random(9))

    def apart(subset):
        pairs = combinations(subset, 2)
        return all(spans.end[a] <= start[b] or spans.end[b] <= start[a] for a, b in pairs)

    subsets = [list(s) for n in range(10) for s in combinations(range(9), n) if apart(s)]
    best = max(subsets, key=lambda subset: (spans.probability[subset] - 0.3).sum())
    assert np.flatnonzero(choose_spans(spans, 0.3)).tolist() == best


@pytest.mark.parametrize("beta", [0.5, 1, 2])
def test_the_threshold_gives_the_best_expected_f(beta):
    p = np.random.default_rng(1).beta(0.5, 0.5, size=200)

    def expected_f(threshold):
        return (1 + beta**2) * p[p > threshold].sum() / (beta**2 * p.sum() + (p > threshold).sum())

    assert expected_f(best_threshold(p, beta)) == pytest.approx(max(map(expected_f, p)))
