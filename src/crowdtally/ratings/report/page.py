"""The report on a crowd's ratings."""

from typing import Any

import polars as pl

from crowdtally.comparison.merged import without_models_rates
from crowdtally.comparison.report import models_section
from crowdtally.ratings.merged import scales_in
from crowdtally.ratings.report import figures
from crowdtally.reports import page
from crowdtally.reports.ranking import people_among, worst_workers

MOST_PICTURES = 6
_TITLE_LETTERS = 200


def render_report(
    items: pl.DataFrame, workers: pl.DataFrame, summary: dict[str, Any], texts: pl.DataFrame | None
) -> str:
    """Return the report as HTML, from the tables and the summary that are saved beside it."""
    scales = scales_in(summary)
    items = items.cast({"item": pl.String, "question": pl.String})
    workers = workers.cast({"worker": pl.String, "question": pl.String})
    people = people_among(workers)
    pictures = [
        {
            "question": name,
            "items": figures.ranked_items(items.filter(question=name), scale),
            "workers": len(rated := people.filter(question=name)) and figures.workers(rated),
        }
        for name, scale in list(scales.items())[:MOST_PICTURES]
    ]
    widths = pl.col("question").replace_strict({q: s.width or 1.0 for q, s in scales.items()})
    judged = items.filter(~pl.col("gold"))
    return page.render(
        "ratings/report/page.html",
        summary=summary,
        scales=scales,
        questions=[
            each | {"scale": scales[each["question"]].described} for each in summary["questions"]
        ],
        digits=max(scale.digits for scale in scales.values()),
        pictures=pictures,
        most_items=figures.MOST_ITEMS,
        most_intervals=figures.MOST_INTERVALS,
        judged=judged.height,
        least_certain=_first(judged, (pl.col("low") - pl.col("high")) / widths, texts),
        most_moved=_first(judged, -(pl.col("rating") - pl.col("mean")).abs() / widths, texts),
        workers=without_models_rates(workers).sort("worst_rank", "question", nulls_last=True),
        models=models_section(summary),
        worst=worst_workers(workers, "reliability"),
        groups=_groups(people),
    )


def _first(items: pl.DataFrame, order: pl.Expr, texts: pl.DataFrame | None) -> pl.DataFrame:
    """The first items by `order`, each with its title or the start of its text."""
    keys = [order.round(8), pl.col("question"), pl.col("item")]
    rows = items.bottom_k(page.LISTED_ROWS, by=keys).sort(keys)
    if texts is None:
        return rows
    parts = [pl.col(n).replace("", None) for n in ("title", "text", "abstract") if n in texts]
    whole = pl.coalesce(*parts, pl.lit(None, pl.String))
    title = whole.str.replace(f"(?s)^(.{{{_TITLE_LETTERS}}}).+", "${1}…")
    return rows.join(texts, "item", "left", maintain_order="left").with_columns(title=title)


def _groups(workers: pl.DataFrame) -> pl.DataFrame:
    groups = workers.group_by("group", "question").agg(
        pl.len().alias("workers"),
        pl.sum("n_labels"),
        pl.mean("bias", "reliability"),
        pl.count("flag"),
    )
    return groups.sort("group", "question").with_columns(pl.col("group").replace("", "No group"))
