"""A finished table of ratings, as a recording that can be replayed."""

from functools import partial

import polars as pl

from crowdtally.adaptive.policy import Policy
from crowdtally.adaptive.replay import Recording, Refit
from crowdtally.data.frames import Frame
from crowdtally.errors import InputError
from crowdtally.files import StrPath, source_of
from crowdtally.formats.options import DETECT, TableOptions
from crowdtally.formats.tables.table import Table
from crowdtally.maths.arrays import Ints
from crowdtally.notices import collecting
from crowdtally.ratings.aggregate import read_table
from crowdtally.ratings.estimates import item_table
from crowdtally.ratings.model.fitting import fit
from crowdtally.ratings.policy import reading_values
from crowdtally.ratings.reading import read_trusted
from crowdtally.ratings.scoring import mean_score, score_rows, true_ratings
from crowdtally.ratings.table import build_table, for_questions

_KEYS = ["question", "item"]


class RatingRecording(Recording):
    """Each rating costs its worker's price, and a reading is all of a worker's on one item."""

    unit = "ratings"
    measure = "Rank correlation"
    vote_name = "plain mean"
    rounds = 12

    def __init__(
        self,
        ratings: StrPath | Frame,
        policy: Policy,
        *,
        truth: StrPath | Frame | None = None,
        groups: StrPath | Frame | None = None,
        options: TableOptions = DETECT,
    ) -> None:
        table = read_table(ratings, None, None, groups, options)
        self._scales = {question.name: question.scale for question in table.questions}
        self._ratings = pl.concat(
            pl.DataFrame(
                {
                    "item": each.items.gather(each.item),
                    "worker": table.workers.gather(each.raters[each.rater]),
                    "label": each.value,
                    "question": each.name,
                }
            )
            for each in table.questions
        ).sort(pl.all())
        member = pl.Series(table.groups).gather(table.worker_groups)
        self._groups = pl.DataFrame({"worker": table.workers, "group": member})
        readings = self._ratings.group_by("item", "worker", maintain_order=True).len("size")
        self.readings = readings.join(self._groups, "worker", maintain_order="left")
        self._all = self._ratings.select("item", "question").unique().sort(_KEYS)
        if truth is None:
            self._truth = item_table(fit(table)).select(*_KEYS, truth="rating")
            return
        parts = for_questions(read_trusted(truth, "truth", options), list(self._scales))
        known = [
            true_ratings(part, self._scales[q]).with_columns(question=pl.lit(q))
            for q, part in parts.items()
        ]
        if not known or self._all.join(pl.concat(known), _KEYS).is_empty():
            problem = "None of these items was rated."
            raise InputError(problem, "Check their ids.", source=source_of(truth, "truth"))
        self._truth = pl.concat(known)

    def fit(self, drawn: Ints) -> Refit:
        rows = self._rows(drawn)
        scales = {name: self._scales[name] for name in rows["question"].unique()}
        with collecting(quiet=True):  # Any warning was given when the whole table was read.
            fitted = fit(build_table(Table(rows, "ratings"), scales, None, self._groups))
        items = self._completed(item_table(fitted))
        return Refit(self._score(items), {"items": items}, partial(reading_values, fitted))

    def vote(self, drawn: Ints) -> float:
        means = self._rows(drawn).group_by(_KEYS).agg(rating=pl.mean("label"), n_labels=pl.len())
        return self._score(self._completed(means))

    def rows(self, drawn: Ints, *extra: pl.Series) -> pl.DataFrame:
        rows = self._rows(drawn, *extra)
        return rows if any(self._scales) else rows.drop("question")

    def _rows(self, drawn: Ints, *extra: pl.Series) -> pl.DataFrame:
        readings = self.readings[drawn].select("item", "worker", *extra)
        rows = readings.join(self._ratings, on=["item", "worker"], maintain_order="left_right")
        return rows.select(*self._ratings.columns, *(series.name for series in extra))

    def _completed(self, items: pl.DataFrame) -> pl.DataFrame:
        """With the items that nobody has rated yet, which get the mean rating."""
        rating = pl.col("rating")
        return self._all.join(items, _KEYS, "left", maintain_order="left").with_columns(
            rating.fill_null(rating.mean().over("question")), pl.col("n_labels").fill_null(0)
        )

    def _score(self, items: pl.DataFrame) -> float:
        parts = items.join(self._truth, _KEYS).sort(_KEYS).partition_by("question")
        return mean_score(list(map(score_rows, parts))).spearman or 0.0
