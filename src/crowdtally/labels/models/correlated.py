"""Nguyen et al.'s (2016) model: workers' logit rates are drawn from a learned normal."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.linalg import block_diag
from scipy.special import expit, log_expit

from crowdtally.errors import InputError
from crowdtally.labels.inputs import check_setting
from crowdtally.labels.models.base import LabelModel, Population, check_prior
from crowdtally.labels.models.em import Fitted
from crowdtally.labels.models.output_tables import WorkerRates, Z
from crowdtally.labels.table import LabelTable, QuestionLabels
from crowdtally.maths import mixture
from crowdtally.maths.arrays import Floats, Ints
from crowdtally.maths.fixed_point import Parameters, iterate
from crowdtally.maths.mistakes import mistake_counts
from crowdtally.maths.mixture import ExpectedCounts
from crowdtally.maths.pooling import Hyperprior, Pooled, binomial_slopes, pool

Covariance = Literal["full", "diagonal"]
QuestionSharing = Literal["joint", "separate", "pooled"]

FULL_UP_TO = 24
"""Beyond this many rates a worker, a full covariance gives way to factors plus a diagonal."""
FACTORS = 4
MOST_HIDDEN = 0.75
"""The most of a worker's information that doubt about the items may take away."""


@dataclass(kw_only=True, eq=False, repr=False)
class CorrelatedWorkers(LabelModel):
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

    covariance: Covariance = "full"
    questions: QuestionSharing = "joint"
    prior: tuple[float, float] = (1.0, 1.0)

    def __post_init__(self) -> None:
        super().__post_init__()
        self.prior = check_prior(self.prior)
        check_setting("covariance", self.covariance, Covariance)
        check_setting("questions", self.questions, QuestionSharing)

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
        return super()._fit_parameters(table, start)

    def _m_step(
        self, table: LabelTable, counts: list[ExpectedCounts], last: Parameters | None
    ) -> Parameters:
        pulls = {} if last is None else self._toward_vote
        counts = [
            each.toward(*pulls[q], table.rated_by_people) if q in pulls else each
            for q, each in enumerate(counts)
        ]
        return super()._m_step(table, counts, last)

    def _fit_workers(
        self, table: LabelTable, counts: list[ExpectedCounts], last: Parameters | None
    ) -> Parameters:
        right, total = _right_and_total(counts)
        effects = self._effects(table, last)
        estimates = self._first_guess(table, right, total) if last is None else _unpack(last)
        for _ in range(3 if last is None else 1):
            estimates = self._pool(
                table, estimates, *_slopes(estimates.mode, effects, right, total)
            )
        parameters = _pack(estimates)
        for q, each in enumerate(counts):
            if len(table.questions[q].classes) > 2:
                mistakes = mistake_counts(each.labels.sum(axis=3))
                parameters[f"worker/{q}/log_mistakes"] = np.log(mistakes + 1e-300)
        return parameters

    def _log_likelihood(self, table: LabelTable, parameters: Parameters, q: int) -> Floats:
        mine = slice(*table.offsets[q : q + 2])
        logits = parameters["worker/mode"][:, mine, None] + self._effects(table, parameters)[mine]
        log_right = log_expit(logits)
        rate, variance = np.exp(log_right), np.exp(parameters["worker/log_variance"][:, mine, None])
        # The expectation over the worker's posterior, to second order, within its true bound.
        doubt = np.minimum(variance * rate * (1 - rate) / 2, np.sqrt(variance))
        log_right -= doubt
        mistakes = _log_mistakes(table, parameters, q)
        likelihood: Floats = (log_right - logits)[:, None] + mistakes[..., None]
        each = np.arange(logits.shape[1])
        likelihood[:, each, each] = log_right
        return likelihood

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
        return WorkerRates(*_confusion(table, fitted, q, right, variance), low, high, coupling)

    def _final_estimates(self) -> Pooled:
        """The workers and their population, corrected for what the fit's shortcuts ignore.

        Mean-field inference takes the items' classes as known, and a Laplace step looks at the
        mode alone. Both make workers seem more alike, and better known, than they are. So pool
        again, with the information that the classes hide taken out (Louis's identity) and with
        slopes averaged over each posterior. Then add the doubt about each group's mean.
        """
        table, fitted = self.table_, _unpack(self.parameters_)
        effects = self._effects(table, self.parameters_)
        right, total, unsure_right, unsure = self._final_counts()
        rate = expit(fitted.mode[:, :, None] + effects)
        hidden = (unsure_right * (1 - rate) ** 2 + (unsure - unsure_right) * rate**2).sum(axis=2)
        hidden = np.minimum(hidden, MOST_HIDDEN * binomial_slopes(rate, right, total)[1])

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

    def _final_counts(self) -> list[Floats]:
        """`_right_and_total`, and the same with each label weighted by its item's doubt."""
        counts, doubts = [], []
        for q, question in enumerate(self.table_.questions):
            states, blocks = self._posterior(q), self._blocks(question)
            counts.append(mixture.count_labels(blocks, states))
            states *= 1 - np.einsum("ikm->ik", states)[:, :, None]
            doubts.append(mixture.count_labels(blocks, states))
        newcomers = ((0, len(self.table_.groups)), (0, 0), (0, 0))
        return [
            np.pad(a, newcomers) for a in (*_right_and_total(counts), *_right_and_total(doubts))
        ]

    def _pool(self, table: LabelTable, last: Pooled, gradient: Floats, curvature: Floats) -> Pooled:
        """Update each of the `_populations`, and lay the results side by side."""
        new = Pooled(*(np.zeros_like(part) for part in last))
        for columns in self._populations(table):
            first, every = columns[0], columns.ravel()
            slopes = gradient[:, columns].sum(axis=1), curvature[:, columns].sum(axis=1)
            update = self._pool_population(table, columns, last.select(first), *slopes)
            for whole, part in zip(new[:4], update[:4], strict=True):
                whole[:, columns] = part[:, None]
            copies = len(columns)
            new.covariance[:, every[:, None], every] = np.tile(update.covariance, (copies, copies))
        return new

    def _pool_population(
        self, table: LabelTable, columns: Ints, last: Pooled, gradient: Floats, curvature: Floats
    ) -> Pooled:
        prior = self._hyperprior(table, columns[0])
        return pool(last, gradient, curvature, memberships(table), prior, self._factors(columns))

    def _populations(self, table: LabelTable) -> list[Ints]:
        """The sets of logits that share a normal, each as (copies that are tied, logits)."""
        every = np.arange(table.offsets[-1])
        if self.questions == "joint":
            return [every[None]]
        if self.questions == "separate":
            return [part[None] for part in np.split(every, table.offsets[1:-1])]
        if len({frozenset(question.classes) for question in table.questions}) > 1:
            raise InputError(
                "Pooling needs every question to have the same classes.",
                "Use `--questions joint`, or list the classes with `--classes`.",
            )
        order = [np.argsort(question.classes) for question in table.questions]
        return [np.array(order) + np.array(table.offsets[:-1])[:, None]]

    def _factors(self, columns: Ints) -> int:
        size: int = columns.shape[1]
        return 0 if self.covariance == "diagonal" else size if size <= FULL_UP_TO else FACTORS

    def _hyperprior(self, table: LabelTable, columns: Ints) -> Hyperprior:
        """A weak prior: workers beat chance, and tend to be alike on a question's classes."""
        sizes = [len(question.classes) for question in table.questions]
        same_question = block_diag(*(np.ones((k, k)) for k in sizes))[np.ix_(columns, columns)]
        own = np.eye(len(columns))
        return Hyperprior(
            mean=np.full(len(columns), 1.4),
            mean_covariance=0.3 * own + 1.0 * same_question,
            between=0.3 * own + 0.3,
            covariance=0.56 * own + 0.24 * (own if self.covariance == "diagonal" else 1),
            weight=4.0 + min(len(columns), FULL_UP_TO) / 2,
            group_weight=10.0 + len(columns),
        )

    def _first_guess(self, table: LabelTable, right: Floats, total: Floats) -> Pooled:
        hits, misses = (
            right.sum(axis=2) + self.prior[0],
            (total - right).sum(axis=2) + self.prior[1],
        )
        mode, groups = np.log(hits / misses), len(table.groups)
        mean = np.log((right.sum(axis=(0, 2)) + 4) / ((total - right).sum(axis=(0, 2)) + 1))
        for columns in self._populations(table):
            mode[:, columns] = mode[:, columns].mean(axis=1, keepdims=True)
        means = np.tile(mean, (groups, 1))
        covariance = np.tile(np.eye(len(mean)), (groups, 1, 1))
        return Pooled(mode, 1 / hits + 1 / misses, means, np.ones_like(means), covariance)


