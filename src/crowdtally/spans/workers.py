"""How good each span worker is, judged against the consensus and pooled over their group."""

from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.special import expit, logit, ndtri

from crowdtally.maths.arrays import Floats
from crowdtally.maths.chain import span_tokens
from crowdtally.maths.pooling import Hyperprior, Pooled
from crowdtally.maths.rates import pooled_rates
from crowdtally.spans.table import SNAPPED, SpanTable

_REACH = ndtri(0.95)
_SPREAD = np.array([[0.5, 0.25], [0.25, 0.5]])
_HYPERPRIOR = Hyperprior(logit([0.7, 0.7]), 2 * np.eye(2), _SPREAD, _SPREAD, 5.0, 10.0)


class Skill(NamedTuple):
    """Precision and recall averaged over their uncertainty, with shape (..., 2).

    `newcomers` has a row for each group.
    """

    workers: Floats
    newcomers: Floats


def skill(table: SpanTable, consensus: pl.DataFrame) -> Skill:
    """What to expect from each known worker, and from a newcomer to each group."""
    rates = _rates(table, consensus)
    unknown = rates.mean_variance + np.einsum("gii->gi", rates.covariance)
    return Skill(_average(rates.mode, rates.variance), _average(rates.mean, unknown))


def worker_table(table: SpanTable, consensus: pl.DataFrame) -> pl.DataFrame:
    """Each worker's work, their accuracy over tokens, and their rates with 90% intervals."""
    rates, n_workers = _rates(table, consensus), len(table.workers)
    reach = _REACH * np.sqrt(rates.variance)
    columns = {}
    for suffix, logits in {"": 0, "_low": -reach, "_high": reach}.items():
        precision, recall = expit(rates.mode + logits).T
        columns[f"precision{suffix}"], columns[f"recall{suffix}"] = precision, recall
        columns[f"f{suffix}"] = 2 * precision * recall / (precision + recall)
    return pl.DataFrame(
        {
            "worker": table.workers,
            "question": [""] * n_workers,
            "group": pl.Series(table.groups).gather(table.worker_group),
            "n_labels": np.bincount(table.reading_worker, minlength=n_workers),
            "n_spans": np.bincount(table.reading_worker[table.marks.owner], minlength=n_workers),
            "accuracy": _token_accuracy(table, consensus),
            **columns,
        }
    )


def _rates(table: SpanTable, consensus: pl.DataFrame) -> Pooled:
    chosen = consensus.filter("chosen").unique(SNAPPED)
    marks = table.mark_frame().unique(["owner", *SNAPPED])
    right, made = (
        np.bincount(frame["worker"].to_numpy(), minlength=len(table.workers))
        for frame in (marks.join(chosen, SNAPPED, how="semi"), marks)
    )
    by_doc = np.bincount(chosen["doc"].to_numpy(), minlength=len(table.docs))
    met = np.bincount(table.reading_worker, by_doc[table.reading_doc], len(table.workers))
    hits, totals = np.column_stack([right, right]), np.column_stack([made, met])
    return pooled_rates(hits.astype(float), totals.astype(float), table.worker_group, _HYPERPRIOR)


def _average(mean: Floats, variance: Floats) -> Floats:
    """The mean rate when its logit is normal, by the probit approximation."""
    return np.asarray(expit(mean / np.sqrt(1 + np.pi * variance / 8)))


def _token_accuracy(table: SpanTable, consensus: pl.DataFrame) -> Floats:
    """The share of the tokens read that a worker and the consensus both mark, or both leave."""
    text, chosen = table.text, consensus.filter("chosen")
    inside = np.zeros(text.n_tokens, dtype=np.bool_)
    inside[span_tokens(chosen["first"].to_numpy(), chosen["after"].to_numpy())[1]] = True
    reading, token = table.marked_tokens()
    n_readings = len(table.reading_doc)
    wrong = np.bincount(text.doc, inside, len(table.docs))[table.reading_doc]
    wrong += np.bincount(reading, np.where(inside[token], -1, 1), n_readings)
    read = np.bincount(table.reading_worker, text.lengths[table.reading_doc])
    return 1 - np.bincount(table.reading_worker, wrong) / np.maximum(read, 1)
