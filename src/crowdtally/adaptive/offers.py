"""Drawing readings from a finished table, as if they were being bought one round at a time."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from crowdtally.adaptive.policy import Policy
from crowdtally.adaptive.stopping import Reason, decide, in_audit_sample, worth_of
from crowdtally.adaptive.values import ReadingValues
from crowdtally.maths.arrays import Bools, Floats, Ints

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
        is_model: (offers,), whether the worker is in a group of models.
        is_gold: (offers,), whether the item has a trusted answer.
    """

    item_ids: list[str]
    workers: list[tuple[str, str]]
    reading: Ints
    item: Ints
    worker: Ints
    price: Floats
    cost: Floats
    is_model: Bools
    is_gold: Bools

    @classmethod
    def of(cls, readings: pl.DataFrame, policy: Policy) -> Self:
        """Shuffle and price a frame of item, worker, group, size and perhaps gold."""
        shuffled = np.random.default_rng(policy.seed).permutation(readings.height)
        readings = readings[shuffled]
        workers = readings.select("worker", "group").unique().sort("worker").rows()
        item, worker = (readings[name].rank("dense").to_numpy() - 1 for name in ("item", "worker"))
        price = np.array([policy.price_of(group) for _, group in workers], np.float64)[worker]
        cost = readings["size"].to_numpy() * (price if price.any() else 1.0)
        item_ids = readings["item"].unique().sort().to_list()
        is_model = np.array([group in policy.model_groups for _, group in workers])[worker]
        is_gold = readings.get_column("gold", default=pl.Series([False] * len(item))).to_numpy()
        shares = cost / cost.sum()
        return cls(item_ids, workers, shuffled, item, worker, price, shares, is_model, is_gold)

    def affordable(self, order: Ints, money: float) -> Ints:
        """The longest start of `order` that `money` pays for."""
        return order[np.cumsum(self.cost[order]) <= money + _ROUNDING]


class Round(NamedTuple):
    """The offers that one round bought, best first, and the `Reason` for each."""

    offers: Ints
    reasons: Ints


def even_order(offers: Offers) -> Ints:
    """Fixed redundancy: any free models, a first reading of every item, a second, and so on."""
    paid = ~offers.is_model | (offers.price > 0)
    return np.lexsort((_turns(2 * offers.item + paid, np.zeros(len(paid))), paid))


def next_round(
    offers: Offers, drawn: Ints, fitted: ReadingValues, policy: Policy, budget: float, rounds: int
) -> Round:
    """Buy the best of the offers left: none, if the budget is spent or none is worth its price.

    What is owed to models has a round of its own. The audit sample and the minimum are then bought
    in one round, before people have read anything, so they go to workers at random as in a live
    campaign. Picking those workers by an early fit would only confirm that fit.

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
    reasons, priority = _judge(offers, left, drawn, policy, fitted)
    order = np.argsort(-priority, kind="stable")[: np.count_nonzero(priority > 0)]
    if (first := reasons[order] == Reason.MODEL).any():
        order, allowance = order[first], money
    elif (routine := reasons[order] < Reason.DOUBT).any():
        order, allowance = order[routine], money
    else:
        allowance = offers.cost[left[order[:1]]].max(initial=money / rounds)
    bought = offers.affordable(left[order], allowance)
    return Round(bought, reasons[order[: len(bought)]])


def _judge(
    offers: Offers, which: Ints, drawn: Ints, policy: Policy, fitted: ReadingValues
) -> tuple[Ints, Floats]:
    """Put offers to the policy, each as if the better offers for its item were open leases."""
    item, price, is_model = offers.item[which], offers.price[which], offers.is_model[which]
    readings, by_models = (
        np.bincount(offers.item[each], minlength=len(offers.item_ids))[item]
        for each in (drawn, drawn[offers.is_model[drawn]])
    )
    # People still owe a gold item its minimum, which is how gold compares them with models.
    unheeded = by_models * (offers.is_gold[which] & ~is_model)
    readings, by_models = readings - unheeded, by_models - unheeded
    rows = fitted.item_rows(offers.item_ids)[item]
    workers = np.array([fitted.worker_row(*who) for who in offers.workers])[offers.worker[which]]
    alone = fitted.expected(policy, rows, workers, readings, by_models, is_model)
    ahead = _turns(2 * item + is_model, worth_of(policy, alone, price))  # Models queue apart.
    readings, by_models = readings + ahead, by_models + ahead * is_model
    values = fitted.expected(policy, rows, workers, readings, by_models, is_model)
    audited = in_audit_sample(policy, offers.item_ids)[item]
    return decide(policy, readings, values, price, audited, by_models, is_model)


def _turns(item: Ints, merit: Floats) -> Ints:
    """Each offer's place in its item's queue, from 0: by merit, and then in the order given."""
    order = np.lexsort((-merit, item))
    turns = np.empty(len(item), np.int64)
    turns[order] = np.arange(len(item)) - np.searchsorted(item[order], item[order])
    return turns