def _vote_share(question: QuestionLabels, workers: int) -> float:
    """How much of the counts to take from the vote, where most items have a single label.

    Single labels cannot tell workers' errors from the class shares, and mean-field inference
    then drifts until one class is left.
    """
    single = int(question.single_label.sum())
    unchecked = single / (single + 10 * (question.n_labels.sum() - single))
    return float(unchecked**2 * min(0.5, 30 * workers / max(single, 1)))


def memberships(table: LabelTable) -> Ints:
    """The group of each worker, and then of each group's newcomer."""
    return np.concatenate([table.worker_groups, np.arange(len(table.groups))])


def _right_and_total(counts: list[ExpectedCounts]) -> tuple[Floats, Floats]:
    """Each worker's right answers, and all their answers, by true class: (workers, D, levels)."""
    right = [np.einsum("wkkm->wkm", each.labels) for each in counts]
    total = [np.einsum("wgkm->wkm", each.labels) for each in counts]
    return np.concatenate(right, axis=1), np.concatenate(total, axis=1)


def _slopes(logits: Floats, effects: Floats, right: Floats, total: Floats) -> tuple[Floats, Floats]:
    return binomial_slopes(expit(logits[:, :, None] + effects), right, total)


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


def _log_mistakes(table: LabelTable, parameters: Parameters, q: int) -> Floats:
    """(workers, given, true): the log probability of each wrong label, given a mistake."""
    if len(table.questions[q].classes) == 2:
        return np.zeros((1, 2, 2))
    counts = parameters[f"worker/{q}/log_mistakes"]
    shares: Floats = counts - np.log(np.exp(counts).sum(axis=1, keepdims=True))
    return shares


