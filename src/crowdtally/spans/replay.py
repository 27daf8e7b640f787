"""A finished table of spans, as a recording that can be replayed."""

import numpy as np
import polars as pl

from crowdtally import notices
from crowdtally.adaptive.policy import Policy
from crowdtally.adaptive.replay import Recording, Refit, quietly
from crowdtally.formats.corpus import Documents
from crowdtally.formats.options import DETECT, TableOptions
from crowdtally.maths.arrays import Bools, Ints
from crowdtally.spans.evaluation import JudgedMarks
from crowdtally.spans.inputs import Groups, Spans, read_crowd, read_memberships, read_trusted
from crowdtally.spans.models import SequenceModel
from crowdtally.spans.models.base import span_rows, spans_by_doc
from crowdtally.spans.policy import reading_values
from crowdtally.spans.scoring import count_spans
from crowdtally.spans.table import SpanTable


class SpanRecording(Recording):
    """Each reading costs its worker's price, and the score is strict F."""

    unit = "readings"
    measure = "F"
    vote_name = "vote at the best K"
    rounds = 10

    def __init__(
        self,
        annotations: Spans,
        policy: Policy,
        *,
        truth: Spans | None = None,
        groups: Groups | None = None,
        documents: Documents | None = None,
        options: TableOptions = DETECT,
    ) -> None:
        crowd = read_crowd(annotations, documents, options)
        table = SpanTable.from_corpus(crowd, groups=read_memberships(groups, crowd, options))
        self._table = table
        self._seed = policy.seed
        self.readings = pl.select(
            item=pl.Series(table.docs).gather(table.reading_doc),
            worker=pl.Series(table.workers).gather(table.reading_worker),
            group=pl.Series(table.groups).gather(table.worker_group[table.reading_worker]),
            size=1,
        )
        trusted = None if truth is None else read_trusted(truth, "truth", crowd, options)
        everything = np.arange(self.readings.height)
        self._truth = trusted or spans_by_doc(*quietly(self._merge, everything))
        self._judged = JudgedMarks(table, self._truth)

    def fit(self, drawn: Ints) -> Refit:
        seen, consensus = self._merge(drawn)
        return Refit(
            count_spans(spans_by_doc(self._table, consensus), self._truth).f,
            {"spans": span_rows(seen, consensus.filter("chosen"))},
            lambda: reading_values(seen, consensus),
        )

    def vote(self, drawn: Ints) -> float:
        judged = np.isin(self._table.reading_doc, self._judged.table.reading_doc)
        return max(counts.f for counts in self._judged.by_k(self._kept(drawn)[judged]))

    def rows(self, drawn: Ints, *extra: pl.Series) -> pl.DataFrame:
        readings = self.readings[drawn].with_columns(*extra, owner=drawn)
        marks = self._table.mark_frame()
        labels = pl.Series(self._table.labels, dtype=pl.String).gather(marks["label"])
        marks = marks.select("owner", "start", "end", label=labels)
        rows = readings.join(marks, "owner", how="left", maintain_order="left_right")
        columns = ("worker", "start", "end", "label", *(series.name for series in extra))
        return rows.select(pl.col("item").alias("doc"), *columns)

    def _kept(self, drawn: Ints) -> Bools:
        return np.isin(np.arange(self.readings.height), drawn)

    def _merge(self, drawn: Ints) -> tuple[SpanTable, pl.DataFrame]:
        """The table of these readings and no others, and its consensus."""
        seen = self._table.with_readings(self._kept(drawn))
        with notices.collecting(quiet=True):
            return seen, SequenceModel(seed=self._seed).fit(seen).consensus_
