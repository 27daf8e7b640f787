"""The checked figures: as a page of their own, and at the top of a result's report."""

import re
from collections.abc import Mapping
from typing import Any

import polars as pl
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from crowdtally.audit.base import Audit
from crowdtally.audit.report.measures import spelled
from crowdtally.reports import page
from crowdtally.reports.figures import BLUE, GREY, figure

_PLACE = re.compile(r'<main>\n(<section id="checked-figures">.*?</section>\n*)?', re.DOTALL)
_HEADLINES = ("accuracy", "recall", "precision", "missed", "f")


def checked_section(audit: Audit, summary: Mapping[str, Any], checked: pl.DataFrame) -> Markup:
    """Return the section that gives the figures, and how reliable the model's probabilities are."""
    rows = spelled(summary)
    several = len({row["question"] for row in rows}) > 1
    groups = audit.reliability(checked)
    picture = _reliability(groups, audit.kind) if groups.height else None
    return Markup(
        page.render(
            "audit/report/checked.html",
            audit=audit,
            summary=summary,
            rows=rows,
            several=several,
            headlines=[row for row in rows if row["measure"] in _HEADLINES and not several],
            picture=picture,
        )
    )


def audit_page(summary: Mapping[str, Any], section: Markup) -> str:
    """Return the audit's own report."""
    return page.render("audit/report/estimates.html", summary=summary, section=section)


def with_checked(report: str, section: str) -> str:
    """Put the section first in a result's report, in place of any earlier one."""
    return _PLACE.sub(lambda _: f"<main>\n{section.strip()}\n", report, count=1)


@figure("The model's stated probability against the share that the checks found right")
def _reliability(axes: Axes, groups: pl.DataFrame, kind: str) -> None:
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
