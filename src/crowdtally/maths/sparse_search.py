"""Finding and comparing similar rows of sparse matrices, in bounded time for each row."""

from typing import Any, NamedTuple

import numpy as np

from crowdtally.maths.arrays import Floats, Ints
from crowdtally.maths.compiled import kernel

NONE = -1
"""The row number that pads a list of rows."""


class Rows(NamedTuple):
    """A sparse matrix by rows, in the types that the kernels are compiled for."""

    starts: Ints
    columns: Ints
    values: Floats

    @classmethod
    def of(cls, matrix: Any) -> "Rows":
        """Take the arrays of a SciPy matrix in CSR form."""
        columns, values = matrix.indices.astype(np.int32, copy=False), matrix.data
        return cls(matrix.indptr.astype(np.int64), columns, values.astype(np.float32, copy=False))


class InvertedIndex:
    """For each column of a matrix, its rows, with the largest value first.

    Args:
        matrix: Positive values, in CSR form.
        groups: Each row's group, if a search should give only the best few rows of a group.
        each: How many those are.
    """

    def __init__(self, matrix: Any, groups: Ints | None = None, each: int = 1) -> None:
        self.groups = (np.arange(matrix.shape[0]) if groups is None else groups).astype(np.int32)
        self.each = each
        starts, rows, values = Rows.of(matrix.T.tocsr())
        self.lengths = np.diff(starts)
        order = np.lexsort((-values, np.repeat(np.arange(len(self.lengths)), self.lengths)))
        self.postings = Rows(starts, rows[order], values[order])

    def nearest(self, queries: Any, count: int, budget: int) -> tuple[Ints, Floats]:
        """Find the rows that have the largest dot products with each query.

        Args:
            queries: Positive values, in CSR form, with the matrix's columns.
            count: How many rows to keep for each query. Of equal rows, the earlier is kept.
            budget: How many entries of the matrix to read for each query. Its columns share
                them by weight, and leave what they do not need. Within it, the search is exact.

        Returns:
            The rows, best first and padded with `NONE`, and their dot products over the
            entries that were read. Both have shape (queries, count).
        """
        starts, columns, values = Rows.of(queries)
        owners = np.repeat(np.arange(queries.shape[0]), np.diff(starts))
        order = np.lexsort((columns, self.lengths[columns] / values, owners))
        rare_first = Rows(starts, columns[order], values[order])
        rows = np.full((queries.shape[0], count), NONE, dtype=np.int32)
        dots = np.zeros(rows.shape, dtype=np.float32)
        sums, seen = np.zeros(len(self.groups), np.float32), np.zeros(budget + 1, np.int32)
        kept = np.zeros(self.groups.max(initial=0) + 1, np.int32)
        for query in range(len(rows)):
            found = _add_up(rare_first, query, self.postings, budget, sums, seen)
            _keep_best(seen[:found], sums, self.groups, self.each, kept, rows[query], dots[query])
        return rows, dots


@kernel
def _add_up(queries: Rows, query: int, postings: Rows, left: int, sums: Floats, seen: Ints) -> int:
    """Put one query's dot products in `sums` and their rows in `seen`, and count those."""
    found, weight_left = 0, 0.0
    for entry in range(queries.starts[query], queries.starts[query + 1]):
        weight_left += queries.values[entry]
    for entry in range(queries.starts[query], queries.starts[query + 1]):
        column, weight = queries.columns[entry], queries.values[entry]
        start = postings.starts[column]
        allowed = int(left * weight / max(weight_left, weight)) + 1
        share = min(postings.starts[column + 1] - start, allowed, left)
        left, weight_left = left - share, weight_left - weight
        for posting in range(start, start + share):
            row = postings.columns[posting]
            seen[found] = row
            found += sums[row] == 0
            sums[row] += weight * postings.values[posting]
    return found


@kernel
def _keep_best(
    seen: Ints, sums: Floats, groups: Ints, each: int, kept: Ints, best: Ints, dots: Floats
) -> None:
    """Fill `best` and `dots` by insertion, and leave `sums` and `kept` all zero again."""
    for row in seen:
        dot, sums[row] = sums[row], 0
        place = len(best) - 1  # That of the row which would have to go.
        if dot < dots[place]:
            continue
        if kept[groups[row]] == each:
            while best[place] == NONE or groups[best[place]] != groups[row]:
                place -= 1
        if (dot, -row) <= (dots[place], -best[place]):
            continue
        if best[place] != NONE:
            kept[groups[best[place]]] -= 1
        kept[groups[row]] += 1
        while place and (dot, -row) > (dots[place - 1], -best[place - 1]):
            best[place], dots[place] = best[place - 1], dots[place - 1]
            place -= 1
        best[place], dots[place] = row, dot
    for row in best:
        if row != NONE:
            kept[groups[row]] = 0


def dot_products(queries: Any, matrix: Rows, rows: Ints) -> Floats:
    """The dot product of each query with each of its `rows`, whose shape the result has."""
    dots = np.zeros(rows.shape, dtype=np.float32)
    _dot_products(Rows.of(queries), matrix, rows, np.zeros(queries.shape[1], np.float32), dots)
    return dots


@kernel
def _dot_products(queries: Rows, matrix: Rows, rows: Ints, dense: Floats, dots: Floats) -> None:
    for query in range(len(rows)):
        for entry in range(queries.starts[query], queries.starts[query + 1]):
            dense[queries.columns[entry]] = queries.values[entry]
        for place in range(rows.shape[1]):
            row, total = rows[query, place], 0.0
            if row != NONE:
                for entry in range(matrix.starts[row], matrix.starts[row + 1]):
                    total += dense[matrix.columns[entry]] * matrix.values[entry]
            dots[query, place] = total
        for entry in range(queries.starts[query], queries.starts[query + 1]):
            dense[queries.columns[entry]] = 0


def coverage(queries: Any, similar: Rows, matrix: Rows, rows: Ints) -> Floats:
    """How much of each query each of its `rows` holds, where a like column counts in part.

    Args:
        queries: The weight of each column in each query, in CSR form.
        similar: For each column, the columns that are like it, and how like, up to 1.
        matrix: The rows to compare with. Only which columns they have matters.
        rows: Shape (queries, count), padded with `NONE`.

    Returns:
        The sum over a query's columns of its weight times its greatest likeness to any of the
        row's columns, with shape (queries, count).
    """
    covered = np.zeros(rows.shape, dtype=np.float32)
    dense = np.zeros(queries.shape[1], np.float32)
    _coverage(Rows.of(queries), similar, matrix, rows, dense, covered)
    return covered


@kernel
def _coverage(
    queries: Rows, similar: Rows, matrix: Rows, rows: Ints, dense: Floats, covered: Floats
) -> None:
    for query in range(len(rows)):
        for own in range(queries.starts[query], queries.starts[query + 1]):
            column = queries.columns[own]
            for entry in range(similar.starts[column], similar.starts[column + 1]):
                dense[similar.columns[entry]] = similar.values[entry]
            for place in range(rows.shape[1]):
                row, best = rows[query, place], 0.0
                if row != NONE:
                    for entry in range(matrix.starts[row], matrix.starts[row + 1]):
                        best = max(best, dense[matrix.columns[entry]])
                covered[query, place] += best * queries.values[own]
            for entry in range(similar.starts[column], similar.starts[column + 1]):
                dense[similar.columns[entry]] = 0
