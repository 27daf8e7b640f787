"""What the organiser can see of items, and how they settle them."""

from hashlib import sha256
from pathlib import Path
from typing import Any, Literal

from pydantic_core import to_json

from crowdtally.campaign.folder import Campaign
from crowdtally.campaign.settings_changes import quota
from crowdtally.campaign.work.answers import Answer, checked, checked_remark, view_of
from crowdtally.campaign.work.readings import image_of
from crowdtally.campaign.work.rescoring import Rescored, rescore
from crowdtally.campaign.work.steps import ItemView
from crowdtally.data.items import NO_REMARK, Item, Remark, Role
from crowdtally.errors import Refusal
from crowdtally.store import items, listings, snapshot, stages, state
from crowdtally.store.database import Transaction
from crowdtally.store.listings import Page
from crowdtally.store.stages import Stage
from crowdtally.task import Json

LEAST_DOUBT = 0.05


class ItemDetail(ItemView):
    """An item with all that is known of it. Its answers are as a worker would send them.

    Until the model has seen the item, `consensus` is by vote and `probabilities` is empty.
    `readings` has those that are set aside too, but nothing else counts them. `version` changes
    with its role and its gold.
    """

    id: int
    name: str
    role: Role
    stage: Stage
    version: str
    gold: Json
    readings: list[dict[str, Any]]
    readers: int
    counts: Json
    consensus: Json
    probabilities: list[float]
    doubt: float | None


def list_items(
    campaign: Campaign, search: str = "", role: Role | None = None, page: int = 1
) -> Page:
    """The items whose name or text contains `search`, in one role or in any."""
    with campaign.database.read() as db:
        return listings.page_of_items(db, campaign.settings.max_readings, search, role, page)


def doubtful_items(campaign: Campaign, page: int = 1) -> Page:
    """The queue for settling: finished items first, and the most doubtful first among them."""
    with campaign.database.read() as db:
        return listings.page_of_doubts(db, campaign.settings.max_readings, LEAST_DOUBT, page)


def item_detail(campaign: Campaign, item_id: int) -> ItemDetail:
    """One item, with its readings and their consensus."""
    with campaign.database.read() as db:
        item = _find(db, item_id)
        readings = listings.all_readings(db, item_id)
        fitted = snapshot.conclusion(db, item_id)
        stage = stages.stage_of(db, item_id, campaign.settings.max_readings)
    task = campaign.settings.task
    counted = [reading.answer for reading in readings if not reading.set_aside]
    tally = task.tally(counted)
    return ItemDetail(
        id=item_id,
        name=item.name,
        role=item.role,
        stage=stage,
        version=_version(item),
        gold=None if item.gold is None else task.as_sent(item.gold),
        readings=[r._asdict() | {"answer": task.as_sent(r.answer)} for r in readings],
        readers=len(counted),
        counts=tally.counts,
        consensus=task.as_sent(fitted.answer if fitted else tally.winner) if counted else None,
        probabilities=fitted.probabilities if fitted else [],
        doubt=fitted.doubt if fitted else None,
        **view_of(task, item),
    )


def set_gold(
    campaign: Campaign,
    item_id: int,
    answer: Answer,
    role: Literal["gold", "training", "settled"] = "gold",
    *,
    seen: str = "",
    remark: Remark = NO_REMARK,
    by: Literal["organiser", "audit"] = "organiser",
) -> Rescored:
    """Give an item a trusted answer. It wants no more readings, and serves as gold or training.

    Args:
        seen: The `version` that the organiser was looking at. If given, it must still hold.
    """
    with campaign.database.write() as db:
        item = _find(db, item_id)
        gold = checked(campaign.settings.task, item, answer)
        remark = checked_remark(campaign.settings.task, gold, remark)
        new = item._replace(role=role, gold=gold)
        return _change(campaign, db, item_id, new, seen, remark, by)


def clear_gold(campaign: Campaign, item_id: int, *, seen: str = "") -> Rescored:
    """Make an item ordinary again. Scores that were given on it no longer count."""
    with campaign.database.write() as db:
        ordinary = _find(db, item_id)._replace(role="regular", gold=None)
        rescored = _change(campaign, db, item_id, ordinary, seen)
        items.apply_quota(db, quota(campaign.settings), item_id)
    return rescored


def item_image(campaign: Campaign, item_id: int) -> Path:
    """The file that holds an item's image."""
    with campaign.database.read() as db:
        return image_of(campaign, _find(db, item_id))


def _change(
    campaign: Campaign,
    db: Transaction,
    item_id: int,
    new: Item,
    seen: str,
    remark: Remark = NO_REMARK,
    by: str | None = None,
) -> Rescored:
    if seen and _version(_find(db, item_id)) not in (seen, _version(new)):
        raise Refusal(
            "already_answered",
            "Somebody changed this item after you opened it, so nothing was saved.",
            "Look at their answer, and then save yours again if it should stand.",
        )
    items.set_gold(db, item_id, new.role, new.gold, remark, by)
    state.revise(db)
    return rescore(campaign.settings, db, item_id, new)


def _version(item: Item) -> str:
    return sha256(to_json([item.role, item.gold])).hexdigest()[:16]


def _find(db: Transaction, item_id: int) -> Item:
    item = items.get(db, item_id)
    if item is None:
        raise Refusal("not_found", "There is no such item.")
    return item
