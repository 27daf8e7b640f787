"""Refitting the model, and choosing when.

A *cold* fit starts from nothing, as `aggregate` does. A *warm* one goes on from the last, where the
task can, and judges again only the items that have moved. No fit runs inside a request or a write
transaction.
"""

import logging
import time
from dataclasses import replace

from crowdtally import notices
from crowdtally.campaign.fitting import findings
from crowdtally.campaign.fitting.checking import items_to_check
from crowdtally.campaign.fitting.evidence import FITTING
from crowdtally.campaign.fitting.following import follow
from crowdtally.campaign.fitting.held import Held
from crowdtally.campaign.fitting.matching import policy_of
from crowdtally.campaign.fitting.ranking import Ranking
from crowdtally.campaign.folder import Campaign
from crowdtally.campaign.records.turns import is_taken, turn_if_free
from crowdtally.campaign.results.outcomes import catch_up, catch_up_briefly
from crowdtally.campaign.settings import Settings
from crowdtally.campaign.settings_changes import quota
from crowdtally.data.items import Item
from crowdtally.store import items, news, picks, state
from crowdtally.store.access import Contended
from crowdtally.store.state import State
from crowdtally.task import Fit

_SHORT_REST, _LONG_REST = 4, 20
"""The rest after a fit, as a multiple of its length, so that fitting never crowds out requests.
It is short while the fit decides which items are handed out."""
_QUICK_SECONDS = 1
"""A cold fit that is this quick is no worse to wait for than a warm one."""
_GROWTH = 1.25
"""With so many times the readings of the last cold fit, it is no longer worth going on from."""

_log = logging.getLogger(__name__)


def refit(campaign: Campaign, refitter: "Refitter | None" = None) -> None:
    """Do all that a fitter and a server would: fit from cold, and take up the results."""
    (refitter or Refitter()).refit(campaign, cold=True)
    catch_up(campaign)
    follow(campaign)


