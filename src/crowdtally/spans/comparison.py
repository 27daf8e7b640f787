"""A table of spans as readings to compare."""

import numpy as np
import polars as pl

from crowdtally.comparison.distances import Sets
from crowdtally.comparison.readings import TRUTH, Crowd, Question, Readings
from crowdtally.spans.table import SpanTable


def span_crowd(table: SpanTable) -> Crowd:
    """A reading is a set of marks, which match if both ends and the label do. Gold is the truth."""
    table, aided = table.unaided(), int(table.suggested.shown.sum())
    known, marks, gold = np.flatnonzero(table.has_gold), table.marks, table.gold
    doc = np.append(table.reading_doc, known)
    worker = np.append(table.reading_worker, np.full(len(known), TRUTH))
    reading = np.append(marks.owner, len(table.reading_doc) + np.searchsorted(known, gold.owner))
    places = {n: np.append(getattr(marks, n), getattr(gold, n)) for n in ("start", "end", "label")}
    span = pl.DataFrame(places).select(pl.struct(pl.all()).rank("dense")).to_series().to_numpy()
    readings = Readings(doc, worker, Sets.of(reading, span, len(doc)))
    question = Question("", pl.Series(table.docs), readings)
    return Crowd(pl.Series(table.workers), [question], "document", aided)
