"""Comparisons with their ids turned into codes, in an order that does not depend on the rows'."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from crowdtally.data.codes import encode, locate
from crowdtally.errors import InputError
from crowdtally.formats.pairs import VERSUS
from crowdtally.maths.arrays import Ints
from crowdtally.maths.comparisons import LEFT, RIGHT, TIE, Comparisons
from crowdtally.maths.laplacian import Precision
from crowdtally.notices import warn

PAIR_NAMES = pl.concat_str("left", "right", separator=VERSUS)

_FEWEST_TO_TELL = 12
"""So many wins, all on one side, are taken to be the table's layout and not the workers' habit."""
_MOST_IMITATED = 0.85


@dataclass(frozen=True)
class PairTable:
    """A crowd's comparisons.

    Attributes:
        groups: The groups' names. Workers who have none share the empty name.
        group: (workers,), each one's group.
        comparisons: The workers', and then the gold as those of one more worker.
        occasion: (comparisons,), tells apart the times that two items met, as on two prompts.
        has_sides: Whether left and right are as the workers saw them, and items changed sides.
        members: The table of groups as it was read, which may name models and give prices.
    """

    items: pl.Series
    workers: pl.Series
    groups: pl.Series
    group: Ints
    comparisons: Comparisons
    occasion: Ints
    has_sides: bool
    members: pl.DataFrame | None = None

    @property
    def counts(self) -> Ints:
        """How many comparisons each worker made."""
        return np.diff(self.comparisons.bounds)[:-1]

    @property
    def crowd(self) -> pl.DataFrame:
        """The workers' comparisons: `worker`, `left`, `right` and `outcome`, as codes."""
        worker = np.repeat(np.arange(len(self.workers), dtype=np.int32), self.counts)
        return self._rows(slice(len(worker))).with_columns(worker=worker)

    @property
    def gold(self) -> pl.DataFrame:
        """The trusted comparisons, as codes."""
        return self._rows(slice(self.comparisons.bounds[-2], None))

    def _rows(self, rows: slice) -> pl.DataFrame:
        names = ("left", "right", "outcome")
        return pl.DataFrame({name: getattr(self.comparisons, name)[rows] for name in names})


def build_table(
    pairs: pl.DataFrame,
    gold: pl.DataFrame | None = None,
    groups: pl.DataFrame | None = None,
    *,
    sides_known: bool = False,
) -> PairTable:
    """Code what `read_pairs`, `read_trusted` and `read_groups` return."""
    items, ends = encode(pl.concat(pairs["left", "right"]))
    workers, worker = encode(pairs["worker"])
    left, right = np.split(ends, 2)
    rows = pl.DataFrame({"worker": worker, "left": left, "right": right}).with_columns(
        pairs["outcome"].cast(pl.Int8)
    )
    rows = rows.with_columns(
        pair=encode(pairs["pair"].fill_null("")).codes if "pair" in pairs else 0
    )
    layout = None if sides_known else _fixed_layout(rows, len(items))
    if layout:
        warn(f"{layout}, so a leaning to one side cannot be measured, nor allowed for.")
        rows = _turned(rows, _by_lot(left, right))
    if gold is not None:
        trusted = _gold_rows(gold, items, rows).with_columns(worker=len(workers), pair=0)
        rows = pl.concat([rows, trusted.select(rows.columns).cast(rows.schema)])
    worker, *columns = (column.to_numpy().copy() for column in rows.sort(rows.columns))
    bounds = np.searchsorted(worker, np.arange(len(workers) + 2))
    names, group = encode(_groups_of(workers, groups))
    comparisons = Comparisons(columns[0], columns[1], columns[2], bounds)
    return PairTable(items, workers, names, group, comparisons, columns[3], not layout, groups)


def in_order(pairs: pl.DataFrame) -> pl.DataFrame:
    """The same comparisons, each with the lower id or code on the left."""
    return _turned(pairs, pl.col("left") > pl.col("right"))


