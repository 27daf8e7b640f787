"""What the text itself says about where spans lie, learned from the other documents.

A logistic regression on hashed features predicts each token's state. Documents are split into
folds, and none is judged by a regression that saw it, so a mistake cannot vouch for itself.
"""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache, lru_cache

import numpy as np

from crowdtally.data.tokenized import TokenizedTexts
from crowdtally.maths.adagrad import SparseFeatures, add_scores, descend
from crowdtally.maths.arrays import Bools, Floats, Ints
from crowdtally.maths.compiled import kernel
from crowdtally.maths.threads import in_threads
from crowdtally.tagger.batch import text_key

_FOLDS = 4
_PASSES = 2
_MOST_STEPS = 300_000
_LEARNING_RATE = 0.2
_MOST_WEIGHTS = 1 << 21
_BATCH = 20_000
_SETTLED = 1e-5
_FIRST_SQUARE = 0.1
_HIGHEST_SCORE = np.float32(60)
_REACH = 2

_WORD, _LOWER, _SHAPE, _PREFIX, _SUFFIX = range(5)
_TEMPLATES = [
    [],
    *([(view, 0)] for view in (_WORD, _LOWER, _SHAPE, _PREFIX, _SUFFIX)),
    *([(_LOWER, offset)] for offset in (-2, -1, 1, 2)),
    *(
        [(view, side), (own, 0)]
        for view, own in [(_LOWER, _LOWER), (_LOWER, _SHAPE), (_SHAPE, _SHAPE)]
        for side in (-1, 1)
    ),
    *([(_SHAPE, first + step) for step in range(3)] for first in (-2, -1, 0)),
]
"""Each feature joins up to three views of tokens, each at an offset from the one to predict."""


class TextPrior:
    """Predicts tokens' states from their words, shapes and neighbours.

    Folds and the order of learning come from the texts, not their ids, so that renaming
    changes nothing and copies of a document share a fold.
    """

    def __init__(self, text: TokenizedTexts, seed: int) -> None:
        views = np.array([_views(word) for word in text.vocabulary], dtype=np.uint32)
        templates = np.array([parts + [(-1, 0)] * (3 - len(parts)) for parts in _TEMPLATES])
        self._sources = views, text.words, text.gaps, text.doc, templates
        salted = np.array([text_key(f"{seed}:{own}") for own in text.texts])
        self._fold = (np.unique(salted, return_inverse=True)[1] % _FOLDS).astype(np.int8)[text.doc]
        self._order = np.argsort(salted[text.doc], kind="stable").astype(np.int32)
        self._rng = np.random.default_rng(seed)

    def predict(self, targets: Floats, known: Bools, shares: Floats) -> Floats:
        """Return each token's state probabilities, with shape (tokens, states).

        Args:
            targets: The probabilities to learn from, with that same shape.
            known: Which tokens to learn from.
            shares: How common each state is, which is the prediction before any learning.
        """
        usable = self._order[known[self._order]]
        passes = [self._rng.permutation(usable) for _ in range(_PASSES)]
        steps = np.concatenate(passes)[:_MOST_STEPS]
        n_rows = 1 << (_MOST_WEIGHTS // (len(shares) + 1)).bit_length() - 1
        bias = np.log(shares).astype(np.float32)
        predicted = np.empty(targets.shape, dtype=np.float32)

        def judge(fold: int) -> None:
            weights = np.zeros((n_rows, len(shares) + 1), dtype=np.float32)
            weights[:, -1] = _FIRST_SQUARE
            for tokens in _batches(steps[self._fold[steps] != fold]):
                _regress(self._features(tokens, n_rows), weights, bias, targets[tokens])
            for tokens in _batches(np.flatnonzero(self._fold == fold).astype(np.int32)):
                predicted[tokens] = _regress(self._features(tokens, n_rows), weights, bias, None)

        list(in_threads(judge, range(_FOLDS)))
        return predicted

    def _features(self, tokens: Ints, n_rows: int) -> SparseFeatures:
        rows = _hashes(tokens, *self._sources).ravel() & n_rows - 1
        bounds = len(_TEMPLATES) * np.arange(len(tokens) + 1)
        return SparseFeatures(rows, np.ones(len(rows), dtype=np.float32), bounds)


def _views(word: str) -> list[int]:
    lower = word.casefold()
    shape = _shape("".join(map(_category, word)))
    return [text_key(view) for view in (word, lower, shape, lower[:4], lower[-3:])]


@cache
def _category(character: str) -> str:
    return unicodedata.category(character)[-1] if character.isalnum() else character


@lru_cache(maxsize=4096)
def _shape(categories: str) -> str:
    return re.sub(r"(.)\1+", r"\1\1", categories)


def _batches(tokens: Ints) -> Iterator[Ints]:
    return (tokens[at : at + _BATCH] for at in range(0, len(tokens), _BATCH))


@kernel
def _hashes(tokens: Ints, views: Ints, words: Ints, gaps: Ints, doc: Ints, templates: Ints) -> Ints:
    """Hash each template at each of these tokens, giving shape (tokens, templates)."""
    features = np.empty((len(tokens), len(templates)), dtype=np.int32)
    near = np.empty((2 * _REACH + 1, views.shape[1]), dtype=np.int64)
    for i in range(len(tokens)):
        for place in range(len(near)):
            t = tokens[i] + place - _REACH
            present = 0 <= t < len(doc) and doc[t] == doc[tokens[i]]
            for view in range(views.shape[1]):
                near[place, view] = views[words[t], view] if present else 0
            near[place, _SHAPE] += gaps[t] if present else 0
        for index in range(len(templates)):
            code = index + 1
            for part in range(3):
                view, offset = templates[index, part, 0], templates[index, part, 1]
                code += near[_REACH + offset, view] if view >= 0 else 0
                code *= 0x5851F42D4C957F2D
            features[i, index] = code >> 33
    return features


@kernel
def _regress(
    features: SparseFeatures, weights: Floats, bias: Floats, targets: Floats | None
) -> Floats:
    """Return each token's state probabilities or, given `targets`, learn and return the errors.

    AdaGrad's sums are the last column of `weights`, so one read from memory fetches both.
    """
    n_states = len(bias)
    squares = weights[:, -1]
    results = np.empty((len(features.bounds) - 1, n_states), dtype=np.float32)
    for t in range(len(results)):
        own = results[t]
        total = np.float32(0)
        for state in range(n_states):
            own[state] = bias[state]
        add_scores(features, t, weights, own)
        for state in range(n_states):
            own[state] = np.exp(min(own[state], _HIGHEST_SCORE))
            total += own[state]
        for state in range(n_states):
            own[state] /= total
        if targets is not None:
            for state in range(n_states):
                own[state] -= targets[t, state]
            descend(features, t, own, weights, squares, _LEARNING_RATE, _SETTLED)
    return results
