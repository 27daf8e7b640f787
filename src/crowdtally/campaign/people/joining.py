"""Arriving, coming back, and leaving: identities, resume tokens and sittings."""

import hashlib
import re
import secrets
from collections.abc import Iterable, Mapping
from itertools import chain, count
from typing import Any

from crowdtally.campaign.folder import Campaign
from crowdtally.campaign.people import origins
from crowdtally.campaign.recruiting import Outcome
from crowdtally.campaign.work.steps import Ending, Model, Worker
from crowdtally.data.items import storable
from crowdtally.errors import Refusal
from crowdtally.store import leases, models, state, workers
from crowdtally.store.database import Transaction
from crowdtally.store.workers import Standing

MAX_ID_LENGTH = 200
ERASED_PREFIX = "erased-"
FINAL_ENDINGS = ("sitting_over", "stopped")
"""The endings that last until the worker starts another sitting."""

_PLACEHOLDER = re.compile(r"\{\{.*\}\}|\$\{.*\}|%\w+%")


def link_id(campaign: Campaign, parameters: Mapping[str, str]) -> str:
    """The worker's id in a link's query, or nothing."""
    return parameters.get(campaign.settings.recruiting.parameters[0], "").strip()


def join(
    campaign: Campaign,
    parameters: Mapping[str, str],
    invitation: str | None = None,
    *,
    address: str | None = None,
    token: str | None = None,
    model: Model | None = None,
) -> tuple[Worker, str]:
    """Admit a new worker, and return them with the secret token that lets them resume.

    Args:
        parameters: The query of the link that they followed. Without an id, they are given one.
        invitation: The token of an invitation, which sets their group.
        address: The network address that they come from. It is not stored.
        token: The token to give them. If somebody has it, this is their request again.
        model: What they are, if they are not a person.
    """
    settings = campaign.settings
    given, study, submission = _link_values(campaign, parameters)
    if model is not None and not model.name.isprintable():
        raise Refusal("invalid", "The model's name must be one line of printable characters.")
    token, token_hash = (token, hashed(token)) if token else new_token()
    with campaign.database.write_beside("joining") as db:
        if joined := workers.by_token(db, token_hash):
            return Worker(*joined), token
        invitation_id, group = _admission(campaign, db, invitation, is_model=model is not None)
        is_vouched_for = group in settings.model_groups
        if not given and settings.recruiting.needs_id and not is_vouched_for:
            remedy = "Follow the link that your recruiter gave you."
            raise Refusal("invalid", "This link lacks your id.", remedy)
        if given and (given.startswith(ERASED_PREFIX) or workers.is_named(db, given)):
            raise Refusal(
                "id_taken",
                "Somebody has already started under this id.",
                "If it was you, use your resume link, or ask the organiser for a new one.",
            )
        name, now = given or _free_name(db, model), campaign.clock()
        worker = workers.add(
            db,
            name=name,
            recruited=bool(given),
            group_name=group,
            invitation_id=invitation_id,
            origin=origins.admit_from(campaign, db, invitation_id, address),
            token_hash=token_hash,
            joined_at=now,
        )
        if model is not None:
            group = group if is_vouched_for else settings.model_group
            study = submission = ""  # No recruiter pays a model.
            _enrol_model(db, worker, model, is_vouched_for, group_name=group, consented_at=now)
        workers.add_sitting(db, worker, study, submission, now)
    return Worker(worker, name, group), token


def group_for(campaign: Campaign, invitation: str | None) -> str:
    """The group that a newcomer would join, or a refusal if they would not be admitted."""
    with campaign.database.read() as db:
        return _admission(campaign, db, invitation)[1]


def worker_for(campaign: Campaign, token: str) -> Worker:
    """Find the worker who holds a resume token."""
    with campaign.database.read() as db:
        found = workers.by_token(db, hashed(token))
    if found is None:
        raise _unknown_token()
    return Worker(*found)


def start_sitting(
    campaign: Campaign, worker: Worker, parameters: Mapping[str, str] | None = None
) -> None:
    """Begin another sitting, if the last has ended or the link names a new submission."""
    named = _link_values(campaign, parameters or {})[1:]

    def start(db: Transaction) -> None:
        standing = standing_of(db, worker)
        study, submission = ("", "") if standing.is_model else named
        if submission == standing.submission != "":
            return
        if not submission and standing.ending not in FINAL_ENDINGS:
            return
        if standing.ending is None:
            end_sitting(campaign, db, standing, "stopped")
        workers.add_sitting(db, worker.id, study or standing.study, submission, campaign.clock())

    campaign.database.for_worker(worker.id, start)


