"""The campaign at a glance: progress, spend, the funnel, and what the organiser should know."""

from collections import Counter
from decimal import Decimal
from typing import Literal

from crowdtally.campaign import alerts
from crowdtally.campaign.folder import Campaign
from crowdtally.campaign.pay.spending import can_pay, prolific_costs, prolific_notices
from crowdtally.campaign.people.bursts import recent_bursts
from crowdtally.campaign.results import table
from crowdtally.campaign.settings import Settings
from crowdtally.campaign.work import newcomers
from crowdtally.campaign.workload import Workload
from crowdtally.store import listings, outcomes, pairs, state, totals
from crowdtally.store.database import Row, Transaction
from crowdtally.store.state import State

Status = Literal["empty", "finished", "paused", "budget", "weighing", "running"]
"""With `weighing` no reading is wanted, but the model has yet to judge the last ones."""

_DAY = 24 * 3600


class Overview(Workload):
    """The state of a campaign at one moment: its workload, and all else.

    Attributes:
        items: How many there are in each role.
        summary: How many there are with each answer, and in the queue.
        readings: All of them, and `reasons` how many were bought for each reason.
        reserved: The price of the open leases.
        spent: The ledger's total. `prolific` has what comes on top of it.
        projected: The final cost with Prolific's part, if no more workers join and the policy
            wants no more. `most_projected` is the same, if it wants all that it may.
        offers: For each group, how many items in doubt are worth one of its readings.
        doubtful_pairs: How many possible duplicates wait for a decision.
        models: The workers that are models.
        fitter_silent_since: When a fitter was last expected or heard, if work now goes on without.
        fitter_died_at: When a server's fitter last died, if that was within a day.
        flagged: How many workers have a warning sign, and are not blocked.
    """

    def __init__(self, campaign: Campaign) -> None:
        settings, now = campaign.settings, campaign.clock()
        self.summary = table.summary(campaign)
        with campaign.database.read() as db:
            super().__init__(settings, db, now)
            current, self.offers = state.get(db), outcomes.totals(db, "offered")
            self.items, self.reasons = outcomes.count_roles(db), outcomes.totals(db, "bought")
            self.open_leases, self.reserved = totals.open_leases(db, now)
            self.spent = totals.spent(db)
            self.prolific = prolific_costs(db, self.spent)
            ledgers = (self.spent + self.cost, self.spent + self.most_cost)
            self.projected, self.most_projected = (n + prolific_costs(db, n).total for n in ledgers)
            of_prolific = list(prolific_notices(campaign, db))
            self.status = _status(campaign, db, current, self, self.spent)
            self.bursts, self.flagged = recent_bursts(settings, db, now), totals.flagged(db)
            self.models = listings.models(db)
            self.doubtful_pairs = pairs.doubtful_count(db)
            funnel = totals.funnel(db, self.items["training"])
            sent_away = totals.sent_away(db, now - _DAY) if self.status == "running" else {}
            is_full = self.status == "running" and newcomers.is_full(campaign, db)
        if self.open_leases:
            sent_away.pop("no_work", None)  # While others are reading, that is no stall.
        self.paused, self.samples = current.paused, current.samples
        self.refitted_at = current.refitted_at
        self.fitter_silent_since = current.fitter_seen_at if current.lacks_fitter(now) else None
        is_recent = (current.fitter_died_at or 0) > now - _DAY
        self.fitter_died_at = current.fitter_died_at if is_recent else None
        prices = (
            settings.pay.survey * settings.has_survey,
            *map(settings.price, settings.group_names),
        )
        self.is_paid = bool(self.spent or self.prolific.total or any(prices))
        self.readings = sum(self.reasons.values())
        self.funnel = _stages(settings, funnel, self.items)
        out_of_gold = funnel.out_of_gold if self.items["gold"] else 0
        self.notices = [
            *alerts.missing_steps(settings, self.items | {"regular": self.total_items}),
            *alerts.of_set_up(settings, current),
            *alerts.of_workers(out_of_gold, sent_away, is_full),
            *alerts.of_money(settings, self, self.projected),
            *of_prolific,
        ]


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


def _status(
    campaign: Campaign, db: Transaction, current: State, workload: Workload, spent: Decimal
) -> Status:
    settings = campaign.settings
    # Any new reading changes what the model thinks of its worker, and so can reopen other items.
    may_reopen = "settled" in workload.stages and current.revision != current.fitted_revision
    if not workload.total_items:
        return "empty"
    if workload.finished_items == workload.total_items and not may_reopen:
        return "finished"
    if current.paused:
        return "paused"
    may_join = [] if settings.recruiting.invitation_only else [settings.recruiting.group]
    at_work = set(totals.groups_at_work(db)) - settings.model_groups
    groups = [*at_work, *may_join] or settings.group_names
    cheapest = min(map(settings.price, groups))
    if not can_pay(campaign, current._replace(committed=spent), cheapest):
        return "budget"
    return "running" if workload.readings_left or current.refit_error else "weighing"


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
