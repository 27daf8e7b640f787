"""Lists of workers, items and readings, for the organiser and for export."""

from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from sqlalchemy import case, func, literal_column, or_, select, text

from crowdtally.data.items import StoredAnswer
from crowdtally.store.database import Row, Transaction
from crowdtally.store.schema import (
    IS_MODEL,
    IS_SKIPPED,
    MAX_ID,
    assignments,
    estimates,
    items,
    prompts,
    queue,
    readings,
    sittings,
    workers,
)
from crowdtally.store.totals import total

PAGE_SIZE = 50


class Page(NamedTuple):
    """One page of a list. `number` counts from 1, and `total` is the length of the whole list.

    If it `is_cut`, the list was counted only so far, and is longer.
    """

    rows: list[Row]
    number: int
    pages: int
    total: int
    is_cut: bool = False

    @classmethod
    def of(cls, total: int, number: int, *, is_cut: bool = False) -> "Page":
        """The page that is nearest to this number, still without its rows."""
        pages = max(1, -(-total // PAGE_SIZE))
        return cls([], min(max(number, 1), pages), pages, total, is_cut)

    @property
    def start(self) -> int:
        """How many rows come before it."""
        return (self.number - 1) * PAGE_SIZE


WorkerOrder = Literal[
    "joined_at",
    "name",
    "group",
    "status",
    "quiz_score",
    "readings",
    "pace",
    "gold_score",
    "quality",
    "earned",
]


class Selection(NamedTuple):
    """Some of the workers. Each field that is given narrows it.

    Attributes:
        search: Part of their name or group.
        only: Those who have a warning sign, who are newcomers, or that are models.
        origin: An origin, or its first word.
        first, last: The ends of a range of ids, which rise as workers join.
    """

    search: str = ""
    only: Literal["", "flagged", "newcomers", "models"] = ""
    origin: str = ""
    first: int = 0
    last: int = MAX_ID


def _of_worker(table: Any, value: Any, *conditions: Any) -> Any:
    return select(value).where(table.c.worker_id == workers.c.id, *conditions).scalar_subquery()


_PACE = func.sum(sittings.c.seconds) / func.nullif(func.sum(sittings.c.readings), 0)
# The test of the score lets a query use the index of scored readings.
_IS_GOLD = (
    readings.c.score >= literal_column("0"),
    assignments.c.id == readings.c.assignment_id,
    assignments.c.role == "gold",
)
_GOLD_ITEMS = _of_worker(readings, func.count(readings.c.score), *_IS_GOLD) + _of_worker(
    assignments, func.count(), text(IS_SKIPPED), assignments.c.role == "gold"
)
_GOLD_TOTAL = _of_worker(readings, total(readings.c.score), *_IS_GOLD)
USAGE = ("input_tokens", "output_tokens", "cost")
WORKER = workers.c.name.label("worker")
GROUP = workers.c.group_name.label("group")
STATUS = case(
    (workers.c.blocked, "blocked"),
    (workers.c.qualified, "active"),
    (~workers.c.qualified, "failed"),
    else_="started",
).label("status")
_ROSTER = select(workers.c.id, workers.c.name, GROUP, STATUS).order_by(workers.c.id)
_WORKERS = _ROSTER.add_columns(
    *workers.c["quiz_score", "readings", "earned", "out_of_gold", "erased", "joined_at"],
    *workers.c["newcomer", "blocked_by", "set_aside", "model", "skipped", *USAGE],
    _GOLD_ITEMS.label("gold_readings"),
    (_GOLD_TOTAL / func.nullif(_GOLD_ITEMS, 0)).label("gold_score"),  # A skip scores 0.
    _of_worker(sittings, total(sittings.c.seconds)).label("seconds"),
    _of_worker(sittings, _PACE).label("pace"),
    # These are None before the model has seen this worker.
    _of_worker(estimates, estimates.c.rates).label("estimates"),
    _of_worker(estimates, estimates.c.quality).label("quality"),
    _of_worker(estimates, estimates.c.warning_sign).label("warning_sign"),
)

_READINGS = (
    select(WORKER, items.c.name.label("item"), readings.c.position.label("order"))
    .add_columns(*readings.c["worker_id", "item_id", "answer", "score", "seconds", "submitted_at"])
    .add_columns(*assignments.c["role", "reason", "detail"], workers.c.set_aside)
    .add_columns(*readings.c["exclusion_reason", "note"], workers.c.model)
    .add_columns(*assignments.c[USAGE])
    .join_from(readings, assignments)
    .join(workers, workers.c.id == readings.c.worker_id)
    .join(items, items.c.id == readings.c.item_id)
    .order_by(readings.c.worker_id, readings.c.position)
)
SKIPS = (
    select(WORKER, items.c.name.label("item"), assignments.c.role.label("kind"))
    .add_columns(assignments.c.skip_reason.label("reason"), *assignments.c[USAGE])
    .join_from(assignments, workers)
    .join(items, items.c.id == assignments.c.item_id)
    .where(text(IS_SKIPPED))
)


def page_of_workers(
    db: Transaction, selection: Selection, order: WorkerOrder, descending: bool, page: int
) -> Page:
    """Some workers, in order of one column. Those who have no value in it come last."""
    column = _WORKERS.selected_columns[order]
    ordered = _selected(_WORKERS, selection).order_by(None)
    direction = column.desc() if descending else column.asc()
    return _page(db, ordered.order_by(direction.nulls_last(), workers.c.id), page)


def selected_workers(db: Transaction, selection: Selection) -> list[int]:
    """The ids of some workers, in the order that they joined."""
    return list(db.scalars(_selected(_ROSTER.with_only_columns(workers.c.id), selection)))


def one_worker(db: Transaction, worker: int) -> Row:
    """The record of a worker who exists."""
    return db.execute(_WORKERS.where(workers.c.id == worker)).one()


def models(db: Transaction) -> list[Row]:
    """The record of each worker that is a model."""
    return list(db.execute(_WORKERS.where(text(IS_MODEL))))


def prompt_of(db: Transaction, worker: int) -> str | None:
    """A model's standing prompt. A person has none."""
    return db.execute(select(prompts.c.prompt).where(prompts.c.worker_id == worker)).scalar()


def latest_skips(db: Transaction, worker: int) -> list[Row]:
    """A page's worth of a model's skips, the latest first."""
    query = SKIPS.add_columns(assignments.c.item_id).where(assignments.c.worker_id == worker)
    return list(db.execute(query.order_by(assignments.c.id.desc()).limit(PAGE_SIZE)))


def roster(db: Transaction) -> list[Row]:
    """The id, name, group, status and model of every worker."""
    return list(db.execute(_ROSTER.add_columns(workers.c.model)))


def page_of_readings(db: Transaction, worker: int, page: int) -> Page:
    """A worker's readings, in order."""
    count = select(workers.c.readings).where(workers.c.id == worker)
    empty = Page.of(db.execute(count).scalar_one(), page)
    query = _READINGS.where(readings.c.worker_id == worker, readings.c.position > empty.start)
    return empty._replace(rows=list(db.execute(query.limit(PAGE_SIZE))))


def all_readings(db: Transaction, item: int | None = None) -> list[Row]:
    """The readings of one item, or of all, by worker and then in order."""
    query = _READINGS if item is None else _READINGS.where(readings.c.item_id == item)
    return list(db.execute(query))


def all_answers(db: Transaction) -> Iterator[tuple[int, int, StoredAnswer]]:
    """The item, worker and answer of every reading of a live item that is not set aside."""
    query = select(*readings.c["item_id", "worker_id", "answer"]).join_from(readings, workers)
    query = query.join(queue, queue.c.item_id == readings.c.item_id)
    query = query.where(~workers.c.set_aside, queue.c.role != "duplicate")
    yield from db.execute(query.order_by(readings.c.assignment_id))


def surveys(db: Transaction) -> dict[str, dict[str, list[str]]]:
    """The answers of each worker whose survey is held, by their name."""
    query = select(workers.c.name, workers.c.survey).where(workers.c.survey.is_not(None))
    return dict(db.execute(query.order_by(workers.c.id)).all())


def _selected(query: Any, selection: Selection) -> Any:
    search, only, origin, first, last = selection
    query = _containing(query, search, workers.c.name, workers.c.group_name)
    if only == "flagged":
        query = query.where(_of_worker(estimates, estimates.c.warning_sign).is_not(None))
    elif only == "newcomers":
        query = query.where(workers.c.newcomer)
    elif only == "models":
        query = query.where(text(IS_MODEL))
    if origin:
        query = query.where(
            (workers.c.origin + " ").startswith(f"{_printable(origin)} ", autoescape=True)
        )
    return query.where(workers.c.id.between(first, last))


def _printable(text: str) -> str:
    return "".join(filter(str.isprintable, text)).strip()


def _containing(query: Any, search: str, *columns: Any) -> Any:
    search = _printable(search)
    if not search:
        return query
    return query.where(or_(*(column.icontains(search, autoescape=True) for column in columns)))


def _page(db: Transaction, query: Any, page: int) -> Page:
    count = query.with_only_columns(func.count(), maintain_column_froms=True).order_by(None)
    empty = Page.of(db.execute(count).scalar_one(), page)
    return empty._replace(rows=list(db.execute(query.limit(PAGE_SIZE).offset(empty.start))))
