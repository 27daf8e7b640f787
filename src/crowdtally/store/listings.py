"""Lists of workers, items and readings, for the organiser and for export."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, Generic, NamedTuple, TypeVar

from sqlalchemy import Select, case, func, or_, select

from crowdtally.data.items import StoredAnswer
from crowdtally.store.database import Transaction
from crowdtally.store.schema import (
    assignments,
    conclusions,
    estimates,
    items,
    ledger,
    queue,
    readings,
    sittings,
    workers,
)
from crowdtally.store.totals import IS_FINISHED

PAGE_SIZE = 50

T = TypeVar("T")


@dataclass(frozen=True)
class Page(Generic[T]):
    """One page of a list. `number` counts from 1, and `total` is the length of the whole list."""

    rows: list[T]
    number: int
    pages: int
    total: int


class WorkerSummary(NamedTuple):
    """A worker's record. `estimates` has the model's rates, a row for each question."""

    id: int
    name: str
    group: str
    status: str
    quiz_score: float | None
    readings: int
    gold_readings: int
    gold_score: float | None
    seconds: float
    earned: Decimal
    estimates: list[dict[str, Any]]
    out_of_gold: bool
    erased: bool
    joined_at: float


class ItemSummary(NamedTuple):
    """An item's state. `doubt` is the number of errors expected in its consensus."""

    id: int
    name: str
    role: str
    preview: str
    readings: int
    doubt: float | None
    finished: bool


class ReadingSummary(NamedTuple):
    """A reading. `reason` is a word for why it was assigned, and `detail` may say more."""

    worker_id: int
    worker: str
    item_id: int
    item: str
    order: int
    role: str
    reason: str
    detail: str
    score: float | None
    seconds: float
    answer: Any
    submitted_at: float


def _of_worker(table: Any, value: Any, *conditions: Any) -> Any:
    return select(value).where(table.c.worker_id == workers.c.id, *conditions).scalar_subquery()


_IS_GOLD = (assignments.c.id == readings.c.assignment_id, assignments.c.role == "gold")
_STATUS = case(
    (workers.c.blocked, "blocked"),
    (workers.c.qualified, "active"),
    (~workers.c.qualified, "failed"),
    else_="started",
)
_WORKERS = select(
    *workers.c["id", "name", "group_name"],
    _STATUS,
    *workers.c["quiz_score", "readings"],
    _of_worker(readings, func.count(), *_IS_GOLD),
    _of_worker(readings, func.avg(readings.c.score), *_IS_GOLD),
    _of_worker(readings, func.coalesce(func.sum(readings.c.seconds), 0.0)),
    _of_worker(ledger, func.coalesce(func.sum(ledger.c.amount), 0)),
    _of_worker(estimates, estimates.c.rates),
    *workers.c["out_of_gold", "erased", "joined_at"],
).order_by(workers.c.id)

_ITEMS = (
    select(
        items.c.id,
        items.c.name,
        queue.c.role,
        func.substr(case((items.c.title != "", items.c.title), else_=items.c.text), 1, 160),
        queue.c.readings,
        conclusions.c.doubt,
        IS_FINISHED,
    )
    .join_from(items, queue)
    .outerjoin(conclusions, conclusions.c.item_id == items.c.id)
)

_READINGS = (
    select(
        *workers.c["id", "name"],
        *items.c["id", "name"],
        readings.c.position,
        *assignments.c["role", "reason", "detail"],
        *readings.c["score", "seconds", "answer", "submitted_at"],
    )
    .join_from(readings, assignments)
    .join(workers, workers.c.id == readings.c.worker_id)
    .join(items, items.c.id == readings.c.item_id)
    .order_by(readings.c.worker_id, readings.c.position)
)


def page_of_workers(db: Transaction, search: str, page: int) -> Page[WorkerSummary]:
    """Workers whose name or group contains `search`, in the order that they joined."""
    query = _containing(_WORKERS, search, workers.c.name, workers.c.group_name)
    return _page(db, query, page, _worker_summary)


