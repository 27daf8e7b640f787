"""Who reads what next. Everything here runs inside one write transaction."""

import math
from decimal import Decimal
from fractions import Fraction
from random import Random
from typing import Literal, NamedTuple

from crowdtally.campaign.folder import Campaign
from crowdtally.data.items import Role
from crowdtally.store import leases, picks, state, workers
from crowdtally.store.database import Transaction
from crowdtally.store.leases import Lease
from crowdtally.store.state import State
from crowdtally.store.workers import Standing

SHORTLIST = 24
PATIENCE_SECONDS = 120
"""How long a refit may be overdue before work goes on without it."""


class Pick(NamedTuple):
    """An item to assign. `reason` is a word for why, and `detail` may say more."""

    item: int
    role: Role
    reason: str
    detail: str = ""


Shortage = Literal["no_work", "budget", "refit"]


def ordinary_work(
    campaign: Campaign, db: Transaction, standing: Standing, current: State
) -> Pick | Shortage:
    """The ordinary item that the policy has for this worker, or why there is none."""
    found: Pick | Shortage
    if campaign.settings.is_adaptive:
        found = _adaptive(campaign, db, standing, current)
    else:
        place = picks.at_random(db, standing.id, campaign.random.random())
        found = "no_work" if place is None else Pick(place.item, "regular", "random")
    price = campaign.settings.price(standing.group)
    return found if found == "no_work" or can_pay(campaign, current, price) else "budget"


def assign(
    campaign: Campaign, db: Transaction, standing: Standing, ordinary: Pick | None
) -> Lease | None:
    """Lease the worker's next item: training, then gold if it is due, or else `ordinary`."""
    if place := picks.training(db, standing.id):
        choice = Pick(place.item, "training", "training")
    elif ordinary is None:
        return None
    else:
        choice = _due_gold(campaign, db, standing) or ordinary
    now = campaign.clock()
    lease = leases.grant(
        db,
        campaign.random.random(),
        worker_id=standing.id,
        item_id=choice.item,
        role=choice.role,
        reason=choice.reason,
        detail=choice.detail,
        price=campaign.settings.price(standing.group),
        leased_at=now,
        expires_at=_expiry(campaign),
    )
    workers.change(db, standing.id, lease_id=lease.id)
    return lease


def reclaim(campaign: Campaign, db: Transaction, lease: Lease, leased_at: float) -> Lease | None:
    """Open a lapsed lease again, if its item still has room and the budget allows."""
    place = picks.place(db, lease.item_id)
    has_room = place.role != "regular" or place.taken < campaign.settings.max_readings
    if has_room and can_pay(campaign, state.get(db), lease.price):
        return leases.renew(db, lease, leased_at, _expiry(campaign))
    return None


def can_pay(campaign: Campaign, current: State, amount: Decimal) -> bool:
    """Whether the budget covers this, beside all that is earned or out on lease."""
    budget = campaign.settings.pay.budget
    return budget is None or current.committed + amount <= budget


def gold_is_due(share: float, secret: str, worker: int, done: int) -> bool:
    """Whether a worker's next item is gold, after `done` items that were not training.

    Their items fall into runs of 1 / `share`. Each run has one gold item, at a place that only
    the holder of the secret can foresee.
    """
    if not share:
        return False
    rate = Fraction(share).limit_denominator(10**6) or Fraction(share)
    run = math.floor(done * rate)
    places = range(math.ceil(run / rate), math.ceil((run + 1) / rate))
    return done == Random(f"{secret}/{worker}/{run}").randrange(places.start, places.stop)


def _expiry(campaign: Campaign) -> float:
    return campaign.clock() + 60 * campaign.settings.work.lease_minutes


def _due_gold(campaign: Campaign, db: Transaction, standing: Standing) -> Pick | None:
    done = standing.readings - standing.trained
    if not gold_is_due(campaign.settings.gold.share, campaign.secret, standing.id, done):
        return None
    place = picks.gold(db, standing.id)
    if standing.out_of_gold != (place is None):
        workers.change(db, standing.id, out_of_gold=place is None)
    return None if place is None else Pick(place.item, "gold", "gold")


def _adaptive(
    campaign: Campaign, db: Transaction, standing: Standing, current: State
) -> Pick | Shortage:
    """Every item gets its minimum before any gets more, but costly groups go to doubts first."""
    settings = campaign.settings
    costs_more = settings.price(standing.group) > min(map(settings.price, settings.group_names))
    for source in (_doubtful, _below_quota) if costs_more else (_below_quota, _doubtful):
        if choice := source(campaign, db, standing):
            return choice
    place = picks.unjudged(db, standing.id, most=settings.max_readings)
    if place is None:
        return "no_work"
    if current.refit_error or campaign.clock() > current.refit_due_at + PATIENCE_SECONDS:
        return Pick(place.item, "regular", "fallback", "The model could not be refitted in time.")
    return "refit"


def _below_quota(campaign: Campaign, db: Transaction, standing: Standing) -> Pick | None:
    place = picks.least_read(db, standing.id)
    if place is None:
        return None
    is_short = place.taken < campaign.settings.adaptive.min_readings
    return Pick(place.item, "regular", "minimum" if is_short else "audit")


def _doubtful(campaign: Campaign, db: Transaction, standing: Standing) -> Pick | None:
    matcher = campaign.matcher
    shortlist = picks.offered(db, standing.id, standing.group, SHORTLIST if matcher else 1)
    if not shortlist:
        return None
    if matcher is None:
        return Pick(shortlist[0].item, "regular", "doubt")
    best = matcher.best(standing.id, standing.group, {p.item: p.taken for p in shortlist})
    return None if best is None else Pick(best[0], "regular", "doubt", best[1])
