"""Taking a reading: store it, grade it, pay for it, and only then give feedback."""

from pathlib import Path
from typing import Any, NamedTuple

from crowdtally.campaign.folder import Campaign
from crowdtally.campaign.people.joining import end_sitting, standing_of
from crowdtally.campaign.work import assignment, doubts, model_turns, newcomers
from crowdtally.campaign.work.answers import Answer, checked, checked_remark, view_of
from crowdtally.campaign.work.citations import citation_for_worker
from crowdtally.campaign.work.steps import Citation, Feedback, Usage, Worker
from crowdtally.data.items import IMAGE_FOLDER, NO_REMARK, Item, Remark, StoredAnswer, storable
from crowdtally.errors import Refusal
from crowdtally.store import items, leases, picks, workers
from crowdtally.store.database import Transaction
from crowdtally.store.leases import Lease
from crowdtally.store.workers import Standing


class _Reading(NamedTuple):
    """All that feedback needs from the database, so that it can be put together afterwards."""

    lease: Lease
    item: Item
    answer: StoredAnswer
    remark: Remark
    citation: Citation | None
    others: list[StoredAnswer]


def submit(
    campaign: Campaign,
    worker: Worker,
    lease_id: int,
    answer: Answer,
    remark: Remark = NO_REMARK,
    usage: Usage | None = None,
) -> Feedback:
    """Store and pay for a reading. It is on disk when this returns.

    Sending the same answer again changes nothing, and gives the feedback again.
    """

    def store(db: Transaction) -> tuple[Standing, _Reading]:
        settings = campaign.settings_in_force(db)
        standing = standing_of(db, worker)
        lease, item = _leased(campaign, db, worker, lease_id)
        stored = checked(settings.task, item, answer)
        said = checked_remark(settings.task, stored, remark)
        if said.note and not settings.work.notes:
            raise Refusal("invalid", "This campaign takes no notes.", "Leave the note out.")
        if usage is not None:
            model_turns.expect_model(standing, "report usage")
        if lease.state != "done":
            held = _held(campaign, db, standing, lease)
            standing = _record(campaign, db, standing, held, item, stored, said, usage)
            if standing.is_model:
                model_turns.spare_people(settings, db, lease.item_id, stored)
            else:
                doubts.weigh_again(campaign, db, lease.item_id)
        elif leases.said(db, lease) != (stored, said):
            raise Refusal("already_answered", "This item has an answer, which cannot be changed.")
        context = _context(campaign, db, standing, lease)
        return standing, _Reading(lease, item, stored, said, *context)

    return _feedback(campaign, *campaign.database.for_worker(worker.id, store))


def skip(
    campaign: Campaign, worker: Worker, lease_id: int, reason: str, usage: Usage | None = None
) -> None:
    """Pass over an item for which a model has no answer. On gold, that is a failure.

    It is not paid, and does not get the item again. Skipping again changes nothing.
    """

    def record(db: Transaction) -> None:
        standing = standing_of(db, worker)
        model_turns.expect_model(standing, "skip an item")
        lease, item = _leased(campaign, db, worker, lease_id)
        if lease.state == "skipped":
            return
        if lease.state == "done":
            raise Refusal("already_answered", "This item has an answer, so it cannot be skipped.")
        lease = _held(campaign, db, standing, lease)
        leases.skip(db, lease, storable(reason), before=standing.readings + 1)
        score = None if _gold_of(lease, item) is None else 0.0
        _close(campaign, db, standing, lease, score, usage, skipped=standing.skipped + 1)

    campaign.database.for_worker(worker.id, record)


def feedback(campaign: Campaign, worker: Worker, lease_id: int) -> Feedback:
    """The feedback on a reading that the worker has submitted."""
    with campaign.database.read() as db:
        standing = standing_of(db, worker)
        lease, item = _leased(campaign, db, worker, lease_id)
        if lease.state != "done":
            raise Refusal("wrong_stage", "This item has no answer yet.")
        context = _context(campaign, db, standing, lease)
        reading = _Reading(lease, item, *leases.said(db, lease), *context)
    return _feedback(campaign, standing, reading)


def pending_feedback(campaign: Campaign, worker: Worker) -> Feedback | None:
    """The feedback on the last reading, until the worker asks for their next step."""
    with campaign.database.read() as db:
        lease = leases.get(db, standing_of(db, worker).lease_id)
    return feedback(campaign, worker, lease.id) if lease and lease.state == "done" else None


def lease_image(campaign: Campaign, worker: Worker, lease_id: int, number: int = 0) -> Path:
    """An image of an item that was leased to this worker."""
    with campaign.database.read() as db:
        return image_of(campaign, _leased(campaign, db, worker, lease_id)[1], number)


def image_of(campaign: Campaign, item: Item, number: int) -> Path:
    """The file that holds one of an item's images, counted from 0."""
    name = dict(enumerate(item.images)).get(number, "")
    path = campaign.folder / IMAGE_FOLDER / Path(name).name
    if not path.is_file():
        raise Refusal("not_found", "This item has no such image.")
    return path


def _leased(
    campaign: Campaign, db: Transaction, worker: Worker, lease_id: int
) -> tuple[Lease, Item]:
    lease = leases.get(db, lease_id)
    if lease and lease.worker_id == worker.id and (item := items.get(db, lease.item_id)):
        return lease, assignment.as_leased(campaign, lease, item)
    raise Refusal("not_found", "You hold no such item.", "Ask for your next step.")


