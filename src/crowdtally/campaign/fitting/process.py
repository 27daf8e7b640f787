"""Keeping a fitter running in a process of its own, so that a fit never holds up a request."""

import logging
import os
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from crowdtally.campaign.fitting.fitter import resign
from crowdtally.campaign.folder import Campaign
from crowdtally.store import state
from crowdtally.store.database import StorageError

_LONGEST_PAUSE = 60
"""The pause before a new start doubles up to this many seconds, while fitters keep dying young."""
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
_COMMAND = (sys.executable, "-P", "-m", "crowdtally.campaign.fitting.child")

_log = logging.getLogger(__name__)


def expect_fitter(campaign: Campaign) -> None:
    """Note that a server has started. If no fitter is heard from soon, it goes on without one."""
    with campaign.database.write_statement() as db:
        state.change(db, fitter_seen_at=campaign.clock(), fitter_died_at=None)


@contextmanager
def watching_fitter(campaign: Campaign, name: str) -> Iterator[None]:
    """Run a fitter beside the block, and start it again if it dies. It never outlives this one."""
    stop, starting = threading.Event(), threading.Lock()

    def start() -> "subprocess.Popen[bytes]":
        arguments = [*_COMMAND, str(campaign.folder), name]
        return subprocess.Popen(arguments, stdin=subprocess.PIPE, env=_ONE_THREAD | os.environ)

    child = start()

    def watch() -> None:
        nonlocal child
        pause = 0.5
        while True:
            started = time.monotonic()
            with child:
                status = child.wait()
            if stop.wait(0.5):  # A signal to all the processes may reach the fitter first.
                return
            _log.warning("The fitter ended with status %d, and will be started again.", status)
            with suppress(StorageError), campaign.database.write_statement() as db:
                state.change(db, fitter_died_at=campaign.clock())
            resign(campaign, name)
            is_young = time.monotonic() - started < _LONGEST_PAUSE
            stop.wait(pause := min(2 * pause, _LONGEST_PAUSE) if is_young else 0.5)
            with starting:
                if stop.is_set():
                    return
                child = start()

    threading.Thread(target=watch, name="watching the fitter", daemon=True).start()
    try:
        yield
    finally:
        with starting:
            stop.set()
            child.kill()  # Whatever it was doing can be derived again.
        child.wait()
        resign(campaign, name)
