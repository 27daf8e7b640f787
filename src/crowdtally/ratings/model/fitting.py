"""Fitting the model: each question has its own items and traits, and all share who is guessing."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from crowdtally.maths.arrays import Bools, Floats, Ints
from crowdtally.notices import progress
from crowdtally.ratings.model.anchoring import Anchor, Gold, anchored, gold_messages, typical
from crowdtally.ratings.model.batches import find_batches
from crowdtally.ratings.model.exceptions import allowing_exceptions
from crowdtally.ratings.model.population import Population
from crowdtally.ratings.model.propagation import FISHER_Z, ITEM, sweep
from crowdtally.ratings.model.thresholds import Thresholds
from crowdtally.ratings.table import QuestionRatings, RatingTable

TOLERANCE = 1e-3
"""The fit ends when ratings and their uncertainty move less, in standard deviations of the data."""
MOST_SWEEPS = 100
FEWEST_ALIKE = 8
"""A worker who gives one value this often, and no other, says nothing of the typical worker."""
_INVERTED = -0.15
"""Nor does one whose Fisher's z is below this, and who has the scale upside down."""

_STANDARD = np.array([[1.0, 0.0]])
_STEP = 0.7
_BRISK_SWEEPS = 15
"""After these the steps shrink, which settles a fit that would swing between two readings."""
_GUESSERS, _CAREFUL = 0.5, 9.5
"""The workers of each sort that every group is imagined to have had before."""


def moments(beliefs: Floats) -> tuple[Floats, Floats]:
    """The means and variances of beliefs, whose last axis is (precision, precision * mean)."""
    return beliefs[..., 1] / beliefs[..., 0], 1 / beliefs[..., 0]


class QuestionFit:
    """The beliefs about one question's items and raters, as `propagation` describes them.

    Attributes:
        items: (items, 2), by the ratings alone.
        seen: (raters, 3, 2), what each one's ratings say of their traits.
        evidence: (raters,), the log of how much likelier their ratings are if they do not guess.
        unvaried: (raters,), whether they gave one value to many items, and nothing else.
    """

    def __init__(self, ratings: QuestionRatings, group: Ints, groups: int) -> None:
        self.ratings, self.group = ratings, group
        self.thresholds = Thresholds.of(ratings.value, ratings.scale)
        self.population = Population.usual(groups)
        self._batches = find_batches(
            ratings.item, ratings.rater, self.thresholds.to_line(ratings.value)
        )
        self._item_priors: Floats = np.tile(_STANDARD, (len(ratings.items), 1))
        self.items = self._item_priors.copy()
        self.seen: Floats = np.zeros((len(group), 3, 2))
        self.evidence: Floats = np.zeros(len(group))
        self.anchor = Anchor(np.array([0.0, 1.0]), np.zeros((2, 2)))
        self.counts = np.bincount(ratings.rater)
        some = np.empty(len(group))
        some[ratings.rater] = ratings.value
        others = np.bincount(ratings.rater, ratings.value != some[ratings.rater])
        self.unvaried: Bools = (others == 0) & (self.counts >= FEWEST_ALIKE)
        self._slope = 1.0
        self._bounds = self.thresholds.bounds(ratings.value)
        self._messages = np.zeros((len(ratings.value), 4, 2))
        self._parts = np.zeros(len(ratings.value))
        self._known = np.flatnonzero(~np.isnan(ratings.gold))
        self._gold = Gold.of(ratings.gold[self._known], self.thresholds)
        self._gold_messages: Floats = np.zeros((len(self._known), 2))

    @property
    def traits(self) -> Floats:
        """(raters, 3, 2), supposing that each is not guessing."""
        return self.seen + self.population.priors(self.group)

    def places(self) -> tuple[Floats, Floats]:
        """The mean and standard deviation of each item's rating, on the line."""
        mean, variance = self.anchor.place(*moments(self.items))
        return mean, np.sqrt(variance)

    def outline(self) -> Floats:
        """(items, 2), each rating less and plus its standard deviation, in those of the data."""
        mean, spread = self.places()
        ends = np.column_stack([mean - spread, mean + spread])
        return self.thresholds.to_scale(ends) / self.thresholds.unit

    def others_say(self) -> Floats:
        """(ratings,), the value of each rating's item by the other ratings and any gold."""
        items = self.items.copy()
        items[self._known] += self._gold_messages
        return moments(items[self.ratings.item] - self._messages[:, ITEM])[0]

    def update(self, elsewhere: Floats, pace: float) -> None:
        """Sweep once.

        Args:
            elsewhere: (raters,), the log odds against guessing, apart from this question.
            pace: The share of a usual step to take.
        """
        ratings, priors = self.ratings, self.population.priors(self.group)
        traits = self.seen + priors
        careful = elsewhere - _log_mass(priors) + np.bincount(ratings.rater, self._parts)
        self.items -= self._item_priors
        usual = self._batches.priors(self._slope) if self._batches else _STANDARD
        self._item_priors = allowing_exceptions(usual, self.items)
        self.items += self._item_priors
        self.items[self._known] += self._gold_messages
        beliefs = (self.items, traits, careful)
        sweep(
            ratings.item,
            ratings.rater,
            self._bounds,
            self._messages,
            self._parts,
            *beliefs,
            _STEP * pace,
        )
        self.items[self._known] -= self._gold_messages
        careful += _log_mass(traits)
        self.seen, self.evidence = traits - priors, careful - elsewhere
        is_usual = ~self.unvaried & (moments(traits)[0][:, FISHER_Z] > _INVERTED)
        weights = expit(careful) * is_usual + 1e-9
        self.population = self.population.refitted(self.seen, self.group, weights, pace)
        self.anchor = typical(*moments(self.traits), weights)
        self._slope = float(self.anchor.line[1])
        if len(self._known):
            mean, variance = moments(self.items[self._known])
            self.anchor = anchored(self.anchor, self._gold, mean, variance)
            self._gold_messages = gold_messages(self.anchor, self._gold, mean)


