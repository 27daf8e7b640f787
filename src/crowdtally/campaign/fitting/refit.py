"""Refitting the model in the background, and publishing what it concludes.

No fit runs inside a request or a write transaction. Server processes agree through the database
on which of them fits next, and the others pick up what it publishes.
"""

import logging
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from statistics import fmean
from typing import NamedTuple

from crowdtally import notices
from crowdtally.campaign.fitting.checking import items_to_check
from crowdtally.campaign.fitting.evidence import FITTING, load_evidence
from crowdtally.campaign.fitting.matching import Matcher, offers_for, policy_of
from crowdtally.campaign.fitting.ranking import Ranking
from crowdtally.campaign.folder import Campaign
from crowdtally.campaign.records.turns import sweep
from crowdtally.campaign.reloading import reload
from crowdtally.campaign.results.outcomes import catch_up
from crowdtally.campaign.settings import Settings
from crowdtally.campaign.settings_changes import quota
from crowdtally.campaign.work.policies import PATIENCE_SECONDS
from crowdtally.data.groups import model_names
from crowdtally.data.items import Item
from crowdtally.store import items, locks, picks, snapshot, state
from crowdtally.store.database import StorageError, Transaction
from crowdtally.store.snapshot import Estimate, Verdict
from crowdtally.store.state import State
from crowdtally.task import Evidence, Fit, Task

_POLL_SECONDS = 0.5
_BATCH = 1000
_SHORT_REST, _LONG_REST = 4, 20
"""The rest after a fit, as a multiple of its length, so that fitting never crowds out requests.
It is short when the fit decides which items are handed out."""

_log = logging.getLogger(__name__)


class Findings(NamedTuple):
    """What a refit publishes. Only the adaptive policy needs the packed `values` of readings."""

    verdicts: list[Verdict]
    estimates: list[Estimate]
    values: bytes | None
    further_items: list[Item]


