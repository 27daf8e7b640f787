"""Who reads what next. Everything here runs inside one of the worker's transactions."""

from fractions import Fraction
from functools import lru_cache
from random import Random

from crowdtally.campaign.folder import Campaign
from crowdtally.campaign.pay.spending import can_pay, ledger_budget
from crowdtally.campaign.work import model_turns, newcomers, suggestions
from crowdtally.campaign.work.policies import Pick, Shortage
from crowdtally.data.items import Item
from crowdtally.store import leases, models, picks, state, workers
from crowdtally.store.database import Transaction
from crowdtally.store.leases import Lease
from crowdtally.store.state import State
from crowdtally.store.workers import Standing


def choose(
    campaign: Campaign, db: Transaction, standing: Standing, ordinary: Pick | Shortage
) -> Pick | Shortage:
    """The worker's next item: training, then gold if it is due, or else `ordinary`."""
    if place := picks.training(db, standing.id):
        pick: Pick | Shortage = Pick(place.item, "training", "training")
    elif ordinary in ("refit", "models"):
        return ordinary
    else:
        gold = _due_gold(campaign, db, standing) or _early_gold(campaign, db, standing, ordinary)
        pick = gold or ordinary
    is_allowed = isinstance(pick, Pick) and newcomers.reserve(campaign, db, standing)
    return pick if is_allowed else "newcomers"


def assign(
    campaign: Campaign, db: Transaction, standing: Standing, pick: Pick, current: State
) -> Lease:
    """Lease an item to a worker."""
    drawn = None if standing.is_model else suggestions.draw(campaign, db, standing.id, pick.item)
    lease = leases.grant(
        db,
        _limits(campaign, current, standing),
        campaign.random.random(),
        worker_id=standing.id,
        item_id=pick.item,
        role=pick.role,
        reason=pick.reason,
        detail=pick.detail,
        price=campaign.settings.price(standing.group),
        leased_at=campaign.clock(),
        expires_at=_expiry(campaign),
        suggestion=drawn,
    )
    workers.change(db, standing.id, lease_id=lease.id)
    if standing.is_model:
        model_turns.keep_busy(campaign, db, standing)
    if pick.reason == "round":
        models.reach(db, standing.id, pick.item)
    return lease


def as_leased(campaign: Campaign, lease: Lease, item: Item) -> Item:
    """An item as its task arranges it for this worker, which is the same each time."""
    random = Random(f"{campaign.secret}/arranged/{lease.worker_id}/{lease.item_id}")
    return campaign.settings.task.arranged(suggestions.as_drawn(item, lease.suggestion), random)


def reclaim(
    campaign: Campaign, db: Transaction, standing: Standing, lease: Lease, leased_at: float
) -> Lease | None:
    """Open a lapsed lease again, if its item is live and has room, and the budget allows."""
    place, current = picks.locked_place(db, lease.item_id), state.get(db)
    room = newcomers.room_for(campaign.settings, db, standing)
    is_open = standing.is_model or place.taken < campaign.settings.max_readings
    is_open = is_open and (room is None or room.admits(place))
    has_room = is_open if place.role == "regular" else place.role != "duplicate"
    is_affordable = can_pay(campaign, current, lease.price)
    if has_room and is_affordable and newcomers.reserve(campaign, db, standing):
        return leases.renew(
            db, _limits(campaign, current, standing), lease, leased_at, _expiry(campaign)
        )
    return None


def gold_is_due(share: float, secret: str, worker: int, done: int) -> bool:
    """Whether a worker's next item is gold, after `done` items that were not training.

    Their items fall into runs of 1 / `share`. Each run has one gold item, at a place that only
    the holder of the secret can foresee.
    """
    if not share:
        return False
    gold, among = _as_ratio(share)
    run = done * gold // among
    start, stop = (-(-each * among // gold) for each in (run, run + 1))
    return done == Random(f"{secret}/{worker}/{run}").randrange(start, stop)


@lru_cache
def _as_ratio(share: float) -> tuple[int, int]:
    return (Fraction(share).limit_denominator(10**6) or Fraction(share)).as_integer_ratio()


def _limits(campaign: Campaign, current: State, standing: Standing) -> leases.Limits:
    most = None if standing.is_model else campaign.settings.max_readings
    return leases.Limits(most, ledger_budget(campaign, current))


def _expiry(campaign: Campaign) -> float:
    return campaign.clock() + campaign.settings.work.lease_seconds


def _due_gold(campaign: Campaign, db: Transaction, standing: Standing) -> Pick | None:
    done = standing.readings + standing.skipped - standing.trained
    done += len(leases.held_by(db, standing.id)) if standing.is_model else 0
    if not gold_is_due(campaign.settings.gold.share, campaign.secret, standing.id, done):
        return None
    place = picks.gold(db, standing.id)
    if standing.out_of_gold != (place is None):
        workers.change(db, standing.id, out_of_gold=place is None)
    return None if place is None else Pick(place.item, "gold", "gold")


def _early_gold(
    campaign: Campaign, db: Transaction, standing: Standing, ordinary: Pick | Shortage
) -> Pick | None:
    """Gold out of turn, for a newcomer who has no room on any item or whose share is half used.

    A pass lifts their bounds. If they left before it, their pay would stay in the share for good.
    """
    is_pressed = ordinary == "newcomers" or 2 * newcomers.share_used(campaign, db, standing) > 1
    if not (is_pressed and campaign.settings.gold.share):
        return None
    item = newcomers.gold_to_check(db, standing)
    return None if item is None else Pick(item, "gold", "check")
