"""The report of a replay: what it saved and lost, and quality against cost."""

from collections.abc import Mapping
from typing import Any

import polars as pl
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from crowdtally.adaptive.policy import Policy
from crowdtally.adaptive.replay import EVEN, group_table
from crowdtally.reports import figures, page

_REASONS = {
    "model": "Read first by a model",
    "audit": "In the audit sample",
    "minimum": "Under the minimum",
    "doubt": "Still in doubt",
    "even": "Spread evenly",
}


def render_replay_report(curves: pl.DataFrame, summary: Mapping[str, Any]) -> str:
    """Draw curves of method, cost and quality. The replayed policy's curve comes first."""
    points = curves.select(
        pl.col("method").alias("Method"),
        pl.col("cost").alias("Share of the cost"),
        pl.col("quality").alias(summary["measure"]),
    )
    even = curves.filter(pl.col("cost") <= summary["budget"] + 1e-9, method=EVEN).tail(1)
    return page.render(
        "adaptive/report.html",
        summary=summary,
        picture=_quality_against_cost(curves, summary["measure"], summary["budget"]),
        points=points,
        groups=group_table(summary),
        even=even.to_dicts() if summary["policy"] == "adaptive" else [],
        is_default_price=summary["settings"]["price"] == Policy.price,
        reasons=[(_REASONS.get(name, name), n) for name, n in summary["reasons"].items()],
    )


@figures.figure("Quality against cost for each way of collecting", height=3.8)
def _quality_against_cost(axes: Axes, curves: pl.DataFrame, measure: str, budget: float) -> None:
    methods = curves.partition_by("method", maintain_order=True)
    for index, (points, marker) in enumerate(zip(methods, figures.MARKERS, strict=False)):
        cost, quality, name = points["cost"], points["quality"], points["method"][0]
        axes.plot(cost, quality, marker=marker, markersize=4, zorder=9 - index, label=name)
    axes.axvline(budget, color=figures.GREY, linestyle=":", linewidth=1.2, label="Budget")
    axes.set(xlabel="Share of the whole table's cost", ylabel=measure, xlim=(0, 1.02))
    axes.xaxis.set_major_formatter(PercentFormatter(1))
