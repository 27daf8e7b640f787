"""Putting the likeliest items first, as part of each refit.

Only items that nobody has begun are ranked. If a first reading could move an item, its place in the
order would tell the second reader what the first had said.
"""

import numpy as np

from crowdtally.campaign.folder import Campaign
from crowdtally.maths.arrays import Floats
from crowdtally.store import chances, state
from crowdtally.task import Evidence, Ranker

HEAD = 2000
"""Only so many items are put in order, far more than are read between two refits. The rest follow
at random, so that a refit changes few rows however many items there are."""
_DIGITS = 4
_READ_BATCH = 2000
_WRITE_BATCH = 500


class Ranking:
    """Keeps a task's ranker between refits, so that each item's text is read only once."""

    def __init__(self) -> None:
        self._ranker: Ranker | None = None
        self._made_for: object = None
        self._fingerprints: dict[int, float] = {}

    def study(self, campaign: Campaign) -> None:
        """Give the ranker the unbegun items that it has not seen. Only the first time is slow."""
        settings = campaign.settings
        if not settings.likeliest_first:
            self._ranker = self._made_for = None
            return
        with campaign.database.read() as db:
            purpose = (settings.task.screening(), settings.keywords, state.get(db).samples)
            unbegun = chances.fingerprints(db)
        has_reused_id = any(self._fingerprints.get(i, own) != own for i, own in unbegun.items())
        if purpose != self._made_for or has_reused_id:
            self._ranker, self._made_for = settings.task.ranker(settings.keywords), purpose
            self._fingerprints = {}
        assert self._ranker is not None  # The settings allow this order only for a screening.
        self._fingerprints |= unbegun
        new = [item for item in unbegun if str(item) not in self._ranker]
        for start in range(0, len(new), _READ_BATCH):
            with campaign.database.read() as db:
                batch = chances.texts(db, new[start : start + _READ_BATCH])
            self._ranker.add(batch)

    def publish(self, campaign: Campaign, evidence: Evidence) -> None:
        """Rank the items by this numbered evidence, and store the chances that have changed."""
        if (ranker := self._ranker) is None:
            return
        ranker.add([item for name, item in evidence.items.items() if name not in ranker])
        with campaign.database.read() as db:
            old = {item: was for item, was in chances.of_unbegun(db).items() if str(item) in ranker}
        new = _of_head(ranker.chances(evidence, [str(item) for item in old])).tolist()
        changed = [(item, now) for item, now in zip(old, new, strict=True) if now != old[item]]
        for start in range(0, len(changed), _WRITE_BATCH):
            with campaign.database.background_write("results") as db:
                chances.publish(db, dict(changed[start : start + _WRITE_BATCH]))


def _of_head(found: Floats) -> Floats:
    """Keep the highest chances, and put 0 for the rest."""
    head = np.argsort(-found, kind="stable")[:HEAD]
    kept = np.zeros(len(found))
    kept[head] = found[head].round(_DIGITS)
    return kept
