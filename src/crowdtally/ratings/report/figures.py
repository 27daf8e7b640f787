"""The pictures of the report on ratings."""

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from crowdtally.ratings.scale import Scale
from crowdtally.reports.figures import BLUE, COLOURS, GREY, MARKERS, RED, figure

MOST_ITEMS = 150
MOST_INTERVALS = 60

_MOST_VECTOR_POINTS = 1000
_GROUP_COLOURS = tuple(colour for colour in COLOURS if colour != RED)


@figure("Items from the lowest rating to the highest, each with its interval")
def ranked_items(axes: Axes, items: pl.DataFrame, scale: Scale) -> None:
    """Plot one question's items, or an even selection of them if they are many."""
    ranks = np.unique(np.linspace(0, items.height - 1, MOST_ITEMS).round().astype(int))
    shown = items.sort("rating", "item")[ranks]
    size = 2.5 if len(ranks) > 50 else 4.5
    axes.vlines(ranks + 1, shown["low"], shown["high"], color=BLUE, alpha=0.3, linewidth=1.4)
    axes.plot(
        ranks + 1,
        shown["mean"],
        "x",
        color=GREY,
        markersize=size,
        markeredgewidth=0.7,
        label="Plain mean",
    )
    axes.plot(
        ranks + 1,
        shown["rating"],
        "o",
        color=BLUE,
        markersize=size,
        label="Rating, with 90% interval",
    )
    margin = scale.width / 30 or 0.5
    axes.set(
        xlabel="Items, from the lowest up",
        ylabel="Rating",
        ylim=(scale.low - margin, scale.high + margin),
    )
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))
    if scale.steps:
        axes.set_yticks(scale.steps[:: -(-len(scale.steps) // 11)])


@figure("Each worker's reliability against their bias")
def workers(axes: Axes, rows: pl.DataFrame) -> None:
    """Plot one question's workers by group, of which the smaller ones may share a colour."""
    axes.axvline(0, color=GREY, linestyle=":", linewidth=1.2)
    sizes = rows.group_by("group").len().sort("len", "group", descending=[True, False])
    named = sizes["group"].head(len(_GROUP_COLOURS) - 1).to_list()
    parts = [
        (name or ("No group" if named[1:] else "Workers"), pl.col("group") == name)
        for name in named
    ]
    parts.append(("Other groups", ~pl.col("group").is_in(named)))
    busiest = rows.sort("n_labels", "worker", descending=[True, False]).head(MOST_INTERVALS)
    for (name, member), colour, marker in zip(parts, _GROUP_COLOURS, MARKERS, strict=False):
        members, crossed = rows.filter(member), busiest.filter(member)
        if members.is_empty():
            continue
        axes.hlines(
            *crossed["reliability", "bias_low", "bias_high"], color=colour, alpha=0.2, linewidth=1
        )
        axes.vlines(
            *crossed["bias", "reliability_low", "reliability_high"],
            color=colour,
            alpha=0.2,
            linewidth=1,
        )
        axes.plot(
            *members["bias", "reliability"],
            marker,
            color=colour,
            markeredgewidth=0,
            markersize=np.clip(16 * members.height**-0.25, 1.2, 6),
            alpha=np.clip(9 * members.height**-0.4, 0.12, 0.85),
            rasterized=members.height > _MOST_VECTOR_POINTS,
            label=f"{name} ({members.height:,})",
        )
    if 0 < (flagged := rows.drop_nulls("flag")).height <= MOST_INTERVALS:
        axes.plot(
            *flagged["bias", "reliability"],
            "x",
            color=RED,
            markersize=7,
            label=f"Flagged ({flagged.height})",
        )
    axes.set(xlabel="Bias", ylabel="Reliability", ylim=(-0.04, 1.02))
