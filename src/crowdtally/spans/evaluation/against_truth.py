"""Everything that trusted spans can tell about a crowd and its consensus."""

from collections.abc import Mapping, Sequence
from copy import copy
from typing import Any, Literal, NamedTuple

import numpy as np
import polars as pl

from crowdtally import notices
from crowdtally.data.documents import Span
from crowdtally.spans.evaluation import curves as span_curves
from crowdtally.spans.models import SpanModel
from crowdtally.spans.models.base import spans_by_doc
from crowdtally.spans.scores import SpanScores, score_spans
from crowdtally.spans.table import MarkTable

FOLDS = 3


class Evaluation(NamedTuple):
    """A consensus and its crowd against gold or truth.

    Attributes:
        cross_validated: Whether some documents were scored by refits that lacked their gold.
        n_crowded: Documents left out of the curves because nearly everyone read them.
        price: What a reading costs in `n_curve`.
    """

    against: Literal["gold", "truth"]
    spans: Mapping[str, Sequence[Span]]
    scores: SpanScores
    cross_validated: bool
    n_crowded: int
    price: float
    k_curve: pl.DataFrame
    n_curve: pl.DataFrame
    workers: pl.DataFrame
    disagreements: pl.DataFrame

    @property
    def best_vote(self) -> dict[str, Any]:
        """The row of `k_curve` with the highest F."""
        return self.k_curve.row(self.k_curve["f"].arg_max() or 0, named=True)

    def record(self) -> dict[str, Any]:
        """The main figures, for JSON."""
        counts, intervals = self.scores.overall
        return {
            "against": self.against,
            "documents": self.scores.n_documents,
            "cross_validated": self.cross_validated,
            **{rate: getattr(counts, rate) for rate in intervals},
            "intervals": intervals,
            "best_vote": self.best_vote,
            "k_curve": self.k_curve.to_dicts(),
            "n_curve": self.n_curve.to_dicts(),
        }


def evaluate(
    table: MarkTable,
    model: SpanModel,
    against: Literal["gold", "truth"],
    spans: Mapping[str, Sequence[Span]],
    *,
    price: float,
    seed: int = 0,
) -> Evaluation:
    """Judge a fitted model by trusted spans of documents that were read."""
    judged = np.array([doc in spans for doc in table.docs])
    refit = model.uses_gold and bool(np.any(judged & table.has_gold))
    found = spans_by_doc(table, _held_out(table, model, seed) if refit else model.consensus_)
    # Training documents are read by every worker, and would meet any K with stray marks alone.
    crowded = judged & (table.readers > 3 * np.median(table.readers[judged]) + 10)
    usual = {table.docs[doc]: spans[table.docs[doc]] for doc in np.flatnonzero(judged & ~crowded)}
    trial = span_curves.Trial.of(table, usual)
    return Evaluation(
        against=against,
        spans=spans,
        scores=score_spans(found, spans, seed=seed),
        cross_validated=refit,
        n_crowded=int(crowded.sum()),
        price=price,
        k_curve=span_curves.k_curve(trial),
        n_curve=span_curves.n_curve(trial, price, seed),
        workers=span_curves.worker_scores(span_curves.Trial.of(table, spans)),
        disagreements=span_curves.disagreements(table, found, spans),
    )


def _held_out(table: MarkTable, model: SpanModel, seed: int) -> pl.DataFrame:
    """The consensus, with each gold document's spans from a fit that was not given its gold."""
    gold = np.random.default_rng(seed).permutation(np.flatnonzero(table.has_gold))
    parts = [model.consensus_.filter(~pl.col("doc").is_in(gold.tolist()))]
    folds = np.array_split(gold, min(FOLDS, len(gold)))
    with (
        notices.collecting(quiet=True),
        notices.progress("Cross-validating", len(folds)) as advance,
    ):
        for hidden in folds:
            refit = copy(model).fit(table.with_gold(~np.isin(np.arange(len(table.docs)), hidden)))
            parts.append(refit.consensus_.filter(pl.col("doc").is_in(hidden.tolist())))
            advance(1)
    return pl.concat(parts)
