"""The stopping rule: whether to buy one more reading, how urgently, and why.

A live campaign, `next` and `replay` all decide here, for every kind of answer.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from enum import IntEnum
from hashlib import blake2b
from typing import NamedTuple

import numpy as np
import polars as pl

from crowdtally.adaptive.policy import Policy
from crowdtally.adaptive.values import ReadingValues
from crowdtally.maths.arrays import Bools, Floats, Ints

_FREE_READING = 1e-3
"""The errors that an unpaid reading must prevent: a volunteer's time is worth something."""


class Reason(IntEnum):
    """Why an item gets another reading, or does not."""

    MODEL = 0
    AUDIT = 1
    MINIMUM = 2
    DOUBT = 3
    SETTLED = 4
    MAXIMUM = 5


class Doubt(NamedTuple):
    """An item that is wanted for its doubt, with its `readings`, of which some are `by_models`."""

    priority: float
    readings: int
    by_models: int = 0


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
    policy: Policy,
    readings: Ints,
    values: Floats,
    prices: Floats,
    audited: Bools,
    by_models: Ints | int = 0,
    is_model: Bools | bool = False,
) -> tuple[Ints, Floats]:
    """Apply the policy to some possible readings.

    Models come first: a free one reads everything, and any other whatever no model has read. Then
    come the audit sample, items under the minimum (the least read first), and doubtful ones. Within
    each, the reading that returns most for its price leads.

    Args:
        policy: The settings.
        readings: (n,), the readings that each item has, open leases included.
        values: (n,), the errors that one more is expected to prevent.
        prices: (n,), what it costs.
        audited: (n,), from `in_audit_sample`.
        by_models: (n,), how many of the `readings` are models'. One meets the minimum, and none
            counts toward the maximum or the audit.
        is_model: (n,), whether this reading would be a model's.

    Returns:
        Each reading's `Reason`, and its priority: above 0 if it is wanted, and higher is sooner.
    """
    worth = worth_of(policy, values, prices)
    is_new = np.equal(by_models, 0)
    missing = (policy.min_readings - readings) * is_new
    rules = {
        Reason.MODEL: is_model & (is_new | np.equal(prices, 0)),
        Reason.MAXIMUM: readings - by_models >= policy.max_readings,
        Reason.AUDIT: audited & np.logical_not(is_model),
        Reason.MINIMUM: missing > 0,
        Reason.DOUBT: worth > 1,
    }
    reasons = np.select(list(rules.values()), list(rules), Reason.SETTLED)
    first = policy.min_readings + 2
    tier = np.choose(reasons, [first, first - 1, missing, 0, -1, -2])
    return reasons, tier + priority_of(worth)


def priority_of(worth: Floats) -> Floats:
    """What orders readings that are wanted for the same reason: from 0 to 1, and a half at par."""
    return worth / (1 + worth)


def choose(
    fitted: ReadingValues,
    policy: Policy,
    worker: str,
    group: str,
    doubtful: Mapping[str, Doubt],
) -> dict[str, float]:
    """The errors that a worker should prevent on each item that is worth their pay, most first.

    An item's priority says what a newcomer is worth on it, and the fit how this worker compares. If
    the fit has not seen the item as it is, they are compared on an unread one.
    """
    items, price = list(doubtful), policy.price_of(group)
    priorities, readings, models = map(np.array, zip(*doubtful.values(), strict=True))
    rows = fitted.item_rows(items)
    is_seen = fitted.readings[rows] == readings
    rows[~is_seen] = len(fitted.items)
    own, usual = (
        fitted.expected(policy, rows, row, readings * is_seen, models * is_seen)
        for row in (fitted.worker_row(worker, group), fitted.worker_row(None, group))
    )
    skill = np.divide(own, usual, out=np.ones(len(own)), where=usual > 0)
    worth = skill * priorities / (1 - priorities)
    values = worth / worth_of(policy, np.ones(1), price)
    return {items[i]: float(values[i]) for i in np.argsort(-worth, kind="stable") if worth[i] > 1}


def advise(
    fitted: ReadingValues,
    policy: Policy,
    items: Sequence[str],
    readings: Sequence[int] | None = None,
    group: str | None = None,
    by_models: Sequence[int] | None = None,
) -> pl.DataFrame:
    """Say which items need another reading, and from which group.

    Args:
        fitted: What the latest fit expects of a reading.
        policy: The settings.
        items: The items to judge.
        readings: How many readings each has, if not as many as the fit saw.
        group: Judge for this group alone, not for whichever returns most for its price.
        by_models: How many of each item's readings are models'. Unless a `group` is named, models
            are asked for only where this is 0, and people everywhere else.

    Returns:
        A row for each item, in order: item, readings, wanted, priority, group, value, price and
        reason.
    """
    rows = fitted.item_rows(items)
    counts = fitted.readings[rows] if readings is None else np.array(readings, np.int64)
    models = np.zeros_like(counts) if by_models is None else np.array(by_models, np.int64)
    people = sorted({*fitted.groups, *policy.group_prices} - policy.model_groups) or [""]
    groups = [*people, *sorted(policy.model_groups)] if group is None else [group]
    is_model = np.array([name in policy.model_groups for name in groups])
    prices = np.array([policy.price_of(name) for name in groups])
    newcomers = [fitted.worker_row(None, name) for name in groups]
    readers = zip(newcomers, is_model, strict=True)
    values = np.array([fitted.expected(policy, rows, w, counts, models, m) for w, m in readers])
    for_models = (models == 0) & (by_models is not None) & is_model.any()
    eligible = (is_model[:, None] == for_models) | (group is not None)
    worth = worth_of(policy, values, prices[:, None]) * eligible
    # A reading that only a rule asks for goes to the cheapest group.
    cheapest = np.where(eligible, prices[:, None], np.inf).argmin(axis=0)
    best = np.where((worth.max(axis=0) > 1) & ~for_models, worth.argmax(axis=0), cheapest)
    value, price = values[best, np.arange(len(items))], prices[best]
    audited = in_audit_sample(policy, items)
    reasons, priority = decide(policy, counts, value, price, audited, models, is_model[best])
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