@contextmanager
def refitting(campaign: Campaign) -> Iterator[None]:
    """Keep the campaign's model up to date while the block runs."""
    stop = threading.Event()
    thread = threading.Thread(target=_watch, args=(campaign, stop), name="refit", daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join(timeout=5)  # Abandoning a long fit loses nothing that cannot be derived again.


def refit(campaign: Campaign, ranking: Ranking | None = None) -> None:
    """Fit the readings so far and publish the result. A failure is noted for the organiser.

    Args:
        ranking: The one that earlier refits used. A new one has to read every text again.
    """
    ranking = ranking or Ranking()
    started, failure = time.monotonic(), None
    try:
        with campaign.database.read() as db:
            before = state.get(db)
            steady = replace(campaign, settings=campaign.settings_in_force(db))
        ranking.study(steady)
        started = time.monotonic()  # Texts are read only once, which calls for no longer rest.
        with notices.collecting(quiet=True):
            _fit_and_publish(steady, before, ranking)
        _follow(campaign)
    except Exception as error:  # Whatever goes wrong in a model, the workers must carry on.
        _log.exception("The refit failed.")
        failure = f"{type(error).__name__}: {error}"[:500]
    settings, took = campaign.settings, time.monotonic() - started
    rest = took * (_SHORT_REST if settings.follows_fits else _LONG_REST)
    rest = max(rest, settings.adaptive.refit_seconds)
    with campaign.database.write() as db:
        state.change(db, refit_error=failure, refit_took=took, refit_due_at=campaign.clock() + rest)


def conclude(settings: Settings, evidence: Evidence) -> Findings:
    """Fit the task's model to evidence whose items and workers are numbered."""
    fit = settings.task.fit(evidence)
    conclusions = fit.conclusions()
    values = fit.reading_values() if settings.is_adaptive else None
    ordinary = [each for each in evidence.readings if evidence.items[each[0]].gold is None]
    models = model_names(evidence.groups)
    of_models = [(item, answer) for item, worker, answer in ordinary if worker in models]
    counts, by_models = (Counter(item for item, *_ in each) for each in (ordinary, of_models))
    offers = {} if values is None else offers_for(settings, values, counts, by_models)
    for item in items_to_check(settings, evidence):
        offers[item] = dict.fromkeys(settings.group_names, picks.CHECK)
    merged = ((item, conclusions[item].answer) for item in by_models)
    excluded = {item for item, answer in (*of_models, *merged) if settings.excludes(answer)}
    verdicts = [
        Verdict(int(item), count, conclusions[item], offers.get(item, {}), item in excluded)
        for item, count in counts.items()
    ]
    packed = None if values is None else values.to_bytes()
    further = (
        settings.task.further_items(fit, evidence, policy_of(settings)) if settings.grows else []
    )
    return Findings(verdicts, list(_estimates(settings.task, fit)), packed, further)


def _estimates(task: Task, fit: Fit) -> Iterator[Estimate]:
    rates = defaultdict(list)
    for row in fit.result.workers.fill_nan(None).iter_rows(named=True):
        rates[row.pop("worker")].append(row)
    signs = task.warning_signs(fit)
    for worker, rows in rates.items():
        known = [rate for row in rows if (rate := row.get(task.measure.lower())) is not None]
        yield Estimate(int(worker), rows, fmean(known) if known else None, signs.get(worker))


def _watch(campaign: Campaign, stop: threading.Event) -> None:
    ranking = Ranking()
    while not stop.is_set():
        try:
            reload(campaign)
            if _claim(campaign):
                refit(campaign, ranking)
            _follow(campaign)
        except StorageError as error:
            _log.warning("%s", error)
        except Exception:  # One bad turn must not end all refits.
            _log.exception("The refit could not be started.")
            stop.wait(60 * _POLL_SECONDS)
        stop.wait(_POLL_SECONDS)


def _claim(campaign: Campaign) -> bool:
    """Whether this process should fit now. With nothing to fit, it only shows that it is alive."""
    now = campaign.clock()
    with campaign.database.read() as db:
        seen = state.get(db)
    is_stale = seen.revision != seen.fitted_revision
    is_idle = now > seen.refit_due_at + PATIENCE_SECONDS / 2
    if now < seen.refit_due_at or not (is_stale or is_idle):
        return False
    with campaign.database.write() as db:
        if state.get(db).refit_due_at != seen.refit_due_at:
            return False
        # If this process dies in the fit, another takes over when its time has run out.
        allowed = max(PATIENCE_SECONDS / 2, 3 * seen.refit_took) if is_stale else 0
        state.change(db, refit_due_at=now + allowed)
    return is_stale


def _fit_and_publish(campaign: Campaign, before: State, ranking: Ranking) -> None:
    with campaign.database.read() as db:
        evidence = load_evidence(
            db, campaign.settings, unread=campaign.settings.grows, numbered=True
        )
    ranking.publish(campaign, evidence)
    if not evidence.readings:
        with campaign.database.write() as db:
            state.change(db, fitted_revision=before.revision)
        return
    with FITTING:
        verdicts, estimates, values, further = conclude(campaign.settings, evidence)
    # Short transactions, so that workers' requests get their turns in between.
    for start in range(0, len(verdicts), _BATCH):
        with campaign.database.write() as db:
            if _is_overtaken(db, before):
                return
            snapshot.publish_items(db, verdicts[start : start + _BATCH], quota(campaign.settings))
        catch_up(campaign)
    if further and not _add(campaign, before, further):
        return
    with campaign.database.write() as db:
        if _is_overtaken(db, before):
            return
        snapshot.publish_workers(db, estimates)
        if values is not None:
            snapshot.publish_values(db, before.revision, values)
        state.change(db, fitted_revision=before.revision, refitted_at=campaign.clock())


def _add(campaign: Campaign, before: State, further: list[Item]) -> bool:
    """Store the items that a fit has made. If an add is under way, a later fit must do it."""
    with locks.trying(campaign.folder / locks.ADDING, 0) as has_turn:
        if has_turn:
            sweep(campaign)
            with campaign.database.write() as db:
                if not _is_overtaken(db, before):
                    new = [item for item in further if not items.is_named(db, item.name)]
                    items.add(db, new, quota(campaign.settings), campaign.random)
    catch_up(campaign)
    return has_turn


def _is_overtaken(db: Transaction, before: State) -> bool:
    """Whether a fit is of items or rules that have since been replaced."""
    now = state.get(db)
    return (now.samples, now.rules) != (before.samples, before.rules)


def _follow(campaign: Campaign) -> None:
    """Take up the newest values of readings, whichever process published them."""
    if campaign.settings.is_adaptive:
        with campaign.database.read() as db:
            settings, held = campaign.settings_in_force(db), campaign.matcher
            newer = snapshot.newer_values(db, held.revision if held else 0)
        if newer is not None:
            campaign.matcher = Matcher(settings, *newer)
