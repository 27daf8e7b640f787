"""The few figures by which a running campaign is monitored. None needs a look at every item."""

from collections import Counter
from typing import Literal, NamedTuple

from crowdtally.campaign.folder import Campaign
from crowdtally.store import outcomes, state, totals


class Vital(NamedTuple):
    """A figure for the whole campaign, or one for each stage. A `counter` never falls."""

    name: str
    kind: Literal["counter", "gauge"]
    meaning: str
    value: float | dict[str, int]


def has_fitter(campaign: Campaign) -> bool:
    """Whether a fitter is at work. It raises if the database cannot be read."""
    with campaign.database.read() as db:
        return state.get(db).has_fitter(campaign.clock())


def vitals(campaign: Campaign) -> list[Vital]:
    """The figures as they stand. They are the same whichever server is asked."""
    now, stages = campaign.clock(), Counter[str]()
    with campaign.database.read() as db:
        current, (leases, reserved) = state.get(db), totals.open_leases(db, now)
        (workers, readings), spent = totals.workers_and_readings(db), totals.spent(db)
        for count in outcomes.counts(db):
            stages[count.stage] += count.items
    unfitted = current.revision - current.fitted_revision
    found = [
        Vital("readings", "counter", "Readings stored, with training and gold.", readings),
        Vital("workers", "counter", "Workers who have joined.", workers),
        Vital("open_leases", "gauge", "Items that are being read.", leases),
        Vital("items", "gauge", "Items at each stage, as last counted.", dict(stages)),
        Vital("spent", "gauge", "What workers have earned.", float(spent)),
        Vital("reserved", "gauge", "The price of the open leases.", float(reserved)),
        Vital("paused", "gauge", "1 while the work is paused.", current.paused),
        Vital("fitter_up", "gauge", "1 while a fitter is at work.", current.has_fitter(now)),
        Vital("fit_failed", "gauge", "1 if the last fit failed.", bool(current.refit_error)),
        Vital("fit_seconds", "gauge", "How long the last fit took.", current.refit_took),
        Vital("fit_timestamp_seconds", "gauge", "When it ended.", current.refitted_at or 0),
        Vital("unfitted_changes", "gauge", "Readings, lapses and edits since.", unfitted),
    ]
    if (budget := campaign.settings.pay.budget) is not None:
        found.append(Vital("budget", "gauge", "The most that may be spent.", float(budget)))
    return found
