"""The rules of adaptive collection, which questions and spans share.

Given the value of one more reading, they say whether to buy it, how urgently, and why.
"""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from hashlib import blake2b

import numpy as np
import polars as pl

from crowdtally import notices
from crowdtally.errors import InputError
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


@dataclass(frozen=True, kw_only=True)
class Policy:
    """The settings of adaptive collection.

    Attributes:
        price: What one reading costs.
        group_prices: The price for groups that are paid differently.
        error_cost: What one wrong answer costs, in the same money.
        miss_cost: How many false alarms one missed positive is worth.
        min_readings: Every item gets this many readings.
        max_readings: No item gets more.
        audit_share: The share of items that get `max_readings`, whatever the model thinks.
        seed: Picks those items.
    """

    price: float = 0.06
    group_prices: Mapping[str, float] = field(default_factory=dict)
    error_cost: float = 3.0
    miss_cost: float = 1.0
    min_readings: int = 2
    max_readings: int = 15
    audit_share: float = 0.02
    seed: int = 0

    def __post_init__(self) -> None:
        prices = (self.price, *self.group_prices.values())
        rules = {
            "A price must be 0 or more.": all(0 <= price < math.inf for price in prices),
            "The cost of an error must be above 0.": 0 < self.error_cost < math.inf,
            "The cost of a miss must be above 0.": 0 < self.miss_cost < math.inf,
            "The minimum of readings must be from 1 to the maximum.": (
                1 <= self.min_readings <= self.max_readings
            ),
            "The audit share must be from 0 to 1.": 0 <= self.audit_share <= 1,
        }
        for rule, kept in rules.items():
            if not kept:
                raise InputError(rule, "Change that setting.")

    def check_groups(self, groups: Iterable[str]) -> None:
        """Warn of a price for a group that has no workers, which may be a slip of the pen."""
        for group in sorted(self.group_prices.keys() - set(groups)):
            notices.warn(f"Group {group!r} has a price, but no workers. Check --groups.")

    def price_of(self, group: str | None) -> float:
        """What a reading by a worker of this group costs."""
        return self.group_prices.get(group or "", self.price)

    def is_dear(self, group: str | None) -> bool:
        """Whether some other worker would do a reading for less."""
        return self.price_of(group) > min((self.price, *self.group_prices.values()))

    def audited(self, items: Iterable[str]) -> Bools:
        """Which items are in the audit sample. That depends on nothing but the id and the seed."""
        digests = b"".join(
            blake2b(f"{self.seed}:{item}".encode(), digest_size=4).digest() for item in items
        )
        return np.frombuffer(digests, "<u4") < self.audit_share * 2**32

    def worth(self, values: Floats, prices: Floats | float) -> Floats:
        """What readings return for their price. Above 1, they pay for themselves."""
        paid = np.where(np.greater(prices, 0), prices, _FREE_READING * self.error_cost)
        return np.asarray(values * self.error_cost / paid)


def decide(
    policy: Policy,
    readings: Ints,
    values: Floats,
    prices: Floats | float,
    audited: Bools,
    *,
    dear: bool = False,
) -> tuple[Ints, Floats]:
    """Apply the policy to some possible readings.

    The audit sample comes first, then items under the minimum (the least read first), then
    doubtful ones. Within each, the reading that returns most for its price leads.

    Args:
        policy: The settings.
        readings: (n,), the readings that each item has, open leases included.
        values: (n,), the errors that one more is expected to prevent.
        prices: (n,) or one number, what it costs.
        audited: (n,), from `policy.audited`.
        dear: The reader costs more than others do, so put doubtful items before routine work.

    Returns:
        Each reading's `Reason`, and its priority: above 0 if it is wanted, and higher is sooner.
    """
    worth = policy.worth(values, prices)
    missing = policy.min_readings - readings
    reasons = np.select(
        [readings >= policy.max_readings, audited, missing > 0, worth > 1],
        [Reason.MAXIMUM, Reason.AUDIT, Reason.MINIMUM, Reason.DOUBT],
        Reason.SETTLED,
    )
    top = policy.min_readings + 1
    tier = np.choose(reasons, [top, missing, top + 1 if dear else 0, -1, -2])
    return reasons, tier + worth / (1 + worth)


def explain(policy: Policy, reason: Reason, value: float, price: float) -> str:
    """Say why a reading was assigned, for the record."""
    if reason == Reason.AUDIT:
        return f"In the random sample that gets all {policy.max_readings} readings."
    if reason == Reason.MINIMUM:
        return f"It had fewer readings than the minimum of {policy.min_readings}."
    return (
        f"Still in doubt: this reading should prevent {value:.2g} errors, "
        f"worth {value * policy.error_cost:.2f} against a price of {price:.2f}."
    )


def shopping_list(advice: pl.DataFrame, money: float = math.inf) -> pl.DataFrame:
    """The wanted rows of some advice, the most urgent first, as far as `money` goes."""
    wanted = advice.filter("wanted").sort("priority", "item", descending=[True, False])
    affordable = wanted.filter(pl.col("price").cum_sum() <= money * (1 + 1e-12))
    return affordable.select("item", "readings", "group", "value", "price", "reason")
