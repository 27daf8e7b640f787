"""The default: correlated workers who also share their mistakes on hard items."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import polars as pl

from crowdtally.errors import InputError
from crowdtally.labels.models import format_1, gold_check, item_prior, softening
from crowdtally.labels.models.base import LabelModel
from crowdtally.labels.models.copies import Judge, with_copies
from crowdtally.labels.models.correlated import CorrelatedWorkers
from crowdtally.labels.models.features import Featurizer
from crowdtally.labels.models.majority_vote import smoothed_votes
from crowdtally.labels.models.vote_prior import VotePrior
from crowdtally.labels.table import NO_GOLD, LabelTable
from crowdtally.maths.arrays import Floats
from crowdtally.maths.fixed_point import Convergence, Parameters
from crowdtally.maths.mixture import Tally, difficulty_levels

CANDIDATES = ["the softened model", "the model as fitted", "majority vote"]

FIRST_SCALE = 0.7
"""The spread of item difficulty, in logits, from which a fit begins."""
SCALE_DOUBT = 0.03
"""Items must vary this much more than chance explains before difficulty grows."""
LEAST_HEARD = 0.3
"""The model's own share of the counts, against the vote prior's, where items are very few."""


@dataclass(kw_only=True, eq=False)
class AutoLabels(CorrelatedWorkers):
    """The correlated model with item difficulty and item features, and copies counted once.

    Each item has a normal difficulty that lowers every worker's logit of being right. Labels
    alone cannot tell a mistake that workers share from the truth, so the more they share, the
    more weight goes to a prior that follows the vote, and the less each label counts in the
    answer. Where workers err independently, both fade and this is nearly `CorrelatedWorkers`.

    With gold, cross-validation chooses how each question's final answer is formed.

    Args:
        keep_copies: Count every worker in full, even those who seem to copy each other.
    """

    name = "auto"
    _levels = 5

    keep_copies: bool = False

    @property
    def difficulty_scales_(self) -> Floats:
        """For each question, the standard deviation of item difficulty, in logits."""
        return np.exp(self.parameters_["log_scale"])

    def fit_table(
        self, table: LabelTable, start: LabelModel | None = None, items: pl.DataFrame | None = None
    ) -> Self:
        learned: Parameters = {}
        record: dict[str, Any] = {}
        if not self.keep_copies:
            table, record["copies_sought_in"] = with_copies(table, start, self._judges)
        if items is not None:
            plain = tuple(replace(question, leaning=None) for question in table.questions)
            start = self.refit(replace(table, questions=plain), start)
            shares = [np.exp(self.parameters_[f"{q}/log_shares"]) for q in range(len(plain))]
            table, learned, featurizer = item_prior.learn(
                self.table_, self.probabilities_, shares, items
            )
            record["features"] = featurizer._asdict()
        elif start is not None and start.table_.layout == table.layout:
            # What was learned from features stays with the items whose priors it gave.
            learned = {k: array for k, array in start.parameters_.items() if "/feature_" in k}
            record |= {"features": start.record_["features"]} if learned else {}
        super().fit_table(table, start)
        self.parameters_ |= learned
        self.record_ |= record
        self._check_on_gold()
        return self

    def apply_table(self, table: LabelTable, items: pl.DataFrame | None = None) -> Self:
        if items is not None and table.layout == self.table_.layout:
            if "features" not in self.record_:
                raise InputError(
                    "The model was fitted without item features.", "Leave the items out."
                )
            featurizer = Featurizer(**self.record_["features"])
            table = item_prior.applied(table, self.parameters_, featurizer, items)
        return super().apply_table(table)

    def _run(
        self, table: LabelTable, start: Parameters | None
    ) -> tuple[Parameters, Convergence, list[Floats] | None]:
        self._vote_priors = [VotePrior(question) for question in table.questions]
        parameters, convergence, _ = super()._run(table, start)
        voted = {f"{q}/voted": prior.voted for q, prior in enumerate(self._vote_priors)}
        return parameters | voted, convergence, None

    def _effects(self, table: LabelTable, parameters: Parameters | None) -> Floats:
        scales = np.full(len(table.questions), FIRST_SCALE)
        if parameters is not None:
            scales = np.exp(parameters["log_scale"])
        return -np.outer(np.repeat(scales, np.diff(table.offsets)), self._points)

    def _learn(
        self,
        table: LabelTable,
        tallies: list[Tally],
        votes: Callable[[], list[Tally]],
        last: Parameters | None,
    ) -> Parameters:
        scales = np.full(len(tallies), FIRST_SCALE)
        if last is not None:
            old = np.exp(last["log_scale"])
            scales = np.array(list(map(self._next_scale, tallies, old)))
            tallies = list(map(self._with_prior, tallies, old, self._vote_priors))
        return super()._learn(table, tallies, votes, last) | {"log_scale": np.log(scales)}

    def _with_prior(self, tally: Tally, scale: float, prior: VotePrior) -> Tally:
        """Shared errors, or few items, let the hidden classes drift from what the labels mean."""
        own = (1 - softening.excess_error(scale)) * max(prior.heard, LEAST_HEARD)
        weight = (1 - own) * prior.compared
        return tally.toward(prior.tally(tally.items.sum(axis=1)).spread(self._levels), weight)

    def _next_scale(self, tally: Tally, scale: float) -> float:
        """MacKay's update: what the levels were found to be, over how much could be found."""
        doubt = tally.items.sum(axis=0) @ self._points**2 - tally.certainty
        found = max(tally.items.sum() - doubt, 0) * (1 + SCALE_DOUBT)
        variance = (scale**2 * tally.certainty + 0.25) / (found + 1)
        return float(np.sqrt(np.clip(np.clip(variance, scale**2 / 2, scale**2 * 2), 1e-3, 4)))

    def _conclude(self, q: int) -> Floats:
        question = self.table_.questions[q]
        probabilities = self._softened(q, super()._conclude(q))
        if (blend := self.parameters_.get(f"{q}/blend")) is not None:
            read = question.readings > 0
            probabilities[read] = gold_check.blended(self._candidates(q)[read], blend)
        known = np.flatnonzero(question.gold != NO_GOLD)
        probabilities[known] = np.eye(probabilities.shape[1])[question.gold[known]]
        return probabilities

    def _softened(self, q: int, fitted: Floats) -> Floats:
        question, scale = self.table_.questions[q].counted, self.difficulty_scales_[q]
        shares = self.parameters_[f"{q}/log_shares"]
        if format_1.MARK in self.parameters_:
            return format_1.softened(question, fitted, shares, softening.shared_error(scale))
        return softening.softened(question, fitted, shares, self.parameters_[f"{q}/voted"], scale)

    def _judges(self, table: LabelTable) -> list[Judge]:
        """Fit a rough copy of this model, and say what each label is worth to it."""
        rough = replace(self, tolerance=10 * self.tolerance).refit(table, None)
        judges = []
        for q, scale in enumerate(rough.difficulty_scales_):
            _, prior, answers = rough.forecast(q)
            rates = np.einsum("wkmg,m->wgk", answers, difficulty_levels(self._levels)[1])
            evidence = np.log(rates[: len(table.workers)]) / (1 + softening.doubt(scale))
            judges.append(Judge(evidence.reshape(-1, len(prior)), np.log(prior.sum(axis=1))))
        return judges

    def _candidates(self, q: int) -> Floats:
        """The (items, `CANDIDATES`, classes) probabilities."""
        fitted, question = super()._conclude(q), self.table_.questions[q].counted
        return np.stack([self._softened(q, fitted), fitted, smoothed_votes(question)], axis=1)

    def _check_on_gold(self) -> None:
        choices = gold_check.choose_answers(self, CANDIDATES, AutoLabels._candidates)
        for q, choice in choices.items():
            self.parameters_[f"{q}/held_out"] = choice.held_out
            if choice.name != CANDIDATES[0]:
                self.parameters_[f"{q}/blend"] = choice.blend
                self.probabilities_[q] = self._conclude(q)
            self.record_.setdefault("gold_checks", []).append(
                {
                    "question": self.table_.questions[q].name,
                    "gold": len(choice.held_out),
                    "chosen": choice.name,
                    "candidates": choice.scores,
                }
            )

    def _difficulty(self, q: int) -> Floats:
        levels: Floats = np.einsum("ikm,m->i", self.forecast(q).states, self._points)
        return levels * float(self.difficulty_scales_[q])

    @property
    def _points(self) -> Floats:
        return difficulty_levels(self._levels)[0]
