"""The `crowdtally` command."""

import io
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Annotated, Any

import typer

import crowdtally
from crowdtally import notices
from crowdtally.cli import console
from crowdtally.errors import CrowdtallyError

MERGING, SAVING, RUNNING, TAGGING = "Merge answers", "Spend less", "Run a campaign", "Tag text"
LINKING = "Link concepts and relations"
PANELS = {
    MERGING: ["demo", "check", "convert", "duplicates", "score", "agreement", "compare"],
    SAVING: ["budget", "next", "replay"],
    RUNNING: ["init", "add", "serve", "fit", "work", "rehearse", "export", "backup", "restore"],
    TAGGING: ["train", "tag"],
    LINKING: ["apply"],
}


def _show_version(asked: bool) -> None:
    if asked:
        console.say(f"crowdtally {crowdtally.__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Run a crowd's annotation campaign, and merge its noisy answers into a corpus."""


def build_app(wanted: str = "") -> typer.Typer:
    """Assemble the commands, or only the `wanted` one, which starts sooner.

    Each is named after its module.
    """
    app = typer.Typer(
        callback=_root, no_args_is_help=True, pretty_exceptions_enable=False, add_completion=False
    )
    panels = {name: panel for panel, names in PANELS.items() for name in names}
    for name in [wanted] if wanted in panels else panels:
        module = import_module(f"crowdtally.cli.{name}")
        app.command(name, rich_help_panel=panels[name])(module.command)
    if wanted not in panels:
        _add_groups(app)
    return app


def _add_groups(app: typer.Typer) -> None:
    from crowdtally.cli import (
        aggregate_labels,
        aggregate_pairs,
        aggregate_ratings,
        aggregate_spans,
        ask,
        audit,
        prolific,
    )

    aggregate = typer.Typer(
        no_args_is_help=True, help="Merge a crowd's labels, spans, ratings or pairs."
    )
    aggregate.command("labels")(aggregate_labels.command)
    aggregate.command("spans")(aggregate_spans.command)
    aggregate.command("ratings")(aggregate_ratings.command)
    aggregate.command("pairs")(aggregate_pairs.command)
    app.add_typer(aggregate, name="aggregate", rich_help_panel=MERGING)
    app.add_typer(audit.app, name="audit", rich_help_panel=MERGING)
    app.add_typer(ask.app, name="ask", rich_help_panel=LINKING)
    app.add_typer(prolific.app, name="prolific", rich_help_panel=RUNNING)


def _hide_flag_types(command: Any) -> None:
    """Typer's help shows `<bool>` after a flag, even `--help`, as if it took a value."""
    for parameter in command.get_params(typer.Context(command)):
        if getattr(parameter, "is_flag", False):
            parameter.metavar = ""
    for subcommand in getattr(command, "commands", {}).values():
        _hide_flag_types(subcommand)


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command, and exit with 0 for success or 2 for bad input."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # Its encoding may lack a name's letters.
        sys.stdout.reconfigure(errors="backslashreplace")
    words = sys.argv[1:] if arguments is None else arguments
    command = typer.main.get_command(build_app(words[0] if words else ""))
    _hide_flag_types(command)
    try:
        with notices.listening(console.warning), notices.displaying(console.progress_bar):
            command(arguments, prog_name="crowdtally")
    except CrowdtallyError as error:
        console.error(str(error))
        sys.exit(2)
    except MemoryError:
        console.error("The machine ran out of memory. Try a smaller file, or a simpler model.")
        sys.exit(1)
