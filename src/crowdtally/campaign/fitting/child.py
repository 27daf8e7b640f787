"""The program of the fitter that `serve` starts. Its arguments are the folder and its name."""

import os
import signal
import sys

_NICENESS = 5


def main(folder: str, name: str) -> None:
    """Fit until the server lets go of the standard input, which it does however it ends."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the server.
    if hasattr(os, "nice"):
        os.nice(_NICENESS)
    from crowdtally import notices
    from crowdtally.campaign.fitting.fitter import refitting, resign
    from crowdtally.campaign.setup.starting import open_or_start
    from crowdtally.errors import CrowdtallyError

    try:
        with notices.collecting(quiet=True):  # The server has said it all.
            campaign = open_or_start(folder)
    except CrowdtallyError as error:
        sys.exit(f"The fitter cannot start. {error}")
    with refitting(campaign, name):
        sys.stdin.buffer.read()
        resign(campaign, name)
        os._exit(0)  # A fit that is under way is not waited for.


if __name__ == "__main__":
    main(*sys.argv[1:])
