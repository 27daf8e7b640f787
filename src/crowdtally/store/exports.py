"""The tables that every export has, whatever its kind of answer, in frames of a bounded size."""

from collections.abc import Callable, Iterator
from decimal import Decimal
from functools import partial
from typing import Any

import polars as pl
from sqlalchemy import Double, Integer, Select, TypeDecorator, select

from crowdtally.data.items import StoredAnswer
from crowdtally.store import streams
from crowdtally.store.database import Transaction
from crowdtally.store.listings import GROUP, SKIPS, STATUS, USAGE, WORKER
from crowdtally.store.schema import assignments, items, ledger, prompts, readings, sittings, workers

_Query = Select[*tuple[Any, ...]]

_FRAME = 50_000
_SORTED_AT_ONCE = 1_000_000
"""Polars sorts readings several times faster than SQLite. This many take about 150 MB."""

_READINGS = select(
    readings.c.worker_id.label("worker"),
    readings.c.item_id.label("item"),
    readings.c.position.label("order"),
    assignments.c.role.label("kind"),
    *readings.c["score", "seconds"],
    *assignments.c["reason", "detail"],
    readings.c.submitted_at.label("time"),
).join_from(readings, assignments)
_LEDGER = select(ledger.c.worker_id.label("worker"), *ledger.c["reason", "amount"])
_SHORT = {
    "roster": select(WORKER, GROUP, STATUS, workers.c.model).order_by(workers.c.id),
    "sittings": select(WORKER, *sittings.c["study", "submission", "outcome", "readings", "seconds"])
    .join_from(sittings, workers)
    .order_by(sittings.c.id),
}
_OF_MODELS = {
    "models": select(WORKER, GROUP, *workers.c["model", "readings", "skipped", *USAGE])
    .add_columns(prompts.c.prompt)
    .join_from(workers, prompts)
    .order_by(workers.c.id),
    "skips": SKIPS.order_by(assignments.c.worker_id, assignments.c.id),
}


def tables(db: Transaction) -> Iterator[tuple[str, Iterator[pl.DataFrame]]]:
    """Each table by name, in at least one frame. Columns have their released names and order."""
    has_models = db.scalar(select(prompts.c.worker_id).limit(1)) is not None
    yield "readings", _readings(db, has_models)
    names = _by_id(db, workers.c.name)
    entries = _written(db, _LEDGER.order_by(ledger.c.id))
    yield "ledger", (frame.with_columns(worker=names[frame["worker"]]) for frame in entries)
    for name, query in (_SHORT | (_OF_MODELS if has_models else {})).items():
        yield name, _written(db, query)


def set_aside(db: Transaction) -> Iterator[tuple[str, str, StoredAnswer]]:
    """The worker, item and answer of each reading that is left out of results, by worker."""
    query = select(WORKER, items.c.name, streams.as_text(readings.c.answer))
    query = query.join_from(workers, readings).join(items).where(workers.c.set_aside)
    parse = streams.parser()
    for worker, item, answer in streams.rows(db, query.order_by(workers.c.id, readings.c.position)):
        yield worker, item, parse(answer)


def _readings(db: Transaction, has_models: bool) -> Iterator[pl.DataFrame]:
    """By worker and then in order. They are read as they lie, since to follow an index is slow."""
    names, models, item_names = (_by_id(db, c) for c in (*workers.c["name", "model"], items.c.name))
    query = _READINGS.add_columns(*assignments.c[USAGE]) if has_models else _READINGS
    for first, last in _runs_of_workers(db):
        found = pl.concat(_frames(db, query.where((readings.c.worker_id + 0).between(first, last))))
        order = found.select(pl.arg_sort_by("worker", "order")).to_series()
        for start in range(0, max(found.height, 1), _FRAME):
            frame = _spelled(db, query, found[order.slice(start, _FRAME)])
            yield frame.select(
                *_READINGS.selected_columns.keys(),
                model=models[frame["worker"]],
                **{name: name if has_models else None for name in USAGE},
            ).with_columns(worker=names[frame["worker"]], item=item_names[frame["item"]])


def _runs_of_workers(db: Transaction) -> Iterator[tuple[int, int]]:
    """The first and last id of each run of workers whose readings can be sorted at once."""
    first = worker = total = 0
    for worker, count in db.execute(select(*workers.c["id", "readings"]).order_by("id")).all():
        if total and total + count > _SORTED_AT_ONCE:
            yield first, worker - 1
            first, total = worker, 0
        total += count
    yield first, worker


def _by_id(db: Transaction, column: Any) -> pl.Series:
    return pl.Series(streams.by_id(db, column), dtype=pl.String)


def _written(db: Transaction, query: _Query) -> Iterator[pl.DataFrame]:
    return (_spelled(db, query, frame) for frame in _frames(db, query))


def _frames(db: Transaction, query: _Query) -> Iterator[pl.DataFrame]:
    """The rows as the database holds them. The last frame may have none."""
    schema = pl.Schema({name: _dtype(c.type) for name, c in query.selected_columns.items()})
    waiting = [schema.to_frame()]
    for part in streams.parts(db, query):
        waiting.append(pl.DataFrame(list(zip(*part, strict=True)), schema, orient="col"))
        if len(waiting) * streams.PART > _FRAME:
            yield pl.concat(waiting, rechunk=True)
            waiting = [schema.to_frame()]
    yield pl.concat(waiting, rechunk=True)


def _dtype(sql_type: Any) -> pl.DataType:
    if isinstance(sql_type, Integer | TypeDecorator):
        return pl.Int64()
    return pl.Float64() if isinstance(sql_type, Double) else pl.String()


def _spelled(db: Transaction, query: _Query, frame: pl.DataFrame) -> pl.DataFrame:
    """Write out the amounts, the times and the other numbers that are not whole."""
    spelled = []
    for name, column in query.selected_columns.items():
        cells = frame[name]
        if isinstance(column.type, TypeDecorator):
            spelled.append(_each(cells, partial(_amount, db, column.type)))
        elif name == "seconds":
            spelled.append(pl.Series(name, list(map("{:.2f}".format, cells.to_list())), pl.String))
        elif name == "time":  # It is rounded to the microsecond, and then cut to the second.
            moments = pl.from_epoch((cells + 5e-7).floor().cast(pl.Int64))
            spelled.append(moments.dt.to_string("%Y-%m-%dT%H:%M:%S+00:00"))
        elif cells.dtype == pl.Float64:
            spelled.append(_each(cells, str))
    return frame.with_columns(spelled)


def _amount(db: Transaction, unit: TypeDecorator[Decimal], stored: int) -> str:
    return f"{unit.process_result_value(stored, db.dialect):f}"


def _each(cells: pl.Series, spell: Callable[[Any], str]) -> pl.Series:
    """For a column with few different values, each of which is spelled once."""
    spellings = {value: spell(value) for value in cells.drop_nulls().unique()}
    return cells.replace_strict(spellings, default=None, return_dtype=pl.String)