def stop_sitting(campaign: Campaign, worker: Worker) -> None:
    """End the sitting at the worker's wish."""

    def stop(db: Transaction) -> None:
        standing = standing_of(db, worker)
        if standing.ending is None:
            end_sitting(campaign, db, standing, "stopped")

    campaign.database.for_worker(worker.id, stop)


def end_sitting(campaign: Campaign, db: Transaction, standing: Standing, why: Ending) -> Outcome:
    """Record why a sitting is over, and free the items and any allowance that the worker holds."""
    outcome: Outcome = "finished" if standing.sitting_readings else "no_work"
    if why in ("quiz", "blocked"):
        outcome = "screened_out"
    if standing.ending != why:
        workers.change_sitting(
            db, standing.sitting_id, ending=why, outcome=outcome, ended_at=campaign.clock()
        )
        workers.change(db, standing.id, allowance_until=0.0, busy_until=0.0)
        for lease in leases.held_by(db, standing.id):
            leases.release(db, lease)
    return outcome


def standing_of(db: Transaction, worker: Worker) -> Standing:
    """Read where a signed-in worker stands."""
    standing = workers.standing(db, worker.id)
    if standing is None or standing.erased:
        raise _unknown_token()
    return standing


def new_token() -> tuple[str, str]:
    """Make a resume token, and the hash that is stored in its place."""
    token = secrets.token_urlsafe(24)
    return token, hashed(token)


def hashed(token: str) -> str:
    """What is stored in a token's place."""
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def _unknown_token() -> Refusal:
    return Refusal(
        "unknown_token", "This resume link is not valid.", "Ask the organiser for a new one."
    )


def _link_values(campaign: Campaign, parameters: Mapping[str, str]) -> list[str]:
    names = campaign.settings.recruiting.parameters
    values = [parameters.get(name, "").strip() for name in names]
    for name, value in zip(names, values, strict=True):
        if len(value) > MAX_ID_LENGTH or not value.isprintable() or _PLACEHOLDER.fullmatch(value):
            raise Refusal(
                "invalid",
                f"The `{name}` in this link is not a usable id.",
                f"It must be filled in, with at most {MAX_ID_LENGTH} printable characters.",
            )
    return values


def _free_name(db: Transaction, model: Model | None) -> str:
    """An id for somebody whose link has none. A model's is its name, numbered if that is taken."""
    if model is None:
        names: Iterable[str] = (f"volunteer-{secrets.token_hex(4)}" for _ in count())
    else:
        stem = f"model-{model.name}" if model.name.startswith(ERASED_PREFIX) else model.name
        names = chain([stem], (f"{stem}-{number}" for number in count(2)))
    return next(name for name in names if not workers.is_named(db, name))


def _enrol_model(
    db: Transaction, worker: int, model: Model, is_vouched_for: bool, **more: Any
) -> None:
    """A model has no survey. If the organiser chose it, it has no quiz and is no newcomer."""
    vouched = {"qualified": True, "newcomer": False} if is_vouched_for else {}
    workers.change(db, worker, model=model.name, recruited=False, **vouched, **more)
    models.add_prompt(db, worker, storable(model.prompt))


def _admission(
    campaign: Campaign, db: Transaction, token: str | None, *, is_model: bool = False
) -> tuple[int | None, str]:
    settings, recruiting = campaign.settings, campaign.settings.recruiting
    if not token and not recruiting.invitation_only:
        return None, recruiting.group
    found = state.find_invitation(db, token) if token and token.isprintable() else None
    if found is None:
        raise Refusal(
            "not_invited",
            "This invitation is not valid." if token else "This campaign is by invitation.",
            "Ask the organiser for a link.",
        )
    group = settings.model_group if found.for_models else found.group_name
    if group in settings.model_groups and not is_model:
        raise Refusal(
            "not_invited",
            "This link is for models.",
            "Give it to `crowdtally work`. To take part yourself, ask the organiser for another.",
        )
    return found.id, group
