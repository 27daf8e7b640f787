"""Stored campaigns are whole, and everybody carries on. Each test works on a copy."""

import gzip
import hashlib
import time
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

import pytest

from tests.released.compare import assert_holds
from tests.released.files import CAMPAIGNS, read_json, read_rows, unzip
from tests.released.product import Worker, export, run, serving, submit_form

# The model is read and refitted in a thread, whose failure would otherwise be only a warning.
pytestmark = pytest.mark.filterwarnings("error::pytest.PytestUnhandledThreadExceptionWarning")

ANSWERS = {
    "spans": {"spans": [{"start": 0, "end": 3, "label": "Disease"}]},
    "labels": {"answers": {"shape": "Disk", "edge_on": "No"}},
}
FOLDERS = ["spans-folder", "labels-folder"]
BACKUPS = [f"{kind}-backup_on_{place}" for kind in ANSWERS for place in ("sqlite", "postgresql")]
EVERY = [*FOLDERS, *BACKUPS, "spans-postgresql"]


class Copy(NamedTuple):
    kind: str
    folder: Path
    expected: dict

    def worker(self, browser, name):
        return Worker(browser, self.expected["workers"][name]["token"])


def on(*copies):
    return pytest.mark.parametrize("copy", copies, indirect=True)


@pytest.fixture
def copy(request, tmp_path):
    kind, form = request.param.split("-")
    stored, folder = CAMPAIGNS / kind, tmp_path / "campaign"
    place = request.getfixturevalue("postgres")() if form.endswith("postgresql") else "sqlite"
    if form.startswith("backup"):
        run("restore", stored / "backup.zip", folder, "--database", place)
    else:
        unzip(stored / "folder.zip", folder)
    if form == "postgresql":
        load_dump(stored / "postgresql.sql.gz", place, folder)
    return Copy(kind, folder, read_json(stored / "expected.json"))


def load_dump(dump, url, folder):
    """Put a folder's records in PostgreSQL at their old schema, for the product to migrate."""
    import psycopg

    with psycopg.connect(url) as connection:
        connection.execute(gzip.decompress(dump.read_bytes()))
    (folder / "campaign.db").unlink()
    with (folder / "campaign.toml").open("a") as settings:
        settings.write(f'\n[database]\nurl = "{url}"\n')


def open_with_cookie(browser, copy, name, path, monkeypatch):
    """Open a page a minute after the cookie was stored, since cookies expire."""
    browser.cookies.update(copy.expected[name])
    with monkeypatch.context() as patch:
        patch.setattr(time, "time", lambda: copy.expected["written_at"] + 60.0)
        return browser.get(path, follow_redirects=False)


@on("spans-folder", "spans-postgresql")
def test_a_block_whose_cause_was_not_recorded_is_blamed_on_nobody(copy):
    """It came on a second failure in a row, which the organiser might also have acted on."""
    with serving(copy.folder) as browser:
        step = copy.worker(browser, "blocked").get("/next")
    assert (step["reason"], step["blocked_by"]) == ("blocked", None)


@on(*EVERY)
def test_the_export_is_as_it_was(copy, tmp_path):
    before = {path.name: read_rows(path) for path in (CAMPAIGNS / copy.kind / "export").iterdir()}
    assert_holds(export(copy.folder, tmp_path / "export"), before, place="the export")


@on(*FOLDERS, "spans-postgresql")
def test_each_worker_is_where_they_were(copy):
    with serving(copy.folder) as browser:
        assert_holds(browser.get("/api/v1/campaign").json(), copy.expected["campaign"])
        for name, before in copy.expected["workers"].items():
            worker = copy.worker(browser, name)
            feedback = [worker.get(f"/readings/{old['lease']}") for old in before["feedback"]]
            assert_holds(feedback, before["feedback"], place=f"{name}'s feedback")
            step = before.get("step", {})
            # Only the span campaign's leases are long enough to be open still.
            if step and (copy.kind == "spans" or step["stage"] != "reading"):
                assert_holds(worker.get("/next"), step, place=f"{name}'s step")
        assert (
            Worker(browser, copy.expected["erased_token"]).request("GET", "/next").status_code
            == 401
        )


