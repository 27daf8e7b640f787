"""`crowdtally apply`."""

from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from crowdtally.cli import console
from crowdtally.errors import InputError
from crowdtally.files import new_file

_RESTS_ON = "The probabilities are the model's own view. An audit of the results checks them."


def command(
    asked: Annotated[Path, Argument(help="The folder that `ask` made.")],
    results: Annotated[Path, Argument(help="The folder of `aggregate labels`, or its items.csv.")],
    out: Annotated[Path, Option(metavar="FILE", help="The new corpus.")],
    to: Annotated[
        str | None,
        Option(metavar="FORMAT", help="As for `convert`. By default, --out's extension decides."),
    ] = None,
    report: Annotated[
        Path | None, Option(metavar="FILE", help="Also write a page that shows each document.")
    ] = None,
    ignore_others: Annotated[
        bool, Option("--ignore-others", help="Leave out the answers to other asks.")
    ] = False,
) -> None:
    """Write the merged answers to an ask into its corpus, each with its probability."""
    from crowdtally.data.concepts import concept_ids
    from crowdtally.extraction.applying import apply_answers
    from crowdtally.formats.corpus import write_corpus
    from crowdtally.spans.report.viewer import render_corpus_page

    if report is not None and report.resolve() == out.resolve():
        raise InputError("The report would replace the corpus.", "Give it another name.")
    corpus = apply_answers(asked, results, ignore_others=ignore_others)
    inputs = [results, *(path for folder in (asked, results) for path in folder.glob("*"))]
    with ExitStack() as together:
        if report is not None:
            page = render_corpus_page(corpus, _RESTS_ON)
            together.enter_context(new_file(report, inputs=inputs)).write_text(page, "utf-8")
        written = write_corpus(corpus, out, to, inputs)
    for path in filter(None, [*written, report]):
        console.say(f"Wrote {path}")
    spans = [span for reading in corpus.readings for span in reading.spans]
    console.say(
        f"Mentions with a concept: {sum(bool(concept_ids(span.concept)) for span in spans):,} of "
        f"{len(spans):,}. Relations: {len(corpus.relations):,}."
    )
    console.say(_RESTS_ON)
