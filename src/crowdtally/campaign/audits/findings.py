"""What a campaign's audits allow a paper to say."""

import time
from typing import Literal, NamedTuple

from crowdtally import __version__
from crowdtally.campaign.audits import checks, progress, recall
from crowdtally.campaign.folder import Campaign
from crowdtally.campaign.results.outcomes import catch_up
from crowdtally.reports.page import render
from crowdtally.store.audits import Job, StoredAudit
from crowdtally.task import Task

Verdict = Literal["unfinished", "certified", "outgrown", "void"]
"""A screening is `outgrown` if it passed its test, but items have been added that are unread. It is
`void` if the campaign's question has changed."""


class Findings(NamedTuple):
    """What the audits add to a screening's report.

    Attributes:
        certified_recall: None unless a certificate covers all of today's items.
        methods: Sentences that continue the screening's methods paragraph, in its words.
    """

    certified_recall: float | None
    methods: str


def findings(campaign: Campaign) -> Findings:
    """The certified recall, if there is one, and sentences for a paper, if there are any."""
    catch_up(campaign)
    sample, screening = checks.standing(campaign, "sample"), checks.standing(campaign, "recall")
    said = [
        methods(campaign, "sample", sample, in_review=True),
        methods(campaign, "recall", screening, in_review=True),
    ]
    certified = None
    if screening and verdict(campaign.settings.task, screening) == "certified":
        certified = screening.plan["target"]
    return Findings(certified, " ".join(filter(None, said)))


def verdict(task: Task, audit: StoredAudit) -> Verdict:
    """What can be said of a screening."""
    if not recall.is_same_question(task, audit):
        return "void"
    if not progress.is_finished(audit):
        return "unfinished"
    return "outgrown" if audit.progress["added"] else "certified"


def methods(
    campaign: Campaign, job: Job, audit: StoredAudit | None, *, in_review: bool = False
) -> str:
    """Sentences on the current audit of a job, and on every earlier one.

    Args:
        in_review: Continue a screening's methods, which have introduced the tool, the records,
            the reviewers and the review lead. Otherwise the sentences stand alone.
    """
    task, earlier = campaign.settings.task, progress.earlier(campaign, job)
    text = render(
        f"campaign/audits/{job}.txt",
        audit=audit,
        finished=audit and progress.is_finished(audit),
        verdict=verdict(task, audit) if audit and job == "recall" else None,
        day=audit and time.strftime("%Y-%m-%d", time.gmtime(audit.started_at)),
        earlier=len(earlier),
        given_up=sum(not progress.is_finished(each) for each in earlier),
        version=__version__,
        in_review=in_review,
        screening=task.screening(),
        item="record" if in_review else "item",
        we="The review lead" if in_review else "We",
    )
    return " ".join(text.split())
