"""Arguments and options that several commands share, such as those for reading a file."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import Annotated, Any

import typer

from crowdtally.formats.options import TableOptions

CampaignFolder = Annotated[Path, typer.Argument(metavar="DIR", help="The campaign.")]
DocumentsOption = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE", help="The text for a table of spans, if no documents.jsonl lies beside it."
    ),
]

_FLAGS = {
    "item": ("--item-column", "NAME", "The column of item or document ids."),
    "worker": ("--worker-column", "NAME", "The column of worker ids."),
    "label": ("--label-column", "NAME", "The column of labels."),
    "question": ("--question-column", "NAME", "The column that names each label's question."),
    "text": ("--text-column", "NAME", "The column or field that holds each document's text."),
    "layout": ("--layout", None, "One row for each label (long), or a column for each worker."),
    "format": ("--from", "FORMAT", "The file's format, if it is detected wrongly."),
    "sheet": ("--sheet", "NAME", "The sheet of a workbook."),
    "delimiter": ("--delimiter", "CHAR", "The character between cells, or 'tab'."),
    "decimal": ("--decimal", None, "The decimal mark."),
    "encoding": ("--encoding", "NAME", "The text encoding, such as cp1251."),
}


def with_table_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the reading options. They reach it together, as its `options` parameter."""

    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        chosen = {name: arguments.pop(f"table_{name}") for name in _FLAGS}
        command(**arguments, options=TableOptions(**chosen))

    signature = inspect.signature(command, eval_str=True)
    parameters = [p for p in signature.parameters.values() if p.name != "options"]
    for field in fields(TableOptions):
        flag, metavar, text = _FLAGS[field.name]
        option = typer.Option(flag, metavar=metavar, help=text, rich_help_panel="Reading the file")
        parameters.append(
            inspect.Parameter(
                f"table_{field.name}",
                inspect.Parameter.KEYWORD_ONLY,
                default=field.default,
                annotation=Annotated[field.type, option],
            )
        )
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    run.__dict__["__signature__"] = signature.replace(parameters=parameters)
    return run
