"""Which terms may stand for each other: those spelled alike, and a term and a broader one."""

from typing import Any

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import Indel
from scipy import sparse

from crowdtally.extraction.linking.bags import bag, rarity, weighted
from crowdtally.extraction.linking.words import broader_terms, trigrams_of
from crowdtally.maths.arrays import Ints
from crowdtally.maths.sparse_search import NONE, InvertedIndex

_NEIGHBOURS = 16
_BUDGET = 10_000
_CHANCE = 0.3  # Unrelated words share about this much of their letters, in order.
_BROADER = 0.5


def like_terms(terms: list[str], sought: Ints, held: Ints) -> Any:
    """How like each `sought` term is to the nearest of those `held`, from 0 to 1.

    Returns:
        A matrix in CSR form, with shape (terms, terms).
    """
    trigrams = bag(map(trigrams_of, terms))[0]
    trigrams = weighted(trigrams, rarity(trigrams[held]), 2)
    rows, _ = InvertedIndex(trigrams[held]).nearest(trigrams[sought], _NEIGHBOURS, _BUDGET)
    first, second = sought[np.nonzero(rows != NONE)[0]], held[rows[rows != NONE]]
    spellings = [terms[term] for term in first], [terms[term] for term in second]
    shared = process.cpdist(*spellings, scorer=Indel.normalized_similarity, dtype=np.float32)
    likeness = np.where(shared < 1, (shared - _CHANCE).clip(0) / (1 - _CHANCE), shared)
    is_number = np.array([term.isdigit() for term in terms], dtype=bool)
    likeness[is_number[first] & (first != second)] = 0  # Type 12 is no nearer to 121 than to 7.
    like = sparse.csr_array((likeness, (first, second)), shape=(len(terms), len(terms)))
    # In a crowded vocabulary the search may pass over the term itself.
    own = sparse.csr_array((np.ones(len(sought), np.float32), (sought, sought)), shape=like.shape)
    return like.maximum(own).maximum(_broader(terms))


def _broader(terms: list[str]) -> Any:
    pairs = [[*map(terms.index, pair)] for pair in broader_terms() if all(t in terms for t in pair)]
    narrow, broad = np.array(pairs, dtype=np.int32).reshape(-1, 2).T
    likeness = np.full(len(pairs), _BROADER, np.float32)
    one_way = sparse.csr_array((likeness, (narrow, broad)), shape=(len(terms), len(terms)))
    return one_way + one_way.T
