"""Joining and splitting studies. An item is retired or brought back, and is never changed."""

from collections.abc import Iterable, Sequence

from crowdtally.campaign.folder import Campaign
from crowdtally.campaign.items.clashes import free_name
from crowdtally.campaign.items.intake import items_from
from crowdtally.campaign.records.grouping import Grouping, Link
from crowdtally.campaign.settings_changes import quota
from crowdtally.data.items import Item
from crowdtally.errors import Refusal
from crowdtally.store import items, pairs, records, sources, state
from crowdtally.store.database import Row, Transaction

BATCH = 20
"""How many studies one short transaction can hand over."""


def join(db: Transaction, one: int, other: int) -> None:
    """Make one study of two items'. The one that has come further stands for it."""
    progress = {item: records.progress(db, item) for item in (one, other)}
    answers = [found.gold for found in progress.values() if found.gold is not None]
    if answers and answers[0] != answers[-1]:
        raise Refusal(
            "invalid",
            "These two have different known answers, so they were not joined.",
            "Change one of the answers first, on its item's page.",
        )
    members = {item: records.of_study(db, item) for item in progress}

    def merit(item: int) -> tuple[int, ...]:
        found, length = progress[item], len(_shown(members[item]).abstract)
        return found.gold is not None, found.is_decided, found.readings, found.taken, length, -item

    retired, kept = sorted(progress, key=merit)
    records.retire(db, _shown(members[retired]))
    records.move(db, members[retired], kept)
    state.revise(db)


def split(campaign: Campaign, db: Transaction, item: int, cut: int) -> None:
    """Cut a study at one of its joined pairs. The part without the item gets one of its own."""
    members = records.of_study(db, item)
    grouping = linked(p for p in pairs.touching(db, (m.id for m in members)) if p.id != cut)
    staying = grouping.study(_shown(members).id)
    leaving = [record for record in members if grouping.study(record.id) != staying]
    records.move(db, leaving, _give_item(campaign, db, best_of(db, leaving)))


def hand_over(campaign: Campaign, db: Transaction, record: Row, made: Item | None = None) -> int:
    """Let a record's own item stand for its study, and return its id. It may be ready `made`."""
    members = records.of_study(db, record.item_id)
    records.retire(db, _shown(members))
    item = _give_item(campaign, db, record, made)
    records.move(db, members, item)
    return item


def best_of(db: Transaction, members: Sequence[Row]) -> Row:
    """The record whose retired item had come furthest, or else the fullest."""

    def merit(record: Row) -> tuple[int, ...]:
        found = records.progress(db, record.own_item_id) if record.own_item_id else None
        work = (found.gold is not None, found.readings) if found else (False, 0)
        return *work, len(record.abstract), found is not None

    return max(members, key=merit)


def linked(found: Iterable[Row]) -> Grouping:
    """The studies that the joined ones among some pairs make."""
    grouping = Grouping({}, {})
    for pair in found:
        if pair.state == "joined":
            grouping.join(Link(pair.first_id, pair.second_id, pair.reason))
    return grouping


def _give_item(campaign: Campaign, db: Transaction, record: Row, made: Item | None = None) -> int:
    due, item = quota(campaign.settings), record.own_item_id
    if item is not None:
        items.revive(db, item, record.own_role, due)
    else:
        paper = record.name, record.title, record.abstract
        made = made or items_from(campaign.settings.task, [paper])[0]
        name = free_name(made, lambda name: items.is_named(db, name))
        (item,) = items.add(db, [made._replace(name=name, gold=None)], due, campaign.random)
        sources.attribute(db, {item: record.source_id})
    records.show(db, record, item)
    state.revise(db)
    return int(item)


def _shown(members: Iterable[Row]) -> Row:
    return next(record for record in members if record.shown)
