"""Cohen's kappa between each two workers who share enough items, at a bounded cost."""

from typing import Any, NamedTuple

import numpy as np
import polars as pl

from crowdtally.agreement.bootstrap import rounded
from crowdtally.agreement.table import Answers, distinct_pairs
from crowdtally.maths.agreement import Level, standard_scores
from crowdtally.maths.arrays import Ints

ENOUGH_SHARED = 10
MOST_COMPARISONS = 20_000_000
"""Of one worker's answer with another's. Past this, the busiest workers alone are compared."""

_AT_ONCE = 2_000_000
_PAIR = ["first", "second"]


class Compared(NamedTuple):
    """The answers of the workers who are compared in pairs.

    Attributes:
        rows: Has `unit` and `worker`, and each two of those once.
        fewest: The units that two workers must share.
        left_out: The workers who had that many units, but were past `MOST_COMPARISONS`.
    """

    rows: pl.DataFrame
    fewest: int
    left_out: int

    @classmethod
    def among(cls, rows: pl.DataFrame) -> "Compared":
        """Choose the workers. Of a table of under 20 units, a pair need only share half."""
        rows = rows.filter(pl.len().over("unit") > 1)
        fewest = min(ENOUGH_SHARED, max(rows["unit"].n_unique() // 2, 2))
        work = np.bincount(rows["worker"].to_numpy())
        rows = rows.filter(work[rows["worker"].to_numpy()] >= fewest)
        if comparisons(np.bincount(rows["unit"].to_numpy())) <= MOST_COMPARISONS:
            return cls(rows, fewest, 0)
        rank = np.argsort(np.argsort(-work, kind="stable"))[rows["worker"].to_numpy()]
        busier = rows.with_columns(rank=rank).select(pl.col("rank").rank().over("unit") - 1)
        cost = np.bincount(rank, busier["rank"].to_numpy()).cumsum()
        kept = max(int((cost <= MOST_COMPARISONS).sum()), 2)
        return cls(rows.filter(rank < kept), fewest, len(cost) - kept)


class WorkerPairs(NamedTuple):
    """A row for each two workers, `first` and `second`, with the rule that chose them."""

    table: pl.DataFrame
    fewest: int
    left_out: int

    @classmethod
    def named(cls, table: pl.DataFrame, workers: pl.Series, compared: Compared) -> "WorkerPairs":
        """Name the workers, and put the pairs that share the most first."""
        table = table.sort("shared", *_PAIR, descending=[True, False, False]).with_columns(
            pl.lit(workers).gather(pl.col(side)).alias(side) for side in _PAIR
        )
        figures = pl.selectors.float().fill_nan(None).round(9)
        return cls(table.with_columns(figures), compared.fewest, compared.left_out)

    def record(self) -> dict[str, Any]:
        """The count of pairs, and the mean of each figure over them."""
        means = {
            f"mean_{column.name}": rounded(column.drop_nulls().to_numpy().mean())
            if column.count()
            else None
            for column in self.table.select(pl.selectors.float())
        }
        rule = {"fewest_shared": self.fewest, "workers_left_out": self.left_out}
        return {"count": self.table.height, **means, **rule}


def comparisons(readers: Ints) -> float:
    """How many pairs of answers there are, given each unit's readers."""
    return float((readers * (readers - 1.0)).sum() / 2)


def cohen_kappas(answers: Answers, level: Level) -> WorkerPairs:
    """Each pair's `shared` units, `exact_agreement`, `kappa` and, on a scale, `weighted_kappa`.

    Chance is reckoned within each question. A worker's conflicting answers to a unit are left out.
    """
    columns = {
        "unit": answers.units()[2],
        "part": answers.part,
        "worker": answers.worker,
        "label": answers.label,
    }
    rows = pl.DataFrame(columns).unique().filter(pl.len().over("unit", "worker") == 1)
    compared = Compared.among(rows)
    rows = compared.rows
    part, label, column = distinct_pairs(rows["part"].to_numpy(), rows["label"].to_numpy())
    scores = standard_scores(answers.values[label], np.bincount(column), part)
    rows = rows.with_columns(label=column)
    turns = 1 + int(comparisons(np.bincount(rows["unit"].to_numpy())) // _AT_ONCE)
    table = pl.concat(
        _kappas(
            _confusions(rows.filter(pl.col("worker") % turns == turn), rows, compared.fewest),
            pl.Series(scores),
        )
        for turn in range(turns)
    )
    if level == "nominal":
        table = table.drop("weighted_kappa")
    return WorkerPairs.named(table, answers.workers, compared)


def _confusions(firsts: pl.DataFrame, rows: pl.DataFrame, fewest: int) -> pl.DataFrame:
    """How often, `n`, each `first` worker gave label `a` where a later `second` gave `b`."""
    return (
        firsts.lazy()
        .select("unit", "part", first="worker", a="label")
        .join(rows.lazy().select("unit", second="worker", b="label"), "unit")
        .filter(pl.col("first") < pl.col("second"))
        .filter(pl.len().over(_PAIR) >= fewest)
        .group_by(*_PAIR, "part", "a", "b")
        .agg(n=pl.len().cast(pl.Float64))
        .collect()
    )


def _kappas(confusions: pl.DataFrame, scores: pl.Series) -> pl.DataFrame:
    n, keys = pl.col("n"), [*_PAIR, "part"]
    cells = confusions.lazy().with_columns(
        x=pl.lit(scores).gather(pl.col("a")), y=pl.lit(scores).gather(pl.col("b"))
    )
    firsts, seconds = (cells.group_by(*keys, label=side).agg(n.sum()) for side in "ab")
    matches = firsts.join(seconds, [*keys, "label"]).group_by(keys).agg(by_chance=n.dot("n_right"))
    x, y = pl.col("x"), pl.col("y")
    sums = cells.group_by(keys).agg(
        n.sum(),
        unequal=(n * (pl.col("a") != pl.col("b"))).sum(),
        distance=(n * (x - y) ** 2).sum(),
        squares=(n * (x**2 + y**2)).sum(),
        x=(n * x).sum(),
        y=(n * y).sum(),
    )
    unequal, distance = pl.sum("unequal"), pl.sum("distance")
    by_chance = (n - pl.col("by_chance").fill_null(0) / n).sum()
    return (
        sums.join(matches, keys, "left")
        .group_by(_PAIR)
        .agg(
            shared=n.sum().cast(pl.Int64),
            exact_agreement=1 - unequal / n.sum(),
            kappa=1 - unequal / by_chance,
            weighted_kappa=pl.when(by_chance > 0).then(
                1 - distance / (pl.col("squares") - 2 * x * y / n).sum()
            ),
        )
        .collect()
    )
