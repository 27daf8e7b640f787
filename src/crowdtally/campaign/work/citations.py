"""The authors, journal, year and DOI that are shown with an item."""

from statistics import fmean

from crowdtally.campaign.settings import Settings
from crowdtally.campaign.work.steps import Citation
from crowdtally.store import citations
from crowdtally.store.database import Transaction

_WIDEST_GAP = 0.25
"""A detail is withheld if the shares of gold and of ordinary items that have it differ by more."""


def citation_of(db: Transaction, item: int) -> Citation | None:
    """All that is known of an item's citation, which is for the organiser."""
    details = citations.details(db, item)
    return Citation(**details) if details else None


def citation_for_worker(settings: Settings, db: Transaction, item: int) -> Citation | None:
    """As much of it as cannot tell hidden gold from ordinary items.

    Gold often comes from another file than the search does, and has fewer details, or more.
    """
    details = citations.details(db, item)
    if details and settings.gold.share and (gold := citations.presence(db, "gold")):
        alike = _alike(gold, citations.presence(db, "regular"))
        details = {name: text for name, text in details.items() if name in alike}
    return Citation(**details) if details else None


def _alike(gold: list[list[bool]], ordinary: list[list[bool]]) -> set[str]:
    if not (ordinary and all(map(any, gold))):  # Gold with no details at all would stand out.
        return set()
    columns = zip(
        citations.DETAILS, zip(*gold, strict=True), zip(*ordinary, strict=True), strict=True
    )
    return {name for name, one, other in columns if abs(fmean(one) - fmean(other)) <= _WIDEST_GAP}
