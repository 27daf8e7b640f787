"""The alternative annotator test of Calderon, Reichart and Dror (2025).

Each person is left out in turn. On each of their items, the person and a challenger are measured
against the remaining people, and the nearer one wins; in a tie both do. The challenger matches
that person if the person's share of wins is shown to be less than `epsilon` above its own.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr

from crowdtally.comparison.distances import on_same_item
from crowdtally.comparison.readings import Judges, Readings
from crowdtally.maths.arrays import Bools, Floats, Ints

EPSILON = 0.1
"""The margin that the test's authors give for crowd workers, which is their strictest."""
FEWEST_ITEMS = 30
"""A t test on fewer is not to be trusted, so a person who shares fewer is not tested."""
FALSE_DISCOVERY_RATE = 0.05
PASS_MARK = 0.5

_TIE = 1e-9


class Tests(NamedTuple):
    """One challenger's tests. Each field has an entry for each person who was tested.

    Attributes:
        advantage: The share of the items on which the challenger won or tied.
        matched: Whether the challenger is shown to be within `epsilon` of that person.
    """

    person: Ints
    items: Ints
    advantage: Floats
    p_value: Floats
    matched: Bools

    @property
    def winning_rate(self) -> float | None:
        return float(self.matched.mean()) if len(self.person) else None

    @property
    def advantage_probability(self) -> float | None:
        return float(self.advantage.mean()) if len(self.person) else None


def alt_tests(challengers: Readings, people: Judges, epsilon: float) -> Iterator[tuple[int, Tests]]:
    """Test each worker in `challengers` who shares enough items with two or more people."""
    challengers = challengers.take(people.counts[challengers.item] > 1)
    if not len(challengers.item):
        return
    totals = people.totals(challengers)
    for worker, rows in challengers.rows_by_worker():
        if len(rows) >= FEWEST_ITEMS:
            own, left_out = on_same_item(challengers.item[rows], people.readings.item)
            to_left_out = people.distances(challengers.answers.take(rows[own]), left_out)
            lead = people.own_totals[left_out] - (totals[rows[own]] - to_left_out)
            yield worker, _tests(people.readings.worker[left_out], lead, epsilon)


def _tests(person: Ints, lead: Floats, epsilon: float) -> Tests:
    """`lead` is how much nearer to the remaining people the challenger is than each `person`."""
    count = np.bincount(person)
    tested = np.flatnonzero(count >= FEWEST_ITEMS)
    items = count[tested]
    won, lost = (np.bincount(person, side)[tested] / items for side in (lead > _TIE, lead < -_TIE))
    shortfall = lost - won
    error = np.sqrt((lost + won - shortfall**2).clip(0) / (items - 1))
    with np.errstate(divide="ignore", invalid="ignore"):  # With no variance, the mean decides.
        p_value = np.nan_to_num(stdtr(items - 1, (shortfall - epsilon) / error), nan=1.0)
    return Tests(tested, items, 1 - lost, p_value, _discoveries(p_value))


def _discoveries(p_values: Floats) -> Bools:
    """Benjamini and Yekutieli's procedure, which allows for tests that depend on each other."""
    ranks, ordered = np.arange(1, len(p_values) + 1), np.sort(p_values)
    bars = FALSE_DISCOVERY_RATE * ranks / (len(ranks) * (1 / ranks).sum() or 1)
    return np.asarray(p_values <= ordered[ordered <= bars].max(initial=-1))
