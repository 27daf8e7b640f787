"""Matching a Prolific study's submissions to the work that was done here."""

from collections import defaultdict
from collections.abc import Sequence
from decimal import Decimal
from statistics import median
from typing import NamedTuple

from crowdtally import notices
from crowdtally.campaign.folder import Campaign
from crowdtally.campaign.overview import PROLIFIC_MINIMUM_HOURLY
from crowdtally.campaign.pay.prolific_study import currency_problem
from crowdtally.errors import InputError
from crowdtally.services.prolific import Prolific, Study, Submission
from crowdtally.store import payments
from crowdtally.store.payments import Sitting

AWAITING = "AWAITING REVIEW"


class Match(NamedTuple):
    """A submission and its work. `doubt` is why it should not be approved unseen, or empty."""

    submission: Submission
    readings: int
    earned: Decimal
    doubt: str


class HourlyPay(NamedTuple):
    """Pay for an hour, at the median time of the submissions that were finished."""

    reward: Decimal
    with_bonuses: Decimal


class Review(NamedTuple):
    """A study's submissions, in order of participant."""

    study: Study
    matches: list[Match]
    hourly: HourlyPay | None

    @property
    def approvable(self) -> list[Match]:
        """The submissions that await review, and have finished work behind them."""
        return [m for m in self.matches if m.submission.status == AWAITING and not m.doubt]

    @property
    def doubtful(self) -> list[Match]:
        """The submissions that await review, and are left for the organiser to judge."""
        return [m for m in self.matches if m.submission.status == AWAITING and m.doubt]


def review_study(campaign: Campaign, prolific: Prolific, study_id: str) -> Review:
    """Match submissions to sittings, and warn if the pay is under Prolific's minimum."""
    study = prolific.study(study_id)
    if problem := currency_problem(campaign.settings, study):
        raise InputError(problem, "If the amounts hold as they are, change `pay.currency`.")
    submissions = sorted(prolific.submissions(study_id), key=lambda s: (s.participant_id, s.id))
    by_name = defaultdict(list)
    with campaign.database.read() as db:
        for sitting in payments.recruited_sittings(db):
            by_name[sitting.name].append(sitting)
    matches = [_match(submission, by_name[submission.participant_id]) for submission in submissions]
    hourly = _hourly_pay(study, matches)
    if hourly is not None:
        _warn_of_low_pay(hourly, campaign.settings.pay.currency)
    return Review(study, matches, hourly)


def approve(prolific: Prolific, review: Review) -> None:
    """Approve what a review found approvable. A submission's reward can be paid only once."""
    prolific.approve([match.submission.id for match in review.approvable])


def _match(submission: Submission, theirs: Sequence[Sitting]) -> Match:
    """Both the participant's id and the submission's must be those that came in the link."""
    own = [sitting for sitting in theirs if sitting.submission == submission.id]
    readings = sum(sitting.readings for sitting in own)
    if not own:
        doubt = "came under another submission" if theirs else "never arrived, or was erased"
    elif own[-1].ending is None:
        doubt = "has not finished the sitting"
    elif not readings:
        doubt = "failed the quiz" if own[-1].ending == "quiz" else "made no readings"
    else:
        doubt = ""
    return Match(submission, readings, sum((s.earned for s in own), Decimal("0.00")), doubt)


def _hourly_pay(study: Study, matches: Sequence[Match]) -> HourlyPay | None:
    timed = [
        (Decimal(seconds), match.earned)
        for match in matches
        if match.submission.status in (AWAITING, "APPROVED") and not match.doubt
        if (seconds := match.submission.time_taken or 0) > 0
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
