"""How the organiser invites workers, what they can see of them, and what they can do about them."""

import secrets
from hashlib import sha256
from typing import NamedTuple

from crowdtally.campaign.folder import Campaign
from crowdtally.campaign.people.joining import ERASED_PREFIX, end_sitting, new_token
from crowdtally.campaign.report import discard_report
from crowdtally.campaign.settings_changes import quota
from crowdtally.campaign.work import newcomers
from crowdtally.errors import Refusal
from crowdtally.store import items, leases, listings, snapshot, state, workers
from crowdtally.store.database import Row, Transaction
from crowdtally.store.listings import Page, Selection, WorkerOrder
from crowdtally.store.workers import Standing


class Batch(NamedTuple):
    """The workers whom the organiser was shown. Flags come and go, so `fingerprint` says who."""

    selection: Selection
    fingerprint: str


def invite(campaign: Campaign, group: str) -> Row:
    """Make an invitation that any number of workers can use to join a group."""
    if group and group not in campaign.settings.groups:
        raise Refusal("invalid", f"There is no group {group!r}.", "Add it under Set up first.")
    token = secrets.token_urlsafe(16)
    group = group or campaign.settings.recruiting.group
    with campaign.database.write() as db:
        return state.add_invitation(db, token=token, group_name=group, created_at=campaign.clock())


def models_token(campaign: Campaign) -> str:
    """The invitation in the models' link. Once it has been revoked, there is a new one."""
    with campaign.database.write() as db:
        if (token := state.models_token(db)) is None:
            token, now = secrets.token_urlsafe(16), campaign.clock()
            state.add_invitation(db, token=token, group_name="", created_at=now, for_models=True)
        return token


def invitations(campaign: Campaign) -> list[Row]:
    """Every invitation, oldest first."""
    with campaign.database.read() as db:
        return state.list_invitations(db)


def revoke(campaign: Campaign, token: str) -> None:
    """Stop an invitation. Those who have used it carry on."""
    with campaign.database.write() as db:
        state.revoke_invitation(db, token)


def list_workers(
    campaign: Campaign,
    selection: Selection | str = "",
    order: WorkerOrder = "joined_at",
    *,
    descending: bool = False,
    page: int = 1,
) -> Page:
    """A page of the workers in a selection, or whose name or group contains some text."""
    if isinstance(selection, str):
        selection = Selection(search=selection)
    with campaign.database.read() as db:
        return listings.page_of_workers(db, selection, order, descending, page)


def batch_of(campaign: Campaign, selection: Selection) -> Batch:
    """Pin a selection down to the workers who are in it now."""
    with campaign.database.read() as db:
        selected = listings.selected_workers(db, selection)
    return Batch(selection._replace(last=max(selected, default=0)), _fingerprint(selected))


def worker_detail(campaign: Campaign, worker: int, page: int = 1) -> tuple[Row, Page]:
    """One worker, and a page of their readings."""
    with campaign.database.read() as db:
        _find(db, worker)
        return listings.one_worker(db, worker), listings.page_of_readings(db, worker, page)


def model_detail(campaign: Campaign, worker: int) -> tuple[str | None, list[Row]]:
    """A model's prompt, and its latest skips."""
    with campaign.database.read() as db:
        return listings.prompt_of(db, worker), listings.latest_skips(db, worker)


def block(campaign: Campaign, worker: int, *, set_aside: bool = False) -> None:
    """Give a worker no more work. What they have done is kept and paid.

    Args:
        set_aside: Also leave their readings out of all results, and have others read those items.
    """
    with campaign.database.write() as db:
        _block(campaign, db, _find(db, worker), set_aside)


def block_all(campaign: Campaign, batch: Batch, *, set_aside: bool = False) -> int:
    """Block every worker in a batch, or none of them, and return how many that is."""
    with campaign.database.write() as db:
        selected = listings.selected_workers(db, batch.selection)
        if _fingerprint(selected) != batch.fingerprint:
            raise Refusal(
                "already_answered",
                "This list has changed since you opened it, so nobody was blocked.",
                "Go back, reload it, and look again.",
            )
        for worker in selected:
            _block(campaign, db, _find(db, worker), set_aside)
    return len(selected)


def unblock(campaign: Campaign, worker: int) -> None:
    """Let a worker carry on, with their readings counted and no failed gold held against them."""
    with campaign.database.write() as db:
        standing = _find(db, worker)
        _set_aside(campaign, db, standing, False)
        pardon = {"strikes": 0, "pardoned_readings": standing.readings}
        workers.change(db, worker, blocked=False, blocked_by=None, **pardon)


def restore_readings(campaign: Campaign, worker: int) -> None:
    """Count again the readings that were set aside. The worker stays blocked."""
    with campaign.database.write() as db:
        _set_aside(campaign, db, _find(db, worker), False)


def trust(campaign: Campaign, worker: int) -> None:
    """Lift the bounds on a newcomer, as if they had passed gold."""
    with campaign.database.write() as db:
        newcomers.trust(db, _find(db, worker).id)


def reset_link(campaign: Campaign, worker: int) -> str:
    """Return a new resume token for a worker. The old one stops working."""
    token, token_hash = new_token()
    with campaign.database.write() as db:
        if _find(db, worker).erased:
            raise Refusal("invalid", "This worker has been erased.")
        workers.change(db, worker, token_hash=token_hash)
    return token


def erase(campaign: Campaign, worker: int) -> None:
    """Erase a worker's id, survey, notes, prompt and link. Their answers and pay stay, nameless."""
    with campaign.database.write() as db:
        standing = _find(db, worker)
        discard_report(campaign)
        if standing.ending is None:
            end_sitting(campaign, db, standing, "stopped")
        workers.erase(db, worker, f"{ERASED_PREFIX}{worker}")
    campaign.database.scrub()


def _fingerprint(ids: list[int]) -> str:
    return sha256(str(ids).encode()).hexdigest()[:16]


def _block(campaign: Campaign, db: Transaction, standing: Standing, set_aside: bool) -> None:
    workers.change(db, standing.id, blocked=True, blocked_by="organiser")
    if standing.ending is None:
        end_sitting(campaign, db, standing, "blocked")
    if set_aside:
        _set_aside(campaign, db, standing, True)


def _set_aside(campaign: Campaign, db: Transaction, standing: Standing, set_aside: bool) -> None:
    if standing.set_aside != set_aside:
        workers.change(db, standing.id, set_aside=set_aside)
        leases.recount(db, standing.id)
        items.requote(db, quota(campaign.settings_in_force(db)), leases.items_of(standing.id))
        snapshot.reopen_items(db, standing.id)
        state.revise(db)


def _find(db: Transaction, worker: int) -> Standing:
    standing = workers.standing(db, worker)
    if standing is None:
        raise Refusal("not_found", "There is no such worker.")
    return standing
