"""The settings of adaptive collection, with the defaults that commands and campaigns share."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from crowdtally import notices
from crowdtally.errors import InputError


@dataclass(frozen=True, kw_only=True)
class Policy:
    """The settings of adaptive collection.

    Attributes:
        price: What one reading costs.
        group_prices: The price for groups that are paid differently.
        model_groups: The groups of models, which read first, and for nothing unless priced.
        error_cost: What one wrong answer costs, in the same money.
        miss_cost: How many false alarms one missed positive is worth.
        min_readings: Every item gets this many readings by people, unless a model has read it.
        max_readings: No item gets more by people.
        audit_share: The share of items that get `max_readings`, whatever the model thinks.
        seed: Picks those items.
    """

    price: float = 0.06
    group_prices: Mapping[str, float] = field(default_factory=dict)
    model_groups: frozenset[str] = frozenset()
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
        return self.group_prices.get(group or "", 0.0 if group in self.model_groups else self.price)
