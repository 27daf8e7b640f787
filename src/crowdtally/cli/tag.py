"""`crowdtally tag`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from crowdtally.cli import console
from crowdtally.cli.options import with_table_options
from crowdtally.formats.options import TableOptions


@with_table_options
def command(
    model: Annotated[Path, Argument(help="A tagger that `train` saved.")],
    documents: Annotated[Path, Argument(help="The documents. Any spans in them are ignored.")],
    out: Annotated[Path, Option(metavar="FILE", help="The file to write the spans in.")],
    to: Annotated[
        str | None, Option(metavar="FORMAT", help="Its format, if its name does not tell.")
    ] = None,
    threshold: Annotated[
        float | None,
        Option(
            metavar="P",
            help="The probability that a span must pass. Lower it for recall, or raise it for "
            "precision.",
            show_default="0.38",
        ),
    ] = None,
    *,
    options: TableOptions,
) -> None:
    """Mark spans in documents with a trained tagger."""
    from crowdtally.tagger.model import THRESHOLD
    from crowdtally.tagger.tagging import tag_file

    threshold = THRESHOLD if threshold is None else threshold
    done = tag_file(model, documents, out, format=to, threshold=threshold, options=options)
    console.say(f"Documents: {done.n_documents:,}. Spans: {done.n_spans.total():,}.")
    if len(done.n_spans) > 1:
        rows = [(label, f"{count:,}") for label, count in done.n_spans.most_common()]
        console.say_table(("Label", "Spans"), rows)
    console.say(f"Wrote {done.written[0]}.")
