"""The pictures of the label report."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from crowdtally.maths.arrays import Floats
from crowdtally.reports.figures import COLOURS, GREY, MARKERS, RED, figure

MOST_INTERVALS = 60
"""Only this many workers get their intervals drawn. More would hide the points."""

_MOST_VECTOR_POINTS = 1000
_GROUP_COLOURS = tuple(colour for colour in COLOURS if colour != RED)
_FULL_RANGE = (-0.02, 1.02)

MOST_GROUPS = len(_GROUP_COLOURS) - 1
"""Only this many groups get a colour and an outline of their own."""


@figure("Each worker's sensitivity against their specificity", height=4.3)
def worker_rates(
    axes: Axes, workers: pl.DataFrame, groups: Sequence[str], outlines: Mapping[str, Floats]
) -> None:
    """Plot the workers of a question with two classes, the busiest first, and groups' outlines."""
    axes.plot([0, 1], [1, 0], color=GREY, linestyle=":", linewidth=1.2, label="Chance")
    _scatter(axes, workers, groups, "specificity", "sensitivity")
    for group, colour in zip(groups, _GROUP_COLOURS[:MOST_GROUPS], strict=False):
        if group in outlines:
            axes.plot(*outlines[group], color=colour, linewidth=1.5, zorder=4)
    axes.set(xlabel="Specificity", ylabel="Sensitivity")
    axes.set(xlim=_zoom(workers["specificity"]), ylim=_zoom(workers["sensitivity"]))


@figure("Each worker's accuracy against how many labels they gave", height=4.3)
def worker_accuracy(
    axes: Axes, workers: pl.DataFrame, groups: Sequence[str], n_classes: int
) -> None:
    """Plot the workers of a question with any number of classes, the busiest first."""
    axes.axhline(1 / n_classes, color=GREY, linestyle=":", linewidth=1.2, label="Chance")
    _scatter(axes, workers, groups, "n_labels", "accuracy")
    axes.set(xlabel="Labels given", ylabel="Accuracy", xscale="log", ylim=_FULL_RANGE)
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 3)))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda count, _: f"{count:,g}"))
    axes.xaxis.set_minor_locator(NullLocator())


@figure("The size of the fit's change at each iteration")
def convergence(axes: Axes, changes: Sequence[float]) -> None:
    """Plot the changes on a log scale, spelled out to spare Matplotlib its slow maths text."""
    powers = np.log10(np.maximum(changes, 1e-12))
    axes.plot(np.arange(1, len(changes) + 1), powers, marker="o" if len(changes) < 40 else "")
    axes.set(xlabel="Iteration", ylabel="Change")
    axes.set_ylim(np.floor(powers.min()) - 0.1, np.ceil(powers.max()) + 0.1)
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    axes.yaxis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))
    axes.yaxis.set_major_formatter(FuncFormatter(lambda power, _: f"1e{power:z.0f}"))


def _scatter(axes: Axes, workers: pl.DataFrame, groups: Sequence[str], x: str, y: str) -> None:
    """Draw workers in their group's colour. Groups beyond the palette share its last colour."""
    named = groups[:MOST_GROUPS]
    parts = [(name or "No group", pl.col("group") == name) for name in named]
    if len(groups) > len(named):
        parts.append(("Other groups", ~pl.col("group").is_in(named)))
    busiest = workers.head(MOST_INTERVALS)
    for (name, member), colour, marker in zip(parts, _GROUP_COLOURS, MARKERS, strict=False):
        members = workers.filter(member)
        if members.is_empty():
            continue
        axes.plot(*_intervals(busiest.filter(member), x, y), color=colour, alpha=0.25, linewidth=1)
        style: dict[str, Any] = {
            "markersize": np.clip(16 * members.height**-0.25, 1.2, 6),
            "alpha": np.clip(9 * members.height**-0.4, 0.12, 0.85),
            "rasterized": members.height > _MOST_VECTOR_POINTS,
            "zorder": 3 - members.height / workers.height / 2,  # Small groups stay on top.
            "label": f"{name if any(groups) else 'Workers'} ({members.height:,})",
        }
        axes.plot(members[x], members[y], marker, color=colour, markeredgewidth=0, **style)
    flagged = workers.filter(pl.col("note") != "")
    if 0 < flagged.height <= MOST_INTERVALS:
        name = f"Flagged ({flagged.height})"
        axes.plot(flagged[x], flagged[y], "x", color=RED, markersize=7, zorder=5, label=name)


def _intervals(workers: pl.DataFrame, x: str, y: str) -> tuple[Floats, Floats]:
    """A cross for each worker, all as one line with gaps."""

    def path(*columns: str | None) -> Floats:
        gap = np.full(workers.height, np.nan)
        known = [workers[name] if name in workers.columns else gap for name in columns if name]
        return np.column_stack([*known[:2], gap, *known[2:], gap]).ravel()

    return path(f"{x}_low", f"{x}_high", x, x), path(y, y, f"{y}_low", f"{y}_high")


def _zoom(rates: pl.Series) -> tuple[float, float]:
    """Limits that hold every rate, from a round number up to 1."""
    low = np.clip(np.floor(rates.to_numpy().min() * 5 - 0.5) / 5, 0, 0.6)
    margin = 0.02 * (1 - low)
    return low - margin, 1 + margin
