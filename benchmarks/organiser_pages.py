"""What each of the organiser's pages costs with 1,000 and with 100,000 simulated citations.

The citations are added from a RIS file, and two simulated screeners have read four fifths of
them. The figure is the server's CPU time for one request: the median of 15, after a first.

    python -m benchmarks.organiser_pages [ITEMS] [POSTGRESQL_URL POSTGRESQL_URL]
"""

import gc
import shutil
import statistics
import sys
import time
from contextlib import nullcontext
from random import Random
from unittest.mock import patch

from sqlalchemy import insert, select, update

from benchmarks.common import OUT
from crowdtally import notices
from crowdtally.campaign.fitting.refit import refit
from crowdtally.campaign.items.adding import add_items
from crowdtally.campaign.people import joining, roster
from crowdtally.campaign.results.outcomes import catch_up
from crowdtally.store import schema, state
from tests.web.sites import organiser, running

FOLDER = OUT / "organiser_pages"
PAGES = [
    "",
    "/settings",
    "/items",
    "/items?page=999999",
    "/items?sort=title",
    "/items?sort=probability",
    "/items?sort=probability&descending=true&answer=Exclude",
    "/items?sort=title&answer=Include&state=decided",
    "/items?state=undecided",
    "/items?search=trial",
    "/items?search=trial&sort=title",
    "/items?search=trial&sort=probability&answer=Include",
    "/items?search=fourth&sort=title",
    "/items?search=tenth&sort=title",
    "/items?search=BÁBEBA",
    "/items/500",
    "/items/500/mark",
    "/upload",
    "/duplicates",
    "/workers",
    "/workers/1",
    "/links",
    "/queue",
    "/results",
    "/audit",
    "/export",
]
_SYLLABLES = [a + b for a in "bdfgklmnprstvz" for b in "aeiou"]
_WORDS = [a + b + c for a in _SYLLABLES for b in _SYLLABLES for c in _SYLLABLES[:8]]


def write_search(path, count, random):
    """Citations in made-up words. Every tenth comes twice.

    Every one has the word `trial`, and some have `fourth` or `tenth`, as often as these say.
    """

    def words(length):
        return " ".join(_WORDS[int(len(_WORDS) * random.random() ** 3)] for _ in range(length))

    with path.open("w") as file:
        for number in range(count):
            fields = {"TY": "JOUR", "TI": f"{words(11)} trial", "AU": f"{words(1).title()}, A."}
            fields |= {"PY": 1990 + number % 35, "T2": words(2), "VL": number % 90, "SP": number}
            shares = " fourth" * (random.random() < 0.25) + " tenth" * (random.random() < 0.1)
            fields |= {"AB": words(180) + shares, "ER": ""}
            record = "".join(f"{tag}  - {value}\n" for tag, value in fields.items())
            file.write(record * (1 + (number % 10 == 0)))


def store_readings(campaign, random):
    """Write the rows that two screeners would leave, far faster than they could."""
    for name in "first", "second":
        joining.join(campaign, {"worker": name}, roster.invite(campaign, "").token)
    question = campaign.settings.task.screening()
    with campaign.database.write() as db:
        ids = db.scalars(select(schema.queue.c.item_id).order_by("item_id")).all()
        read = ids[: len(ids) * 4 // 5]
        leases, readings = [], []
        for position, item in enumerate(read, 1):
            is_relevant = random.random() < 0.08
            for worker in 1, 2:
                says = is_relevant != (random.random() < 0.04)
                whose = {"worker_id": worker, "item_id": item}
                leases.append(whose | {"id": len(leases) + 1})
                answer = {question.question: question.include if says else question.exclude}
                own = {"assignment_id": len(leases), "sitting_id": worker, "position": position}
                readings.append(whose | own | {"answer": answer})
        now = time.time()
        lease = {"role": "regular", "reason": "pair", "detail": "", "price": 0, "state": "done"}
        db.execute(
            insert(schema.assignments).values(leased_at=now, expires_at=now, **lease), leases
        )
        db.execute(insert(schema.readings).values(seconds=20, submitted_at=now), readings)
        is_read = schema.queue.c.item_id <= read[-1]
        db.execute(update(schema.queue).where(is_read).values(taken=2, readings=2, fresh=True))
        db.execute(update(schema.workers).values(readings=len(read)))
        state.revise(db)


def costs(count, url):
    shutil.rmtree(FOLDER, ignore_errors=True)
    random = Random(0)
    with (
        patch("crowdtally.web.app.refitting", nullcontext),
        notices.collecting(quiet=True),
        running(FOLDER, "team-screening", database={"url": url}) as site,
    ):
        write_search(FOLDER / "search.ris", count, random)
        add_items(site.campaign, FOLDER / "search.ris")
        store_readings(site.campaign, random)
        refit(site.campaign)
        catch_up(site.campaign)
        gc.freeze()  # As `serve` does.
        visitor = organiser(site)
        found = {page: cost(visitor, "/organiser" + page, wall=bool(url)) for page in PAGES}
    shutil.rmtree(FOLDER)
    return found


def cost(visitor, path, wall):
    """Milliseconds on the server's threads, or on the clock if PostgreSQL does part of the work."""
    clock = time.perf_counter if wall else lambda: time.process_time() - time.thread_time()
    times = []
    for _ in range(16):
        started = clock()
        visitor.get(path).raise_for_status()
        times.append(clock() - started)
    return 1000 * statistics.median(times[1:])


def main():
    large, *urls = sys.argv[1:] or [100_000]
    few, many = map(costs, (1000, int(large)), urls or ("", ""))
    print(f"{'page':58} {'1,000':>8} {int(large):>8,}  ratio")
    for page in PAGES:
        ratio = many[page] / few[page]
        print(f"{page or '/':58} {few[page]:5.1f} ms {many[page]:5.1f} ms {ratio:6.1f}")


if __name__ == "__main__":
    main()
