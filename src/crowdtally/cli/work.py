"""`crowdtally work`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from crowdtally.cli import console


def command(
    link: Annotated[str, Argument(help="The campaign's link for models, or one for workers.")],
    model: Annotated[
        str | None, Option(metavar="NAME", help="A chat model's name at its server.")
    ] = None,
    url: Annotated[
        str | None,
        Option(
            "--url",
            metavar="URL",
            help="The server's OpenAI-compatible API, which usually ends in /v1. Any key comes "
            "from the environment variable CROWDTALLY_CHAT_KEY.",
        ),
    ] = None,
    tagger: Annotated[
        Path | None, Option(metavar="MODEL", help="A tagger that `train` saved, to send instead.")
    ] = None,
    limit: Annotated[
        int | None,
        Option(metavar="N", help="The most items in this run, with training and skipped ones."),
    ] = None,
    input_price: Annotated[
        float | None, Option(metavar="X", help="What a million tokens of input cost.")
    ] = None,
    output_price: Annotated[
        float | None, Option(metavar="X", help="What a million tokens of output cost.")
    ] = None,
    max_cost: Annotated[
        float | None,
        Option(metavar="X", help="Take no further item once this run has cost so much."),
    ] = None,
    concurrency: Annotated[
        int, Option(metavar="N", help="The most items that a chat model has in hand, up to 32.")
    ] = 4,
    temperature: Annotated[float, Option(metavar="X", help="A chat model's temperature.")] = 0,
    max_tokens: Annotated[
        int, Option(metavar="N", help="The most tokens in a reply, with any thinking.")
    ] = 4096,
    timeout: Annotated[
        float, Option(metavar="SECONDS", help="How long to wait for a reply.")
    ] = 600,
) -> None:
    """Send a chat model or a tagger through a campaign, as one worker. Run it again to resume."""
    from crowdtally.machines.outcome import FAILURES
    from crowdtally.machines.work import work

    outcome = work(
        link,
        model=model,
        url=url,
        tagger=tagger,
        limit=limit,
        input_price=input_price,
        output_price=output_price,
        max_cost=max_cost,
        concurrency=concurrency,
        temperature=temperature,
        max_tokens=max_tokens,
        timeout=timeout,
    )
    console.say(str(outcome))
    if outcome.ending in FAILURES:
        raise Exit(1)
