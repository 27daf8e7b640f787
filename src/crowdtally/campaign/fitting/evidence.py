"""Reading a campaign's evidence, and fitting its task's model to it."""

import threading

from crowdtally.campaign.settings import Settings
from crowdtally.formats.output import text_table
from crowdtally.store import items, listings
from crowdtally.store.database import Transaction
from crowdtally.task import Evidence

FITTING = threading.Lock()
"""Held by a server's thread while it fits: compiled kernels may not run from two at once."""


def load_evidence(
    db: Transaction, settings: Settings, *, unread: bool = False, numbered: bool = False
) -> Evidence:
    """Read the readings, with their items and workers.

    Args:
        unread: Also keep the ordinary items that nobody has read.
        numbered: Name items and workers by their database ids, so that nothing made from the
            evidence says who anybody is.
    """
    found = {
        number: item._replace(name=str(number)) if numbered else item
        for number, item in items.every(db, known_only=not unread)
    }
    roster = listings.roster(db)
    names = {number: str(number) if numbered else name for number, name, *_ in roster}
    readings = [(found[i].name, names[w], answer) for i, w, answer in listings.all_answers(db)]
    readers = {worker for _, worker, _ in readings}
    groups = [(names[n], group) for n, _, group, _ in roster if group and names[n] in readers]
    return Evidence(
        items={item.name: item for item in found.values()},
        groups=text_table(("worker", "group"), groups),
        readings=readings,
        price=float(settings.usual_price),
        miss_cost=settings.miss_cost,
    )
