"""The campaign at a glance: progress, spend, the funnel, and what the organiser should know."""

from collections import Counter
from collections.abc import Iterator
from decimal import Decimal
from statistics import median

from crowdtally.campaign.folder import Campaign
from crowdtally.campaign.settings import Settings
from crowdtally.store import items, listings, state, totals
from crowdtally.store.database import Row
from crowdtally.store.state import State

PROLIFIC_MINIMUM_HOURLY = {"USD": Decimal(8), "GBP": Decimal(6)}

_RECENT_READINGS = 1000
_PACE_SECONDS = 3600
_CENT = Decimal("0.01")


class Overview:
    """The state of a campaign at one moment.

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

    def __init__(self, campaign: Campaign) -> None:
        settings, now = campaign.settings, campaign.clock()
        with campaign.database.read() as db:
            self.items, self.reasons = items.count_roles(db), totals.reasons(db)
            self.finished_items, self.readings_done, self.readings_left = totals.workload(db)
            self.open_leases, self.reserved = totals.open_leases(db, now)
            self.spent = totals.spent(db)
            current = state.get(db)
            funnel = totals.funnel(db, self.items["training"])
            recent = totals.recent_readings(db, _RECENT_READINGS)
        self.paused, self.samples = current.paused, current.samples
        self.refitted_at = current.refitted_at
        self.readings = sum(self.reasons.values())
        gold_share = settings.gold.share if self.items["gold"] else 0
        to_buy = round(self.readings_left / (1 - gold_share))
        price = median(r.price for r in recent) if recent else settings.usual_price
        self.projected = self.spent + (price * to_buy).quantize(_CENT)
        self.seconds_left = _seconds_left(recent, to_buy, now)
        self.median_seconds = median(r.seconds for r in recent) if recent else None
        self.hourly_pay: Decimal | None = None
        if self.median_seconds:
            self.hourly_pay = (price * 3600 / Decimal(max(self.median_seconds, 1))).quantize(_CENT)
        self.funnel = _stages(settings, funnel, self.items)
        self.notices = list(self._notices(settings, current, funnel))

    def _notices(self, settings: Settings, current: State, funnel: Row) -> Iterator[str]:
        currency, budget = settings.pay.currency, settings.pay.budget
        yield from missing_steps(settings, self.items)
        if self.samples:
            yield "The items are the template's samples. The first `crowdtally add` replaces them."
        if error := current.refit_error:
            yield f"The last refit of the model failed, and work goes on without it: {error}"
        if (unchecked := funnel.out_of_gold) and self.items["gold"]:
            who = "1 worker has" if unchecked == 1 else f"{unchecked} workers have"
            remedy = "Mark more to keep checking them."
            yield f"{who} seen all the gold and gone on without it. {remedy}"
        if budget is not None and self.readings_left and self.projected > budget:
            yield (
                f"Finishing will cost about {self.projected} {currency}, and work stops at the "
                f"budget of {budget}. Raise `pay.budget` to finish."
            )
        least = PROLIFIC_MINIMUM_HOURLY.get(currency, 0)
        hourly = self.hourly_pay
        if settings.recruiting.service == "prolific" and hourly is not None and hourly < least:
            yield (
                f"Readings pay {hourly} {currency} an hour at the median time, before any study "
                f"reward. Prolific's minimum is {least}."
            )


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


def survey_summary(campaign: Campaign) -> dict[str, tuple[list[tuple[str, int]], int]]:
    """For each survey question by name: how often each answer was given, and how often none."""
    with campaign.database.read() as db:
        surveys = listings.surveys(db).values()
    summary = {}
    for question in campaign.settings.survey.questions:
        given = [survey.get(question.name, []) for survey in surveys]
        counts = Counter(
            answer if question.choices else answer.casefold() for each in given for answer in each
        )
        rows = [(choice, counts[choice]) for choice in question.choices] or counts.most_common()
        summary[question.name] = rows, given.count([])
    return summary


def _seconds_left(recent: list[Row], to_buy: int, now: float) -> float | None:
    lately = [reading for reading in recent if reading.submitted_at > now - _PACE_SECONDS]
    if not to_buy or not lately:
        return None if to_buy else 0.0
    return float(to_buy * (now - min(r.submitted_at - r.seconds for r in lately)) / len(lately))


def _stages(settings: Settings, funnel: Row, roles: dict[str, int]) -> list[tuple[str, int]]:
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
