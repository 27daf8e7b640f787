"""Limits on attempts to sign in or join, and invitations."""

import secrets

from crowdtally.campaign.folder import Campaign
from crowdtally.errors import Refusal
from crowdtally.store import state
from crowdtally.store.database import Row


def take_attempt(campaign: Campaign, key: str, limit: int, seconds: float) -> float:
    """Count an attempt and return 0, or after `limit` in `seconds` return how long to wait."""
    with campaign.database.write() as db:
        return state.take_attempt(db, key, limit, campaign.clock(), seconds)


def clear_attempts(campaign: Campaign, key: str) -> None:
    """Forget the attempts counted under this key."""
    with campaign.database.write() as db:
        state.clear_attempts(db, key)


def invite(campaign: Campaign, group: str) -> Row:
    """Make an invitation that any number of workers can use to join a group."""
    if group and group not in campaign.settings.groups:
        raise Refusal(
            "invalid", f"There is no group {group!r}.", "Add it to `groups` in campaign.toml."
        )
    token, group = secrets.token_urlsafe(16), group or campaign.settings.recruiting.group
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
