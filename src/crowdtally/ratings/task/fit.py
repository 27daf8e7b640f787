"""The model of raters, fitted to a campaign's readings."""

from collections.abc import Sequence

import polars as pl

from crowdtally.data.items import Conclusion, Known
from crowdtally.formats.tables.table import Table
from crowdtally.ratings.aggregate import result_of
from crowdtally.ratings.estimates import chance_of_error, spread_of
from crowdtally.ratings.model.fitting import fit
from crowdtally.ratings.policy import RatingValues, reading_values
from crowdtally.ratings.scoring import mean_score, score_rows
from crowdtally.ratings.table import build_table
from crowdtally.ratings.task.questions import RatingQuestion


class RatingFit:
    """A `Fit` of the questions that somebody has answered."""

    def __init__(
        self,
        questions: Sequence[RatingQuestion],
        ratings: pl.DataFrame,
        gold: pl.DataFrame,
        groups: pl.DataFrame,
        texts: pl.DataFrame,
        seed: int,
    ) -> None:
        answered = ratings["question"].unique().to_list()
        self._questions = [question for question in questions if question.name in answered]
        table = build_table(
            Table(ratings, "ratings"),
            {question.name: question.scale for question in self._questions},
            Table(gold.filter(pl.col("question").is_in(answered)), "gold"),
            groups if len(groups) else None,
        )
        self._fit = fit(table)
        self.result = result_of(self._fit, seed, [ratings], texts)

    def conclusions(self) -> dict[str, Conclusion]:
        """`probabilities` has each rating and the ends of its interval, as shares of the scale."""
        found: dict[str, Conclusion] = {}
        for question in self._questions:
            rows = self.result.item_table.filter(question=question.name)
            spreads = spread_of(rows["low"].to_numpy(), rows["high"].to_numpy())
            doubts = chance_of_error(spreads, question.scale.tolerance).tolist()
            for (item, *figures), doubt in zip(
                rows["item", "rating", "low", "high"].rows(), doubts, strict=True
            ):
                so_far = found.get(item) or Conclusion({}, [], 0.0)
                found[item] = Conclusion(
                    so_far.answer | {question.name: question.nearest(figures[0])},
                    so_far.probabilities + [round(question.share(each), 6) for each in figures],
                    so_far.doubt + doubt,
                )
        return found

    def warning_signs(self) -> dict[str, str]:
        return dict(self.result.worker_table.select("worker", "flag").drop_nulls().rows())

    def reading_values(self) -> RatingValues:
        return reading_values(self._fit)

    def score(self, truth: Known) -> float:
        """As a worker's reliability is: the squared correlation with the truth."""
        scores = []
        for question in self._questions:
            true = {
                i: question.number(a[question.name]) for i, a in truth.items() if question.name in a
            }
            rows = self.result.item_table.filter(
                pl.col("item").is_in(list(true)), question=question.name
            )
            scores.append(
                score_rows(
                    rows.with_columns(
                        truth=pl.Series([true[i] for i in rows["item"]], dtype=pl.Float64)
                    )
                )
            )
        return max(mean_score(scores).pearson or 0.0, 0.0) ** 2
