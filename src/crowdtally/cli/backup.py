"""`crowdtally backup`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from crowdtally.cli import console
from crowdtally.cli.options import CampaignFolder


def command(
    folder: CampaignFolder,
    out: Annotated[Path, Option(metavar="FILE", help="The zip file to write.")],
) -> None:
    """Copy a whole campaign into one file. It can be serving meanwhile."""
    from crowdtally.campaign.backup import back_up
    from crowdtally.campaign.folder import open_campaign

    with open_campaign(folder, follow=False) as campaign:
        back_up(campaign, out)
    console.say(f"Wrote {out}. It holds workers' personal data, so keep it private.")
