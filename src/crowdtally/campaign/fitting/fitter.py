"""The fitter: it refits the model and keeps the outcomes up to date, for as long as it runs.

A campaign may have several, on any machines. They agree through the database on one that works, and
another takes over if it falls silent.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from crowdtally.campaign.fitting.following import repeating
from crowdtally.campaign.fitting.refit import Refitter
from crowdtally.campaign.fitting.warming import warm_up
from crowdtally.campaign.folder import Campaign
from crowdtally.campaign.records.turns import is_taken
from crowdtally.campaign.reloading import reload
from crowdtally.campaign.results.outcomes import advance
from crowdtally.store import state
from crowdtally.store.database import StorageError

_POLL_SECONDS = 0.1
_BEAT_SECONDS, _TAKEOVER_SECONDS = 3, 15
_OUTCOME_SECONDS = 6
"""Outcomes wait a little longer than the usual refit, which would change them again."""
_HUNG_SECONDS, _HUNG_FITS = 900, 10
"""A fit that has taken this long, and so many times the last cold one, is taken to have hung."""


@contextmanager
def refitting(campaign: Campaign, name: str = "a server's thread") -> Iterator[None]:
    """Be a fitter while the block runs. One that starts again under its `name` need not wait."""
    fitter = _Fitter(campaign, name)
    try:
        with (
            repeating(fitter.beat, "heartbeat", _BEAT_SECONDS),
            repeating(fitter.work, "fitter", _POLL_SECONDS),
        ):
            yield
    finally:
        resign(campaign, name)


def resign(campaign: Campaign, name: str) -> None:
    """Let another fitter take over at once, if this is the one that works."""
    with suppress(StorageError), campaign.database.write_statement() as db:
        state.drop_fitter(db, name)


class _Fitter:
    def __init__(self, campaign: Campaign, name: str) -> None:
        self._campaign, self._name = campaign, name
        self._refitter: Refitter | None = None
        self._worked_at = self._caught_up_at = self._started_at = time.monotonic()
        self._warmed_for = -1

    def beat(self) -> None:
        """Show that it is alive, or take over from one that is not."""
        longest = _HUNG_FITS * (self._refitter.cold_seconds if self._refitter else 0)
        if time.monotonic() < self._worked_at + max(_HUNG_SECONDS, longest):
            with self._campaign.database.write_statement() as db:
                now = self._campaign.clock()
                state.claim_fitter(db, self._name, now, silent_since=now - _TAKEOVER_SECONDS)

    def work(self) -> None:
        """Do whatever is due."""
        campaign, self._worked_at = self._campaign, time.monotonic()
        reload(campaign)
        with campaign.database.read() as db:
            seen = state.get(db)
        if seen.fitter != self._name or not campaign.is_set_up:
            self._refitter = None
            return
        self._refitter = self._refitter or Refitter()
        self._refitter.refit_if_due(campaign, seen)
        is_new = seen.refitted_at is None and seen.edits != self._warmed_for
        has_server_started = self._worked_at > self._started_at + _BEAT_SECONDS
        if is_new and has_server_started:
            self._warmed_for = seen.edits
            warm_up(campaign)
        # An add catches up by itself, and two at it would never rest.
        is_due = self._worked_at > self._caught_up_at + _OUTCOME_SECONDS
        if is_due and not is_taken(campaign) and not advance(campaign):
            self._caught_up_at = time.monotonic()
