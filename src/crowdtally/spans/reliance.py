"""How far each worker leaves suggestions unchecked, and what their marks are then worth.

With some chance a worker leaves a suggested span as it is, unchecked, and with another they pass
over the text between. Otherwise they do what they would have done unaided. Both chances come from
how many fewer changes they make than in the readings that were drawn to be shown nothing.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from crowdtally.maths.arrays import Bools, Floats
from crowdtally.spans.table import SNAPPED, CodedSpans, SpanTable

_USUAL = 0.5
"""The reliance that is assumed where no reading was unaided."""
_CROWD_CHANGES = 5.0
"""How many changes that assumption is worth."""
_UNAIDED_CHANGES = 20.0
"""How many of a worker's own unaided changes the crowd's rate is worth."""
_AIDED_CHANGES = 1.0
"""How many changes the crowd's reliance is worth to a worker."""


class Changes(NamedTuple):
    """What each reading made of its suggestion, shown or not. All have shape (readings,).

    Attributes:
        marked: The suggested spans that it has too, on the same tokens and with the same label.
        added: Its marks that overlap no suggested span.
    """

    suggested: Floats
    marked: Floats
    added: Floats

    @classmethod
    def of(cls, table: SpanTable) -> "Changes":
        """Count them. A reading that drew no suggestion has none."""
        spans, marks, n = table.suggested.spans, table.marks, len(table.reading_doc)
        return cls(
            np.bincount(spans.owner, minlength=n).astype(float),
            np.bincount(spans.owner, is_among(spans, marks), n).astype(float),
            np.bincount(marks.owner, ~_overlaps(marks, spans), n).astype(float)
            * table.suggested.drawn,
        )


class Reliance(NamedTuple):
    """The chances of `keeping` a suggested span unchecked, and of `skipping` the other text."""

    keeping: Floats
    skipping: Floats

    @classmethod
    def of_workers(cls, table: SpanTable) -> "Reliance":
        """Each worker's chances when they are shown a suggestion."""
        if not table.suggested.shown.any():
            return cls(*np.zeros((2, len(table.workers))))
        suggested, marked, added = Changes.of(table)
        return cls(
            _unchecked(table, suggested - marked, suggested),
            _unchecked(table, added, suggested + 1),
        )

    @classmethod
    def of_readings(cls, table: SpanTable) -> "Reliance":
        """Each reading's chances, which are 0 if it was unaided."""
        shown = table.suggested.shown
        return cls(*(own[table.reading_worker] * shown for own in cls.of_workers(table)))

    @property
    def overall(self) -> Floats:
        """The mean of the two."""
        return (self.keeping + self.skipping) / 2


def voices(table: SpanTable) -> Floats:
    """How many unaided readings each document's readings are worth."""
    own = 1 - Reliance.of_readings(table).overall
    return np.bincount(table.reading_doc, own, len(table.docs)).astype(np.float64)


def own_votes(table: SpanTable, spans: pl.DataFrame, key: Sequence[str]) -> tuple[Floats, Floats]:
    """Weigh some spans' `votes`, and the readers of their `doc`.

    A reading that left a span as its suggestion had it, marked or not, weighs the chance that it
    checked. Any other weighs 1.

    Args:
        key: The columns that two spans share when they are the same.
    """
    keeping, skipping = Reliance.of_readings(table)
    marked, shown = (
        table.mark_frame(each).select("owner", *key).unique()
        for each in (table.marks, table.suggested.spans)
    )

    def total(chances: Floats, cast: pl.DataFrame) -> Floats:
        cast = cast.sort("owner")
        sums = (
            cast.with_columns(sum=chances[cast["owner"].to_numpy()])
            .group_by(key)
            .agg(pl.sum("sum"))
        )
        found = spans.select(key).join(sums, key, how="left", maintain_order="left")
        return found["sum"].fill_null(0).to_numpy()

    doc = spans["doc"].to_numpy()
    kept = total(keeping, marked.join(shown, marked.columns, how="semi"))
    skipped = np.bincount(table.reading_doc, skipping, len(table.docs))[doc]
    skipped = skipped - total(skipping, pl.concat([marked, shown]).unique())
    return spans["votes"].to_numpy() - kept, np.maximum(table.readers[doc] - kept - skipped, 1)


def is_among(spans: CodedSpans, others: CodedSpans) -> Bools:
    """Which spans have one of the same owner, tokens and label among some others."""
    key = ["owner", *SNAPPED]
    ours, theirs = (pl.DataFrame(each._asdict()).select(key) for each in (spans, others))
    found = np.zeros(ours.height, dtype=np.bool_)
    found[ours.with_row_index().join(theirs, key, how="semi")["index"].to_numpy()] = True
    return found


def _overlaps(spans: CodedSpans, others: CodedSpans) -> Bools:
    """Which spans share a token with one of their owner's among some others."""
    begins, ends = (np.sort((others.owner << 32) + edge) for edge in (others.first, others.after))
    shift = spans.owner << 32
    begun = np.searchsorted(begins, shift + spans.after)
    return begun > np.searchsorted(ends, shift + spans.first, side="right")


def _unchecked(table: SpanTable, changes: Floats, size: Floats) -> Floats:
    """One less each worker's changes, as a share of those that they would have made unaided.

    Each rate is a Poisson one with a gamma prior, which is centred on the crowd's.
    """
    shown, withheld = table.suggested.shown, table.suggested.withheld
    made, made_unaided, seen, seen_unaided = (
        table.by_worker(values * arm) for values in (changes, size) for arm in (shown, withheld)
    )
    assumed = (made.sum() + 1) / (seen.sum() + 1) / (1 - _USUAL)
    usual = _shrunk(made_unaided.sum(), seen_unaided.sum(), assumed, _CROWD_CHANGES)
    expected = seen * _shrunk(made_unaided, seen_unaided, usual, _UNAIDED_CHANGES)
    checked = _shrunk(made.sum(), expected.sum(), 1 - _USUAL, _AIDED_CHANGES)
    return np.maximum(1 - _shrunk(made, expected, checked, _AIDED_CHANGES), 0)


def _shrunk(count: Floats, exposure: Floats, toward: Floats | float, weight: float) -> Floats:
    return np.asarray((count + weight) / (exposure + weight / toward))
