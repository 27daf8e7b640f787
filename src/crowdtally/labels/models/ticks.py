"""The default where workers tick all that apply: what is known of them is shared over choices."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import log_expit

from crowdtally.labels.models.auto import AutoLabels
from crowdtally.labels.models.populations import memberships
from crowdtally.labels.table import LabelTable
from crowdtally.maths.arrays import Bools, Floats, Ints
from crowdtally.maths.choice_pooling import pool_choices
from crowdtally.maths.fixed_point import Parameters
from crowdtally.maths.mixture import ExpectedCounts
from crowdtally.maths.pooling import Pooled

UNTICKED_DIFFICULTY = 0.7
"""Difficulty hides a choice that applies more than it suggests one that does not."""
VOTE_READINGS = 50.0
"""What the vote is worth beside the model, in readings."""

_IS_WRONG = 1 - np.eye(2)[:, :, None]


@dataclass(kw_only=True, eq=False, repr=False)
class SeveralTicks(AutoLabels):
    """`AutoLabels`, with the questions that are choices to tick fitted together.

    They share each worker's sensitivity and specificity, the spread of item difficulty, and a
    prior on how often a choice applies. Workers overlook a choice far more often than they tick
    one in error, so a vote misses many, and is heard only where readings are few. Any other
    questions are fitted as `AutoLabels` fits them.
    """

    name = "ticks"

    def _populations(self, table: LabelTable) -> list[Ints]:
        if self.questions != "joint":
            return super()._populations(table)
        every, is_tick = np.arange(table.offsets[-1]), _tick_logits(table)
        return [each[None] for each in (every[is_tick], every[~is_tick]) if len(each)]

    def _pool_population(
        self, table: LabelTable, columns: Ints, last: Pooled, gradient: Floats, curvature: Floats
    ) -> Pooled:
        if self.questions != "joint" or not _tick_logits(table)[columns[0, 0]]:
            return super()._pool_population(table, columns, last, gradient, curvature)
        correlated = self.covariance == "full"
        return pool_choices(last, gradient, curvature, memberships(table), correlated=correlated)

    def _effects(self, table: LabelTable, parameters: Parameters | None) -> Floats:
        effects = super()._effects(table, parameters)
        effects[np.array(table.offsets)[table.ticks]] *= UNTICKED_DIFFICULTY
        return effects

    def _next_scales(self, table: LabelTable, counts: list[ExpectedCounts], old: Floats) -> Floats:
        scales = super()._next_scales(table, counts, old)
        if ticks := table.ticks:
            together = replace(
                counts[ticks[0]],
                items=np.sum([counts[q].items for q in ticks], axis=0),
                certainty=sum(counts[q].certainty for q in ticks),
            )
            scales[ticks] = self._next_scale(together, old[ticks].mean())
        return scales

    def _vote_weight(self, table: LabelTable, q: int, scale: float) -> float:
        question = table.questions[q]
        if not question.is_tick or q in self._misleading:
            return super()._vote_weight(table, q, scale)
        return VOTE_READINGS / (VOTE_READINGS + int(question.counts.nnz))

    def _m_step(
        self, table: LabelTable, counts: list[ExpectedCounts], last: Parameters | None
    ) -> Parameters:
        """A choice's prior is one item to which it applies, among as many as is usual for one."""
        parameters = super()._m_step(table, counts, last)
        in_class = {
            q: np.exp(parameters[f"{q}/log_shares"]) * (counts[q].items.sum() + 2)
            for q in table.ticks
        }
        usual = sum(in_class.values(), np.zeros(2))
        for q, items in in_class.items():
            pooled = items + usual / usual.min() - 1  # They have one item in each class already.
            parameters[f"{q}/log_shares"] = np.log(pooled / pooled.sum())
        return parameters

    def _log_likelihood(self, table: LabelTable, parameters: Parameters, q: int) -> Floats:
        """The log of each expected rate.

        The expected log would count against the class whose rates are less well known, and where
        ticks are rare that is always the ticked one.
        """
        if not table.questions[q].is_tick:
            return super()._log_likelihood(table, parameters, q)
        mine = slice(*table.offsets[q : q + 2])
        logits = self._logits(table, parameters, q)
        logits /= np.sqrt(1 + np.pi / 8 * np.exp(parameters["worker/log_variance"][:, mine, None]))
        likelihood: Floats = log_expit(logits)[:, None] - _IS_WRONG * logits[:, None]
        return likelihood

    def _softened(self, q: int, fitted: Floats) -> Floats:
        return fitted if self.table_.questions[q].is_tick else super()._softened(q, fitted)


def _tick_logits(table: LabelTable) -> Bools:
    return np.repeat([question.is_tick for question in table.questions], np.diff(table.offsets))
