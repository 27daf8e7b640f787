"""The EM loop that every label model runs, on a validated table."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Self, TypeVar

import numpy as np
from scipy.special import softmax

from crowdtally.data.model_limits import check_size
from crowdtally.errors import Fittable, InputError
from crowdtally.labels.models.output_tables import Confusion, WorkerRates
from crowdtally.labels.table import NO_GOLD, LabelTable, QuestionLabels
from crowdtally.maths import label_switching, mixture
from crowdtally.maths.arrays import Floats, Ints
from crowdtally.maths.fixed_point import Convergence, Parameters, iterate
from crowdtally.maths.mixture import Block, ExpectedCounts, Likelihood
from crowdtally.notices import progress, warn

Derived = TypeVar("Derived")
Fitted = tuple[Parameters, Convergence, list[Floats] | None]
"""What a fit ends with, and its items' probabilities if the parameters do not imply them."""

SINGLE_LABEL_GUESS = 0.3
"""The chance, before any fitting, that a label which nothing can check is a mere guess."""
SINGLE_FROM, SINGLE_TOLERANCE = 200_000, 1e-5
"""From this many labels and this tolerance up, a fit's steps are taken in single precision."""


class Forecast(NamedTuple):
    """What is needed to foresee one more label, over K classes and M levels of difficulty.

    Attributes:
        states: (items, K, M), each item's posterior.
        prior: (K, M), the same for an item that nobody has read.
        answers: (workers + groups, K, M, given). The last rows are each group's newcomer.
    """

    states: Floats
    prior: Floats
    answers: Floats


