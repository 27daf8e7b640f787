"""Arguments and options that several commands share, such as those for reading a file."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import Field, fields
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


Command = Callable[..., None]


def with_options(name: str, build: Callable[..., Any]) -> Callable[[Command], Command]:
    """Give a command the options of `build`. It gets their result as its parameter `name`."""
    shared = inspect.signature(build).parameters

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def run(**arguments: Any) -> None:
            built = build(**{option: arguments.pop(option) for option in shared})
            command(**arguments, **{name: built})

        own = [p for p in inspect.signature(command).parameters.values() if p.name != name]
        parameters = [p.replace(kind=p.KEYWORD_ONLY) for p in (*own, *shared.values())]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        run.__dict__["__signature__"] = inspect.Signature(parameters)
        return run

    return decorate


def _table_options(**chosen: Any) -> TableOptions:
    return TableOptions(**{name.removeprefix("table_"): value for name, value in chosen.items()})


def _table_parameter(field: Field[Any]) -> inspect.Parameter:
    flag, metavar, text = _FLAGS[field.name]
    option = typer.Option(flag, metavar=metavar, help=text, rich_help_panel="Reading the file")
    return inspect.Parameter(
        f"table_{field.name}",
        inspect.Parameter.KEYWORD_ONLY,
        default=field.default,
        annotation=Annotated[field.type, option],
    )


_table_options.__dict__["__signature__"] = inspect.Signature(
    [_table_parameter(field) for field in fields(TableOptions)]
)
with_table_options = with_options("options", _table_options)
