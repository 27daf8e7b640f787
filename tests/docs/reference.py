"""Writes docs/commands.md from the commands themselves: `python -m tests.docs.reference`."""

import inspect
from pathlib import Path
from typing import Literal, get_args, get_origin

from typer.main import get_command

from crowdtally.cli.main import build_app

PAGE = Path(__file__).parents[2] / "docs" / "commands.md"
SHARED = "Reading the file"
HEAD = """\
# Commands

This page lists every command with its arguments, as `--help` does. The [guides](guides/index.md)
show the commands in use, and the [glossary](glossary.md) defines the terms.

A command exits with status 0 on success, and with 2 for bad input or usage. Results go to standard
output. Progress, warnings and errors go to standard error.
"""


def commands(group, path="crowdtally"):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, f"{path} {name}")
        else:
            yield f"{path} {name}", command


def choices(annotation):
    if get_origin(annotation) is Literal:
        return [str(choice) for choice in get_args(annotation)]
    return [choice for inner in get_args(annotation) for choice in choices(inner)]


def row(command, parameter):
    annotation = inspect.signature(command.callback).parameters[parameter.name].annotation
    allowed = [f"`{choice}`" for choice in choices(annotation)]
    if parameter.param_type_name == "argument":
        spelling = parameter.metavar or parameter.name.upper()
    else:
        spelling = " / ".join(parameter.opts + parameter.secondary_opts)
        spelling += "" if parameter.is_flag else f" {parameter.metavar or 'VALUE'}"
    default = (
        parameter.show_default if isinstance(parameter.show_default, str) else parameter.default
    )
    if parameter.required:
        default = "required"
    elif default is None or default is False:
        default = ""
    assert parameter.help, f"{spelling} has no help"
    one_of = f" Give {', '.join(allowed[:-1])} or {allowed[-1]}." if allowed else ""
    return f"| `{spelling}` | {default} | {parameter.help}{one_of} |"


def table(rows):
    return "\n".join(["| Argument | Default | Meaning |", "| --- | --- | --- |", *rows]) + "\n"


def render():
    sections, shared = [HEAD], []
    for name, command in sorted(commands(get_command(build_app()))):
        own = [p for p in command.params if p.rich_help_panel != SHARED]
        sections += [f"## `{name}`\n", command.help + "\n", table(row(command, p) for p in own)]
        if len(own) < len(command.params):
            sections.append("It also takes the [options for reading a file](#reading-a-file).\n")
            shared = [row(command, p) for p in command.params if p not in own]
    return "\n".join([*sections, "## Reading a file\n", table(shared)])


if __name__ == "__main__":
    PAGE.write_text(render(), encoding="utf-8")
