"""The report on a crowd's spans."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from crowdtally.reports import page
from crowdtally.spans.agreement import Agreement, ambiguous_mentions
from crowdtally.spans.evaluation import FOLDS, Evaluation
from crowdtally.spans.policy import doubt
from crowdtally.spans.report import figures as span_figures
from crowdtally.spans.table import SpanTable

_VIEWER_CHARACTERS = 10_000_000
_DISAGREEMENTS = 3000
_KINDS = ("boundary", "label", "missed", "extra")


def render_span_report(
    table: SpanTable,
    consensus: pl.DataFrame,
    workers: pl.DataFrame,
    agreement: Agreement,
    evaluation: Evaluation | None,
    summary: Mapping[str, Any],
) -> str:
    """Return the report as one page of HTML."""
    workers = _annotated(workers, agreement, evaluation)
    judged = workers if evaluation is None else workers.drop_nulls("true_f")
    seen = consensus.filter(pl.col("chosen") | (pl.col("votes") > 0))
    share = seen["votes"].to_numpy() / table.readers[seen["doc"].to_numpy()]
    return page.render(
        "spans/report/page.html",
        summary=summary,
        evaluation=evaluation,
        quality=evaluation and _quality(evaluation, summary),
        agreement=agreement,
        labels=_labels(table, consensus, agreement, evaluation),
        workers=_worker_rows(workers, evaluation),
        n_flagged=workers["note"].count(),
        work=span_figures.work(workers["n_labels"]),
        f_by_work=span_figures.f_by_work(judged, "true_f" if evaluation else "f"),
        precision_by_recall=span_figures.precision_by_recall(workers),
        support=span_figures.support(share, seen["chosen"].to_numpy()),
        ambiguous=_ambiguous(table, consensus),
        viewer=_viewer(table, consensus, evaluation),
    )


def _annotated(
    workers: pl.DataFrame, agreement: Agreement, evaluation: Evaluation | None
) -> pl.DataFrame:
    """Add each worker's agreement, their F against trusted spans, and any warning sign."""
    agreeing = pl.Series(
        [agreement.by_worker.get(name) for name in workers["worker"]], dtype=pl.Float64
    )
    precise, thorough = (
        pl.col(f"{rate}_high") > pl.col(rate).median() / 2.5 for rate in ("precision", "recall")
    )
    note = (
        pl.when(~precise & ~thorough)
        .then(pl.lit("likely guesser"))
        .when(~thorough)
        .then(pl.lit("misses most"))
        .when(~precise)
        .then(pl.lit("marks too much"))
    )
    workers = workers.with_columns(agreement=agreeing, note=note)
    if evaluation is None:
        return workers
    return workers.join(evaluation.workers, "worker", how="left", maintain_order="left")


def _worker_rows(workers: pl.DataFrame, evaluation: Evaluation | None) -> pl.DataFrame:
    headings = {
        "worker": "Worker",
        "group": "Group",
        "n_labels": "Documents",
        "n_spans": "Marks",
        "precision": "Precision",
        "recall": "Recall",
        "f": "F",
        "f_low": "F, low",
        "f_high": "F, high",
        "agreement": "Agreement",
        **({"true_f": f"F on {evaluation.against}"} if evaluation else {}),
        "note": "Note",
    }
    ordered = workers.sort(pl.col("note").is_null(), -pl.col("n_labels"), "worker")
    return _headed(ordered, headings, unless_uniform=("group",))


