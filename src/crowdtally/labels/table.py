"""The validated table of who said what about which item."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import polars as pl
from scipy import sparse

from crowdtally.data.codes import Codes, encode, locate
from crowdtally.data.frames import as_text
from crowdtally.data.model_limits import MANY_CLASSES
from crowdtally.data.ticks import NONE_OF_THESE
from crowdtally.maths import mixture
from crowdtally.maths.arrays import Bools, Floats, Ints
from crowdtally.maths.label_switching import FEWEST_GOLD
from crowdtally.maths.shared_votes import shared_votes
from crowdtally.maths.shortlists import Shortlists

NO_GOLD = -1
NO_GROUP = ""
KEPT_DTYPES: tuple[pl.DataType, ...] = (
    *(pl.Int8(), pl.Int16(), pl.Int32(), pl.Int64()),
    *(pl.UInt8(), pl.UInt16(), pl.UInt32(), pl.UInt64()),
    *(pl.Float32(), pl.Float64(), pl.Boolean()),
)
"""Ids and labels that come in as one of these go out as it too."""


@dataclass(frozen=True)
class QuestionLabels:
    """Everything that workers answered to one question.

    Attributes:
        name: Empty where the input had no questions.
        classes: The possible answers, two or more.
        positive: The index of the positive class where there are two, or None.
        items: The ids of the items, as text.
        counts: Sparse (items, workers * classes): how often each worker gave each label.
        gold: (items,) the trusted class, or `NO_GOLD`.
        history: (items,) true for items that are here only as an earlier fit's history.
        prior_shift: (items, classes), what each item's features add to the log prior, or None.
        copy_sets: (workers,) a number shared by workers who copy each other; None if none do.
        is_tick: It asks whether one choice of several was ticked.
        candidates: Each item's own choices, as `read_candidates` gives them, or None. The classes
            are then their ranks, and none of them.
        model_weights: (workers,) each model's say, from 1 up, in the one vote that the models
            share, and 0 for people; None if the models do not share one.
    """

    name: str
    classes: tuple[str, ...]
    positive: int | None
    items: pl.Series
    counts: sparse.csr_array
    gold: Codes
    history: Bools
    prior_shift: Floats | None = None
    copy_sets: Ints | None = None
    is_tick: bool = False
    candidates: pl.DataFrame | None = None
    model_weights: Floats | None = None

    @classmethod
    def empty(cls, name: str) -> "QuestionLabels":
        """A question with no classes, items or workers yet."""
        items = pl.Series(dtype=pl.String)
        counts = sparse.csr_array((0, 0))
        return cls(name, (), None, items, counts, np.zeros(0, np.int32), np.zeros(0, bool))

    @property
    def where(self) -> str:
        """The words that place a message on this question, if it has a name."""
        return f" on {self.name!r}" if self.name else ""

    @property
    def none(self) -> int:
        """Among candidates, the class that is none of them."""
        return self.classes.index(NONE_OF_THESE)

    @property
    def has_many_classes(self) -> bool:
        """Whether a fit weighs only the `shortlists`. Candidates are a shortlist already."""
        return len(self.classes) > MANY_CLASSES and self.candidates is None

    def blocks(self, levels: int, *, single: bool = False) -> list[mixture.Block]:
        """The labels as a model with so many levels of difficulty goes through them."""
        if (key := (levels, single)) not in self._blocks:
            states, votes = len(self.classes) * levels, self.copies_merged.counts.data
            self._blocks[key] = mixture.split(self.rated, self.gold, states, votes, single=single)
        return self._blocks[key]

    @cached_property
    def _blocks(self) -> dict[tuple[int, bool], list[mixture.Block]]:
        return {}

    def take(self, rows: Ints) -> "QuestionLabels":
        """The same question, with only these items."""
        items, offered = self.items.gather(rows), self.candidates
        return replace(
            self,
            items=items,
            counts=self.counts[rows],
            gold=self.gold[rows],
            history=self.history[rows],
            prior_shift=None if self.prior_shift is None else self.prior_shift[rows],
            candidates=None
            if offered is None
            else offered.filter(pl.col("item").is_in(items.implode())),
        )

    @cached_property
    def shortlists(self) -> Shortlists:
        """For each item, the few classes that its readers gave."""
        return Shortlists(self.rated, self.gold, len(self.classes), self.copies_merged.counts.data)

    @cached_property
    def concepts(self) -> Codes:
        """Among candidates, (items, classes): each one's concept, from 1, or else 0."""
        assert self.candidates is not None
        rows = locate(self.candidates["item"], self.items)
        ranks = np.delete(np.arange(len(self.classes)), self.none)
        columns = ranks[self.candidates["rank"].to_numpy() - 1]
        codes = np.zeros((len(self.items), len(self.classes)), np.int32)
        codes[rows, columns] = encode(self.candidates["concept"]).codes + 1
        return codes

    @property
    def copies_merged(self) -> "QuestionLabels":
        """The labels as a model counts them: each of the `voices` has one vote on each item."""
        counted_in_full = self.copy_sets is None and self.model_weights is None
        return self if counted_in_full else self._copies_merged

    @cached_property
    def _copies_merged(self) -> "QuestionLabels":
        counts = self.one_vote_per_set(self.voices, plurality=True)
        return replace(self, counts=counts, copy_sets=None, model_weights=None)

    @cached_property
    def rated(self) -> sparse.csr_array:
        """The `counts` from which workers' rates are learned.

        Models that only each other could check count as their one vote, which teaches nothing.
        """
        if self.model_weights is None:
            return self.counts
        merged, counts = self.copies_merged, self.counts.copy()
        unchecked = np.repeat(merged.single_label, np.diff(counts.indptr))
        counts.data[unchecked] = merged.counts.data[unchecked]
        return counts

    @cached_property
    def voices(self) -> Ints:
        """(workers,) a number shared by a set of copies, or by all the models and their copies."""
        sets = np.arange(len(self.worker_votes)) if self.copy_sets is None else self.copy_sets
        if self.model_weights is None:
            return sets
        models = sets[self.model_weights > 0]
        return np.where(np.isin(sets, models), models.min(), sets)

    def voice_of(self, worker: int) -> Bools:
        """(workers,) those who share a vote with this worker, who is among them."""
        sharing: Bools = self.voices == self.voices[worker]
        return sharing

    def one_vote_per_set(self, sets: Ints, *, plurality: bool = False) -> sparse.csr_array:
        """`counts`, scaled so that a set of several workers has at most one vote on an item."""
        say = None if self.model_weights is None else np.maximum(self.model_weights, 1)
        return shared_votes(self.counts, sets, say, plurality=plurality)

    @cached_property
    def votes(self) -> Floats:
        """(items, classes): how often each item got each label."""
        counts, size = self.counts, len(self.classes)
        given = counts.data, counts.indices % size, counts.indptr
        # Column-major, so that NumPy's reductions over classes run along contiguous memory.
        return np.asfortranarray(sparse.csr_array(given, (counts.shape[0], size)).toarray(), float)

    @cached_property
    def n_labels(self) -> Floats:
        """(items,): how many labels each item has."""
        return np.asarray(self.votes.sum(axis=1))

    @cached_property
    def worker_votes(self) -> Floats:
        """(workers, classes): how often each worker gave each label."""
        return np.asarray(self.counts.sum(axis=0)).reshape(-1, len(self.classes))

    @cached_property
    def single_label(self) -> Bools:
        """(items,): true where one label is all there is, so that nothing can check it."""
        unchecked: Bools = self.gold == NO_GOLD
        return unchecked & (self.n_labels > 0) & (self.n_labels < 1.5)

    @cached_property
    def vote_shares(self) -> Floats:
        """(items, classes): each item's votes as shares; its gold if it has any; else zeros."""
        shares = self.votes / np.maximum(self.n_labels, 1e-300)[:, None]
        known = np.flatnonzero(self.gold != NO_GOLD)
        shares[known] = np.eye(len(self.classes))[self.gold[known]]
        return shares


