"""What every span model is given, and what it gives back."""

from abc import ABC, abstractmethod
from typing import ClassVar, Self

import polars as pl

from crowdtally.data.documents import Span
from crowdtally.spans.table import Marks, MarkTable

EXACT = ["doc", "start", "end", "label"]
"""The columns that two spans share when they are the same, character for character."""

SNAPPED = ["first", "after", "label"]
"""The columns that two spans share when they touch the same tokens."""

CONSENSUS = {
    **dict.fromkeys((*EXACT, "first", "after", "votes"), pl.Int64),
    "probability": pl.Float64,
    "chosen": pl.Boolean,
}


class SpanModel(ABC):
    """Merges the readings in a `MarkTable`.

    Attributes:
        consensus_: After `fit`, every plausible span in the table's codes, with the columns of
            `CONSENSUS`. Those that make up the merged corpus are `chosen`.
        converged_, iterations_: Whether the fit settled, and after how many steps.
    """

    name: ClassVar[str]
    uses_gold: ClassVar[bool]
    consensus_: pl.DataFrame
    converged_ = True
    iterations_ = 0

    def fit(self, table: MarkTable) -> Self:
        """Find the consensus."""
        columns = (pl.col(name).cast(kind) for name, kind in CONSENSUS.items())
        self.consensus_ = self._merge(table).select(columns).sort(EXACT)
        return self

    @abstractmethod
    def settings(self) -> dict[str, float]:
        """The numbers that decided which spans were chosen."""

    @abstractmethod
    def candidates(self) -> pl.DataFrame:
        """The rows of the consensus that a tagger should learn from, each by its probability."""

    @abstractmethod
    def _merge(self, table: MarkTable) -> pl.DataFrame:
        """Return the consensus, in any order."""


def spans_by_doc(table: MarkTable, consensus: pl.DataFrame) -> dict[str, list[Span]]:
    """Spell out the chosen spans of every document."""
    spans: dict[str, list[Span]] = {doc: [] for doc in table.docs}
    for doc, start, end, label, p in (
        consensus.filter("chosen").select(*EXACT, "probability").rows()
    ):
        spans[table.docs[doc]].append(Span(start, end, table.labels[label], probability=p))
    return spans


def mark_frame(table: MarkTable, marks: Marks | None = None) -> pl.DataFrame:
    """List the table's marks, or some of them, with their documents and workers."""
    marks = table.marks if marks is None else marks
    who = {"doc": table.reading_doc[marks.owner], "worker": table.reading_worker[marks.owner]}
    return pl.DataFrame(marks._asdict() | who).cast(pl.Int64)


def gold_frame(table: MarkTable) -> pl.DataFrame:
    """List the table's gold spans."""
    return pl.DataFrame(table.gold._asdict()).rename({"owner": "doc"}).cast(pl.Int64)


def exact_votes(table: MarkTable) -> pl.DataFrame:
    """List each distinct span that was marked, with its `votes`."""
    return mark_frame(table).group_by(*EXACT, "first", "after").len("votes").sort(EXACT)
