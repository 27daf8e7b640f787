"""What every label model shares: the interface, with frames in and frames out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from typing import Any, NamedTuple, Self

import numpy as np
import polars as pl

from crowdtally.data.frames import Frame, as_text, blank_like, indexed, like
from crowdtally.data.model_limits import MAX_CONFUSION_CELLS
from crowdtally.errors import InputError, NotFittedError
from crowdtally.labels.classes import Positive
from crowdtally.labels.columns import named_columns
from crowdtally.labels.inputs import Classes, Repeats, build_table
from crowdtally.labels.models import output_tables
from crowdtally.labels.models.em import MixtureModel
from crowdtally.labels.models.output_tables import WorkerRates, likeliest, stacked
from crowdtally.maths.arrays import Floats, Ints
from crowdtally.reports.notebook import Preview


class Population(NamedTuple):
    """Each group's normal distribution over the logits of being right, given each true class.

    `mean` is (groups, D) and `covariance` (groups, D, D). Class k of question q is at
    `offsets[q] + k`, so with two classes these are logit sensitivity and logit specificity.
    """

    mean: Floats
    covariance: Floats
    offsets: list[int]


@dataclass(kw_only=True, eq=False, repr=False)
class LabelModel(MixtureModel):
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

    _frame_like = None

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
            named_ticks=self.name == "ticks",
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
        applied = self._applied(labels, groups, items)
        chosen = list(map(likeliest, applied.probabilities_, self.class_shares_))
        return applied._prediction(probabilities=False, chosen=chosen)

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

    # From here on, nothing is part of the public interface.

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
        return stacked(self.confusion_tables(MAX_CONFUSION_CELLS))

    def confusion_tables(self, most: int) -> Iterator[pl.DataFrame]:
        """The same, a question at a time. Past `most` rows, one of many classes is abridged."""
        for q, rates in enumerate(self._rates()):
            question = self.table_.questions[q]
            whole = len(self.table_.workers) * len(question.classes) ** 2 <= most
            found = self._confusion(q, rates, whole)
            yield output_tables.confusion(self.table_, question, rates, found)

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
        workers = len(self.table_.workers)
        questions = range(len(self.table_.questions))
        rates = self._once("rates", lambda: list(map(self._estimate_rates, questions)))
        return [WorkerRates(*(array[:workers] for array in each)) for each in rates]

    def _applied(self, labels: Frame, groups: Frame | None, items: Frame | None) -> Self:
        # Of the fit's items, only those named again matter: they keep their priors and candidates.
        named = as_text(
            named_columns(labels, "labels", "item", "worker", "label")["item"]
        ).implode()
        again = [np.flatnonzero(q.items.is_in(named).to_numpy()) for q in self.table_.questions]
        earlier = self.table_.take(dict(enumerate(again)))
        table = build_table(labels, groups=groups, items=items, earlier=earlier)
        return self.apply_table(table).with_frames_like(labels)

    def _prediction(self, *, probabilities: bool, chosen: Sequence[Ints] | None = None) -> Frame:
        items = self.table_.with_input_types(self.item_table(chosen))
        keys = ["item", "question"] if self.table_.questions[0].name else ["item"]
        if not probabilities:
            return indexed(items.select(*keys, "label"), self._frame_like, keys)
        columns = [name for name in items.columns if name.startswith("p_")]
        classes = pl.DataFrame({"label": [name[2:] for name in columns]})
        names = self.table_.with_input_types(classes)["label"].to_list()
        return indexed(items.select(*keys, *columns), self._frame_like, keys, names)


def check_prior(prior: tuple[float, float]) -> tuple[float, float]:
    """Return a Beta prior as a pair of positive numbers."""
    if np.shape(prior) != (2,) or not all(0 < count < np.inf for count in prior):
        raise InputError(f"The prior is {prior!r}.", "Give two positive numbers, such as (4, 1).")
    return float(prior[0]), float(prior[1])
