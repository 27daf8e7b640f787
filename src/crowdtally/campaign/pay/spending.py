"""What is left of the budget, and what Prolific takes of it.

The server never asks Prolific. Its figures are those that a `prolific` command last read, and
in a campaign that has no study they are all zero.
"""

from collections.abc import Iterator
from datetime import UTC, date, datetime
from decimal import ROUND_UP, Decimal
from typing import NamedTuple

from crowdtally.campaign.folder import Campaign
from crowdtally.store import state, studies, totals
from crowdtally.store.database import Transaction
from crowdtally.store.state import State

REVIEW_DAYS = 21
"""After so long, Prolific approves and pays a submission that still awaits review."""

_REVIEW_SECONDS = REVIEW_DAYS * 24 * 3600
_ZERO = Decimal("0.00")


class ProlificCosts(NamedTuple):
    """What the budget pays beside the ledger.

    Attributes:
        rewards: Those of all the studies. Until one is complete, every place of it counts.
        top_ups: Bonuses that were paid apart from the ledger.
        fees: Fees and tax, on the rewards, on the top-ups and on the ledger's pay.
        read_at: When Prolific was last asked, or None if the campaign has no study.
    """

    rewards: Decimal
    top_ups: Decimal
    fees: Decimal
    read_at: float | None

    @property
    def total(self) -> Decimal:
        """All three together."""
        return self.rewards + self.top_ups + self.fees


def can_pay(campaign: Campaign, current: State, amount: Decimal) -> bool:
    """Whether the budget covers this, beside all that is earned or out on lease."""
    budget = ledger_budget(campaign, current)
    return budget is None or current.committed + amount <= budget


def ledger_budget(campaign: Campaign, current: State) -> Decimal | None:
    """The most that workers can earn in the ledger, once Prolific has had its part."""
    budget = campaign.settings.pay.budget
    if budget is None:
        return None
    return max(budget - current.studies_cost, _ZERO) / (1 + current.fee_share)


def prolific_costs(db: Transaction, earned: Decimal) -> ProlificCosts:
    """What comes on top of a ledger that stands at `earned`, now or in a forecast."""
    known, top_ups = studies.every(db).values(), studies.top_ups(db)
    on_bonuses = (earned + top_ups) * state.get(db).fee_share
    return ProlificCosts(
        rewards=sum((study.rewards for study in known), _ZERO),
        top_ups=top_ups,
        fees=sum((study.fees for study in known), on_bonuses.quantize(_ZERO, ROUND_UP)),
        read_at=max((study.read_at for study in known), default=None),
    )


def spending(campaign: Campaign) -> tuple[Decimal, ProlificCosts]:
    """What workers have earned, and what comes on top of it."""
    with campaign.database.read() as db:
        earned = totals.spent(db)
        return earned, prolific_costs(db, earned)


def recount_studies(db: Transaction) -> None:
    """Bring the sum that `can_pay` reads in line with the studies and the payouts."""
    state.change(db, studies_cost=prolific_costs(db, _ZERO).total)


def approval_date(submitted_at: float) -> date:
    """The day on which Prolific approves a submission, if nobody has reviewed it."""
    return datetime.fromtimestamp(submitted_at + _REVIEW_SECONDS, UTC).date()


def prolific_notices(campaign: Campaign, db: Transaction) -> Iterator[str]:
    """What the organiser should know of the campaign's studies."""
    settings, known = campaign.settings, studies.every(db).values()
    if settings.recruiting.service != "prolific":
        return
    if settings.pay.budget is not None and not known:
        yield (
            "The budget does not count Prolific's rewards and fees until you draft or read a "
            "study with `crowdtally prolific`."
        )
    unread = studies.first_unread_ending(db, after=campaign.clock() - _REVIEW_SECONDS)
    if times := list(filter(None, (unread, *(study.unreviewed_since for study in known)))):
        yield (
            f"Prolific approves and pays any submission that is not reviewed in {REVIEW_DAYS} "
            f"days. The first may be due on {approval_date(min(times))}. Review them with "
            "`crowdtally prolific approve`."
        )
