"""How long workers wait while the organiser uploads a large search of simulated records.

A real `crowdtally serve` on loopback takes a few simulated workers, who ask for an item and answer
it five times a second each. Meanwhile the organiser sends RIS files, and adds them.

    python -m benchmarks.upload [--records N]
"""

import argparse
import re
import shutil
import threading
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from statistics import median

from benchmarks.common import OUT
from benchmarks.load import Player
from benchmarks.simulated_searches import simulated_search
from crowdtally import notices
from crowdtally.campaign.folder import open_campaign
from crowdtally.campaign.items.adding import add_items
from crowdtally.campaign.people import roster
from crowdtally.campaign.uploads import actions
from crowdtally.formats.citations.records import read_records
from crowdtally.formats.citations.writing import write_records
from tests.campaign.live import server
from tests.web.sites import Site, make_campaign, organiser

WORKERS = 4
EARLIER = 5_000
FOLDER = OUT / "upload"


def write_searches(size):
    """An earlier search for the workers to read, and three new ones that overlap it."""
    records = read_records(simulated_search(EARLIER + size).drop("paper", "kind"))
    parts = [records[:EARLIER], *records[EARLIER:].iter_slices(-(-size // 3))]
    paths = [FOLDER / f"search-{number}.ris" for number in range(len(parts))]
    for part, path in zip(parts, paths, strict=True):
        write_records(part, path, "ris")
    return paths


class Watch:
    """The time that each worker's request took, by what the upload was doing when it ended."""

    def __init__(self):
        self.phase, self.waits, self.stop = "Warming up", defaultdict(list), threading.Event()
        self.lengths = defaultdict(float)

    def work(self, player):
        while not self.stop.wait(0.2):
            step = self._timed(player, "GET", "next")
            if step["stage"] == "reading":
                answer = {"answers": {"include": "Exclude"}}
                self._timed(player, "POST", f"readings/{step['lease']}", answer)

    def follow(self, campaign, token, name):
        while (upload := actions.look(campaign, token)).is_busy:
            task = upload.progress.task if upload.progress else "Starting"
            self.phase, started = f"{name}: {task.split()[0].lower()}", time.perf_counter()
            time.sleep(0.1)
            self.lengths[self.phase] += time.perf_counter() - started
        assert upload.summary, upload.problem
        return upload

    def _timed(self, player, *call):
        started = time.perf_counter()
        reply = player.call(*call)
        self.waits[self.phase].append(time.perf_counter() - started)
        return reply


def upload_and_add(site, paths, watch):
    lead = organiser(site)
    watch.phase = "Before"
    time.sleep(10)
    watch.phase = "Sending"
    files = [("files", (path.name, path.open("rb"))) for path in paths]
    sent = lead.post("/organiser/upload", files=files, headers={"X-CSRF-Token": lead.token})
    token = re.search(r"\w+$", sent.url.path)[0]
    upload = watch.follow(site.campaign, token, "Preview")
    uses = {f"use-{number}": "items" for number in range(len(paths))}
    lead.send_form(sent.url.path, seen=upload.version, action="add", **uses)
    upload = watch.follow(site.campaign, token, "Add")
    assert upload.stage == "added"
    return upload.summary


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=100_000)
    shutil.rmtree(FOLDER, ignore_errors=True)
    make_campaign(FOLDER / "campaign", "citation-screening")
    with open_campaign(FOLDER / "campaign") as campaign, notices.collecting(quiet=True):
        earlier, *paths = write_searches(parser.parse_args().records)
        add_items(campaign, earlier)
        watch, key = Watch(), [question.answer for question in campaign.settings.quiz.questions]
        with server(campaign.folder) as (_, address), ThreadPoolExecutor(WORKERS) as pool:
            players = [Player(address, f"worker-{number}") for number in range(WORKERS)]
            for player in players:
                player.qualify(roster.invite(campaign, "").token, key)
            working = pool.map(watch.work, players)
            try:
                time.sleep(20)  # The first fit loads the model's code.
                site = Site(address.removesuffix("/api/v1"), campaign)
                summary = upload_and_add(site, paths, watch)
            finally:
                watch.stop.set()
            list(working)
    print(f"{sum(path.stat().st_size for path in paths) / 1e6:.0f} MB: {summary}\n")
    print("| phase | seconds | requests | median wait, ms | slowest, ms |\n" + "| --- " * 5 + "|")
    for phase, waits in watch.waits.items():
        length = f"{watch.lengths[phase]:.0f}" if phase in watch.lengths else ""
        cells = len(waits), f"{median(waits) * 1000:.0f}", f"{max(waits) * 1000:.0f}"
        print("|", " | ".join(map(str, (phase, length, *cells))), "|")


if __name__ == "__main__":
    main()
