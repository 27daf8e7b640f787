"""Answering an audit's items, one after another. Each answer also settles its item.

They can only be answered in order, since skipping the hard ones would bias the figures.
"""

from crowdtally.campaign.audits import progress, result
from crowdtally.campaign.audits.sample import CHECKS_A_LOOK
from crowdtally.campaign.folder import Campaign
from crowdtally.campaign.items import review
from crowdtally.campaign.work.answers import Answer, view_of
from crowdtally.campaign.work.citations import citation_of
from crowdtally.campaign.work.steps import ItemView
from crowdtally.data.items import NO_REMARK, Item, Remark, StoredAnswer
from crowdtally.errors import Refusal
from crowdtally.store import audits, items, outcomes
from crowdtally.store.audits import Check, Job, StoredAudit
from crowdtally.store.database import Transaction
from crowdtally.task import Json, Task

LISTED = 10

_KEPT_ROLES: dict[str, review.AnsweredRole] = {"gold": "gold", "training": "training"}


class CheckView(ItemView):
    """An item as the organiser checks it, with nothing of what readers or the model said.

    `answer` is the organiser's own, if they have given one. `previous` is a position.
    """

    item_id: int
    position: int
    previous: int | None
    version: str
    answer: Json
    remark: Remark


def standing(campaign: Campaign, job: Job) -> StoredAudit | None:
    """The current audit, moved on to a check that needs an answer if it has any left."""
    while (audit := progress.current(campaign, job)) and audit.passed < audit.handed:
        with campaign.database.read() as db:
            if _is_open(campaign.settings.task, db, audits.check(db, audit.id, audit.passed + 1)):
                break
        with campaign.database.write() as db:
            _pass_over(campaign.settings.task, db, job)
    return audit


def view(campaign: Campaign, job: Job, audit_id: int, position: int) -> CheckView:
    """A check that has been reached."""
    task = campaign.settings.task
    with campaign.database.read() as db:
        check, item_id, item = _reached(db, result.running(db, job, audit_id), position)
        before = audits.answered(db, audit_id, position, 1)
        version, remark = review.version_of(db, item_id), outcomes.remark_on(db, item_id)
        citation = citation_of(db, item_id)
    given = check.answer if item.gold is None else item.gold
    return CheckView(
        item_id=item_id,
        position=position,
        previous=before[0].position if before else None,
        version=version,
        answer=None if given is None else task.as_sent(given),
        remark=remark,
        citation=citation,
        **view_of(task, item),
    )


def answered(campaign: Campaign, audit: StoredAudit, before: int = 0) -> list[Check]:
    """The latest answers, or those that came before a position."""
    last = min(before, audit.passed + 1) if before > 0 else audit.passed + 1
    with campaign.database.read() as db:
        return audits.answered(db, audit.id, last, LISTED)


def answer(
    campaign: Campaign,
    job: Job,
    audit_id: int,
    position: int,
    given: Answer,
    *,
    seen: str = "",
    remark: Remark = NO_REMARK,
) -> None:
    """Answer the next check, or correct an earlier one.

    Args:
        seen: The `version` that the organiser was looking at. If given, it must still hold.
    """
    with campaign.database.write() as db:
        audit = result.running(db, job, audit_id)
        _, item_id, item = _reached(db, audit, position)
        role = _KEPT_ROLES.get(item.role, "settled")
        review.settle(campaign, db, item_id, given, role, seen=seen, remark=remark, by="audit")
        if position > audit.passed:
            stored = items.get(db, item_id)
            assert stored is not None
            audits.set_answer(db, audit.id, position, stored.gold, elsewhere=item.gold is not None)
            _move_on(campaign.settings.task, db, audit, stored.gold)


def _move_on(task: Task, db: Transaction, audit: StoredAudit, given: StoredAnswer) -> None:
    """Count the answer to the next check. The figures wait until a look, or the batch's end."""
    passed, counts = audit.passed + 1, audit.progress.copy()
    is_due = passed == audit.handed or (audit.job == "sample" and passed % CHECKS_A_LOOK == 0)
    if audit.job == "recall" and counts:
        _, include, _ = audit.plan["names"]
        counts["read"] += 1
        counts["found"] += task.headline(given) == include
        counts["left"] = max(counts["left"] - 1, audit.handed - passed)
    changed = audit.answers_changed or is_due
    audits.change(db, audit.id, passed=passed, progress=counts, answers_changed=changed)


def _pass_over(task: Task, db: Transaction, job: Job) -> None:
    """Move past the next checks whose items have gone, or have been answered on another page."""
    if (audit := audits.current(db, job)) is None:
        return
    for position in range(audit.passed + 1, audit.handed + 1):
        if _is_open(task, db, check := audits.check(db, audit.id, position)):
            return
        if check.item_id and (item := items.get(db, check.item_id)):
            audits.set_answer(db, audit.id, position, item.gold, elsewhere=True)
        audits.change(db, audit.id, passed=position, answers_changed=True)


def _is_open(task: Task, db: Transaction, check: Check) -> bool:
    item = items.get(db, check.item_id or 0)
    return item is not None and (item.gold is None or not task.headline(item.gold))


def _reached(db: Transaction, audit: StoredAudit, position: int) -> tuple[Check, int, Item]:
    if not 0 < position <= min(audit.passed + 1, audit.handed):
        raise Refusal("not_found", "The audit has not come to this item.", "Go back to the audit.")
    check = audits.check(db, audit.id, position)
    if check.item_id is None or (item := items.get(db, check.item_id)) is None:
        problem = "This item has been joined to another, or removed, so it needs no answer."
        raise Refusal("not_found", problem, "Go back to the audit.")
    return check, check.item_id, item
