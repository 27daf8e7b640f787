"""`crowdtally compare`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

from crowdtally.cli import console
from crowdtally.cli.options import Documents, Scale, group_prices, with_table_options
from crowdtally.formats.options import TableOptions

_SHOWN = 40
_TEST = {"test": "test", "winning_rate": "winning rate", "advantage_probability": "advantage"}
_SCORES = {"agreement": "agreement", "interval": "95% interval", "accuracy": "on truth"}


@with_table_options
def command(
    file: Annotated[Path, Argument(help="Workers' labels, ratings, pairs or spans.")],
    groups: Annotated[
        Path, Option(metavar="FILE", help="Each worker's group, and any model and price.")
    ],
    group: Annotated[str, Option(metavar="NAME", help="The group that might replace people.")],
    people: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            help="A group of people to compare with. Repeat it for each.",
            show_default="all other people",
        ),
    ] = None,
    epsilon: Annotated[
        float,
        Option(
            metavar="X",
            help="The margin allowed for being cheaper: 0.1 against a crowd, 0.2 against experts.",
        ),
    ] = 0.1,
    level: Annotated[
        Literal["nominal", "interval"] | None,
        Option(
            help="Whether answers are classes or numbers. It is interval with --scale.",
            show_default="nominal",
        ),
    ] = None,
    scale: Scale = None,
    truth: Annotated[
        Path | None, Option(metavar="FILE", help="Known answers, to score everybody on as well.")
    ] = None,
    price: Annotated[
        float | None,
        Option(metavar="X", help="What a reading costs from a person with no other price."),
    ] = None,
    group_price: Annotated[
        list[str] | None,
        Option(metavar="GROUP=X", help="What a group's reading costs. Repeat it for each group."),
    ] = None,
    documents: Documents = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="A folder for a report and its tables.")
    ] = None,
    seed: Annotated[int, Option(min=0, metavar="N", help="Seeds the intervals and votes.")] = 0,
    as_json: Annotated[bool, Option("--json", help="Print JSON.")] = False,
    *,
    options: TableOptions,
) -> None:
    """Test whether a group, such as models, can replace people, and at what cost."""
    from crowdtally.audit.comparison import compare_group
    from crowdtally.ratings.scale import scales_by_question

    result = compare_group(
        file,
        groups=groups,
        group=group,
        people=people or (),
        epsilon=epsilon,
        level=level,
        scale=scales_by_question(scale or []),
        truth=truth,
        price=price,
        group_prices=group_prices(group_price or []),
        documents=documents,
        seed=seed,
        options=options,
    )
    if out is not None:
        result.save(out)
    if as_json:
        console.say_json(result.summary)
        return
    _show(result.summary)
    if out is not None:
        console.say(f"Results are in {out}; open {out / 'comparison.html'} in a browser.")


def show_verdict(merged: Mapping[str, Any]) -> None:
    """Print what a merge's summary says of its models, if it had any."""
    if comparison := merged.get("comparison"):
        console.say(f"Can the models replace people? {comparison['verdict']}")
        for line in (comparison["rests_on"], *comparison["cautions"]):
            console.say(line)


def _show(summary: Mapping[str, Any]) -> None:
    from crowdtally.comparison.rows import PER, shown_rows

    workers, baselines, questions = shown_rows(summary)
    console.say(f"Can “{summary['group']}” replace people? {summary['verdict']}")
    for line in (summary["rests_on"], *summary["cautions"]):
        console.say(line)
    if summary["people"]:
        _show_table(workers, {"name": "worker"} | _TEST | {"people_tested": "people"})
        _show_table(questions, {"worker": "worker", "question": "question"} | _TEST)
    if baselines:
        costs = {"items": f"{summary['noun']}s", "batch_cost": f"per {PER:,}"}
        _show_table(baselines + workers, {"name": "reader"} | _SCORES | costs)
    if summary["people"]:
        console.say(f"\n{summary['meaning']}")


def _show_table(rows: Sequence[Mapping[str, Any]], titles: Mapping[str, str]) -> None:
    if shown := [key for key in titles if any(row[key] is not None for row in rows)]:
        console.say()
        cells = ([row[key] for key in shown] for row in rows[:_SHOWN])
        console.say_table([titles[key] for key in shown], cells)
    if rows[_SHOWN:]:
        console.say(f"These are the first {_SHOWN} of {len(rows):,}; --out DIR writes them all.")
