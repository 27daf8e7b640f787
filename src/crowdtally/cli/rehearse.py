"""`crowdtally rehearse`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from crowdtally import signals
from crowdtally.cli import console
from crowdtally.cli.options import with_table_options
from crowdtally.formats.options import TableOptions


@with_table_options
def command(
    folder: Annotated[Path, Argument(metavar="DIR", help="The campaign. It is left as it is.")],
    truth: Annotated[Path, Option(metavar="FILE", help="True answers, for the workers to err on.")],
    workers: Annotated[int, Option(min=1, max=100_000, metavar="N", help="How many workers.")],
    out: Annotated[Path, Option(metavar="DIR", help="The folder for the export and the report.")],
    spammers: Annotated[int, Option(min=0, metavar="N", help="How many of them guess.")] = 0,
    seed: Annotated[int, Option(min=0, metavar="N", help="Seeds the crowd.")] = 0,
    *,
    options: TableOptions,
) -> None:
    """Send simulated workers through a scratch copy of a campaign, then export and report."""
    from crowdtally.campaign.folder import open_campaign
    from crowdtally.rehearsal.rehearse import rehearse

    with signals.unwinding(), open_campaign(folder, follow=False) as campaign:
        found = rehearse(
            campaign, truth, out, workers=workers, guessers=spammers, seed=seed, options=options
        )
    console.say(
        f"{workers:,} simulated workers made {found.readings:,} readings "
        f"({found.readings_per_item:.1f} an ordinary item) for {found.spent:,} {found.currency}."
    )
    console.say(
        f"Blocked: {found.guessers_blocked} of {spammers} guessers, and {found.honest_blocked} "
        f"of {workers - spammers} honest workers."
    )
    if found.quality is not None:
        console.say(f"The merged answers' {found.measure} on ordinary items: {found.quality:.3f}.")
    console.say()
    for rule, held in found.rules.items():
        console.say(f"  {'yes' if held else 'NO ':3}  {rule}")
    console.say(f"\nReport: {out / 'report.html'}")
    for notice in found.notices:
        console.warning(notice)
    if not all(found.rules.values()):
        console.warning("Items fall short when the crowd or the budget is too small to finish.")
