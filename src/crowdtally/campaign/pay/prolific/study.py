"""Drafting a Prolific study from a campaign's settings."""

import html
import math
import secrets
from decimal import Decimal
from typing import Any, get_args
from urllib.parse import urlsplit

from crowdtally import notices
from crowdtally.campaign.alerts import PROLIFIC_MINIMUM_HOURLY
from crowdtally.campaign.folder import SETTINGS_FILE, Campaign
from crowdtally.campaign.overview import Overview
from crowdtally.campaign.pay.prolific.costs import count_study, forget_deleted_drafts
from crowdtally.campaign.people.roster import invite
from crowdtally.campaign.recruiting import Outcome
from crowdtally.campaign.settings import Settings
from crowdtally.errors import InputError
from crowdtally.services.prolific import NoEffect, Prolific, ProlificError
from crowdtally.services.prolific_replies import Study

_OUTCOMES: tuple[Outcome, ...] = get_args(Outcome)
_RETURN_REASONS = {
    "screened_out": "The study's checks were not passed. Anything earned is paid as a bonus.",
    "no_work": "There was no work left when you arrived.",
}


def draft_study(
    campaign: Campaign,
    prolific: Prolific,
    *,
    places: int,
    reward: Decimal,
    minutes: int | None = None,
    group: str | None = None,
    project: str | None = None,
) -> Study:
    """Make an unpublished study that leads to this campaign.

    `reward` is for each approved submission, apart from what the ledger pays as bonuses. With a
    `group`, participants join through an invitation that is made for the study.
    """
    settings = campaign.settings
    _check_settings(settings, str(campaign.folder / SETTINGS_FILE))
    minutes = minutes or math.ceil(settings.recruiting.sitting_minutes or 0)
    if not minutes:
        raise InputError("The study needs a length.", "Give it with --minutes.")
    _warn_of_problems(campaign, reward * 60 / minutes)
    forget_deleted_drafts(campaign, prolific)
    fields = {
        "name": settings.title,
        "description": _description(settings),
        "external_study_url": _link(campaign, group),
        "prolific_id_option": "url_parameters",
        "completion_codes": [_completion_code(settings, outcome) for outcome in _OUTCOMES],
        "total_available_places": places,
        "estimated_completion_time": minutes,
        "reward": int(reward * 100),
    }
    try:
        study = prolific.create_study(fields | ({"project": project} if project else {}))
    except ProlificError as error:
        if not isinstance(error, NoEffect):
            error.remedy = "The draft may exist. Look on Prolific's site before you try again."
        raise
    if problem := currency_problem(settings, study):
        notices.warn(problem)
    else:
        count_study(campaign, prolific, study)
    return study


def currency_problem(settings: Settings, study: Study) -> str:
    """Say so if the ledger's amounts would mean something else in this study."""
    if study.currency in (None, settings.pay.currency):
        return ""
    return f"The study pays in {study.currency}, and the campaign in {settings.pay.currency}."


def leads_here(settings: Settings, study: Study) -> bool:
    """Whether a study's link has this campaign's host. That of an earlier campaign may too."""
    host = urlsplit(settings.recruiting.public_url).netloc
    return urlsplit(study.external_study_url or "").netloc == host != ""


def _check_settings(settings: Settings, source: str) -> None:
    recruiting = settings.recruiting
    codes = {recruiting.exit(outcome).code for outcome in _OUTCOMES} - {""}
    missing = []
    if recruiting.service != "prolific":
        missing.append('service = "prolific"')
    if urlsplit(recruiting.public_url).scheme != "https":
        missing.append('public_url = "https://…"  # The address at which workers reach you.')
    if recruiting.sitting_minutes is None and recruiting.sitting_readings is None:
        missing.append("sitting_minutes = 20  # Or sitting_readings.")
    if len(codes) < len(_OUTCOMES):
        missing += (f'{name}.code = "{secrets.token_hex(4).upper()}"' for name in _OUTCOMES)
    if missing:
        raise InputError(
            "The campaign is not set up for Prolific.",
            "Set these under [recruiting]:\n" + "\n".join(missing),
            source=source,
        )


def _warn_of_problems(campaign: Campaign, hourly: Decimal) -> None:
    currency = campaign.settings.pay.currency
    if hourly < (least := PROLIFIC_MINIMUM_HOURLY.get(currency, 0)):
        notices.warn(
            f"The reward is {hourly:.2f} {currency} an hour before bonuses, and Prolific's "
            f"minimum is {least}. It may refuse the study."
        )
    if campaign.settings.quiz.questions and campaign.settings.quiz_tries < 2:
        notices.warn("Prolific asks for two tries at a quiz. Set `quiz.tries` to 2.")
    if Overview(campaign).samples:
        notices.warn("The items are still the template's samples. Add yours before you publish.")


def _description(settings: Settings) -> str:
    pay = "Each item that you finish also earns a bonus, which is shown beside it."
    paragraphs = [*(settings.description or settings.title).split("\n\n"), pay]
    return "".join(f"<p>{html.escape(text.strip())}</p>" for text in paragraphs if text.strip())


def _link(campaign: Campaign, group: str | None) -> str:
    recruiting = campaign.settings.recruiting
    is_invited = group is not None or recruiting.invitation_only
    invitation = invite(campaign, group or "").token if is_invited else ""
    return recruiting.link(recruiting.public_url, invitation)


def _completion_code(settings: Settings, outcome: Outcome) -> dict[str, Any]:
    """Nothing is approved automatically, so a code that leaks is worth nothing."""
    code = settings.recruiting.exit(outcome).code
    if outcome == "finished":
        return {"code": code, "code_type": "COMPLETED", "actions": [{"action": "MANUALLY_REVIEW"}]}
    action = {"action": "REQUEST_RETURN", "return_reason": _RETURN_REASONS[outcome]}
    return {"code": code, "code_type": "OTHER", "actions": [action]}
