"""`crowdtally duplicates`."""

import atexit
import gc
from pathlib import Path
from typing import Annotated

import typer

from crowdtally.cli import console
from crowdtally.cli.options import with_table_options
from crowdtally.errors import InputError
from crowdtally.formats.options import TableOptions


@with_table_options
def command(
    files: Annotated[
        list[Path], typer.Argument(metavar="FILE...", help="Search results, in any formats.")
    ],
    out: Annotated[
        Path,
        typer.Option(
            metavar="FILE",
            help="A table of each record's study. If it ends in .ris, one record of each study.",
        ),
    ],
    doubtful: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="A CSV sheet of the doubtful pairs. Answers that it already has are followed.",
        ),
    ] = None,
    *,
    options: TableOptions,
) -> None:
    """Find the records of one paper, within a search or across several."""
    # The run makes little garbage, and Python's sweeps for it would take over a tenth of the time.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    from crowdtally.citations.duplicates.finding import find_duplicates, output_format

    output_format(out)
    if doubtful and (doubtful.suffix.lower() != ".csv" or doubtful.resolve() == out.resolve()):
        remedy = "Give --doubtful a name that ends in .csv, and that is not that of --out."
        raise InputError(
            "The doubtful pairs need a CSV file of their own.", remedy, source=doubtful
        )
    answered = doubtful if doubtful and doubtful.exists() else None
    found = find_duplicates(files, decisions=answered, options=options)
    found.save(out)
    if doubtful:
        found.save_doubtful(doubtful)

    counts = found.counts
    console.say_table(
        ["Records", "Duplicates", "Studies", "Doubtful pairs"],
        [[f"{n:,}" for n in counts.values()]],
    )
    console.say()
    console.say(f"Wrote {out}" + (f" and {doubtful}" if doubtful else ""))
    if counts["doubtful"] and doubtful:
        console.say(f"In {doubtful}, put yes or no under `same`. Then run this again.")
    elif counts["doubtful"]:
        console.say("Doubtful pairs are kept apart. To decide them, add --doubtful pairs.csv.")
