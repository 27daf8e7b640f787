"""Matching a Prolific study's submissions to the work that was done here."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from decimal import Decimal
from statistics import median
from typing import NamedTuple

from crowdtally import notices
from crowdtally.campaign.alerts import PROLIFIC_MINIMUM_HOURLY
from crowdtally.campaign.folder import Campaign
from crowdtally.campaign.pay.prolific.costs import count_study, forget_deleted_drafts, forget_study
from crowdtally.campaign.pay.prolific.study import currency_problem, leads_here
from crowdtally.errors import InputError
from crowdtally.services.prolific import NoEffect, Prolific
from crowdtally.services.prolific_replies import Study, Submission
from crowdtally.store import payments, studies
from crowdtally.store.database import Row

AWAITING = "AWAITING REVIEW"
TIMED_OUT = "TIMED-OUT"

_FINISHED = (AWAITING, "APPROVED")


class MatchedSubmission(NamedTuple):
    """A submission and its work. `concern` is why it should not be approved unseen, if any."""

    submission: Submission
    has_sitting: bool
    readings: int
    earned: Decimal
    concern: str

    @property
    def is_unpaid(self) -> bool:
        """Whether it awaits review, or has timed out after some work."""
        status = self.submission.status
        return status == AWAITING or (status == TIMED_OUT and self.readings > 0)


class HourlyPay(NamedTuple):
    """Pay for an hour, at the median time of the submissions that were finished."""

    reward: Decimal
    with_bonuses: Decimal


class StudyReview(NamedTuple):
    """A study's submissions, in order of participant."""

    study: Study
    matches: list[MatchedSubmission]
    hourly: HourlyPay | None

    @property
    def approvable(self) -> list[MatchedSubmission]:
        """The submissions that await review or have timed out, with finished work behind them."""
        return [m for m in self.matches if m.is_unpaid and not m.concern]

    @property
    def flagged(self) -> list[MatchedSubmission]:
        """The other unpaid ones, which are left for the organiser to judge."""
        return [m for m in self.matches if m.is_unpaid and m.concern]


def review_study(campaign: Campaign, prolific: Prolific, study_id: str) -> StudyReview:
    """Match submissions to sittings, count the study's cost, and warn of pay that is too low."""
    forget_deleted_drafts(campaign, prolific)
    study = prolific.study(study_id)
    if problem := currency_problem(campaign.settings, study):
        raise InputError(problem, "If the amounts hold as they are, change `pay.currency`.")
    submissions = sorted(prolific.submissions(study_id), key=lambda s: (s.participant_id, s.id))
    by_name = defaultdict(list)
    with campaign.database.read() as db:
        for sitting in payments.recruited_sittings(db):
            by_name[sitting.name].append(sitting)
    codes = {campaign.settings.recruiting.finished.code, *study.finishing_codes}
    matches = [_match(each, by_name[each.participant_id], codes) for each in submissions]
    _count_if_own(campaign, prolific, study, matches)
    hourly = _hourly_pay(study, matches)
    if hourly is not None:
        _warn_of_low_pay(hourly, campaign.settings.pay.currency)
    return StudyReview(study, matches, hourly)


def unreviewed_since(matches: Iterable[MatchedSubmission]) -> float | None:
    """When the oldest was submitted, of these that await review."""
    awaiting = (match.submission for match in matches if match.submission.status == AWAITING)
    times = filter(None, (each.completed_at or each.started_at for each in awaiting))
    return min((time.timestamp() for time in times), default=None)


def approve(campaign: Campaign, prolific: Prolific, review: StudyReview) -> int:
    """Approve what a review found approvable, and return how many of them Prolific took."""
    submissions = [match.submission for match in review.approvable]
    prolific.approve([each.id for each in submissions if each.status == AWAITING])
    with campaign.database.write() as db:
        studies.change(db, review.study.id, unreviewed_since=unreviewed_since(review.flagged))
    refused = 0
    for late in (each for each in submissions if each.status == TIMED_OUT):
        try:
            prolific.approve_one(late.id)
        except NoEffect as error:
            refused += 1
            notices.warn(
                f"The timed-out submission of {late.participant_id} is not approved, so approve "
                f"it on Prolific's site. {error.problem}"
            )
    return len(submissions) - refused