@dataclass(frozen=True)
class LabelTable:
    """Labels with their ids turned into codes. `inputs.build_table` builds one.

    Attributes:
        workers: The ids of the workers, as text.
        groups: The names of the groups; `NO_GROUP` holds workers who were given none.
        worker_groups: (workers,) each worker's index in `groups`.
        questions: The labels, question by question.
        repeated: How many labels came from a worker who had already answered that item.
        empty: How many rows had no label and were left out.
        dtypes: The input columns that held numbers or booleans, to give back as such.
        features: Items' numbers and text, where they were given.
        only_added: Whether it is an earlier table with more labels: none replaced, and no new gold.
        models: The ids of the workers that are models, and not people.
    """

    workers: pl.Series = field(default_factory=lambda: pl.Series(dtype=pl.String))
    groups: tuple[str, ...] = ()
    worker_groups: Codes = field(default_factory=lambda: np.zeros(0, np.int32))
    questions: tuple[QuestionLabels, ...] = ()
    repeated: int = 0
    empty: int = 0
    dtypes: Mapping[str, pl.DataType] = field(default_factory=dict)
    features: pl.DataFrame | None = None
    only_added: bool = False
    models: frozenset[str] = frozenset()

    @cached_property
    def offsets(self) -> list[int]:
        """Where each question's classes start, and the last ones end, when laid side by side."""
        return [0, *np.cumsum([len(q.classes) for q in self.questions]).tolist()]

    @cached_property
    def ticks(self) -> list[int]:
        """The questions that are choices to tick."""
        return [q for q, question in enumerate(self.questions) if question.is_tick]

    @property
    def among_candidates(self) -> QuestionLabels | None:
        """The table's one question, if each of its items has candidates of its own."""
        return next((each for each in self.questions if each.candidates is not None), None)

    @property
    def layout(self) -> Sequence[object]:
        """What two tables must share for one's fitted parameters to suit the other."""
        return [(question.name, question.classes) for question in self.questions]

    @property
    def copy_sets(self) -> Ints:
        """(workers,) for each worker, the first of those who copy each other, or themselves."""
        known = self.questions[0].copy_sets
        return np.arange(len(self.workers)) if known is None else known

    @cached_property
    def is_model(self) -> Bools:
        """(workers,) whether each is one of the `models`."""
        return self.workers.is_in(list(self.models)).to_numpy()

    @property
    def model_weights(self) -> Floats | None:
        """Each model's say in the models' one vote, which is the same on every question."""
        return self.questions[0].model_weights

    @property
    def rated_by_people(self) -> Bools:
        """(workers,) models that share a vote. Where no person read, a vote only echoes them."""
        return self.is_model & (self.model_weights is not None)

    @property
    def copies(self) -> list[list[str]]:
        """Each set of workers who copy each other."""
        shared = np.flatnonzero(np.bincount(self.copy_sets) > 1)
        return [self.workers.filter(self.copy_sets == first).to_list() for first in shared]

    @property
    def with_enough_gold(self) -> list[int]:
        """The questions whose labelled gold items could show that their classes are swapped."""
        checked = [((q.gold != NO_GOLD) & (q.n_labels > 0)).sum() for q in self.questions]
        return [q for q, count in enumerate(checked) if count >= FEWEST_GOLD]

    def without_gold(self, hidden: Collection[int]) -> "LabelTable":
        """The same labels, with no gold on the questions that have these numbers."""
        questions = (
            replace(question, gold=np.full_like(question.gold, NO_GOLD))
            if q in hidden
            else question
            for q, question in enumerate(self.questions)
        )
        return replace(self, questions=tuple(questions))

    def take(self, rows: Mapping[int, Ints]) -> "LabelTable":
        """The same table, with only these items of the questions that have these numbers."""
        questions = (
            each.take(rows[q]) if q in rows else each for q, each in enumerate(self.questions)
        )
        return replace(self, questions=tuple(questions))

    def with_copy_sets(self, copy_sets: Ints, model_weights: Floats | None = None) -> "LabelTable":
        """Say who shares a vote. Workers past the end of `copy_sets` copy nobody."""
        alone = np.arange(len(self.workers))
        copy_sets = np.concatenate([copy_sets, alone[len(copy_sets) :]])
        known = None if (copy_sets == alone).all() else copy_sets
        shared = {"copy_sets": known, "model_weights": model_weights}
        if all(new is getattr(self.questions[0], name) for name, new in shared.items()):
            return self
        questions = (
            replace(q, copy_sets=known, model_weights=model_weights) for q in self.questions
        )
        return replace(self, questions=tuple(questions))

    def with_votes_shared_as_in(self, fitted: "LabelTable") -> "LabelTable":
        """Share votes as a table does that this one extends. A new model has the least say."""
        if (weights := fitted.model_weights) is not None:
            weights = np.append(weights, self.is_model[len(weights) :])
        return self.with_copy_sets(fitted.copy_sets, weights)

    def with_input_types(self, result: pl.DataFrame) -> pl.DataFrame:
        """Give a result's ids and labels the types that they came in, where all of them fit."""
        sources = {"true": "label", "given": "label"}
        for name in ("item", "worker", "question", "label", "true", "given"):
            dtype = self.dtypes.get(sources.get(name, name))
            if dtype is None or name not in result.columns:
                continue
            text = result[name]
            cast = text == "true" if dtype == pl.Boolean else text.cast(dtype, strict=False)
            if as_text(cast).equals(text.cast(pl.String)):
                result = result.with_columns(cast)
        return result
