"""Bonuses that a worker may have had without this campaign's knowing.

One that was paid on Prolific's site may be a top-up, which leaves their pay owed. One that was
paid after a backup, since restored, is their pay. The two look alike, and sometimes Prolific does
not say what was paid at all. So the organiser is asked.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from decimal import Decimal
from typing import NamedTuple

from crowdtally import notices
from crowdtally.campaign.folder import Campaign
from crowdtally.campaign.pay.prolific.other_studies import other_studies
from crowdtally.campaign.pay.spending import recount_studies
from crowdtally.errors import InputError
from crowdtally.services.prolific import NoEffect, Prolific
from crowdtally.services.prolific_replies import Submission
from crowdtally.store import payments
from crowdtally.store.database import Transaction
from crowdtally.store.payments import Account

EVERYONE = "all"

Shown = dict[str, list[Decimal] | None]
"""Each participant's bonuses in one study, or None if any of them are unknown."""


class Question(NamedTuple):
    """Whether a worker has had their pay in a study.

    Attributes:
        unrecorded: What Prolific shows beyond the campaign's record, or None if it does not say.
    """

    account: Account
    study: str
    unrecorded: Decimal | None


class Answers(NamedTuple):
    """The participants whom the organiser has named, or `EVERYONE` for all who are not named."""

    still_owed: Collection[str] = ()
    already_paid: Collection[str] = ()

    def is_paid(self, name: str) -> bool | None:
        """What the organiser said of a participant, if anything."""
        for word in (name, EVERYONE):
            if word in self.still_owed and word in self.already_paid:
                raise InputError(f"{word} cannot be both still owed and already paid.")
            if word in self.still_owed or word in self.already_paid:
                return word in self.already_paid
        return None


class Correction(NamedTuple):
    """An answered question: how much counts as the worker's `pay`, and how much as a `top_up`."""

    account: Account
    study: str
    pay: Decimal
    top_up: Decimal


def bonuses_shown(
    prolific: Prolific, submissions: Iterable[Submission], names: Collection[str]
) -> Shown:
    """Read the bonuses of those of these participants who have a submission."""
    theirs = [submission for submission in submissions if submission.participant_id in names]
    shown: Shown = {}
    with notices.progress("Reading bonuses", len(theirs)) as advance:
        for submission in theirs:
            name, own = submission.participant_id, prolific.bonuses(submission)
            so_far = shown.get(name, [])
            shown[name] = None if so_far is None or own is None else so_far + own
            advance(1)
    return shown


def find_questions(
    campaign: Campaign,
    prolific: Prolific,
    study: str,
    submissions: Sequence[Submission],
    due: Sequence[Account],
) -> list[Question]:
    """Compare the record with Prolific's, in this study and in others that may have paid them."""
    names = {account.name for account in due}
    questions = list(_questions(due, study, bonuses_shown(prolific, submissions, names)))
    for other, theirs in sorted(other_studies(campaign, prolific, study, names).items()):
        try:
            shown = bonuses_shown(prolific, prolific.submissions(other), theirs)
        except (InputError, NoEffect):  # A link can name anything as its study.
            shown = dict.fromkeys(theirs)
        questions += _questions(due, other, shown)
    return questions


def _questions(due: Sequence[Account], study: str, shown: Shown) -> Iterator[Question]:
    for account in due:
        bonuses = shown.get(account.name, [])
        if bonuses is None:
            yield Question(account, study, None)
        elif (unrecorded := sum(bonuses) - account.recorded_in(study)) > 0:
            yield Question(account, study, unrecorded)


def postponed(questions: Sequence[Question], answers: Answers) -> set[str]:
    """Those who are said to be paid, and have both a bonus that is shown and unknown ones.

    The answer may mean only the bonus that is shown. So just that is recorded, and the rest of
    their pay is neither sent nor written off until they are asked about again.
    """
    shown = {q.account.name for q in questions if q.unrecorded is not None}
    unknown = {q.account.name for q in questions if q.unrecorded is None}
    return {name for name in shown & unknown if answers.is_paid(name)}


def corrections_from(questions: Sequence[Question], answers: Answers) -> list[Correction]:
    """Turn answers into records. No more counts as pay than is owed, so later work is paid."""
    asked = {EVERYONE, *(question.account.name for question in questions)}
    if stray := sorted({*answers.still_owed, *answers.already_paid} - asked):
        remedy = "Check the id, or leave it out if it has been answered."
        raise InputError(f"There is no question about {stray[0]}.", remedy)
    counted: dict[int, Decimal] = defaultdict(Decimal)
    later = postponed(questions, answers)
    corrections = []
    for account, study, unrecorded in questions:
        if unrecorded is None and account.name in later:
            continue
        pay = Decimal(0)
        if answers.is_paid(account.name):
            owed = account.owed - counted[account.worker]
            pay = owed if unrecorded is None else min(owed, unrecorded)
        top_up = Decimal(0) if unrecorded is None else unrecorded - pay
        counted[account.worker] += pay
        if pay or top_up:
            corrections.append(Correction(account, study, pay, top_up))
    return corrections


def corrected(account: Account, corrections: Iterable[Correction]) -> Account:
    """An account as it will stand once these are recorded."""
    for own in (each for each in corrections if each.account.worker == account.worker):
        in_study = account.recorded_in(own.study) + own.pay + own.top_up
        recorded = account.recorded | {own.study: in_study}
        account = account._replace(sent=account.sent + own.pay, recorded=recorded)
    return account


def record(db: Transaction, corrections: Iterable[Correction], now: float) -> None:
    """Store the organiser's answers, so that they are not asked again."""
    for account, study, pay, top_up in corrections:
        if pay:
            payments.add(db, study, "paid", {account.worker: pay}, now)
        if top_up:
            payments.add(db, study, "top-up", {account.worker: top_up}, now)
    recount_studies(db)
