"""Scoring a ranking against true scores, or against true comparisons."""

from typing import NamedTuple

import numpy as np
import polars as pl

from crowdtally.data.codes import locate
from crowdtally.errors import InputError
from crowdtally.files import StrPath
from crowdtally.maths.comparisons import TIE


class RankingScore(NamedTuple):
    """How a ranking does.

    Attributes:
        scored: How many of the truth's rows it was scored on.
        missing: How many name an item that was not ranked.
        accuracy: The share of the pairs that the truth orders, and that it orders likewise. A pair
            that it cannot part counts half.
        tau, rho: Kendall's tau-b and Spearman's rho, where the truth is scores.
    """

    scored: int
    missing: int
    accuracy: float | None
    tau: float | None = None
    rho: float | None = None


def score_ranking(
    ranked: pl.DataFrame, truth: pl.DataFrame, source: StrPath | None = None
) -> RankingScore:
    """Score a frame of `item` and `score` against what `read_trusted` read from `source`."""
    scores = np.append(ranked["score"].to_numpy(), np.nan)

    def found(column: str) -> np.ndarray:
        return np.asarray(scores[locate(truth[column], ranked["item"])])

    ours = found("item") if "score" in truth else found("left") - found("right")
    known = ~np.isnan(ours)
    if not known.any():
        remedy = f"Check that its ids are like {ranked['item'][0]!r}."
        raise InputError("The truth is about none of the ranked items.", remedy, source=source)
    counts = int(known.sum()), int((~known).sum())
    if "score" in truth:
        return RankingScore(
            *counts, *_against_scores(ours[known], truth["score"].to_numpy()[known])
        )
    outcome = truth["outcome"].to_numpy()
    signs = (np.sign(ours) * outcome)[known & (outcome != TIE)]
    return RankingScore(*counts, float(1 + signs.mean()) / 2 if len(signs) else None)


def _against_scores(ours: np.ndarray, true: np.ndarray) -> list[float | None]:
    from scipy.stats import kendalltau, spearmanr  # It is slow to import.

    ordered, truly_ordered = _unequal_pairs(ours), _unequal_pairs(true)
    if not (ordered and truly_ordered):
        return [0.5 if truly_ordered else None, None, None]
    tau = float(kendalltau(ours, true).statistic)
    accuracy = (1 + tau * (ordered / truly_ordered) ** 0.5) / 2
    return [accuracy, tau, float(spearmanr(ours, true).statistic)]


def _unequal_pairs(values: np.ndarray) -> int:
    counts = np.unique(values, return_counts=True)[1]
    return int(len(values) ** 2 - (counts**2).sum()) // 2
