"""Commands that are told to stop while they write, as real processes."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from crowdtally.campaign.creating import create_campaign
from crowdtally.campaign.folder import open_campaign
from crowdtally.campaign.items.adding import add_items
from crowdtally.campaign.items.images import copied_images
from crowdtally.data.items import Item
from tests.campaign.helpers import pubtator
from tests.campaign.live import server

pytestmark = pytest.mark.usefixtures("terminal_signals")

SIGNALLED = """
import os, pkgutil, sys
from crowdtally.cli.main import main

place, numbers, *arguments = sys.argv[1:]
owner, _, name = place.rpartition(".")
owner = pkgutil.resolve_name(owner)
real = getattr(owner, name)

def signalled(*arguments, **options):
    result = real(*arguments, **options)
    for number in numbers.split():
        os.kill(os.getpid(), int(number))
    return result

setattr(owner, name, signalled)
main(arguments)
"""
COPYING = "crowdtally.campaign.backup.copy_to_file"


@pytest.fixture(autouse=True)
def campaign(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    create_campaign("campaign", "disease-mentions").close()


def run(place, numbers, *arguments, before=()):
    """Run a command that gets these signals just after it calls the function in `place`."""
    command = [*before, sys.executable, "-c", SIGNALLED, place, " ".join(map(str, numbers))]
    done = subprocess.run(
        [*command, *arguments], stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    assert "Traceback" not in done.stderr
    return done.returncode


def names(folder="."):
    return sorted(path.name for path in Path(folder).iterdir())


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_stopped_backup_leaves_nothing(number):
    assert run(COPYING, [number], "backup", "campaign", "--out", "new/backup.zip") == -number
    assert names() == ["campaign"]


def test_nohup_is_obeyed():
    arguments = ("backup", "campaign", "--out", "backup.zip")
    assert run(COPYING, [signal.SIGHUP], *arguments, before=["nohup"]) == 0
    assert names() == ["backup.zip", "campaign"]


def test_files_that_have_begun_to_appear_all_do():
    numbers = [signal.SIGTERM, signal.SIGHUP]
    assert -run("pathlib.Path.replace", numbers, "init", "cut") in numbers
    assert run("pathlib.Path.replace", [], "init", "whole") == 0
    assert names("cut") == names("whole")


def test_a_stopped_add_leaves_neither_scratch_nor_items_without_images():
    create_campaign("galaxies", "galaxy-questions").close()
    before = names("galaxies/items")
    Path("new").mkdir()
    Path("new/a.gif").write_bytes(b"GIF89a")
    status = run("pathlib.Path.write_bytes", [signal.SIGTERM], "add", "galaxies", "new")
    assert (status, names("galaxies/items")) == (-signal.SIGTERM, before)

    item = Item("a", image="new/a.gif")
    with pytest.raises(KeyboardInterrupt), copied_images([item], Path("kept")) as (stored,):
        raise KeyboardInterrupt
    assert names("kept") == [stored.image]


@pytest.mark.filterwarnings("ignore::crowdtally.errors.CrowdtallyWarning")
def test_a_stopped_rehearsal_removes_its_copy(tmp_path, monkeypatch):
    truth = pubtator(tmp_path / "truth.txt", range(1, 13))
    with open_campaign("campaign") as campaign:
        add_items(campaign, truth)
    Path("temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "temporary"))
    arguments = ("rehearse", "campaign", "--truth", truth, "--workers", "3", "--out", "out")
    status = run("crowdtally.store.items.add", [signal.SIGTERM], *arguments)
    assert (status, names("temporary")) == (-signal.SIGTERM, [])


def test_the_server_still_closes_its_database_on_sigterm():
    with server("campaign") as (process, _):
        assert "campaign.db-wal" in names("campaign")
        os.kill(process.pid, signal.SIGTERM)
        assert process.wait(60) == -signal.SIGTERM
    assert "campaign.db-wal" not in names("campaign")
