"""Taking turns to change which items and studies there are.

An add is planned from one view of the campaign and stored in many transactions. No other add, join
or removal may come in between, in any process. Workers never wait for this lock.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from crowdtally.campaign.folder import Campaign
from crowdtally.campaign.items.images import remove_images
from crowdtally.campaign.results.outcomes import catch_up
from crowdtally.data.items import IMAGE_FOLDER
from crowdtally.errors import Refusal
from crowdtally.store import locks, sources

_PATIENCE_SECONDS, _POLL_SECONDS = 3, 0.2


@contextmanager
def long_turn(campaign: Campaign) -> Iterator[None]:
    """Wait for the turn, and clear away what any add that was cut short has left."""
    while True:
        with turn_if_free(campaign, _POLL_SECONDS) as is_held:
            if is_held:
                yield
                return
        time.sleep(_POLL_SECONDS)


@contextmanager
def short_turn(campaign: Campaign) -> Iterator[None]:
    """The same for somebody at a page, who is told rather than kept waiting."""
    with turn_if_free(campaign, _PATIENCE_SECONDS) as is_held:
        if not is_held:
            problem = "Files are being added or removed just now, so nothing was changed."
            raise Refusal("wrong_stage", problem, "Try again when that is done.")
        yield


@contextmanager
def turn_if_free(campaign: Campaign, seconds: float = 0) -> Iterator[bool]:
    """Wait so long for the turn, and yield whether the block has it. If so, it has swept."""
    with (
        locks.trying(campaign.folder / locks.ADDING, seconds) as is_free_here,
        campaign.database.trying("adding") if is_free_here else nullcontext(False) as is_held,
    ):
        if is_held:
            sweep(campaign)
        yield is_held


def is_taken(campaign: Campaign) -> bool:
    """Whether somebody on this machine has the turn just now."""
    return locks.is_held(campaign.folder / locks.ADDING)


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
