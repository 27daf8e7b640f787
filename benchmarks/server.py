"""The server under simulated load, beside the first release.

    python -m benchmarks.server [cpu] [million] [postgres] [ending] [spans]

The load shares the machine with the server, whose CPU time includes that of its fitter.
"""

import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path

import polars as pl

from benchmarks import before, big_campaign
from benchmarks.common import OUT
from benchmarks.delay import delayed
from benchmarks.load import Crowd, answer, cpu_seconds
from crowdtally import aggregate_labels, notices
from crowdtally.campaign.fitting.refit import Refitter
from crowdtally.campaign.folder import open_campaign
from crowdtally.campaign.people import joining
from crowdtally.campaign.results.outcomes import catch_up
from crowdtally.campaign.work import path, readings
from tests.campaign.live import server
from tests.campaign.postgres import cluster, find_programs

FOLDER = OUT / "server"
VERSIONS = "before", "now"
SECONDS = 30


@cache
def built(version, stored, policy, kind, unread):
    folder = FOLDER / f"{version}-{stored}-{policy}-{kind}-{unread}"
    big_campaign.build(folder, version, stored, policy, kind, unread)
    if version == "now" and not stored:
        with open_campaign(folder) as campaign:
            catch_up(campaign)  # As `add` would have.
    return folder


def fresh(version, stored=0, policy="fixed", kind="labels", unread=20_000):
    shutil.rmtree(FOLDER / "served", ignore_errors=True)
    return shutil.copytree(built(version, stored, policy, kind, unread), FOLDER / "served")


@contextmanager
def loaded(folder, version, workers, processes=1, *options):
    with server(folder, processes, *options, program=before.command(version)) as (process, address):
        yield process, Crowd(address, workers)


def for_seconds(seconds):
    end = time.monotonic() + seconds
    return lambda: time.monotonic() > end


def rate(done):
    return (len(done) - 1) / (done[-1][0] - done[0][0])


def longest(done):
    return max(seconds for _, seconds in done)


def query(folder, sql):
    with closing(sqlite3.connect(folder / "campaign.db", timeout=60)) as db:
        return db.execute(sql).fetchall()


def cpu(kind="labels"):
    """The CPU time for one reading, with 2,000 workers and 20,000 items."""
    for policy in "fixed", "adaptive":
        each = {}
        for version in VERSIONS:
            with loaded(fresh(version, 0, policy, kind), version, 2000) as (process, crowd):
                used = cpu_seconds(process.pid)
                done = crowd.work(for_seconds(SECONDS))
                each[version] = 1000 * (cpu_seconds(process.pid) - used) / len(done)
            print(f"{kind}, {policy}, {version}: {each[version]:.2f} ms, {rate(done):.0f} a second")
        print(f"  now / before: {each['now'] / each['before']:.2f}")


def million(stored=1_000_000, kind="labels"):
    """Serving during the first fit of a large campaign, and then a cold refit and a warm one."""
    with loaded(fresh("now", 0, kind=kind), "now", 200) as (_, crowd):
        usual = crowd.work(for_seconds(SECONDS))
    folder = fresh("now", stored, kind=kind)
    with loaded(folder, "now", 200) as (process, crowd):
        during = crowd.work(lambda: query(folder, "SELECT refitted_at FROM campaign")[0][0])
        memory = peak_megabytes(process.pid)
    for name, done in ("a new campaign", usual), (f"{stored:,} stored, during a fit", during):
        print(f"{kind}, {name}: {rate(done):.0f} a second, longest wait {longest(done):.2f} s")
    print(f"  ratios: {rate(during) / rate(usual):.2f} and {longest(during) / longest(usual):.2f}")
    print(f"  the fit ended after {during[-1][0] - during[0][0]:.0f} s; peak MB: {memory}")
    with open_campaign(folder) as campaign:
        Refitter().refit(campaign)  # So that the cold one below finds nothing to load or publish.
        catch_up(campaign)
        refitter, seconds = Refitter(), []
        for _ in range(4):
            read(campaign, 1000)
            started = time.monotonic()
            refitter.refit(campaign)
            catch_up(campaign)
            seconds.append(time.monotonic() - started)
    cold, *warm = seconds
    print(f"  after 1,000 readings: cold {cold:.1f} s, then", *(f"{s:.1f} s" for s in warm))
    print(f"  warm / cold: {max(warm) / cold:.3f} at worst")
    print(f"  the database: {(folder / 'campaign.db').stat().st_size / 1e6:,.0f} MB")


