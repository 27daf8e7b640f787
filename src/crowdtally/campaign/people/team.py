"""A team: workers whom the organiser adds by name, each with a personal link.

Such a link is a resume link whose token follows from the campaign's secret, so that the organiser
can see it again. As for every worker, only its hash is stored.
"""

import hmac
from typing import NamedTuple

from crowdtally.campaign.folder import Campaign
from crowdtally.campaign.people import joining, roster
from crowdtally.campaign.work.steps import Worker
from crowdtally.errors import Refusal
from crowdtally.store import outcomes, workers
from crowdtally.store.database import Row, Transaction
from crowdtally.store.stages import FINISHED

ORGANISER = "Organiser"
"""The name under which the organiser works."""
_ORIGIN = "team"


class Member(NamedTuple):
    """Somebody in the team. They have no `token` here once their link has been replaced."""

    id: int
    name: str
    token: str | None
    readings: int
    has_begun: bool
    blocked: bool


def members(campaign: Campaign) -> list[Member]:
    """The team, in the order added."""
    with campaign.database.read() as db:
        return _members(campaign, db)


def progress(campaign: Campaign) -> tuple[int, int]:
    """How many items need no more readings, and how many there are. It may lag by a second."""
    with campaign.database.read() as db:
        counts = [count for count in outcomes.counts(db) if count.stage != "known"]
    finished = sum(count.items for count in counts if count.stage in FINISHED)
    return finished, sum(count.items for count in counts)


def add_member(campaign: Campaign, name: str) -> tuple[Member, bool]:
    """Add somebody unless they are there already. Return them, and whether they are new."""
    name = " ".join(name.split())
    is_usable = name.isprintable() and not name.startswith(joining.ERASED_PREFIX)
    if not (is_usable and 0 < len(name) <= joining.MAX_ID_LENGTH):
        remedy = f"Type their name, in at most {joining.MAX_ID_LENGTH} characters."
        raise Refusal("invalid", "This name cannot be used.", remedy)
    with campaign.database.write() as db:
        for member in _members(campaign, db):
            if member.name.casefold() == name.casefold():
                return member, False
        if workers.is_named(db, name):
            problem = f"Somebody outside the team has joined as {name}."
            raise Refusal("id_taken", problem, "Add an initial, or find them on the Workers page.")
        now = campaign.clock()
        worker = workers.add(
            db,
            name=name,
            recruited=False,
            group_name=campaign.settings.recruiting.group,
            origin=_ORIGIN,
            newcomer=False,
            joined_at=now,
        )
        workers.change(db, worker, token_hash=joining.hashed(_token(campaign, worker)))
        workers.add_sitting(db, worker, "", "", now)
        return _members(campaign, db)[-1], True


def own_token(campaign: Campaign) -> str:
    """The token with which the organiser works. Every time, it is that of the same worker."""
    member, _ = add_member(campaign, ORGANISER)
    joining.start_sitting(campaign, Worker(member.id, member.name, ""))
    return member.token or roster.reset_link(campaign, member.id)


def _members(campaign: Campaign, db: Transaction) -> list[Member]:
    return [_member(campaign, row) for row in workers.of_origin(db, _ORIGIN)]


def _member(campaign: Campaign, row: Row) -> Member:
    token = _token(campaign, row.id)
    current = token if joining.hashed(token) == row.token_hash else None
    return Member(
        row.id, row.name, current, row.readings, row.consented_at is not None, row.blocked
    )


def _token(campaign: Campaign, worker: int) -> str:
    return hmac.digest(campaign.secret.encode(), f"team/{worker}".encode(), "sha256").hex()[:40]
