"""Which terms may stand for each other: those spelled alike, and a term and a broader one."""

from typing import Any

import numpy as np
import polars as pl
from rapidfuzz import process
from rapidfuzz.distance import Indel
from scipy import sparse

from crowdtally.extraction.linking.bags import rarity, trigram_bag, weighted
from crowdtally.extraction.linking.words import broader_terms
from crowdtally.maths.arrays import Ints
from crowdtally.maths.sparse_search import NONE, InvertedIndex
from crowdtally.maths.threads import in_threads

_NEIGHBOURS = 16
_BUDGET = 10_000
_BATCH = 5_000
_CHANCE = 0.3  # Unrelated words share about this much of their letters, in order.
_BROADER = 0.5


def like_terms(terms: pl.Series, sought: Ints, held: Ints) -> Any:
    """How like each `sought` term is to the nearest of those `held`, from 0 to 1.

    Returns:
        A matrix in CSR form, with shape (terms, terms).
    """
    trigrams = trigram_bag(terms)
    trigrams = weighted(trigrams, rarity(trigrams[held]), 2)
    index = InvertedIndex(trigrams[held])
    batches = [trigrams[some] for some in np.array_split(sought, len(sought) // _BATCH + 1)]
    found = in_threads(lambda batch: index.nearest(batch, _NEIGHBOURS, _BUDGET)[0], batches)
    rows = np.concatenate(list(found))
    first, second = sought[np.nonzero(rows != NONE)[0]], held[rows[rows != NONE]]
    spellings = terms.gather(first).to_list(), terms.gather(second).to_list()
    shared = process.cpdist(*spellings, scorer=Indel.normalized_similarity, dtype=np.float32)
    likeness = np.where(shared < 1, (shared - _CHANCE).clip(0) / (1 - _CHANCE), shared)
    is_number = terms.str.contains("^[0-9]").to_numpy()
    likeness[is_number[first] & (first != second)] = 0  # Type 12 is no nearer to 121 than to 7.
    like = sparse.csr_array((likeness, (first, second)), shape=(len(terms), len(terms)))
    # In a crowded vocabulary the search may pass over the term itself.
    own = sparse.csr_array((np.ones(len(sought), np.float32), (sought, sought)), shape=like.shape)
    return like.maximum(own).maximum(_broader(terms))


def _broader(terms: pl.Series) -> Any:
    places = ([terms.index_of(term) for term in pair] for pair in broader_terms())
    pairs = [pair for pair in places if None not in pair]
    narrow, broad = np.array(pairs, dtype=np.int32).reshape(-1, 2).T
    likeness = np.full(len(pairs), _BROADER, np.float32)
    one_way = sparse.csr_array((likeness, (narrow, broad)), shape=(len(terms), len(terms)))
    return one_way + one_way.T