def _quality(evaluation: Evaluation, summary: Mapping[str, Any]) -> dict[str, Any]:
    model_f = None if summary["model"] == "vote" else evaluation.scores.overall.counts.f
    n_curve, errors = evaluation.n_curve, evaluation.disagreements
    trusted = evaluation.against.capitalize()
    error_headings = {
        "kind": "Kind",
        "doc": "Document",
        "crowd": "Crowd",
        "crowd_label": "Label",
        "crowd_votes": "Votes",
        "true": trusted,
        "true_label": f"{trusted} label",
        "true_votes": "Its votes",
        "readers": "Readers",
    }
    one_label = len({*errors["crowd_label"], *errors["true_label"]} - {None}) <= 1
    shown = errors.drop("crowd_label", "true_label") if one_label else errors
    n_headings = {"n": "N", "k": "Best K", "f": "F", "spread": "Spread"}
    costs = n_curve.with_columns(
        corpus=(pl.col("cost") * summary["counts"]["documents"]).round().cast(pl.Int64)
    )
    return {
        "folds": FOLDS,
        "by_k": span_figures.by_k(evaluation.k_curve, model_f),
        "by_n": span_figures.by_n(n_curve, model_f),
        "k_rows": _headed(
            evaluation.k_curve, {"k": "K", "precision": "Precision", "recall": "Recall", "f": "F"}
        ),
        "n_rows": _headed(costs, n_headings | {"cost": "Cost a document", "corpus": "In all"}),
        "enough": n_curve.filter(pl.col("f") >= pl.col("f").max() - 0.01).row(0, named=True),
        "kinds": [
            (kind.capitalize(), errors.filter(kind=kind).height)
            for kind in _KINDS
            if kind != "label" or not one_label
        ],
        "errors": _headed(shown.head(_DISAGREEMENTS), error_headings),
        "n_errors": errors.height,
    }


def _labels(
    table: SpanTable, consensus: pl.DataFrame, agreement: Agreement, evaluation: Evaluation | None
) -> pl.DataFrame:
    chosen = consensus.filter("chosen")["label"].to_numpy()
    columns: dict[str, Any] = {
        "Label": pl.Series(table.labels, dtype=pl.String),
        "Marks": np.bincount(table.marks.label, minlength=len(table.labels)),
        "Spans kept": np.bincount(chosen, minlength=len(table.labels)),
        "Agreement": pl.Series([*map(agreement.by_label.get, table.labels)], dtype=pl.Float64),
    }
    if evaluation:
        scores = [evaluation.scores.by_label.get(label) for label in table.labels]
        for rate in ("precision", "recall", "f"):
            values = [score and getattr(score.counts, rate) for score in scores]
            columns[rate.capitalize()] = pl.Series(values, dtype=pl.Float64)
    return pl.DataFrame(columns)


def _ambiguous(table: SpanTable, consensus: pl.DataFrame) -> pl.DataFrame:
    mentions = ambiguous_mentions(table, consensus)
    kept = pl.Series(["yes" if chosen else "no" for chosen in mentions["chosen"]], dtype=pl.String)
    headings = {
        "doc": "Document",
        "context": "Mention",
        "label": "Label",
        "votes": "Votes",
        "readers": "Readers",
        "probability": "Probability",
        "chosen": "Kept",
        "rivals": "Also marked (votes)",
    }
    return _headed(mentions.with_columns(chosen=kept), headings, unless_uniform=("label",))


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
    trusted = evaluation.spans if evaluation else {}
    documents: dict[int, dict[str, Any]] = {
        doc: {
            "id": table.docs[doc],
            "text": table.text.texts[doc],
            "readers": [],
            "marks": [],
            "spans": [],
        }
        | (
            {"trusted": [span[:3] for span in trusted[name]]}
            if (name := table.docs[doc]) in trusted
            else {}
        )
        for doc in shown
    }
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


def _headed(
    frame: pl.DataFrame, headings: Mapping[str, str], unless_uniform: tuple[str, ...] = ()
) -> pl.DataFrame:
    """Show the columns that the frame has under their headings, less those that say nothing."""
    dull = {name for name in unless_uniform if frame[name].n_unique() <= 1}
    return frame.select(
        pl.col(name).alias(heading)
        for name, heading in headings.items()
        if name in frame.columns and name not in dull
    )
