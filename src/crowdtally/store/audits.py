"""The organiser's audits, their checks, and the result that they are of."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from sqlalchemy import delete, func, insert, select, update

from crowdtally.data.items import StoredAnswer
from crowdtally.store.database import Row, Transaction
from crowdtally.store.schema import conclusions, items, queue, readings, workers
from crowdtally.store.schema.audits import audited_results, audits, checks
from crowdtally.store.schema.results import outcomes

Job = Literal["sample", "recall"]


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
_CHECKS = (
    select(*checks.c["position", "item", "answer"], queue.c.item_id)
    .add_columns(func.coalesce(func.nullif(items.c.title, ""), func.substr(items.c.text, 1, 200)))
    .outerjoin_from(checks, items, items.c.name == checks.c.item)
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
    new = insert(audits).values(job=job, started_at=now, plan=plan, progress={})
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
    query = update(checks).where(checks.c.audit_id == audit, checks.c.position == position)
    db.execute(query.values(answer=answer, elsewhere=elsewhere))


def answers(db: Transaction, audit: int) -> dict[str, StoredAnswer]:
    """An audit's answers so far, by item."""
    query = select(*checks.c["item", "answer"]).where(checks.c.audit_id == audit)
    return dict(db.execute(query.where(checks.c.answer.is_not(None))).tuples().all())


def count_checks(db: Transaction, audit: int, which: Literal["elsewhere", "corrected"]) -> int:
    """How many of an audit's answers were given on another page, or were changed later."""
    query = select(func.count()).where(checks.c.audit_id == audit, checks.c[which])
    return db.execute(query).scalar_one()


def follow_answer(db: Transaction, item: int, answer: StoredAnswer | None) -> None:
    """Tell the audits that an item has a new trusted answer, or has lost the one that it had."""
    _change(db, _IS_OPEN, audits.c.job == "recall", answers_changed=True)
    if answer is None:
        return
    name = select(items.c.name).where(items.c.id == item).scalar_subquery()
    query = select(checks).join(audits).where(_IS_OPEN, checks.c.item == name)
    for row in db.execute(query).all():
        if row.answer is not None and row.answer != answer:
            this = (checks.c.audit_id == row.audit_id) & (checks.c.position == row.position)
            db.execute(update(checks).where(this).values(answer=answer, corrected=True))
            change(db, row.audit_id, answers_changed=True)


def follow_items(db: Transaction) -> None:
    """Tell the audits that items have come or gone, or that some readers no longer agree."""
    _change(db, _IS_OPEN, items_changed=True)


def remove_all(db: Transaction) -> None:
    """Forget every audit, as when they were of a template's samples."""
    for table in (checks, audited_results, audits):
        db.execute(delete(table))


def live_items(db: Transaction) -> Sequence[Row]:
    """The `name` of each live item, with its outcome's `answer` and who it is `settled_by`."""
    query = select(items.c.name, *outcomes.c["answer", "settled_by"]).join_from(outcomes, items)
    return db.execute(query).all()


def merged_items(db: Transaction) -> Sequence[Row]:
    """Each live item's outcome, with its `gold` and `chance`, and any conclusion of the model's."""
    query = (
        select(*items.c["id", "name", "gold"], outcomes.c.answer.label("headline"))
        .add_columns(outcomes.c.settled_by, queue.c.chance)
        .add_columns(*conclusions.c["answer", "probabilities", "doubt"])
        .join_from(outcomes, items)
        .join(queue, queue.c.item_id == items.c.id)
        .outerjoin(conclusions, conclusions.c.item_id == items.c.id)
    )
    return db.execute(query).all()


def votes(db: Transaction, *, unfitted_only: bool) -> dict[int, list[StoredAnswer]]:
    """The readings that count, by item: of all items, or of those that no fit has seen."""
    query = select(*readings.c["item_id", "answer"]).join(workers).where(~workers.c.set_aside)
    if unfitted_only:
        fitted = select(conclusions.c.item_id).where(conclusions.c.item_id == readings.c.item_id)
        query = query.where(~fitted.exists())
    found = defaultdict(list)
    for item, answer in db.execute(query.order_by(readings.c.assignment_id)):
        found[item].append(answer)
    return found


def _change(db: Transaction, *where: Any, **values: Any) -> None:
    db.execute(update(audits).where(*where).values(revision=audits.c.revision + 1, **values))