@on(*EVERY)
def test_work_goes_on_and_is_paid(copy, tmp_path):
    held = copy.expected["workers"]["holding"]["step"]
    with serving(copy.folder) as browser:
        holding, expert = copy.worker(browser, "holding"), copy.worker(browser, "expert")
        holding.post(f"/readings/{held['lease']}", **ANSWERS[copy.kind])
        expert.post(f"/readings/{expert.get('/next')['lease']}", **ANSWERS[copy.kind])
        progress = holding.get("/next")["progress"]
    assert progress["readings"] == held["progress"]["readings"] + 1
    assert Decimal(progress["earned"]) == Decimal(held["progress"]["earned"]) + Decimal("0.0625")
    earlier = len(read_rows(CAMPAIGNS / copy.kind / "export" / "ledger.csv"))
    ledger = export(copy.folder, tmp_path / "export")["ledger.csv"]
    assert [(row["worker"], Decimal(row["amount"])) for row in ledger[earlier:]] == [
        ("holding", Decimal("0.0625")),
        ("expert", Decimal("0.5")),
    ]


@on(*FOLDERS)
def test_the_last_fit_still_guides_the_work(copy, tmp_path, caplog):
    """The expert goes to the doubts first, and one of each two items is gold."""
    with serving(copy.folder) as browser:
        expert = copy.worker(browser, "expert")
        for _ in range(3):
            expert.post(f"/readings/{expert.get('/next')['lease']}", **ANSWERS[copy.kind])
    readings = export(copy.folder, tmp_path / "export")["readings.csv"]
    new = {r["reason"] for r in readings if r["worker"] == "expert" and int(r["order"]) > 4}
    assert new == {"gold", "doubt"}
    assert not [record for record in caplog.records if record.exc_info]


@on(*FOLDERS)
def test_an_invitation_still_admits_to_its_group(copy):
    with serving(copy.folder) as browser:
        joined = browser.post("/api/v1/workers", json={"invitation": copy.expected["invitation"]})
    assert joined.json()["group"] == "expert"


@on("labels-folder", "labels-backup_on_sqlite")
def test_images_are_still_served(copy):
    lease = copy.expected["workers"]["holding"]["step"]["lease"]
    with serving(copy.folder) as browser:
        image = copy.worker(browser, "holding").request("GET", f"/readings/{lease}/image")
        example = browser.get("/images/example.png")
    assert hashlib.sha256(image.content).hexdigest() == copy.expected["image_sha256"]
    assert example.content.startswith(b"\x89PNG")


@on("spans-folder")
def test_a_worker_s_cookie_and_resume_link_still_sign_in(copy, monkeypatch):
    token = copy.expected["workers"]["holding"]["token"]
    with serving(copy.folder) as browser:
        assert token not in browser.get("/account").text
        page = open_with_cookie(browser, copy, "worker_cookie", "/account", monkeypatch)
        assert token in page.text
        browser.cookies.clear()
        assert browser.get(f"/resume/{token}").url.path == "/work"
        assert token in browser.get("/account").text


@on("spans-folder", "spans-backup_on_sqlite")
def test_the_organiser_s_cookie_still_signs_in(copy, monkeypatch):
    with serving(copy.folder) as browser:
        assert browser.get("/organiser").url.path == "/organiser/sign-in"
        page = open_with_cookie(browser, copy, "organiser_cookie", "/organiser", monkeypatch)
    assert page.status_code == 200


@on("spans-folder", "spans-backup_on_postgresql")
def test_the_organiser_s_password_still_signs_in_and_their_pages_open(copy):
    """Twice, in case the first rewrites the hash. Its ligature is stored as two letters."""
    password = copy.expected["password"]
    with serving(copy.folder) as browser:
        assert submit_form(browser, "/organiser/sign-in", password="not this").status_code == 401
        for typed in password, password.replace("ﬁ", "fi"):
            browser.cookies.clear()
            page = submit_form(browser, "/organiser/sign-in", password=typed)
            assert (page.status_code, page.url.path) == (200, "/organiser")
        assert_pages_open(browser, copy)


@on("labels-folder")
def test_the_organiser_s_link_still_sets_a_password_and_their_pages_open(copy):
    password = "a newly chosen password"
    link = copy.expected["set_up_link"]
    with serving(copy.folder) as browser:
        page = submit_form(browser, link, password=password, again=password)
        assert (page.status_code, page.url.path) == (200, "/organiser")
        assert_pages_open(browser, copy)


def assert_pages_open(browser, copy):
    for path, text in {
        "workers": "in-training",
        "workers/7": "stopped",
        "items": copy.expected["adjudicated"],
        "items/16": "stopped",
        "queue": "/organiser/items/",
        "links": copy.expected["invitation"],
        "survey": "baker",
    }.items():
        page = browser.get(f"/organiser/{path}", follow_redirects=False)
        assert page.status_code == 200, path
        assert text in page.text, path
