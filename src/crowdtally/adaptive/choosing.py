"""The adaptive policy for questions. A live campaign, `next` and `replay` all decide here."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from crowdtally.adaptive.policy import REASONS, Policy, Reason, decide, explain
from crowdtally.labels.policy import Outlook
from crowdtally.maths.arrays import Floats, Ints

_UNSEEN_DISCOUNT = 0.5
"""What is left of an item's value after each reading that the outlook has not seen."""


class Choice(NamedTuple):
    """The item for a worker, the errors their reading should prevent, and why it was chosen."""

    item: str
    reason: str
    value: float
    why: str


def reading_values(
    outlook: Outlook, policy: Policy, items: Ints, workers: Ints | int, readings: Ints
) -> Floats:
    """The errors that each possible reading is expected to prevent.

    Args:
        outlook: The latest fit.
        policy: The settings.
        items: (n,), rows of the outlook.
        workers: (n,) rows of the outlook, or one for all.
        readings: (n,), the readings that each item has now, open leases included.
    """
    room = np.maximum(policy.max_readings - readings, 0)
    unseen = np.maximum(readings - outlook.readings[items], 0)
    values = outlook.values(items, np.full(len(items), workers), room, policy.miss_cost)
    return np.asarray(values * _UNSEEN_DISCOUNT**unseen)


def choose(
    outlook: Outlook,
    policy: Policy,
    worker: str,
    group: str | None,
    candidates: Mapping[str, int],
    money_left: float = math.inf,
) -> Choice | None:
    """Give an arriving worker the item where they help most, or none if none is worth their price.

    Args:
        outlook: The latest fit.
        policy: The settings.
        worker: Who has arrived.
        group: Their group, which sets their price.
        candidates: Items that they have not read, each with its readings and open leases.
        money_left: The budget, less what is spent and what open leases will cost.
    """
    price = policy.price_of(group)
    if not candidates or price > money_left:
        return None
    items, readings = list(candidates), np.array(list(candidates.values()), np.int64)
    row = outlook.worker_row(worker, group)
    values = reading_values(outlook, policy, outlook.item_rows(items), row, readings)
    audited = policy.audited(items)
    reasons, priority = decide(policy, readings, values, price, audited, dear=policy.is_dear(group))
    best = int(priority.argmax())
    reason, value = Reason(reasons[best]), float(values[best])
    if reason >= Reason.SETTLED:
        return None
    return Choice(items[best], str(REASONS[reason]), value, explain(policy, reason, value, price))


def advise(
    outlook: Outlook,
    policy: Policy,
    items: Sequence[str],
    readings: Sequence[int] | Ints,
    group: str | None = None,
) -> pl.DataFrame:
    """Say which items need another reading, and from which group.

    Args:
        outlook: The latest fit.
        policy: The settings.
        items: The items to judge.
        readings: How many readings each has.
        group: Judge for this group alone, not for whichever returns most for its price.

    Returns:
        A row for each item, in order: item, readings, wanted, priority, group, value, price and
        reason.
    """
    counts, rows = np.array(readings, np.int64), outlook.item_rows(items)
    known = sorted({*outlook.groups, *policy.group_prices}) or [""]
    groups = known if group is None else [group]
    prices = np.array([policy.price_of(name) for name in groups])
    newcomers = [outlook.worker_row(None, name) for name in groups]
    values = np.array([reading_values(outlook, policy, rows, row, counts) for row in newcomers])
    worth = policy.worth(values, prices[:, None])
    # A reading that only a rule asks for goes to the cheapest group.
    best = np.where(worth.max(axis=0) > 1, worth.argmax(axis=0), prices.argmin())
    value, price = values[best, np.arange(len(items))], prices[best]
    dear = group is not None and policy.is_dear(group)
    reasons, priority = decide(policy, counts, value, price, policy.audited(items), dear=dear)
    return pl.DataFrame(
        {
            "item": pl.Series(items, dtype=pl.String),
            "readings": counts,
            "wanted": reasons < Reason.SETTLED,
            "priority": priority,
            "group": pl.Series(groups).gather(best),
            "value": value,
            "price": price,
            "reason": pl.Series(REASONS).gather(reasons),
        }
    )
