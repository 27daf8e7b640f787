"""Loading and compiling a campaign's model before its first worker needs it."""

from contextlib import suppress
from itertools import islice

from crowdtally import notices
from crowdtally.campaign.fitting.evidence import FITTING, groups_of
from crowdtally.campaign.fitting.matching import offers_for
from crowdtally.campaign.folder import Campaign
from crowdtally.errors import CrowdtallyError
from crowdtally.store import items
from crowdtally.task import Evidence, SimulatedWorker

_ITEMS, _WORKERS = 40, "abcd"


def warm_up(campaign: Campaign) -> None:
    """Fit a small simulated crowd on items whose answers are known, and throw the result away."""
    settings, task = campaign.settings, campaign.settings.task
    with campaign.database.read() as db:
        known = {item.name: item for _, item in items.some(db, islice(items.answers(db), _ITEMS))}
        groups = groups_of(db, settings, {})
    if not known:
        return
    with FITTING, notices.collecting(quiet=True), suppress(CrowdtallyError):
        answer = task.simulate(known, {name: item.gold for name, item in known.items()}, 0)
        readings = [(i, w, answer(SimulatedWorker(w), i)) for i in known for w in _WORKERS]
        hidden = {name: known[name]._replace(gold=None) for name in islice(known, 0, None, 4)}
        fit = task.fit(Evidence(known | hidden, groups, readings, float(settings.usual_price)))
        task.warning_signs(fit)
        if settings.is_adaptive:
            offers_for(settings, fit.reading_values(), dict.fromkeys(hidden, len(_WORKERS)), {})
