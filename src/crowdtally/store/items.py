"""Items, and the role of each."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from random import Random
from typing import Any, NamedTuple

from sqlalchemy import (
    Text,
    bindparam,
    case,
    cast,
    delete,
    false,
    func,
    insert,
    select,
    text,
    true,
    update,
)

from crowdtally.data.items import NO_REMARK, Item, Remark, Role, StoredAnswer
from crowdtally.store import leases, outcomes, purses, schema, search, state, totals
from crowdtally.store.batches import batches
from crowdtally.store.database import Transaction, go_alone
from crowdtally.store.prepared import Prepared, first
from crowdtally.store.schema import IS_READ, MAX_ID, items, queue
from crowdtally.store.schema.records import item_sources, staged


class Quota(NamedTuple):
    """The people's readings that are bought whatever the fit says.

    A share of the items are `audited`, and the rest get the `usual` number. One that a model has
    read gets `spared` fewer than that, but still one if `require_person` covers it.
    """

    usual: int
    audited: int
    audit_share: float
    spared: int = 0
    require_person: str = "never"

    def wanted(self, audit_lot: float) -> int:
        """The quota of an unread ordinary item that drew this lot."""
        return self.audited if audit_lot < self.audit_share else self.usual


_ALL = select(*items.c[Item._fields[:-1]], queue.c.role).join_from(items, queue)
_GET = Prepared(_ALL.where(items.c.id == bindparam("item")))


def get(db: Transaction, item: int) -> Item | None:
    """Read an item, if there is one with this id."""
    return first(Item, _GET(db, item=item)) if 0 < item <= MAX_ID else None


def every(db: Transaction, *, known_only: bool = False) -> Iterator[tuple[int, Item]]:
    """Each live item with its id, in order. `known_only` keeps those read, or with gold."""
    query = _ALL.add_columns(items.c.id).where(queue.c.role != "duplicate").order_by(items.c.id)
    if known_only:
        known = select(queue.c.item_id).where(IS_READ | (queue.c.role != "regular"))
        query = query.where(items.c.id.in_(known.correlate(None)))
    for *fields, item in db.execute(query):
        yield item, Item(*fields)


def some(db: Transaction, ids: Iterable[int]) -> Iterator[tuple[int, Item]]:
    """These items with their ids, whether they are live or retired."""
    for batch in batches(sorted(ids)):
        query = _ALL.add_columns(items.c.id).where(items.c.id.in_(batch)).order_by(items.c.id)
        for *fields, item in db.execute(query):
            yield item, Item(*fields)


def names(db: Transaction) -> dict[str, int]:
    """The id of every item, live or retired, by its name."""
    return dict(db.execute(select(*items.c["name", "id"]).join(queue)).all())


def answers(db: Transaction) -> dict[int, StoredAnswer]:
    """The known answer of each live item that has one, by its id."""
    has_one = queue.c.role.in_(("training", "gold", "settled"))
    return dict(db.execute(select(*items.c["id", "gold"]).join(queue).where(has_one)).all())


def is_named(db: Transaction, name: str) -> bool:
    """Whether an item has this name."""
    return db.scalar(select(items.c.id).where(items.c.name == name)) is not None


def other_gold(db: Transaction, worker: int, *, unread: bool = False) -> int | None:
    """The least read gold item with an answer that a worker has never given, if there is one."""
    theirs = select(schema.readings.c.item_id).where(schema.readings.c.worker_id == worker)
    given = theirs.with_only_columns(cast(schema.readings.c.answer, Text))
    query = select(items.c.id).join(queue).order_by(queue.c.taken, queue.c.lot).limit(1)
    query = query.where(queue.c.role == "gold", cast(items.c.gold, Text).not_in(given))
    if unread:
        query = query.where(items.c.id.not_in(leases.items_of(worker)))
    return db.execute(query).scalar_one_or_none()


def add(db: Transaction, new: Sequence[Item], quota: Quota, random: Random) -> range:
    """Store items, and return their ids. Training items come in this order, after earlier ones."""
    start = next_id(db)
    ids = range(start, start + len(new))
    if new:
        stage(db, dict(zip(ids, new, strict=True)), quota, random)
        publish(db, ids)
    return ids


def next_id(db: Transaction) -> int:
    """An id that no item has. The index of words cannot forget a deleted item, so nor did one."""
    return max(db.scalar(select(func.max(items.c.id))) or 0, search.last_item(db)) + 1


def stage(db: Transaction, new: Mapping[int, Item], quota: Quota, random: Random) -> None:
    """Store some items under these ids. Nobody sees them until `publish`."""
    rows, places = [], []
    for number, item in new.items():
        row = item._asdict() | {"id": number}
        role, audit_lot = row.pop("role"), random.random()
        rows.append(row)
        places.append(
            {
                "item_id": number,
                "role": role,
                "wanted": quota.wanted(audit_lot) if role == "regular" else 0,
                "lot": random.random(),
                "audit_lot": audit_lot,
            }
        )
    db.execute(insert(items), rows)
    db.execute(insert(staged), places)


def publish(db: Transaction, ids: range) -> None:
    """Put these staged items in the queue. Training items come last, in the order of their ids.

    In a `write_in_bulk`, it goes alone once the long part is done.
    """
    is_ours = staged.c.item_id.between(ids.start, ids.stop - 1)
    is_training = is_ours & (staged.c.role == "training")
    taught = list(db.scalars(select(staged.c.item_id).where(is_training).order_by("item_id")))
    in_order = select(staged).where(is_ours).order_by(staged.c.lot)  # That of most indexes.
    db.execute(insert(queue).from_select(staged.c.keys(), in_order))
    db.execute(delete(staged).where(is_ours))
    if db.dialect.name == "postgresql" and len(ids) > 1:  # Its planner needs to know of the growth.
        db.execute(text("ANALYZE items, queue, records, pairs, item_sources"))
    go_alone(db)
    if taught:
        turns = enumerate(taught, _last_position(db) + 1)
        rows = [{"item": item, "position": turn} for turn, item in turns]
        db.execute(update(queue).where(queue.c.item_id == bindparam("item")), rows)


def retire(db: Transaction, ids: Any) -> None:
    """Take items, given as a list or a query, out of the work and the results. Nothing is lost."""
    change = update(queue).where(queue.c.item_id.in_(ids))
    db.execute(change.values(role="duplicate", wanted=0, fresh=False))
    db.execute(delete(schema.offers).where(schema.offers.c.item_id.in_(ids)))


def revive(db: Transaction, item: int, role: Role, quota: Quota) -> None:
    """Give a retired item its role again."""
    db.execute(update(queue).where(queue.c.item_id == item).values(role=role))
    apply_quota(db, quota, item)


def free_names(db: Transaction, wanted: Iterable[str]) -> None:
    """Rename the samples that have these names, for the items that are about to replace them."""
    db.execute(
        update(items).where(items.c.name.in_(wanted)).values(name=items.c.name + " (sample)")
    )


def set_gold(
    db: Transaction,
    item: int,
    role: Role,
    gold: StoredAnswer | None,
    remark: Remark = NO_REMARK,
    by: str | None = None,
) -> None:
    """Change an item's role and gold. It wants no readings until `apply_quota` says so."""
    said = {"exclusion_reason": remark.reason or None, "note": remark.note or None}
    db.execute(update(items).where(items.c.id == item).values(gold=gold, settled_by=by, **said))
    db.execute(update(queue).where(queue.c.item_id == item).values(skipped_at=None))
    position = _last_position(db) + 1 if role == "training" else 0
    db.execute(
        update(queue)
        .where(queue.c.item_id == item, queue.c.role != role)
        .values(role=role, position=position, wanted=0, fresh=False)
    )
    db.execute(delete(schema.offers).where(schema.offers.c.item_id == item))


