"""What is left of the budget."""

from decimal import Decimal

from crowdtally.campaign.folder import Campaign
from crowdtally.store.state import State


def can_pay(campaign: Campaign, current: State, amount: Decimal) -> bool:
    """Whether the budget covers this, beside all that is earned or out on lease."""
    budget = campaign.settings.pay.budget
    return budget is None or current.committed + amount <= budget
