"""The campaign at a glance: progress, spend, the funnel, and what the organiser should know."""

from collections import Counter
from collections.abc import Iterator
from decimal import Decimal
from statistics import median
from typing import NamedTuple

from crowdtally.campaign.folder import Campaign
from crowdtally.campaign.settings import Settings
from crowdtally.store import items, listings, state, totals
from crowdtally.store.totals import Funnel, Recent

PROLIFIC_MINIMUM_HOURLY = {"USD": Decimal(8), "GBP": Decimal(6)}

_RECENT_READINGS = 1000
_PACE_SECONDS = 3600
_CENT = Decimal("0.01")


class Overview(NamedTuple):
    """The state of a campaign.

    Attributes:
        items: How many there are in each role.
        readings: All readings. `readings_done` and `readings_left` count those of ordinary
            items. Under the adaptive policy what is left is a floor, since refits may add to it.
        reserved: The price of the open leases.
        projected: The final cost, if no more workers join.
        seconds_left: At the pace of the last hour, if there was one.
        hourly_pay: For recent readings, at their median time.
        reasons: How many readings were bought for each reason.
    """

    paused: bool
    samples: bool
    items: dict[str, int]
    finished_items: int
    readings: int
    readings_done: int
    readings_left: int
    open_leases: int
    spent: Decimal
    reserved: Decimal
    budget: Decimal | None
    projected: Decimal
    seconds_left: float | None
    median_seconds: float | None
    hourly_pay: Decimal | None
    funnel: list[tuple[str, int]]
    reasons: dict[str, int]
    refitted_at: float | None
    notices: list[str]


class SurveySummary(NamedTuple):
    """How often each answer to a survey question was given, and how often none was."""

    name: str
    text: str
    counts: list[tuple[str, int]]
    withheld: int


def overview(campaign: Campaign) -> Overview:
    """Sum up the campaign."""
    settings, now = campaign.settings, campaign.clock()
    with campaign.database.read() as db:
        current, roles, work = state.get(db), items.count_roles(db), totals.workload(db)
        funnel, reasons = totals.funnel(db, roles["training"]), totals.reasons(db)
        spent, (open_leases, reserved) = totals.spent(db), totals.open_leases(db, now)
        recent = totals.recent_readings(db, _RECENT_READINGS)
    to_buy = round(work.left / (1 - settings.gold.share)) if roles["gold"] else work.left
    price = median(r.price for r in recent) if recent else settings.usual_price
    seconds = median(r.seconds for r in recent) if recent else None
    summary = Overview(
        paused=current.paused,
        samples=current.samples,
        items=roles,
        finished_items=work.finished,
        readings=sum(reasons.values()),
        readings_done=work.done,
        readings_left=work.left,
        open_leases=open_leases,
        spent=spent,
        reserved=reserved,
        budget=settings.pay.budget,
        projected=spent + (price * to_buy).quantize(_CENT),
        seconds_left=_seconds_left(recent, to_buy, now),
        median_seconds=seconds,
        hourly_pay=(price * 3600 / Decimal(max(seconds, 1))).quantize(_CENT) if seconds else None,
        funnel=_stages(settings, funnel, roles),
        reasons=reasons,
        refitted_at=current.refitted_at,
        notices=[],
    )
    summary.notices.extend(missing_steps(settings, roles))
    summary.notices.extend(_notices(settings, summary, funnel, current.refit_error))
    return summary


def missing_steps(settings: Settings, roles: dict[str, int]) -> Iterator[str]:
    """Say which steps of the protocol the campaign has no items for."""
    mend = "Mark some on the organiser's Items page, or add annotated ones."
    if not roles["regular"]:
        yield "There are no ordinary items, so there is no work. Add some with `crowdtally add`."
    if settings.training.items and not roles["training"]:
        yield f"There are no training items, so workers start without training. {mend}"
    if settings.gold.share and not roles["gold"]:
        yield f"There is no gold, so workers are neither checked nor blocked. {mend}"


def set_paused(campaign: Campaign, paused: bool) -> None:
    """Stop or resume handing out work. Workers can still finish the item that they hold."""
    with campaign.database.write() as db:
        state.change(db, paused=paused)


def survey_summary(campaign: Campaign) -> list[SurveySummary]:
    """Count the answers to each survey question."""
    with campaign.database.read() as db:
        surveys = [answers for _, answers in listings.surveys(db)]
    summaries = []
    for question in campaign.settings.survey.questions:
        given = [survey.get(question.name, []) for survey in surveys]
        counts = Counter(
            answer if question.choices else answer.casefold() for each in given for answer in each
        )
        rows = [(choice, counts[choice]) for choice in question.choices] or counts.most_common()
        summaries.append(SurveySummary(question.name, question.text, rows, given.count([])))
    return summaries


def _seconds_left(recent: list[Recent], to_buy: int, now: float) -> float | None:
    lately = [reading for reading in recent if reading.submitted_at > now - _PACE_SECONDS]
    if not to_buy or not lately:
        return None if to_buy else 0.0
    return to_buy * (now - min(r.submitted_at - r.seconds for r in lately)) / len(lately)


def _stages(settings: Settings, funnel: Funnel, roles: dict[str, int]) -> list[tuple[str, int]]:
    stages = (
        ("Arrived", funnel.joined, True),
        ("Consented", funnel.consented, True),
        ("Took the quiz", funnel.quizzed, settings.quiz.questions),
        ("Passed the quiz", funnel.qualified, settings.quiz.questions),
        ("Answered the survey", funnel.surveyed, settings.survey.enabled),
        ("Finished training", funnel.trained, roles["training"]),
        ("Active", funnel.working, True),
    )
    return [(name, count) for name, count, applies in stages if applies]


def _notices(
    settings: Settings, summary: Overview, funnel: Funnel, refit_error: str | None
) -> Iterator[str]:
    currency = settings.pay.currency
    if summary.samples:
        yield "The items are the template's samples. The first `crowdtally add` replaces them."
    if refit_error:
        yield f"The last refit of the model failed, and work goes on without it: {refit_error}"
    if funnel.out_of_gold and summary.items["gold"]:
        who = "1 worker has" if funnel.out_of_gold == 1 else f"{funnel.out_of_gold} workers have"
        yield f"{who} seen all the gold and gone on without it. Mark more to keep checking them."
    if summary.budget is not None and summary.readings_left and summary.projected > summary.budget:
        yield (
            f"Finishing will cost about {summary.projected} {currency}, and work stops at the "
            f"budget of {summary.budget}. Raise `pay.budget` to finish."
        )
    least = PROLIFIC_MINIMUM_HOURLY.get(currency)
    hourly = summary.hourly_pay
    if (
        settings.recruiting.service == "prolific"
        and least
        and hourly is not None
        and hourly < least
    ):
        yield (
            f"Readings pay {hourly} {currency} an hour at the median time, before any study "
            f"reward. Prolific's minimum is {least}."
        )
