"""Answers as integer codes, and then as the votes that agreement is measured on."""

from typing import NamedTuple, Self

import numpy as np
import polars as pl
from scipy import sparse

from crowdtally.data.classes import class_key
from crowdtally.data.codes import Coded, Codes, compact, encode
from crowdtally.maths.agreement import Level, Votes
from crowdtally.maths.arrays import Bools, Floats, Ints


class Answers(NamedTuple):
    """Who gave which value to which unit. The first four fields have an entry for each answer.

    Attributes:
        part: The answers that are compared together: a question, or a group on a question.
        label: The place of the answer in `values`, which rise.
    """

    part: Ints
    item: Codes
    worker: Codes
    label: Codes
    values: Floats
    workers: pl.Series
    questions: pl.Series

    @classmethod
    def of(cls, rows: pl.DataFrame, level: Level) -> Self:
        """Code a frame of item, worker, label and perhaps question. Empty labels are left out."""
        given = rows["label"].is_not_null()
        if rows["label"].dtype.is_float():
            given &= rows["label"].is_finite()
        if not given.all():
            rows = rows.filter(given)
        asked = Coded(pl.Series([""]), np.broadcast_to(np.int32(0), rows.height))
        if "question" in rows.columns and rows["question"].null_count() < rows.height:
            asked = encode(_filled(rows["question"]))
        worker = encode(rows["worker"])
        values, label = _values(rows["label"], level)
        item = encode(rows["item"]).codes
        return cls(asked.codes, item, worker.codes, label, values, worker.names, asked.names)

    def where(self, keep: Bools) -> Self:
        """Some of the answers."""
        if keep.all():
            return self
        codes = self.part[keep], self.item[keep], self.worker[keep], self.label[keep]
        return type(self)(*codes, self.values, self.workers, self.questions)

    def units(self) -> tuple[Ints, Ints, Codes]:
        """Return each unit's part and item, and each answer's unit."""
        return distinct_pairs(self.part, self.item)


class Tally(NamedTuple):
    """The votes on units that two workers read, and what it took to get them.

    Attributes:
        unit_item: (units,) each unit's item.
        lone: The units that one worker read, which are left out.
        repeated: The answers from a worker who had already answered that unit.
    """

    votes: Votes
    unit_item: Ints
    lone: int
    repeated: int


def tally(answers: Answers) -> Tally:
    """Count each unit's votes. Nothing in the result depends on the order of the answers."""
    unit_part, unit_item, unit = answers.units()
    again, reading = _repeats(unit, answers.worker)
    times = np.bincount(reading)
    shared_unit = np.zeros(len(times), dtype=np.int32)
    shared_unit[reading] = unit[again]
    readers = np.bincount(unit).astype(float) - np.bincount(shared_unit, times - 1, len(unit_part))

    part, label, column = distinct_pairs(answers.part, answers.label)
    whole = np.ones(len(unit), dtype=np.int32)
    whole[again] = 0
    counts = _counted(whole, unit, column, (len(readers), len(part)))
    shared = _counted(1 / times[reading], reading, column[again], (len(times), len(part)))
    del whole, unit, column
    counts = counts.astype(float)
    if len(times):
        owners = np.ones(len(times)), shared_unit, np.arange(len(times), dtype=np.int32)
        counts += _counted(*owners, (len(readers), len(times))) @ shared
    votes = Votes(counts, readers, unit_part, answers.values[label], part, shared, shared_unit)
    paired = readers > 1
    lone, repeated = int((~paired).sum()), len(again) - len(times)
    return Tally(_only(votes, paired) if lone else votes, unit_item[paired], lone, repeated)


