"""Scoring ratings against the truth."""

from typing import NamedTuple

import numpy as np
import polars as pl

from crowdtally.formats.tables.table import Table
from crowdtally.ratings.reading import numbers
from crowdtally.ratings.scale import Scale
from crowdtally.ratings.table import one_each


class RatingScore(NamedTuple):
    """Ratings against the truth. A figure that is undefined is None.

    Attributes:
        bias: By how much the ratings are too high, on average.
        coverage: The share of true ratings that are inside their intervals.
    """

    items: int
    spearman: float | None
    pearson: float | None
    mean_absolute_error: float | None
    root_mean_square_error: float | None
    bias: float | None
    coverage: float | None


def score_rows(rows: pl.DataFrame) -> RatingScore:
    """Score one question's `rating`, and any `low` and `high`, against its `truth`."""
    error, truth = pl.col("rating") - pl.col("truth"), pl.col("truth")
    inside = (
        truth.is_between("low", "high")
        if {"low", "high"} <= {*rows.columns}
        else pl.lit(None, pl.Boolean)
    )
    figures = rows.sort("item").select(
        spearman=pl.corr(pl.col("rating").rank(), truth.rank()),
        pearson=pl.corr("rating", "truth"),
        absolute=error.abs().mean(),
        square=(error**2).mean().sqrt(),
        bias=error.mean(),
        coverage=inside.mean(),
    )
    return RatingScore(
        rows.height, *figures.cast(pl.Float64).fill_nan(None).select(pl.all().round(10)).row(0)
    )


def mean_score(scores: list[RatingScore]) -> RatingScore:
    """Several questions' scores, each weighed by its items."""
    weights = np.array([score.items for score in scores])
    means = []
    for figures in np.array([score[1:] for score in scores], float).T:
        known = ~np.isnan(figures)
        means.append(
            float(np.average(figures[known], weights=weights[known])) if known.any() else None
        )
    return RatingScore(int(weights.sum()), *means)


def true_ratings(truth: Table, scale: Scale | None) -> pl.DataFrame:
    """One question's `item` and `truth`. Only words are held to the scale."""
    values = numbers(truth, scale if scale and scale.words else None)
    return one_each(truth, values).rename({"value": "truth"})
