"""The default span model, fitted to a campaign's readings."""

from typing import NamedTuple

from crowdtally.data.documents import Span
from crowdtally.data.items import Conclusion, Known
from crowdtally.spans.aggregate import SpanResult
from crowdtally.spans.policy import SpanValues, doubt, reading_values
from crowdtally.spans.scoring import count_spans


class SpanFit(NamedTuple):
    """A `Fit` of the documents that somebody has read."""

    result: SpanResult

    def conclusions(self) -> dict[str, Conclusion]:
        table = self.result.table
        doubts = zip(table.docs, doubt(table, self.result.model.consensus_).tolist(), strict=True)
        found = {doc: Conclusion([], [], errors) for doc, errors in doubts}
        rows = self.result.spans.select("doc", "start", "end", "label", "probability").rows()
        for doc, *span, probability in rows:
            found[doc].answer.append(span)
            found[doc].probabilities.append(probability)
        return found

    def warning_signs(self) -> dict[str, str]:
        return dict(self.result.worker_table.select("worker", "flag").drop_nulls().rows())

    def reading_values(self) -> SpanValues:
        return reading_values(self.result.table, self.result.model.consensus_)

    def score(self, truth: Known) -> float:
        found = {reading.doc: reading.spans for reading in self.result.corpus.readings}
        return count_spans(found, {doc: [Span(*span) for span in truth[doc]] for doc in truth}).f
