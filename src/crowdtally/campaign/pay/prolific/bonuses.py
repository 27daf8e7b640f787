"""Paying the ledger as Prolific bonuses, never twice.

Prolific pays again if a request is repeated, and a lost answer does not say whether it paid. So
each payout is on disk before its request leaves, the request leaves once, and while a payout's
outcome is unknown nothing more is paid.
"""

import hashlib
from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import NamedTuple

from crowdtally import notices
from crowdtally.campaign.folder import Campaign
from crowdtally.campaign.pay.prolific import unrecorded
from crowdtally.campaign.pay.prolific.review import review_study
from crowdtally.campaign.pay.prolific.unrecorded import Answers, Correction, Question
from crowdtally.errors import CrowdtallyError
from crowdtally.services.prolific import BATCH, NoEffect, Prolific, ProlificError
from crowdtally.services.prolific_replies import Quote
from crowdtally.store import payments
from crowdtally.store.database import Transaction
from crowdtally.store.payments import Account, Payout, PayoutState

SETTLING_SECONDS = 30 * 60
"""How long a payout may still be on its way. Until then, it cannot be declared unpaid."""

_NO_ANSWERS = Answers()
_SETTLE = "Run `crowdtally prolific settle` on this campaign to see what Prolific shows of it."


class PaymentError(CrowdtallyError):
    """Paying stopped, because going on might pay somebody twice."""


class Unanswered(PaymentError):
    """Paying stopped, because only the organiser can tell whether some workers have been paid."""

    def __init__(self, questions: Sequence[Question]) -> None:
        super().__init__(
            "These participants may have had their pay already, so no money has moved.",
            "Look at their bonuses on Prolific's site. Then add --still-owed ID for one who has "
            "had only a top-up or nothing more, or --already-paid ID for one who has had this "
            f"pay. In place of an id, `{unrecorded.EVERYONE}` answers for all the rest.",
        )
        self.questions = questions


class PaymentPlan(NamedTuple):
    """A preview of payment.

    Attributes:
        due: The accounts to pay, as they stood then, with the corrections made.
        quotes: What Prolific will charge for each `BATCH` of them.
        elsewhere: Those of workers who are owed money, but have no submission in the study.
        corrections: The organiser's answers, which are recorded only when the plan is carried out.
        postponed: The accounts with pay still in question after those, which are not paid yet.
    """

    study: str
    due: list[Account]
    quotes: list[Quote]
    elsewhere: list[Account]
    corrections: list[Correction]
    postponed: list[Account]

    @property
    def cost(self) -> Decimal:
        """What will leave the organiser's balance, with fees and tax."""
        return sum((quote.total_amount for quote in self.quotes), Decimal(0))

    @property
    def check_code(self) -> str:
        """A digest of the corrections, if there are any, since the cost does not reflect them."""
        lines = [f"{c.account.name} {c.study} {c.pay:.2f} {c.top_up:.2f}" for c in self.corrections]
        return hashlib.sha256("\n".join(lines).encode()).hexdigest()[:6] if lines else ""


class UnsettledPayout(NamedTuple):
    """A payout whose outcome is unknown.

    Attributes:
        arrived: The workers whom Prolific shows paid.
        unknown: Those whose bonuses Prolific does not give, or for whom it shows others as well.
    """

    payout: Payout
    accounts: list[Account]
    arrived: set[int]
    unknown: set[int]


def total(accounts: Iterable[Account]) -> Decimal:
    """What these workers are owed between them."""
    return sum((account.owed for account in accounts), Decimal(0))


def plan_bonuses(
    campaign: Campaign, prolific: Prolific, study: str, answers: Answers = _NO_ANSWERS
) -> PaymentPlan:
    """Work out what the study's participants are still owed, and ask its price. Nothing is paid.

    Raises:
        Unanswered: Some may have been paid, and `answers` does not say.
    """
    submissions = [match.submission for match in review_study(campaign, prolific, study).matches]
    participants = {submission.participant_id for submission in submissions}
    with campaign.database.read() as db:
        _refuse_if_unsettled(db)
        owed = [account for account in payments.accounts(db) if account.owed > 0]
    here = [account for account in owed if account.name in participants]
    elsewhere = [account for account in owed if account.name not in participants]
    questions = unrecorded.find_questions(campaign, prolific, study, submissions, here)
    corrections = unrecorded.corrections_from(questions, answers)
    if unanswered := [q for q in questions if answers.is_paid(q.account.name) is None]:
        raise Unanswered(unanswered)
    corrected = (unrecorded.corrected(account, corrections) for account in here)
    left = [account for account in corrected if account.owed > 0]
    later = unrecorded.postponed(questions, answers)
    due = [account for account in left if account.name not in later]
    postponed = [account for account in left if account.name in later]
    quotes = [_quote(prolific, study, due[n : n + BATCH]) for n in range(0, len(due), BATCH)]
    return PaymentPlan(study, due, quotes, elsewhere, corrections, postponed)