def joined(tallies: list[Tally]) -> Tally:
    """The tally of some pieces of a table, between which no unit is split."""
    votes = [each.votes for each in tallies]
    named = [np.column_stack([each.column_part, each.values]) for each in votes]
    columns, column = np.unique(np.vstack(named), axis=0, return_inverse=True)
    places = np.split(column.astype(np.int32), np.cumsum(list(map(len, named)))[:-1])

    def stacked(matrices: list[sparse.csr_array]) -> sparse.csr_array:
        widened = [
            sparse.csr_array((m.data, own[m.indices], m.indptr), (m.shape[0], len(columns)))
            for m, own in zip(matrices, places, strict=True)
        ]
        return sparse.vstack(widened, format="csr")

    part = np.concatenate([each.unit_part for each in votes])
    order = np.argsort(part, kind="stable")
    starts = np.cumsum([0, *(len(each.readers) for each in votes[:-1])])
    shared_unit = np.concatenate([v.shared_unit + at for v, at in zip(votes, starts, strict=True)])
    whole = Votes(
        stacked([each.counts for each in votes])[order],
        np.concatenate([each.readers for each in votes])[order],
        part[order],
        columns[:, 1],
        columns[:, 0].astype(np.intp),
        stacked([each.shared for each in votes]),
        np.argsort(order, kind="stable")[shared_unit],
    )
    items = np.concatenate([each.unit_item for each in tallies])[order]
    return Tally(whole, items, sum(t.lone for t in tallies), sum(t.repeated for t in tallies))


def _only(votes: Votes, units: Bools) -> Votes:
    """Some units, with just the values that they were given."""
    counts, kept = votes.counts[units], units[votes.shared_unit]
    used = counts.sum(axis=0) > 0
    return Votes(
        counts[:, used],
        votes.readers[units],
        votes.unit_part[units],
        votes.values[used],
        votes.column_part[used],
        votes.shared[kept][:, used],
        (np.cumsum(units) - 1)[votes.shared_unit[kept]],
    )


def distinct_pairs(first: Ints, second: Ints) -> tuple[Ints, Ints, Codes]:
    """Return the two halves of each distinct pair, in order, and each row's place among them."""
    width = int(second.max(initial=0)) + 1
    size = (int(first.max(initial=0)) + 1) * width
    keys = second if size == width else first.astype(np.int64) * width + second
    if size <= 4 * len(keys) + 2**16:
        used, places = compact(keys, size)
    else:
        used, inverse = np.unique(keys, return_inverse=True)
        places = inverse.astype(np.int32)
    return used // width, used % width, places


def _repeats(unit: Codes, worker: Codes) -> tuple[Ints, Codes]:
    """Return the rows whose worker answered their unit several times, and a number for each set."""
    width = np.int64(worker.max(initial=0) + 1)
    keys = unit * width
    keys += worker
    keys.sort()
    suspect = np.zeros(unit.max(initial=0) + 1, dtype=bool)
    suspect[keys[1:][keys[1:] == keys[:-1]] // width] = True
    rows = np.flatnonzero(suspect[unit])
    reading = distinct_pairs(unit[rows], worker[rows])[2]
    several = np.bincount(reading)[reading] > 1
    return rows[several], compact(reading[several], len(rows))[1]


def _counted(
    weights: Floats | Ints, row: Ints, column: Ints, shape: tuple[int, int]
) -> sparse.csr_array:
    return sparse.csr_array((weights, (row, column)), shape=shape)


def _filled(names: pl.Series) -> pl.Series:
    return names.cast(pl.String).fill_null("") if names.has_nulls() else names


def _values(labels: pl.Series, level: Level) -> tuple[Floats, Codes]:
    """Return the distinct values and each label's place. Classes are simply numbered."""
    if labels.dtype.is_numeric():
        numbers = labels.to_numpy()
        values = labels.unique().sort().to_numpy()
        return values.astype(np.float64), np.searchsorted(values, numbers).astype(np.int32)
    names, codes = encode(labels)
    keys = [class_key(name) for name in names] if level == "nominal" else names.cast(pl.Float64)
    distinct, place = np.unique(np.array(keys, dtype=object), return_inverse=True)
    values = np.arange(len(distinct)) if level == "nominal" else distinct
    return values.astype(np.float64), place.astype(np.int32)[codes]
