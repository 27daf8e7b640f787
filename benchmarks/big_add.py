"""How long workers wait during a large `crowdtally add`, and what the add takes.

A real server on loopback takes four simulated workers, who each ask for an item and answer it
five times a second. The file holds simulated abstracts, as a table or as citations in RIS.

    python -m benchmarks.big_add [--items N] [--citations] [--postgresql]
"""

import argparse
import csv
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from random import Random
from statistics import median

from benchmarks.big_campaign import abstracts_of, build
from benchmarks.common import OUT
from benchmarks.load import Player
from benchmarks.organiser_pages import write_search
from benchmarks.streams import run
from benchmarks.upload import WORKERS, Watch
from tests.campaign import postgres
from tests.campaign.live import server

FOLDER = OUT / "big_add"


def write_items(count, as_citations):
    if as_citations:
        write_search(path := FOLDER / "search.ris", count, Random(1))
        return path
    with (path := FOLDER / "items.csv").open("w", newline="") as file:
        rows = ((f"new{n}", each.text) for n, each in enumerate(abstracts_of(count, Random(1))))
        csv.writer(file).writerows([("item", "text"), *rows])
    return path


def small_campaign(new_database):
    """It has no hidden gold, on which these workers would fail."""
    campaign = build(FOLDER / "built", "now", 1000, unread=4000)
    with (campaign / "campaign.toml").open("a") as file:
        file.write("[gold]\nshare = 0\n")
    if not new_database:
        return campaign
    run("now", "backup", campaign, "--out", FOLDER / "move.zip")
    run("now", "restore", FOLDER / "move.zip", FOLDER / "moved", "--database", new_database())
    return FOLDER / "moved"


def measure(campaign, path):
    watch = Watch()
    with server(campaign) as (_, address), ThreadPoolExecutor(WORKERS) as pool:
        players = [Player(address, f"worker-{number}") for number in range(WORKERS)]
        for player in players:
            player.join()
        working = pool.map(watch.work, players)
        try:
            time.sleep(10)  # The first fit loads the model's code.
            watch.phase = "Adding"
            cost = run("now", "add", campaign, path)
        finally:
            watch.stop.set()
        list(working)
    return cost, sorted(watch.waits["Adding"])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=200_000)
    parser.add_argument("--citations", action="store_true")
    parser.add_argument("--postgresql", action="store_true")
    options = parser.parse_args()
    shutil.rmtree(FOLDER, ignore_errors=True)
    FOLDER.mkdir(parents=True)
    path = write_items(options.items, options.citations)
    cluster = postgres.cluster(postgres.find_programs()) if options.postgresql else nullcontext()
    with cluster as new_database:
        cost, waits = measure(small_campaign(new_database), path)
    print(f"Adding a file of {path.stat().st_size / 1e6:,.0f} MB: {cost}")
    longest = ", ".join(f"{wait:.2f}" for wait in waits[: -2 * WORKERS - 1 : -1])
    print(f"{len(waits):,} requests: median {1000 * median(waits):.0f} ms, longest {longest} s")
    shutil.rmtree(FOLDER)


if __name__ == "__main__":
    main()
