"""Replaying a finished table: what would a smaller budget have bought?"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass
from typing import Any, ClassVar, NamedTuple, Protocol, TypeVar

import numpy as np
import polars as pl

from crowdtally import notices
from crowdtally.adaptive.offers import Offers, even_order, next_round
from crowdtally.adaptive.policy import Policy
from crowdtally.adaptive.stopping import REASONS
from crowdtally.adaptive.values import BEFORE_ANY_FIT, ReadingValues
from crowdtally.errors import InputError
from crowdtally.files import StrPath, new_files
from crowdtally.formats.output import write_csv, write_json
from crowdtally.maths.arrays import Ints

_FIXED_COSTS = (0.2, 0.35, 0.5, 0.75, 1.0)
"""Where the curves of fixed redundancy are measured, besides the budget."""

EVEN = "Fixed redundancy"
"""The curve of the default model on an even spread, which ends at the whole table."""

_Point = tuple[str, float, float]
T = TypeVar("T")


class Refit(NamedTuple):
    """A fit of some of a recording's readings: its score, its consensus, and its values."""

    quality: float
    tables: Mapping[str, pl.DataFrame]
    values: Callable[[], ReadingValues]


class Recording(Protocol):
    """A finished table, cut into readings. `drawn` is always some rows of `readings`.

    Attributes:
        unit: What the table's cost is counted in.
        measure: The name of the score.
        vote_name: The name of the baseline.
        rounds: How many times the model is refitted while a budget is spent.
        readings: The item, worker and group of each, its size in `unit`s, and perhaps whether
            the item is `gold`.
    """

    unit: ClassVar[str]
    measure: str
    vote_name: ClassVar[str]
    rounds: ClassVar[int]
    readings: pl.DataFrame

    def fit(self, drawn: Ints) -> Refit:
        """Fit the default model to these readings, and no others."""

    def vote(self, drawn: Ints) -> float:
        """The score that a vote on these readings gets."""

    def rows(self, drawn: Ints, *extra: pl.Series) -> pl.DataFrame:
        """The table's rows for these readings, in order, with any extra columns about them."""


@dataclass(frozen=True)
class Replay:
    """A finished table, collected again for a share of its cost.

    Attributes:
        tables: By name: `used`, the rows drawn in order, and their consensus.
        curves: The method, cost and quality of each point, method by method and cheapest first.
            Cost is a share of the whole table's.
        summary: What was spent, why, and how good the result is.
    """

    tables: Mapping[str, pl.DataFrame]
    curves: pl.DataFrame
    summary: dict[str, Any]

    def save(self, folder: StrPath, inputs: Iterable[StrPath | None] = ()) -> None:
        """Write the tables, curves.csv, summary.json and report.html, but never over `inputs`."""
        from crowdtally.adaptive.report import render_replay_report  # Matplotlib is slow to load.

        report = render_replay_report(self.curves, self.summary)
        with new_files(folder, inputs=inputs) as scratch:
            for name, table in {**self.tables, "curves": self.curves}.items():
                write_csv(table, scratch / f"{name}.csv")
            write_json(self.summary, scratch / "summary.json")
            (scratch / "report.html").write_text(report, encoding="utf-8")


def replay(
    record: Callable[..., Recording],
    table: object,
    *,
    budget: float,
    policy: Policy,
    adaptive: bool = True,
    **inputs: object,
) -> Replay:
    """Collect a table again for a share of its cost, seeing only the readings drawn so far.

    Args:
        record: Makes a recording of `table`, given the policy and `inputs`.
        table: Who answered what.
        budget: The share of the table's cost to spend.
        policy: The settings, whose seed also orders the readings.
        adaptive: False spreads the budget evenly instead.
        inputs: Any `truth` scores the result, and guides nothing. Without it, the whole table's
            fit does.
    """
    if not 0 < budget <= 1:
        raise InputError(
            f"A --budget of {budget:g} is not a share of the table's cost.",
            "Give a number above 0 and up to 1, such as 0.5 for half.",
        )
    with notices.collecting() as warnings:
        recording = record(table, policy, **inputs)
        offers = Offers.of(recording.readings, policy)
        policy.check_groups(group for _, group in offers.workers)
        if adaptive:
            drawn, reasons, curves = _adaptive_draw(recording, offers, policy, budget)
        else:
            drawn = offers.affordable(even_order(offers), budget)
            reasons, curves = ["even"] * len(drawn), []
        if not len(drawn):
            raise InputError("The budget does not pay for one reading.", "Raise --budget.")
        readings = offers.reading[drawn]
        with notices.displaying(None):
            fit = recording.fit(readings)
        fixed = list(_fixed_curves(recording, offers, budget))
    sizes = recording.readings["size"].to_numpy()
    pay = sizes[offers.reading] * offers.price
    *_, whole_quality = max(point for point in fixed if point[0] == EVEN)
    used = int(sizes[readings].sum())
    available = int(sizes.sum())
    summary = {
        "policy": "adaptive" if adaptive else "even",
        "settings": asdict(policy) | {"model_groups": sorted(policy.model_groups)},
        "budget": budget,
        "spent": float(offers.cost[drawn].sum()),
        "share_used": used / available,
        "used": used,
        "available": available,
        "unit": recording.unit,
        "measure": recording.measure,
        "against": "the full table" if inputs.get("truth") is None else "truth",
        "quality": fit.quality,
        "reasons": dict(sorted(Counter(reasons).items())),
        "warnings": warnings,
        "whole_quality": whole_quality,
        "quality_lost": whole_quality - fit.quality,
        "whole_cost": round(float(pay.sum()), 8),
        "cost": round(float(pay[drawn].sum()), 8),
        "saved": round(float(np.delete(pay, drawn).sum()), 8),
        "groups": _by_group(recording.readings, readings, policy),
    }
    return Replay(
        {"used": recording.rows(readings, pl.Series("reason", reasons)), **fit.tables},
        pl.DataFrame(curves + fixed, schema=["method", "cost", "quality"], orient="row"),
        summary,
    )


