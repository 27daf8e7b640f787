"""`crowdtally check`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from crowdtally.cli import console
from crowdtally.cli.options import DocumentsOption, with_table_options
from crowdtally.formats.options import TableOptions

if TYPE_CHECKING:
    from crowdtally.formats.check import Inspection

_SHOWN = 12


@with_table_options
def command(
    file: Annotated[Path, typer.Argument(help="A file or folder of labels, spans or items.")],
    documents: DocumentsOption = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the findings as JSON.")] = False,
    *,
    options: TableOptions,
) -> None:
    """Look a file over before any work: its format, counts, classes and problems."""
    from crowdtally.formats.check import check_file

    found = check_file(file, documents=documents, options=options)
    if as_json:
        head = {"format": found.format, "content": found.content}
        console.say_json(
            head | found.counts | {"classes": found.classes, "problems": found.problems}
        )
    else:
        _describe(found)
    for problem in found.problems:
        console.warning(problem)


def _describe(found: "Inspection") -> None:
    console.say(f"Format: {found.format}, holding {found.content}.\n")
    counts = [(name.replace("_", " "), f"{value:,.10g}") for name, value in found.counts.items()]
    console.say_table(("count of", ""), counts)
    for question, classes in list(found.classes.items())[:_SHOWN]:
        console.say(f"\nQuestion: {question}" if question else "")
        total = sum(classes.values())
        rows = [(name, f"{count:,}", f"{count / total:.1%}") for name, count in classes.items()]
        more = [(f"and {len(rows) - _SHOWN:,} more", "", "")] if rows[_SHOWN:] else []
        console.say_table((found.class_noun, "count", "share"), rows[:_SHOWN] + more)
    if len(found.classes) > _SHOWN:
        console.say(f"\nFor the other {len(found.classes) - _SHOWN:,} questions, use --json.")
    if not found.problems:
        console.say("\nNo problems found.")
    if found.citations:
        console.say("\n`crowdtally duplicates` finds the records that are of one paper.")
