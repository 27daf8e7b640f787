"""What the organiser can see of items, and how they settle them."""

from pathlib import Path
from typing import Literal, NamedTuple

from crowdtally.campaign import answers
from crowdtally.campaign.folder import Campaign
from crowdtally.campaign.people.roster import with_answers
from crowdtally.campaign.settings import Settings
from crowdtally.campaign.upkeep import quota
from crowdtally.campaign.work.readings import image_of
from crowdtally.campaign.work.steps import Answer, Kind, Mark, Refusal, SharedMark
from crowdtally.store import items, listings, snapshot, state
from crowdtally.store.database import Transaction
from crowdtally.store.items import Item, StoredAnswer
from crowdtally.store.listings import ItemSummary, Page, ReadingSummary

LEAST_DOUBT = 0.05


class ItemDetail(NamedTuple):
    """An item with all that is known of it.

    Until the model has seen the item, `consensus` is by vote and `probabilities` is empty.
    """

    id: int
    name: str
    kind: Kind
    title: str
    text: str
    passages: list[tuple[int, int, str]]
    has_image: bool
    gold: Answer | None
    readings: list[ReadingSummary]
    consensus: Answer | None
    probabilities: list[float]
    spans: list[SharedMark]
    answers: dict[str, dict[str, int]]
    doubt: float | None


def list_items(
    campaign: Campaign, search: str = "", kind: str | None = None, page: int = 1
) -> Page[ItemSummary]:
    """The items whose name or text contains `search`, of one kind or of all."""
    with campaign.database.read() as db:
        known = kind if kind in ("training", "gold", "regular") else None
        return listings.page_of_items(db, search, known, page)


def doubtful_items(campaign: Campaign, page: int = 1) -> Page[ItemSummary]:
    """The queue for settling: finished items first, and the most doubtful first among them."""
    with campaign.database.read() as db:
        return listings.page_of_doubts(db, LEAST_DOUBT, page)


def item_detail(campaign: Campaign, item_id: int) -> ItemDetail:
    """One item, with its readings and their consensus."""
    with campaign.database.read() as db:
        item = _find(db, item_id)
        readings = listings.all_readings(db, item_id)
        fitted = snapshot.conclusion(db, item_id)
    given = [reading.answer for reading in readings]
    return ItemDetail(
        id=item_id,
        name=item.name,
        kind=item.kind,
        title=item.title,
        text=item.text,
        passages=[(start, end, kind) for start, end, kind in item.passages],
        has_image=bool(item.image),
        gold=None if item.gold is None else answers.as_answer(item.gold),
        readings=with_answers(readings),
        consensus=answers.as_answer(fitted.answer) if fitted else _vote(campaign.settings, given),
        probabilities=fitted.probabilities if fitted else [],
        spans=answers.tally_spans(given),
        answers=answers.tally_choices(campaign.settings, given),
        doubt=fitted.doubt if fitted else None,
    )


def set_gold(
    campaign: Campaign, item_id: int, answer: Answer, kind: Literal["gold", "training"] = "gold"
) -> None:
    """Give an item a trusted answer. It wants no more readings, and serves as gold or training."""
    with campaign.database.write() as db:
        gold = answers.checked(campaign.settings, _find(db, item_id).text, answer)
        items.set_gold(db, item_id, kind, gold)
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


def _vote(settings: Settings, given: list[StoredAnswer]) -> Answer | None:
    if not given:
        return None
    if settings.takes_spans:
        kept = (mark for mark in answers.tally_spans(given) if 2 * mark.count > len(given))
        return Answer(spans=[Mark(start=m.start, end=m.end, label=m.label) for m in kept])
    tallies = answers.tally_choices(settings, given)
    leaders = {name: max(tally, key=tally.__getitem__) for name, tally in tallies.items()}
    return Answer(answers=answers.along_branches(settings, leaders))
