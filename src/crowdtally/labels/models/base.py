"""What every label model shares: the interface, frames in and frames out, and the EM loop."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self, TypeVar

import numpy as np
import polars as pl
from scipy.special import softmax

from crowdtally.data.frames import Frame, blank_like, indexed, like
from crowdtally.errors import InputError, NotFittedError
from crowdtally.labels.classes import Positive
from crowdtally.labels.inputs import Classes, Repeats, build_table
from crowdtally.labels.models import output_tables
from crowdtally.labels.models.output_tables import WorkerRates, likeliest, stacked
from crowdtally.labels.table import NO_GOLD, LabelTable, QuestionLabels
from crowdtally.maths import label_switching, mixture
from crowdtally.maths.arrays import Floats, Ints
from crowdtally.maths.fixed_point import Convergence, Parameters, iterate
from crowdtally.maths.mixture import Block, ExpectedCounts
from crowdtally.notices import progress, warn
from crowdtally.reports.notebook import Preview

Derived = TypeVar("Derived")
Fitted = tuple[Parameters, Convergence, list[Floats] | None]
"""What a fit ends with, and its items' probabilities if the parameters do not imply them."""

SINGLE_LABEL_GUESS = 0.3
"""The chance, before any fitting, that a label which nothing can check is a mere guess."""


