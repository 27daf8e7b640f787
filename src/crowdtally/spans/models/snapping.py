"""Between marks as workers made them and the whole, separate tokens that a chain can hold."""

from typing import NamedTuple

import numpy as np
import polars as pl

from crowdtally.maths.arrays import Bools
from crowdtally.spans.table import SNAPPED, CodedSpans, SpanTable

_RARE_CUTS = 0.15
"""Where fewer marks than this cut through a word, a cut is a slip and not the task's custom."""


class SnappedMarks(NamedTuple):
    """A table's marks, sorted for the chain.

    Attributes:
        flat: Marks that overlap no other in their reading.
        nested: Marks that begin inside one of the same reading.
        cuts_are_rare: Whether workers nearly always mark whole words.
    """

    flat: CodedSpans
    nested: CodedSpans
    cuts_are_rare: bool


def snap(table: SpanTable) -> SnappedMarks:
    """Leave out marks of white space and a tool's repeats, and set nested marks aside."""
    marks = table.marks.take(table.marks.after > table.marks.first)
    low, high = table.text.offsets(marks.first, marks.after)
    cuts = (marks.start > low) | (marks.end < high)
    rare = bool(cuts.sum() < _RARE_CUTS * len(cuts))
    if rare and cuts.any():
        marks = marks.take(~_repeats(table, marks, cuts))
    return SnappedMarks(*flatten(marks), rare)


def flatten(marks: CodedSpans) -> tuple[CodedSpans, CodedSpans]:
    """Split each owner's marks into the outermost ones, and those that begin inside another."""
    marks = marks.take(marks.after > marks.first)
    marks = marks.take(np.lexsort((marks.label, -marks.after, marks.first, marks.owner)))
    shift = marks.owner << 32
    inside = np.zeros(len(shift), dtype=np.bool_)
    inside[1:] = (shift + marks.first)[1:] < np.maximum.accumulate(shift + marks.after)[:-1]
    return marks.take(~inside), marks.take(inside)


def with_offsets(spans: pl.DataFrame, table: SpanTable, snapped: SnappedMarks) -> pl.DataFrame:
    """Give spans of tokens their documents and offsets.

    A span covers whole tokens, unless its workers favour one stretch that cuts through a word,
    as they do where a language joins particles to its nouns.
    """
    text, marks = table.text, snapped.flat
    low, high = text.offsets(marks.first, marks.after)
    trimmed = marks._replace(start=np.maximum(marks.start, low), end=np.minimum(marks.end, high))
    cut = pl.Series((marks.start > low) | (marks.end < high))
    handicap = 1.5 if snapped.cuts_are_rare else 0.5
    favourites = (
        table.mark_frame(trimmed)
        .with_columns(cut=cut)
        .group_by(*SNAPPED, "start", "end", "cut")
        .agg(lead=pl.len() - handicap * pl.col("cut").first())
        .filter(pl.col("lead") > 0)
        .sort(-pl.col("lead"), "start", "end")
        .unique(SNAPPED, keep="first")
        .select(*SNAPPED, "start", "end")
    )
    spans = spans.join(favourites, SNAPPED, how="left")
    start, end = text.offsets(spans["first"].to_numpy(), spans["after"].to_numpy())
    return spans.with_columns(
        doc=text.doc[spans["first"].to_numpy()],
        start=pl.col("start").fill_null(pl.Series(start)),
        end=pl.col("end").fill_null(pl.Series(end)),
    )


def _repeats(table: SpanTable, marks: CodedSpans, cuts: Bools) -> Bools:
    """Find parts of words that were marked only because they repeat another of the reading's marks.

    Some tools mark every occurrence of a string, so that `Syria` also lights up in `Syrians`.
    """
    text = table.text

    def spelling(index: int) -> tuple[int, int, str]:
        owner = int(marks.owner[index])
        whole = text.texts[table.reading_doc[owner]]
        return owner, int(marks.label[index]), whole[marks.start[index] : marks.end[index]]

    beside_cuts = np.isin(marks.owner, marks.owner[cuts]) & ~cuts
    originals = {spelling(index) for index in np.flatnonzero(beside_cuts).tolist()}
    repeats = np.zeros_like(cuts)
    repeats[cuts] = [spelling(index) in originals for index in np.flatnonzero(cuts).tolist()]
    return repeats
