"""The validated table of who said what about which item."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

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
        earlier: (items,) true for items that are here only as an earlier fit's history.
        leaning: (items, classes), what each item's features add to the log prior, or None.
        voices: (workers,) a number that workers who copy each other share, or None if none do.
    """

    name: str
    classes: tuple[str, ...]
    positive: int | None
    items: pl.Series
    counts: sparse.csr_array
    gold: NDArray[np.int32]
    earlier: NDArray[np.bool_]
    leaning: NDArray[Any] | None = None
    voices: NDArray[Any] | None = None

    @property
    def counted(self) -> "QuestionLabels":
        """The question as a model counts it: workers of one voice share a vote on each item."""
        return self if self.voices is None else self._one_vote_a_voice

    @cached_property
    def _one_vote_a_voice(self) -> "QuestionLabels":
        assert self.voices is not None
        return replace(self, counts=self.shared_votes(self.voices, plurality=True), voices=None)

    def shared_votes(self, voices: NDArray[Any], *, plurality: bool = False) -> sparse.csr_array:
        """`counts`, scaled so that a voice of several workers has at most one vote on an item.

        With `plurality` all of it goes to the voice's commonest label. An average of its labels
        would vary less than one worker's do, and hide how items differ in difficulty.
        """
        labels, data, classes = self.counts.tocoo(), self.counts.data.copy(), len(self.classes)
        voice = voices[labels.col // classes]
        shared = np.flatnonzero(np.bincount(voices)[voice] > 1)
        keys = labels.row[shared].astype(np.int64) * len(voices) + voice[shared]
        cells, cell = np.unique(keys, return_inverse=True)
        if plurality:
            label, votes = labels.col[shared] % classes, np.zeros((len(cells), classes))
            np.add.at(votes, (cell, label), data[shared])
            data[shared] *= votes[cell, label] == votes.max(axis=1, initial=0)[cell]
        data[shared] /= np.maximum(np.bincount(cell, data[shared]), 1)[cell]
        return sparse.csr_array((data, self.counts.indices, self.counts.indptr), self.counts.shape)

    @cached_property
    def votes(self) -> NDArray[np.float64]:
        """(items, classes): how often each item got each label."""
        size = len(self.classes)
        one_hot = np.tile(np.eye(size), (self.counts.shape[1] // size, 1))
        # Column-major, so that NumPy's reductions over classes run along contiguous memory.
        return np.asfortranarray(self.counts @ one_hot)

    @cached_property
    def readings(self) -> NDArray[np.float64]:
        """(items,): how many labels each item has."""
        return self.votes @ np.ones(len(self.classes))

    @cached_property
    def answers(self) -> NDArray[np.float64]:
        """(workers, classes): how often each worker gave each label."""
        return np.asarray(self.counts.sum(axis=0)).reshape(-1, len(self.classes))

    @cached_property
    def lone(self) -> NDArray[np.bool_]:
        """(items,): true where one label is all there is, so that nothing can check it."""
        unchecked: NDArray[np.bool_] = self.gold == NO_GOLD
        return unchecked & (self.readings > 0) & (self.readings < 1.5)

    @cached_property
    def vote_shares(self) -> NDArray[np.float64]:
        """(items, classes): each item's votes as shares; its gold if it has any; else zeros."""
        shares = self.votes / np.maximum(self.readings, 1e-300)[:, None]
        known = np.flatnonzero(self.gold != NO_GOLD)
        shares[known] = np.eye(len(self.classes))[self.gold[known]]
        return shares


@dataclass(frozen=True)
class LabelTable:
    """Labels with their ids turned into codes. `crowdtally.data.label_intake` builds one.

    Attributes:
        workers: The ids of the workers, as text.
        groups: The names of the groups; `NO_GROUP` holds workers who were given none.
        worker_groups: (workers,) each worker's index in `groups`.
        questions: The labels, question by question.
        repeated: How many labels came from a worker who had already answered that item.
        empty: How many rows had no label and were left out.
        dtypes: The input columns that held numbers or booleans, to give back in kind.
        only_added: Whether it is an earlier table with more labels: none replaced, and no new gold.
    """

    workers: pl.Series = field(default_factory=lambda: pl.Series(dtype=pl.String))
    groups: tuple[str, ...] = ()
    worker_groups: NDArray[np.int32] = field(default_factory=lambda: np.zeros(0, np.int32))
    questions: tuple[QuestionLabels, ...] = ()
    repeated: int = 0
    empty: int = 0
    dtypes: Mapping[str, pl.DataType] = field(default_factory=dict)
    only_added: bool = False

    @property
    def offsets(self) -> list[int]:
        """Where each question's classes start, and the last ones end, when laid side by side."""
        return [0, *np.cumsum([len(q.classes) for q in self.questions]).tolist()]

    @property
    def layout(self) -> Sequence[object]:
        """What two tables must share for one's fitted parameters to suit the other."""
        return [(question.name, question.classes) for question in self.questions]

    @property
    def voices(self) -> NDArray[Any]:
        """(workers,) for each worker, the first of those who copy each other, or themselves."""
        known = self.questions[0].voices
        return np.arange(len(self.workers)) if known is None else known

    @property
    def copies(self) -> list[list[str]]:
        """Each set of workers who copy each other."""
        shared = np.flatnonzero(np.bincount(self.voices) > 1)
        return [self.workers.filter(self.voices == voice).to_list() for voice in shared]

    def with_voices(self, voices: NDArray[Any]) -> "LabelTable":
        """Say who copies whom. Workers past the end of `voices` copy nobody."""
        alone = np.arange(len(self.workers))
        voices = np.concatenate([voices, alone[len(voices) :]])
        known = None if (voices == alone).all() else voices
        if known is None and self.questions[0].voices is None:
            return self
        return replace(self, questions=tuple(replace(q, voices=known) for q in self.questions))

    def in_kind(self, result: pl.DataFrame) -> pl.DataFrame:
        """Give a result's ids and labels the types that they came in, where all of them fit."""
        sources = {"true": "label", "given": "label"}
        for name in ("item", "worker", "question", "label", "true", "given"):
            dtype = self.dtypes.get(sources.get(name, name))
            if dtype is None or name not in result.columns:
                continue
            text = result[name]
            cast = text == "true" if dtype == pl.Boolean else text.cast(dtype, strict=False)
            if cast.cast(pl.String).str.strip_suffix(".0").equals(text.cast(pl.String)):
                result = result.with_columns(cast)
        return result
