"""How good span workers are: against the consensus, and pooled over groups."""

import numpy as np
import polars as pl
from scipy.special import expit, logit, ndtri

from crowdtally.maths.arrays import Floats, Ints
from crowdtally.maths.chain import span_tokens
from crowdtally.maths.pooling import Hyperprior, Pooled, pooled_rates
from crowdtally.spans.reliance import Reliance
from crowdtally.spans.table import SNAPPED, CodedSpans, SpanTable

_REACH = ndtri(0.95)
_SPREAD = np.array([[0.5, 0.25], [0.25, 0.5]])
_HYPERPRIOR = Hyperprior(logit([0.7, 0.7]), 2 * np.eye(2), _SPREAD, _SPREAD, 5.0, 10.0)


def worker_rates(table: SpanTable, consensus: pl.DataFrame) -> Pooled:
    """The logits of each worker's precision and recall, and their groups' distributions.

    What a worker owes to suggestions that they left unchecked is not theirs, and is taken out.
    """
    chosen = consensus.filter("chosen").unique(SNAPPED)
    made, right = _made_and_right(table, table.marks, chosen)
    suggested, given = _made_and_right(table, table.suggested.spans, chosen)
    to_find = np.bincount(chosen["doc"].to_numpy(), minlength=len(table.docs))[table.reading_doc]
    keeping, skipping = Reliance.of_readings(table)
    own = made - keeping * suggested, to_find - keeping * given - skipping * (to_find - given)
    totals = np.column_stack([table.by_worker(counts) for counts in own]).clip(0)
    hits = table.by_worker(right - keeping * given)[:, None].clip(0, totals)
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


def _made_and_right(table: SpanTable, spans: CodedSpans, chosen: pl.DataFrame) -> tuple[Ints, Ints]:
    """How many of some spans each reading has, and how many of those were chosen."""
    made = table.mark_frame(spans).unique(["owner", *SNAPPED])
    right, n = made.join(chosen, SNAPPED, how="semi"), len(table.reading_doc)
    return np.bincount(made["owner"], minlength=n), np.bincount(right["owner"], minlength=n)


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
