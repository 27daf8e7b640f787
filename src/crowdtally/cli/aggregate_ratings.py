"""`crowdtally aggregate ratings`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from crowdtally.cli import console
from crowdtally.cli.compare import show_verdict
from crowdtally.cli.options import Groups, with_table_options
from crowdtally.formats.options import TableOptions


@with_table_options
def command(
    file: Annotated[Path, Argument(help="Ratings: item, worker, label, and any question.")],
    out: Annotated[Path, Option(metavar="DIR", help="The folder for the results.")],
    scale: Annotated[
        list[str] | None,
        Option(
            metavar="A,B,…",
            help="The steps from the lowest up, or the ends, as in 0..100. For one question of "
            "several, put NAME= in front, and repeat it for each.",
        ),
    ] = None,
    gold: Annotated[
        Path | None, Option(metavar="FILE", help="Trusted ratings: item, label, and any question.")
    ] = None,
    groups: Groups = None,
    items: Annotated[
        Path | None,
        Option(metavar="FILE", help="Items' titles or text, for the report and audits."),
    ] = None,
    seed: Annotated[int, Option(metavar="N", min=0, help="Seeds the agreement's interval.")] = 0,
    *,
    options: TableOptions,
) -> None:
    """Merge ratings: a rating and an interval for each item, workers' leanings, and a report."""
    from crowdtally.ratings.aggregate import aggregate_ratings
    from crowdtally.ratings.scale import scales_by_question

    result = aggregate_ratings(
        file,
        scale=scales_by_question(scale or []),
        gold=gold,
        groups=groups,
        items=items,
        seed=seed,
        options=options,
    )
    result.save(out)
    _show(result.summary)
    show_verdict(result.summary)
    console.say(f"Results are in {out}; open {out / 'report.html'} in a browser.")


def _show(summary: dict[str, Any]) -> None:
    from crowdtally.ratings.scale import Scale

    counts, agreement = summary["counts"], summary["agreement"]
    console.say(
        f"Ratings {counts['labels']:,}, items {counts['items']:,}, workers {counts['workers']:,}, "
        f"of whom flagged {counts['flagged']:,}."
    )
    for question in summary["questions"]:
        scale, width = Scale.of_record(question["scale"]), question["interval_width"]
        line = f"{question['question'] or 'Scale'}: {scale.described}."
        line += f" The mean rating is {question['mean_rating']:,.{scale.digits}f}"
        console.say(
            line + (f", and the mean interval {width:,.{scale.digits}f} wide." if width else ".")
        )
    if agreement["alpha"] is not None:
        console.say(f"Krippendorff's alpha, {agreement['level']}: {agreement['alpha']:.2f}.")
    console.say(summary["rests_on"])
