"""How much of a campaign's work is done, and what the rest should cost and take."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from decimal import Decimal
from statistics import mean, median
from typing import NamedTuple

from crowdtally.campaign.settings import Settings
from crowdtally.store import outcomes, totals
from crowdtally.store.database import Row, Transaction
from crowdtally.store.stages import FINISHED, Stage

_RECENT_READINGS = 1000
_PACE_SECONDS = 3600
_CENT = Decimal("0.01")


class _Load(NamedTuple):
    """The items at one stage, their ordinary readings, and how many their quotas still want."""

    items: int
    readings: int
    short: int


class Workload:
    """The work on ordinary items, with those that the organiser has since decided.

    Attributes:
        stages: How many items are at each stage.
        model_read: The items that a model has read. Each counts once in `readings_done`.
        readings_left: Those that are wanted of people now. The adaptive policy may add to them.
        most_left: The same, if every unfinished item took all the readings that it may.
        cost, most_cost: The pay for each of those, with their gold, at the recent mean price.
        seconds_left: For `readings_left`, at the pace of the last hour, if there was one.
        hourly_pay, top_hourly_pay: The lowest and highest that a recent price pays, at its median
            time.
    """

    def __init__(self, settings: Settings, db: Transaction, now: float) -> None:
        loads = _loads(db)
        self.stages: dict[Stage, int] = {stage: load.items for stage, load in loads.items()}
        unfinished = {stage: load for stage, load in loads.items() if stage not in FINISHED}
        self.total_items = sum(self.stages.values())
        self.finished_items = self.total_items - sum(load.items for load in unfinished.values())
        self.model_read = outcomes.read_by_models(db)
        self.readings_done = sum(load.readings for load in loads.values())
        self.readings_done += sum(count.items for count in self.model_read)
        self.readings_left = sum(_wanted(stage, load) for stage, load in unfinished.items())
        self.most_left = sum(
            load.items * settings.max_readings - load.readings for load in unfinished.values()
        )

        recent = totals.recent_readings(db, _RECENT_READINGS)
        gold_share = settings.gold.share if outcomes.count_roles(db)["gold"] else 0
        to_buy, most = (round(n / (1 - gold_share)) for n in (self.readings_left, self.most_left))
        price = mean(reading.price for reading in recent) if recent else settings.usual_price
        self.cost, self.most_cost = ((price * count).quantize(_CENT) for count in (to_buy, most))
        self.seconds_left = _seconds_for(to_buy, recent, now)
        self.median_seconds = median(reading.seconds for reading in recent) if recent else None
        rates = _hourly_rates(recent)
        self.hourly_pay, self.top_hourly_pay = min(rates, default=None), max(rates, default=None)

    @property
    def share_done(self) -> float:
        """The share of readings that are in, allowing one more for each unjudged item."""
        to_come = self.readings_left + self.stages.get("unjudged", 0)
        return self.readings_done / (self.readings_done + to_come or 1)


def _loads(db: Transaction) -> dict[Stage, _Load]:
    items: Counter[Stage] = Counter()
    for count in outcomes.counts(db):
        items[count.stage] += count.items
    del items["known"]
    read, short = (outcomes.totals(db, measure) for measure in ("readings", "short"))
    return {s: _Load(total, read.get(s, 0), short.get(s, 0)) for s, total in items.items()}


def _wanted(stage: Stage, load: _Load) -> int:
    return {"short": load.short, "unjudged": 0}.get(stage, load.items)


def _seconds_for(count: int, recent: Sequence[Row], now: float) -> float | None:
    lately = [reading for reading in recent if reading.submitted_at > now - _PACE_SECONDS]
    if not count or not lately:
        return None
    return float(count * (now - min(r.submitted_at - r.seconds for r in lately)) / len(lately))


def _hourly_rates(recent: Sequence[Row]) -> list[Decimal]:
    seconds = defaultdict(list)
    for reading in recent:
        seconds[reading.price].append(reading.seconds)
    return [
        (price * 3600 / Decimal(max(median(times), 1))).quantize(_CENT)
        for price, times in seconds.items()
    ]
