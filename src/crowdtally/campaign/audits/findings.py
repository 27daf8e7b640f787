"""What a campaign's audits allow a paper to say."""

from typing import NamedTuple

from crowdtally.campaign.folder import Campaign


class Findings(NamedTuple):
    """`certified_recall` is None unless a certificate covers all of today's items."""

    certified_recall: float | None
    methods: str


def findings(campaign: Campaign) -> Findings:
    """The certified recall, if there is one, and sentences for a paper, if there are any."""
    return Findings(None, "")