def agreement_rows(table: PairTable) -> pl.DataFrame:
    """The crowd's answers as `item`, `worker` and `label`, where an item is a pair.

    Which of a pair counts as first is left to chance. By their ids, the better one might usually be
    first, and chance agreement would then seem high.
    """
    rows = in_order(table.crowd)
    left, right = rows["left"].to_numpy(), rows["right"].to_numpy()
    pair = pl.Series(left.astype(np.int64) * len(table.items) + right).rank("dense").to_numpy()
    if table.occasion.any():
        met = pair.astype(np.int64) * (table.occasion.max() + 1) + table.occasion[: len(pair)]
        pair = pl.Series(met).rank("dense").to_numpy()
    return pl.DataFrame(
        {
            "item": pair,
            "worker": table.workers.cast(pl.Enum(table.workers)).gather(rows["worker"]),
            "label": rows["outcome"].to_numpy() * np.where(_by_lot(left, right), 1, -1),
        }
    )


def _fixed_layout(rows: pl.DataFrame, items: int) -> str | None:
    """Why a leaning would be mistaken for the items' scores, or the reverse, if it would."""
    winners = rows["outcome"].filter(rows["outcome"] != TIE)
    if len(winners) < _FEWEST_TO_TELL:
        return None
    if winners.n_unique() == 1:
        return "The winner is always on one side"
    # Find the scores that best imitate a lead for whatever is on the left.
    left, right = rows["left"].to_numpy(writable=True), rows["right"].to_numpy(writable=True)
    on_left, on_right = (np.bincount(side, minlength=items).astype(float) for side in (left, right))
    graph = Precision(left, right, np.ones(len(left)), 2.0, 2.0 + on_left + on_right)
    imitation = graph.solve((on_left - on_right)[:, None], 0.05)[:, 0]
    is_imitated = imitation @ (on_left - on_right) > _MOST_IMITATED * len(left)
    return "The items hardly ever change sides" if is_imitated else None


def _by_lot(left: Ints, right: Ints) -> pl.Series:
    """True for one of each pair's two orders, which is as good as drawn at random."""
    low, high = (end(left, right).astype(np.uint64) for end in (np.minimum, np.maximum))
    mixed = (low * np.uint64(0x9E3779B97F4A7C15) ^ high) * np.uint64(0xBF58476D1CE4E5B9)
    return pl.Series((mixed >> np.uint64(63) == 1) == (left < right))


def _turned(pairs: pl.DataFrame, which: pl.Expr | pl.Series) -> pl.DataFrame:
    turn = pl.when(which)
    return pairs.with_columns(
        left=turn.then("right").otherwise("left"),
        right=turn.then("left").otherwise("right"),
        outcome=turn.then(-pl.col("outcome")).otherwise("outcome"),
    )


def _gold_rows(gold: pl.DataFrame, items: pl.Series, crowd: pl.DataFrame) -> pl.DataFrame:
    """Trusted scores settle those of the crowd's pairs whose items both have one."""
    if "score" in gold:
        scores = np.append(gold["score"].to_numpy(), np.nan)[locate(items, gold["item"])]
        rows = in_order(crowd).select("left", "right").unique()
        gaps = scores[rows["left"].to_numpy()] - scores[rows["right"].to_numpy()]
        rows = rows.with_columns(outcome=np.where(gaps > 0, LEFT, RIGHT)).filter(abs(gaps) > 0)
        if rows.is_empty():
            warn("The gold was not used: no worker compared two items that it scores differently.")
        return rows
    rows = gold.with_columns(
        pl.Series(side, locate(gold[side], items)) for side in ("left", "right")
    )
    rows = in_order(rows.filter(pl.min_horizontal("left", "right") >= 0))
    if strays := gold.height - rows.height:
        warn(f"Gold left out, since no worker was shown one of its items: {strays:,} comparisons.")
    rows = rows.unique()
    if len(twice := rows.filter(pl.struct("left", "right").is_duplicated()).sort("left", "right")):
        left, right = (items[twice[side][0]] for side in ("left", "right"))
        problem = f"The gold has two different answers for {left!r} against {right!r}."
        raise InputError(problem, "Keep the right one.")
    return rows


def _groups_of(workers: pl.Series, groups: pl.DataFrame | None) -> pl.Series:
    if groups is None:
        return pl.repeat("", len(workers), eager=True)
    found = workers.replace_strict(groups["worker"], groups["group"], default="")
    if ungrouped := (~workers.is_in(groups["worker"].implode())).sum():
        warn(f"Workers who have no group form one of their own: {ungrouped:,}.")
    return found
