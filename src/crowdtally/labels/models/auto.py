"""The default: correlated workers who also share their mistakes on hard items."""

import copy
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np
from scipy.special import softmax

from crowdtally.errors import InputError
from crowdtally.labels.models import gold_check, item_prior, second_opinion, softening
from crowdtally.labels.models.copies import LabelWeights, with_copies
from crowdtally.labels.models.correlated import CorrelatedWorkers
from crowdtally.labels.models.em import Fitted, MixtureModel
from crowdtally.labels.models.majority_vote import smoothed_votes
from crowdtally.labels.models.misleading_votes import misleading_votes
from crowdtally.labels.models.vote_prior import VotePrior
from crowdtally.labels.models.wrong_answers import is_sparse
from crowdtally.labels.table import NO_GOLD, LabelTable
from crowdtally.maths import mixture
from crowdtally.maths.arrays import Floats, Ints
from crowdtally.maths.fixed_point import Parameters
from crowdtally.maths.mixture import ExpectedCounts, difficulty_levels

FIRST_SCALE = 0.7
"""The spread of item difficulty, in logits, from which a fit begins."""
SCALE_MARGIN = 0.03
"""Items must vary this much more than chance explains before difficulty grows."""
LEAST_MODEL_WEIGHT = 0.3
"""The model's own share of the counts, against the vote prior's, where items are very few."""
_POINTS, _WEIGHTS = difficulty_levels(5)


