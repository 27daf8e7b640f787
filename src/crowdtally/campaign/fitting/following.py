"""A server's side of fitting: taking up what the fitter publishes, and asking it for more."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from crowdtally.campaign.fitting.matching import Matcher
from crowdtally.campaign.folder import Campaign
from crowdtally.campaign.reloading import reload
from crowdtally.store import snapshot, state
from crowdtally.store.database import StorageError

_POLL_SECONDS = 0.5
_SECONDS_AFTER_FAULT = 30

_log = logging.getLogger(__name__)


@contextmanager
def following(campaign: Campaign) -> Iterator[None]:
    """Keep up with the fits and the settings while the block runs."""

    def turn() -> None:
        if campaign.awaits_fit.wait(_POLL_SECONDS):
            campaign.awaits_fit.clear()
            _ask_for_fit(campaign)
        reload(campaign)
        follow(campaign)

    with repeating(turn, "following", rest=_POLL_SECONDS / 10):
        yield


def follow(campaign: Campaign) -> None:
    """Take up the newest values of readings."""
    if campaign.settings.is_adaptive:
        with campaign.database.read() as db:
            settings, held = campaign.settings_in_force(db), campaign.matcher
            newer = snapshot.other_values(db, held.revision if held else 0)
        if newer is not None:
            campaign.matcher = Matcher(settings, *newer)


@contextmanager
def repeating(turn: Callable[[], None], name: str, rest: float) -> Iterator[None]:
    """Do something again and again on a thread, while the block runs. No failure ends that."""
    stop = threading.Event()

    def repeat() -> None:
        while not stop.is_set():
            try:
                turn()
            except StorageError as error:
                _log.warning("%s", error)
                stop.wait(1)
            except Exception:
                _log.exception("The %s thread met a fault, and will try again.", name)
                stop.wait(_SECONDS_AFTER_FAULT)
            stop.wait(rest)

    thread = threading.Thread(target=repeat, name=name, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join(timeout=5)  # Abandoning a long fit loses nothing that cannot be derived again.


def _ask_for_fit(campaign: Campaign) -> None:
    with campaign.database.read() as db:
        current = state.get(db)
    if not current.refit_wanted and current.revision != current.fitted_revision:
        with campaign.database.write_statement() as db:
            state.change(db, refit_wanted=True)
