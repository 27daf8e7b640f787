"""The pictures of an audit's report and of a screening's."""

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from crowdtally.reports.figures import BLUE, GREEN, GREY, ORANGE, PURPLE, figure

_STAGES = {
    "gold": ("Known before", PURPLE),
    "ranked": ("Likeliest first", BLUE),
    "random": ("At random", ORANGE),
    "other": ("Outside the order", GREEN),
}


@figure("The model's stated probability against the share that the checks found right")
def reliability(axes: Axes, groups: pl.DataFrame, kind: str) -> None:
    """Plot the groups of `Audit.reliability`."""
    stated, right = groups["stated"].to_numpy(), groups["right"].to_numpy()
    axes.plot(
        [0, 1], [0, 1], color=GREY, linestyle=":", linewidth=1.2, label="As sure as it is right"
    )
    if "low" in groups:
        axes.vlines(stated, groups["low"], groups["high"], color=BLUE, alpha=0.4)
    name = "Checked, with 95% interval" if "low" in groups else f"Checked {kind}"
    axes.plot(stated, right, "o", color=BLUE, label=name)
    axes.set(xlabel="The model's probability", ylabel="Checked share right", ylim=(-0.03, 1.03))
    axes.set_xlim(min(0.5, stated.min()) - 0.02, 1.02)
    for axis in axes.xaxis, axes.yaxis:
        axis.set_major_formatter(PercentFormatter(1, decimals=0))


@figure("Positives found against items read")
def finds(axes: Axes, history: pl.DataFrame, total: int) -> None:
    """Plot a `ScreeningStep.history`, with a colour for each stage."""
    found = np.append(0, history["positive"].cum_sum())
    for stage, (name, colour) in _STAGES.items():
        if len(rows := (history["stage"] == stage).arg_true()):
            read = np.arange(rows[0], rows[-1] + 2)
            axes.plot(
                read, found[read], color=colour, linewidth=2.4, label=f"{name} ({len(rows):,})"
            )
    if unread := total - history.height:
        axes.axvspan(
            history.height, total, color=GREY, alpha=0.14, lw=0, label=f"Unread ({unread:,})"
        )
    axes.set(xlabel="Items read", ylabel="Positives found", xlim=(0, total))
    axes.set_ylim(0, max(found[-1], 1) * 1.06)
    for axis in axes.xaxis, axes.yaxis:
        axis.set_major_locator(MaxNLocator(5, integer=True))
