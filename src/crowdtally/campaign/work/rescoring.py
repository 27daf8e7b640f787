"""Scoring workers again, after the organiser has changed an item's known answer."""

from typing import NamedTuple

from crowdtally.campaign.settings import Settings
from crowdtally.campaign.work import newcomers
from crowdtally.data.items import Item
from crowdtally.store import scores, workers
from crowdtally.store.database import Transaction


class Rescored(NamedTuple):
    """How many workers' `scores` changed, and how many of them are `unblocked` by that."""

    scores: int
    unblocked: int


def rescore(settings: Settings, db: Transaction, item_id: int, item: Item) -> Rescored:
    """Score an item's readings by its answer as it stands. Without one, they have no score."""
    changed = []
    for reading in scores.of_item(db, item_id):
        gold = item.gold
        score = None if gold is None else settings.task.grade(item, reading.answer, gold).score
        if score != reading.score:
            scores.change(db, reading.assignment_id, score)
            changed.append(reading.worker_id)
    return Rescored(len(changed), sum(_review(settings, db, worker) for worker in changed))


def _review(settings: Settings, db: Transaction, worker: int) -> bool:
    """Bring a worker's standing in line with their scores, and say whether that unblocked them.

    Nobody is blocked here, since they had no warning. Their next failure would do it.
    """
    rules, standing = settings.gold, workers.standing(db, worker)
    assert standing is not None
    strikes = 0
    for reading in scores.on_gold(db, worker):
        passed = reading.score >= rules.block_below
        strikes = 0 if passed or reading.position <= standing.pardoned_readings else strikes + 1
    workers.change(db, worker, strikes=strikes)
    if standing.newcomer and newcomers.has_passed_gold(settings, db, worker):
        newcomers.trust(db, worker)
    is_cleared = standing.blocked_by == "gold" and strikes < rules.block_after
    if is_cleared:
        workers.change(db, worker, blocked=False, blocked_by=None)
    return is_cleared
