"""The figures of the report on comparisons, and what its page shows."""

from typing import Any

import polars as pl
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from crowdtally.comparison.merged import without_models_rates
from crowdtally.comparison.report import models_section
from crowdtally.reports.figures import BLUE, GREY, RED, figure
from crowdtally.reports.page import MOST_ROWS, render
from crowdtally.reports.ranking import people_among, worst_workers

_MOST_POINTS = 300
_EXCERPT = 160


def render_pair_report(
    items: pl.DataFrame, workers: pl.DataFrame, summary: dict[str, Any], texts: pl.DataFrame | None
) -> str:
    """Return the report as one page of HTML."""
    listed = items.head(MOST_ROWS)
    if texts is not None and (shown := [c for c in ("title", "text", "abstract") if c in texts]):
        words = pl.coalesce(pl.col(name).replace("", None) for name in shown)
        cut = pl.when(words.str.len_chars() > _EXCERPT).then(words.str.head(_EXCERPT) + "…")
        titles = texts.select("item", title=cut.otherwise(words))
        listed = listed.join(titles, "item", "left", maintain_order="left")
    drawn, people = _spaced(items), people_among(workers).sort("worst_rank")
    return render(
        "pairs/report/page.html",
        summary=summary,
        best=items.row(0, named=True),
        contenders=int(items["best_rank"].eq(1).sum()),
        rank_width=(items["worst_rank"] - items["best_rank"] + 1).median(),
        items=listed.with_columns(
            _span("low", "high", 2).alias("interval"),
            _span("best_rank", "worst_rank", 0).alias("ranks"),
        ),
        workers=without_models_rates(workers)
        .sort("worst_rank", nulls_last=True)
        .with_columns(
            _span("reliability_low", "reliability_high", 2).alias("reliability_interval"),
            _span("leaning_low", "leaning_high", 2).alias("leaning_interval"),
        ),
        flagged=workers["flag"].count(),
        worst=worst_workers(workers, "reliability"),
        drawn=drawn.height,
        scores_picture=_scores(drawn),
        workers_picture=people.height and _workers(_spaced(people)),
        models=models_section(summary),
    )


def _span(low: str, high: str, digits: int) -> pl.Expr:
    ends = (pl.col(name) for name in (low, high))
    spelled = (end.round(digits).cast(pl.Decimal(18, digits)).cast(pl.String) for end in ends)
    return pl.concat_str(*spelled, separator=" to ")


def _spaced(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.gather_every(-(-rows.height // _MOST_POINTS))


@figure("Each item's score and its interval, from the best item to the worst")
def _scores(axes: Axes, items: pl.DataFrame) -> None:
    places, is_few = items["rank"].to_numpy(), items.height <= 60
    width = 1.8 if is_few else 0.8
    axes.vlines(places, items["low"], items["high"], color=BLUE, alpha=0.35, linewidth=width)
    axes.plot(places, items["score"], "o", color=BLUE, markersize=4 if is_few else 1.5)
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    axes.set(xlabel="Rank", ylabel="Score")


@figure("Each worker's reliability against their leaning to one side")
def _workers(axes: Axes, workers: pl.DataFrame) -> None:
    has_sides = not workers["leaning"].has_nulls()
    across = "leaning" if has_sides else "n_labels"
    for is_flagged, marker, colour in (False, "o", BLUE), (True, "x", RED):
        if len(some := workers.filter(pl.col("flag").is_not_null() == is_flagged)):
            label = "Flagged" if is_flagged else "Workers"
            places = some[across], some["reliability"]
            axes.plot(*places, marker, color=colour, alpha=1 if is_flagged else 0.5, label=label)
    if has_sides:
        reach = 1.1 * max(abs(workers["leaning"].to_numpy()).max(), 0.5)
        axes.axvline(0, linestyle=":", color=GREY, linewidth=1.2)
        axes.set(xlabel="Leans left  ←  leaning  →  leans right", xlim=(reach, -reach))
    else:
        axes.set(xlabel="Comparisons")
    axes.set(ylabel="Reliability", ylim=(-0.04, 1.04))
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
