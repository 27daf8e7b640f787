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
    documents: Annotated[
        Path,
        Argument(help="A file of documents, or a folder of such files. Spans in them are ignored."),
    ],
    out: Annotated[
        Path, Option(metavar="PATH", help="The file for the spans, or a folder for their parts.")
    ],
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
    parts: Annotated[
        bool,
        Option("--parts", help="Write parts, which a rerun skips, even from a single file."),
    ] = False,
    processes: Annotated[
        int | None,
        Option(min=1, max=1024, metavar="N", help="How many to tag in.", show_default="every core"),
    ] = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Tag on this Dask cluster, and not here.")
    ] = None,
    *,
    options: TableOptions,
) -> None:
    """Mark spans in documents with a trained tagger."""
    from crowdtally.tagger.model import THRESHOLD
    from crowdtally.tagger.tagging import tag_file

    threshold = THRESHOLD if threshold is None else threshold
    done = tag_file(
        model,
        documents,
        out,
        format=to,
        threshold=threshold,
        parts=parts,
        processes=processes,
        scheduler=scheduler,
        options=options,
    )
    console.say(f"Documents: {done.n_documents:,}. Spans: {done.n_spans.total():,}.")
    if len(done.n_spans) > 1:
        rows = [(label, f"{count:,}") for label, count in done.n_spans.most_common()]
        console.say_table(("Label", "Spans"), rows)
    if done.n_parts:
        console.say(f"Parts in {out}: {done.n_parts:,}. Done before: {done.n_skipped:,}.")
    else:
        console.say(f"Wrote {done.written[0]}.")
