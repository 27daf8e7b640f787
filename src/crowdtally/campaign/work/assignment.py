"""Who reads what next. Everything here runs inside one write transaction."""

import math
from fractions import Fraction
from functools import partial
from random import Random
from typing import Literal, NamedTuple

from crowdtally.campaign.folder import Campaign
from crowdtally.campaign.pay.spending import can_pay
from crowdtally.campaign.work import newcomers
from crowdtally.data.items import Role
from crowdtally.store import leases, picks, state, workers
from crowdtally.store.database import Transaction
from crowdtally.store.leases import Lease
from crowdtally.store.picks import Room
from crowdtally.store.state import State
from crowdtally.store.workers import Standing

SHORTLIST = 24
PATIENCE_SECONDS = 120
"""How long a refit may be overdue before work goes on without it."""


class Reader(NamedTuple):
    """Whom an item is sought for. Somebody who has not joined has the id 0."""

    id: int
    group: str
    room: Room = picks.ANYWHERE


class Pick(NamedTuple):
    """An item to assign. `reason` is a word for why, and `detail` may say more."""

    item: int
    role: Role
    reason: str
    detail: str = ""


Shortage = Literal["no_work", "budget", "refit", "newcomers"]
"""Why there is no item. With "newcomers" there is work, but not for one more of them."""


def ordinary_work(
    campaign: Campaign, db: Transaction, standing: Standing, current: State
) -> Pick | Shortage:
    """The ordinary item that the policy has for this worker, or why there is none."""
    room = newcomers.room_for(campaign, db, standing)
    reader = Reader(standing.id, standing.group, room)
    found = work_for(campaign, db, reader, current)
    if found == "no_work" and room != picks.ANYWHERE:
        unbounded = work_for(campaign, db, Reader(standing.id, standing.group), current)
        return "newcomers" if isinstance(unbounded, Pick) else unbounded
    return found


def work_for(
    campaign: Campaign, db: Transaction, reader: Reader, current: State
) -> Pick | Shortage:
    """The ordinary item that the policy has for this reader, if the budget covers it."""
    found: Pick | Shortage
    if campaign.settings.is_adaptive:
        found = _adaptive(campaign, db, reader, current)
    else:
        place = picks.at_random(db, reader.id, reader.room, campaign.random.random())
        found = "no_work" if place is None else Pick(place.item, "regular", "random")
    price = campaign.settings.price(reader.group)
    return found if found == "no_work" or can_pay(campaign, current, price) else "budget"


def choose(
    campaign: Campaign, db: Transaction, standing: Standing, ordinary: Pick | Shortage
) -> Pick | Shortage:
    """The worker's next item: training, then gold if it is due, or else `ordinary`.

    A newcomer for whom there is no room gets gold at once, since a pass lifts their bounds.
    """
    allow = partial(newcomers.allow, campaign, db, standing)
    price = campaign.settings.price(standing.group)
    if place := picks.training(db, standing.id):
        to_check = newcomers.cost_to_check(campaign.settings, db, standing)
        return Pick(place.item, "training", "training") if allow(to_check) else "newcomers"
    if ordinary == "refit":
        return ordinary
    if gold := _due_gold(campaign, db, standing):
        return gold if allow(price) else "newcomers"
    if isinstance(ordinary, Pick) and allow(2 * price):  # This reading, and a check to follow it.
        return ordinary
    place = picks.gold(db, standing.id) if campaign.settings.gold.share else None
    if place is None:
        return ordinary if isinstance(ordinary, Pick) and allow(price) else "newcomers"
    return Pick(place.item, "gold", "check") if allow(price) else "newcomers"


def assign(campaign: Campaign, db: Transaction, standing: Standing, pick: Pick) -> Lease:
    """Lease an item to a worker."""
    lease = leases.grant(
        db,
        campaign.random.random(),
        worker_id=standing.id,
        item_id=pick.item,
        role=pick.role,
        reason=pick.reason,
        detail=pick.detail,
        price=campaign.settings.price(standing.group),
        leased_at=campaign.clock(),
        expires_at=_expiry(campaign),
    )
    workers.change(db, standing.id, lease_id=lease.id)
    return lease


def reclaim(
    campaign: Campaign, db: Transaction, standing: Standing, lease: Lease, leased_at: float
) -> Lease | None:
    """Open a lapsed lease again, if its item still has room and the budget allows."""
    place, room = picks.place(db, lease.item_id), newcomers.room_for(campaign, db, standing)
    has_room = place.role != "regular" or (
        place.taken < campaign.settings.max_readings and picks.is_in_room(db, place.item, room)
    )
    is_affordable = can_pay(campaign, state.get(db), lease.price)
    if has_room and is_affordable and newcomers.allow(campaign, db, standing, lease.price):
        return leases.renew(db, lease, leased_at, _expiry(campaign))
    return None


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
    return campaign.clock() + campaign.settings.work.lease_seconds


def _due_gold(campaign: Campaign, db: Transaction, standing: Standing) -> Pick | None:
    done = standing.readings - standing.trained
    if not gold_is_due(campaign.settings.gold.share, campaign.secret, standing.id, done):
        return None
    place = picks.gold(db, standing.id)
    if standing.out_of_gold != (place is None):
        workers.change(db, standing.id, out_of_gold=place is None)
    return None if place is None else Pick(place.item, "gold", "gold")


def _adaptive(
    campaign: Campaign, db: Transaction, reader: Reader, current: State
) -> Pick | Shortage:
    """Every item gets its minimum before any gets more, but costly groups go to doubts first."""
    settings = campaign.settings
    costs_more = settings.price(reader.group) > min(map(settings.price, settings.group_names))
    for source in (_doubtful, _below_quota) if costs_more else (_below_quota, _doubtful):
        if choice := source(campaign, db, reader):
            return choice
    place = picks.unjudged(db, reader.id, reader.room, settings.max_readings)
    if place is None:
        return "no_work"
    if current.refit_error or campaign.clock() > current.refit_due_at + PATIENCE_SECONDS:
        return Pick(place.item, "regular", "fallback", "The model could not be refitted in time.")
    return "refit"


def _below_quota(campaign: Campaign, db: Transaction, reader: Reader) -> Pick | None:
    place = picks.least_read(db, reader.id, reader.room)
    if place is None:
        return None
    is_short = place.taken < campaign.settings.adaptive.min_readings
    return Pick(place.item, "regular", "minimum" if is_short else "audit")


def _doubtful(campaign: Campaign, db: Transaction, reader: Reader) -> Pick | None:
    matcher = campaign.matcher
    shortlist = picks.offered(db, reader.id, reader.room, reader.group, SHORTLIST if matcher else 1)
    if not shortlist:
        return None
    if matcher is None:
        return Pick(shortlist[0].item, "regular", "doubt")
    best = matcher.best(reader.id, reader.group, {p.item: p.taken for p in shortlist})
    return None if best is None else Pick(best[0], "regular", "doubt", best[1])
