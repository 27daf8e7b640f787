"""The server's CPU for one submit plus the next document, under 200 concurrent workers.

A real `crowdtally serve` on loopback takes simulated workers who never pause. Its CPU time,
background refits included, is read from /proc, so this needs Linux.

    python -m benchmarks.load [--postgres] [--readings N] [--items N ...] [--policies NAME ...]
"""

import argparse
import http.client
import json
import os
import shutil
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from itertools import count, cycle, islice
from pathlib import Path
from urllib.parse import urlsplit

from benchmarks.common import DATA, OUT
from crowdtally import notices
from crowdtally.campaign.backup import back_up, restore
from crowdtally.campaign.creating import create_campaign
from crowdtally.campaign.export import export_campaign
from crowdtally.campaign.folder import URL_VARIABLE, open_campaign
from crowdtally.campaign.items.adding import add_items
from crowdtally.campaign.overview import Overview
from crowdtally.campaign.people import roster
from crowdtally.data.documents import Corpus, Document
from crowdtally.formats.corpus import read_corpus, write_corpus
from crowdtally.spans.simulate import SpanCrowd
from crowdtally.store import listings
from tests.campaign.live import server
from tests.campaign.postgres import cluster, find_programs

WORKERS = 200
GOLD_ITEMS = 60
ITEMS_TO_A_GOLD = 10
"""A small campaign gets less gold, since one that is all gold has no work to hand out."""
PATIENCE = 300
"""Seconds after which a server that keeps us waiting stops the benchmark."""
BATCH = 50_000
FOLDER = OUT / "load"


class Player:
    """A worker on one kept-alive connection. Any reply but success stops the benchmark."""

    def __init__(self, address, name, crowd):
        self.name, self.crowd, self.acknowledged = name, crowd, 0
        self.connection = http.client.HTTPConnection(urlsplit(address).netloc, timeout=PATIENCE)
        self.headers = {"Content-Type": "application/json"}

    def call(self, method, path, body=None):
        payload = None if body is None else json.dumps(body).encode()
        self.connection.request(method, f"/api/v1/{path}", payload, self.headers)
        response = self.connection.getresponse()
        reply = response.read()
        assert response.status < 300, (response.status, reply)
        return json.loads(reply)

    def qualify(self, invitation, key):
        token = self.call("POST", "workers", {"worker": self.name, "invitation": invitation})[
            "token"
        ]
        self.headers["Authorization"] = f"Bearer {token}"
        for path, body in (("consent", {}), ("quiz", {"answers": key}), ("survey", {})):
            self.call("POST", path, body)

    def read(self, tickets, limit, patient):
        self.connection.close()  # It may have idled past the server's keep-alive.
        while next(tickets) < limit:
            since = time.monotonic()
            while (step := self.call("GET", "next"))["stage"] == "wait" and patient:
                wait(step["retry_seconds"], since, "work")
            if step["stage"] != "reading":
                return
            spans = self.crowd.mark(self.name, step["text"])
            marks = [{"start": span.start, "end": span.end} for span in spans]
            self.call("POST", f"readings/{step['lease']}", {"spans": marks})
            self.acknowledged += 1


def wait(seconds, since, what):
    assert time.monotonic() - since < PATIENCE, f"Waited {PATIENCE} s in vain for {what}."
    time.sleep(seconds)


def cpu_seconds(group):
    """The user and system time of every process in a group."""
    ticks = 0
    for stat in Path("/proc").glob("[0-9]*/stat"):
        try:
            fields = stat.read_text().rpartition(")")[2].split()
        except OSError:
            continue
        ticks += (int(fields[11]) + int(fields[12])) * (int(fields[2]) == group)
    return ticks / os.sysconf("SC_CLK_TCK")


def timed(what, action):
    started, cpu = time.perf_counter(), time.process_time()
    action()
    wall, cpu = time.perf_counter() - started, time.process_time() - cpu
    print(f"{what}: {wall:.1f} s ({cpu:.1f} s of CPU)", flush=True)


