"""The sums that Krippendorff's alpha and Fleiss' kappa are made of.

Each level's distance is a squared distance between points, so alpha is an analysis of variance
and needs no table of all pairs of values. A *unit* is one item's labels on one question. A *part*
is a set of units that has its own distribution of labels, such as a question.
"""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np
from scipy import sparse

from crowdtally.maths.arrays import Floats, Ints

Level = Literal["nominal", "ordinal", "interval", "ratio"]

_STEP = 0.3  # Of the quadrature in `_ratio_axes`, which is then good to about 11 digits.


class Votes(NamedTuple):
    """Units with two readers or more. Units and columns are in order of part, then of value.

    Attributes:
        counts: (units, columns): the readers who gave each value. A reader who answered several
            times has one vote, shared among their answers.
        readers, unit_part: (units,).
        values, column_part: (columns,).
        shared: (readers with a shared vote, columns): how each of them shared it.
        shared_unit: The unit of each row of `shared`.
    """

    counts: sparse.csr_array
    readers: Floats
    unit_part: Ints
    values: Floats
    column_part: Ints
    shared: sparse.csr_array
    shared_unit: Ints


class Disagreement(NamedTuple):
    """Each unit's term in the observed and in the expected disagreement.

    A coefficient is `1 - observed.sum() / expected.sum()`, over one part or several.
    """

    observed: Floats
    expected: Floats


def alpha_terms(votes: Votes, level: Level) -> Disagreement:
    """The terms of Krippendorff's alpha, on a scale that lets parts be pooled."""
    totals = votes.counts.sum(axis=0)
    if level == "nominal":
        within, spread = _unequal_pairs(votes), votes.counts @ _class_spread(votes, totals)
    else:
        within, spread = np.zeros((2, len(votes.readers)))
        for axis in _axes(votes, totals, level):
            centred = _centred(axis, totals, votes.column_part)
            squares = votes.counts @ centred**2
            own = votes.shared @ centred**2 - (votes.shared @ centred) ** 2
            within += votes.readers * squares - (votes.counts @ centred) ** 2
            within -= np.bincount(votes.shared_unit, own, len(within))
            spread += squares
        # Rounding must not leave a trace of disagreement where there is one value.
        within[np.diff(votes.counts.indptr) == 1] = 0
    labels = np.bincount(votes.unit_part, votes.readers)[votes.unit_part]
    return Disagreement(within / (votes.readers - 1), spread * labels / (labels - 1))


def kappa_terms(votes: Votes) -> Disagreement:
    """The terms of Fleiss' kappa. Each unit counts the same, however many readers it has."""
    spread = _class_spread(votes, (1 / votes.readers) @ votes.counts)
    unequal = _unequal_pairs(votes) / (votes.readers * (votes.readers - 1))
    return Disagreement(unequal, votes.counts @ spread / votes.readers)


def marking_terms(readers: Ints, tokens: Ints, marks: Floats, squares: Floats) -> Disagreement:
    """Each document's terms of alpha for whether a token is marked. All have shape (documents,).

    `marks` sums the readers who marked each token, and `squares` sums their squares.
    """
    labels = readers * tokens
    total = max(labels.sum(), 2)
    share = marks.sum() / total
    spread = marks * (1 - share) ** 2 + (labels - marks) * share**2
    return Disagreement((readers * marks - squares) / (readers - 1), spread * total / (total - 1))


def standard_scores(values: Floats, totals: Floats | Ints, part: Ints) -> Floats:
    """Scale each part's values alike, so that one from 0 to 100 does not drown one from 1 to 5."""
    largest = np.zeros(part.max(initial=0) + 1)
    np.maximum.at(largest, part, np.abs(values))
    centred = _centred(np.ldexp(values, -np.frexp(largest)[1][part]), totals, part)  # No overflow.
    variance = np.bincount(part, totals * centred**2)[part] / np.bincount(part, totals)[part]
    return centred / np.sqrt(np.where(variance > 0, variance, 1))


def _unequal_pairs(votes: Votes) -> Floats:
    """(units,): the ordered pairs of different readers who gave different values."""
    ones = np.ones(len(votes.values))
    own = np.bincount(votes.shared_unit, 1 - votes.shared.power(2) @ ones, len(votes.readers))
    return np.asarray(votes.readers**2 - votes.counts.power(2) @ ones - own)


def _class_spread(votes: Votes, totals: Floats) -> Floats:
    """(columns,): the squared distance from each class's corner to its part's shares."""
    part = votes.column_part
    shares = totals / np.bincount(part, totals)[part]
    return np.asarray(1 - 2 * shares + np.bincount(part, shares**2)[part])


def _centred(axis: Floats, totals: Floats | Ints, part: Ints) -> Floats:
    # Starting from the part's first value makes a constant exactly zero.
    axis = axis - axis[np.searchsorted(part, part)]
    return axis - np.bincount(part, totals * axis)[part] / np.bincount(part, totals)[part]


def _axes(votes: Votes, totals: Floats, level: Level) -> Iterator[Floats]:
    """Yield coordinates for the columns, whose squared differences add up to the distance."""
    part = votes.column_part
    if level == "ordinal":
        yield (np.cumsum(totals) - totals / 2) / np.bincount(part, totals)[part]
    elif level == "ratio":
        yield from _ratio_axes(votes.values)
    else:
        yield standard_scores(votes.values, totals, part)


def _ratio_axes(values: Floats) -> Iterator[Floats]:
    """Coordinates for ((a - b) / (a + b))², which is 2 ∫ (g(ta) - g(tb))² dt / t for g(x) = x / eˣ.

    The trapezoid rule in log t needs about 80 points, however many values there are.
    """
    positive = values > 0
    yield ~positive * np.sqrt(0.5)
    if positive.any():
        logs = np.log(values, where=positive, out=np.full(len(values), -np.inf))
        for log_t in np.arange(-logs.max() - 14, 3.5 - logs[positive].min(), _STEP):
            log_x = np.minimum(logs + log_t, 10)
            yield np.sqrt(2 * _STEP) * np.exp(log_x - np.exp(log_x))
