"""A fit as tables on the ratings' own scale: a row for each item, and for each worker."""

import numpy as np
import polars as pl
from scipy.special import ndtr, ndtri

from crowdtally.comparison.merged import with_model_names
from crowdtally.maths.arrays import Bools, Floats
from crowdtally.ratings.model.fitting import Fit, QuestionFit, moments
from crowdtally.ratings.model.propagation import FISHER_Z, LOG_SPREAD, OFFSET
from crowdtally.reports.ranking import with_ranks

GUESSER, INVERTED = "likely guesser", "likely inverted"

_TAIL = 0.05
_Z = float(ndtri(1 - _TAIL))
_SURELY_GUESSING = 0.9
_FEWEST_MISSES = 3


def item_table(fit: Fit) -> pl.DataFrame:
    """Each item's rating and 90% interval. A gold item has its gold."""
    items = pl.concat(map(_items, fit.questions))
    return items if items["word"].count() else items.drop("word")


def worker_table(fit: Fit) -> pl.DataFrame:
    """Each worker's bias and reliability on each question, with 90% intervals."""
    rows = pl.concat(_workers(fit, each) for each in fit.questions)
    return with_ranks(with_model_names(rows, fit.table.members), "reliability")


def chance_of_error(spread: Floats, tolerance: float) -> Floats:
    """That a rating with this standard deviation is out by more than the tolerance."""
    return np.asarray(2 * ndtr(-tolerance / np.maximum(spread, 1e-9 * tolerance + 1e-300)))


def spread_of(low: Floats, high: Floats) -> Floats:
    """The standard deviation that a 90% interval stands for."""
    return (high - low) / (2 * _Z)


def slopes_and_noises(mean: Floats) -> tuple[Floats, Floats]:
    """On the line, for workers whose traits are `mean`, (workers, 3)."""
    spread, z = np.exp(mean[:, LOG_SPREAD]), mean[:, FISHER_Z]
    return spread * np.tanh(z), spread / np.cosh(z)


def _items(question: QuestionFit) -> pl.DataFrame:
    ratings, thresholds, (centre, spread) = question.ratings, question.thresholds, question.places()
    is_gold, counts = ~np.isnan(ratings.gold), np.bincount(ratings.item)
    rating = np.where(is_gold, ratings.gold, thresholds.mean(centre, spread))
    low = np.minimum(thresholds.to_scale(centre - _Z * spread), rating)
    high = np.maximum(thresholds.to_scale(centre + _Z * spread), rating)
    table = {
        "item": ratings.items,
        "question": ratings.name,
        "rating": rating,
        "low": np.where(is_gold, rating, low),
        "high": np.where(is_gold, rating, high),
        "n_labels": counts,
        "mean": np.bincount(ratings.item, ratings.value) / counts,
        "gold": is_gold,
        "word": ratings.scale.nearest(rating) if ratings.scale.words else None,
    }
    return pl.DataFrame(table, schema_overrides={"word": pl.String})


def _workers(fit: Fit, question: QuestionFit) -> pl.DataFrame:
    ratings, thresholds, anchor = question.ratings, question.thresholds, question.anchor
    mean, variance = moments(question.traits)
    slope, noise = slopes_and_noises(mean)
    offset, reach = mean[:, OFFSET], _Z * np.sqrt(variance[:, OFFSET] + anchor.covariance[0, 0])
    usual = thresholds.mean(anchor.line[:1], np.hypot(anchor.line[1:], anchor.shared**0.5))
    guessing = np.where(_is_stuck(question), 1.0, fit.guessing[ratings.raters])
    z, z_spread = mean[:, FISHER_Z], np.sqrt(variance[:, FISHER_Z])

    def reliability_at(share: float) -> Floats:
        """A quantile of reliability, which is 0 for as much of its distribution as is guessing."""
        level = ((share - guessing) / np.maximum(1 - guessing, 1e-12)).clip(1e-12, 1)
        return np.where(guessing < share, _reliability(z + ndtri(level) * z_spread), 0.0)

    reliability = (1 - guessing) * _reliability(z)
    flags = np.select(
        [_is_inverted(question), guessing > _SURELY_GUESSING], [INVERTED, GUESSER], ""
    )
    table = {
        "worker": fit.table.workers.gather(ratings.raters),
        "question": ratings.name,
        "group": pl.Series(fit.table.groups).gather(question.group),
        "n_labels": question.counts,
        "bias": thresholds.mean(offset, slope) - usual,
        "bias_low": thresholds.mean(offset - reach, slope) - usual,
        "bias_high": thresholds.mean(offset + reach, slope) - usual,
        "reliability": reliability,
        "reliability_low": np.minimum(reliability_at(_TAIL), reliability),
        "reliability_high": np.maximum(reliability_at(1 - _TAIL), reliability),
        "slope": (1 - guessing) * slope / anchor.line[1],
        "noise": np.sqrt(noise**2 + guessing * slope**2) * thresholds.unit,
        "p_guesser": guessing,
        "flag": pl.Series(flags).replace("", None),
    }
    return pl.DataFrame(table)


def _reliability(z: Floats) -> Floats:
    return np.tanh(np.maximum(z, 0)) ** 2


def _is_stuck(question: QuestionFit) -> Bools:
    """Who gives one value to everything, even to items that are surely far from it."""
    ratings = question.ratings
    if not question.unvaried.any():
        return question.unvaried
    offset, slope = question.anchor.line
    expected = question.thresholds.to_scale(offset + slope * question.others_say())
    is_far = np.abs(ratings.value - expected) > ratings.scale.tolerance
    return question.unvaried & (np.bincount(ratings.rater, is_far) >= _FEWEST_MISSES)


def _is_inverted(question: QuestionFit) -> Bools:
    """Whose ratings fall as other workers' rise, beyond what luck could explain."""
    rater, counts = question.ratings.rater, question.counts
    own, others = (
        each - (np.bincount(rater, each) / counts)[rater]
        for each in (question.ratings.value / question.thresholds.unit, question.others_say())
    )
    sizes = np.sqrt(np.bincount(rater, own**2) * np.bincount(rater, others**2))
    correlation = (np.bincount(rater, own * others) / (sizes + 1e-9)).clip(-0.99, 0.99)
    sureness = np.arctanh(correlation) * np.sqrt(np.maximum(counts - 3, 0))
    return np.asarray((correlation < -0.2) & (sureness < -3.5))
