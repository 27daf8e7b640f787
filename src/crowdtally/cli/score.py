"""`crowdtally score`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from crowdtally.cli import console
from crowdtally.cli.kind_option import Kind
from crowdtally.cli.options import with_table_options
from crowdtally.formats.options import TableOptions


@with_table_options
def command(
    found: Annotated[Path, Argument(help="A result, such as items.csv or spans.csv.")],
    truth: Annotated[Path, Argument(help="The true answers.")],
    positive: Annotated[
        str | None, Option(metavar="LABEL", help="Labels: the class whose scores lead.")
    ] = None,
    of: Annotated[
        Literal["mentions", "concepts", "relations"] | None,
        Option(help="Spans: the mentions (the default), or each document's concepts or relations."),
    ] = None,
    overlap: Annotated[
        bool, Option("--overlap", help="Spans: any overlap is a match, not only the same ends.")
    ] = False,
    ignore_labels: Annotated[
        bool, Option("--ignore-labels", help="Spans: match whatever their labels.")
    ] = False,
    ignore_order: Annotated[
        bool, Option("--ignore-order", help="Relations: match a pair in either order.")
    ] = False,
    documents: Annotated[
        Path | None, Option(metavar="FILE", help="Spans: the text, to check offsets against.")
    ] = None,
    kind: Kind = None,
    seed: Annotated[int, Option(min=0, metavar="N", help="Spans: seeds the bootstrap.")] = 0,
    as_json: Annotated[bool, Option("--json", help="Print JSON.")] = False,
    *,
    options: TableOptions,
) -> None:
    """Score merged answers against the truth."""
    from crowdtally.kinds import job_for

    score = job_for(
        "score",
        (truth, found),
        options,
        kind,
        positive=positive,
        of=of,
        overlap=overlap,
        ignore_labels=ignore_labels,
        ignore_order=ignore_order,
        documents=documents,
    )
    card = score(found, truth, seed)
    if as_json:
        console.say_json(card.record)
        return
    for number, (header, rows) in enumerate(card.tables.items()):
        if number:
            console.say()
        console.say_table(header, rows)
    if card.note:
        console.say(f"\n{card.note}")
