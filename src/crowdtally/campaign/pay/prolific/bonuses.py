"""Paying the ledger as Prolific bonuses, never twice.

Prolific pays again if a request is repeated, and a lost answer does not say whether it paid. So
each payout is on disk before its request leaves, the request leaves once, and while a payout's
outcome is unknown nothing more is paid.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from typing import NamedTuple

from crowdtally import notices
from crowdtally.campaign.folder import Campaign
from crowdtally.campaign.pay.prolific.review import review_study
from crowdtally.errors import CrowdtallyError
from crowdtally.services.prolific import BATCH, NoEffect, Prolific, ProlificError, Quote, Submission
from crowdtally.store import payments
from crowdtally.store.database import Transaction
from crowdtally.store.payments import Account, Payout, PayoutState

SETTLING_SECONDS = 30 * 60
"""How long a payout may still be on its way. Until then, it cannot be declared unpaid."""

_SETTLE = "Run `crowdtally prolific settle` on this campaign to see what Prolific shows of it."


class PaymentError(CrowdtallyError):
    """Paying stopped, because going on might pay somebody twice."""


class PaymentPlan(NamedTuple):
    """A preview of payment.

    Attributes:
        due: The accounts to pay, as they stood then.
        quotes: What Prolific will charge for each `BATCH` of them.
        elsewhere: Those of workers who are owed money, but have no submission in the study.
    """

    study: str
    due: list[Account]
    quotes: list[Quote]
    elsewhere: list[Account]

    @property
    def cost(self) -> Decimal:
        """What will leave the organiser's balance, with fees and tax."""
        return sum((quote.total_amount for quote in self.quotes), Decimal(0))


class UnsettledPayout(NamedTuple):
    """A payout whose outcome is unknown. `arrived` holds the workers whom Prolific shows paid."""

    payout: Payout
    accounts: list[Account]
    arrived: set[int]


def total(accounts: Iterable[Account]) -> Decimal:
    """What these workers are owed between them."""
    return sum((account.owed for account in accounts), Decimal(0))


def plan_bonuses(campaign: Campaign, prolific: Prolific, study: str) -> PaymentPlan:
    """Work out what the study's participants are still owed, and ask its price. Nothing is paid."""
    review = review_study(campaign, prolific, study)
    shown = _bonuses_shown(match.submission for match in review.matches)
    with campaign.database.write() as db:
        _refuse_if_unsettled(db)
        _record_unknown_bonuses(db, study, shown, campaign.clock())
        owed = [account for account in payments.accounts(db, study) if account.owed > 0]
    due = [account for account in owed if account.name in shown]
    quotes = [_quote(prolific, study, due[n : n + BATCH]) for n in range(0, len(due), BATCH)]
    return PaymentPlan(study, due, quotes, [a for a in owed if a.name not in shown])


def pay_bonuses(campaign: Campaign, prolific: Prolific, plan: PaymentPlan) -> None:
    """Pay exactly what a plan previewed. After a failure, a new plan holds what is left."""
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
        accounts = [a for a in payments.accounts(db, payout.study) if a.worker in payout.amounts]
    shown = _bonuses_shown(prolific.submissions(payout.study))
    arrived = {a.worker for a in accounts if shown[a.name] >= a.sent_here}
    return UnsettledPayout(payout, accounts, arrived)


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


def _bonuses_shown(submissions: Iterable[Submission]) -> dict[str, Decimal]:
    shown: dict[str, Decimal] = defaultdict(Decimal)
    for submission in submissions:
        shown[submission.participant_id] += sum(submission.bonus_payments)
    return shown


def _record_unknown_bonuses(
    db: Transaction, study: str, shown: Mapping[str, Decimal], now: float
) -> None:
    """Take on Prolific's record where it is higher, as it is after an old backup is restored."""
    unknown = {
        account.worker: shown[account.name] - account.sent_here
        for account in payments.accounts(db, study)
        if shown.get(account.name, 0) > account.sent_here
    }
    if unknown:
        payments.finish(db, payments.start(db, study, "", unknown, now), "paid", now)
        notices.warn(
            f"Prolific shows {sum(unknown.values()):.2f} in bonuses that this campaign had no "
            "record of sending. They now count as paid."
        )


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
        _refuse_if_unsettled(db)
        sent = {account.worker: account.sent for account in payments.accounts(db, study)}
        if any(sent.get(account.worker) != account.sent for account in batch):
            raise PaymentError(
                "Some of these workers have been paid since the preview.", "Preview again."
            )
        amounts = {account.worker: account.owed for account in batch}
        payout = payments.start(db, study, quote.id, amounts, campaign.clock())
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


def _refuse_if_unsettled(db: Transaction) -> None:
    if (payout := payments.unsettled(db)) is not None:
        problem = f"Payout {payout.id} is being sent now, or its outcome was lost."
        raise PaymentError(problem, _SETTLE)
