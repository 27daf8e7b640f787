"""Money that has left for workers, and the sittings that a recruiter's submissions stand for.

The ledger says what was earned, and payouts say what was sent. A payout is `sending` from
before its request is made until the outcome is known, and counts as paid meanwhile. A `top-up` is
a bonus that was paid apart from the ledger, and so settles none of it.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping
from decimal import ROUND_DOWN, Decimal
from typing import Literal, NamedTuple

from sqlalchemy import delete, func, insert, select, update

from crowdtally.store.database import Row, Transaction
from crowdtally.store.schema import IS_PERSON, ledger, payout_lines, payouts, sittings, workers

PayoutState = Literal["sending", "paid", "cancelled", "top-up"]

_ZERO = Decimal("0.00")


class Account(NamedTuple):
    """What a worker has earned and been sent. `recorded` is by study, and includes top-ups."""

    worker: int
    name: str
    earned: Decimal
    sent: Decimal
    recorded: dict[str, Decimal]

    def recorded_in(self, study: str) -> Decimal:
        """All the bonuses that they are known to have had in a study."""
        return self.recorded.get(study, _ZERO)

    @property
    def owed(self) -> Decimal:
        """What is still due, in whole cents."""
        return (self.earned - self.sent).quantize(Decimal("0.01"), ROUND_DOWN)


class Payout(NamedTuple):
    """One request to pay. `amounts` is by worker."""

    id: int
    study: str
    remote_id: str
    created_at: float
    amounts: dict[int, Decimal]


def accounts(db: Transaction) -> list[Account]:
    """Every person's account, in order of name. Nobody is owed the price of a model."""
    sums = select(ledger.c.worker_id, func.sum(ledger.c.amount)).group_by(ledger.c.worker_id)
    earned = dict(db.execute(sums).all())
    sent: dict[int, Decimal] = defaultdict(lambda: _ZERO)
    recorded: dict[int, dict[str, Decimal]] = defaultdict(dict)
    lines = select(*payout_lines.c["worker_id", "amount"], *payouts.c["study", "state"])
    lines = lines.join_from(payout_lines, payouts).where(payouts.c.state != "cancelled")
    for worker, amount, study, state in db.execute(lines):
        recorded[worker][study] = recorded[worker].get(study, _ZERO) + amount
        if state != "top-up":
            sent[worker] += amount
    people = select(*workers.c["id", "name"]).where(IS_PERSON)
    return [
        Account(worker, name, earned.get(worker, _ZERO), sent[worker], recorded[worker])
        for worker, name in db.execute(people.order_by(workers.c.name))
    ]


def recruited_sittings(db: Transaction) -> list[Row]:
    """The sittings that name a submission, oldest first, with what was `earned` in each."""
    during = (
        select(func.max(sittings.c.id))
        .where(sittings.c.worker_id == ledger.c.worker_id)
        .where(sittings.c.started_at <= ledger.c.created_at)
    )
    entries = select(during.label("sitting"), ledger.c.amount).subquery()
    sums = select(entries.c.sitting, func.sum(entries.c.amount).label("amount"))
    earned = sums.group_by(entries.c.sitting).subquery()
    query = (
        select(*workers.c["name", "blocked", "joined_at"])
        .add_columns(*sittings.c["study", "submission", "ending", "readings"])
        .add_columns(func.coalesce(earned.c.amount, 0).label("earned"))
        .join_from(sittings, workers)
        .outerjoin(earned, earned.c.sitting == sittings.c.id)
    )
    return list(db.execute(query.where(sittings.c.submission != "").order_by(sittings.c.id)))


def add(
    db: Transaction,
    study: str,
    state: PayoutState,
    amounts: Mapping[int, Decimal],
    now: float,
    remote_id: str = "",
) -> int:
    """Record a payout, and return its id."""
    values = {"study": study, "remote_id": remote_id, "created_at": now, "updated_at": now}
    added = insert(payouts).values(state=state, **values).returning(payouts.c.id)
    payout: int = db.execute(added).scalar_one()
    lines = [{"payout_id": payout, "worker_id": w, "amount": a} for w, a in amounts.items()]
    db.execute(insert(payout_lines), lines)
    return payout


def finish(db: Transaction, payout: int, state: PayoutState, now: float) -> None:
    """Record how a payout ended."""
    db.execute(update(payouts).where(payouts.c.id == payout).values(state=state, updated_at=now))


def keep_only(db: Transaction, payout: int, paid: Collection[int]) -> None:
    """Take from a payout the workers whom it never reached."""
    own = payout_lines.c.payout_id == payout
    db.execute(delete(payout_lines).where(own, payout_lines.c.worker_id.not_in(paid)))


def unsettled(db: Transaction) -> Payout | None:
    """The payout whose outcome is not known. There is at most one."""
    row = db.execute(select(payouts).where(payouts.c.state == "sending")).first()
    if row is None:
        return None
    lines = select(*payout_lines.c["worker_id", "amount"]).where(payout_lines.c.payout_id == row.id)
    amounts: dict[int, Decimal] = dict(db.execute(lines).all())
    return Payout(row.id, row.study, row.remote_id, row.created_at, amounts)
