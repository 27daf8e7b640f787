"""Judging an item again as soon as it is read, by the last fit, so that nobody waits for the next.

It stays `fresh`, so it is not settled until a refit agrees.
"""

from crowdtally.campaign.folder import Campaign
from crowdtally.store import leases, picks, snapshot
from crowdtally.store.database import Transaction


def weigh_again(campaign: Campaign, db: Transaction, item: int) -> None:
    """Offer an item that has had its quota, if its readings leave it in doubt.

    One that a model has had waits for the refit, since only a fit can weigh models against people.
    """
    if (matcher := campaign.matcher) is None:
        return
    place = picks.place(db, item)
    if place.role == "regular" and place.wanted <= place.taken < campaign.settings.max_readings:
        readings = leases.peoples_answers(db, item)
        if len(readings) == place.turns:  # Nor does anybody hold it.
            snapshot.offer(db, item, matcher.priorities(readings))
