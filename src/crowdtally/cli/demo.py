"""`crowdtally demo`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from crowdtally.cli import console


def command(
    out: Annotated[Path, Option(metavar="DIR", help="The folder for the results.")] = Path(
        "crowdtally-demo"
    ),
    live: Annotated[
        bool, Option("--live", help="Open a small campaign to click through instead.")
    ] = False,
    seed: Annotated[int, Option(min=0, metavar="N", help="Seeds the simulation.")] = 0,
) -> None:
    """Simulate citation screening and span marking, and write a report on each."""
    if live:
        from crowdtally.cli.serve import announce
        from crowdtally.demo.live import open_sample

        open_sample(out / "campaign", announce)
        return

    from crowdtally.demo.reports import screening_demo, span_demo

    for run, folder in (screening_demo, out), (span_demo, out / "spans"):
        demo = run(folder, seed)
        console.say(demo.story)
        console.say_table(demo.header, demo.rows)
        console.say(f"Report: {folder / 'report.html'}\n")
    console.say("To try a campaign in the browser, as a worker would: crowdtally demo --live")
