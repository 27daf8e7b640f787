"""The program of the fitter that `serve` starts. Its arguments are the folder and its name."""

import gc
import os
import signal
import sys
import threading
from contextlib import ExitStack

_NICENESS = 5


def main(folder: str, name: str) -> None:
    """Fit until the server lets go of the standard input, which it does however it ends."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the server.
    last_words = ExitStack()

    def end_with_server() -> None:
        os.read(0, 1)
        last_words.close()
        os._exit(0)  # A fit that is under way is not waited for.

    (watching := threading.Thread(target=end_with_server, daemon=True)).start()
    if hasattr(os, "nice"):
        os.nice(_NICENESS)
    from crowdtally import notices
    from crowdtally.campaign.fitting.fitter import refitting, resign
    from crowdtally.campaign.setup.starting import open_or_start
    from crowdtally.errors import CrowdtallyError

    try:
        with notices.collecting(quiet=True):  # The server has said it all.
            campaign = open_or_start(folder, follow=False)
    except CrowdtallyError as error:
        sys.exit(f"The fitter cannot start. {error}")
    gc.freeze()
    gc.set_threshold(20_000)  # It makes millions of small objects, and few cycles.
    last_words.callback(resign, campaign, name)
    with refitting(campaign, name):
        watching.join()


if __name__ == "__main__":
    main(*sys.argv[1:])
