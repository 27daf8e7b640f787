"""Nguyen et al.'s (2016) model: workers' logit rates are drawn from a learned normal."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, log_expit

from crowdtally.labels.models import many_classes, wrong_answers
from crowdtally.labels.models.base import Population
from crowdtally.labels.models.em import Fitted
from crowdtally.labels.models.output_tables import Confusion, WorkerRates, Z
from crowdtally.labels.models.populations import PooledWorkers, memberships
from crowdtally.labels.models.wrong_answers import is_sparse
from crowdtally.labels.table import LabelTable, QuestionLabels
from crowdtally.maths import mixture
from crowdtally.maths.arrays import Floats, Ints
from crowdtally.maths.fixed_point import Parameters, iterate
from crowdtally.maths.mistakes import mistake_counts
from crowdtally.maths.mixture import ExpectedCounts, Likelihood
from crowdtally.maths.pooling import Pooled, binomial_slopes
from crowdtally.maths.shortlists import ListedCounts
from crowdtally.maths.threads import batches, in_threads

MOST_HIDDEN = 0.75
"""The most of a worker's information that doubt about the items may take away."""


@dataclass(kw_only=True, eq=False, repr=False)
class CorrelatedWorkers(PooledWorkers):
    """Laplace variational inference for each worker, inside EM for their population.

    A worker has one logit for each class of each question: that of answering rightly when it
    is the true class. With more than two classes, their mistakes follow the crowd's pattern,
    tilted by their own bias toward each label.

    Args:
        covariance: Whether a worker's rates may be correlated.
        questions: `joint` learns how rates correlate across questions, `separate` treats each
            question alone, and `pooled` gives a worker the same rates on all of them.
        prior: Imaginary right and wrong answers that smooth the vote which starts the fit.

    Attributes:
        population_: Each group's mean and covariance.
    """

    name = "correlated"

    @property
    def population_(self) -> Population:
        final = self._once("final", self._final_estimates)
        return Population(final.mean, final.covariance, self.table_.offsets)

    def _effects(self, table: LabelTable, parameters: Parameters | None) -> Floats:
        """(D, levels): what an item's level of difficulty adds to each logit."""
        return np.zeros((table.offsets[-1], 1))

    def _fit_parameters(self, table: LabelTable, start: Parameters | None) -> Fitted:
        self._toward_vote = {
            q: (self._vote_counts(question), share)
            for q, question in enumerate(table.questions)
            if (share := _vote_share(question.copies_merged, len(table.workers))) > 1e-4
        }
        listed = {
            q: each.shortlists for q, each in enumerate(table.questions) if each.has_many_classes
        }
        if start is not None:
            start = start | {
                f"{q}/mistakes_seen": many_classes.aligned(start, q, listed[q]) for q in listed
            }
        parameters, convergence, _ = super()._fit_parameters(table, start)
        cells = {f"{q}/mistake_cells": many_classes.mistake_cells(listed[q]) for q in listed}
        return parameters | cells, convergence, None

    def _e_step(self, table: LabelTable, q: int) -> Callable[[Parameters], ExpectedCounts]:
        if not table.questions[q].has_many_classes:
            return super()._e_step(table, q)
        lists = table.questions[q].shortlists
        cells = {f"{q}/mistake_cells": many_classes.mistake_cells(lists)}
        return lambda given: lists.count(self._listed_posterior(table, given | cells, q))

    def _counted(self, question: QuestionLabels, states: Floats) -> ExpectedCounts:
        if question.has_many_classes:
            return question.shortlists.count_labels(states)
        return super()._counted(question, states)

    def _listed_posterior(self, table: LabelTable, parameters: Parameters, q: int) -> Floats:
        lists, shift = table.questions[q].shortlists, table.questions[q].prior_shift
        shares = parameters[f"{q}/log_shares"]
        likelihood = self._among_many(table, parameters, q).of_cells(lists, np.exp(shares))
        return lists.posteriors(likelihood, shares if shift is None else shares + shift)

    def _among_many(
        self, table: LabelTable, parameters: Parameters, q: int
    ) -> many_classes.Likelihood:
        mistakes = wrong_answers.sparse_mistakes(table, parameters, q)
        return many_classes.Likelihood(*self._log_right_and_wrong(table, parameters, q), mistakes)

    def _evidence(self, table: LabelTable, parameters: Parameters, q: int) -> Likelihood:
        if is_sparse(parameters, q):
            return self._among_many(table, parameters, q).of_items
        return super()._evidence(table, parameters, q)

    def _m_step(
        self, table: LabelTable, counts: list[ExpectedCounts], last: Parameters | None
    ) -> Parameters:
        for q, pull in ({} if last is None else self._toward_vote).items():
            counts[q] = counts[q].toward(*pull, table.rated_by_people)
        return super()._m_step(table, counts, last)

    def _fit_workers(
        self, table: LabelTable, counts: list[ExpectedCounts], last: Parameters | None
    ) -> Parameters:
        right, total = map(np.hstack, zip(*(c.right_and_total() for c in counts), strict=True))
        effects = self._effects(table, last)
        estimates = self._first_guess(table, right, total) if last is None else _unpack(last)
        for _ in range(3 if last is None else 1):
            estimates = self._pool(
                table, estimates, *_slopes(estimates.mode, effects, right, total)
            )
        parameters = _pack(estimates)
        for q, each in enumerate(counts):
            if isinstance(each, ListedCounts):
                parameters[f"{q}/mistakes_seen"] = many_classes.mistakes_seen(each)
            elif len(table.questions[q].classes) > 2:
                mistakes = mistake_counts(each.labels.sum(axis=3))
                parameters[f"worker/{q}/log_mistakes"] = np.log(mistakes + 1e-300)
        return parameters

    def _logits(self, table: LabelTable, parameters: Parameters, q: int) -> Floats:
        """(workers, true, levels): the logits of being right."""
        mine = slice(*table.offsets[q : q + 2])
        return parameters["worker/mode"][:, mine, None] + self._effects(table, parameters)[mine]

    def _log_right_and_wrong(
        self, table: LabelTable, parameters: Parameters, q: int
    ) -> tuple[Floats, Floats]:
        """(workers, true, levels) each."""
        mine = slice(*table.offsets[q : q + 2])
        logits = self._logits(table, parameters, q)
        log_right = log_expit(logits)
        rate, variance = np.exp(log_right), np.exp(parameters["worker/log_variance"][:, mine, None])
        # The expectation over the worker's posterior, to second order, within its true bound.
        doubt = np.minimum(variance * rate * (1 - rate) / 2, np.sqrt(variance))
        log_right -= doubt
        return log_right, log_right - logits

    def _log_likelihood(self, table: LabelTable, parameters: Parameters, q: int) -> Floats:
        log_right, log_wrong = self._log_right_and_wrong(table, parameters, q)
        likelihood: Floats = (
            log_wrong[:, None] + wrong_answers.log_mistakes(table, parameters, q)[..., None]
        )
        each = np.arange(log_right.shape[1])
        likelihood[:, each, each] = log_right
        return likelihood

    def rates_of_giving(self, q: int, true: Ints) -> Floats:
        """(workers, K): the chance of each label, on an ordinary item of its (K,) `true` class."""
        table, fitted = self.table_, self.parameters_
        right = expit(fitted["worker/mode"][: len(table.workers), table.offsets[q] + true])
        share = wrong_answers.shares_of_giving(table, fitted, q, true)
        return np.asarray(np.where(np.arange(len(true)) == true, right, (1 - right) * share))

    def _log_rates(self, table: LabelTable, parameters: Parameters, q: int) -> Floats:
        logits = parameters["worker/mode"][:, slice(*table.offsets[q : q + 2])]
        log_right = log_expit(logits)
        return np.stack([log_right, log_right - logits])

    def _estimate_rates(self, q: int) -> WorkerRates:
        table, fitted = self.table_, self.parameters_
        mine = slice(*table.offsets[q : q + 2])
        final = self._once("final", self._final_estimates)
        effects, weights = self._effects(table, fitted), mixture.difficulty_levels(self._levels)[1]
        mode = final.mode[:, mine]
        spread = np.sqrt(final.variance[:, mine])
        under, over, low, high = (
            expit((mode + z * spread)[:, :, None] + effects[mine]) @ weights for z in (-1, 1, -Z, Z)
        )
        right = (under + over) / 2
        variance = ((high - low) / (2 * Z)) ** 2
        coupling = _coupling(final.covariance[:, mine, mine], spread, memberships(table))
        return WorkerRates(right, variance, low, high, coupling)

    def _confusion(self, q: int, rates: WorkerRates, whole: bool) -> Confusion:
        return wrong_answers.confusion(self.table_, self.parameters_, q, rates, whole)

    def _final_estimates(self) -> Pooled:
        """The workers and their population, corrected for what the fit's shortcuts ignore.

        Mean-field inference takes the items' classes as known, and a Laplace step looks at the
        mode alone. Both make workers seem more alike, and better known, than they are. So pool
        again, with the information that the classes hide taken out (Louis's identity) and with
        slopes averaged over each posterior. Then add the doubt about each group's mean.
        """
        table, fitted = self.table_, _unpack(self.parameters_)
        effects = self._effects(table, self.parameters_)
        parts = map(self._final_counts, range(len(table.questions)))
        right, total, hidden = map(np.hstack, zip(*parts, strict=True))

        def update(parameters: Parameters) -> Parameters:
            last = _unpack(parameters)
            sides = [last.mode + z * np.sqrt(last.variance) for z in (-1, 1)]
            slopes = np.mean([_slopes(side, effects, right, total) for side in sides], axis=0)
            # Far from the fit the identity no longer holds, so its pull is bounded.
            lost = np.minimum(hidden, MOST_HIDDEN * slopes[1])
            gradient = slopes[0] + lost * np.clip(last.mode - fitted.mode, -1, 1)
            return _pack(self._pool(table, last, gradient, slopes[1] - lost))

        parameters, _ = iterate(
            update,
            _pack(fitted),
            lambda parameters: expit(parameters["worker/mode"]).ravel() / np.sqrt(fitted.mode.size),
            tolerance=2 * self.tolerance,
            max_iterations=30,
        )
        final, groups = _unpack(parameters), memberships(table)
        borrowed = np.minimum(final.variance / np.einsum("gkk->gk", final.covariance)[groups], 1)
        return final._replace(variance=final.variance + borrowed**2 * final.mean_variance[groups])

    def _final_counts(self, q: int) -> tuple[Floats, Floats, Floats]:
        """Workers' right answers, all their answers, and the information that the classes hide."""
        table, fitted, question = self.table_, self.parameters_, self.table_.questions[q]
        both: Sequence[ExpectedCounts]
        if is_sparse(fitted, q):
            lists, states = question.shortlists, self._listed_posterior(table, fitted, q)
            both = lists.count(states), lists.count(lists.doubted(states))
        else:
            both = mixture.counts_and_doubts(
                self._rough_blocks(question), *self._log_terms(table, fitted, q)
            )
        (right, total), (unsure_right, unsure) = (
            each.with_newcomers(len(table.groups)).right_and_total() for each in both
        )
        rate = expit(self._logits(table, fitted, q))
        hidden = (unsure_right * (1 - rate) ** 2 + (unsure - unsure_right) * rate**2).sum(axis=2)
        return (
            right,
            total,
            np.minimum(hidden, MOST_HIDDEN * binomial_slopes(rate, right, total)[1]),
        )


