"""The span report's figures, after Good et al.'s figures 2 to 5."""

import numpy as np
import polars as pl
from matplotlib import ticker
from matplotlib.axes import Axes

from crowdtally.maths.arrays import Bools, Floats
from crowdtally.reports.figures import BLUE, COLOURS, GREEN, GREY, MARKERS, ORANGE, PALE, figure

_MANY_POINTS = 2000


@figure("Precision, recall and F of the vote at each threshold K")
def by_k(axes: Axes, curve: pl.DataFrame, model_f: float | None) -> None:
    """Figure 4."""
    series = {"f": BLUE, "precision": ORANGE, "recall": GREEN}
    # Where no span has K votes, precision means nothing.
    shown = curve.with_columns(precision=pl.when(pl.col("recall") > 0).then("precision"))
    for (name, colour), marker in zip(series.items(), MARKERS, strict=False):
        axes.plot(shown["k"], shown[name], marker=marker, color=colour, label=name.capitalize())
    _finish_curve(axes, model_f)
    axes.set(xlabel="Votes needed, K", ylabel="Score", ylim=(-0.02, 1.02))


@figure("The best F of the vote against the number of readers")
def by_n(axes: Axes, curve: pl.DataFrame, model_f: float | None) -> None:
    """Figure 5."""
    n, f, spread = (curve[name].to_numpy() for name in ("n", "f", "spread"))
    axes.errorbar(n, f, spread, fmt="none", ecolor=BLUE, elinewidth=1, capsize=3)
    axes.plot(n, f, marker="o", color=BLUE, label="Vote at the best K")
    _finish_curve(axes, model_f)
    axes.set(xlabel="Readers for each document, N", ylabel="F")


@figure("The number of documents that each worker read, busiest first")
def work(axes: Axes, readings: pl.Series) -> None:
    """Figure 2."""
    counts = np.sort(readings.to_numpy())[::-1]
    steps = np.flatnonzero(np.diff(counts, prepend=-1))
    axes.stairs(counts[steps], np.append(steps, len(counts)) + 0.5, fill=True, color=BLUE)
    for axis in axes.xaxis, axes.yaxis:
        axis.set_major_locator(ticker.MaxNLocator(5, integer=True, min_n_ticks=1))
    axes.set(xlabel="Workers, busiest first", ylabel="Documents read")


@figure("Each worker's F against the number of documents that they read")
def f_by_work(axes: Axes, workers: pl.DataFrame, column: str) -> None:
    """Figure 3."""
    workers = workers.drop_nulls(column)
    _by_group(axes, workers, "n_labels", column)
    axes.set(xscale="log", xlabel="Documents read", ylabel="F", ylim=(-0.02, 1.02))
    axes.set_xlim(0.8, max(11, 1.25 * workers["n_labels"].to_numpy().max()))
    axes.xaxis.set(major_formatter="{x:,.0f}", minor_formatter=ticker.NullFormatter())


@figure("Each worker's precision against their recall")
def precision_by_recall(axes: Axes, workers: pl.DataFrame) -> None:
    """Who misses, and who invents."""
    _by_group(axes, workers, "recall", "precision")
    axes.set(xlabel="Recall", ylabel="Precision", xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))


@figure("How many spans had each share of their readers' votes, and how many of them were kept")
def support(axes: Axes, share: Floats, kept: Bools) -> None:
    """How united the readers were. An edge counts inward, so the middle bar is the even splits."""
    edges = np.linspace(0, 1, 6)
    below = np.zeros(5)
    for name, shares, colour in (("Kept", share[kept], BLUE), ("Dropped", share[~kept], PALE)):
        counts = np.histogram(0.5 + (shares - 0.5) * (1 - 1e-9), edges)[0]
        axes.bar(edges[1:] - 0.1, counts, 0.18, below, color=colour, label=name)
        below = below + counts
    axes.xaxis.set_major_formatter(ticker.PercentFormatter(1))
    axes.yaxis.set_major_locator(ticker.MaxNLocator(5, integer=True))
    axes.yaxis.set_major_formatter(ticker.EngFormatter(sep=""))
    axes.set(xlabel="Readers who marked it", ylabel="Spans")


def _finish_curve(axes: Axes, model_f: float | None) -> None:
    axes.xaxis.set_major_locator(ticker.MaxNLocator(8, integer=True, min_n_ticks=1))
    if model_f is not None:
        axes.axhline(model_f, color=GREY, linestyle="--", label="F of the model, all readers")


def _by_group(axes: Axes, workers: pl.DataFrame, x: str, y: str) -> None:
    groups = workers.sort("group").partition_by("group")
    apart = 1 < len(groups) <= len(COLOURS)
    series = groups if apart else [workers]
    for members, colour, marker in zip(series, COLOURS, MARKERS, strict=False):
        axes.plot(
            members[x],
            members[y],
            linestyle="none",
            marker=marker,
            color=colour,
            alpha=0.6,
            markeredgewidth=0,
            label=(members["group"][0] or "No group") if apart else None,
            rasterized=workers.height > _MANY_POINTS,
        )
