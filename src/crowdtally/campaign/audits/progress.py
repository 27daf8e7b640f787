"""Where each audit stands. That is stored, and worked out again only after a change."""

from typing import NamedTuple

from crowdtally.campaign.audits import recall, sample
from crowdtally.campaign.folder import Campaign
from crowdtally.campaign.results.outcomes import catch_up, catch_up_briefly
from crowdtally.store import audits, outcomes
from crowdtally.store.audits import TRUSTED, Job, StoredAudit

JOBS: tuple[Job, ...] = ("sample", "recall")

_WEIGH = {"sample": sample.weigh, "recall": recall.weigh}


class Scope(NamedTuple):
    """What an audit would start from: the live `items`, and some counts among them.

    Attributes:
        merged: Those with an answer from readers, of which so many are `provisional`.
        trusted: Those with an answer that an audit takes as right.
        agreed: Those that both readers included.
    """

    items: int
    merged: int
    provisional: int
    trusted: int
    agreed: int


def scope(campaign: Campaign) -> Scope:
    """What an audit would start from today."""
    catch_up_briefly(campaign)
    with campaign.database.read() as db:
        counts = outcomes.counts(db)
    screening = campaign.settings.task.screening()
    agreed = ("readers", screening and screening.include)
    merged = [each for each in counts if each.answer and each.settled_by not in TRUSTED]
    return Scope(
        items=sum(each.items for each in counts),
        merged=sum(each.items for each in merged),
        provisional=sum(each.items for each in merged if not each.settled_by),
        trusted=sum(each.items for each in counts if each.settled_by in TRUSTED),
        agreed=sum(each.items for each in merged if (each.settled_by, each.answer) == agreed),
    )


def current(campaign: Campaign, job: Job) -> StoredAudit | None:
    """The audit of this job that has not ended, if there is one, with its progress up to date."""
    while True:
        catch_up_briefly(campaign)
        with campaign.database.read() as db:
            audit = audits.current(db, job)
        if audit is None or not (audit.items_changed or audit.answers_changed):
            return audit
        _weigh(campaign, audit)


def earlier(campaign: Campaign, job: Job) -> list[StoredAudit]:
    """The audits of this job that have ended, finished or not."""
    with campaign.database.read() as db:
        return audits.ended(db, job)


def is_finished(audit: StoredAudit) -> bool:
    """Whether the whole sample has been checked, or the screening has passed its test."""
    return audit.passed == audit.handed and audit.progress.get("done", True)


def end(campaign: Campaign, job: Job, audit_id: int) -> None:
    """Make way for a new audit. This one's answers stay, and the methods will tell of it."""
    current(campaign, job)
    with campaign.database.write() as db:
        if (audit := audits.current(db, job)) and audit.id == audit_id:
            audits.change(db, audit.id, ended_at=campaign.clock())


def _weigh(campaign: Campaign, audit: StoredAudit) -> None:
    """Work outside the write, to hold nobody up. A change meanwhile makes the work void."""
    if audit.items_changed:
        catch_up(campaign)  # More may be on their way.
    with campaign.database.read() as db:
        if audits.current(db, audit.job) != audit:
            return
        progress, batch = _WEIGH[audit.job](campaign, db, audit)
    with campaign.database.write() as db:
        if audits.current(db, audit.job) == audit:
            audits.change(
                db, audit.id, progress=progress, items_changed=False, answers_changed=False
            )
            if batch is not None and (audit.passed == audit.handed or not batch):
                audits.hand_out(db, audit, batch)