def _confusion(
    table: LabelTable, parameters: Parameters, q: int, right: Floats, variance: Floats
) -> tuple[Floats, Floats]:
    """The mean and variance of whole (workers, true, given) matrices, from their diagonals'."""
    share = np.exp(_log_mistakes(table, parameters, q)).transpose(0, 2, 1)
    square = share**2
    if (counts := parameters.get(f"worker/{q}/log_mistakes")) is not None:
        square = square + share * (1 - share) / (np.exp(counts).sum(axis=1)[:, :, None] + 1)
    mean = (1 - right)[:, :, None] * share
    spread = ((1 - right) ** 2 + variance)[:, :, None] * square - mean**2
    each = np.arange(right.shape[1])
    mean[:, each, each], spread[:, each, each] = right, variance
    return mean, spread


def _coupling(covariance: Floats, spread: Floats, groups: Ints) -> Floats:
    """What is left, after each worker's own labels, of their group's mean correlation."""
    scale = np.sqrt(np.einsum("gkk->gk", covariance))
    size = scale.shape[1]
    correlations = covariance / scale[:, :, None] / scale[:, None, :]
    mean = np.maximum(correlations.sum(axis=(1, 2)) - size, 0) / (size * (size - 1))
    coupling: Floats = np.sqrt(mean)[groups, None] * np.minimum(spread / scale[groups], 1)
    return coupling
