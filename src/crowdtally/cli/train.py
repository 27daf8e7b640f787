"""`crowdtally train`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from crowdtally.cli import console
from crowdtally.cli.options import with_table_options
from crowdtally.formats.options import TableOptions


@with_table_options
def command(
    corpus: Annotated[
        Path, Argument(help="An annotated corpus, or the folder that `aggregate spans` wrote.")
    ],
    out: Annotated[Path, Option(metavar="MODEL", help="The file to save the tagger in.")],
    encoder: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="A transformer to fine-tune: its name on the Hugging Face Hub, or its folder.",
        ),
    ] = None,
    epochs: Annotated[
        int | None,
        Option(min=1, metavar="N", help="Passes over the corpus; by default it goes by its size."),
    ] = None,
    documents: Annotated[
        Path | None, Option(metavar="FILE", help="The text, if the corpus has only offsets.")
    ] = None,
    one_label: Annotated[
        str | None, Option(metavar="NAME", help="Give every span this label in place of its own.")
    ] = None,
    dictionary: Annotated[
        Path | None, Option(metavar="FILE", help="Known terms, one a line, to use as evidence.")
    ] = None,
    hard: Annotated[
        bool, Option("--hard", help="Learn from the chosen spans alone, and take them as certain.")
    ] = False,
    seed: Annotated[int, Option(min=0, metavar="N", help="Seeds the order of learning.")] = 0,
    *,
    options: TableOptions,
) -> None:
    """Train a mention tagger on a corpus."""
    from crowdtally.spans.tagger_training import train_tagger
    from crowdtally.tagger.tagging import files_behind

    tagger = train_tagger(
        corpus,
        documents,
        encoder=encoder,
        epochs=epochs,
        dictionary=dictionary,
        one_label=one_label,
        hard=hard,
        seed=seed,
        options=options,
    )
    tagger.save(out, inputs=files_behind(corpus, documents, dictionary))
    console.say(f"Documents: {tagger.n_documents_:,}. Spans: {tagger.n_spans_:,}.")
    console.say(f"Labels: {', '.join(tagger.labels_)}.")
    console.say(f"Saved the tagger as {out}.")
