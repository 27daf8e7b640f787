"""The interface that every label model offers: frames in, frames out."""

import copy
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, ClassVar, Self

import numpy as np
import polars as pl

from crowdtally.data.frames import Frame, blank_like, indexed, like
from crowdtally.errors import InputError
from crowdtally.labels.classes import Positive
from crowdtally.labels.inputs import Classes, Repeats, build_table, item_features
from crowdtally.labels.models import results
from crowdtally.labels.models.loop import FittingLoop
from crowdtally.labels.models.results import Population, Rates
from crowdtally.labels.table import LabelTable
from crowdtally.maths.arrays import Floats, Ints
from crowdtally.notices import warn


@dataclass(kw_only=True, eq=False)
class LabelModel(FittingLoop):
    """A model of how workers' labels depend on each item's true class.

    Args:
        tolerance: The fit has converged when one update moves the square roots of workers'
            rates and of the class shares by less than this, on average.
        max_iterations: When to give up, with a warning.

    Attributes:
        items_, workers_, confusion_: The results, as the kind of frame that `fit` was given.
        probabilities_: For each question, (items, classes).
        convergence_: Whether the fit converged, and how quickly.
    """

    name: ClassVar[str]
    _kind = None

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
        features = None if items is None else item_features(items)
        table = build_table(
            labels,
            gold=gold,
            groups=groups,
            items=features,
            positive=positive,
            classes=classes,
            repeats=repeats,
            earlier=None if start is None else start.table_,
        )
        return self.fit_table(table, start, features).answering_like(labels)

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
            return self.fit_table(table, self).answering_like(labels)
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
        return self.given_back(self.item_table())

    @property
    def workers_(self) -> Frame:
        return self.given_back(self.worker_table())

    @property
    def confusion_(self) -> Frame:
        return self.given_back(self.confusion_table())

    @property
    def class_shares_(self) -> list[Floats]:
        """For each question, the (classes,) share of items in each class."""
        return [np.einsum("ik->k", each) / len(each) for each in self.probabilities_]

    @property
    def population_(self) -> Population | None:
        """The distribution that workers were drawn from, for models that learn one."""
        return None

    # What follows serves the rest of crowdtally, and is not part of the public interface.

    def fit_table(
        self,
        table: LabelTable,
        start: "LabelModel | None" = None,
        items: pl.DataFrame | None = None,
    ) -> Self:
        """Fit a validated table, which extends `start`'s if there is one."""
        self._refuse_features(items)
        if not self.refit(table, start).convergence_.converged:
            warn(
                f"The fit had not converged after {self.convergence_.iterations} iterations, so "
                "its results may still move. Allow more with `--max-iterations`, or add gold."
            )
        return self

    def apply_table(self, table: LabelTable, items: pl.DataFrame | None = None) -> Self:
        """Return a copy that scores `table`, which extends the fitted one, without learning."""
        self._refuse_features(items)
        if table.layout != self.table_.layout:
            raise InputError(
                "The new labels have a question or a class that the model was not fitted on.",
                "Fit again with this model as the start (`--start`).",
                source="labels",
            )
        applied, table = copy.copy(self), table.with_voices(self.table_.voices)
        applied.restore(table, self._aligned(table), self.convergence_)
        applied.record_ = self.record_
        return applied

    def answering_like(self, frame: Frame) -> Self:
        """Give results back as the same kind of frame as this one."""
        self._kind = blank_like(frame)
        return self

    def given_back(self, result: pl.DataFrame) -> Frame:
        """Return a result as the kind of frame, with the kinds of id, that the model was given."""
        return like(self.table_.in_kind(result), self._kind)

    def item_table(self, chosen: Sequence[Ints] | None = None) -> pl.DataFrame:
        """The items, with the likeliest class as each one's label unless others are `chosen`."""
        chosen = chosen or [results.likeliest(each) for each in self.probabilities_]
        return results.stacked(
            [
                results.item_table(question, self.probabilities_[q], chosen[q], self._difficulty(q))
                for q, question in enumerate(self.table_.questions)
            ]
        )

    def worker_table(self) -> pl.DataFrame:
        """Each worker's rates on each question, and the first of any set of copies they are in."""
        parts = zip(self.table_.questions, self._rates(), self.class_shares_, strict=True)
        rates = results.stacked([results.worker_table(self.table_, *part) for part in parts])
        first = {worker: each[0] for each in self.table_.copies for worker in each}
        copies = pl.col("worker").replace_strict(first, default=None, return_dtype=pl.String)
        return rates.with_columns(copies=copies)

    def confusion_table(self) -> pl.DataFrame:
        """Each worker's confusion matrix on each question."""
        parts = zip(self.table_.questions, self._rates(), strict=True)
        return results.stacked([results.confusion_table(self.table_, *part) for part in parts])

    @abstractmethod
    def _describe(self) -> list[Rates]:
        """Return the fitted rates on each question, newcomers included."""

    def _difficulty(self, q: int) -> Floats | None:
        return None

    def _rates(self) -> list[Rates]:
        workers, described = len(self.table_.workers), self._once("rates", self._describe)
        return [Rates(*(array[:workers] for array in each)) for each in described]

    def _refuse_features(self, items: pl.DataFrame | None) -> None:
        if items is not None:
            raise InputError(
                f"The model {self.name!r} does not use item features.", "Use `--model auto`."
            )

    def _applied(self, labels: Frame, groups: Frame | None, items: Frame | None) -> Self:
        features = None if items is None else item_features(items)
        table = build_table(labels, groups=groups, items=features, earlier=self.table_)
        return self.apply_table(table, features).answering_like(labels)

    def _prediction(self, *, probabilities: bool) -> Frame:
        items = self.table_.in_kind(self.item_table())
        keys = ["item", "question"] if self.table_.questions[0].name else ["item"]
        if not probabilities:
            return indexed(items.select(*keys, "label"), self._kind, keys)
        columns = [name for name in items.columns if name.startswith("p_")]
        classes = self.table_.in_kind(pl.DataFrame({"label": [name[2:] for name in columns]}))
        return indexed(items.select(*keys, *columns), self._kind, keys, classes["label"].to_list())
