"""Taking turns to change which items and studies there are.

An add is planned from one view of the campaign and stored in many transactions. No other add, join
or removal may come in between, in any process. Workers never wait for this lock.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from crowdtally.campaign.folder import Campaign
from crowdtally.campaign.items.images import remove_images
from crowdtally.campaign.results.outcomes import catch_up
from crowdtally.data.items import IMAGE_FOLDER
from crowdtally.errors import Refusal
from crowdtally.store import locks, sources

_PATIENCE_SECONDS = 3


@contextmanager
def long_turn(campaign: Campaign) -> Iterator[None]:
    """Wait for the turn, and clear away what any add that was cut short has left."""
    with locks.holding(campaign.folder / locks.ADDING):
        sweep(campaign)
        yield


@contextmanager
def short_turn(campaign: Campaign) -> Iterator[None]:
    """The same for somebody at a page, who is told rather than kept waiting."""
    with locks.trying(campaign.folder / locks.ADDING, _PATIENCE_SECONDS) as is_held:
        if not is_held:
            problem = "Files are being added or removed just now, so nothing was changed."
            raise Refusal("wrong_stage", problem, "Try again when that is done.")
        sweep(campaign)
        yield


def sweep(campaign: Campaign) -> None:
    """Delete all that belongs to incomplete sources. The caller has the turn."""
    with campaign.database.read() as db:
        if not sources.any_incomplete(db):
            return
        images = sources.images_to_sweep(db)
    catch_up(campaign)  # A removed source's items must first leave the totals.
    has_more = True
    while has_more:
        with campaign.database.background_write() as db:
            has_more = sources.sweep(db)
    remove_images(images, campaign.folder / IMAGE_FOLDER)
