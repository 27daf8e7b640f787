"""Which readings start from a program's suggestion."""

from random import Random
from typing import cast

from crowdtally.campaign.folder import Campaign
from crowdtally.data.items import Item, StoredAnswer
from crowdtally.store import suggestions
from crowdtally.store.database import Transaction
from crowdtally.suggesting import SuggestingTask

Drawn = tuple[StoredAnswer, bool]
"""An item's suggestion as it was when a lease was granted, and whether that lease shows it."""


def draw(campaign: Campaign, db: Transaction, worker: int, item: int) -> Drawn | None:
    """Draw for a person's new lease. Giving an item back and taking it again changes nothing."""
    if (answer := suggestions.of_item(db, item)) is None:
        return None
    lot = Random(f"{campaign.secret}/suggested/{worker}/{item}").random()
    return answer, lot >= cast(SuggestingTask, campaign.settings.task).unaided_share


def as_drawn(item: Item, drawn: Drawn | None) -> Item:
    """An item with the suggestion that a lease shows, or with none."""
    answer, is_shown = drawn or (None, False)
    return item._replace(suggested=answer if is_shown else None)
