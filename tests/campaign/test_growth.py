"""The database's work for a whole review is in proportion to the records.

It is counted in SQLite's own instructions, statement by statement, so that no clock is involved. A
query that reads a whole table for each batch shows here long before anyone would feel it.
"""

import re
from collections import Counter
from random import Random

import pytest
from sqlalchemy import event

from benchmarks.organiser_pages import store_readings
from crowdtally.campaign.audits import recall, sample
from crowdtally.campaign.export import export_campaign
from crowdtally.campaign.fitting.refit import refit
from crowdtally.campaign.items.adding import add_items
from crowdtally.campaign.records.sources import list_sources, remove_source
from crowdtally.campaign.results.outcomes import catch_up
from tests.campaign.audit_helpers import CROWD
from tests.campaign.searches import paper, search

pytestmark = pytest.mark.filterwarnings("ignore::crowdtally.errors.CrowdtallyWarning")


def review(campaign, folder, size):
    """Add two searches that overlap a little and remove one, then read, audit and export."""
    for name, start in ("a", 0), ("b", size - size // 20):
        add_items(campaign, search(folder, name, map(paper, range(start, start + size))))
    remove_source(campaign, list_sources(campaign)[0].id)
    store_readings(campaign, Random(0))
    refit(campaign)
    catch_up(campaign)
    sample.start(campaign, 10)
    recall.start(campaign, 0.95)
    export_campaign(campaign, folder / f"export{size}")


def hundreds_of_instructions(campaign, folder, size):
    counts, latest = Counter(), []

    def begin(connection, cursor, statement, *rest):
        latest[:] = [re.sub(r"\(:\w+(, :\w+)*\)", "(…)", statement)]

    with campaign.database.read() as db:
        event.listen(db.engine, "before_cursor_execute", begin)
        db.connection.driver_connection.set_progress_handler(lambda: counts.update(latest), 100)
    review(campaign, folder, size)
    return counts


def test_no_statement_of_a_review_grows_faster_than_the_records(make, tmp_path):
    few, many = (hundreds_of_instructions(make([], **CROWD), tmp_path, n) for n in (200, 800))
    assert few.total() > 1000
    assert {sql: (few[sql], n) for sql, n in many.items() if n > 1.5 * 4 * few[sql] + 50} == {}
