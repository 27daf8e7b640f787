"""Export, backup and add go through a campaign in parts, and the parts never show."""

import os
import sqlite3
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime

import pytest

from crowdtally.campaign.backup import back_up, restore
from crowdtally.campaign.folder import open_campaign
from crowdtally.campaign.items.adding import add_items
from crowdtally.campaign.people import roster
from crowdtally.campaign.work.path import answer_survey
from crowdtally.campaign.zipping import write_zip
from crowdtally.store import items
from crowdtally.store.database import StorageError, go_alone
from tests.campaign.helpers import SCREENING, arrive, documents, on_both, stored, work
from tests.campaign.test_export import exported, rows

_STRUCTURE = {
    "sqlite": "SELECT name, sql FROM sqlite_master ORDER BY 1",
    "postgresql": "SELECT indexdef FROM pg_indexes WHERE schemaname = 'public' UNION ALL"
    " SELECT conname || pg_get_constraintdef(oid) FROM pg_constraint ORDER BY 1",
}


def structure(campaign):
    with campaign.database.read() as db:
        return db.exec_driver_sql(_STRUCTURE[db.dialect.name]).all()


def count_items(campaign):
    with campaign.database.read() as db:
        return len(items.names(db))


def many_items(folder, last="last,The end"):
    lines = ["item,text", *(f"new{n},Text {n}" for n in range(600)), last]
    (path := folder / "items.csv").write_text("\n".join(lines))
    return path


@on_both
def test_an_export_is_the_same_in_any_parts(make, tmp_path, monkeypatch):
    campaign = make(documents(6, gold=1, training=1), pay={"reading": 0.0125})
    crowd = [arrive(campaign, name) for name in ("=b", "a", "idle", "c")]
    campaign.clock.now = 1_800_000_000.0
    for seconds in 0.125, 0.8749996, 2.675:  # Each is on the edge of some rounding.
        for worker in crowd[3], *crowd[:2]:
            work(campaign, worker, limit=1, seconds=seconds)
    whole = exported(campaign, tmp_path / "whole")
    for size in "streams.PART", "exports._FRAME", "exports._SORTED_AT_ONCE":
        monkeypatch.setattr(f"crowdtally.store.{size}", 2)
    monkeypatch.setattr("crowdtally.formats.output._ROWS_AT_ONCE", 2)
    assert exported(campaign, tmp_path / "parts") == whole

    def spelled(reading):
        time = datetime.fromtimestamp(reading.submitted_at, UTC).isoformat(timespec="seconds")
        return reading.worker.replace("=", "'="), reading.item, f"{reading.seconds:.2f}", time

    written = rows(tmp_path / "parts" / "readings.csv")
    found = [(row["worker"], row["item"], row["seconds"], row["time"]) for row in written]
    assert len(found) == 9 and found == list(map(spelled, stored(campaign)))
    assert [row["amount"] for row in rows(tmp_path / "parts" / "ledger.csv")] == ["0.0125"] * 9


@on_both
def test_a_backup_has_no_trace_of_an_erased_worker(make, tmp_path):
    campaign = make(survey={})
    for name in "Forgotten", "Remembered":
        worker = arrive(campaign, name)
        answer_survey(campaign, worker, {"occupation": f"{name} baker"})
        work(campaign, worker)
    roster.erase(campaign, 1)
    back_up(campaign, tmp_path / "backup.zip")
    with zipfile.ZipFile(tmp_path / "backup.zip") as zipped:
        contents = b"".join(map(zipped.read, zipped.namelist()))
    assert b"Remembered baker" in contents and b"Forgotten" not in contents


@on_both
def test_a_restored_database_has_every_index_and_constraint(make, database_url, postgres, tmp_path):
    campaign = make()
    work(campaign, arrive(campaign))
    back_up(campaign, tmp_path / "backup.zip")
    for name, place in ("lite", "sqlite"), ("same", postgres() if database_url else "sqlite"):
        restore(tmp_path / "backup.zip", tmp_path / name, database=place)
    with open_campaign(tmp_path / "same") as same, open_campaign(tmp_path / "lite") as lite:
        assert structure(same) == structure(campaign)
        with open_campaign(campaign.folder, database=tmp_path / "new.db") as new:
            assert structure(lite) == structure(new)
        with lite.database.read() as db:
            assert db.exec_driver_sql("PRAGMA integrity_check").all() == [("ok",)]


def test_a_backup_does_not_wait_for_a_writer_or_see_its_work(make, tmp_path):
    campaign = make()
    with closing(sqlite3.connect(campaign.folder / "campaign.db")) as writer:
        writer.execute("UPDATE items SET title = 'Unfinished'")
        back_up(campaign, tmp_path / "backup.zip")
    with zipfile.ZipFile(tmp_path / "backup.zip") as zipped:
        assert b"Unfinished" not in zipped.read("campaign.db")


def test_a_damaged_database_makes_no_backup(make, tmp_path):
    campaign = make()
    with campaign.database.write() as db:
        db.exec_driver_sql("DROP TABLE ledger")
    with pytest.raises(StorageError, match="cannot be copied"):
        back_up(campaign, tmp_path / "new" / "backup.zip")
    assert not (tmp_path / "new").exists()


def test_a_zip_is_compressed_and_zlib_reads_it_back(tmp_path, monkeypatch):
    monkeypatch.setattr("crowdtally.campaign.zipping._BLOCK", 1000)
    contents = {"empty": b"", "long": b"abc" * 20_000 + os.urandom(5000)}
    for name, content in contents.items():
        (tmp_path / name).write_bytes(content)
    write_zip(tmp_path / "a.zip", {f"in/{name}": tmp_path / name for name in contents})
    with zipfile.ZipFile(tmp_path / "a.zip") as zipped:
        assert {name: zipped.read(f"in/{name}") for name in contents} == contents
    assert (tmp_path / "a.zip").stat().st_size < 10_000


@pytest.mark.filterwarnings("ignore::crowdtally.errors.CrowdtallyWarning")
@on_both
def test_a_large_add_appears_at_once_or_never(make, database_url, tmp_path, monkeypatch):
    """On PostgreSQL, workers go on even while its items are being put in the queue."""
    campaign, seen = make([], questions=SCREENING), []

    def look():
        return count_items(campaign), database_url and len(work(campaign, arrive(campaign)))

    def look_and_fail(db):
        with ThreadPoolExecutor(1) as pool:
            seen.append((len(items.names(db)), *pool.submit(look).result()))
        go_alone(db)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(items, "go_alone", look_and_fail)
        add_items(campaign, many_items(tmp_path))
    assert seen == [(601, 0, 0 if database_url else "")] and count_items(campaign) == 0
    add_items(campaign, many_items(tmp_path))
    assert count_items(campaign) == 601


def test_a_bad_last_row_leaves_nothing(make, cli, tmp_path):
    campaign = make([], questions=SCREENING)
    assert "line 602" in cli("add", campaign.folder, many_items(tmp_path, "a,b,c")).err
    with campaign.database.read() as db:
        assert db.exec_driver_sql("SELECT count(*) FROM items").scalar() == 0
