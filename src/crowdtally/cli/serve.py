"""`crowdtally serve`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from crowdtally.cli import console

if TYPE_CHECKING:
    from crowdtally.web.server import Links


def command(
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="The campaign's folder, or a new one.")
    ],
    host: Annotated[
        str, typer.Option(help="The address to listen on. The default admits this computer alone.")
    ] = "127.0.0.1",
    port: Annotated[
        int, typer.Option(min=0, max=65535, help="The port to listen on; 0 picks a free one.")
    ] = 8000,
    processes: Annotated[
        int, typer.Option(min=1, max=64, help="Server processes. Several help on PostgreSQL.")
    ] = 1,
    reset_password: Annotated[
        bool,
        typer.Option(
            "--reset-password", help="Forget the organiser's password, and print a link to set one."
        ),
    ] = False,
    no_fitter: Annotated[
        bool,
        typer.Option("--no-fitter", help="Leave the model to `crowdtally fit`, run elsewhere."),
    ] = False,
) -> None:
    """Run a campaign's web site, for workers and for you. Set a new one up in the browser."""
    from crowdtally.web.server import serve

    serve(
        folder,
        announce,
        host=host,
        port=port,
        processes=processes,
        reset_password=reset_password,
        fitter=not no_fitter,
    )


def announce(links: "Links") -> None:
    """Print where a running campaign is."""
    console.say(f"Workers:    {links.workers}")
    console.say(f"Organiser:  {links.organiser}")
    if links.models:
        console.say(f"Models:     {links.models}")
    if links.first_visit:
        console.say("Open the organiser's link to choose your password. Keep it to yourself.")
    if not links.is_set_up:
        console.say("This is a new campaign. It opens to workers once you have chosen a template.")
    if links.local_only:
        console.say(
            "Only this computer can open these; `serve --host 0.0.0.0` admits your network."
        )
    console.say("Press Ctrl-C to stop.")
