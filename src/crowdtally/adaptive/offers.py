"""Drawing readings from a finished table, as if they were being bought one round at a time."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from crowdtally.adaptive.policy import Policy
from crowdtally.adaptive.stopping import Reason, decide, in_audit_sample, worth_of
from crowdtally.adaptive.values import ReadingValues
from crowdtally.maths.arrays import Floats, Ints

_ROUNDING = 1e-10


@dataclass(frozen=True)
class Offers:
    """The readings on offer, in a random order: who read what, but never what they said.

    Attributes:
        item_ids: The distinct items.
        workers: The distinct workers, each with their group.
        reading: (offers,), the row of each in the frame of readings.
        item: (offers,), indices into `item_ids`.
        worker: (offers,), indices into `workers`.
        price: (offers,), the worker's price.
        cost: (offers,), the offer's share of the whole table's cost.
    """

    item_ids: list[str]
    workers: list[tuple[str, str]]
    reading: Ints
    item: Ints
    worker: Ints
    price: Floats
    cost: Floats

    @classmethod
    def of(cls, readings: pl.DataFrame, policy: Policy) -> Self:
        """Shuffle and price a frame of item, worker, group and size."""
        shuffled = np.random.default_rng(policy.seed).permutation(readings.height)
        readings = readings[shuffled]
        workers = readings.select("worker", "group").unique().sort("worker").rows()
        item, worker = (readings[name].rank("dense").to_numpy() - 1 for name in ("item", "worker"))
        price = np.array([policy.price_of(group) for _, group in workers], np.float64)[worker]
        cost = readings["size"].to_numpy() * (price if price.any() else 1.0)
        item_ids = readings["item"].unique().sort().to_list()
        return cls(item_ids, workers, shuffled, item, worker, price, cost / cost.sum())

    def affordable(self, order: Ints, money: float) -> Ints:
        """The longest start of `order` that `money` pays for."""
        return order[np.cumsum(self.cost[order]) <= money + _ROUNDING]


class Round(NamedTuple):
    """The offers that one round bought, best first, and the `Reason` for each."""

    offers: Ints
    reasons: Ints


def even_order(offers: Offers) -> Ints:
    """Fixed redundancy: a first reading of every item, then a second, and so on."""
    return np.argsort(_turns(offers.item, np.zeros(len(offers.item))), kind="stable")


def next_round(
    offers: Offers, drawn: Ints, fitted: ReadingValues, policy: Policy, budget: float, rounds: int
) -> Round:
    """Buy the best of the offers left: none, if the budget is spent or none is worth its price.

    The audit sample and the minimum are bought in one round, before there is a fit, so they go to
    workers at random as in a live campaign. Picking those workers by an early fit would only
    confirm that fit.

    Args:
        offers: What can be bought.
        drawn: The offers bought so far.
        fitted: What the fit of those expects of a reading.
        policy: The settings.
        budget: For all rounds together, as a share of the whole table's cost.
        rounds: How many more rounds, with this one, share what is left of it.
    """
    money = budget - offers.cost[drawn].sum()
    within_reach = offers.cost <= money + _ROUNDING
    within_reach[drawn] = False
    left = np.flatnonzero(within_reach)
    readings = np.bincount(offers.item[drawn], minlength=len(offers.item_ids))
    reasons, priority = _judge(offers, left, readings, policy, fitted)
    order = np.argsort(-priority, kind="stable")[: np.count_nonzero(priority > 0)]
    if (routine := reasons[order] < Reason.DOUBT).any():
        order, allowance = order[routine], money
    else:
        allowance = offers.cost[left[order[:1]]].max(initial=money / rounds)
    bought = offers.affordable(left[order], allowance)
    return Round(bought, reasons[order[: len(bought)]])


def _judge(
    offers: Offers, which: Ints, readings: Ints, policy: Policy, fitted: ReadingValues
) -> tuple[Ints, Floats]:
    """Put offers to the policy, each as if the better offers for its item were open leases."""
    item, price = offers.item[which], offers.price[which]
    rows = fitted.item_rows(offers.item_ids)[item]
    workers = np.array([fitted.worker_row(*who) for who in offers.workers])[offers.worker[which]]
    alone = fitted.expected(policy, rows, workers, readings[item])
    ahead = readings[item] + _turns(item, worth_of(policy, alone, price))
    values = fitted.expected(policy, rows, workers, ahead)
    return decide(policy, ahead, values, price, in_audit_sample(policy, offers.item_ids)[item])


def _turns(item: Ints, merit: Floats) -> Ints:
    """Each offer's place in its item's queue, from 0: by merit, and then in the order given."""
    order = np.lexsort((-merit, item))
    turns = np.empty(len(item), np.int64)
    turns[order] = np.arange(len(item)) - np.searchsorted(item[order], item[order])
    return turns
