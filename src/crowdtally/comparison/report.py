"""A comparison as a page of its own, or as a section of a merge's report."""

from collections.abc import Mapping
from typing import Any

import polars as pl
from markupsafe import Markup

from crowdtally.comparison import figures
from crowdtally.comparison.rows import PER, shown_rows
from crowdtally.comparison.summary import ACCURACY, AGREEMENT
from crowdtally.reports.page import render


def render_report(summary: Mapping[str, Any], tests: pl.DataFrame) -> str:
    """Return the report of `compare` as one page of HTML."""
    outcome = pl.col("matched").replace_strict({True: "yes", False: "no"}, return_dtype=pl.String)
    context = _context(summary, "the truth")
    return render("comparison/page.html", tests=tests.with_columns(outcome), **context)


def models_section(merged: Mapping[str, Any]) -> Markup:
    """The section for a merge with this summary, which is empty if it had no models."""
    if "comparison" not in merged:
        return Markup()
    return Markup(render("comparison/section.html", **_context(merged["comparison"], "gold")))


def _context(summary: Mapping[str, Any], trusted: str) -> dict[str, Any]:
    """`trusted` is what to call the answers that are known."""
    workers, baselines, questions = shown_rows(summary)
    pictures = []
    for judge, keys in ("a person", AGREEMENT), (trusted, ACCURACY):
        points = figures.Point.each(workers, keys)
        drawn = points[: figures.MOST_WORKERS]
        votes = [point for point in figures.Point.each(baselines, keys) if point.people]
        priced = figures.in_money([*drawn, *votes])
        if drawn and (votes or priced):
            score = f"Agreement with {judge}"
            html = figures.score_against_cost(drawn, votes, score, summary["noun"])
            unpriced = [point.name for point in drawn if point.cost is None]
            about = {"score": score, "html": html, "priced": priced, "unpriced": unpriced}
            pictures.append(about | {"votes": votes, "drawn": len(drawn), "of": len(points)})
    return {
        "comparison": summary,
        "workers": workers,
        "baselines": [row | {"name": row["name"].capitalize()} for row in baselines],
        "questions": questions,
        "pictures": pictures,
        "trusted": trusted,
        "per": PER,
    }