def _count_if_own(
    campaign: Campaign, prolific: Prolific, study: Study, matches: Sequence[MatchedSubmission]
) -> None:
    """Its submissions show whose a study is. Until they can, go by its draft or its link."""
    with campaign.database.read() as db:
        known = studies.every(db).get(study.id)
    had_sitting = any(match.has_sitting for match in matches) or bool(known and known.had_sitting)
    if not had_sitting and _should_have_sittings(study, matches):
        forget_study(campaign, study.id)
        notices.warn(
            f"No submission of {study.id} matches a sitting in this campaign, so the budget "
            "leaves the study out. Check its id, and its link on Prolific's site."
        )
    elif had_sitting or known or leads_here(campaign.settings, study):
        since = unreviewed_since(matches)
        count_study(campaign, prolific, study, had_sitting=had_sitting, unreviewed_since=since)


def _should_have_sittings(study: Study, matches: Sequence[MatchedSubmission]) -> bool:
    """While a study recruits, its first participants may be on their way, or have turned back."""
    if study.status == "ACTIVE":
        return any(match.submission.status in _FINISHED for match in matches)
    return bool(matches)


def _match(
    submission: Submission, theirs: Sequence[Row], codes: Collection[str]
) -> MatchedSubmission:
    """Both the participant's id and the submission's must be those that came in the link."""
    own = [sitting for sitting in theirs if sitting.submission == submission.id]
    readings = sum(sitting.readings for sitting in own)
    if not own:
        concern = "came under another submission" if theirs else "never arrived, or was erased"
    elif own[-1].ending is None:
        concern = "has not finished the sitting"
    elif not readings:
        concern = "failed the quiz" if own[-1].ending == "quiz" else "made no readings"
    elif own[-1].blocked or own[-1].ending == "blocked":
        concern = "was blocked"
    else:
        concern = _concern_on_prolific(submission, codes)
    earned = sum((sitting.earned for sitting in own), Decimal("0.00"))
    return MatchedSubmission(submission, bool(own), readings, earned, concern)


def _concern_on_prolific(submission: Submission, codes: Collection[str]) -> str:
    code = (submission.study_code or "").strip()
    if submission.return_requested:
        return "has been asked to return it"
    if code in ("", "NOCODE"):  # Once the time is up, Prolific takes no code.
        return "" if submission.status == TIMED_OUT else "gave no completion code"
    return "" if code in codes else f"gave the wrong completion code, {code[:40]!r}"


def _hourly_pay(study: Study, matches: Sequence[MatchedSubmission]) -> HourlyPay | None:
    timed = [
        (Decimal(seconds), match.earned)
        for match in matches
        if match.submission.status in _FINISHED and not match.concern
        if (seconds := match.submission.seconds) > 0
    ]
    if not timed:
        return None
    seconds_taken, earned = map(median, zip(*timed, strict=True))
    return HourlyPay(*(pay * 3600 / seconds_taken for pay in (study.reward, study.reward + earned)))


def _warn_of_low_pay(hourly: HourlyPay, currency: str) -> None:
    least = PROLIFIC_MINIMUM_HOURLY.get(currency, 0)
    if hourly.with_bonuses < least:
        notices.warn(
            f"Pay is {hourly.with_bonuses:.2f} {currency} an hour at the median time, bonuses "
            f"included, and Prolific's minimum is {least}. Raise the reward or `pay.reading`."
        )
    elif hourly.reward < least:
        notices.warn(
            f"The reward alone is {hourly.reward:.2f} {currency} an hour at the median time, and "
            f"Prolific's minimum is {least}. It may not count bonuses, so raise the reward."
        )
