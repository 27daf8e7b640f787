"""The study that the Prolific guide's examples run against, on the stand-in."""

from contextlib import closing, contextmanager

import pytest

from crowdtally.campaign.folder import open_campaign
from tests.campaign.helpers import Clock, reopened
from tests.campaign.prolific_helpers import RECRUITING, serving, take_part


@contextmanager
def under_way(folder):
    """Two participants have finished a sitting in this campaign, and one has given up."""
    settings = {"recruiting": RECRUITING, "quiz": {}, "survey": {"enabled": False}}
    with pytest.MonkeyPatch.context() as patch, serving(patch) as fake:
        with closing(open_campaign(folder)) as new, closing(reopened(new, **settings)) as campaign:
            campaign.clock = Clock()
            take_part(campaign, fake, "p1")
            take_part(campaign, fake, "p2")
            take_part(campaign, fake, "p3", limit=0, status="RETURNED")
        yield
