"""Checking the protocol's rules against exported files alone, as an auditor would."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from math import ceil, floor
from pathlib import Path

from crowdtally.campaign.settings import Settings
from crowdtally.data.items import Item
from crowdtally.rehearsal.accounts import Rows, exported, totals_by


def check_rules(folder: Path, settings: Settings, items: Sequence[Item]) -> dict[str, bool]:
    """Say whether each rule holds in the export of a campaign that began with these items."""
    readings, roster, ledger = (exported(folder, name) for name in ("readings", "roster", "ledger"))
    paths: dict[str, Rows] = {worker["worker"]: [] for worker in roster}
    for reading in readings:
        paths[reading["worker"]].append(reading)
    training = [item.name for item in items if item.role == "training"]
    gold_items = sum(item.role == "gold" for item in items)
    blocked = {worker["worker"] for worker in roster if worker["status"] == "blocked"}
    return {
        "Nobody reads an item twice": all(
            len({reading["item"] for reading in path}) == len(path) for path in paths.values()
        ),
        "Everyone starts with the same training items": all(
            [reading["item"] for reading in path[: len(training)]] == training[: len(path)]
            for path in paths.values()
        ),
        **dict(_redundancy(settings, items, readings)),
        f"{settings.gold.share:.0%} of each worker's items are gold, while it lasts": all(
            _has_share(path, settings.gold.share, gold_items) for path in paths.values()
        ),
        "Workers are blocked exactly when they fail gold too often in a row": all(
            _blocking_point(settings, path) == (len(path) if worker in blocked else None)
            for worker, path in paths.items()
        ),
        **dict(_money(settings, paths, roster, ledger)),
    }


def _redundancy(
    settings: Settings, items: Sequence[Item], readings: Rows
) -> Iterator[tuple[str, bool]]:
    tally = Counter(reading["item"] for reading in readings)
    counts = [tally[item.name] for item in items if item.role == "regular"]
    most = settings.max_readings
    least = settings.adaptive.min_readings if settings.is_adaptive else most
    yield f"No ordinary item has more than {most} readings", max(counts) <= most
    yield f"Every ordinary item has at least {least}", min(counts) >= least


def _has_share(path: Rows, share: float, available: int) -> bool:
    """A newcomer's early checks come on top of their share, and use up gold."""
    roles = [reading["kind"] for reading in path if reading["kind"] != "training"]
    checks = sum(reading["reason"] == "check" for reading in path)
    due = share * len(roles)
    least, most = (min(n + checks, available) for n in (floor(due - 1e-9), ceil(due + 1e-9)))
    return least <= roles.count("gold") <= most


def _blocking_point(settings: Settings, path: Rows) -> int | None:
    strikes = 0
    for reading in path:
        if reading["kind"] == "gold":
            strikes = strikes + 1 if float(reading["score"]) < settings.gold.block_below else 0
            if strikes == settings.gold.block_after:
                return int(reading["order"])
    return None


def _money(
    settings: Settings, paths: Mapping[str, Rows], roster: Rows, ledger: Rows
) -> Iterator[tuple[str, bool]]:
    paid = totals_by("worker", ledger)
    surveyed = {entry["worker"] for entry in ledger if entry["reason"] == "survey"}
    owed = {
        name: len(paths[name]) * settings.price(group) + (name in surveyed) * settings.pay.survey
        for name, group in ((worker["worker"], worker["group"] or "") for worker in roster)
    }
    yield "The ledger pays each reading and survey once", all(paid[w] == owed[w] for w in owed)
    if settings.pay.budget is not None:
        yield "The budget is not overspent", sum(paid.values()) <= settings.pay.budget
