"""How each worker marks, given the truth and the suggestion that they were shown.

Wherever a worker did as the suggestion has it, they may have left it unchecked, with their chance
`a`. What has the likelihood `p` unaided then has `a + (1 - a) p`, which says less of the truth,
and nothing as `a` nears 1. A change was certainly their own doing, and counts in full.
"""

import numpy as np
from scipy import sparse
from scipy.special import expit

from crowdtally.maths.arrays import Floats
from crowdtally.maths.chain import Bioes, span_tokens
from crowdtally.spans.models.worker_confusion import (
    EventCounts,
    WorkerConfusion,
    counts_of,
    events_of,
    readers_of,
)
from crowdtally.spans.reliance import Reliance, is_among
from crowdtally.spans.table import CodedSpans, SpanTable


class AnchoredConfusion(WorkerConfusion):
    """Workers' unaided rates, learned and applied without the unchecked part of their work."""

    def __init__(self, table: SpanTable, marks: CodedSpans, scheme: Bioes) -> None:
        super().__init__(table, marks, scheme)
        shown = table.suggested.shown
        suggested = table.suggested.spans.take(shown[table.suggested.spans.owner])
        self._keeping, self._skipping = Reliance.of_workers(table)
        self._accepted = events_of(table, marks.take(is_among(marks, suggested)))
        self._aided = readers_of(table, shown)
        self._busy = _busy(table, marks.take(shown[marks.owner]), suggested)

    def evidence(self) -> Floats:
        idle, stayed, closed, opened = (np.log(a / p + 1 - a) for p, a in self._chances())
        per_event = [
            self._aided @ idle,
            stayed,
            closed - stayed,
            opened.reshape(-1, len(self._label)),
        ]
        return np.asarray(
            super().evidence() + self._accepted @ np.vstack(per_event) - self._busy @ idle
        )

    def _counts(self, marginals: Floats) -> EventCounts:
        every = super()._counts(marginals)
        if self._pooled is None:
            return every
        read, covered, closed, opened = counts_of(self._accepted, self._aided, marginals)
        followed = read - self._busy.T @ marginals, covered - closed, closed, opened
        idle, stayed, closed, opened = (
            count * a / (a + (1 - a) * p)
            for count, (p, a) in zip(followed, self._chances(), strict=True)
        )
        return EventCounts(
            every.read - idle - stayed - closed,
            every.covered - stayed - closed,
            every.closed - closed,
            every.opened - opened,
        )

    def _chances(self) -> list[tuple[Floats, Floats]]:
        """`p` and `a` for staying idle, staying in a mark, closing it and opening it."""
        opening, closing = (expit(self._logits[:, at]) for at in (self._opening, self._closing))
        keeping, skipping = self._keeping[:, None], self._skipping[:, None]
        opened = opening[:, None] * self._naming[:, :, self._label + 1]
        return [
            (1 - opening, skipping),
            (1 - closing, keeping),
            (closing, keeping),
            (opened, keeping[:, None]),
        ]


def _busy(table: SpanTable, marks: CodedSpans, suggested: CodedSpans) -> sparse.csr_array:
    """(tokens, workers): where a worker had a mark, or a suggested span began."""
    mark, covered = span_tokens(marks.first, marks.after)
    suggested = suggested.take(suggested.after > suggested.first)
    tokens = np.concatenate([covered, suggested.first])
    workers = table.reading_worker[np.concatenate([marks.owner[mark], suggested.owner])]
    shape = table.text.n_tokens, len(table.workers)
    return sparse.csr_array((np.ones(len(tokens)), (tokens, workers)), shape=shape).sign()
