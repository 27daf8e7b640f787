"""What every span model is given, and what it gives back."""

from abc import ABC, abstractmethod
from typing import ClassVar, Self

import numpy as np
import polars as pl

from crowdtally.data.documents import Span
from crowdtally.errors import Fittable
from crowdtally.spans.table import EXACT, SpanTable

CONSENSUS = pl.Schema(
    dict.fromkeys((*EXACT, "first", "after", "votes"), int) | {"probability": float, "chosen": bool}
)


class SpanModel(Fittable, ABC):
    """Merges the readings in a `SpanTable`.

    Attributes:
        consensus_: After `fit`, every plausible span in the table's codes, with the columns of
            `CONSENSUS`. Those that make up the merged corpus are `chosen`.
        converged_, iterations_: Whether the fit settled, and after how many steps.
    """

    name: ClassVar[str]
    uses_gold: ClassVar[bool]
    consensus_: pl.DataFrame

    def fit(self, table: SpanTable) -> Self:
        """Find the consensus."""
        self.converged_ = True
        self.iterations_ = 0
        self.consensus_ = self._merge(table).select(*CONSENSUS).cast(CONSENSUS).sort(EXACT)
        return self

    @abstractmethod
    def settings(self) -> dict[str, float]:
        """The numbers that decided which spans were chosen."""

    @abstractmethod
    def candidates(self) -> pl.DataFrame:
        """The rows of the consensus that a tagger should learn from, each by its probability."""

    @abstractmethod
    def _merge(self, table: SpanTable) -> pl.DataFrame:
        """Return the consensus, in any order."""


def spans_by_doc(table: SpanTable, consensus: pl.DataFrame) -> dict[str, list[Span]]:
    """Spell out the chosen spans of every document."""
    spans: dict[str, list[Span]] = {doc: [] for doc in table.docs}
    chosen = consensus.filter("chosen").select(*EXACT, "probability")
    for doc, start, end, label, p in chosen.rows():
        spans[table.docs[doc]].append(Span(start, end, table.labels[label], probability=p))
    return spans


def span_rows(table: SpanTable, spans: pl.DataFrame) -> pl.DataFrame:
    """Spell rows of a consensus as spans.csv has them."""
    texts = table.text.texts
    places = spans.select("doc", "start", "end").rows()
    quoted = [texts[doc][start:end] if texts else None for doc, start, end in places]
    return spans.select(
        doc=pl.Series(table.docs, dtype=pl.String).gather(spans["doc"]),
        start="start",
        end="end",
        label=pl.Series(table.labels, dtype=pl.String).gather(spans["label"]),
        text=pl.Series(quoted, dtype=pl.String),
        probability=pl.col("probability").round(6),
        votes="votes",
        readers=table.readers[spans["doc"].to_numpy()].astype(np.int64),
    )
