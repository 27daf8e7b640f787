"""How each worker marks, given the truth.

At every token a worker outside a mark may open one, and a worker inside one may close it. The
chance of each depends on what the token truly is. Missing a long span, or running past its end,
is therefore one mistake and not one for each token.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import log_expit, logit

from crowdtally.maths.arrays import Bools, Floats, Ints
from crowdtally.maths.chain import Bioes, span_tokens
from crowdtally.maths.pooling import Hyperprior, Pooled, pooled_rates
from crowdtally.spans.table import CodedSpans, SpanTable

_NAMING_WEIGHT = 5.0
"""How many marks a group's choice of labels is worth to a worker, and the crowd's to a group."""


class EventCounts(NamedTuple):
    """Each worker's expected tokens in each true state, with shape (workers, states).

    `opened` has the shape (workers, labels, states).
    """

    read: Floats
    covered: Floats
    closed: Floats
    opened: Floats


class WorkerConfusion:
    """Workers' rates of opening, closing and naming marks, pooled over their groups.

    A worker's logits are, in order, for opening: outside a span, inside one, and at the start
    of one of each label; and for closing: outside a span, inside one, and at its end.
    The `marks` of one reading must not overlap.
    """

    def __init__(self, table: SpanTable, marks: CodedSpans, scheme: Bioes) -> None:
        self._groups, self._label = table.worker_group, scheme.label
        self._n_labels = scheme.n_labels
        within = (scheme.label >= 0).astype(np.int64)
        self._opening = within + np.where(scheme.opens, 1 + scheme.label, 0)
        self._closing = 2 + scheme.n_labels + within + scheme.closes
        self._events = events_of(table, marks)
        self._readers = readers_of(table, np.ones(len(table.reading_doc), dtype=np.bool_))
        self._hyperprior = _hyperprior(scheme.n_labels)
        self._pooled: Pooled | None = None

    def learn(self, marginals: Floats) -> None:
        """Update every rate from the true states' probabilities, with shape (tokens, states)."""
        read, covered, closed, by_label = self._counts(marginals)
        opened = by_label.sum(axis=1)

        rates = np.eye(len(self._hyperprior.mean))
        opening, closing = rates[self._opening], rates[self._closing]
        done = opened @ opening + closed @ closing
        chances = np.maximum((read - covered + opened) @ opening + covered @ closing, done)
        self._pooled = pooled_rates(done, chances, self._groups, self._hyperprior, self._pooled)
        self._logits = self._pooled.mode
        self._naming = self._pool_naming(by_label @ np.eye(self._n_labels + 1)[self._label + 1])

    def evidence(self) -> Floats:
        """The log likelihood of everyone's marks under each state, with shape (tokens, states)."""
        opening, closing = self._logits[:, self._opening], self._logits[:, self._closing]
        idle = log_expit(-opening)
        opened = log_expit(opening)[:, None] + np.log(self._naming[:, :, self._label + 1])
        per_event = [
            self._readers @ idle,
            log_expit(-closing) - idle,
            closing,  # The logit turns the last token's "stayed open" into "closed".
            opened.reshape(-1, len(self._label)),
        ]
        return np.asarray(self._events @ np.vstack(per_event))

    def _counts(self, marginals: Floats) -> EventCounts:
        return counts_of(self._events, self._readers, marginals)

    def _pool_naming(self, counts: Floats) -> Floats:
        """Which label a mark gets, with shape (workers, given label, outside or true label)."""

        def shrunk(own: Floats, toward: Floats) -> Floats:
            weights = own + _NAMING_WEIGHT * toward
            return np.asarray(weights / weights.sum(axis=-2, keepdims=True))

        by_group = np.zeros((self._groups.max() + 1, *counts.shape[1:]))
        np.add.at(by_group, self._groups, counts)
        usual = 0.2 / self._n_labels + 0.8 * np.eye(self._n_labels, self._n_labels + 1, 1)
        return shrunk(counts, shrunk(by_group, shrunk(counts.sum(axis=0), usual))[self._groups])


def readers_of(table: SpanTable, readings: Bools) -> sparse.csr_array:
    """(documents, workers): 1 for each of the readings that a mask picks."""
    places = table.reading_doc[readings], table.reading_worker[readings]
    shape = len(table.docs), len(table.workers)
    return sparse.csr_array((np.ones(len(places[0])), places), shape=shape)


def counts_of(
    events: sparse.csr_array, readers: sparse.csr_array, marginals: Floats
) -> EventCounts:
    """Add up the true states' probabilities over each worker's events."""
    n_docs, n_workers = readers.shape
    edges = n_docs + n_workers * np.arange(3)
    by_doc, covered, closed, opened = np.split(events.T @ marginals, edges)
    by_label = opened.reshape(n_workers, -1, marginals.shape[1])
    return EventCounts(readers.T @ by_doc, covered, closed, by_label)


def events_of(table: SpanTable, marks: CodedSpans) -> sparse.csr_array:
    """Say what happened at each token, so that evidence and counts are one sparse product each.

    The columns are: it is in this document; this worker covered it; closed a mark at it; and
    opened one of this label at it.
    """
    text, n_workers, n_labels = table.text, len(table.workers), len(table.labels)
    worker, base = table.reading_worker[marks.owner], len(table.docs)
    mark, covered = span_tokens(marks.first, marks.after)
    tokens: list[Ints] = [np.arange(text.n_tokens), covered, marks.after - 1, marks.first]
    columns = [
        text.doc,
        base + worker[mark],
        base + n_workers + worker,
        base + 2 * n_workers + worker * n_labels + marks.label,
    ]
    places = np.concatenate(tokens, dtype=np.int32), np.concatenate(columns, dtype=np.int32)
    shape = text.n_tokens, base + n_workers * (2 + n_labels)
    return sparse.csr_array((np.ones(len(places[0])), places), shape=shape)


def _hyperprior(n_labels: int) -> Hyperprior:
    mean = logit([0.005, 0.05, *[0.7] * n_labels, 0.4, 0.1, 0.9])
    same = np.eye(len(mean))
    finding = same[2 : 2 + n_labels].sum(axis=0)
    spread = 0.3 * same + 0.3 * np.outer(finding, finding)
    return Hyperprior(mean, 2 * same, spread, spread, weight=5.0, group_weight=10.0)
