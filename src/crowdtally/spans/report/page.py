"""The report on a crowd's spans."""

from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from crowdtally.comparison.merged import without_models_rates
from crowdtally.comparison.report import models_section
from crowdtally.reports import page
from crowdtally.reports.ranking import people_among, worst_workers
from crowdtally.spans.evaluation import FOLDS, MOST_READERS, Evaluation, JudgedMarks
from crowdtally.spans.report import figures
from crowdtally.spans.report.excerpts import quoted_disputes
from crowdtally.spans.report.viewer import merge_viewer
from crowdtally.spans.table import SpanTable

if TYPE_CHECKING:
    from crowdtally.spans.result import SpanResult


def render_span_report(result: "SpanResult") -> str:
    """Return the report as one page of HTML."""
    table, evaluation, marked = result.table, result.evaluation, result.marked
    workers = _workers(result)
    share = (marked["votes"] / marked["readers"]).to_numpy()
    by_gold = table.has_gold & result.model.uses_gold
    settled = by_gold[result.model.consensus_.filter("chosen")["doc"].to_numpy()]
    return page.render(
        "spans/report/page.html",
        figures=figures,
        summary=result.summary,
        evaluation=evaluation,
        quality=evaluation and _quality(table, evaluation),
        gold={"documents": int(by_gold.sum()), "spans": int(settled.sum())},
        labels=_labels(result),
        workers=workers,
        people=people_among(workers),
        models=models_section(result.summary),
        worst=worst_workers(workers, "f"),
        n_marked=marked.height,
        support=figures.support(share, marked["kept"].to_numpy()),
        disputes=quoted_disputes(table, marked, by_gold),
        viewer=merge_viewer(result, by_gold),
    )


def _workers(result: "SpanResult") -> pl.DataFrame:
    """The worst first, with each worker's agreement, and their F against trusted spans."""
    workers = result.worker_table.with_columns(agreement=result.agreement.by_worker)
    workers = without_models_rates(workers).sort("worst_rank", nulls_last=True)
    if result.evaluation is None:
        return workers
    scores = JudgedMarks(result.table, result.evaluation.spans).worker_scores()
    return workers.join(scores, "worker", how="left", maintain_order="left")


def _quality(table: SpanTable, evaluation: Evaluation) -> dict[str, Any]:
    errors = evaluation.disagreements
    n_curve = evaluation.n_curve
    kinds = ["boundary", "label", "missed", "extra"]
    if len({*errors["crowd_label"], *errors["true_label"]} - {None}) <= 1:
        errors = errors.drop("crowd_label", "true_label")
        kinds.remove("label")
    return {
        "folds": FOLDS,
        "most_readers": MOST_READERS,
        "costs": n_curve.with_columns(corpus=(pl.col("cost") * len(table.docs)).round().cast(int)),
        "enough": n_curve.filter(pl.col("f") >= pl.col("f").max() - 0.01)["n"][0],
        "kinds": [(kind.capitalize(), errors.filter(kind=kind).height) for kind in kinds],
        "n_errors": errors.height,
        "errors": errors.head(page.LISTED_ROWS),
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
