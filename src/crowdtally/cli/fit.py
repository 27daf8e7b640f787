"""`crowdtally fit`."""

import os
import socket
import time
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from typer import Argument

from crowdtally.cli import console


def command(
    folder: Annotated[
        Path, Argument(metavar="DIR", help="The campaign's folder, or a copy of it.")
    ],
) -> None:
    """Keep a campaign's model up to date, for servers that were started with --no-fitter."""
    from crowdtally.campaign.fitting.fitter import refitting
    from crowdtally.campaign.folder import open_campaign
    from crowdtally.signals import unwinding

    name = f"{socket.gethostname()}, process {os.getpid()}"
    with (
        suppress(KeyboardInterrupt),
        unwinding(),
        open_campaign(folder, follow=False) as campaign,
        refitting(campaign, name),
    ):
        console.say(f"Fitting the campaign in {campaign.database.name}.")
        console.say("While another fitter is at work, this one stands by. Press Ctrl-C to stop.")
        while True:
            time.sleep(3600)
