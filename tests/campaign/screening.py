"""Settings and answers for tests of screening."""

from sqlalchemy import insert, select

from crowdtally.campaign.work.policies import Reader, work_for
from crowdtally.store import state
from crowdtally.store.schema import items
from crowdtally.store.schema.records import FIELDS, records, sources
from tests.campaign.helpers import SCREENING

REASONS = ["Wrong people", "No trial"]
WITH_MAYBE = [SCREENING[0] | {"maybe": "Maybe", "reasons": REASONS}]
MAYBE = {"answers": {"include": "Maybe"}}


def give_records(campaign, details, shown=True):
    """Store a record for each item that `details` names, with those of its fields."""
    with campaign.database.write() as db:
        source = {"name": "PubMed", "kind": "database", "file_name": "a.ris", "added_at": 0}
        source_id = db.scalar(insert(sources).returning(sources.c.id), source | {"complete": True})
        ids = dict(db.execute(select(items.c.name, items.c.id)).all())
        blank = dict.fromkeys(FIELDS, "") | {"source_id": source_id, "shown": shown}
        rows = [blank | {"name": n, "item_id": ids[n]} | own for n, own in details.items()]
        db.execute(insert(records), rows)


def steps_to_pick(campaign, worker):
    """How many instructions SQLite runs to find a worker's next item."""
    steps = []
    with campaign.database.read() as db:
        current, driver = state.get(db), db.connection.driver_connection
        driver.set_progress_handler(lambda: steps.append(1), 1)
        assert work_for(campaign, db, Reader(worker.id, ""), current).item
        driver.set_progress_handler(None, 1)
    return len(steps)
