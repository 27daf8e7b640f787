"""`crowdtally convert`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from crowdtally.cli import console
from crowdtally.cli.options import DocumentsOption, with_table_options
from crowdtally.formats.options import TableOptions


@with_table_options
def command(
    file: Annotated[Path, typer.Argument(help="A file or folder of labels, spans or items.")],
    out: Annotated[
        Path, typer.Argument(help="The new file, or a folder for crowdtally's own files.")
    ],
    to: Annotated[
        str | None,
        typer.Option(
            metavar="FORMAT",
            help="csv, tsv, jsonl, parquet, ris, pubtator, bioc-xml, bioc-json, brat, conll, "
            "huggingface or spacy. By default, OUT's extension decides.",
        ),
    ] = None,
    take: Annotated[
        Literal["labels", "spans", "items", "gold"] | None,
        typer.Option(help="What to convert, where the file holds more than one of these."),
    ] = None,
    documents: DocumentsOption = None,
    *,
    options: TableOptions,
) -> None:
    """Write a file in another format, and say what that format cannot hold."""
    from crowdtally.formats.convert import convert_file

    for path in convert_file(file, out, to=to, take=take, documents=documents, options=options):
        console.say(f"Wrote {path}")
