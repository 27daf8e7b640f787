"""How good span workers are: against the consensus, and pooled over groups."""

import numpy as np
import polars as pl
from scipy.special import expit, logit, ndtri

from crowdtally.maths.arrays import Floats
from crowdtally.maths.chain import span_tokens
from crowdtally.maths.pooling import Hyperprior, Pooled, pooled_rates
from crowdtally.spans.table import SNAPPED, SpanTable

_REACH = ndtri(0.95)
_SPREAD = np.array([[0.5, 0.25], [0.25, 0.5]])
_HYPERPRIOR = Hyperprior(logit([0.7, 0.7]), 2 * np.eye(2), _SPREAD, _SPREAD, 5.0, 10.0)


def worker_rates(table: SpanTable, consensus: pl.DataFrame) -> Pooled:
    """The logits of each worker's precision and recall, and their groups' distributions."""
    chosen = consensus.filter("chosen").unique(SNAPPED)
    marks = table.mark_frame().unique(["owner", *SNAPPED])
    right = table.by_worker(of=marks.join(chosen, SNAPPED, how="semi")["owner"].to_numpy())
    made = table.by_worker(of=marks["owner"].to_numpy())
    by_doc = np.bincount(chosen["doc"].to_numpy(), minlength=len(table.docs))
    totals = np.column_stack([made, table.by_worker(by_doc[table.reading_doc])])
    hits = np.column_stack([right, right]).astype(float)
    return pooled_rates(hits, totals, table.worker_group, _HYPERPRIOR)


def worker_table(table: SpanTable, consensus: pl.DataFrame) -> pl.DataFrame:
    """Each worker's work, their accuracy over tokens, and their rates with 90% intervals."""
    columns = {
        "worker": table.workers,
        "question": "",
        "group": pl.Series(table.groups).gather(table.worker_group),
        "n_labels": table.by_worker(),
        "n_spans": table.by_worker(of=table.marks.owner),
        "accuracy": _token_accuracy(table, consensus),
    }
    rates = worker_rates(table, consensus)
    reach = _REACH * np.sqrt(rates.variance)
    for suffix, logits in {"": 0, "_low": -reach, "_high": reach}.items():
        precision, recall = expit(rates.mode + logits).T
        columns[f"precision{suffix}"], columns[f"recall{suffix}"] = precision, recall
        columns[f"f{suffix}"] = 2 * precision * recall / (precision + recall)
    return pl.DataFrame(columns).with_columns(pl.col(pl.Float64).round(6))


def _token_accuracy(table: SpanTable, consensus: pl.DataFrame) -> Floats:
    """The share of the tokens read that a worker and the consensus both mark, or both leave."""
    text, chosen = table.text, consensus.filter("chosen")
    inside = np.zeros(text.n_tokens, dtype=np.bool_)
    inside[span_tokens(chosen["first"].to_numpy(), chosen["after"].to_numpy())[1]] = True
    reading, token = table.marked_tokens()
    to_find = table.by_worker(np.bincount(text.doc, inside, len(table.docs))[table.reading_doc])
    wrong = to_find + table.by_worker(np.where(inside[token], -1, 1), reading)
    read = table.by_worker(text.lengths[table.reading_doc])
    return np.asarray(1 - wrong / np.maximum(read, 1))
