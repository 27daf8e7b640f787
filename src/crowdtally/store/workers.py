"""Workers, their sittings and their pay."""

from decimal import Decimal
from typing import Any, Literal, NamedTuple

from sqlalchemy import bindparam, insert, select, update

from crowdtally.store.database import Row, Transaction
from crowdtally.store.prepared import Prepared, first
from crowdtally.store.schema import MAX_ID, Money, ledger, prompts, readings, sittings, workers

Blocker = Literal["gold", "organiser"]


class Standing(NamedTuple):
    """Where a worker stands in the protocol, and in their latest sitting."""

    id: int
    group: str
    name: str
    consented_at: float | None
    quiz_tries: int
    quiz_score: float | None
    qualified: bool | None
    surveyed: bool
    blocked: bool
    blocked_by: Blocker | None
    set_aside: bool
    invitation_id: int | None
    origin: str | None
    newcomer: bool
    allowance: Decimal
    allowance_until: float
    erased: bool
    out_of_gold: bool
    strikes: int
    readings: int
    pardoned_readings: int
    trained: int
    earned: Decimal
    model: str | None
    skipped: int
    input_tokens: int | None
    output_tokens: int | None
    cost: Decimal | None
    reached_lot: float
    lease_id: int | None
    sitting_id: int
    study: str
    submission: str
    ending: Any
    sitting_readings: int
    sitting_seconds: float

    @property
    def invited(self) -> bool:
        """Whether they came by an invitation."""
        return self.invitation_id is not None

    @property
    def is_model(self) -> bool:
        """Whether they joined as a model, and not as a person."""
        return self.model is not None


_THIS_WORKER = workers.c.id == bindparam("worker")
_STANDING = Prepared(
    select(
        workers.c.id,
        workers.c.group_name,
        *workers.c[Standing._fields[2 : Standing._fields.index("study")]],
        *sittings.c["study", "submission", "ending", "readings", "seconds"],
    )
    .join_from(workers, sittings, sittings.c.id == workers.c.sitting_id)
    .where(_THIS_WORKER)
)
_BY_TOKEN = Prepared(
    select(*workers.c["id", "name", "group_name"]).where(workers.c.token_hash == bindparam("hash"))
)
_CHANGE = Prepared(update(workers).where(_THIS_WORKER))
_CHANGE_SITTING = Prepared(update(sittings).where(sittings.c.id == bindparam("sitting")))
_CREDIT = Prepared(
    update(workers)
    .where(_THIS_WORKER)
    .values(earned=workers.c.earned + bindparam("amount", type_=Money))
)
_ENTER = Prepared(insert(ledger).inline())


def add(db: Transaction, **values: Any) -> int:
    """Store a new worker, and return their id."""
    return int(db.execute(insert(workers).returning(workers.c.id), values).scalar_one())


def is_named(db: Transaction, name: str) -> bool:
    """Whether some worker has this name."""
    return db.scalar(select(workers.c.id).where(workers.c.name == name)) is not None


def by_token(db: Transaction, token_hash: str) -> tuple[int, str, str] | None:
    """The id, name and group of the worker who holds a token."""
    return next((tuple(row) for row in _BY_TOKEN(db, hash=token_hash)), None)


def of_origin(db: Transaction, origin: str) -> list[Row]:
    """The workers of one origin, in the order in which they joined."""
    columns = workers.c["id", "name", "token_hash", "readings", "consented_at", "blocked"]
    return list(db.execute(select(*columns).where(workers.c.origin == origin).order_by("id")))


def standing(db: Transaction, worker: int) -> Standing | None:
    """Read a worker, if there is one with this id."""
    return first(Standing, _STANDING(db, worker=worker)) if 0 < worker <= MAX_ID else None


def change(db: Transaction, worker: int, **values: Any) -> None:
    """Set columns of a worker."""
    _CHANGE(db, worker=worker, **values)


def pay(db: Transaction, worker: int, reason: str, amount: Decimal, now: float) -> None:
    """Enter what a worker has earned in the ledger."""
    _ENTER(db, worker_id=worker, reason=reason, amount=amount, created_at=now)
    _CREDIT(db, worker=worker, amount=amount)


def add_sitting(db: Transaction, worker: int, study: str, submission: str, now: float) -> None:
    """Start a sitting, which becomes the worker's latest."""
    values = {"worker_id": worker, "study": study, "submission": submission, "started_at": now}
    sitting = db.execute(insert(sittings).returning(sittings.c.id), values).scalar_one()
    change(db, worker, sitting_id=sitting)


def change_sitting(db: Transaction, sitting: int, **values: Any) -> None:
    """Set columns of a sitting."""
    _CHANGE_SITTING(db, sitting=sitting, **values)


def erase(db: Transaction, worker: int, name: str) -> None:
    """Remove all that may say who a worker is. Their answers and pay stay, under a new name."""
    forgotten = dict.fromkeys(("token_hash", "survey", "origin"))
    change(db, worker, name=name, erased=True, recruited=False, **forgotten)
    theirs = update(sittings).where(sittings.c.worker_id == worker)
    db.execute(theirs.values(study="", submission=""))
    noted = update(readings).where(readings.c.worker_id == worker, readings.c.note.is_not(None))
    db.execute(noted.values(note=None))
    db.execute(update(prompts).where(prompts.c.worker_id == worker).values(prompt=""))
