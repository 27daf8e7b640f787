"""The fitting loop that every label model runs on."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, ClassVar, Self, TypeVar

import numpy as np
from scipy.special import softmax

from crowdtally.errors import InputError
from crowdtally.labels.models.results import Forecast
from crowdtally.labels.table import NO_GOLD, LabelTable, QuestionLabels
from crowdtally.maths import label_switching, mixture
from crowdtally.maths.arrays import Floats
from crowdtally.maths.fixed_point import Convergence, Parameters, iterate
from crowdtally.maths.mixture import Block, Tally
from crowdtally.notices import progress

Derived = TypeVar("Derived")

LONE_DOUBT = 0.3
"""The chance, before any fitting, that a label which nothing can check is a mere guess."""


@dataclass(kw_only=True, eq=False)
class FittingLoop(ABC):
    """EM over a validated table, with the two steps that differ left to subclasses.

    A subclass says how parameters follow from expected counts (`_maximise`) and how likely
    each label is under them (`_log_likelihood`). Parameters named `worker/…` have a row for
    each worker and then one for a newcomer to each group; those named `group/…` have a row
    for each group.
    """

    _levels: ClassVar[int] = 1
    """How many levels of difficulty an item can have."""

    tolerance: float = 1e-4
    max_iterations: int = 500

    def __post_init__(self) -> None:
        if self.max_iterations < 1 or not self.tolerance > 0:
            raise InputError(
                "`max_iterations` and `tolerance` must be above zero.", "Raise the one that is not."
            )

    def refit(self, table: LabelTable, start: "FittingLoop | None") -> Self:
        """Run the fitting loop alone, from where `start` ended if it is the same sort of model."""
        warm = None
        if start is not None and type(start) is type(self) and start.table_.layout == table.layout:
            warm = start._aligned(table)
        self.restore(table, *self._run(table, warm))
        if (turned := self._turned_to_gold()) is not None:
            self.restore(table, *self._run(table, turned))
        return self

    def restore(
        self,
        table: LabelTable,
        parameters: Parameters,
        convergence: Convergence,
        probabilities: list[Floats] | None = None,
    ) -> None:
        """Take up fitted parameters, and work out the items' probabilities unless given."""
        self.table_, self.parameters_, self.convergence_ = table, parameters, convergence
        self.record_: dict[str, Any] = {}
        """Whatever else the fit learned or decided, as plain JSON."""
        self._derived: dict[str, Any] = {}
        self.probabilities_: list[Floats] = probabilities or [
            self._conclude(q) for q in range(len(table.questions))
        ]

    def forecast(self, q: int) -> Forecast:
        """What the model expects of one more label on question number `q`."""
        states = self._posterior(q) + 1e-300
        states *= (self.probabilities_[q] / np.einsum("ikm->ik", states))[:, :, None]
        answers = softmax(self._log_likelihood(self.table_, self.parameters_, q), axis=1)
        prior = np.exp(self._log_shares(self.parameters_, q))
        return Forecast(states, prior / prior.sum(), answers.transpose(0, 2, 3, 1))

    @abstractmethod
    def _maximise(
        self, table: LabelTable, tallies: list[Tally], last: Parameters | None
    ) -> Parameters:
        """Return the workers' parameters, given each question's expected counts."""

    @abstractmethod
    def _log_likelihood(self, table: LabelTable, parameters: Parameters, q: int) -> Floats:
        """Return (workers + groups, given, true, levels) for question number `q`."""

    @abstractmethod
    def _log_rates(self, table: LabelTable, parameters: Parameters, q: int) -> Floats:
        """Return the logs of the rates that the stopping rule watches, in any shape."""

    def _run(
        self, table: LabelTable, start: Parameters | None
    ) -> tuple[Parameters, Convergence, list[Floats] | None]:
        """Fit by EM, beginning from the vote unless there is a `start`."""
        blocks = [self._blocks(question) for question in table.questions]
        votes = cache(lambda: self._vote_tallies(table, blocks))
        with progress("Fitting") as advance:

            def update(parameters: Parameters) -> Parameters:
                tallies = [
                    mixture.expected_tally(blocks[q], *self._evidence(table, parameters, q))
                    for q in range(len(blocks))
                ]
                advance(1)
                return self._learn(table, tallies, votes, parameters)

            parameters, convergence = iterate(
                update,
                start or self._learn(table, votes(), votes, None),
                lambda parameters: self._watch(table, parameters),
                tolerance=self.tolerance,
                max_iterations=self.max_iterations,
            )
        return parameters, convergence, None

    def _turned_to_gold(self) -> Parameters | None:
        """A new start, if gold shows that the fit has found the classes but swapped their names."""
        table, orders = self.table_, []
        for q, question in enumerate(table.questions):
            order = None
            if (question.gold != NO_GOLD).sum() >= label_switching.FEWEST_GOLD:
                blind = self._blocks(replace(question, gold=np.full_like(question.gold, NO_GOLD)))
                guesses = mixture.class_posteriors(
                    blind, *self._evidence(table, self.parameters_, q)
                )
                read = question.readings > 0
                order = label_switching.true_order(guesses[read], question.gold[read])
            orders.append(order)
        if all(order is None for order in orders):
            return None
        tallies = []
        for q, (question, order) in enumerate(zip(table.questions, orders, strict=True)):
            states = self._posterior(q)
            if order is not None:
                free = question.gold == NO_GOLD
                states[free] = states[free][:, order]
            tallies.append(mixture.tally(self._blocks(question), states))
        return self._learn(table, tallies, lambda: tallies, None)

    def _learn(
        self,
        table: LabelTable,
        tallies: list[Tally],
        votes: Callable[[], list[Tally]],
        last: Parameters | None,
    ) -> Parameters:
        """The maximisation step. `votes` gives the vote's tallies, for a model that wants them."""
        newcomers = ((0, len(table.groups)), (0, 0), (0, 0), (0, 0))
        tallies = [tally._replace(labels=np.pad(tally.labels, newcomers)) for tally in tallies]
        parameters = self._maximise(table, tallies, last)
        for q, tally in enumerate(tallies):
            items = tally.items.sum(axis=1) + 1
            parameters[f"{q}/log_shares"] = np.log(items / items.sum())
        return parameters

    def _conclude(self, q: int) -> Floats:
        """Return the (items, classes) probabilities to report."""
        blocks = self._blocks(self.table_.questions[q])
        return mixture.class_posteriors(blocks, *self._evidence(self.table_, self.parameters_, q))

    def _blocks(self, question: QuestionLabels) -> list[Block]:
        states = len(question.classes) * self._levels
        return mixture.split(question.counts, question.gold, states, question.counted.counts.data)

    def _vote_tallies(self, table: LabelTable, blocks: list[list[Block]]) -> list[Tally]:
        tallies = []
        for part, question in zip(blocks, (q.counted for q in table.questions), strict=True):
            shares = question.vote_shares
            if question.lone.any():
                guess = question.votes.sum(axis=0) / question.readings.sum()
                shares = shares + LONE_DOUBT * question.lone[:, None] * (guess - shares)
            tallies.append(mixture.tally(part, shares[:, :, None]).spread(self._levels))
        return tallies

    def _log_shares(self, parameters: Parameters, q: int) -> Floats:
        weights = mixture.difficulty_levels(self._levels)[1]
        return parameters[f"{q}/log_shares"][:, None] + np.log(weights)

    def _evidence(self, table: LabelTable, parameters: Parameters, q: int) -> tuple[Floats, Floats]:
        """The log likelihood of each worker's labels, and the log prior of each item's states."""
        prior, leaning = self._log_shares(parameters, q), table.questions[q].leaning
        return (
            self._log_likelihood(table, parameters, q)[: len(table.workers)],
            prior if leaning is None else prior + leaning[:, :, None],
        )

    def _posterior(self, q: int) -> Floats:
        return mixture.posteriors(
            self._blocks(self.table_.questions[q]),
            *self._evidence(self.table_, self.parameters_, q),
        )

    def _watch(self, table: LabelTable, parameters: Parameters) -> Floats:
        parts = []
        for q in range(len(table.questions)):
            rates = np.exp(self._log_rates(table, parameters, q) / 2).ravel()
            parts += [rates / np.sqrt(len(rates)), np.exp(parameters[f"{q}/log_shares"] / 2)]
        watched: Floats = np.concatenate(parts) / np.sqrt(len(table.questions))
        return watched

    def _aligned(self, table: LabelTable) -> Parameters:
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

    def _once(self, name: str, derive: Callable[[], Derived]) -> Derived:
        """Work something out from the present fit, on first use."""
        if name not in self._derived:
            self._derived[name] = derive()
        derived: Derived = self._derived[name]
        return derived
