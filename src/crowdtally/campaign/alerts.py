"""What the organiser should be told, each as a sentence or two with its remedy."""

from collections.abc import Iterator, Mapping
from decimal import Decimal

from crowdtally.campaign.settings import Newcomers, Settings
from crowdtally.campaign.workload import Workload
from crowdtally.reports.page import counted
from crowdtally.store.state import State

PROLIFIC_MINIMUM_HOURLY = {"USD": Decimal(8), "GBP": Decimal(6)}


def missing_steps(settings: Settings, roles: Mapping[str, int]) -> Iterator[str]:
    """Say which steps of the protocol the campaign has no items for."""
    mend = "Mark some on the organiser's Items page, or add annotated ones."
    if not roles["regular"]:
        yield "There are no ordinary items, so there is no work. Add some on the Upload page."
    if settings.training.items and not roles["training"]:
        yield f"There are no training items, so workers start without training. {mend}"
    if settings.gold.share and not roles["gold"]:
        yield f"There is no gold, so workers are neither checked nor blocked. {mend}"


def of_set_up(settings: Settings, current: State) -> Iterator[str]:
    """What is wrong with the campaign itself."""
    if current.samples:
        yield "The items are the template's samples. An upload or `crowdtally add` replaces them."
    if error := current.refit_error:
        yield f"The last refit of the model failed, and work goes on without it: {error}"
    is_open = not settings.recruiting.invitation_only
    if is_open and settings.pay.budget and settings.newcomers == Newcomers():
        yield (
            "One person with the link could take the whole budget. Set `[newcomers]` in the "
            "settings, with `joins_per_hour = 60`, `budget_share = 0.4` and `item_share = 0.5`."
        )


def of_workers(out_of_gold: int, sent_away: Mapping[str, int], is_full: bool) -> Iterator[str]:
    """Who goes unchecked, and who was `sent_away` in the last day, by reason, or would be."""
    if out_of_gold:
        who = "1 worker has" if out_of_gold == 1 else f"{out_of_gold} workers have"
        yield f"{who} seen all the gold and gone on without it. Mark more to keep checking them."
    mend = "Block or trust some newcomers on the Workers page, or raise their shares."
    if is_full:
        yield (
            "Nobody new can start by the open link, because those who left before passing gold "
            f"hold the newcomers' whole share of the budget. {mend}"
        )
    elif count := sent_away.get("full"):
        yield (
            f"{counted(count, 'new worker')} found no room in the last day, because of the bounds "
            f"on those who have not passed gold. {mend}"
        )
    if count := sent_away.get("no_work"):
        yield (
            f"{counted(count, 'worker')} ran out of items in the last day, though work remains. "
            "It needs somebody who has not read those items, or who would help more with them."
        )


def of_money(settings: Settings, workload: Workload, projected: Decimal) -> Iterator[str]:
    """Whether the budget falls short of the `projected` cost, or the pay of a minimum."""
    currency, budget = settings.pay.currency, settings.pay.budget
    if budget is not None and workload.readings_left and projected > budget:
        about = "at least" if settings.is_adaptive else "about"
        yield (
            f"Finishing will cost {about} {projected} {currency}, and work stops at the "
            f"budget of {budget}. Raise `pay.budget` to finish."
        )
    least = PROLIFIC_MINIMUM_HOURLY.get(currency, 0)
    on_prolific = settings.recruiting.service == "prolific"
    if on_prolific and (hourly := workload.hourly_pay) is not None and hourly < least:
        yield (
            f"Readings pay {hourly} {currency} an hour at the median time, before any study "
            f"reward. Prolific's minimum is {least}."
        )
