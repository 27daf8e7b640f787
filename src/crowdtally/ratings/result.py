"""Merged ratings: the tables, the summary and the report."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import polars as pl

from crowdtally import __version__
from crowdtally.agreement.summary import agreement_summary
from crowdtally.comparison.merged import compare_models
from crowdtally.ratings.comparison import rating_crowd
from crowdtally.ratings.model.fitting import Fit
from crowdtally.reports.notebook import Preview, previewed
from crowdtally.result import MergedResult

RESTS_ON = (
    "The 90% intervals are the model's own view, which cannot see a leaning that most workers "
    "share. `crowdtally audit draw` checks the ratings on a sample."
)


@previewed
class RatingResult(MergedResult):
    """What `aggregate_ratings` returns: `items`, `workers`, `summary`, `report()` and `save()`."""

    def report(self) -> str:
        from crowdtally.ratings.report.page import render_report  # Matplotlib is slow to import.

        return render_report(self.item_table, self.worker_table, self.summary, self.texts)

    def _preview(self) -> Preview:
        counts = self.summary["counts"]
        rows: list[tuple[str, int | float | None]] = [("ratings", counts["labels"])]
        rows += [(name, counts[name]) for name in ("items", "workers", "questions", "flagged")]
        rows += [("Krippendorff's alpha", self.summary["agreement"]["alpha"])]
        return Preview("RatingResult", [*rows, ("warnings", len(self.summary["warnings"]))])


def describe_questions(
    items: pl.DataFrame, workers: pl.DataFrame, fit: Fit
) -> list[dict[str, Any]]:
    """What the summary says of each question."""
    judged = (pl.col("high") - pl.col("low")).filter(~pl.col("gold"))
    work = pl.col("n_labels")
    of_items = items.group_by("question", maintain_order=True).agg(
        items=pl.len(),
        labels=work.sum(),
        gold=pl.sum("gold"),
        mean_rating=pl.mean("rating"),
        interval_width=judged.mean(),
    )
    of_workers = workers.group_by("question", maintain_order=True).agg(
        reliability=(pl.col("reliability") * work).sum() / work.sum()
    )
    rows = of_items.join(of_workers, "question", maintain_order="left")
    return [
        row | {"scale": asdict(question.scale)}
        for row, question in zip(
            rows.with_columns(pl.selectors.float().round(8)).to_dicts(),
            fit.table.questions,
            strict=True,
        )
    ]


def summarise(
    fit: Fit,
    questions: Sequence[dict[str, Any]],
    items: pl.DataFrame,
    workers: pl.DataFrame,
    seed: int,
) -> dict[str, Any]:
    """All of summary.json but its warnings."""
    table = fit.table
    return {
        "crowdtally": __version__,
        "kind": "ratings",
        "settings": {"seed": seed},
        "counts": {
            "labels": sum(question["labels"] for question in questions),
            "items": items["item"].n_unique(),
            "workers": len(table.workers),
            "questions": len(questions),
            "groups": len(table.groups) if any(table.groups) else 0,
            "gold": sum(question["gold"] for question in questions),
            "flagged": workers.drop_nulls("flag")["worker"].n_unique(),
            "empty": table.empty,
        },
        "convergence": {"converged": fit.converged, "iterations": fit.sweeps},
        "questions": list(questions),
        "agreement": _agreement(fit, items, seed),
        **compare_models(lambda: rating_crowd(table), table.members, seed),
        "rests_on": RESTS_ON,
    }


def _agreement(fit: Fit, items: pl.DataFrame, seed: int) -> dict[str, Any]:
    """At the ordinal level, unless every question has a slider."""
    table, parts, start = fit.table, [], 0
    codes = items["item"].rank("dense").to_numpy() if table.questions[1:] else None
    names = pl.Enum([question.name for question in table.questions])
    for question in table.questions:
        item = question.item if codes is None else codes[start + question.item]
        rows = {"item": item, "worker": question.raters[question.rater], "label": question.value}
        parts.append(pl.DataFrame(rows).with_columns(question=pl.lit(question.name, names)))
        start += len(question.items)
    groups = pl.Series("group", table.groups).gather(table.worker_groups).to_frame()
    return agreement_summary(
        pl.concat(parts),
        "ordinal" if any(question.scale.steps for question in table.questions) else "interval",
        groups=groups.with_row_index("worker") if any(table.groups) else None,
        seed=seed,
    )
