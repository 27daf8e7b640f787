"""What an audit in the organiser's pages costs with 1,000 and with 100,000 simulated items.

Two simulated screeners have read four fifths of them. The figure is the server's CPU time: for a
page the median of 15 requests, for an answer the median of 49, and for the rest one request.

    python -m benchmarks.audit_pages [ITEMS]
"""

import gc
import shutil
import statistics
import sys
import time
from contextlib import nullcontext
from random import Random
from unittest.mock import patch

from benchmarks.common import OUT
from benchmarks.organiser_pages import cost, store_readings
from crowdtally.campaign.audits import checks, sample
from crowdtally.campaign.results.outcomes import catch_up
from crowdtally.campaign.settings_changes import quota
from crowdtally.data.items import Item
from crowdtally.store import items
from tests.web.sites import organiser, running

FOLDER = OUT / "audit_pages"
AUDIT = "/organiser/audit"


def posting(visitor, path, **fields):
    """Milliseconds on the server's threads, for a form and the page that follows it."""
    started = time.process_time() - time.thread_time()
    visitor.send_form(AUDIT + path, **fields).raise_for_status()
    return 1000 * (time.process_time() - time.thread_time() - started)


def answering(visitor, campaign, job, count):
    audit = checks.standing(campaign, job)
    positions = range(audit.passed + 1, audit.passed + count + 1)
    return [
        posting(visitor, f"/{job}/{audit.id}/{n}", **{"answer-0": "Exclude"}) for n in positions
    ]


def costs(count):
    shutil.rmtree(FOLDER, ignore_errors=True)
    with (
        patch("crowdtally.web.app.refitting", nullcontext),
        running(FOLDER, "team-screening") as site,
    ):
        campaign = site.campaign
        new = [Item(f"study-{n}", f"Title {n}", "Abstract " * 20) for n in range(count)]
        with campaign.database.write() as db:
            items.remove_all(db)
            items.add(db, new, quota(campaign.settings), campaign.random)
        store_readings(campaign, Random(0))
        catch_up(campaign)
        sample.audit_type(campaign.settings.task)  # Its imports are paid for once.
        gc.freeze()  # As `serve` does.
        visitor = organiser(site)
        found = {"drawing a sample": posting(visitor, "/sample", size=150)}
        *usual, found["every tenth answer in it"] = answering(visitor, campaign, "sample", 50)
        found["an answer in it"] = statistics.median(usual)
        found["starting a screening"] = posting(visitor, "/recall", target=0.95, trust_pairs="on")
        *usual, found["the last of a batch"] = answering(visitor, campaign, "recall", 50)
        found["an answer in a batch"] = statistics.median(usual)
        for page in ("", "/sample", "/sample/next", "/recall", "/recall/next"):
            found[AUDIT + page] = cost(visitor, AUDIT + page, wall=False)
    shutil.rmtree(FOLDER)
    return found


def main():
    large = int(sys.argv[1]) if sys.argv[1:] else 100_000
    few, many = costs(1000), costs(large)
    print(f"{'request':32} {'1,000':>10} {large:>10,}  ratio")
    for name in few:
        print(f"{name:32} {few[name]:7.1f} ms {many[name]:7.1f} ms {many[name] / few[name]:6.1f}")


if __name__ == "__main__":
    main()