class Refitter:
    """Keeps the evidence and the last fit, and knows how long fits take."""

    def __init__(self) -> None:
        self.cold_seconds = 0.0
        self._ranking = Ranking()
        self._held: Held | None = None
        self._fit: Fit | None = None
        self._fitted = self._fitted_cold = 0
        """How many readings the last fit had, and the last cold one."""
        self._was_warm = False
        self._ended = self._cold_ended = self._seconds = self._pause = 0.0

    def refit_if_due(self, campaign: Campaign, seen: State) -> None:
        """Somebody who waits for a fit gets one soon. Otherwise fits rest, cold ones longest."""
        rested = time.monotonic() - self._ended
        is_stale = seen.revision != seen.fitted_revision
        is_cold_due = time.monotonic() >= self._cold_ended + _LONG_REST * self.cold_seconds
        if is_stale and seen.refit_wanted and not seen.refit_error:
            if rested >= self._pause:
                self.refit(campaign, cold=self.cold_seconds < _QUICK_SECONDS, in_haste=True)
                self._pause = self._seconds / 4
        elif campaign.clock() >= seen.refit_due_at:
            if is_stale or (self._was_warm and is_cold_due):
                self.refit(campaign, cold=is_cold_due)
        elif is_stale and rested >= self._rest(campaign, _SHORT_REST) and _buys_doubts(campaign):
            self.refit(campaign, in_haste=True)

    def refit(self, campaign: Campaign, *, cold: bool = False, in_haste: bool = False) -> None:
        """Fit the readings so far and publish the result. A failure is noted for the organiser.

        Args:
            in_haste: Workers may soon need another, so the organiser's tables are left for later.
        """
        started, failure, is_first = time.monotonic(), None, not self._fitted
        try:
            with campaign.database.write_statement() as db:
                state.change(db, refit_wanted=False)
            with campaign.database.read() as db:
                steady = replace(campaign, settings=campaign.settings_in_force(db))
            self._ranking.study(steady)
            started = time.monotonic()  # Texts are read only once, which calls for no longer rest.
            with notices.collecting(quiet=True):
                self._fit_and_publish(steady, cold)
            if not (in_haste or is_taken(campaign)):  # An add catches up by itself.
                catch_up_briefly(campaign)
        except Contended:  # PostgreSQL broke a deadlock. The next fit publishes the rest.
            self._fit = None
        except Exception as error:  # Whatever goes wrong in a model, the workers must carry on.
            _log.exception("The refit failed.")
            failure = f"{type(error).__name__}: {error}"[:500]
            self._held, self._was_warm = None, False
        self._ended = time.monotonic()
        took = self._ended - started
        self._seconds = 0.0 if is_first else took  # The first may have had to compile.
        if not self._was_warm:
            self._cold_ended, self.cold_seconds = self._ended, took
        rest = _SHORT_REST if campaign.settings.likeliest_first else _LONG_REST
        due_at = campaign.clock() + self._rest(campaign, rest)
        with campaign.database.write_statement() as db:
            state.change(db, refit_error=failure, refit_took=took, refit_due_at=due_at)

    def _rest(self, campaign: Campaign, multiple: float) -> float:
        return max(multiple * self._seconds, campaign.settings.adaptive.refit_seconds)

    def _fit_and_publish(self, campaign: Campaign, cold: bool) -> None:
        with campaign.database.read() as db:
            before, settings = state.get(db), campaign.settings_in_force(db)
            if self._held is not None and self._held.edits == before.edits:
                self._held.read_on(db)
            else:
                self._held = self._fit = None  # So that two are never in memory at once.
                self._held = Held(db, settings)
            held = self._held
            cold |= self._fit is None or len(held.evidence.readings) > _GROWTH * self._fitted_cold
            fresh = [] if cold else news.fresh_items(db)
        campaign, self._was_warm = replace(campaign, settings=settings), False
        self._ranking.publish(campaign, held.evidence)
        times = {}
        if held.evidence.readings:
            to_check = items_to_check(settings, held.evidence)
            with FITTING:
                fit = self._fit_again(
                    settings, held, None if cold else {*map(str, fresh), *to_check}
                )
                found = findings.conclude(settings, held, fit, to_check)
            findings.publish(campaign, before, found)
            if settings.grows:
                further = settings.task.further_items(fit, held.evidence, policy_of(settings))
                if further and not _add(campaign, before, held, further):
                    return
            times = {"refitted_at": campaign.clock()}
        with campaign.database.write_beside("results") as db:
            if not findings.is_overtaken(db, before):
                state.change(db, fitted_revision=before.revision, **times)

    def _fit_again(self, settings: Settings, held: Held, to_judge: set[str] | None) -> Fit:
        """With no items `to_judge`, the fit is a cold one."""
        last, self._fit = self._fit, None
        fit = None
        if last is not None and to_judge is not None:
            fit = settings.task.refit(last, held.since(self._fitted, to_judge))
        del last
        self._fitted, self._was_warm = len(held.evidence.readings), fit is not None
        if fit is None:
            fit, self._fitted_cold = settings.task.fit(held.evidence), self._fitted
        self._fit = fit
        return fit


def _buys_doubts(campaign: Campaign) -> bool:
    """Whether every item has its quota, so that each further reading is bought on a fit's word."""
    if not campaign.settings.is_adaptive:
        return False
    with campaign.database.read() as db:
        return not picks.least_read(db, 0, 1)


def _add(campaign: Campaign, before: State, held: Held, further: list[Item]) -> bool:
    """Store the items that a fit has made. If an add is under way, a later fit must do it."""
    with turn_if_free(campaign) as has_turn:
        if has_turn:
            with campaign.database.write() as db:
                if not findings.is_overtaken(db, before):
                    new = [item for item in further if not items.is_named(db, item.name)]
                    ids = items.add(db, new, quota(campaign.settings), campaign.random)
                    held.keep(items.some(db, ids))
    return has_turn