def apply_quota(db: Transaction, quota: Quota, item: int | None = None) -> None:
    """Set what one ordinary item wants, or all of them, and have the model look at them again."""
    change = update(queue).where(queue.c.role == "regular")
    if item is None:
        db.execute(delete(schema.offers))
    else:
        change = change.where(queue.c.item_id == item)
    db.execute(change.values(wanted=_wanted(quota), fresh=IS_READ))


def requote(db: Transaction, quota: Quota, ids: Any) -> None:
    """Set what these items want, now that models' readings of them or `excluded` have changed."""
    change = update(queue).where(queue.c.item_id.in_(ids), queue.c.role + "" == "regular")
    db.execute(change.where(queue.c.wanted != _wanted(quota)).values(wanted=_wanted(quota)))


def mark_excluded(db: Transaction, ids: Sequence[int], excluded: bool) -> None:
    """Note whether these items would be excluded on models' word. `requote` must follow."""
    change = update(queue).where(queue.c.item_id.in_(ids), queue.c.excluded != excluded)
    db.execute(change.values(excluded=excluded))


def remove_all(db: Transaction) -> None:
    """Delete the sample items and the readings of them. Pay stays in the ledger, as `sample`."""
    snapshot = (schema.conclusions, schema.offers, schema.estimates, schema.reading_values)
    outcomes.clear(db)
    for table in (*snapshot, schema.readings, schema.assignments, queue):
        db.execute(delete(table))
    db.execute(delete(items).where(items.c.id.not_in(select(item_sources.c.item_id))))
    for_readings = update(schema.ledger).where(schema.ledger.c.reason.not_in(("survey", "model")))
    db.execute(for_readings.values(reason="sample"))
    counters = dict.fromkeys(("readings", "trained", "skipped", "strikes", "pardoned_readings"), 0)
    afresh = update(schema.workers).values(out_of_gold=False, lease_id=None)
    db.execute(afresh.values(counters))
    purses.empty(db)
    state.change(db, committed=totals.spent(db), refitted_at=None, refit_error=None)
    state.revise(db)


def _wanted(quota: Quota) -> Any:
    after_model = quota.usual - quota.spared
    needs_person = {"never": false(), "exclusions": queue.c.excluded, "always": true()}
    return case(
        (queue.c.audit_lot < quota.audit_share, quota.audited),
        (queue.c.model_readings == 0, quota.usual),
        (needs_person[quota.require_person], max(after_model, 1)),
        else_=after_model,
    )


def _last_position(db: Transaction) -> int:
    return db.scalar(select(func.max(queue.c.position)).where(queue.c.role == "training")) or 0