def pay_bonuses(campaign: Campaign, prolific: Prolific, plan: PaymentPlan) -> None:
    """Pay exactly what a plan previewed. After a failure, a new plan holds what is left."""
    with campaign.database.write() as db:
        _refuse_if_changed(db, [correction.account for correction in plan.corrections])
        unrecorded.record(db, plan.corrections, campaign.clock())
    for done, quote in zip(range(0, len(plan.due), BATCH), plan.quotes, strict=True):
        try:
            _pay(campaign, prolific, plan.study, plan.due[done : done + BATCH], quote)
        except CrowdtallyError:
            if done:
                notices.warn(f"The first {done:,} workers were paid before this failure.")
            raise


def find_unsettled(campaign: Campaign, prolific: Prolific) -> UnsettledPayout | None:
    """Set the unsettled payout, if there is one, beside Prolific's record of bonuses."""
    with campaign.database.read() as db:
        payout = payments.unsettled(db)
        if payout is None:
            return None
        accounts = [a for a in payments.accounts(db) if a.worker in payout.amounts]
    submissions = prolific.submissions(payout.study)
    shown = unrecorded.bonuses_shown(prolific, submissions, {a.name for a in accounts})
    arrived, unknown = set(), set()
    for account in accounts:
        bonuses, recorded = shown.get(account.name), account.recorded_in(payout.study)
        if bonuses is None or sum(bonuses) > recorded:
            unknown.add(account.worker)
        elif sum(bonuses) == recorded:
            arrived.add(account.worker)
    return UnsettledPayout(payout, accounts, arrived, unknown)


def settle(campaign: Campaign, unsettled: UnsettledPayout, *, paid: bool) -> None:
    """Record the organiser's verdict. Whoever Prolific shows as paid stays paid."""
    payout = unsettled.payout
    now = campaign.clock()
    if not paid and len(unsettled.arrived) == len(unsettled.accounts):
        raise PaymentError("Prolific shows all of this payout as paid.", "Settle it with --paid.")
    if not paid and (left := payout.created_at + SETTLING_SECONDS - now) > 0:
        raise PaymentError(
            "This payout may still be on its way.", f"Look again in {left // 60 + 1:.0f} minutes."
        )
    with campaign.database.write() as db:
        if payments.unsettled(db) != payout:
            raise PaymentError("This payout has just been settled by somebody else.")
        if not paid and unsettled.arrived:
            payments.keep_only(db, payout.id, unsettled.arrived)
        payments.finish(db, payout.id, "paid" if paid or unsettled.arrived else "cancelled", now)


def _quote(prolific: Prolific, study: str, batch: Sequence[Account]) -> Quote:
    quote = prolific.quote_bonuses(study, {account.name: account.owed for account in batch})
    if quote.amount not in (None, total(batch)):
        raise PaymentError(
            f"Prolific took bonuses of {total(batch):.2f} to be {quote.amount:.2f}.",
            "Nothing was paid. Upgrade crowdtally, or pay on Prolific's site.",
        )
    return quote


def _pay(
    campaign: Campaign, prolific: Prolific, study: str, batch: Sequence[Account], quote: Quote
) -> None:
    with campaign.database.write() as db:
        _refuse_if_changed(db, batch)
        amounts = {account.worker: account.owed for account in batch}
        payout = payments.add(db, study, "sending", amounts, campaign.clock(), quote.id)
    try:
        prolific.pay_bonuses(quote)
    except NoEffect:
        _finish(campaign, payout, "cancelled")
        raise
    except ProlificError as error:
        problem = f"{error.problem} Payout {payout} may or may not have been paid."
        raise PaymentError(problem, _SETTLE) from error
    _finish(campaign, payout, "paid")


def _finish(campaign: Campaign, payout: int, state: PayoutState) -> None:
    with campaign.database.write() as db:
        payments.finish(db, payout, state, campaign.clock())


def _refuse_if_changed(db: Transaction, previewed: Sequence[Account]) -> None:
    _refuse_if_unsettled(db)
    recorded = {account.worker: account.recorded for account in payments.accounts(db)}
    if any(recorded.get(account.worker) != account.recorded for account in previewed):
        problem = "Some of these workers have been paid since the preview."
        raise PaymentError(problem, "Preview again.")


def _refuse_if_unsettled(db: Transaction) -> None:
    if (payout := payments.unsettled(db)) is not None:
        problem = f"Payout {payout.id} is being sent now, or its outcome was lost."
        raise PaymentError(problem, _SETTLE)
