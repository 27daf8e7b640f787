"""How near challengers, single people and votes of people come to people, and to the truth.

Nobody is measured against their own answer, and nothing is measured against a model's.
"""

from collections.abc import Iterator

import numpy as np
import polars as pl

from crowdtally.agreement.bootstrap import Bootstrap, Estimate
from crowdtally.comparison.alt_test import FEWEST_ITEMS
from crowdtally.comparison.readings import Judges, Readings
from crowdtally.maths.agreement import Disagreement
from crowdtally.maths.arrays import Bools, Floats, Ints

SCHEMA = pl.Schema(
    {"worker": pl.Int64, "people": pl.Int64, "item": pl.Int64}
    | {"distance": pl.Float64, "person": pl.Float64}
)
"""A mean distance on one item: of a challenger's `worker` code, or of a vote of so many `people`,
where a vote of 0 is the blind worker's. Beside a challenger's is that of one `person`."""


def against_people(challengers: Readings, people: Judges, draws: Ints) -> Iterator[pl.DataFrame]:
    """Measure everybody on the items that a challenger and people have read.

    Args:
        draws: (rounds, readings), the people's readings with each item's in random order.
    """
    shared = _read(challengers, len(people.counts)) & (people.counts > 0)
    paired = shared & (people.counts > 1)
    # A person can be measured only where there are two, so those items are preferred for all.
    if has_pairs := bool(paired.sum() >= max(min(FEWEST_ITEMS, shared.sum() / 2), 1)):
        shared = paired
    if not shared.any():
        return
    others = np.where(has_pairs & paired, people.counts * (people.counts - 1), np.nan)
    person = np.bincount(people.readings.item, people.own_totals, len(shared)) / others
    yield from _single_readers(challengers, people, shared, person)
    for size in people.readings.answers.vote_sizes:
        items = np.flatnonzero(shared & (people.counts > size))
        drawn = _drawn(people, draws, items, size + 1)
        yield _votes(people, drawn[:, 1:], people, drawn[:, 0], items)


def against_truth(
    challengers: Readings, people: Judges, draws: Ints, truth: Judges
) -> Iterator[pl.DataFrame]:
    """The same on the items that a challenger has read, and whose answer is known."""
    known = _read(challengers, len(truth.counts)) & (truth.counts > 0)
    if not known.any():
        return
    checked = people.readings.take(known[people.readings.item])
    totals = np.bincount(checked.item, truth.totals(checked), len(known))
    person = totals / np.where(people.counts, people.counts, np.nan)
    yield from _single_readers(challengers, truth, known, person)
    for size in people.readings.answers.vote_sizes:
        items = np.flatnonzero(known & (people.counts >= size))
        answer = np.tile(np.searchsorted(truth.readings.item, items), len(draws))
        yield _votes(people, _drawn(people, draws, items, size), truth, answer, items)


def estimate(item: Ints, distance: Floats, bootstrap: Bootstrap) -> tuple[Estimate, int]:
    """One less the mean `distance`, and how many items it rests on. Their questions go together."""
    place = np.unique(item, return_inverse=True)[1]
    sums = np.bincount(place, distance), np.bincount(place)
    return bootstrap.estimate(Disagreement(*(each.astype(float) for each in sums))), len(sums[0])


def _single_readers(
    challengers: Readings, judges: Judges, among: Bools, person: Floats
) -> Iterator[pl.DataFrame]:
    """Each challenger, the blind worker and one person, who is measured where that is a number."""
    items = np.flatnonzero(among)
    own = challengers.take(among[challengers.item])
    mean = judges.totals(own) / judges.counts[own.item]
    yield _frame(own.item, mean, worker=own.worker, person=person[own.item])
    yield _frame(items, judges.totals(judges.blind_worker(items)) / judges.counts[items], people=0)
    yield _frame(items, person[items], people=1).drop_nulls("distance")


def _drawn(people: Judges, draws: Ints, items: Ints, size: int) -> Ints:
    """(rounds * items, size): so many different people's readings of each item."""
    starts = np.searchsorted(people.readings.item, items)
    return draws[:, starts[:, None] + np.arange(size)].reshape(-1, size)


def _votes(people: Judges, voters: Ints, judges: Judges, judge: Ints, items: Ints) -> pl.DataFrame:
    if not len(items):
        return pl.DataFrame(schema=SCHEMA)
    distances = judges.distances(people.readings.answers.voted(voters), judge)
    return _frame(items, distances.reshape(-1, len(items)).mean(axis=0), people=voters.shape[1])


def _read(readings: Readings, items: int) -> Bools:
    return np.bincount(readings.item, minlength=items) > 0


def _frame(item: Ints, distance: Floats, **others: Ints | Floats | int) -> pl.DataFrame:
    columns = dict.fromkeys(SCHEMA) | {"item": item, "distance": distance} | others
    return pl.DataFrame(columns, SCHEMA).fill_nan(None)
