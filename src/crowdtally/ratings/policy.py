"""What one more reading of an item is worth, by a fit of its ratings."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from crowdtally.adaptive.values import Reading, ReadingValues, numbered
from crowdtally.data.codes import locate
from crowdtally.maths.arrays import Floats, Ints
from crowdtally.ratings.estimates import chance_of_error, slopes_and_noises
from crowdtally.ratings.model.fitting import Fit, QuestionFit, moments


@dataclass(frozen=True)
class RatingValues(ReadingValues):
    """A reading narrows each question's interval, and so makes an error less likely.

    Attributes:
        spreads: (questions, items + 1), the standard deviation of each rating, in tolerances.
        variances: (questions, items + 1), of each item's value in the model.
        information: (questions, workers + groups + 1), the precision that a rating adds to it.
    """

    spreads: Floats
    variances: Floats
    information: Floats

    def gains(self, items: Ints, workers: Ints, room: Ints, miss_cost: float) -> Floats:
        before = self.spreads[:, items]
        after = before / np.sqrt(1 + self.variances[:, items] * self.information[:, workers])
        gains = (chance_of_error(before, 1) - chance_of_error(after, 1)).sum(axis=0)
        return np.where(room > 0, gains, 0.0)

    def after(self, readings: Sequence[Reading]) -> Self:
        """An unread item's interval, narrowed by each reader whatever they said."""
        told = self.information[:, [worker for worker, _ in readings]].sum(axis=1, keepdims=True)
        variances = 1 / (1 / self.variances[:, -1:] + told)
        spreads = self.spreads[:, -1:] * np.sqrt(variances / self.variances[:, -1:])
        return replace(self._of_one_item(readings), spreads=spreads, variances=variances)


def reading_values(fit: Fit) -> RatingValues:
    """Value readings by a fit."""
    table = fit.table
    ids = pl.concat([question.items for question in table.questions]).unique().sort()
    readings = np.zeros(len(ids) + 1, np.int64)
    spreads, variances = np.ones((2, len(fit.questions), len(ids) + 1))
    for question, spread, variance in zip(fit.questions, spreads, variances, strict=True):
        ratings, rows = question.ratings, locate(question.ratings.items, ids)
        readings[rows] = np.maximum(readings[rows], np.bincount(ratings.item))
        variance[rows] = moments(question.items)[1]
        spread[:] = _spreads(question, np.zeros(1), np.ones(1))
        spread[rows] = _spreads(question, *moments(question.items))
    return RatingValues(
        items=numbered(ids.to_list()),
        workers=numbered(table.workers.to_list()),
        groups=numbered(table.groups, len(table.workers)),
        readings=readings,
        spreads=spreads,
        variances=variances,
        information=np.array([_information(fit, question) for question in fit.questions]),
    )


def _spreads(question: QuestionFit, mean: Floats, variance: Floats) -> Floats:
    """Only what more ratings could remove, which leaves out any doubt about the anchor."""
    (offset, slope), thresholds = question.anchor.line, question.thresholds
    low, high = (
        thresholds.to_scale(offset + slope * (mean + side * variance**0.5)) for side in (-1, 1)
    )
    return (high - low) / 2 / (question.ratings.scale.tolerance or 1)


def _information(fit: Fit, question: QuestionFit) -> Floats:
    """Of each worker, then of a newcomer to each group, and then of a stranger."""
    group, usual = fit.table.worker_groups, question.population.mean
    traits = usual[group]
    traits[question.ratings.raters] = moments(question.traits)[0]
    slope, noise = slopes_and_noises(np.vstack([traits, usual]))
    steps = question.thresholds.places[1:-1]
    rounding = np.mean(np.diff(steps) ** 2) / 12 if len(steps) > 1 else 0.25
    careful = 1 - np.append(fit.guessing, fit.guesser_shares)
    careful[question.ratings.raters[question.unvaried]] = 0
    information = careful * slope**2 / (noise**2 + rounding)
    return np.append(information, information[len(group) :][group].mean())
