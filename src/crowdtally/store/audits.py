"""The organiser's audits, their checks, and the result that they are of."""

from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from sqlalchemy import case, delete, func, insert, select, update

from crowdtally.data.items import StoredAnswer
from crowdtally.store.database import Row, Transaction
from crowdtally.store.schema import conclusions, items, queue, readings, workers
from crowdtally.store.schema.audits import audited_results, audits, checks
from crowdtally.store.schema.results import outcomes

if TYPE_CHECKING:
    from crowdtally.store.outcomes import Outcome

Job = Literal["sample", "recall"]

TRUSTED = ("gold", "organiser", "audit")
"""Whoever settles an item with an answer that an audit takes as right."""


class StoredAudit(NamedTuple):
    """An audit's row. The schema explains its columns."""

    id: int
    job: Job
    started_at: float
    plan: dict[str, Any]
    progress: dict[str, Any]
    handed: int
    passed: int
    before_batch: int
    items_changed: bool
    answers_changed: bool
    revision: int


class Check(NamedTuple):
    """An item that an audit asks about. `item_id` is None once it is joined or removed."""

    position: int
    item: str
    answer: StoredAnswer | None
    item_id: int | None
    title: str | None


_AUDITS = select(*audits.c[StoredAudit._fields]).order_by(audits.c.id)
_IS_OPEN = audits.c.ended_at.is_(None)
_IS_CHECKED = (items.c.name == checks.c.item) & (items.c.id <= audits.c.last_item)
_CHECKS = (
    select(*checks.c["position", "item", "answer"], queue.c.item_id)
    .add_columns(func.coalesce(func.nullif(items.c.title, ""), func.substr(items.c.text, 1, 200)))
    .join_from(checks, audits)
    .outerjoin(items, _IS_CHECKED)
    .outerjoin(queue, (queue.c.item_id == items.c.id) & (queue.c.role != "duplicate"))
)


def current(db: Transaction, job: Job) -> StoredAudit | None:
    """The audit of this job that has not ended, if there is one."""
    row = db.execute(_AUDITS.where(audits.c.job == job, _IS_OPEN)).first()
    return None if row is None else StoredAudit._make(row)


def ended(db: Transaction, job: Job) -> list[StoredAudit]:
    """The audits of this job that have ended, oldest first."""
    return list(map(StoredAudit._make, db.execute(_AUDITS.where(audits.c.job == job, ~_IS_OPEN))))


def add(db: Transaction, job: Job, plan: dict[str, Any], result: bytes, now: float) -> StoredAudit:
    """Start an audit of a result. Its progress has yet to be worked out."""
    last = db.scalar(select(func.max(outcomes.c.item_id))) or 0
    new = insert(audits).values(job=job, started_at=now, last_item=last, plan=plan, progress={})
    audit = StoredAudit._make(db.execute(new.returning(*audits.c[StoredAudit._fields])).one())
    db.execute(insert(audited_results).values(audit_id=audit.id, contents=result))
    return audit


def change(db: Transaction, audit: int, **values: Any) -> None:
    """Set columns of an audit's row."""
    _change(db, audits.c.id == audit, **values)


def result(db: Transaction, audit: int) -> bytes:
    """The result as it was when an audit began."""
    query = select(audited_results.c.contents).where(audited_results.c.audit_id == audit)
    return bytes(db.execute(query).scalar_one())


def drawn(db: Transaction, audit: int) -> dict[str, Any]:
    """The record of an audit's sample."""
    query = select(audited_results.c.drawn).where(audited_results.c.audit_id == audit)
    return dict(db.execute(query).scalar_one())


def set_drawn(db: Transaction, audit: int, record: dict[str, Any]) -> None:
    """Keep the record of an audit's sample."""
    theirs = update(audited_results).where(audited_results.c.audit_id == audit)
    db.execute(theirs.values(drawn=record))


def hand_out(db: Transaction, audit: StoredAudit, names: Sequence[str]) -> None:
    """Make these items an audit's next batch, in place of any checks that it has not reached."""
    db.execute(
        delete(checks).where(checks.c.audit_id == audit.id, checks.c.position > audit.passed)
    )
    numbered = enumerate(names, audit.passed + 1)
    if rows := [{"audit_id": audit.id, "position": n, "item": name} for n, name in numbered]:
        db.execute(insert(checks), rows)
    change(db, audit.id, before_batch=audit.passed, handed=audit.passed + len(rows))


def check(db: Transaction, audit: int, position: int) -> Check:
    """One of an audit's checks."""
    query = _CHECKS.where(checks.c.audit_id == audit, checks.c.position == position)
    return Check._make(db.execute(query).one())


