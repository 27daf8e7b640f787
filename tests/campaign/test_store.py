"""The schema, its migrations, transactions and query plans."""

import sqlite3
from decimal import Decimal

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import bindparam, select, update
from sqlalchemy.exc import InvalidRequestError

from crowdtally.campaign.folder import open_campaign
from crowdtally.campaign.people import roster
from crowdtally.errors import InputError
from crowdtally.store import purses, schema, search, state
from crowdtally.store.database import Database, StorageError
from crowdtally.store.prepared import Prepared
from tests.campaign.helpers import arrive, documents, on_both, work


@on_both
def test_the_migrations_build_the_schema(make):
    with make().database.read() as db:
        # The index of words, with the tables that SQLite keeps for it, is not declared.
        declared = {"include_name": lambda name, *_: not str(name).startswith(search.TABLE)}
        context = MigrationContext.configure(db, opts=declared)
        assert context.get_current_revision() == schema.REVISION
        assert compare_metadata(context, schema.metadata) == []


@on_both
def test_a_failed_write_leaves_no_trace_and_a_reader_keeps_its_snapshot(make):
    database = make().database
    with pytest.raises(KeyboardInterrupt), database.write() as db:
        purses.promise(db, Decimal(5), None)
        raise KeyboardInterrupt
    with database.read() as reader:
        assert state.get(reader).committed == 0
        with database.write() as db:
            purses.promise(db, Decimal("0.0125"), None)
        assert state.get(reader).committed == 0
    with database.read() as reader:
        assert str(state.get(reader).committed) == "0.0125"


@on_both
def test_a_prepared_statement_does_what_sqlalchemy_would(make):
    row = schema.campaign
    change = update(row).values(committed=row.c.committed + bindparam("by", type_=schema.Money))
    read = select(*row.c["committed", "paused", "rules", "refitted_at"]).where(row.c.id == 1)
    with make().database.write() as db:
        for paused, rules in (True, {"é": [1, None]}), (False, None):
            Prepared(change)(db, by=Decimal("0.0125"), paused=paused, rules=rules)
            (got,), expected = Prepared(read)(db), db.execute(read).one()
            assert repr(got) == repr(list(expected))
            assert got[1:3] == [paused, rules]
        assert got[0] == Decimal("0.025")
        with pytest.raises(InvalidRequestError, match="value is required"):
            Prepared(read.where(row.c.revision == bindparam("revision")))(db)
        Prepared(update(row).values(committed=5))(db)
        assert state.get(db).committed == 5
        with pytest.raises(AssertionError, match="constant"):
            Prepared(update(row).values(committed=row.c.committed + 5))(db)
        with pytest.raises(AssertionError, match="type_"):
            Prepared(update(row).values(committed=bindparam("untyped")))(db, untyped=5)


def test_a_newer_database_is_refused(make):
    campaign = make()
    with campaign.database.write() as db:
        db.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(InputError, match="Upgrade crowdtally"):
        open_campaign(campaign.folder)


def test_an_old_sqlite_is_refused_before_anything_is_written(cli, tmp_path, monkeypatch):
    def contents():
        return {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}

    campaign, backup, new = tmp_path / "campaign", tmp_path / "backup.zip", tmp_path / "new"
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 35, 0))
    assert cli("init", campaign).status == cli("backup", campaign, "--out", backup).status == 0
    before = contents()
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    monkeypatch.setattr(sqlite3, "sqlite_version", "3.34.1")
    for command in ("init", new), ("restore", backup, new), ("export", campaign, "--out", new):
        status, _, said = cli(*command)
        assert status == 2
        assert "SQLite 3.35 or later, and this Python uses 3.34.1. Up" in " ".join(said.split())
    assert contents() == before


def test_unusable_databases_give_clear_errors_without_the_password(tmp_path):
    (tmp_path / "junk.db").write_text("not a database" * 20)
    with pytest.raises(StorageError, match="not a database"):
        Database(tmp_path / "junk.db")
    with pytest.raises(InputError, match="not a PostgreSQL one"):
        Database("mysql://host/name")
    with pytest.raises(StorageError) as caught:
        Database(f"postgresql://user:hunter2@/name?host={tmp_path}")
    assert "hunter2" not in str(caught.value)


def test_a_newcomers_search_and_setting_them_aside_do_not_grow_with_the_items(make):
    def instructions(size):
        campaign = make(
            documents(size, gold=9), work={"readings": 1}, newcomers={"item_share": 0.5}
        )
        worker, ticks = arrive(campaign), []
        with campaign.database.read() as db:
            db.connection.driver_connection.set_progress_handler(lambda: ticks.append(1), 10)
        work(campaign, worker, limit=5)
        roster.block(campaign, worker.id, set_aside=True)
        return len(ticks)

    assert 0 < instructions(10_000) < 1.5 * instructions(200)


@pytest.mark.parametrize("policy", ["fixed", "adaptive"])
def test_the_work_of_a_request_does_not_grow_with_the_items(make, policy):
    """Counted in SQLite's own instructions, so that no clock is involved."""

    def instructions(size):
        campaign = make(documents(size, gold=size // 10, training=1), work={"policy": policy})
        worker, ticks = arrive(campaign), []
        with campaign.database.read() as db:
            db.connection.driver_connection.set_progress_handler(lambda: ticks.append(1), 10)
        work(campaign, worker, limit=20)
        return len(ticks)

    assert 0 < instructions(10_000) < 1.1 * instructions(100)
