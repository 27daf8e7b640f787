"""Reading what a study costs, for the budget to count."""

from decimal import ROUND_UP, Decimal

from crowdtally import notices
from crowdtally.campaign.folder import Campaign
from crowdtally.campaign.pay.spending import can_pay, recount_studies
from crowdtally.services.prolific import NotFound, Prolific, ProlificError
from crowdtally.services.prolific_replies import Charge, Study
from crowdtally.store import state, studies

_TELLING_AMOUNT = 1
"""On less than this, a fee that is rounded to the cent says too little of the rate."""


def count_study(
    campaign: Campaign,
    prolific: Prolific,
    study: Study,
    *,
    had_sitting: bool = False,
    unreviewed_since: float | None = None,
) -> None:
    """Store a study's cost. If Prolific does not give it, warn, and keep the last that it gave."""
    charges = _charges(prolific, study, campaign.settings.pay.currency)
    with campaign.database.write() as db:
        if charges is None:
            studies.change(db, study.id, had_sitting=had_sitting, unreviewed_since=unreviewed_since)
            return
        rewards, bonuses = charges
        known = studies.Known(
            study=study.id,
            is_draft=study.is_draft,
            had_sitting=had_sitting,
            rewards=rewards.pay,
            fees=rewards.added,
            bonuses=bonuses.pay,
            unreviewed_since=unreviewed_since,
            read_at=campaign.clock(),
        )
        studies.put(db, known)
        telling = bonuses if bonuses.pay >= _TELLING_AMOUNT else rewards
        if telling.pay:
            share = (telling.added / telling.pay).quantize(Decimal("0.0001"), ROUND_UP)
            state.change(db, fee_share=share)
        recount_studies(db)
        current = state.get(db)
    if current.studies_cost and not can_pay(campaign, current, campaign.settings.usual_price):
        notices.warn(
            "With Prolific's rewards and fees the budget is used up, so participants get no "
            "work. Raise `pay.budget`, or offer fewer places."
        )


def forget_study(campaign: Campaign, study: str) -> None:
    """Take a study out of the budget. The rate of fees goes with the last of them."""
    with campaign.database.write() as db:
        studies.remove(db, study)
        if not studies.every(db):
            state.change(db, fee_share=Decimal(0))
        recount_studies(db)


def forget_deleted_drafts(campaign: Campaign, prolific: Prolific) -> None:
    """Free the budget of drafts that have been deleted on Prolific's site."""
    with campaign.database.read() as db:
        drafts = [known.study for known in studies.every(db).values() if known.is_draft]
    for draft in drafts:
        try:
            prolific.study(draft)
        except NotFound:
            forget_study(campaign, draft)
            notices.warn(f"The draft {draft} is gone from Prolific, so the budget leaves it out.")


def _charges(prolific: Prolific, study: Study, currency: str) -> tuple[Charge, Charge] | None:
    """The charges for rewards and for bonuses. An open study will cost at least its projection."""
    try:
        so_far = prolific.cost(study.id, projected=False)
        rewards = [so_far.rewards]
        if study.status != "COMPLETED":
            rewards.append(prolific.cost(study.id, projected=True).rewards)
    except ProlificError as error:
        problem = error.problem
    else:
        if rewards[-1] is not None and rewards[-1].is_given_in(currency):
            highest = max(filter(None, rewards), key=lambda charge: charge.pay)
            return highest, so_far.bonuses or Charge()
        problem = f"Prolific gave none in {currency}."
    notices.warn(f"The budget's figure for this study's cost is missing or out of date. {problem}")
    return None
