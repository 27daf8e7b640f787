"""What a fit has found, and publishing as much of that as is news."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from functools import partial
from statistics import fmean
from typing import NamedTuple

from crowdtally.campaign.fitting.held import Held
from crowdtally.campaign.fitting.matching import offers_for
from crowdtally.campaign.folder import Campaign
from crowdtally.campaign.settings import Settings
from crowdtally.campaign.settings_changes import quota
from crowdtally.store import picks, snapshot, state
from crowdtally.store.batches import batches
from crowdtally.store.database import Transaction
from crowdtally.store.snapshot import Estimate, Verdict
from crowdtally.store.state import State
from crowdtally.task import Fit, Task

_BATCH = 300


class Findings(NamedTuple):
    """What a refit publishes. Only the adaptive policy needs the packed `values` of readings."""

    verdicts: list[Verdict]
    estimates: list[Estimate]
    values: bytes | None


def conclude(settings: Settings, held: Held, fit: Fit, to_check: Collection[str] = ()) -> Findings:
    """Judge each ordinary item that a fit has a conclusion on. People are to check some."""
    conclusions = {item: each for item, each in fit.conclusions().items() if item in held.counts}
    counts = {item: held.counts[item] for item in conclusions}
    of_models = {item: answers for item, answers in held.of_models.items() if item in counts}
    values = fit.reading_values() if settings.is_adaptive else None
    by_models = {item: len(answers) for item, answers in of_models.items()}
    offers = {} if values is None else offers_for(settings, values, counts, by_models)
    for item in to_check:
        offers[item] = dict.fromkeys(settings.group_names, picks.CHECK)
    excluded = {
        item
        for item, answers in of_models.items()
        if any(map(settings.excludes, (*answers, conclusions[item].answer)))
    }
    verdicts = [
        Verdict(int(item), count, conclusions[item], offers.get(item, {}), item in excluded)
        for item, count in counts.items()
    ]
    packed = None if values is None else values.to_bytes()
    verdicts.sort(key=lambda each: (not each.priorities, each.item))  # Offers go out first.
    return Findings(verdicts, list(_estimates(settings.task, fit)), packed)


def publish(campaign: Campaign, before: State, findings: Findings) -> None:
    """Store what differs from the last findings, in transactions too short to hold workers up."""
    for write in _writes(campaign, findings):
        with campaign.database.background_write("results") as db:
            if is_overtaken(db, before):
                return
            write(db)


def is_overtaken(db: Transaction, before: State) -> bool:
    """Whether a fit is of items or rules that have since been replaced."""
    now = state.get(db)
    return (now.samples, now.rules) != (before.samples, before.rules)


def _writes(campaign: Campaign, findings: Findings) -> Iterator[Callable[[Transaction], None]]:
    if findings.values is not None:
        yield partial(snapshot.publish_values, contents=findings.values)
    for batch in batches(_changed_items(campaign, findings.verdicts), _BATCH):
        yield partial(snapshot.publish_items, verdicts=batch, quota=quota(campaign.settings))
    with campaign.database.read() as db:
        changed = snapshot.changed_workers(db, findings.estimates)
    for some in batches(changed.items()):
        yield partial(snapshot.publish_workers, changed=dict(some))


def _changed_items(campaign: Campaign, verdicts: list[Verdict]) -> Iterator[Verdict]:
    for batch in batches(verdicts):
        with campaign.database.read() as db:
            changed = snapshot.changed_items(db, batch)
        yield from changed


def _estimates(task: Task, fit: Fit) -> Iterator[Estimate]:
    rates = defaultdict(list)
    for row in fit.result.workers.fill_nan(None).iter_rows(named=True):
        rates[row.pop("worker")].append(row)
    signs = task.warning_signs(fit)
    for worker, rows in rates.items():
        known = [rate for row in rows if (rate := row.get(task.measure.lower())) is not None]
        yield Estimate(int(worker), rows, fmean(known) if known else None, signs.get(worker))