def read(campaign, count, workers=50):
    """Have some new workers make so many readings, with no server."""
    with campaign.database.batch():
        for number in range(workers):
            worker, _ = joining.join(campaign, {})
            path.consent(campaign, worker)
            path.answer_survey(campaign, worker, {})
            for _ in range(count // workers):
                step = path.next_step(campaign, worker)
                shown = {"questions": []} | vars(campaign.settings.task) | vars(step)
                readings.submit(campaign, worker, step.lease, answer(number, shown))


def peak_megabytes(pid):
    """Of a server, and then of its fitter."""
    children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    statuses = (Path(f"/proc/{each}/status").read_text() for each in (pid, *children))
    return [int(status.split("VmHWM:")[1].split()[0]) // 1000 for status in statuses]


def postgres():
    """PostgreSQL with 5 ms added to each round trip, and then with none."""
    runs = [("before", 1, 0.005), ("now", 1, 0.005), ("now", 4, 0.005), ("now", 2, 0)]
    rates = []
    with cluster(find_programs(), durable=True) as new_database:
        for version, processes, delay in runs:
            url, folder = new_database(), FOLDER / "restored"
            shutil.rmtree(folder, ignore_errors=True)
            for words in (
                ["backup", fresh(version), "--out", FOLDER / "served" / "backup.zip"],
                ["restore", FOLDER / "served" / "backup.zip", folder, "--database", url],
            ):
                subprocess.run([*before.command(version), *words], check=True, capture_output=True)
            with delayed(url, delay) as far:
                settings = folder / "campaign.toml"
                settings.write_text(settings.read_text().replace(url, far if delay else url))
                with loaded(folder, version, 60, processes) as (_, crowd):
                    rates.append(rate(crowd.work(for_seconds(SECONDS))))
            print(f"{version}, {processes} processes, {delay} s of delay: {rates[-1]:.1f} a second")
    print(f"  4 processes now / 1 before: {rates[2] / rates[0]:.1f}")


def ending(kind="labels", items=10_000):
    """An adaptive campaign, until 50 workers who wait as they are told have all been sent away."""
    for version in VERSIONS:
        folder = fresh(version, 0, "adaptive", kind, items)
        with loaded(folder, version, 50) as (_, crowd):
            time.sleep(6)
            done = crowd.work(lambda: False)
        first, last = (rate(tenth) for tenth in (done[: len(done) // 10], done[-len(done) // 10 :]))
        ((bought,),) = query(folder, "SELECT sum(readings) FROM queue WHERE kind = 'regular'")
        print(
            f"{kind}, {version}: first tenth {first:.0f} a second, last {last:.0f}, "
            f"ratio {last / first:.2f}; {bought / items:.3f} readings an item",
            f"accuracy {accuracy(folder):.4f}" if kind == "labels" else "",
        )


def accuracy(folder):
    rows = query(
        folder,
        "SELECT name, worker_id, answer ->> 'include', gold IS NOT NULL "
        "FROM readings JOIN items ON items.id = item_id",
    )
    labels = pl.DataFrame(rows, ["item", "worker", "label", "is_gold"], orient="row")
    is_included = pl.col("item").str.slice(1).cast(int) % 4 == 0
    truth = pl.when(is_included).then(pl.lit("Include")).otherwise(pl.lit("Exclude"))
    gold = labels.filter(is_gold=1).select("item", label=truth).unique()
    merged = aggregate_labels(labels.drop("is_gold"), gold=gold).items.join(gold, "item", "anti")
    return merged.select((pl.col("label") == truth).mean()).item()


def spans():
    """The same for a campaign of spans."""
    cpu("spans")
    million(100_000, "spans")
    ending("spans", 1000)


if __name__ == "__main__":
    sys.stdout.reconfigure(line_buffering=True)
    parts = {part.__name__: part for part in (cpu, million, postgres, ending, spans)}
    shutil.rmtree(FOLDER, ignore_errors=True)
    try:
        with notices.collecting(quiet=True):
            for name in sys.argv[1:] or parts:
                parts[name]()
    finally:
        shutil.rmtree(FOLDER, ignore_errors=True)
