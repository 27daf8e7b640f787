"""Joining and splitting studies. An item is retired or brought back, and is never changed."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from crowdtally.campaign.folder import Campaign
from crowdtally.campaign.items.clashes import free_name
from crowdtally.campaign.items.intake import items_from
from crowdtally.campaign.records.grouping import Grouping, Link
from crowdtally.campaign.settings_changes import quota
from crowdtally.data.items import Item
from crowdtally.errors import Refusal
from crowdtally.store import items, pairs, records, sources, state
from crowdtally.store.database import Row, Transaction
from crowdtally.task import Task

BATCH = 20
"""How many studies one short transaction can hand over."""


class _Merit(NamedTuple):
    """Why an item should stand for its study, with the weightiest reason first."""

    is_known: bool
    is_included: bool
    may_be_included: bool
    is_decided: bool
    the_rest: tuple[int, ...]


def join(task: Task, db: Transaction, one: int, other: int) -> None:
    """Make one study of two items'. The one that has come further stands for it.

    To miss a study is the worse error, so an exclusion never hides an inclusion or an open doubt.
    """
    screening = task.screening()
    progress = {item: records.progress(db, item) for item in (one, other)}
    members = {item: records.of_study(db, item) for item in progress}

    def merit(item: int) -> _Merit:
        found = progress[item]
        is_wanted = screening is not None and found.answer == screening.include
        return _Merit(
            is_known=found.gold is not None,
            is_included=is_wanted and found.is_decided,
            may_be_included=is_wanted or (screening is not None and bool(found.queued)),
            is_decided=found.is_decided,
            the_rest=(found.readings, found.taken, len(_shown(members[item]).abstract), -item),
        )

    retired, kept = sorted(progress, key=merit)
    if progress[retired].gold not in (None, progress[kept].gold):
        raise _conflict("These two have different known answers")
    if merit(retired).is_included > merit(kept).is_included:
        raise _conflict("One of these is included, and the other has a known answer that is not")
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


def _conflict(problem: str) -> Refusal:
    remedy = "Change one of the answers first, on its item's page."
    return Refusal("invalid", f"{problem}, so they were not joined.", remedy)


def _shown(members: Iterable[Row]) -> Row:
    return next(record for record in members if record.shown)
