"""The picture of accuracy against cost."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator
from matplotlib.transforms import offset_copy

from crowdtally.comparison.rows import PER
from crowdtally.reports.figures import BLUE, GREEN, GREY, MARKERS, ORANGE, PURPLE, RED, figure

MOST_WORKERS = 40

_COLOURS = (ORANGE, GREEN, PURPLE, RED)
_WIDE_RANGE = 30


class Point(NamedTuple):
    """A score with its interval. `people` is 0 for a challenger."""

    name: str
    people: int
    cost: float | None
    value: float
    low: float
    high: float

    @classmethod
    def each(cls, rows: Sequence[Mapping[str, Any]], keys: Sequence[str]) -> list["Point"]:
        """The rows that have an interval, given the keys of a score and its two ends."""
        return [
            cls(row["name"], row.get("people", 0), row["cost"], *(row[key] for key in keys[:3]))
            for row in rows
            if row[keys[1]] is not None
        ]


def in_money(points: Sequence[Point]) -> bool:
    """Whether everything has a price, and the prices can tell people's votes apart."""
    priced = all(point.cost is not None for point in points)
    return priced and all(point.cost for point in points if point.people)


@figure("Each worker's score against its cost, beside one person and votes of people", height=3.8)
def score_against_cost(
    axes: Axes, workers: Sequence[Point], votes: Sequence[Point], score: str, noun: str
) -> None:
    """Plot the workers, from the best down. Without prices, the cost is the people it takes."""
    priced = in_money([*workers, *votes])

    def across(point: Point) -> float:
        return PER * (point.cost or 0) if priced else point.people

    if votes:
        sizes = ", ".join(str(point.people) for point in votes)
        line = [across(point) for point in votes], [point.value for point in votes]
        axes.plot(*line, "o-", color=BLUE, label=f"People: {sizes} for each {noun}")
        axes.vlines(line[0], [p.low for p in votes], [p.high for p in votes], color=BLUE, alpha=0.4)
        axes.axhline(votes[0].value, color=BLUE, linestyle=":", linewidth=1.2)
    for place, point in enumerate(workers):
        peers = [each for each, other in enumerate(workers) if across(other) == across(point)]
        shift = (peers.index(place) - (len(peers) - 1) / 2) * min(7, 44 / len(peers))
        beside = offset_copy(axes.transData, axes.figure, shift, units="points")  # type: ignore[arg-type]
        is_named = place < len(_COLOURS) or len(workers) == len(_COLOURS) + 1
        colour, marker = (*_COLOURS, GREY)[min(place, 4)], MARKERS[1 + min(place, 4)]
        others = f"{len(workers) - len(_COLOURS)} others" if place == len(_COLOURS) else None
        x = across(point)
        style: dict[str, Any] = {"color": colour, "transform": beside}
        axes.plot([x, x], [point.low, point.high], alpha=0.4, linewidth=1.5, **style)
        axes.plot(x, point.value, marker, label=point.name if is_named else others, **style)
        axes.update_datalim([(x, point.low), (x, point.high)])
    _scale_costs(axes, [across(point) for point in (*workers, *votes)], priced, noun)
    axes.set_ylabel(score)


def _scale_costs(axes: Axes, costs: Sequence[float], priced: bool, noun: str) -> None:
    least, most = min(costs), max(costs)
    if priced and least and most > _WIDE_RANGE * least:
        axes.set(xscale="log", xlim=(least / 2.5, most * 1.5))
        axes.xaxis.set_major_locator(LogLocator(numticks=6))
        axes.xaxis.set_minor_locator(NullLocator())
    else:
        axes.set_xlim(-0.11 * (most or 1), 1.08 * (most or 1))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda cost, _: f"{cost:,.10g}"))
    if not priced:
        axes.set_xticks(sorted(set(costs)))
    axes.set_xlabel(f"Cost of {PER:,} {noun}s" if priced else f"People for each {noun}")
    axes.autoscale(axis="y")
