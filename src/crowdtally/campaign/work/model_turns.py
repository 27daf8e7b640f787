"""What follows from a model's turn at an item: its usage, its being at work, and what is left."""

from crowdtally.campaign.folder import Campaign
from crowdtally.campaign.settings import Settings
from crowdtally.campaign.settings_changes import quota
from crowdtally.campaign.work.steps import Usage
from crowdtally.data.items import StoredAnswer
from crowdtally.errors import Refusal
from crowdtally.store import items, leases, workers
from crowdtally.store.database import Transaction
from crowdtally.store.leases import Lease
from crowdtally.store.workers import Standing

MOST_HELD = 32
_ANSWERING_SECONDS, _ASKING_SECONDS = 300, 30
"""How long others wait for a model that has gone silent with an item in hand, and with none."""


def expect_model(standing: Standing, what: str) -> None:
    """Refuse a person something that is only for models."""
    if not standing.is_model:
        raise Refusal("invalid", f"Only a model can {what}.", "A model says so when it joins.")


def keep_busy(campaign: Campaign, db: Transaction, standing: Standing) -> None:
    """Note that a model is at work. Nobody waits for a stranger's until it has passed gold."""
    if not standing.newcomer:
        seconds = _ANSWERING_SECONDS if leases.held_by(db, standing.id) else _ASKING_SECONDS
        workers.change(db, standing.id, busy_until=campaign.clock() + seconds)


def end_turn(
    campaign: Campaign, db: Transaction, standing: Standing, lease: Lease, usage: Usage | None
) -> None:
    """Add what a model has spent on a lease that it has just closed to its totals."""
    keep_busy(campaign, db, standing)
    if usage is None:
        return
    leases.note_usage(db, lease, **usage.model_dump())
    workers.change(
        db,
        standing.id,
        input_tokens=(standing.input_tokens or 0) + usage.input_tokens,
        output_tokens=(standing.output_tokens or 0) + usage.output_tokens,
        cost=standing.cost if usage.cost is None else (standing.cost or 0) + usage.cost,
    )


def spare_people(settings: Settings, db: Transaction, item: int, answer: StoredAnswer) -> None:
    """Lower an item's quota of people, as far as a model's answer to it allows."""
    if settings.excludes(answer):
        items.mark_excluded(db, [item], True)
    items.requote(db, quota(settings), [item])
