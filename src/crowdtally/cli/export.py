"""`crowdtally export`."""

import gc
import shlex
from pathlib import Path
from typing import Annotated

from typer import Option

from crowdtally.cli import console
from crowdtally.cli.options import CampaignFolder


def command(
    folder: CampaignFolder,
    out: Annotated[Path, Option(metavar="DIR", help="The folder to write in.")],
    survey: Annotated[
        bool, Option("--survey", help="Also write the survey's answers, which are personal data.")
    ] = False,
) -> None:
    """Write a campaign's answers, readings, roster and ledger. It can be serving meanwhile.

    A screening also gets its records as RIS and CSV, its PRISMA diagram and its methods.
    """
    from crowdtally.campaign.export import export_campaign
    from crowdtally.campaign.folder import open_campaign

    gc.set_threshold(100_000)  # Rows make no cycles, so looking for some would only slow it.
    with open_campaign(folder, follow=False) as campaign:
        written = export_campaign(campaign, out, survey=survey)
    task = campaign.settings.task
    console.say(f"Wrote {', '.join(written)} in {out}. To merge the answers:\n")
    merge = ["crowdtally", "aggregate", task.kind, out / task.answers_file]
    for option in "gold", "groups", "branches", "candidates":
        table = out / f"{option}.csv"
        if table.name in written and len(table.read_bytes().splitlines()) > 1:
            merge += [f"--{option}", table]
    merge += task.merge_options(campaign.settings.miss_cost)
    console.say(f"  {shlex.join(map(str, [*merge, '--out', out / 'merged']))}")
