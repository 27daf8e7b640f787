"""A screening at one moment, so that its diagram, its methods and its files agree."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal, NamedTuple

from crowdtally.campaign.audits.findings import Findings, findings
from crowdtally.campaign.folder import Campaign
from crowdtally.campaign.results.outcomes import catch_up
from crowdtally.campaign.settings import Settings
from crowdtally.errors import Refusal
from crowdtally.store import flow
from crowdtally.store.database import Transaction
from crowdtally.task import Screening

Decision = Literal["included", "excluded", "undecided", "unread"]


class Snapshot(NamedTuple):
    """An open view of the database, with the settings and the audit's findings of that moment."""

    db: Transaction
    settings: Settings
    screening: Screening
    findings: Findings

    def decision(self, answer: str, settled_by: str, *, is_read: bool = True) -> Decision:
        """What became of an item. Once recall is certified, one that nobody read awaits nothing."""
        if settled_by:
            return "included" if answer == self.screening.include else "excluded"
        return "undecided" if is_read or self.findings.certified_recall is None else "unread"


def screens_citations(campaign: Campaign) -> bool:
    """Whether this campaign includes or excludes texts, and so has records to report."""
    with campaign.database.read() as db:
        return campaign.settings.task.screening() is not None and not flow.has_pictures(db)


@contextmanager
def snapshot_of(campaign: Campaign) -> Iterator[Snapshot]:
    """View a screening with its outcomes up to date. Workers carry on meanwhile."""
    settings = campaign.settings
    if (screening := settings.task.screening()) is None:
        raise Refusal("not_found", "This campaign does not screen citations.")
    while True:
        catch_up(campaign)
        found = findings(campaign)
        with campaign.database.read() as db:
            if flow.outcomes_cover_items(db):  # Or an upload or a join has just landed.
                yield Snapshot(db, settings, screening, found)
                return