def _vote_share(question: QuestionLabels, workers: int) -> float:
    """How much of the counts to take from the vote, where most items have a single label.

    Single labels cannot tell workers' errors from the class shares, and mean-field inference
    then drifts until one class is left.
    """
    single = int(question.single_label.sum())
    unchecked = single / (single + 10 * (question.n_labels.sum() - single))
    return float(unchecked**2 * min(0.5, 30 * workers / max(single, 1)))


def _slopes(logits: Floats, effects: Floats, right: Floats, total: Floats) -> tuple[Floats, Floats]:
    def of(rows: slice) -> Floats:
        rate = expit(logits[rows, :, None] + effects)
        return np.stack(binomial_slopes(rate, right[rows], total[rows]))

    gradient, curvature = np.hstack(list(in_threads(of, batches(len(logits), effects.size))))
    return gradient, curvature


def _pack(estimates: Pooled) -> Parameters:
    return {
        "worker/mode": estimates.mode,
        "worker/log_variance": np.log(estimates.variance),
        "group/mean": estimates.mean,
        "group/log_mean_variance": np.log(estimates.mean_variance),
        "group/covariance": estimates.covariance,
    }


def _unpack(parameters: Parameters) -> Pooled:
    return Pooled(
        parameters["worker/mode"],
        np.exp(parameters["worker/log_variance"]),
        parameters["group/mean"],
        np.exp(parameters["group/log_mean_variance"]),
        parameters["group/covariance"],
    )


def _coupling(covariance: Floats, spread: Floats, groups: Ints) -> Floats:
    """What is left, after each worker's own labels, of their group's mean correlation."""
    scale = np.sqrt(np.einsum("gkk->gk", covariance))
    size = scale.shape[1]
    correlations = covariance / scale[:, :, None] / scale[:, None, :]
    mean = np.maximum(correlations.sum(axis=(1, 2)) - size, 0) / (size * (size - 1))
    coupling: Floats = np.sqrt(mean)[groups, None] * np.minimum(spread / scale[groups], 1)
    return coupling
