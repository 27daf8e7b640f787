"""`crowdtally aggregate pairs`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from crowdtally.cli import console
from crowdtally.cli.compare import show_verdict
from crowdtally.cli.options import Groups, with_table_options
from crowdtally.formats.options import TableOptions

_SHOWN = 5


@with_table_options
def command(
    file: Annotated[
        Path, Argument(help="Comparisons: worker, left, right, and the winner as label.")
    ],
    out: Annotated[Path, Option(metavar="DIR", help="The folder for the results.")],
    gold: Annotated[
        Path | None,
        Option(metavar="FILE", help="Trusted comparisons (left, right, label) or scores."),
    ] = None,
    groups: Groups = None,
    items: Annotated[
        Path | None, Option(metavar="FILE", help="Items' text, to show in the report and audits.")
    ] = None,
    seed: Annotated[int, Option(metavar="N", min=0, help="Seeds the ranks' intervals.")] = 0,
    *,
    options: TableOptions,
) -> None:
    """Merge comparisons: a score and a rank for each item, each worker's habits, and a report."""
    from crowdtally.pairs.aggregate import aggregate_pairs

    result = aggregate_pairs(
        file, gold=gold, groups=groups, items=items, seed=seed, options=options
    )
    result.save(out)
    counts = result.summary["counts"]
    names = ("comparisons", "ties", "items", "workers")
    console.say(", ".join(f"{name} {counts[name]:,}" for name in names).capitalize() + ".\n")
    rows = [
        (
            row["item"],
            f"{row['score']:z.2f}",
            f"{row['low']:z.2f} to {row['high']:z.2f}",
            f"{row['rank']:,}",
            f"{row['best_rank']:,} to {row['worst_rank']:,}",
        )
        for row in result.item_table.head(_SHOWN).iter_rows(named=True)
    ]
    console.say_table(("Best items", "Score", "90% interval", "Rank", "90% interval"), rows)
    console.say(f"\n{result.summary['rests_on']}")
    show_verdict(result.summary)
    console.say(f"Results are in {out}; open {out / 'report.html'} in a browser.")
