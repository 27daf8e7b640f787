"""`crowdtally apply`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from crowdtally.cli import console


def command(
    asked: Annotated[Path, Argument(help="The folder that `ask` made.")],
    results: Annotated[Path, Argument(help="The folder of `aggregate labels`, or its items.csv.")],
    out: Annotated[Path, Option(metavar="FILE", help="The new corpus.")],
    to: Annotated[
        str | None,
        Option(metavar="FORMAT", help="As for `convert`. By default, --out's extension decides."),
    ] = None,
    ignore_others: Annotated[
        bool, Option("--ignore-others", help="Leave out the answers to other asks.")
    ] = False,
) -> None:
    """Write the merged answers to an ask into its corpus, each with its probability."""
    from crowdtally.data.concepts import concept_ids
    from crowdtally.extraction.applying import apply_answers
    from crowdtally.formats.corpus import write_corpus

    corpus = apply_answers(asked, results, ignore_others=ignore_others)
    inputs = [results, *(path for folder in (asked, results) for path in folder.glob("*"))]
    for path in write_corpus(corpus, out, to, inputs):
        console.say(f"Wrote {path}")
    spans = [span for reading in corpus.readings for span in reading.spans]
    console.say(
        f"Mentions with a concept: {sum(bool(concept_ids(span.concept)) for span in spans):,} of "
        f"{len(spans):,}. Relations: {len(corpus.relations):,}."
    )
    console.say("The probabilities are the model's own view; `crowdtally audit draw` checks them.")