def build(size, truth):
    """A campaign of real abstracts, repeated under new ids, of which the first few are gold."""
    folder, file, gold = FOLDER / f"{size}-items", FOLDER / "batch.txt", FOLDER / "gold.csv"
    documents = [Document(f"d{n}", text) for n, text in enumerate(islice(cycle(truth), size))]
    known = documents[: min(GOLD_ITEMS, size // ITEMS_TO_A_GOLD)]
    write_corpus(Corpus.annotated({}, {d.id: truth[d.text] for d in known}), gold)
    with create_campaign(folder, "disease-mentions") as campaign:
        for start in range(0, size, BATCH):
            write_corpus(Corpus({d.id: d for d in documents[start : start + BATCH]}), file)
            add = partial(add_items, campaign, file, gold=None if start else gold, training=0)
            if start or size < BATCH:
                add()
            else:
                timed(f"Add {BATCH:,} documents", add)
                timed("Export them", partial(export_campaign, campaign, FOLDER / "export"))
    return folder


def prepare(source, policy, database):
    folder = FOLDER / "served"
    shutil.rmtree(folder, ignore_errors=True)
    if database:
        with open_campaign(source) as campaign:
            back_up(campaign, FOLDER / "backup.zip")
        restore(FOLDER / "backup.zip", folder, database=database)
    else:
        shutil.copytree(source, folder)
    settings = folder / "campaign.toml"
    settings.write_text(settings.read_text().replace('policy = "fixed"', f'policy = "{policy}"'))
    return folder


def measure(folder, crowd, readings, processes):
    """Time a warm server while it has work in hand, and then while workers wait on its refits."""
    with (
        open_campaign(folder) as campaign,
        server(folder, processes) as (process, address),
        ThreadPoolExecutor(WORKERS) as pool,
    ):
        key = [question.answer for question in campaign.settings.quiz.questions]
        players = [Player(address, f"worker-{n}", crowd) for n in range(WORKERS)]

        def play(limit, patient=False):
            tickets, before = count(), sum(player.acknowledged for player in players)
            started, cpu = time.perf_counter(), cpu_seconds(process.pid)
            list(pool.map(lambda player: player.read(tickets, limit, patient), players))
            made = sum(player.acknowledged for player in players) - before
            return made, cpu_seconds(process.pid) - cpu, time.perf_counter() - started

        invitation = roster.invite(campaign, "").token  # The open link admits fewer.
        list(pool.map(lambda player: player.qualify(invitation, key), players))
        play(WORKERS)
        since = time.monotonic()
        while Overview(campaign).refitted_at is None:  # The first fit also loads the model's code.
            wait(1, since, "the first fit")
        phases = {"work in hand": play(readings)}
        if (left := readings - phases["work in hand"][0]) > WORKERS:
            phases["waiting on refits"] = play(left, patient=True)
        with campaign.database.read() as db:
            stored = listings.all_readings(db)
        assert Counter(r.worker for r in stored) == Counter(
            {p.name: p.acknowledged for p in players}
        )
        counts = Counter(r.item for r in stored if r.role == "regular")
        assert max(counts.values()) <= campaign.settings.max_readings
        assert not any(reading.reason == "fallback" for reading in stored)
    return phases


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--postgres", action="store_true", help="Two processes on PostgreSQL.")
    parser.add_argument("--readings", type=int, default=7000, help="Readings to time in each run.")
    parser.add_argument("--items", type=int, nargs="+", default=[600, 100_000])
    parser.add_argument("--policies", nargs="+", default=["fixed", "adaptive"])
    options = parser.parse_args()
    if min(options.items) < ITEMS_TO_A_GOLD:
        parser.error(f"--items must be at least {ITEMS_TO_A_GOLD}, so that one can be gold.")
    os.environ.pop(URL_VARIABLE, None)
    shutil.rmtree(FOLDER, ignore_errors=True)
    with notices.collecting(quiet=True), ExitStack() as stack:
        stack.callback(shutil.rmtree, FOLDER, ignore_errors=True)
        ncbi = read_corpus(DATA / "corpora" / "ncbi-disease" / "NCBItrainset_corpus.txt")
        truth = {
            ncbi.documents[r.doc].text: [span._replace(label="Disease") for span in r.spans]
            for r in ncbi.readings
        }
        crowd = SpanCrowd(Corpus.annotated({text: Document(text, text) for text in truth}, truth))
        new_database = options.postgres and stack.enter_context(
            cluster(find_programs(), durable=True)
        )
        sources = {size: build(size, truth) for size in options.items}
        print("items    policy    readings  CPU ms each  a second")
        for size, source in sources.items():
            for policy in options.policies:
                folder = prepare(source, policy, new_database and new_database())
                phases = measure(folder, crowd, options.readings, 1 + options.postgres)
                for phase, (made, cpu, wall) in phases.items():
                    if not made:  # Every item was already full.
                        continue
                    each = 1000 * cpu / made
                    print(
                        f"{size:<8} {policy:9} {made:8} {each:12.1f} {made / wall:9.0f}  {phase}",
                        flush=True,
                    )
    print("No errors; every acknowledged reading is stored once; no item is overfilled.")


if __name__ == "__main__":
    main()
