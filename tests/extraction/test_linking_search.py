"""The sparse kernels, against dense arithmetic."""

import numpy as np
import polars as pl
import pytest
from scipy import sparse

from crowdtally.extraction.linking.bags import trigram_bag
from crowdtally.maths.sparse_search import NONE, InvertedIndex, Rows, coverage, dot_products


def eighths(rng, *shape):
    """Values whose sums are exact, so that ties are real."""
    return rng.integers(1, 9, shape) / 8 * (rng.random(shape) < 0.2)


@pytest.mark.parametrize("each", [1, 2, 60])
@pytest.mark.parametrize("seed", range(5))
def test_the_search_is_exact_within_its_budget(seed, each):
    rng = np.random.default_rng(seed)
    matrix, queries = eighths(rng, 60, 12), eighths(rng, 30, 12)
    groups = rng.integers(12, size=60)
    index = InvertedIndex(sparse.csr_array(matrix), groups, each)
    for query in queries:
        needed = np.count_nonzero(matrix[:, query > 0])
        rows, dots = index.nearest(sparse.csr_array([query, query]), 15, needed)
        true = matrix @ query
        best = sorted(np.flatnonzero(true), key=lambda row: -true[row])
        best = [r for n, r in enumerate(best) if sum(groups[best[:n]] == groups[r]) < each][:15]
        assert rows[0].tolist() == rows[1].tolist() == best + [NONE] * (15 - len(best))
        assert dots[0, : len(best)].tolist() == true[best].tolist()


def test_a_short_budget_goes_to_rare_columns_and_large_values():
    matrix = np.zeros((100, 2))
    matrix[:, 0], matrix[50, 1] = np.linspace(0.01, 1, 100), 5
    rows, _ = InvertedIndex(sparse.csr_array(matrix)).nearest(sparse.csr_array([[1, 1]]), 6, 4)
    assert rows.tolist() == [[50, 99, 98, 97, NONE, NONE]]


def test_dot_products_and_coverage():
    rng = np.random.default_rng(0)
    matrix, queries, similar = eighths(rng, 20, 12), eighths(rng, 30, 12), eighths(rng, 12, 12)
    rows = rng.integers(NONE, 20, (30, 8)).astype(np.int32)
    held, like = (Rows.of(sparse.csr_array(each)) for each in (matrix, similar))
    dots = dot_products(sparse.csr_array(queries), held, rows)
    covered = coverage(sparse.csr_array(queries), like, held, rows)
    for (query, place), row in np.ndenumerate(rows):
        values = matrix[row] * (row != NONE)
        assert dots[query, place] == queries[query] @ values
        assert covered[query, place] == queries[query] @ (similar * (values > 0)).max(axis=1)


def test_trigrams():
    words = ["banana", "an", "a", "bañana", "痛"]
    sets = [{f" {word} "[start : start + 3] for start in range(len(word))} for word in words]
    matrix = trigram_bag(pl.Series(words))
    assert (matrix @ matrix.T).toarray().tolist() == [[len(a & b) for a in sets] for b in sets]
