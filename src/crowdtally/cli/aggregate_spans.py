"""`crowdtally aggregate spans`."""

from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

from crowdtally.adaptive.policy import Policy
from crowdtally.cli import console
from crowdtally.cli.compare import show_verdict
from crowdtally.cli.options import with_table_options
from crowdtally.errors import InputError
from crowdtally.formats.options import TableOptions


@with_table_options
def command(
    file: Annotated[Path, Argument(help="Who marked what, in any span format.")],
    out: Annotated[Path, Option(metavar="DIR", help="The folder for the results.")],
    trained: Annotated[
        Path | None,
        Argument(
            metavar="[MODEL]", help="After --tagger: one that `train` saved, to hear as it is."
        ),
    ] = None,
    documents: Annotated[
        Path | None, Option(metavar="FILE", help="The text, if FILE has only offsets.")
    ] = None,
    gold: Annotated[
        Path | None, Option(metavar="FILE", help="Trusted spans to keep, learn from and score by.")
    ] = None,
    truth: Annotated[
        Path | None, Option(metavar="FILE", help="Trusted spans that only score the result.")
    ] = None,
    groups: Annotated[
        Path | None, Option(metavar="FILE", help="A table of worker and group.")
    ] = None,
    suggestions: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="A program's spans that readers started from. Default: a shown.csv beside FILE.",
        ),
    ] = None,
    model: Annotated[
        Literal["auto", "vote"], Option(help="The sequence model, or a vote on exact spans.")
    ] = "auto",
    k: Annotated[
        int | None,
        Option("--k", metavar="K", help="The votes that a span needs; by default 40% of readers."),
    ] = None,
    beta: Annotated[
        float, Option(metavar="X", help="Favour precision (try 0.5) or recall (try 2).")
    ] = 1.0,
    tagger: Annotated[
        bool,
        Option("--tagger", help="Hear a tagger as one more reader: slow, and a little better."),
    ] = False,
    encoder: Annotated[
        str | None,
        Option(metavar="NAME", help="As --tagger, with this transformer: slower, and better."),
    ] = None,
    ignore_order: Annotated[
        bool, Option("--ignore-order", help="Take a pair in either order as one relation.")
    ] = False,
    price: Annotated[
        float, Option(metavar="X", help="What a reading costs, for the report's cost curve.")
    ] = Policy.price,
    seed: Annotated[int, Option(min=0, metavar="N", help="Seeds every random choice.")] = 0,
    *,
    options: TableOptions,
) -> None:
    """Merge workers' text spans into one corpus, and rate the workers."""
    from crowdtally.spans.aggregate import aggregate_spans

    if trained is not None and not tagger:
        problem = "This is a second file, and the spans must be in one."
        raise InputError(problem, "If it is a tagger, put --tagger before it.", source=trained)
    result = aggregate_spans(
        file,
        documents,
        gold=gold,
        truth=truth,
        groups=groups,
        suggestions=suggestions,
        model=model,
        k=k,
        beta=beta,
        tagger=trained or tagger,
        encoder=encoder,
        ignore_order=ignore_order,
        price=price,
        seed=seed,
        options=options,
    )
    result.save(out)
    _show(result.summary)
    console.say(result.summary["rests_on"])
    show_verdict(result.summary)
    console.say(f"The spans are in {out / 'spans.csv'}, and the report is {out / 'report.html'}")


def _show(summary: dict[str, Any]) -> None:
    counts, scores = summary["counts"], summary["scores"]
    sizes = (f"{name}: {counts[name]:,}" for name in ("documents", "workers", "readings", "marks"))
    console.say(f"{', '.join(sizes).capitalize()}.")
    k = summary["settings"].get("k")
    how = f"a vote at K = {k}" if k else "the sequence model"
    console.say(f"Spans kept by {how}: {counts['spans']:,}.")
    if links := summary.get("links"):
        found = f"Spans with a concept id: {links['concepts']:,}."
        if links["relations"] or links["outvoted"]:
            found += f" Relations kept: {links['relations']:,}, outvoted: {links['outvoted']:,}."
        console.say(f"{found} {links['rests_on']}")
    if aided := summary.get("suggestions"):
        _show_suggestions(aided)
    if (agreement := summary["agreement"]["pairwise_f"]) is not None:
        readers = "unaided readers" if aided else "readers"
        console.say(f"Two {readers} of a document agree with an F of {agreement:.3f}.")
    if scores:
        best, rates = scores["best_vote"], ("precision", "recall", "f")
        rows = {"This result": scores}
        if scores["cross_validated"]:
            rows = {
                "This result, cross-validated": scores,
                "As saved, with the gold": scores["as_saved"],
            }
        rows[f"Vote at the best K ({best['k']})"] = best
        console.say()
        console.say_table(
            (f"Against {scores['against']}", "Precision", "Recall", "F"),
            [(name, *(row[rate] for rate in rates)) for name, row in rows.items()],
        )
        console.say()


def _show_suggestions(aided: dict[str, Any]) -> None:
    line = f"Readings with suggestions: {aided['shown']:,}, and without: {aided['withheld']:,}."
    if (marked := aided["measures"].get("marked")) and marked["difference"]:
        shares = marked["with"]["value"], marked["without"]["value"]
        line += " They marked {:.0%} and {:.0%} of the suggested spans.".format(*shares)
    console.say(line)
