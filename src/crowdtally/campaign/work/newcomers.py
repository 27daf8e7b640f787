"""Bounds on newcomers, who have not yet passed a gold item.

Anybody can make many workers through an open link, and gold catches none of them if each leaves
after a few items. So newcomers hold only a share of each item's readings and of the budget, with
their open leases counted in both. A pass frees all that a worker holds, for those who come next.
"""

from decimal import Decimal
from typing import NamedTuple

from crowdtally.campaign.folder import Campaign
from crowdtally.campaign.pay.spending import ledger_budget
from crowdtally.campaign.settings import Settings
from crowdtally.data.items import Role
from crowdtally.store import items, leases, newcomers, picks, scores, state, workers
from crowdtally.store.database import Transaction, take_turn
from crowdtally.store.picks import Place
from crowdtally.store.workers import Standing

_ORIGIN_SHARE = Decimal("0.75")
"""The most of the newcomers' money that one origin can hold, so that it cannot shut others out."""

_FEWEST = 4
"""However small the budget, the newcomers' money covers so many starts."""


class Room(NamedTuple):
    """The part of an ordinary item that newcomers may hold: a `share`, or else `least` readings."""

    share: float
    least: int

    def admits(self, place: Place) -> bool:
        """Whether a newcomer may take one more of this item's readings."""
        size = max(place.wanted, place.taken + 1)
        return place.newcomers + 1 <= max(self.share * size, self.least)


def room_for(settings: Settings, db: Transaction, standing: Standing) -> Room | None:
    """The part of each item that is open to this worker, or None if all of it is."""
    share = settings.newcomers.item_share
    if share is None or not standing.newcomer:
        return None
    share = 0.0 if standing.is_model else share  # Its one reading may be all that an item gets.
    return Room(share, least=0 if has_gold(settings, db) else 1)


def has_gold(settings: Settings, db: Transaction) -> bool:
    """Whether there is gold to check workers with."""
    return settings.gold.share > 0 and picks.any_gold(db)


def share_used(campaign: Campaign, db: Transaction, standing: Standing) -> Decimal:
    """How full the newcomers' money would be, if this worker went on to their next gold item.

    It is 0 for a worker who is not bounded, and above 1 for one who must not go on. Each
    invitation has a share of its own, which nobody who comes by the open link can use up.
    """
    limit = _money_limit(campaign, db, standing.group) if standing.newcomer else None
    if not limit:
        return Decimal(0)
    wanted = _earnings_at_check(campaign.settings, db, standing)
    others = newcomers.holdings(db, campaign.clock(), standing.origin, but=standing.id)
    of_origin = (others.one_origin + wanted) / (_ORIGIN_SHARE * limit)
    return of_origin if standing.invited else max(of_origin, (others.uninvited + wanted) / limit)


def is_full(campaign: Campaign, db: Transaction) -> bool:
    """Whether those who left without passing gold have used up the open link's share."""
    settings, group = campaign.settings, campaign.settings.recruiting.group
    limit, held = _money_limit(campaign, db, group), newcomers.holdings(db, campaign.clock())
    if not limit or held.at_work:
        return False
    return held.uninvited + _cost_to_check(settings, db, group) > limit


def reserve(campaign: Campaign, db: Transaction, standing: Standing) -> bool:
    """Keep a newcomer's pay up to their next gold item for them, and say if the bounds allow it.

    It is kept for as long as a lease lasts. Without this, a class that starts together could
    spend the whole share on training, and leave none of it for gold.
    """
    settings, now = campaign.settings, campaign.clock()
    if not (standing.newcomer and settings.newcomers.has_shares):
        return True
    if settings.pay.budget is not None:
        take_turn(db, "newcomers")
    wanted = _earnings_at_check(settings, db, standing)
    is_kept = standing.allowance_until > now and standing.allowance >= wanted
    if not is_kept and share_used(campaign, db, standing) > 1:
        return False
    until = now + settings.work.lease_seconds
    workers.change(db, standing.id, allowance=wanted, allowance_until=until)
    return True


def others_are_at_work(campaign: Campaign, db: Transaction, standing: Standing) -> bool:
    """Whether a worker who is held back has something to wait for."""
    return newcomers.holdings(db, campaign.clock(), but=standing.id).at_work > 0


def gold_to_check(db: Transaction, standing: Standing) -> int | None:
    """A gold item that can end this worker's time as a newcomer, if they have any left to read."""
    is_monotonous = scores.on_gold(db, standing.id) and not leases.has_varied(db, standing.id)
    if is_monotonous and (item := items.other_gold(db, standing.id, unread=True)):
        return item
    place = picks.gold(db, standing.id)
    return None if place is None else place.item


def has_proved(settings: Settings, db: Transaction, standing: Standing, role: Role) -> bool:
    """Whether a newcomer is one no longer, now that their reading in this role is stored."""
    if not has_gold(settings, db):
        return role == "regular"
    if standing.invited and picks.gold(db, standing.id) is None:
        return True  # The organiser chose them, and there is no gold left for them to pass.
    return has_passed_gold(settings, db, standing.id)


def has_passed_gold(settings: Settings, db: Transaction, worker: int) -> bool:
    """One answer to everything passes some gold too, so under bounds that does not count."""
    if not any(gold.score >= settings.gold.block_below for gold in scores.on_gold(db, worker)):
        return False
    if not settings.newcomers.has_shares:
        return True
    return leases.has_varied(db, worker) or items.other_gold(db, worker) is None


def trust(db: Transaction, worker: int) -> None:
    """Lift the bounds from a worker, and free what they hold of them."""
    workers.change(db, worker, newcomer=False)
    leases.recount(db, worker)


def _money_limit(campaign: Campaign, db: Transaction, group: str) -> Decimal | None:
    settings = campaign.settings
    share = settings.newcomers.budget_share
    if share is None or (budget := ledger_budget(campaign, state.get(db))) is None:
        return None
    return max(budget * Decimal(str(share)), _FEWEST * _cost_to_check(settings, db, group))


def _earnings_at_check(settings: Settings, db: Transaction, standing: Standing) -> Decimal:
    rest = _cost_to_check(settings, db, standing.group, standing.trained, standing.surveyed)
    return standing.earned + rest


def _cost_to_check(
    settings: Settings, db: Transaction, group: str, trained: int = 0, surveyed: bool = False
) -> Decimal:
    """The pay for whatever is left of the survey and the training, and for one gold item."""
    training = max(picks.count_training(db) - trained, 0)
    is_asked = settings.has_survey and not surveyed and group not in settings.model_groups
    survey = settings.pay.survey if is_asked else 0
    return survey + (training + 1) * settings.price(group)