class Fit(NamedTuple):
    """The fitted model.

    Attributes:
        guessing: (workers,), the chance that each ignores the items.
        guesser_shares: (groups,), the same for a newcomer to each group.
    """

    table: RatingTable
    questions: list[QuestionFit]
    guessing: Floats
    guesser_shares: Floats
    converged: bool
    sweeps: int


def fit(table: RatingTable) -> Fit:
    """Sweep over the questions in turn until their ratings stop moving."""
    group, groups = table.worker_groups, len(table.groups)
    questions = [QuestionFit(q, group[q.raters], groups) for q in table.questions]
    shares = np.full(groups, _GUESSERS / (_GUESSERS + _CAREFUL))
    evidence, before = np.zeros(len(group)), np.full((1, 2), np.inf)
    with progress("Fitting"):
        for sweeps in range(1, MOST_SWEEPS + 1):
            prior = -logit(shares)[group]
            for question in questions:
                raters = question.ratings.raters
                evidence[raters] -= question.evidence
                question.update(prior[raters] + evidence[raters], min(1, _BRISK_SWEEPS / sweeps))
                evidence[raters] += question.evidence
            guessing = expit(-prior - evidence)
            shares = np.bincount(group, guessing) + _GUESSERS
            shares /= np.bincount(group) + _GUESSERS + _CAREFUL
            now = np.concatenate([question.outline() for question in questions])
            if np.sqrt(np.mean((now - before) ** 2)) < TOLERANCE:
                return Fit(table, questions, guessing, shares, True, sweeps)
            before = now
    return Fit(table, questions, guessing, shares, False, MOST_SWEEPS)


def _log_mass(traits: Floats) -> Floats:
    """The log of the normalising constant of each belief about Fisher's z."""
    mean, variance = moments(traits[:, FISHER_Z])
    return (mean**2 / variance + np.log(variance)) / 2
