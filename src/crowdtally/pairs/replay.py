"""A finished table of comparisons, as a recording that can be replayed."""

from functools import partial

import numpy as np
import polars as pl

from crowdtally.adaptive.policy import Policy
from crowdtally.adaptive.replay import Recording, Refit, quietly
from crowdtally.data.codes import locate
from crowdtally.files import StrPath
from crowdtally.formats.labels import read_groups
from crowdtally.formats.options import DETECT, TableOptions
from crowdtally.formats.pairs import read_pairs, read_trusted
from crowdtally.formats.tables.pair_rows import with_winners
from crowdtally.maths.arrays import Ints
from crowdtally.pairs.aggregate import PairResult
from crowdtally.pairs.policy import PairValues
from crowdtally.pairs.scoring import score_ranking
from crowdtally.pairs.table import PAIR_NAMES, build_table, in_order


class PairRecording(Recording):
    """Each comparison is a reading of its pair, so the policy chooses among the recorded pairs."""

    unit = "comparisons"
    vote_name = "share of wins"
    rounds = 12

    def __init__(
        self,
        pairs: StrPath,
        policy: Policy,
        *,
        truth: StrPath | None = None,
        groups: StrPath | None = None,
        options: TableOptions = DETECT,
    ) -> None:
        self._pairs = read_pairs(pairs, options).cast({"worker": pl.String}).sort(pl.all())
        self._groups = None if groups is None else read_groups(groups, options)
        self._seed, self._source = policy.seed, truth
        group_of = {} if self._groups is None else dict(self._groups["worker", "group"].rows())
        self._named = in_order(self._pairs).with_columns(item=PAIR_NAMES)
        self.readings = self._named.select(
            "item", "worker", group=pl.col("worker").replace_strict(group_of, default=""), size=1
        )
        self.measure = "Agreement" if truth is None else "Accuracy"
        if truth is None:
            whole = quietly(self._merge, np.arange(self._pairs.height))
            self._truth = whole.item_table.select("item", "score")
        else:
            self._truth = read_trusted(truth, "truth", options)

    def fit(self, drawn: Ints) -> Refit:
        result = self._merge(drawn)
        tables = {"items": result.item_table}
        return Refit(self._quality(result.item_table), tables, partial(self._values, result, drawn))

    def vote(self, drawn: Ints) -> float:
        pairs = self._pairs[drawn]
        won = pairs.select(item="left", score="outcome")
        lost = pairs.select(item="right", score=-pl.col("outcome"))
        return self._quality(pl.concat([won, lost]).group_by("item").mean())

    def rows(self, drawn: Ints, *extra: pl.Series) -> pl.DataFrame:
        return with_winners(self._pairs[drawn]).with_columns(*extra)

    def _merge(self, drawn: Ints) -> PairResult:
        table = build_table(self._pairs[drawn], groups=self._groups)
        return PairResult(table, self._seed, [], [None], None)

    def _values(self, result: PairResult, drawn: Ints) -> PairValues:
        """Values for all the pairs whose items the fit has seen, even if not side by side."""
        is_drawn = np.bincount(drawn, minlength=self._named.height)
        named = self._named.with_columns(readings=is_drawn)
        pairs = named.group_by("item", "left", "right", maintain_order=True).agg(pl.sum("readings"))
        codes = (pl.Series(s, locate(pairs[s], result.table.items)) for s in ("left", "right"))
        pairs = pairs.with_columns(codes).filter(pl.min_horizontal("left", "right") >= 0)
        ends = dict(zip(pairs["item"], pairs["left", "right"].rows(), strict=True))
        return PairValues.of(result, ends, pairs["readings"].to_numpy())

    def _quality(self, ranked: pl.DataFrame) -> float:
        """An item that nobody has read gets the mean score."""
        every = pl.concat(self._pairs["left", "right"]).unique().to_frame("item")
        whole = every.join(ranked, "item", "left").with_columns(pl.col("score").fill_null(0))
        return score_ranking(whole, self._truth, self._source).accuracy or 0.0
