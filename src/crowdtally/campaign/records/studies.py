"""Joining and splitting studies. An item is retired or brought back, and is never changed."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from crowdtally.campaign.folder import Campaign
from crowdtally.campaign.items.clashes import free_name
from crowdtally.campaign.items.intake import items_from
from crowdtally.campaign.records.grouping import Grouping, Link
from crowdtally.campaign.results.outcomes import hides_votes
from crowdtally.campaign.settings import Settings
from crowdtally.campaign.settings_changes import quota
from crowdtally.campaign.work.rescoring import rescore
from crowdtally.data.items import Item
from crowdtally.errors import Refusal
from crowdtally.store import items, listings, pairs, records, sources, state
from crowdtally.store.database import Row, Transaction
from crowdtally.store.stages import FINISHED
from crowdtally.task import Task

BATCH = 20
"""How many studies one short transaction can hand over."""


class _Merit(NamedTuple):
    """Why an item should stand for its study, with the weightiest reason first.

    Attributes:
        awaits_organiser: Its readers are done, and it is in the queue.
        may_be_included: It is undecided or in doubt, and has a vote to include or may have one.
    """

    is_known: bool
    is_included: bool
    awaits_organiser: bool
    may_be_included: bool
    is_decided: bool
    the_rest: tuple[int, ...]


def join(settings: Settings, db: Transaction, one: int, other: int) -> None:
    """Make one study of two items'. The one that has come further stands for it.

    To miss a study is the worse error. So an item that may yet be included is retired only for one
    that is included, or that the organiser is about to decide.
    """
    progress = {item: records.progress(db, item) for item in (one, other)}
    members = {item: records.of_study(db, item) for item in progress}
    merit = {i: _merit(settings, db, _shown(members[i]), progress[i]) for i in progress}
    retired, kept = sorted(merit, key=merit.__getitem__)
    if progress[retired].gold not in (None, progress[kept].gold):
        raise _conflict("These two have different known answers")
    if merit[retired].is_included > merit[kept].is_included:
        raise _conflict("One of these is included, and the other has a known answer that is not")
    if merit[retired].may_be_included > (merit[kept].is_included or merit[kept].awaits_organiser):
        raise Refusal(
            "wrong_stage",
            "Screening is under way here, and a join could hide a vote, so they were not joined.",
            "Join them once they are decided. You can settle each on its item's page.",
        )
    records.retire(db, _shown(members[retired]))
    records.move(db, members[retired], kept)
    state.revise(db)


def split(campaign: Campaign, db: Transaction, item: int, cut: int) -> None:
    """Cut a study at one of its joined pairs. The part without the item gets one of its own."""
    members = records.of_study(db, item)
    grouping = linked(p for p in pairs.touching(db, (m.id for m in members)) if p.id != cut)
    staying = grouping.study(_shown(members).id)
    leaving = [record for record in members if grouping.study(record.id) != staying]
    best = _best_of(campaign.settings.task, db, leaving)
    records.move(db, leaving, _give_item(campaign, db, best))


def hand_over(campaign: Campaign, db: Transaction, record: Row, made: Item | None = None) -> int:
    """Let a record's own item stand for its study, and return its id. It may be ready `made`."""
    members = records.of_study(db, record.item_id)
    records.retire(db, _shown(members))
    item = _give_item(campaign, db, record, made)
    records.move(db, members, item)
    return item


def pass_on(campaign: Campaign, db: Transaction, item: int, others: Sequence[Row]) -> Row:
    """Hand a study over to the best of some other records, with its known answer, and return that.

    Marks hold only for their own text. If no other record has that, they came with the item.
    """
    settings, old = campaign.settings_in_force(db), items.get(db, item)
    assert old is not None
    task, fitting = settings.task, others
    if old.gold is not None and task.kind == "spans":
        fitting = [record for record in others if _item_of(task, db, record).text == old.text]
    record = _best_of(task, db, fitting or others)
    heir = hand_over(campaign, db, record)
    if old.gold is not None and fitting:
        items.set_gold(db, heir, old.role, old.gold)
        rescore(settings, db, heir, old)
    return record


def linked(found: Iterable[Row]) -> Grouping:
    """The studies that the joined ones among some pairs make."""
    grouping = Grouping({}, {})
    for pair in found:
        if pair.state == "joined":
            grouping.join(Link(pair.first_id, pair.second_id, pair.reason))
    return grouping


def _merit(settings: Settings, db: Transaction, shown: Row, found: Row) -> _Merit:
    """A hidden vote counts as one to include, so that what a join does says nothing of it."""
    task, item = settings.task, shown.item_id
    rest = found.readings, found.taken, len(shown.abstract), -item
    if (screening := task.screening()) is None:
        return _Merit(found.gold is not None, False, False, False, found.is_decided, rest)
    is_hidden = found.readings > 0 and hides_votes(settings, found.stage)
    has_support = is_hidden or _support(task, db, item) > 0
    is_open = found.queued or not found.is_decided
    return _Merit(
        is_known=found.gold is not None,
        is_included=found.is_decided and found.answer == screening.include,
        awaits_organiser=found.queued and found.stage in FINISHED,
        may_be_included=found.gold is None and bool(found.is_held or (is_open and has_support)),
        is_decided=found.is_decided,
        the_rest=rest,
    )


def _best_of(task: Task, db: Transaction, members: Sequence[Row]) -> Row:
    """The record whose retired item had most support or had come furthest, or else the fullest."""

    def merit(record: Row) -> tuple[float, ...]:
        if (item := record.own_item_id) is None:
            return False, 0, False, 0, len(record.abstract), False
        found = records.progress(db, item)
        hope = found.gold is not None, _support(task, db, item), found.is_held
        return *hope, found.readings, len(record.abstract), True

    return max(members, key=merit)


def _support(task: Task, db: Transaction, item: int) -> float:
    """In a screening, the share of an item's counted readings that say Include or Maybe."""
    screening = task.screening()
    votes = [task.headline(r.answer) for r in listings.all_readings(db, item) if not r.set_aside]
    return 1 - votes.count(screening.exclude) / len(votes) if screening and votes else 0


def _item_of(task: Task, db: Transaction, record: Row) -> Item:
    """The item that was made from a record, or else the one that would be."""
    own = items.get(db, record.own_item_id or 0)
    return own or items_from(task, [(record.name, record.title, record.abstract)])[0]


def _give_item(campaign: Campaign, db: Transaction, record: Row, made: Item | None = None) -> int:
    due, item = quota(campaign.settings), record.own_item_id
    if item is not None:
        items.revive(db, item, record.own_role, due)
    else:
        made = made or _item_of(campaign.settings.task, db, record)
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
