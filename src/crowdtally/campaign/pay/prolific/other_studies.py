"""Finding the studies through which a worker may have been paid.

A worker's sittings name them. But a restored campaign has lost whatever followed its backup, so
it also searches the account.
"""

from collections import defaultdict
from collections.abc import Collection

from crowdtally import notices
from crowdtally.campaign.folder import Campaign
from crowdtally.campaign.pay.prolific.study import leads_here
from crowdtally.campaign.settings import Settings
from crowdtally.services.prolific import NoEffect, NotFound, Prolific
from crowdtally.store import payments, state, studies

_UNLISTED = "any other"
"""Stands for the studies that Prolific would not list. It is no id, so its bonuses are unknown."""

_ARRIVAL_SECONDS = 24 * 3600
"""More than a participant takes between starting a submission and joining the campaign."""


def other_studies(
    campaign: Campaign, prolific: Prolific, study: str, names: set[str]
) -> dict[str, set[str]]:
    """Each study but this one, with those of these workers whom it may have paid."""
    with campaign.database.read() as db:
        sittings = payments.recruited_sittings(db)
        counted = set(studies.every(db))
        is_restored = state.get(db).restored
    found = defaultdict(set)
    for sitting in sittings:
        if sitting.name in names:
            found[sitting.study].add(sitting.name)
    if is_restored and names:
        since = min((sitting.joined_at for sitting in sittings), default=0) - _ARRIVAL_SECONDS
        listed = _search_account(campaign.settings, prolific, {study, *counted}, since)
        found |= dict.fromkeys([*counted, *listed], names)
    return {other: theirs for other, theirs in found.items() if other not in ("", study)}


def _search_account(
    settings: Settings, prolific: Prolific, known: Collection[str], since: float
) -> list[str]:
    try:
        listed = prolific.studies()
    except NoEffect as error:
        notices.warn(
            f"The campaign was restored, and its other studies are unknown. {error.problem}"
        )
        return [_UNLISTED]
    published = [each.id for each in listed if not each.is_draft and each.id not in known]
    found = []
    with notices.progress("Reading studies", len(published)) as advance:
        for study in published:
            if _may_be_own(settings, prolific, study, since):
                found.append(study)
            advance(1)
    return found


def _may_be_own(settings: Settings, prolific: Prolific, study_id: str, since: float) -> bool:
    """The code finds a study even if the campaign was restored to another address."""
    try:
        study = prolific.study(study_id)
        has_code = settings.recruiting.finished.code in study.finishing_codes
        leads_elsewhere = study.external_study_url and not leads_here(settings, study)
        if leads_elsewhere and not has_code:
            return False
        starts = [submission.started_at for submission in prolific.submissions(study_id)]
    except NotFound:
        return True
    return any(start is None or start.timestamp() >= since for start in starts)
