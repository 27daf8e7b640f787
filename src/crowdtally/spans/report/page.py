"""The report on a crowd's spans."""

from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from crowdtally.reports import page
from crowdtally.spans.evaluation import FOLDS, Evaluation, JudgedMarks
from crowdtally.spans.flags import warning_sign
from crowdtally.spans.policy import doubt
from crowdtally.spans.report import figures
from crowdtally.spans.report.excerpts import ambiguous_mentions, disagreements
from crowdtally.spans.table import SpanTable

if TYPE_CHECKING:
    from crowdtally.spans.aggregate import SpanResult

_VIEWER_CHARACTERS = 10_000_000


def render_span_report(result: "SpanResult") -> str:
    """Return the report as one page of HTML."""
    table = result.table
    consensus = result.model.consensus_
    evaluation = result.evaluation
    workers = _workers(result)
    seen = consensus.filter(pl.col("chosen") | (pl.col("votes") > 0))
    share = seen["votes"].to_numpy() / table.readers[seen["doc"].to_numpy()]
    return page.render(
        "spans/report/page.html",
        figures=figures,
        summary=result.summary,
        evaluation=evaluation,
        quality=evaluation and _quality(table, evaluation),
        labels=_labels(result),
        workers=workers,
        listed=workers.sort(pl.col("note").is_null(), -pl.col("n_labels"), "worker"),
        support=figures.support(share, seen["chosen"].to_numpy()),
        ambiguous=ambiguous_mentions(table, consensus),
        viewer=_viewer(table, consensus, evaluation),
    )


def _workers(result: "SpanResult") -> pl.DataFrame:
    """Add each worker's agreement, their F against trusted spans, and any warning sign."""
    workers = result.worker_table.with_columns(
        agreement=result.agreement.by_worker, note=warning_sign()
    )
    if result.evaluation is None:
        return workers
    scores = JudgedMarks(result.table, result.evaluation.spans).worker_scores()
    return workers.join(scores, "worker", how="left", maintain_order="left")


def _quality(table: SpanTable, evaluation: Evaluation) -> dict[str, Any]:
    errors = disagreements(table, evaluation.found, evaluation.spans)
    n_curve = evaluation.n_curve
    kinds = ["boundary", "label", "missed", "extra"]
    if len({*errors["crowd_label"], *errors["true_label"]} - {None}) <= 1:
        errors = errors.drop("crowd_label", "true_label")
        kinds.remove("label")
    return {
        "folds": FOLDS,
        "costs": n_curve.with_columns(corpus=(pl.col("cost") * len(table.docs)).round().cast(int)),
        "enough": n_curve.filter(pl.col("f") >= pl.col("f").max() - 0.01)["n"][0],
        "kinds": [(kind.capitalize(), errors.filter(kind=kind).height) for kind in kinds],
        "errors": errors,
    }


def _labels(result: "SpanResult") -> pl.DataFrame:
    table = result.table
    chosen = result.model.consensus_.filter("chosen")
    columns = {
        "label": pl.Series(table.labels, dtype=pl.String),
        "marks": np.bincount(table.marks.label, minlength=len(table.labels)),
        "kept": np.bincount(chosen["label"].to_numpy(), minlength=len(table.labels)),
        "agreement": result.agreement.by_label,
    }
    if result.evaluation:
        scores = [*map(result.evaluation.scores.by_label.get, table.labels)]
        for rate in ("precision", "recall", "f"):
            columns[rate] = np.array([own.counts.rates[rate] if own else np.nan for own in scores])
    return pl.DataFrame(columns)


def _viewer(
    table: SpanTable, consensus: pl.DataFrame, evaluation: Evaluation | None
) -> dict[str, Any] | None:
    """The documents as data for the page's script, the most doubtful first, as many as fit."""
    if not table.text.texts:
        return None
    errors = doubt(table, consensus)
    order = np.argsort(-errors / np.sqrt(np.maximum(table.text.lengths, 1)), kind="stable")
    sizes = np.array([len(text) for text in table.text.texts])[order]
    shown = order[np.cumsum(sizes) - sizes < _VIEWER_CHARACTERS].tolist()
    documents: dict[int, dict[str, Any]] = {}
    for doc in shown:
        name = table.docs[doc]
        text = table.text.texts[doc]
        documents[doc] = {"id": name, "text": text, "readers": [], "marks": [], "spans": []}
        if evaluation and name in evaluation.spans:
            documents[doc]["trusted"] = [span[:3] for span in evaluation.spans[name]]
    kept = consensus.filter("chosen").with_columns(pl.col("probability").round(2))
    parts = {
        "readers": pl.DataFrame({"doc": table.reading_doc, "worker": table.reading_worker}),
        "marks": table.mark_frame().select("doc", "start", "end", "label", "worker"),
        "spans": kept.select("doc", "start", "end", "label", "probability"),
    }
    for part, frame in parts.items():
        for doc, *row in frame.filter(pl.col("doc").is_in(shown)).rows():
            documents[doc][part].append(row)
    return {
        "labels": table.labels,
        "workers": table.workers,
        "trusted": evaluation and evaluation.against,
        "documents": list(documents.values()),
    }