@dataclass(kw_only=True, eq=False, repr=False)
class AutoLabels(CorrelatedWorkers):
    """The correlated model with item difficulty and item features, and copies counted once.

    Each item has a normal difficulty that lowers every worker's logit of being right. Labels
    alone cannot tell a mistake that workers share from the truth, so the more they share, the
    more weight goes to a prior that follows the vote, and the less each label counts in the
    answer. Where workers err independently, both fade and this is nearly `CorrelatedWorkers`.

    Workers that are models have one vote between them, and are heard apart from the people.

    With gold, cross-validation chooses how each question's final answer is formed, which may give
    one worker more weight, and a vote that inverted workers have spoilt is not heard.

    Args:
        keep_copies: Count every worker in full, even models and those who seem to copy each other.
    """

    name = "auto"
    _levels = len(_POINTS)
    _uses_features = True

    keep_copies: bool = False

    _misleading = frozenset[int]()
    """The questions on which the vote is not heard."""

    @property
    def difficulty_scales_(self) -> Floats:
        """For each question, the standard deviation of item difficulty, in logits."""
        return np.exp(self.parameters_["log_scale"])

    def fit_table(self, table: LabelTable, start: MixtureModel | None = None) -> Self:
        learned: Parameters = {}
        record: dict[str, Any] = {}
        if not self.keep_copies:
            table, record["copies_sought_in"] = with_copies(table, start, self._label_weights)
            table = table.with_copy_sets(table.copy_sets, second_opinion.model_weights(table))
        self._misleading = frozenset(misleading_votes(table))
        if table.features is not None:
            plain = tuple(replace(question, prior_shift=None) for question in table.questions)
            start = self.refit(replace(table, questions=plain), start)
            shares = [np.exp(self.parameters_[f"{q}/log_shares"]) for q in range(len(plain))]
            table, learned, featurizer = item_prior.learn(
                self.table_, self.probabilities_, shares, table.features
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

    def apply_table(self, table: LabelTable) -> Self:
        if table.features is not None and table.layout == self.table_.layout:
            if "features" not in self.record_:
                raise InputError(
                    "The model was fitted without item features.", "Leave the items out."
                )
            featurizer = item_prior.Featurizer(**self.record_["features"])
            table = item_prior.applied(table, self.parameters_, featurizer, table.features)
        applied = super().apply_table(table)
        for q, (old, new) in enumerate(zip(self.table_.questions, table.questions, strict=True)):
            if not gold_check.same_gold(old, new):
                applied.parameters_.pop(f"{q}/held_out", None)
        return applied

    def _fit_parameters(self, table: LabelTable, start: Parameters | None) -> Fitted:
        self._vote_priors = [VotePrior(question) for question in table.questions]
        parameters, convergence, _ = super()._fit_parameters(table, start)
        voted = {f"{q}/voted": prior.mean_votes for q, prior in enumerate(self._vote_priors)}
        del self._vote_priors
        unheard = {f"{q}/vote_misleads": np.ones(1) for q in self._misleading}
        return parameters | voted | unheard, convergence, None

    def _effects(self, table: LabelTable, parameters: Parameters | None) -> Floats:
        scales = np.full(len(table.questions), FIRST_SCALE)
        if parameters is not None:
            scales = np.exp(parameters["log_scale"])
        return -np.outer(np.repeat(scales, np.diff(table.offsets)), _POINTS)

    def _m_step(
        self, table: LabelTable, counts: list[ExpectedCounts], last: Parameters | None
    ) -> Parameters:
        scales = np.full(len(counts), FIRST_SCALE)
        if last is not None:
            old = np.exp(last["log_scale"])
            scales = self._next_scales(table, counts, old)
            for q, each in enumerate(counts):
                counts[q] = self._with_vote(table, q, each, self._vote_weight(table, q, old[q]))
        return super()._m_step(table, counts, last) | {"log_scale": np.log(scales)}

    def _vote_weight(self, table: LabelTable, q: int, scale: float) -> float:
        """Shared errors, or few items, let the hidden classes drift from what the labels mean."""
        prior = self._vote_priors[q]
        own = (1 - softening.excess_error(scale)) * max(prior.model_weight, LEAST_MODEL_WEIGHT)
        return 0 if q in self._misleading else (1 - own) * prior.compared

    def _with_vote(
        self, table: LabelTable, q: int, counts: ExpectedCounts, weight: float
    ) -> ExpectedCounts:
        if not weight:
            return counts
        by_vote = self._vote_priors[q].counts(counts.items.sum(axis=1)).spread(self._levels)
        return counts.toward(by_vote, weight, table.rated_by_people)

    def _next_scales(self, table: LabelTable, counts: list[ExpectedCounts], old: Floats) -> Floats:
        return np.array(list(map(self._next_scale, counts, old)))

    def _next_scale(self, counts: ExpectedCounts, scale: float) -> float:
        """MacKay's update: what the levels were found to be, over how much could be found."""
        unresolved = counts.items.sum(axis=0) @ _POINTS**2 - counts.certainty
        found = max(counts.items.sum() - unresolved, 0) * (1 + SCALE_MARGIN)
        variance = (scale**2 * counts.certainty + 0.25) / (found + 1)
        return float(np.sqrt(np.clip(np.clip(variance, scale**2 / 2, scale**2 * 2), 1e-3, 4)))

    def _class_probabilities(self, q: int) -> Floats:
        question = self.table_.questions[q]
        probabilities = self._usual_answer(q)
        if (blend := self.parameters_.get(f"{q}/blend")) is not None:
            read = question.n_labels > 0
            second = self.parameters_.get(f"{q}/second_opinion")
            candidates = self._candidates(q, None if second is None else int(second[0]))
            probabilities[read] = gold_check.blended(candidates[read], blend)
        known = np.flatnonzero(question.gold != NO_GOLD)
        probabilities[known] = np.eye(probabilities.shape[1])[question.gold[known]]
        return probabilities

    def _usual_answer(self, q: int) -> Floats:
        """The softened fit of the people's labels, and then the models' second opinion."""
        questions = list(self.table_.questions)
        if (question := questions[q]).model_weights is None:
            return self._softened(q, super()._class_probabilities(q))
        model, people = int(question.model_weights.argmax()), copy.copy(self)
        questions[q] = second_opinion.without(question, question.voice_of(model))
        people.table_ = replace(self.table_, questions=tuple(questions))
        shares, scale = self.parameters_[f"{q}/log_shares"], self.difficulty_scales_[q]
        theirs = softening.left_open(questions[q], people._usual_answer(q), shares, scale)
        scores = np.log(theirs + 1e-300)
        scores += second_opinion.evidence(question, model, partial(self._mean_rates, q))
        return np.asarray(softmax(scores, axis=1))

    def _mean_rates(self, q: int, columns: Ints) -> Floats:
        """(columns, true): the chance of these (worker, label)s, on an item of any difficulty."""
        if is_sparse(self.parameters_, q):
            return self._among_many(self.table_, self.parameters_, q).mean_rates(columns, _WEIGHTS)
        rates = softmax(self._log_likelihood(self.table_, self.parameters_, q), axis=1) @ _WEIGHTS
        return np.asarray(rates.reshape(-1, rates.shape[2])[columns])

    def _softened(self, q: int, fitted: Floats) -> Floats:
        question = self.table_.questions[q].copies_merged
        scale = self.difficulty_scales_[q]
        shares = self.parameters_[f"{q}/log_shares"]
        if softening.FORMAT_1 in self.parameters_:
            return softening.softened_as_in_format_1(question, fitted, shares, scale)
        if f"{q}/vote_misleads" in self.parameters_:
            return softening.tempered(question, fitted, shares, scale)
        return softening.softened(question, fitted, shares, self.parameters_[f"{q}/voted"], scale)

    def _label_weights(self, table: LabelTable) -> list[LabelWeights]:
        """Fit a rough copy of this model, and say what each label is worth to it."""
        rough = replace(self, tolerance=10 * self.tolerance).refit(table, None)

        def evidence(q: int, columns: Ints) -> Floats:
            dilution = 1 + softening.strength(rough.difficulty_scales_[q])
            return np.log(rough._mean_rates(q, columns)) / dilution

        return [
            LabelWeights(partial(evidence, q), rough.parameters_[f"{q}/log_shares"])
            for q in range(len(table.questions))
        ]

    def _candidates(self, q: int, second: int | None) -> Floats:
        """(items, `gold_check.CANDIDATES` and any `second` worker's own opinion, classes)."""
        question, fitted = self.table_.questions[q], super()._class_probabilities(q)
        answers = [self._usual_answer(q), fitted, smoothed_votes(question.copies_merged)]
        if second is not None:
            own = second_opinion.evidence(question, second, partial(self._mean_rates, q))
            answers.append(softmax(own, axis=1))
        return np.stack(answers, axis=1)

    def _check_on_gold(self) -> None:
        """Choose how to form the answers to each question that has enough gold."""
        table = self.table_
        best = list(map(second_opinion.best_on_gold, table.questions))
        checked = gold_check.cross_validate(self, lambda fit, q: fit._candidates(q, best[q]))
        for q, candidates in checked.items():
            question, shares = table.questions[q], self.class_shares_[q]
            if (worker := best[q]) is not None:
                needed = second_opinion.gain_needed(question, worker)
                if gold_check.second_opinion_gain(candidates, question, shares) > needed:
                    self.parameters_[f"{q}/second_opinion"] = np.array([worker], np.float64)
                else:
                    candidates = candidates[:, :-1]
            blend, held_out, record = gold_check.select(candidates, question, shares)
            self.parameters_[f"{q}/held_out"] = held_out
            if blend is not None:
                self.parameters_[f"{q}/blend"] = blend
                self.probabilities_[q] = self._class_probabilities(q)
            self.record_.setdefault("gold_checks", []).append(record)

    def _difficulty(self, q: int) -> Floats:
        blocks = self._blocks(self.table_.questions[q])
        terms = self._log_terms(self.table_, self.parameters_, q)
        levels = mixture.mean_levels(blocks, *terms, self.probabilities_[q])
        return levels * float(self.difficulty_scales_[q])
