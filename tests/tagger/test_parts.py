"""The tagger's parts, each against a reckoning made another way."""

from itertools import pairwise, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crowdtally.maths.chain import Bioes, TokenSpans
from crowdtally.tagger.abbreviations import find_definitions, find_uses
from crowdtally.tagger.batch import TokenBatch
from crowdtally.tagger.consistency import reconcile
from crowdtally.tagger.crf import cut_points, gradient, state_targets
from crowdtally.tagger.dictionary import Dictionary

SCHEME = Bioes(1)


def token_spans(*rows):
    start, end, label, probability = zip(*rows, strict=True)
    return TokenSpans(*map(np.array, (start, end, label, np.array(probability, dtype=float))))


def as_dict(spans):
    return {(start, end, label): p for start, end, label, p in zip(*spans, strict=True)}


def test_the_gradient_is_that_of_the_expected_loss_over_every_path():
    rng, n = np.random.default_rng(0), 4
    scores, step = rng.normal(size=(n, 5)), rng.normal(size=(5, 5)) + SCHEME.transitions().step
    worlds = {(1, 2, 3, 0): 0.5, (0, 4, 0, 0): 0.3, (0, 0, 0, 0): 0.2}
    targets = state_targets(token_spans((0, 3, 0, 0.5), (1, 2, 0, 0.3)), SCHEME, n)

    def loss():
        def score(path):
            return scores[range(n), path].sum() + sum(
                step[a, b] for a, b in pairwise((0, *path, 0))
            )

        total = np.logaddexp.reduce([score(path) for path in product(range(5), repeat=n)])
        return total - sum(p * score(path) for path, p in worlds.items())

    found, base = gradient(np.exp(scores), np.exp(step), targets), loss()
    for values, errors in zip((scores, step), found, strict=True):
        for place in np.ndindex(values.shape):
            values[place] += 1e-6
            assert errors[place] == pytest.approx((loss() - base) / 1e-6, abs=1e-4)
            values[place] -= 1e-6


def test_hard_spans_give_their_own_states():
    spans, scheme = token_spans((0, 3, 1, 1), (3, 4, 0, 1), (6, 8, 0, 1)), Bioes(2)
    assert (state_targets(spans, scheme, 9) == np.eye(9)[[5, 6, 7, 4, 0, 0, 1, 3, 0]]).all()


@given(st.lists(st.tuples(st.integers(0, 7), st.integers(1, 4), st.floats(0, 1)), min_size=1))
def test_any_spans_give_targets_that_a_chain_could_have(rows):
    spans = token_spans(*((start, start + n, 0, p) for start, n, p in rows))
    targets = state_targets(spans, SCHEME, 12)
    assert targets.sum(axis=1) == pytest.approx(1, abs=1e-5)
    assert targets[:-1, 1:3].sum(axis=1) == pytest.approx(targets[1:, 2:4].sum(axis=1), abs=1e-5)
    for cut in cut_points(targets, SCHEME):
        assert not any(start < cut < start + n and p > 1e-30 for start, n, p in rows)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Children with Prader-Willi syndrome (PWS) eat", [("PWS", "Prader-Willi syndrome")]),
        ("in ataxia-telangiectasia (A-T; see below)", [("A-T", "ataxia-telangiectasia")]),
        ("of adrenoleukodystrophy [ALD].", [("ALD", "adrenoleukodystrophy")]),
        ("adults with myotonic dystrophy (DM)", [("DM", "myotonic dystrophy")]),
        ("in spinocerebellar ataxia 2 (SCA2)", [("SCA2", "spinocerebellar ataxia 2")]),
        ("острый лимфобластный лейкоз (ОЛЛ)", [("ОЛЛ", "острый лимфобластный лейкоз")]),
        ("It rose (P = 0.01) in most (12) of them (USA). (AB) İİ (İİ)", []),
    ],
)
def test_definitions(text, expected):
    found = [(short, text[start:end]) for short, (start, end) in find_definitions(text)]
    assert found == expected


def test_a_short_form_is_followed_through_its_own_document_only():
    uses = find_uses(TokenBatch.read(["RT in renal tumours (RTs), not RTK", "RT"]))
    assert np.array(uses).T.tolist() == [[0, 1, 2, 4], [5, 6, 2, 4]]


def test_a_dictionary_finds_the_longest_terms_within_one_document():
    dictionary = Dictionary.of([("Colon  cancer", "b"), ("cancer", "a"), ("", "a"), "x " * 17])
    found = dictionary.look_up(TokenBatch.read(["colon cancers, colon", "cancer"]))
    assert as_dict(found) == {(0, 2, 2): 1, (4, 5, 1): 1}


def test_a_phrase_supports_its_repeats_but_not_inside_a_longer_span_or_another_document():
    batch = TokenBatch.read(["gout or Gout or acute gout", "gout"])
    found = token_spans((0, 1, 0, 0.9), (2, 3, 0, 0.2), (4, 6, 0, 1))
    reconciled = as_dict(reconcile(found, batch, find_uses(batch), 1))
    assert reconciled == pytest.approx({(0, 1, 0): 0.9, (2, 3, 0): 0.48, (4, 6, 0): 1})


def test_a_short_form_moves_toward_its_long_form_either_way():
    batch = TokenBatch.read(["cystic fibrosis (CF) and amber dye (AD)"])
    found = token_spans((0, 2, 0, 1), (3, 4, 0, 0.2), (9, 10, 0, 0.5))
    reconciled = as_dict(reconcile(found, batch, find_uses(batch), 1))
    assert reconciled == pytest.approx({(0, 2, 0): 1, (3, 4, 0): 0.44, (9, 10, 0): 0.35})


@pytest.mark.parametrize("step", [-3, -1, 1, 2, 9])
def test_neighbours_stop_at_the_ends_of_their_text(step):
    batch = TokenBatch.read(["a b c d", "", "e", "f g"])
    values = np.arange(1, 8)
    expected = [
        values[t + step] if 0 <= t + step < 7 and batch.doc[t + step] == batch.doc[t] else 0
        for t in range(7)
    ]
    assert batch.beside(values, step).tolist() == expected


def test_gaps_tell_nothing_from_a_space_and_from_any_line_end():
    batch = TokenBatch.read(["a, b\nc \r\n d\re\n", " f"])
    assert batch.gaps.tolist() == [2, 0, 1, 2, 2, 2, 2]
