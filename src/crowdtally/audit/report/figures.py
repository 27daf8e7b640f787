"""The picture in a screening's report."""

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from crowdtally.reports.figures import BLUE, GREEN, GREY, ORANGE, PURPLE, figure

_STAGES = {
    "gold": ("Known before", PURPLE),
    "ranked": ("Likeliest first", BLUE),
    "random": ("At random", ORANGE),
    "other": ("Outside the order", GREEN),
}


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