class Population(NamedTuple):
    """Each group's normal distribution over the logits of being right, given each true class.

    `mean` is (groups, D) and `covariance` (groups, D, D). Class k of question q is at
    `offsets[q] + k`, so with two classes these are logit sensitivity and logit specificity.
    """

    mean: Floats
    covariance: Floats
    offsets: list[int]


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
class LabelModel(ABC):
    """A model of how workers' labels depend on each item's true class.

    Args:
        tolerance: The fit has converged when one update moves the square roots of workers'
            rates and of the class shares by less than this, on average.
        max_iterations: When to give up, with a warning.

    Attributes:
        items_, workers_, confusion_: The results, as the type of frame that `fit` was given.
        probabilities_: For each question, (items, classes).
        convergence_: Whether the fit converged, and how quickly.
    """

    name: ClassVar[str]
    _levels: ClassVar[int] = 1
    """How many levels of difficulty an item can have."""
    _uses_features: ClassVar[bool] = False
    _frame_like = None

    tolerance: float = 1e-4
    max_iterations: int = 500

    def __post_init__(self) -> None:
        if self.max_iterations < 1 or not self.tolerance > 0:
            raise InputError(
                "`max_iterations` and `tolerance` must be above zero.", "Raise the one that is not."
            )

    def fit(
        self,
        labels: Frame,
        gold: Frame | None = None,
        *,
        groups: Frame | None = None,
        items: Frame | None = None,
        positive: Positive | None = None,
        classes: Classes | None = None,
        repeats: Repeats = "all",
        start: "LabelModel | None" = None,
    ) -> Self:
        """Learn each item's class and each worker's rates.

        Args:
            labels: Columns `item` (or `task`), `worker`, `label` and perhaps `question`.
            gold: Trusted answers, with columns `item`, `label` and perhaps `question`.
            groups: Columns `worker` and `group`.
            items: For `AutoLabels`, a column `item` and others of numbers or text. Items that
                nobody labelled are scored from these alone.
            positive: The positive class, where two classes' names do not make it obvious.
            classes: Classes to allow for even if nobody gave them; a list, or one by question.
            repeats: Whether a worker's repeated answers `all` count, or `share` one vote.
            start: An earlier fit. Its items that `labels` does not name stay on as the
                workers' history, and fitting begins where it ended.
        """
        table = build_table(
            labels,
            gold=gold,
            groups=groups,
            items=items,
            positive=positive,
            classes=classes,
            repeats=repeats,
            earlier=None if start is None else start.table_,
        )
        return self.fit_table(table, start).with_frames_like(labels)

    def partial_fit(
        self,
        labels: Frame,
        gold: Frame | None = None,
        *,
        groups: Frame | None = None,
        repeats: Repeats = "all",
    ) -> Self:
        """Add more labels to those already seen, and go on from the last fit.

        This is meant for frequent small additions, each of which carries the fit further, so
        it stops at ten times the tolerance.
        """
        if not hasattr(self, "table_"):
            return self.fit(labels, gold, groups=groups, repeats=repeats)
        table = build_table(
            labels, gold=gold, groups=groups, repeats=repeats, earlier=self.table_, adding=True
        )
        tolerance, self.tolerance = self.tolerance, 10 * self.tolerance
        try:
            return self.fit_table(table, self).with_frames_like(labels)
        finally:
            self.tolerance = tolerance

    def fit_predict(self, labels: Frame, gold: Frame | None = None, **options: Any) -> Frame:
        """Fit, and return each item's label: with pandas, as a Series indexed by item."""
        return self.fit(labels, gold, **options)._prediction(probabilities=False)

    def fit_predict_proba(self, labels: Frame, gold: Frame | None = None, **options: Any) -> Frame:
        """Fit, and return each item's probabilities, with a column for each class."""
        return self.fit(labels, gold, **options)._prediction(probabilities=True)

    def predict(
        self, labels: Frame, *, groups: Frame | None = None, items: Frame | None = None
    ) -> Frame:
        """Merge new labels by the fitted rates. An unknown worker is a newcomer to their group."""
        return self._applied(labels, groups, items)._prediction(probabilities=False)

    def predict_proba(
        self, labels: Frame, *, groups: Frame | None = None, items: Frame | None = None
    ) -> Frame:
        """Like `predict`, with a column of probabilities for each class."""
        return self._applied(labels, groups, items)._prediction(probabilities=True)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The settings that the model was made with."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def set_params(self, **settings: Any) -> Self:
        """Change settings for the next fit."""
        vars(self).update(vars(type(self)(**self.get_params() | settings)))
        return self

    @property
    def items_(self) -> Frame:
        return self.as_input_frame(self.item_table())

    @property
    def workers_(self) -> Frame:
        return self.as_input_frame(self.worker_table())

    @property
    def confusion_(self) -> Frame:
        return self.as_input_frame(self.confusion_table())

    @property
    def class_shares_(self) -> list[Floats]:
        """For each question, the (classes,) share of items in each class."""
        return [np.einsum("ik->k", each) / len(each) for each in self.probabilities_]

    @property
    def population_(self) -> Population | None:
        """The distribution that workers were drawn from, for models that learn one."""
        if not hasattr(self, "table_"):
            raise NotFittedError.of(self)
        return None

    def __repr__(self) -> str:
        defaults = type(self)().get_params()
        changed = [f"{k}={v!r}" for k, v in self.get_params().items() if v != defaults[k]]
        return f"{type(self).__name__}({', '.join(changed)})"

    def _repr_html_(self) -> str:
        title = f"{type(self).__name__}, {'fitted' if hasattr(self, 'table_') else 'not fitted'}"
        return Preview(title, [(k, repr(v)) for k, v in self.get_params().items()]).html()

    if not TYPE_CHECKING:  # mypy would let any misspelt attribute pass.

        def __getattr__(self, name: str) -> Any:
            if name.endswith("_") and not name.startswith("_") and "table_" not in vars(self):
                raise NotFittedError.of(self)
            return object.__getattribute__(self, name)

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

    # Fitting. From here on, nothing is part of the public interface.

    def fit_table(self, table: LabelTable, start: "LabelModel | None" = None) -> Self:
        """Fit a validated table, which extends `start`'s if there is one."""
        self._check_features(table)
        if not self.refit(table, start).convergence_.converged:
            warn(
                f"The fit had not converged after {self.convergence_.iterations} iterations, so "
                "its results may still move. Allow more with `--max-iterations`, or add gold."
            )
        return self

    def refit(self, table: LabelTable, start: "LabelModel | None") -> Self:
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
        """Take up fitted parameters, and work out the items' probabilities unless given."""
        self.table_, self.parameters_, self.convergence_ = table, parameters, convergence
        self.record_: dict[str, Any] = {}
        """Whatever else the fit learned or decided, as plain JSON."""
        self._derived: dict[str, Any] = {}
        self.probabilities_: list[Floats] = probabilities or [
            self._class_probabilities(q) for q in range(len(table.questions))
        ]

    def _fit_parameters(self, table: LabelTable, start: Parameters | None) -> Fitted:
        """Fit by EM, beginning from the vote unless there is a `start`."""
        blocks = list(map(self._blocks, table.questions))
        with progress("Fitting") as advance:

            def update(parameters: Parameters) -> Parameters:
                counts = [
                    mixture.expected_counts(part, *self._log_terms(table, parameters, q))
                    for q, part in enumerate(blocks)
                ]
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

    def _m_step(
        self, table: LabelTable, counts: list[ExpectedCounts], last: Parameters | None
    ) -> Parameters:
        newcomers = ((0, len(table.groups)), (0, 0), (0, 0), (0, 0))
        counts = [each._replace(labels=np.pad(each.labels, newcomers)) for each in counts]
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
        return mixture.count_labels(self._blocks(question), shares[:, :, None]).spread(self._levels)

    def _undo_label_switching(self) -> Parameters | None:
        """A new start, if gold shows that the fit has found the classes but swapped their names."""
        orders = [self._true_order(q) for q in range(len(self.table_.questions))]
        if all(order is None for order in orders):
            return None
        counts = []
        for q, question in enumerate(self.table_.questions):
            states, free = self._posterior(q), question.gold == NO_GOLD
            if orders[q] is not None:
                states[free] = states[free][:, orders[q]]
            counts.append(mixture.count_labels(self._blocks(question), states))
        return self._m_step(self.table_, counts, None)

    def _true_order(self, q: int) -> Ints | None:
        question = self.table_.questions[q]
        if (question.gold != NO_GOLD).sum() < label_switching.FEWEST_GOLD:
            return None
        blind = self._blocks(replace(question, gold=np.full_like(question.gold, NO_GOLD)))
        terms, read = self._log_terms(self.table_, self.parameters_, q), question.n_labels > 0
        guesses = mixture.class_posteriors(blind, *terms)
        return label_switching.true_order(guesses[read], question.gold[read])

    def _class_probabilities(self, q: int) -> Floats:
        """Return the (items, classes) probabilities to report."""
        blocks = self._blocks(self.table_.questions[q])
        return mixture.class_posteriors(blocks, *self._log_terms(self.table_, self.parameters_, q))

    def _posterior(self, q: int) -> Floats:
        blocks = self._blocks(self.table_.questions[q])
        return mixture.posteriors(blocks, *self._log_terms(self.table_, self.parameters_, q))

    def _blocks(self, question: QuestionLabels) -> list[Block]:
        states, votes = len(question.classes) * self._levels, question.copies_merged.counts.data
        return mixture.split(question.counts, question.gold, states, votes)

    def _log_terms(
        self, table: LabelTable, parameters: Parameters, q: int
    ) -> tuple[Floats, Floats]:
        """The log likelihood of each worker's labels, and the log prior of each item's states."""
        likelihood = self._log_likelihood(table, parameters, q)[: len(table.workers)]
        prior, shift = self._log_shares(parameters, q), table.questions[q].prior_shift
        return likelihood, prior if shift is None else prior + shift[:, :, None]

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
        applied, table = copy.copy(self), table.with_copy_sets(self.table_.copy_sets)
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
        states = self._posterior(q) + 1e-300
        states *= (self.probabilities_[q] / np.einsum("ikm->ik", states))[:, :, None]
        answers = softmax(self._log_likelihood(self.table_, self.parameters_, q), axis=1)
        prior = np.exp(self._log_shares(self.parameters_, q))
        return Forecast(states, prior / prior.sum(), answers.transpose(0, 2, 3, 1))

    def item_table(self, chosen: Sequence[Ints] | None = None) -> pl.DataFrame:
        """The items, with the likeliest class as each one's label unless others are `chosen`."""
        chosen = chosen or list(map(likeliest, self.probabilities_))
        return stacked(
            output_tables.items(question, self.probabilities_[q], chosen[q], self._difficulty(q))
            for q, question in enumerate(self.table_.questions)
        )

    def worker_table(self) -> pl.DataFrame:
        """Each worker's rates on each question, and the first of any set of copies they are in."""
        parts = zip(self.table_.questions, self._rates(), self.class_shares_, strict=True)
        rates = stacked(output_tables.workers(self.table_, *part) for part in parts)
        first = {worker: each[0] for each in self.table_.copies for worker in each}
        copies = pl.col("worker").replace_strict(first, default=None, return_dtype=pl.String)
        return rates.with_columns(copies=copies)

    def confusion_table(self) -> pl.DataFrame:
        """Each worker's confusion matrix on each question."""
        parts = zip(self.table_.questions, self._rates(), strict=True)
        return stacked(output_tables.confusion(self.table_, *part) for part in parts)

    def with_frames_like(self, frame: Frame) -> Self:
        """Give results back as the same type of frame as this one."""
        self._frame_like = blank_like(frame)
        return self

    def as_input_frame(self, result: pl.DataFrame) -> Frame:
        """Return a result as the type of frame, with the types of id, that the model was given."""
        return like(self.table_.with_input_types(result), self._frame_like)

    def _difficulty(self, q: int) -> Floats | None:
        return None

    def _rates(self) -> list[WorkerRates]:
        workers, questions = len(self.table_.workers), range(len(self.table_.questions))
        rates = self._once("rates", lambda: list(map(self._estimate_rates, questions)))
        return [WorkerRates(*(array[:workers] for array in each)) for each in rates]

    def _applied(self, labels: Frame, groups: Frame | None, items: Frame | None) -> Self:
        table = build_table(labels, groups=groups, items=items, earlier=self.table_)
        return self.apply_table(table).with_frames_like(labels)

    def _prediction(self, *, probabilities: bool) -> Frame:
        items = self.table_.with_input_types(self.item_table())
        keys = ["item", "question"] if self.table_.questions[0].name else ["item"]
        if not probabilities:
            return indexed(items.select(*keys, "label"), self._frame_like, keys)
        columns = [name for name in items.columns if name.startswith("p_")]
        classes = pl.DataFrame({"label": [name[2:] for name in columns]})
        names = self.table_.with_input_types(classes)["label"].to_list()
        return indexed(items.select(*keys, *columns), self._frame_like, keys, names)

    def _once(self, name: str, derive: Callable[[], Derived]) -> Derived:
        """Work something out from the present fit, on first use."""
        if name not in self._derived:
            self._derived[name] = derive()
        derived: Derived = self._derived[name]
        return derived


def check_prior(prior: tuple[float, float]) -> tuple[float, float]:
    """Return a Beta prior as a pair of positive numbers."""
    if np.shape(prior) != (2,) or not all(0 < count < np.inf for count in prior):
        raise InputError(f"The prior is {prior!r}.", "Give two positive numbers, such as (4, 1).")
    return float(prior[0]), float(prior[1])