def one_worker(db: Transaction, worker: int) -> WorkerSummary:
    """The record of a worker who exists."""
    return _worker_summary(db.execute(_WORKERS.where(workers.c.id == worker)).one())


def roster(db: Transaction) -> list[tuple[int, str, str, str]]:
    """The id, name, group and status of every worker."""
    query = select(*workers.c["id", "name", "group_name"], _STATUS).order_by(workers.c.id)
    return [tuple(row) for row in db.execute(query)]


def page_of_items(db: Transaction, search: str, role: str | None, page: int) -> Page[ItemSummary]:
    """Items whose name, title or text contains `search`, in the order added."""
    query = _containing(_ITEMS, search, items.c.name, items.c.title, items.c.text)
    if role:
        query = query.where(queue.c.role == role)
    return _page(db, query.order_by(items.c.id), page, ItemSummary._make)


def page_of_doubts(db: Transaction, least: float, page: int) -> Page[ItemSummary]:
    """Ordinary items with at least this much doubt: finished ones first, most doubtful first."""
    query = _ITEMS.where(queue.c.role == "regular", conclusions.c.doubt >= least)
    order = (IS_FINISHED.desc(), conclusions.c.doubt.desc(), items.c.id)
    return _page(db, query.order_by(*order), page, ItemSummary._make)


def page_of_readings(db: Transaction, worker: int, page: int) -> Page[ReadingSummary]:
    """A worker's readings, in order."""
    return _page(db, _READINGS.where(readings.c.worker_id == worker), page, ReadingSummary._make)


def all_readings(db: Transaction, item: int | None = None) -> list[ReadingSummary]:
    """The readings of one item, or of all, by worker and then in order."""
    query = _READINGS if item is None else _READINGS.where(readings.c.item_id == item)
    return [ReadingSummary._make(row) for row in db.execute(query)]


def all_answers(db: Transaction) -> Iterator[tuple[int, int, StoredAnswer]]:
    """The item, worker and answer of every reading."""
    query = select(*readings.c["item_id", "worker_id", "answer"])
    yield from db.execute(query.order_by(readings.c.assignment_id))


def ledger_entries(db: Transaction) -> list[tuple[str, str, Decimal]]:
    """The worker, reason and amount of every entry, in order."""
    query = select(workers.c.name, ledger.c.reason, ledger.c.amount).join_from(ledger, workers)
    return [tuple(row) for row in db.execute(query.order_by(ledger.c.id))]


def all_sittings(db: Transaction) -> list[tuple[str, str, str, str | None, int, float]]:
    """The worker, study, submission, outcome, readings and seconds of every sitting."""
    columns = sittings.c["study", "submission", "outcome", "readings", "seconds"]
    query = select(workers.c.name, *columns).join_from(sittings, workers)
    return [tuple(row) for row in db.execute(query.order_by(sittings.c.id))]


def surveys(db: Transaction) -> list[tuple[str, dict[str, list[str]]]]:
    """The name and answers of each worker whose survey is held."""
    query = select(workers.c.name, workers.c.survey).where(workers.c.survey.is_not(None))
    return [(name, answers) for name, answers in db.execute(query.order_by(workers.c.id))]


def _worker_summary(row: Any) -> WorkerSummary:
    summary = WorkerSummary._make(row)
    return summary._replace(estimates=summary.estimates or [])


def _containing(query: Any, search: str, *columns: Any) -> Any:
    search = "".join(filter(str.isprintable, search)).strip()
    if not search:
        return query
    return query.where(or_(*(column.icontains(search, autoescape=True) for column in columns)))


def _page(
    db: Transaction, query: Select[*tuple[Any, ...]], page: int, make: Callable[[Any], T]
) -> Page[T]:
    count = query.with_only_columns(func.count(), maintain_column_froms=True).order_by(None)
    total = db.execute(count).scalar_one()
    pages = max(1, -(-total // PAGE_SIZE))
    number = min(max(page, 1), pages)
    rows = db.execute(query.limit(PAGE_SIZE).offset((number - 1) * PAGE_SIZE))
    return Page([make(row) for row in rows], number, pages, total)
