"""`crowdtally init`."""

import shlex
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from crowdtally.campaign.template_list import TEMPLATES
from crowdtally.cli import console

Template = Literal[*TEMPLATES]  # type: ignore[valid-type]


def command(
    folder: Annotated[Path, Argument(metavar="DIR", help="The folder for the new campaign.")],
    template: Annotated[
        Template, Option(help="The settings, instructions and samples to start from.")
    ] = "disease-mentions",
) -> None:
    """Start a campaign, ready to try on a few samples."""
    from crowdtally.campaign.creating import create_campaign

    create_campaign(folder, template).close()
    name = shlex.quote(str(folder))
    console.say(f"Made a {template} campaign in {folder}.")
    console.say("Its settings are in campaign.toml, beside instructions.md and consent.md.\n")
    console.say(f"  crowdtally add {name} FILE    replaces the samples with your items")
    console.say(f"  crowdtally serve {name}       opens it to workers")
