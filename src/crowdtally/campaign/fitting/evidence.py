"""Reading a campaign's evidence, and fitting its task's model to it."""

import threading
from collections.abc import Mapping

import polars as pl

from crowdtally.campaign.settings import Settings
from crowdtally.data.groups import model_names
from crowdtally.formats.output import text_table
from crowdtally.store import collected, items, listings, models, suggestions
from crowdtally.store.database import Row, Transaction
from crowdtally.task import Evidence

FITTING = threading.Lock()
"""Held by a server's thread while it fits: compiled kernels may not run from two at once."""


def load_evidence(db: Transaction, settings: Settings, *, unread: bool = False) -> Evidence:
    """Read the readings, with their items and workers.

    Args:
        unread: Also keep the ordinary items that nobody has read.
    """
    found = dict(items.every(db, known_only=not unread))
    roster = listings.roster(db)
    names = {number: name for number, name, *_ in roster}
    readings = [(found[i].name, names[w], answer) for i, w, answer in listings.all_answers(db)]
    readers = {worker for _, worker, _ in readings}
    drawn = suggestions.of_readings(db)
    return Evidence(
        items={item.name: item for item in found.values()},
        groups=groups_of(db, settings, {names[w.id]: w for w in roster if names[w.id] in readers}),
        readings=readings,
        price=float(settings.usual_price),
        miss_cost=settings.miss_cost,
        suggestions={(found[i].name, names[w]): each for i, w, each in drawn if i in found},
    )


def load_groups(db: Transaction, settings: Settings) -> pl.DataFrame:
    """The `groups` of the evidence, without the rest of it."""
    readers = collected.readers(db)
    return groups_of(db, settings, {w.name: w for w in listings.roster(db) if w.id in readers})


def groups_of(db: Transaction, settings: Settings, readers: Mapping[str, Row]) -> pl.DataFrame:
    """The last two columns are there only if they are needed to tell models from people."""
    grouped = [(name, worker.group) for name, worker in readers.items() if worker.group]
    plain = text_table(("worker", "group"), grouped)
    if not (model_names(plain) or any(worker.model for worker in readers.values())):
        return plain
    costs = models.mean_costs(db)
    rows = [
        (
            name,
            w.group,
            w.model,
            f"{round(costs.get(w.id, settings.price(w.group)), 9).normalize():f}",
        )
        for name, w in readers.items()
    ]
    return text_table(("worker", "group", "model", "price"), rows)
