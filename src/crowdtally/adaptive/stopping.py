"""The stopping rule: whether to buy one more reading, how urgently, and why.

A live campaign, `next` and `replay` all decide here, for every kind of answer.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from enum import IntEnum
from hashlib import blake2b

import numpy as np
import polars as pl

from crowdtally.adaptive.policy import Policy
from crowdtally.adaptive.values import ReadingValues
from crowdtally.maths.arrays import Bools, Floats, Ints

_FREE_READING = 1e-3
"""The errors that an unpaid reading must prevent: a volunteer's time is worth something."""


class Reason(IntEnum):
    """Why an item gets another reading, or does not."""

    AUDIT = 0
    MINIMUM = 1
    DOUBT = 2
    SETTLED = 3
    MAXIMUM = 4


REASONS = np.array([reason.name.lower() for reason in Reason])
"""Each reason as it is written in files."""


def in_audit_sample(policy: Policy, items: Iterable[str]) -> Bools:
    """Which items get the most readings. That depends on nothing but the id and the seed."""
    digests = b"".join(
        blake2b(f"{policy.seed}:{item}".encode(), digest_size=4).digest() for item in items
    )
    return np.frombuffer(digests, "<u4") < policy.audit_share * 2**32


def worth_of(policy: Policy, values: Floats, prices: Floats | float) -> Floats:
    """What readings return for their price. Above 1, they pay for themselves."""
    paid = np.where(np.greater(prices, 0), prices, _FREE_READING * policy.error_cost)
    return np.asarray(values * policy.error_cost / paid)


def decide(
    policy: Policy, readings: Ints, values: Floats, prices: Floats, audited: Bools
) -> tuple[Ints, Floats]:
    """Apply the policy to some possible readings.

    The audit sample comes first, then items under the minimum (the least read first), then
    doubtful ones. Within each, the reading that returns most for its price leads.

    Args:
        policy: The settings.
        readings: (n,), the readings that each item has, open leases included.
        values: (n,), the errors that one more is expected to prevent.
        prices: (n,), what it costs.
        audited: (n,), from `in_audit_sample`.

    Returns:
        Each reading's `Reason`, and its priority: above 0 if it is wanted, and higher is sooner.
    """
    worth = worth_of(policy, values, prices)
    missing = policy.min_readings - readings
    reasons = np.select(
        [readings >= policy.max_readings, audited, missing > 0, worth > 1],
        [Reason.MAXIMUM, Reason.AUDIT, Reason.MINIMUM, Reason.DOUBT],
        Reason.SETTLED,
    )
    tier = np.choose(reasons, [policy.min_readings + 1, missing, 0, -1, -2])
    return reasons, tier + worth / (1 + worth)


def choose(
    fitted: ReadingValues, policy: Policy, worker: str, group: str, doubtful: Mapping[str, int]
) -> tuple[str, str] | None:
    """Give an arriving worker the item where they help most, and say why, if it is worth their pay.

    `doubtful` holds items that they have not read, each with its readings and open leases.
    """
    items = list(doubtful)
    readings = np.array(list(doubtful.values()), np.int64)
    reader = fitted.worker_row(worker, group)
    price = policy.price_of(group)
    values = fitted.expected(policy, fitted.item_rows(items), reader, readings)
    if worth_of(policy, values, price).max() <= 1:
        return None
    return items[values.argmax()], (
        f"Still in doubt: this reading should prevent {values.max():.2g} errors, "
        f"worth {values.max() * policy.error_cost:.2f} against a price of {price:.2f}."
    )


def advise(
    fitted: ReadingValues,
    policy: Policy,
    items: Sequence[str],
    readings: Sequence[int] | None = None,
    group: str | None = None,
) -> pl.DataFrame:
    """Say which items need another reading, and from which group.

    Args:
        fitted: What the latest fit expects of a reading.
        policy: The settings.
        items: The items to judge.
        readings: How many readings each has, if not as many as the fit saw.
        group: Judge for this group alone, not for whichever returns most for its price.

    Returns:
        A row for each item, in order: item, readings, wanted, priority, group, value, price and
        reason.
    """
    rows = fitted.item_rows(items)
    counts = fitted.readings[rows] if readings is None else np.array(readings, np.int64)
    known = sorted({*fitted.groups, *policy.group_prices}) or [""]
    groups = known if group is None else [group]
    prices = np.array([policy.price_of(name) for name in groups])
    newcomers = [fitted.worker_row(None, name) for name in groups]
    values = np.array([fitted.expected(policy, rows, row, counts) for row in newcomers])
    worth = worth_of(policy, values, prices[:, None])
    # A reading that only a rule asks for goes to the cheapest group.
    best = np.where(worth.max(axis=0) > 1, worth.argmax(axis=0), prices.argmin())
    value, price = values[best, np.arange(len(items))], prices[best]
    reasons, priority = decide(policy, counts, value, price, in_audit_sample(policy, items))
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


def shopping_list(advice: pl.DataFrame, money: float = math.inf) -> pl.DataFrame:
    """The wanted rows of some advice, the most urgent first, as far as `money` goes."""
    wanted = advice.filter("wanted").sort("priority", "item", descending=[True, False])
    affordable = wanted.filter(pl.col("price").cum_sum() <= money * (1 + 1e-12))
    return affordable.drop("wanted", "priority")
