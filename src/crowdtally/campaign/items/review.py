"""What the organiser can see of items, and how they settle them."""

from pathlib import Path
from typing import Any, Literal

from crowdtally.campaign.folder import Campaign
from crowdtally.campaign.settings_changes import quota
from crowdtally.campaign.work.answers import Answer, checked, view_of
from crowdtally.campaign.work.readings import image_of
from crowdtally.campaign.work.steps import ItemView
from crowdtally.data.items import Item, Role
from crowdtally.errors import Refusal
from crowdtally.store import items, listings, snapshot, state
from crowdtally.store.database import Transaction
from crowdtally.store.listings import Page
from crowdtally.task import Json

LEAST_DOUBT = 0.05


class ItemDetail(ItemView):
    """An item with all that is known of it. Its answers are as a worker would send them.

    Until the model has seen the item, `consensus` is by vote and `probabilities` is empty.
    """

    id: int
    name: str
    role: Role
    gold: Json
    readings: list[dict[str, Any]]
    counts: Json
    consensus: Json
    probabilities: list[float]
    doubt: float | None


def list_items(
    campaign: Campaign, search: str = "", role: Role | None = None, page: int = 1
) -> Page:
    """The items whose name or text contains `search`, in one role or in any."""
    with campaign.database.read() as db:
        return listings.page_of_items(db, search, role, page)


def doubtful_items(campaign: Campaign, page: int = 1) -> Page:
    """The queue for settling: finished items first, and the most doubtful first among them."""
    with campaign.database.read() as db:
        return listings.page_of_doubts(db, LEAST_DOUBT, page)


def item_detail(campaign: Campaign, item_id: int) -> ItemDetail:
    """One item, with its readings and their consensus."""
    with campaign.database.read() as db:
        item = _find(db, item_id)
        readings = listings.all_readings(db, item_id)
        fitted = snapshot.conclusion(db, item_id)
    task = campaign.settings.task
    tally = task.tally([reading.answer for reading in readings])
    return ItemDetail(
        id=item_id,
        name=item.name,
        role=item.role,
        gold=None if item.gold is None else task.as_sent(item.gold),
        readings=[r._asdict() | {"answer": task.as_sent(r.answer)} for r in readings],
        counts=tally.counts,
        consensus=task.as_sent(fitted.answer if fitted else tally.winner) if readings else None,
        probabilities=fitted.probabilities if fitted else [],
        doubt=fitted.doubt if fitted else None,
        **view_of(task, item),
    )


def set_gold(
    campaign: Campaign, item_id: int, answer: Answer, role: Literal["gold", "training"] = "gold"
) -> None:
    """Give an item a trusted answer. It wants no more readings, and serves as gold or training."""
    with campaign.database.write() as db:
        gold = checked(campaign.settings.task, _find(db, item_id), answer)
        items.set_gold(db, item_id, role, gold)
        state.revise(db)


def clear_gold(campaign: Campaign, item_id: int) -> None:
    """Make an item ordinary again. Scores already given on it stand."""
    with campaign.database.write() as db:
        _find(db, item_id)
        items.set_gold(db, item_id, "regular", None)
        items.apply_quota(db, quota(campaign.settings), item_id)
        state.revise(db)


def item_image(campaign: Campaign, item_id: int) -> Path:
    """The file that holds an item's image."""
    with campaign.database.read() as db:
        return image_of(campaign, _find(db, item_id))


def _find(db: Transaction, item_id: int) -> Item:
    item = items.get(db, item_id)
    if item is None:
        raise Refusal("not_found", "There is no such item.")
    return item
