"""A fit as the tables that users get, and the warnings that go with them."""

import numpy as np
import polars as pl
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from crowdtally.comparison.merged import with_model_names
from crowdtally.maths.comparisons import LEFT, RELIABILITIES, RIGHT, TIE
from crowdtally.notices import warn
from crowdtally.pairs.intervals import TAIL, Intervals, Z, ranks_of
from crowdtally.pairs.model import Ranking
from crowdtally.pairs.table import PairTable
from crowdtally.reports.page import counted
from crowdtally.reports.ranking import with_ranks

_GUESSING = 0.3
"""A worker is flagged when the whole interval of their reliability is under this ..."""
_LEANING = 0.5
"""... or that of their leaning is further from 0 than this, in log odds."""


def item_table(table: PairTable, ranking: Ranking, bounds: Intervals) -> pl.DataFrame:
    """Each item's score, rank and record, from the best down. The largest piece is number 1."""
    crowd, count = table.crowd, len(table.items)
    left, right, outcome = (crowd[name].to_numpy() for name in ("left", "right", "outcome"))
    wins, ties, losses = (
        np.bincount(left[outcome == way], minlength=count)
        + np.bincount(right[outcome == -way], minlength=count)
        for way in (LEFT, TIE, RIGHT)
    )
    ends = table.comparisons.left, table.comparisons.right
    graph = coo_array((np.ones(len(ends[0]), bool), ends), shape=(count, count))
    piece = connected_components(graph, directed=False)[1]
    by_size = np.argsort(np.argsort(-np.bincount(piece), kind="stable")) + 1
    columns = {
        "item": table.items,
        "score": ranking.scores,
        "low": bounds.low,
        "high": bounds.high,
        "rank": ranks_of(ranking.scores),
        "best_rank": bounds.best_rank,
        "worst_rank": bounds.worst_rank,
        "n_labels": wins + ties + losses,
        "wins": wins,
        "ties": ties,
        "losses": losses,
        "piece": by_size[piece],
    }
    return pl.DataFrame(columns).sort("rank", maintain_order=True)


def worker_table(table: PairTable, ranking: Ranking) -> pl.DataFrame:
    """Each worker's reliability and leaning with their intervals, any flag, and their rank."""
    workers, crowd = ranking.workers, table.crowd
    below = workers.reliability.cumsum(axis=1)
    mean = workers.reliability @ RELIABILITIES
    low, high = (RELIABILITIES[(below < share).sum(axis=1)] for share in (TAIL, 1 - TAIL))
    leaning, margin = workers.habits[:, 0], Z * np.sqrt(workers.habit_variances[:, 0])
    ties = np.bincount(crowd["worker"], crowd["outcome"] == TIE, len(mean))
    shown = pl.lit(table.has_sides)
    rows = pl.DataFrame(
        {
            "worker": table.workers,
            "group": table.groups.gather(table.group),
            "n_labels": table.counts,
            "reliability": mean,
            "reliability_low": np.minimum(low, mean),
            "reliability_high": np.maximum(high, mean),
            "leaning": leaning,
            "leaning_low": leaning - margin,
            "leaning_high": leaning + margin,
            "tie_share": ties / table.counts,
            "accuracy": pl.Series(workers.agreeing) / pl.Series(table.counts - ties),
        }
    ).with_columns(pl.when(shown).then(pl.col("^leaning.*$")), pl.col("accuracy").fill_nan(None))
    flag = pl.coalesce(
        pl.when(pl.col("leaning_low") > _LEANING).then(pl.lit("leans left")),
        pl.when(pl.col("leaning_high") < -_LEANING).then(pl.lit("leans right")),
        pl.when(pl.col("reliability_high") < _GUESSING).then(pl.lit("guesser")),
    )
    return with_ranks(with_model_names(rows.with_columns(flag=flag), table.members), "reliability")


def warn_of_doubts(table: PairTable, ranking: Ranking, items: pl.DataFrame) -> None:
    """Say where the scores rest on the prior, and not on comparisons."""
    if (pieces := items["piece"].n_unique()) > 1:
        warn(
            f"The comparisons fall into {pieces:,} pieces, and none joins one to another. The "
            "model takes the pieces to be alike on average, so their order is a guess. See "
            "`piece` in items.csv, and compare some items across them."
        )
    for record, verb, way in ("wins", "lost", "above"), ("losses", "won", "below"):
        if len(unbeaten := items.filter(pl.col(record) == pl.col("n_labels"))["item"]):
            warn(
                f"{counted(len(unbeaten), 'item')} never {verb}, such as {unbeaten[0]!r}. The "
                f"comparisons set no limit on how far {way} the rest such an item lies, so its "
                "score also rests on the spread of the others."
            )
    gold = table.gold
    gaps = ranking.scores[gold["left"].to_numpy()] - ranking.scores[gold["right"].to_numpy()]
    if against := int((gaps * gold["outcome"].to_numpy() < 0).sum()):
        warn(f"The other comparisons outweigh {against:,} of the {gold.height:,} gold ones.")
    if ranking.is_plain:
        warn(
            "No worker does clearly better than guessing, so either the pairs are all close or the "
            "workers did not try. All were counted alike. A few clear pairs would tell which."
        )
    if not ranking.convergence.converged:
        warn("The fit did not converge, so treat its figures as rough.")