def group_table(summary: Mapping[str, Any]) -> pl.DataFrame:
    """A summary's `groups`, as text to show. It is empty unless there are several."""
    rows = [
        (
            each["group"] or "(no group)",
            f"{each['used']:,}",
            f"{each['available']:,}",
            f"{each['used'] / max(each['available'], 1):.0%}",
            f"{each['price']:g}",
            f"{each['cost']:,.2f}",
        )
        for each in summary["groups"]
    ]
    header = ["Group", "Used", "Of", "Share", "Price", "Cost"]
    return pl.DataFrame(rows if len(rows) > 1 else [], schema=header, orient="row")


def quietly(step: Callable[[Ints], T], drawn: Ints) -> T:
    """Fit or vote along the way, where warnings and progress would only repeat themselves."""
    with notices.collecting(quiet=True), notices.displaying(None):
        return step(drawn)


def _by_group(readings: pl.DataFrame, drawn: Ints, policy: Policy) -> list[dict[str, Any]]:
    """How much of each group's work was used, and what that cost. Models come first."""
    used = pl.col("size").filter(pl.col("index").is_in(drawn)).sum()
    totals = readings.with_row_index().group_by("group").agg(used=used, all=pl.col("size").sum())
    groups = [
        {
            "group": group,
            "models": group in policy.model_groups,
            "used": bought,
            "available": available,
            "price": policy.price_of(group),
            "cost": round(bought * policy.price_of(group), 8),
        }
        for group, bought, available in totals.sort("group").rows()
    ]
    return sorted(groups, key=lambda each: not each["models"])


def _adaptive_draw(
    recording: Recording, offers: Offers, policy: Policy, budget: float
) -> tuple[Ints, list[str], list[_Point]]:
    """Run the policy. Return the offers bought, why, and a point for each round."""
    drawn = np.zeros(0, np.int64)
    values = BEFORE_ANY_FIT
    rounds = recording.rounds
    reasons: list[str] = []
    curve: list[_Point] = []
    with notices.progress("Replaying", rounds) as advance:
        while True:
            bought = next_round(offers, drawn, values, policy, budget, rounds)
            if not len(bought.offers):
                return drawn, reasons, curve
            drawn = np.concatenate([drawn, bought.offers])
            reasons += REASONS[bought.reasons].tolist()
            fit = quietly(recording.fit, offers.reading[drawn])
            curve.append(("Adaptive", offers.cost[drawn].sum(), fit.quality))
            values = fit.values()
            rounds = max(rounds - 1, 1)
            advance(1)


def _fixed_curves(recording: Recording, offers: Offers, budget: float) -> Iterator[_Point]:
    order = even_order(offers)
    draws = [offers.affordable(order, cost) for cost in sorted({*_FIXED_COSTS, budget})]
    methods: dict[str, Callable[[Ints], float]] = {
        EVEN: lambda readings: recording.fit(readings).quality,
        f"{EVEN}, {recording.vote_name}": recording.vote,
    }
    with notices.progress("Comparing", len(methods) * len(draws)) as advance:
        for method, score in methods.items():
            for drawn in filter(len, draws):
                yield method, offers.cost[drawn].sum(), quietly(score, offers.reading[drawn])
                advance(1)
