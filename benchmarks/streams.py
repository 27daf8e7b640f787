"""What `export`, `backup` and `restore` take on a large simulated campaign, before and now.

Each figure is of one whole command, in a process of its own. No model has been fitted.

    python -m benchmarks.streams [--readings N] [--kind spans] [--postgresql] [--now-only]
"""

import argparse
import os
import shutil
import subprocess
import time
from contextlib import nullcontext
from typing import NamedTuple

from benchmarks import before
from benchmarks.big_campaign import build, open_once
from benchmarks.common import OUT
from tests.campaign import postgres

FOLDER = OUT / "streams"


class Cost(NamedTuple):
    seconds: float
    megabytes: float

    def __str__(self):
        return f"{self.seconds:6.1f} s {self.megabytes:6,.0f} MB"


def run(version, *arguments):
    """The time that a command takes, and its peak memory."""
    started = time.perf_counter()
    # GNU time starts it, since a child of this process would inherit its peak.
    command = ["/usr/bin/time", "-f", "%M", *before.command(version), *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True)
    assert not done.returncode, done.stderr
    return Cost(time.perf_counter() - started, int(done.stderr.split()[-1]) / 1000)


def measure(version, built, new_database):
    """On PostgreSQL, the campaign gets there by the `restore` that is measured."""
    folder = FOLDER / version
    campaign, restored, backup = folder / "campaign", folder / "restored", folder / "backup.zip"
    shutil.copytree(built, campaign)
    open_once(campaign, version)
    os.sync()
    costs = {"backup": run(version, "backup", campaign, "--out", backup)}
    database = new_database() if new_database else "sqlite"
    costs["restore"] = run(version, "restore", backup, restored, "--database", database)
    if new_database:
        campaign = restored
        costs["backup"] = run(version, "backup", campaign, "--out", backup)
    costs["export"] = run(version, "export", campaign, "--out", folder / "export")
    print(f"{version}: the backup has {backup.stat().st_size / 1e6:,.0f} MB", flush=True)
    shutil.rmtree(folder)
    return costs


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--readings", type=int, default=800_000)
    parser.add_argument("--kind", choices=["labels", "spans"], default="labels")
    parser.add_argument("--postgresql", action="store_true")
    parser.add_argument("--now-only", action="store_true")
    options = parser.parse_args()
    shutil.rmtree(FOLDER, ignore_errors=True)
    unread = options.readings // 40
    built = build(FOLDER / "built", "before", options.readings, kind=options.kind, unread=unread)
    versions = ["now"] if options.now_only else ["before", "now"]
    cluster = postgres.cluster(postgres.find_programs()) if options.postgresql else nullcontext()
    with cluster as new_database:
        costs = [measure(version, built, new_database) for version in versions]
    shutil.rmtree(FOLDER)
    print(f"{'':8}", *(f"{version:>18}" for version in versions))
    for command in "export", "backup", "restore":
        ratio = costs[0][command].seconds / costs[-1][command].seconds
        faster = "" if options.now_only else f"  {ratio:.1f} times as fast"
        print(f"{command:8}", *(each[command] for each in costs), faster)


if __name__ == "__main__":
    main()
