"""What the organiser can see of items, and how they settle them."""

from hashlib import sha256
from pathlib import Path
from typing import Any, Literal

from pydantic_core import to_json

from crowdtally.campaign.folder import Campaign
from crowdtally.campaign.results.outcomes import (
    catch_up_briefly,
    counted_readings,
    deciding_answers,
    hides_votes,
    model_labelled,
    refresh,
)
from crowdtally.campaign.settings_changes import quota
from crowdtally.campaign.work.answers import Answer, checked_final, checked_remark, view_of
from crowdtally.campaign.work.citations import citation_of
from crowdtally.campaign.work.readings import image_of
from crowdtally.campaign.work.rescoring import Rescored, rescore
from crowdtally.campaign.work.steps import ItemView
from crowdtally.data.items import NO_REMARK, Item, Remark, Role
from crowdtally.errors import Refusal
from crowdtally.store import (
    items,
    listings,
    outcome_table,
    outcomes,
    records,
    snapshot,
    stages,
    state,
)
from crowdtally.store.database import Transaction
from crowdtally.store.stages import Stage
from crowdtally.task import Json

AnsweredRole = Literal["gold", "training", "settled"]
Settler = Literal["organiser", "audit"]


class ItemDetail(ItemView):
    """An item with all that is known of it. Its answers are as a worker would send them.

    Until the model has seen the item, `consensus` is by vote and `probabilities` is empty.
    In pairs, it is what the readers agree on, if they do.
    `readings` has those that are set aside too, but nothing else counts them. In pairs, a first
    reading is `withheld` until the second is in. `outcome` is its row in the table of items.
    """

    id: int
    name: str
    role: Role
    stage: Stage
    version: str
    gold: Json
    remark: Remark
    outcome: dict[str, Any] | None
    model_labelled: str
    withheld: int
    readings: list[dict[str, Any]]
    readers: int
    counts: Json
    consensus: Json
    probabilities: list[float]
    doubt: float | None


def item_detail(campaign: Campaign, item_id: int) -> ItemDetail:
    """One item, with its readings and their consensus."""
    catch_up_briefly(campaign)
    with campaign.database.read() as db:
        item, remark = _find(db, item_id), outcomes.remark_on(db, item_id)
        outcome, citation = outcome_table.one(db, item_id), citation_of(db, item_id)
        readings = listings.all_readings(db, item_id)
        fitted = snapshot.conclusion(db, item_id)
        stage = stages.stage_of(db, item_id, campaign.settings.adaptive_limit)
        live = records.live_item(db, item_id)  # A duplicate's votes would tell of its study.
        of_study = stages.stage_of(db, live, campaign.settings.adaptive_limit)
    task = campaign.settings.task
    counted = deciding_answers(campaign.settings, counted_readings(campaign.settings, readings))
    if hides_votes(campaign.settings, of_study):
        withheld, readings, counted = len(counted), [], []
    else:
        withheld = 0
    tally = task.tally(counted)
    consensus = fitted.answer if fitted else tally.winner if counted else None
    if campaign.settings.readers_decide:
        consensus, fitted = task.agreed(counted) if counted else None, None
    return ItemDetail(
        id=item_id,
        name=item.name,
        role=item.role,
        stage=stage,
        version=_version(item, remark),
        citation=citation,
        remark=remark,
        outcome=None if outcome is None else outcome._asdict(),
        model_labelled="" if outcome is None else model_labelled(outcome),
        withheld=withheld,
        gold=None if item.gold is None else task.as_sent(item.gold),
        readings=[r._asdict() | {"answer": task.as_sent(r.answer)} for r in readings],
        readers=len(counted),
        counts=tally.counts,
        consensus=None if consensus is None or not counted else task.as_sent(consensus),
        probabilities=fitted.probabilities if fitted else [],
        doubt=fitted.doubt if fitted else None,
        **view_of(task, item),
    )


def set_gold(
    campaign: Campaign,
    item_id: int,
    answer: Answer,
    role: AnsweredRole = "gold",
    *,
    seen: str = "",
    remark: Remark = NO_REMARK,
    by: Settler = "organiser",
) -> Rescored:
    """Give an item a trusted answer. It wants no more readings, and may serve as gold or training.

    Args:
        seen: The `version` that the organiser was looking at. If given, it must still hold.
    """
    with campaign.database.write() as db:
        return settle(campaign, db, item_id, answer, role, seen=seen, remark=remark, by=by)


def settle(
    campaign: Campaign,
    db: Transaction,
    item_id: int,
    answer: Answer,
    role: AnsweredRole,
    *,
    seen: str = "",
    remark: Remark = NO_REMARK,
    by: Settler = "organiser",
) -> Rescored:
    """`set_gold`, in the caller's write transaction."""
    task, item = campaign.settings_in_force(db).task, _find(db, item_id)
    gold = checked_final(task, item, answer)
    new, remark = item._replace(role=role, gold=gold), checked_remark(task, gold, remark)
    rescored = _change(campaign, db, item_id, new, seen, remark, by)
    refresh(campaign.settings_in_force(db), db, [item_id])
    return rescored


def clear_gold(campaign: Campaign, item_id: int, *, seen: str = "") -> Rescored:
    """Make an item ordinary again. Scores that were given on it no longer count."""
    with campaign.database.write() as db:
        ordinary = _find(db, item_id)._replace(role="regular", gold=None)
        rescored = _change(campaign, db, item_id, ordinary, seen, NO_REMARK, None)
        items.apply_quota(db, quota(campaign.settings), item_id)
        refresh(campaign.settings_in_force(db), db, [item_id])
    return rescored


def skip(campaign: Campaign, item_id: int) -> None:
    """Send an item to the end of the queue."""
    with campaign.database.write() as db:
        _find(db, item_id)
        outcomes.skip(db, item_id, campaign.clock())
        refresh(campaign.settings_in_force(db), db, [item_id])


def item_image(campaign: Campaign, item_id: int, number: int = 0) -> Path:
    """The file that holds one of an item's images."""
    with campaign.database.read() as db:
        return image_of(campaign, _find(db, item_id), number)


def version_of(db: Transaction, item_id: int) -> str:
    """A name for an item's role, answer and remark as they stand."""
    return _version(_find(db, item_id), outcomes.remark_on(db, item_id))


def _change(
    campaign: Campaign,
    db: Transaction,
    item_id: int,
    new: Item,
    seen: str,
    remark: Remark,
    by: Settler | None,
) -> Rescored:
    if _find(db, item_id).role == "duplicate":
        problem = "This item has been joined to another, so nothing was saved."
        raise Refusal("already_answered", problem, "Undo the join, or answer for the other.")
    if seen and version_of(db, item_id) not in (seen, _version(new, remark)):
        raise Refusal(
            "already_answered",
            "Somebody changed this item after you opened it, so nothing was saved.",
            "Look at their answer, and then save yours again if it should stand.",
        )
    items.set_gold(db, item_id, new.role, new.gold, remark, by)
    state.revise(db)
    return rescore(campaign.settings, db, item_id, new)


def _version(item: Item, remark: Remark) -> str:
    return sha256(to_json([item.role, item.gold, *remark])).hexdigest()[:16]


def _find(db: Transaction, item_id: int) -> Item:
    item = items.get(db, item_id)
    if item is None:
        raise Refusal("not_found", "There is no such item.")
    return item
