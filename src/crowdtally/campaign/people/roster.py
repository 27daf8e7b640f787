"""How the organiser invites workers, what they can see of them, and what they can do about them."""

import secrets

from crowdtally.campaign.folder import Campaign
from crowdtally.campaign.people.joining import ERASED_PREFIX, end_sitting, new_token
from crowdtally.errors import Refusal
from crowdtally.store import listings, state, workers
from crowdtally.store.database import Row, Transaction
from crowdtally.store.listings import Page
from crowdtally.store.workers import Standing


def invite(campaign: Campaign, group: str) -> Row:
    """Make an invitation that any number of workers can use to join a group."""
    if group and group not in campaign.settings.groups:
        raise Refusal(
            "invalid", f"There is no group {group!r}.", "Add it to `groups` in campaign.toml."
        )
    token = secrets.token_urlsafe(16)
    group = group or campaign.settings.recruiting.group
    with campaign.database.write() as db:
        return state.add_invitation(db, token=token, group_name=group, created_at=campaign.clock())


def invitations(campaign: Campaign) -> list[Row]:
    """Every invitation, oldest first."""
    with campaign.database.read() as db:
        return state.list_invitations(db)


def revoke(campaign: Campaign, token: str) -> None:
    """Stop an invitation. Those who have used it carry on."""
    with campaign.database.write() as db:
        state.revoke_invitation(db, token)


def list_workers(campaign: Campaign, search: str = "", page: int = 1) -> Page:
    """The workers whose name or group contains `search`."""
    with campaign.database.read() as db:
        return listings.page_of_workers(db, search, page)


def worker_detail(campaign: Campaign, worker: int, page: int = 1) -> tuple[Row, Page]:
    """One worker, and a page of their readings."""
    with campaign.database.read() as db:
        _find(db, worker)
        return listings.one_worker(db, worker), listings.page_of_readings(db, worker, page)


def block(campaign: Campaign, worker: int) -> None:
    """Give a worker no more work. What they have done is kept and paid."""
    with campaign.database.write() as db:
        standing = _find(db, worker)
        workers.change(db, worker, blocked=True, blocked_by="organiser")
        if standing.ending is None:
            end_sitting(campaign, db, standing, "blocked")


def unblock(campaign: Campaign, worker: int) -> None:
    """Let a worker carry on, with no failed gold counted against them."""
    with campaign.database.write() as db:
        done = _find(db, worker).readings
        workers.change(
            db, worker, blocked=False, blocked_by=None, strikes=0, pardoned_readings=done
        )


def reset_link(campaign: Campaign, worker: int) -> str:
    """Return a new resume token for a worker. The old one stops working."""
    token, token_hash = new_token()
    with campaign.database.write() as db:
        if _find(db, worker).erased:
            raise Refusal("invalid", "This worker has been erased.")
        workers.change(db, worker, token_hash=token_hash)
    return token


def erase(campaign: Campaign, worker: int) -> None:
    """Erase a worker's id, survey and resume link. Their readings and pay stay, nameless."""
    with campaign.database.write() as db:
        standing = _find(db, worker)
        if standing.ending is None:
            end_sitting(campaign, db, standing, "stopped")
        workers.erase(db, worker, f"{ERASED_PREFIX}{worker}")
    campaign.database.scrub()


def _find(db: Transaction, worker: int) -> Standing:
    standing = workers.standing(db, worker)
    if standing is None:
        raise Refusal("not_found", "There is no such worker.")
    return standing