@dataclass(kw_only=True, eq=False, repr=False)
class MixtureModel(Fittable, ABC):
    """Owns the loop, its restarts and its stopping. A model supplies the workers' part of it."""

    name: ClassVar[str]
    _levels: ClassVar[int] = 1
    """How many levels of difficulty an item can have."""
    _uses_features: ClassVar[bool] = False

    tolerance: float = 1e-4
    max_iterations: int = 500

    def __post_init__(self) -> None:
        if self.max_iterations < 1 or not self.tolerance > 0:
            raise InputError(
                "`max_iterations` and `tolerance` must be above zero.", "Raise the one that is not."
            )

    # What a model supplies. Parameters named `worker/…` have a row for each worker and then one
    # for a newcomer to each group; those named `group/…` have a row for each group.

    @abstractmethod
    def _fit_workers(
        self, table: LabelTable, counts: list[ExpectedCounts], last: Parameters | None
    ) -> Parameters:
        """Return the workers' parameters, given each question's expected counts."""

    @abstractmethod
    def _log_likelihood(self, table: LabelTable, parameters: Parameters, q: int) -> Floats:
        """Return (workers + groups, given, true, levels) for question number `q`."""

    @abstractmethod
    def _log_rates(self, table: LabelTable, parameters: Parameters, q: int) -> Floats:
        """Return the logs of the rates that the stopping rule watches, in any shape."""

    @abstractmethod
    def _estimate_rates(self, q: int) -> WorkerRates:
        """Return the fitted rates with their intervals, newcomers included."""

    @abstractmethod
    def _confusion(self, q: int, rates: WorkerRates, whole: bool) -> Confusion:
        """Return workers' confusion matrices. Unless `whole`, unseen mistakes may be left out."""

    # Fitting.

    def fit_table(self, table: LabelTable, start: "MixtureModel | None" = None) -> Self:
        """Fit a validated table, which extends `start`'s if there is one."""
        self._check_features(table)
        if not self.refit(table, start).convergence_.converged:
            warn(
                f"The fit had not converged after {self.convergence_.iterations} iterations, so "
                "its results may still move. Allow more with `--max-iterations`, or add gold."
            )
        return self

    def refit(self, table: LabelTable, start: "MixtureModel | None") -> Self:
        """Run the fitting loop alone, from where `start` ended if it is the same sort of model."""
        warm = None
        if start is not None and type(start) is type(self) and start.table_.layout == table.layout:
            warm = start._parameters_for(table)
        self.restore(table, *self._fit_parameters(table, warm))
        if (restart := self._undo_label_switching()) is not None:
            self.restore(table, *self._fit_parameters(table, restart))
        return self

    def restore(
        self,
        table: LabelTable,
        parameters: Parameters,
        convergence: Convergence,
        probabilities: list[Floats] | None = None,
    ) -> None:
        """Take up fitted parameters, and the items' probabilities if these do not imply them."""
        self.table_, self.parameters_, self.convergence_ = table, parameters, convergence
        self.record_: dict[str, Any] = {}
        """Whatever else the fit learned or decided, as plain JSON."""
        self._derived: dict[str, Any] = {}
        vars(self).pop("probabilities_", None)
        if probabilities:
            self.probabilities_ = probabilities

    @cached_property
    def probabilities_(self) -> list[Floats]:
        return [self._class_probabilities(q) for q in range(len(self.table_.questions))]

    def about(self, rows: Mapping[int, Ints]) -> Self:
        """A copy of this fit that knows only these items of the questions with these numbers."""
        part = copy.copy(self)
        part.restore(self.table_.take(rows), self.parameters_, self.convergence_)
        return part

    def _fit_parameters(self, table: LabelTable, start: Parameters | None) -> Fitted:
        """Fit by EM, beginning from the vote unless there is a `start`."""
        steps = [self._e_step(table, q) for q in range(len(table.questions))]
        with progress("Fitting") as advance:

            def update(parameters: Parameters) -> Parameters:
                counts = [step(parameters) for step in steps]
                advance(1)
                return self._m_step(table, counts, parameters)

            parameters, convergence = iterate(
                update,
                start or self._m_step(table, list(map(self._vote_counts, table.questions)), None),
                lambda parameters: self._watched(table, parameters),
                tolerance=self.tolerance,
                max_iterations=self.max_iterations,
            )
        return parameters, convergence, None

    def _e_step(self, table: LabelTable, q: int) -> Callable[[Parameters], ExpectedCounts]:
        """A function from parameters to the counts that they lead to on question number `q`."""
        blocks = self._rough_blocks(table.questions[q])
        return lambda given: mixture.expected_counts(blocks, *self._log_terms(table, given, q))

    def _counted(self, question: QuestionLabels, states: Floats) -> ExpectedCounts:
        """Count labels under (items, K, M) probabilities."""
        return mixture.count_labels(self._blocks(question), states)

    def _m_step(
        self, table: LabelTable, counts: list[ExpectedCounts], last: Parameters | None
    ) -> Parameters:
        """Fit the parameters to each question's counts, which are replaced to save memory."""
        for q, each in enumerate(counts):
            counts[q] = each.with_newcomers(len(table.groups))
        parameters = self._fit_workers(table, counts, last)
        for q, each in enumerate(counts):
            items = each.items.sum(axis=1) + 1
            parameters[f"{q}/log_shares"] = np.log(items / items.sum())
        return parameters

    def _vote_counts(self, question: QuestionLabels) -> ExpectedCounts:
        """Count labels as if each item's class were drawn from its votes."""
        merged = question.copies_merged
        shares = merged.vote_shares
        if merged.single_label.any():
            guess = merged.votes.sum(axis=0) / merged.n_labels.sum()
            shares = shares + SINGLE_LABEL_GUESS * merged.single_label[:, None] * (guess - shares)
        return self._counted(question, shares[:, :, None]).spread(self._levels)

    def _undo_label_switching(self) -> Parameters | None:
        """A new start, if gold shows that the fit has found the classes but swapped their names."""
        table, fit = self.table_, self
        known = {
            q: np.flatnonzero(table.questions[q].gold != NO_GOLD) for q in table.with_enough_gold
        }
        on_gold = self.about(known)
        doubted = [q for q in known if not label_switching.is_sound(*on_gold._guesses_and_gold(q))]
        guesses = {q: self._guesses_and_gold(q) for q in doubted}
        orders = _true_orders(guesses)
        failed = [q for q in guesses if not label_switching.beats_guessing(*guesses[q])]
        if failed and not orders:
            # Gold can drag a fit half way across, where neither order of its classes is right.
            fit, blind = copy.copy(self), table.without_gold(failed)
            fit.restore(blind, *fit._fit_parameters(blind, None))
            fit.table_ = table
            orders = _true_orders({q: fit._guesses_and_gold(q) for q in failed})
        if not orders:
            return None
        counts = []
        for q, question in enumerate(table.questions):
            states = fit._posterior(q)
            free = question.gold == NO_GOLD
            if q in orders:
                states[free] = states[free][:, orders[q]]
            counts.append(self._counted(question, states))
        return self._m_step(table, counts, None)

    def _guesses_and_gold(self, q: int) -> tuple[Floats, Ints]:
        """The labelled items' probabilities by their labels alone, and their gold."""
        question = self.table_.questions[q]
        blind = self._blocks(self.table_.without_gold([q]).questions[q])
        terms = self._log_terms(self.table_, self.parameters_, q)
        read = question.n_labels > 0
        return mixture.class_posteriors(blind, *terms)[read], question.gold[read]

    def _class_probabilities(self, q: int) -> Floats:
        """Return the (items, classes) probabilities to report."""
        blocks = self._blocks(self.table_.questions[q])
        return mixture.class_posteriors(blocks, *self._log_terms(self.table_, self.parameters_, q))

    def _posterior(self, q: int) -> Floats:
        blocks = self._blocks(self.table_.questions[q])
        return mixture.posteriors(blocks, *self._log_terms(self.table_, self.parameters_, q))

    def _blocks(self, question: QuestionLabels) -> list[Block]:
        return question.blocks(self._levels)

    def _rough_blocks(self, question: QuestionLabels) -> list[Block]:
        """The `_blocks` for what is summed over items, in which rounding hardly shows."""
        single = question.counts.nnz >= SINGLE_FROM and self.tolerance >= SINGLE_TOLERANCE
        return question.blocks(self._levels, single=single)

    def _log_terms(
        self, table: LabelTable, parameters: Parameters, q: int
    ) -> tuple[Likelihood, Floats]:
        """The log likelihood of each worker's labels, and the log prior of each item's states."""
        likelihood = self._evidence(table, parameters, q)
        prior = self._log_shares(parameters, q)
        shift = table.questions[q].prior_shift
        return likelihood, prior if shift is None else prior + shift[:, :, None]

    def _evidence(self, table: LabelTable, parameters: Parameters, q: int) -> Likelihood:
        return self._log_likelihood(table, parameters, q)[: len(table.workers)]

    def _log_shares(self, parameters: Parameters, q: int) -> Floats:
        weights = mixture.difficulty_levels(self._levels)[1]
        return parameters[f"{q}/log_shares"][:, None] + np.log(weights)

    def _watched(self, table: LabelTable, parameters: Parameters) -> Floats:
        parts = []
        for q in range(len(table.questions)):
            rates = np.exp(self._log_rates(table, parameters, q) / 2).ravel()
            parts += [rates / np.sqrt(len(rates)), np.exp(parameters[f"{q}/log_shares"] / 2)]
        watched: Floats = np.concatenate(parts) / np.sqrt(len(table.questions))
        return watched

    def _check_features(self, table: LabelTable) -> None:
        if table.features is not None and not self._uses_features:
            raise InputError(
                f"The model {self.name!r} does not use item features.", "Use `--model auto`."
            )

    # Using a fit.

    def apply_table(self, table: LabelTable) -> Self:
        """Return a copy that scores `table`, which extends the fitted one, without learning."""
        self._check_features(table)
        if table.layout != self.table_.layout:
            raise InputError(
                "The new labels have a question or a class that the model was not fitted on.",
                "Fit again with this model as the start (`--start`).",
                source="labels",
            )
        applied = copy.copy(self)
        table = table.with_votes_shared_as_in(self.table_)
        applied.restore(table, self._parameters_for(table), self.convergence_)
        applied.record_ = self.record_
        return applied

    def _parameters_for(self, table: LabelTable) -> Parameters:
        """The fitted parameters, with rows for the workers and groups that `table` adds."""
        known = len(self.table_.workers)
        groups = np.arange(len(table.groups))
        groups[len(self.table_.groups) :] = np.bincount(self.table_.worker_groups).argmax()
        joined = np.concatenate([groups[table.worker_groups[known:]], groups])
        rows = {"worker": np.concatenate([np.arange(known), known + joined]), "group": groups}
        return {
            name: array[rows.get(name.partition("/")[0], ...)]
            for name, array in self.parameters_.items()
        }

    def forecast(self, q: int) -> Forecast:
        """What the model expects of one more label on question number `q`."""
        table, question = self.table_, self.table_.questions[q]
        check_size(len(table.workers), len(question.classes), question.name, "labels", whole=True)
        states = self._posterior(q) + 1e-300
        states *= (self.probabilities_[q] / np.einsum("ikm->ik", states))[:, :, None]
        answers = softmax(self._log_likelihood(table, self.parameters_, q), axis=1)
        prior = np.exp(self._log_shares(self.parameters_, q))
        return Forecast(states, prior / prior.sum(), answers.transpose(0, 2, 3, 1))

    def _once(self, name: str, derive: Callable[[], Derived]) -> Derived:
        """Work something out from the present fit, on first use."""
        if name not in self._derived:
            self._derived[name] = derive()
        derived: Derived = self._derived[name]
        return derived


def _true_orders(guesses: dict[int, tuple[Floats, Ints]]) -> dict[int, Ints]:
    orders = {q: label_switching.true_order(*each) for q, each in guesses.items()}
    return {q: order for q, order in orders.items() if order is not None}
