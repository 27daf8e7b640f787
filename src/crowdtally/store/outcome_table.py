"""The table of outcomes, searched, filtered and sorted at a cost that follows the page."""

from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple

from sqlalchemy import func, select, text

from crowdtally.data.folding import folded_words
from crowdtally.store import search
from crowdtally.store.database import Row, Transaction
from crowdtally.store.listings import PAGE_SIZE, Page
from crowdtally.store.outcomes import Count, counts
from crowdtally.store.schema import items, queue
from crowdtally.store.schema.records import records
from crowdtally.store.schema.results import IS_QUEUED, outcomes

Order = Literal["added", "title", "answer", "probability", "readings", "settled_by"]
State = Literal[
    "", "decided", "undecided", "queued", "readers", "model", "organiser", "audit", "gold"
]

_COUNTED_AHEAD = 1000
"""A search counts so many matches past its page, and then says only that there are more."""
_FEW = 2000
"""Up to so many rows are found and then sorted. For more, the sorted index is walked instead."""
_MOST_WORDS = 12
_BATCH = 2000

_ID = outcomes.c.item_id
_IDS = select(_ID)
_ROWS = (
    select(*items.c["id", "name", "title", "text", "passages", "payload", "note"])
    .add_columns(*outcomes.c["role", "stage", "answer", "whole_answer", "probability"])
    .add_columns(
        *outcomes.c["settled_by", "reason", "votes", "readings", "model_readings", "queued"]
    )
    .add_columns(*records.c["authors", "year"], queue.c.skipped_at)
    .join_from(outcomes, items)
    .join(queue, queue.c.item_id == items.c.id)
    .outerjoin(records, (records.c.item_id == items.c.id) & records.c.shown)
)


class Filter(NamedTuple):
    """Some of the items. Each field that is given narrows it.

    Attributes:
        search: Words, each of which must start one of the item's, whatever its case and accents.
        state: Whether it is decided or in the queue, or who settled it.
    """

    search: str = ""
    role: str = ""
    answer: str = ""
    state: State = ""
    reason: str = ""

    @property
    def words(self) -> list[str]:
        """The folded words of the search."""
        return folded_words(self.search)[:_MOST_WORDS]

    def admits(self, count: Count) -> bool:
        """Whether items of this sort pass, apart from the search."""
        states = {"", count.settled_by, "decided" if count.settled_by else "undecided"}
        in_state = self.state in states or (self.state == "queued" and count.queued)
        return in_state and all(
            getattr(self, name) in ("", getattr(count, name)) for name in _EQUAL
        )


_EQUAL = ("role", "answer", "reason")


def page(db: Transaction, chosen: Filter, order: Order, descending: bool, number: int) -> Page:
    """One page of the chosen items. Those that have no value to sort by come last."""
    total = sum(count.items for count in counts(db) if chosen.admits(count))
    if not total:
        return Page.of(0, number)
    walk = order != "added" and total > _FEW
    if chosen.search.strip():
        most = min((max(number, 1) - 1) * PAGE_SIZE + _COUNTED_AHEAD, total)
        if search.is_common(db, chosen.words, most):
            found = _filtered(_IDS.where(search.is_match(_ID, chosen.words)), chosen, walk=walk)
        else:
            found = _searched(db, chosen)
        matches = _sorted(db, found, order, descending, 0, most + 1)
        empty = Page.of(min(len(matches), most), number, is_cut=len(matches) > most)
        ids = matches[empty.start :][:PAGE_SIZE]
    else:
        found, empty = _filtered(_IDS, chosen, walk=walk), Page.of(total, number)
        if order == "added" and 2 * empty.start > total:  # The other end is nearer.
            end = min(empty.start + PAGE_SIZE, total)
            ids = _sorted(db, found, order, not descending, total - end, end - empty.start)[::-1]
        else:
            ids = _sorted(db, found, order, descending, empty.start)
    return empty._replace(rows=_rows(db, ids))


def every(db: Transaction, chosen: Filter, order: Order, descending: bool) -> Iterator[list[Row]]:
    """All of the chosen items, in batches."""
    if not any(map(chosen.admits, counts(db))):
        return
    found = _searched(db, chosen) if chosen.search.strip() else _filtered(_IDS, chosen, walk=False)
    ids = _sorted(db, found, order, descending, 0, None)
    for start in range(0, len(ids), _BATCH):
        yield _rows(db, ids[start : start + _BATCH])


def page_of_queue(db: Transaction, number: int) -> Page:
    """One page of the items that wait to be settled, in turn."""
    empty = Page.of(sum(count.items for count in counts(db) if count.queued), number)
    query = _IDS.where(text(IS_QUEUED)).order_by(outcomes.c.turn, _ID).offset(empty.start)
    return empty._replace(rows=_rows(db, db.scalars(query.limit(PAGE_SIZE)).all()))


def one(db: Transaction, item: int) -> Row | None:
    """An item's row, unless it is a duplicate."""
    return next(iter(_rows(db, [item])), None)


def _searched(db: Transaction, chosen: Filter) -> Any:
    """The query for the chosen items' ids that starts from the index of words."""
    return _filtered(search.matching(db, _ID, chosen.words), chosen, walk=True)


def _filtered(query: Any, chosen: Filter, *, walk: bool) -> Any:
    """Narrow a query by all but the search. With `walk`, no filter's own index may be used."""

    def column(name: str) -> Any:
        return outcomes.c[name] + "" if walk else outcomes.c[name]

    query = query.where(*(column(n) == getattr(chosen, n) for n in _EQUAL if getattr(chosen, n)))
    match chosen.state:
        case "":
            return query
        case "queued":
            return query.where(text(IS_QUEUED))
        case "decided":
            return query.where(column("settled_by") != "")
        case state:
            return query.where(column("settled_by") == ("" if state == "undecided" else state))


def _sorted(
    db: Transaction,
    found: Any,
    order: Order,
    descending: bool,
    start: int,
    size: int | None = PAGE_SIZE,
) -> list[int]:
    """A stretch of the sorted ids. Blanks take a query of their own, so that both use the index."""

    def stretch(query: Any, start: int, size: int | None, *by: Any) -> list[int]:
        keys = [key.desc() if descending else key for key in (*by, *found.selected_columns)]
        return list(db.scalars(query.order_by(*keys).offset(start).limit(size)))

    if order == "added":
        return stretch(found, start, size)
    key = outcomes.c[order]
    if order == "readings":
        return stretch(found, start, size, key)
    filled, blank = (key >= 0, key.is_(None)) if order == "probability" else (key > "", key == "")
    ids = stretch(found.where(filled), start, size, key)
    if len(ids) == size:
        return ids
    passed = start - _count(db, found.where(filled)) if start and not ids else 0
    return ids + stretch(found.where(blank), passed, size and size - len(ids))


def _count(db: Transaction, query: Any) -> int:
    return db.execute(select(func.count()).select_from(query.subquery())).scalar_one()


def _rows(db: Transaction, ids: Sequence[int]) -> list[Row]:
    found = {row.id: row for row in db.execute(_ROWS.where(_ID.in_(ids)))}
    return [found[item] for item in ids if item in found]
