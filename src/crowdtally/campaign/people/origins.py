"""Where workers come from, and the limit on how many may join from one place.

A worker's *origin* is their invitation, or else a short keyed digest of their network address.
Thousands of addresses share each digest, so that even with the key it does not give one away.
"""

import hmac
import math
from ipaddress import IPv6Address, IPv6Network, ip_address

from crowdtally.campaign.folder import Campaign
from crowdtally.errors import Refusal
from crowdtally.store import newcomers
from crowdtally.store.database import Transaction

ANY_ADDRESS = "address"
"""How the origin of everybody who has no invitation begins."""

_HOUR = 3600
_DIGEST_DIGITS = 5
_HOUSEHOLD_PREFIX = 64
"""One IPv6 customer can use any address that begins with the same 64 bits."""


def admit_from(
    campaign: Campaign, db: Transaction, invitation: int | None, address: str | None
) -> str | None:
    """The origin of somebody who is joining, or a refusal if too many have come from there.

    The organiser chooses who gets an invitation, and Prolific who gets a study's link, so
    neither is limited.
    """
    if invitation is not None:
        return f"invitation {invitation}"
    if address is None:
        return None
    digest = hmac.digest(campaign.secret.encode(), _network(address).encode(), "sha256")
    origin = f"{ANY_ADDRESS} {digest.hex()[:_DIGEST_DIGITS]}"
    if campaign.settings.recruiting.service != "prolific":
        _refuse_past_limit(campaign, db, origin)
    return origin


def _refuse_past_limit(campaign: Campaign, db: Transaction, origin: str) -> None:
    limit, now = campaign.settings.newcomers.joins_per_hour, campaign.clock()
    if limit is None:
        return
    joins = newcomers.joins_since(db, origin, now - _HOUR)
    if len(joins) >= limit:
        wait = joins[-limit] + _HOUR - now
        raise Refusal(
            "too_many_joins",
            f"Too many people have joined from your network: the limit is {limit:,} an hour.",
            f"Try again in {math.ceil(wait / 60)} min, or ask the organiser for an invitation. "
            "If you have joined before, open your resume link.",
            retry_seconds=wait,
        )


def _network(address: str) -> str:
    try:
        parsed = ip_address(address)
    except ValueError:  # A proxy may name its client in any way.
        return ascii(address)
    if not isinstance(parsed, IPv6Address):
        return str(parsed)
    return str(parsed.ipv4_mapped or IPv6Network((int(parsed), _HOUSEHOLD_PREFIX), strict=False))
