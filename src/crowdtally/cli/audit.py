"""`crowdtally audit`."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from crowdtally.audit.report.measures import spelled
from crowdtally.cli import console
from crowdtally.cli.options import with_table_options
from crowdtally.formats.options import TableOptions

app = typer.Typer(
    no_args_is_help=True, help="Have an expert check a result, for figures that hold."
)

Results = Annotated[Path, Argument(help="The folder that `aggregate` wrote.")]
Positive = Annotated[
    str | None, Option(metavar="LABEL", help="The class to find.", show_default="the merge's own")
]
Seed = Annotated[int, Option(metavar="N", min=0, help="Seeds the random draw.")]
Items = Annotated[
    Path | None, Option(metavar="FILE", help="Items' text to show, if the merge was not given it.")
]


@app.command()
def draw(
    results: Results,
    size: Annotated[int, Option(metavar="N", min=1, help="How many items or documents to check.")],
    out: Annotated[Path, Option(metavar="DIR", help="The folder for the sheet.")],
    positive: Positive = None,
    seed: Seed = 0,
    items: Items = None,
) -> None:
    """Draw a random sample into a sheet for an expert. A larger size later adds to it."""
    from crowdtally.audit.folders.sample import draw_into

    audit, sheet, rows = draw_into(results, out, size, positive, seed, items)
    console.say(f"Drew {audit.drawn.height:,} of {audit.population:,} {audit.unit}s.")
    console.say(f"Open {sheet} ({rows:,} rows) in a spreadsheet, and work from the top.")
    console.say(audit.instructions)
    sheets = " ".join(map(str, sorted(out.glob("sheet*.csv"), key=lambda p: (len(p.name), p))))
    console.say(f"Then run: crowdtally audit estimate {out} {sheets}")


@app.command()
@with_table_options
def estimate(
    folder: Annotated[Path, Argument(metavar="DIR", help="The folder that `audit draw` wrote.")],
    answers: Annotated[list[Path], Argument(help="The filled sheets, or files like gold.")],
    as_json: Annotated[bool, Option("--json", help="Print the figures as JSON.")] = False,
    *,
    options: TableOptions,
) -> None:
    """Turn the expert's answers into 95% intervals that do not rest on the model."""
    from crowdtally.audit.folders.sample import estimate_in

    summary, reports = estimate_in(folder, answers, options)
    if as_json:
        console.say_json(summary)
        return
    _show(summary)
    console.say(f"The figures are in {' and '.join(map(str, reports))}.")
    console.say(f"To use the answers as gold, merge again with --gold {folder / 'checked.csv'}.")


@app.command()
@with_table_options
def screen(
    results: Results,
    recall: Annotated[
        float, Option(metavar="SHARE", help="The share of positives to find, such as 0.95.")
    ],
    out: Annotated[Path, Option(metavar="DIR", help="The folder for the batches.")],
    answers: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="Answers so far, besides the sheets in DIR. May be repeated."),
    ] = None,
    batch: Annotated[int, Option(metavar="N", min=1, help="The most items in one sheet.")] = 50,
    positive: Positive = None,
    seed: Seed = 0,
    question: Annotated[
        str | None, Option(metavar="NAME", help="The question to screen on, of several.")
    ] = None,
    items: Items = None,
    *,
    options: TableOptions,
) -> None:
    """Hand out batch after batch, until the recall is certified at 95% confidence."""
    from crowdtally.audit.folders.screening import FOUND_FILE, METHODS_FILE, screen_in

    step, sheet, rows = screen_in(
        results,
        out,
        answers or [],
        recall=recall,
        positive=positive,
        question=question,
        batch=batch,
        seed=seed,
        items=items,
        options=options,
    )
    console.say(
        f"Read {step.read:,} of {step.total:,} items ({step.read / step.total:.0%}), "
        f"and found {step.positive!r} in {step.found:,}."
    )
    if step.done:
        console.say(f"Done: recall is at least {100 * recall:g}%, with 95% confidence.\n")
        console.say(step.methods + "\n")
        console.say(f"That is in {out / METHODS_FILE}, and the plot in {out / 'report.html'}.")
        console.say(f"All that was found, gold included, is in {out / FOUND_FILE}.")
    else:
        console.say(f"Not certified yet. If no more turn up, {step.left:,} more items will do.")
        console.say(f"Fill in `label` in {sheet} (empty rows: {rows:,}), and run this again.")


def _show(summary: dict[str, Any]) -> None:
    console.say(f"Checked {summary['checked']:,} of {summary['population']:,}, drawn at random.\n")
    columns = {
        "question": "Question",
        "title": "Measure",
        "estimate": "Checked",
        "interval": "95% interval",
        "expected": "Model expected",
        "more": "To halve",
    }
    rows = spelled(summary)
    keys = [key for key in columns if any(row[key] for row in rows)]
    console.say_table([columns[key] for key in keys], ([row[key] for key in keys] for row in rows))
    console.say("\nThe checked figures rest on the answers, not on the model.")
    if "more" in keys:
        console.say("“To halve” is about how many more checks would halve that interval.")