def answered(db: Transaction, audit: int, before: int, limit: int) -> list[Check]:
    """The checks of live items that have an answer, from just before a position backwards."""
    query = _CHECKS.where(checks.c.audit_id == audit, checks.c.position < before)
    query = query.where(checks.c.answer.is_not(None), queue.c.item_id.is_not(None))
    return list(map(Check._make, db.execute(query.order_by(checks.c.position.desc()).limit(limit))))


def set_answer(
    db: Transaction, audit: int, position: int, answer: StoredAnswer, *, elsewhere: bool = False
) -> None:
    """Give a check its first answer."""
    _set_check(db, audit, position, answer=answer, elsewhere=elsewhere)


def answers(db: Transaction, audit: int) -> dict[str, StoredAnswer]:
    """An audit's answers so far, by item."""
    query = select(*checks.c["item", "answer"]).where(checks.c.audit_id == audit)
    return dict(db.execute(query.where(checks.c.answer.is_not(None))).all())


def count_checks(db: Transaction, audit: int, which: Literal["elsewhere", "corrected"]) -> int:
    """How many of an audit's answers were given on another page, or were changed later."""
    query = select(func.count()).where(checks.c.audit_id == audit, checks.c[which])
    return db.execute(query).scalar_one()


def follow(db: Transaction, new: "Sequence[Outcome]") -> None:
    """Tell the audits of whatever concerns them in outcomes that are about to be stored."""
    if db.scalar(select(audits.c.id).where(_IS_OPEN).limit(1)) is None:
        return
    query = select(*outcomes.c["item_id", "settled_by", "whole_answer"])
    these = outcomes.c.item_id.in_([outcome.item_id for outcome in new])
    old = {item: (by, answer) for item, by, answer in db.execute(query.where(these))}
    live = {o.item_id: (o.settled_by, o.whole_answer) for o in new if o.role != "duplicate"}
    if live.keys() != old.keys():
        _change(db, _IS_OPEN, items_changed=True)
    changed = [item for item in live if old.get(item) != live[item]]
    trusted = [item for item in changed if live[item][0] in TRUSTED]
    if trusted or any(old[item][0] in (*TRUSTED, "readers") for item in changed if item in old):
        _change(db, _IS_OPEN, audits.c.job == "recall", answers_changed=True)
    given = select(checks, items.c.id.label("item_id")).select_from(checks).join(audits)
    given = given.join(items, _IS_CHECKED).where(items.c.id.in_(trusted))
    for row in db.execute(given.where(_IS_OPEN, checks.c.answer.is_not(None))).all():
        if (answer := live[row.item_id][1]) != row.answer:
            _set_check(db, row.audit_id, row.position, answer=answer, corrected=True)
            change(db, row.audit_id, answers_changed=True)


def remove_all(db: Transaction) -> None:
    """Forget every audit, as when they were of a template's samples."""
    for table in (checks, audited_results, audits):
        db.execute(delete(table))


def live_items(db: Transaction, audit: int) -> Sequence[Row]:
    """Each live item's name, or None if it came after an audit, and `answer` and `settled_by`."""
    last = select(audits.c.last_item).where(audits.c.id == audit).scalar_subquery()
    query = select(case((items.c.id <= last, items.c.name)), *outcomes.c["answer", "settled_by"])
    return db.execute(query.join_from(outcomes, items)).all()


def merged_items(db: Transaction) -> Sequence[Row]:
    """Each live item's `whole_answer` and `chance`, with any conclusion of the model's."""
    query = (
        select(*items.c["id", "name"], *outcomes.c["whole_answer", "settled_by"], queue.c.chance)
        .add_columns(*conclusions.c["answer", "probabilities", "doubt"])
        .join_from(outcomes, items)
        .join(queue, queue.c.item_id == items.c.id)
        .outerjoin(conclusions, conclusions.c.item_id == items.c.id)
    )
    return db.execute(query).all()


def unfitted_votes(db: Transaction) -> dict[int, list[StoredAnswer]]:
    """The readings that count, of each item that no fit has seen."""
    fitted = select(conclusions.c.item_id).where(conclusions.c.item_id == readings.c.item_id)
    query = select(*readings.c["item_id", "answer"]).join(workers)
    found = defaultdict(list)
    for item, answer in db.execute(query.where(~workers.c.set_aside, ~fitted.exists())):
        found[item].append(answer)
    return found


def _set_check(db: Transaction, audit: int, position: int, **values: Any) -> None:
    query = update(checks).where(checks.c.audit_id == audit, checks.c.position == position)
    db.execute(query.values(values))


def _change(db: Transaction, *where: Any, **values: Any) -> None:
    db.execute(update(audits).where(*where).values(revision=audits.c.revision + 1, **values))
