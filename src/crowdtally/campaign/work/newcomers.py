"""Bounds on newcomers, who have not yet passed a gold item.

Anybody can make many workers through an open link, and gold catches none of them if each leaves
after a few items. So newcomers hold only a share of each item's readings and of the budget, with
their open leases counted in both. A pass frees all that a worker holds, for those who come next.
"""

from decimal import Decimal

from crowdtally.campaign.folder import Campaign
from crowdtally.campaign.pay.spending import ledger_budget
from crowdtally.campaign.settings import Settings
from crowdtally.data.items import Role
from crowdtally.store import items, leases, newcomers, picks, scores, state, workers
from crowdtally.store.database import Transaction
from crowdtally.store.picks import Room
from crowdtally.store.workers import Standing

ORIGIN_SHARE = Decimal("0.75")
"""The most of the newcomers' money that one origin can hold, so that it cannot shut others out."""

_FEWEST = 4
"""However small the budget, so many newcomers can start."""


def room_for(campaign: Campaign, db: Transaction, standing: Standing) -> Room:
    """The part of each item that is open to this worker."""
    share = campaign.settings.newcomers.item_share
    if share is None or not standing.newcomer:
        return picks.ANYWHERE
    return Room(share, least=0 if has_gold(campaign.settings, db) else 1)


def has_gold(settings: Settings, db: Transaction) -> bool:
    """Whether there is gold to check workers with."""
    return settings.gold.share > 0 and picks.any_gold(db)


def cost_to_check(settings: Settings, db: Transaction, standing: Standing) -> Decimal:
    """What a worker has still to earn for the survey, their training and one gold item."""
    training = max(picks.count_training(db) - standing.trained, 0)
    survey = settings.pay.survey if settings.has_survey and not standing.surveyed else 0
    return survey + (training + 1) * settings.price(standing.group)


def money_limit(campaign: Campaign, db: Transaction, group: str) -> Decimal | None:
    """The most that newcomers may hold between them, when one of this group asks for more."""
    settings = campaign.settings
    share = settings.newcomers.budget_share
    if share is None or (budget := ledger_budget(campaign, state.get(db))) is None:
        return None
    return max(budget * Decimal(str(share)), _FEWEST * cost_to_start(settings, db, group))


def cost_to_start(settings: Settings, db: Transaction, group: str) -> Decimal:
    """The `cost_to_check` of somebody who has just joined."""
    survey = settings.pay.survey if settings.has_survey else 0
    return survey + (picks.count_training(db) + 1) * settings.price(group)


def may_earn(campaign: Campaign, db: Transaction, standing: Standing, amount: Decimal) -> bool:
    """Whether the bounds let a worker earn this much more."""
    limit = money_limit(campaign, db, standing.group) if standing.newcomer else None
    wanted, now = standing.earned + amount, campaign.clock()
    is_allowed = standing.allowance_until > now and standing.allowance >= wanted
    if limit is None or is_allowed or not amount:
        return True
    others = newcomers.holdings(db, now, standing.origin, but=standing.id)
    return others.in_all + wanted <= limit and others.one_origin + wanted <= ORIGIN_SHARE * limit


def allow(campaign: Campaign, db: Transaction, standing: Standing, amount: Decimal) -> bool:
    """Reserve this much more for a worker, for as long as a lease lasts, if the bounds permit.

    Callers ask for all that it takes to reach a check. Otherwise a class that starts together
    could spend the whole share on training, and leave none of it for gold.
    """
    if not (standing.newcomer and campaign.settings.newcomers.has_shares):
        return True
    if not may_earn(campaign, db, standing, amount):
        return False
    until = campaign.clock() + campaign.settings.work.lease_seconds
    workers.change(db, standing.id, allowance=standing.earned + amount, allowance_until=until)
    return True


def others_are_at_work(campaign: Campaign, db: Transaction, standing: Standing) -> bool:
    """Whether a worker who is held back has something to wait for."""
    return newcomers.holdings(db, campaign.clock(), but=standing.id).at_work > 0


def has_proved(settings: Settings, db: Transaction, worker: int, role: Role) -> bool:
    """Whether a newcomer is one no longer, now that their reading in this role is stored."""
    if role == "regular" and not has_gold(settings, db):
        return True
    return has_passed_gold(settings, db, worker)


def has_passed_gold(settings: Settings, db: Transaction, worker: int) -> bool:
    """One answer to everything passes some gold too, so under bounds that does not count."""
    if not any(gold.score >= settings.gold.block_below for gold in scores.on_gold(db, worker)):
        return False
    if not settings.newcomers.has_shares:
        return True
    return leases.has_varied(db, worker) or not items.has_other_gold(db, worker)


def trust(db: Transaction, worker: int) -> None:
    """Lift the bounds from a worker, and free what they hold of them."""
    workers.change(db, worker, newcomer=False)
    leases.recount(db, worker)