def _held(campaign: Campaign, db: Transaction, standing: Standing, lease: Lease) -> Lease:
    """The lease, open. Work that comes late is still taken if nobody has taken its place."""
    if standing.blocked:
        raise Refusal("wrong_stage", "Your part in this campaign has ended.")
    if lease.state == "open":
        return lease
    if lease.state == "skipped":
        raise Refusal("already_answered", "This item was skipped, which cannot be changed.")
    is_latest = standing.lease_id == lease.id
    if standing.is_model:
        is_latest = picks.is_unread(db, standing.id, lease.item_id)
    if is_latest and standing.ending is None:
        leases.release_overdue(db, campaign.clock())
        if renewed := assignment.reclaim(campaign, db, standing, lease, lease.leased_at):
            return renewed
    if standing.ending == "stopped":
        problem = "You chose “Finish for now” in another tab or on another device."
    elif campaign.clock() < lease.expires_at:
        problem = "This item was given back when an earlier sitting ended."
    elif not is_latest:
        problem = "The time for this item ran out, and you have been given another since."
    else:
        problem = "The time for this item ran out, and another reading of it cannot be taken."
    raise Refusal("lease_expired", problem, "This answer was not stored.")


def _record(
    campaign: Campaign,
    db: Transaction,
    standing: Standing,
    lease: Lease,
    item: Item,
    answer: StoredAnswer,
    remark: Remark,
    usage: Usage | None,
) -> Standing:
    now, position = campaign.clock(), standing.readings + 1
    seconds = max(now - lease.leased_at, 0.0)
    gold = _gold_of(lease, item)
    score = None if gold is None else campaign.settings.task.grade(item, answer, gold).score
    if standing.newcomer and lease.role == "gold":
        leases.lock_items(db, standing.id)  # A pass changes them all.
    leases.finish(
        db,
        lease,
        remark,
        sitting_id=standing.sitting_id,
        position=position,
        answer=answer,
        score=score,
        seconds=seconds,
        submitted_at=now,
    )
    workers.pay(db, standing.id, "model" if standing.is_model else lease.role, lease.price, now)
    workers.change_sitting(
        db,
        standing.sitting_id,
        readings=standing.sitting_readings + 1,
        seconds=standing.sitting_seconds + seconds,
    )
    if standing.newcomer and newcomers.has_proved(campaign.settings, db, standing, lease.role):
        newcomers.trust(db, standing.id)
    return _close(campaign, db, standing, lease, score, usage, readings=position)


def _close(
    campaign: Campaign,
    db: Transaction,
    standing: Standing,
    lease: Lease,
    score: float | None,
    usage: Usage | None,
    **counters: Any,
) -> Standing:
    """Move a worker on from a lease that they have read or skipped, and block them if it is due."""
    rules = campaign.settings.gold
    counters["trained"] = standing.trained + (lease.role == "training")
    if lease.role == "gold" and score is not None:
        strikes = standing.strikes + 1 if score < rules.block_below else 0
        counters["strikes"] = strikes
        if strikes >= rules.block_after:
            counters |= {"blocked": True, "blocked_by": "gold"}
    workers.change(db, standing.id, **counters)
    if standing.is_model:
        model_turns.end_turn(campaign, db, standing, lease, usage)
    standing = standing._replace(**counters)
    if standing.blocked:
        end_sitting(campaign, db, standing, "blocked")
    return standing


def _gold_of(lease: Lease, item: Item) -> StoredAnswer | None:
    """An item that became gold after it was leased is not graded, and its gold stays hidden."""
    return None if lease.role == "regular" else item.gold


def _context(
    campaign: Campaign, db: Transaction, standing: Standing, lease: Lease
) -> tuple[Citation | None, list[StoredAnswer]]:
    """What the worker may see of the item's citation, and of other people's answers."""
    is_shown = lease.role == "regular" and campaign.settings.shows_others and not standing.is_model
    said = leases.peoples_answers(db, lease.item_id) if is_shown else []
    others = [answer for worker, _, answer in said if worker != lease.worker_id]
    return citation_for_worker(campaign.settings, db, lease.item_id), others


def _feedback(campaign: Campaign, standing: Standing, reading: _Reading) -> Feedback:
    lease, item, answer, remark, citation, others = reading
    task = campaign.settings.task
    gold = _gold_of(lease, item)
    score, details = (None, {}) if gold is None else task.grade(item, answer, gold)
    rules = campaign.settings.gold
    failed = lease.role == "gold" and score is not None and score < rules.block_below
    is_warned = failed and standing.strikes > 0 and not standing.blocked
    return Feedback(
        lease=lease.id,
        role="regular" if gold is None else lease.role,
        answer={task.answer_field: task.as_sent(answer)},
        reason=remark.reason,
        note=remark.note,
        citation=citation,
        reward=lease.price,
        blocked=standing.blocked,
        chances_left=max(rules.block_after - standing.strikes, 1) if is_warned else None,
        score=score,
        others=len(others),
        **{f"other_{task.answer_field}": task.tally(others).counts},
        **details,
        **view_of(task, item),
    )
