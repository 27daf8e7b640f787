"""`crowdtally next`."""

import math
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from crowdtally.adaptive.policy import Policy
from crowdtally.cli import console
from crowdtally.cli import options as shared
from crowdtally.cli.kind_option import Kind
from crowdtally.files import new_file
from crowdtally.formats.options import TableOptions

_SHOWN = 20


@shared.with_table_options
@shared.with_policy_options(Policy())
def command(
    file: Annotated[Path, Argument(help="The answers so far.")],
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Write the whole list to this CSV file.")
    ] = None,
    budget: Annotated[
        float | None, Option(min=0, metavar="X", help="List only what this much money buys.")
    ] = None,
    items: Annotated[
        Path | None, Option(metavar="FILE", help="Labels: every item, so that unread ones count.")
    ] = None,
    gold: Annotated[
        Path | None, Option(metavar="FILE", help="Trusted answers, which need no reading.")
    ] = None,
    candidates: Annotated[
        Path | None, Option(metavar="FILE", help="Labels: each item's own choices.")
    ] = None,
    groups: shared.Groups = None,
    documents: shared.Documents = None,
    positive: shared.Positive = None,
    kind: Kind = None,
    *,
    rules: Policy,
    options: TableOptions,
) -> None:
    """List the items that need another reading, the most urgent first."""
    from crowdtally.adaptive.groups import with_groups
    from crowdtally.adaptive.stopping import shopping_list
    from crowdtally.formats.output import write_csv
    from crowdtally.kinds import job_for

    advise = job_for(
        "next_readings",
        [file],
        options,
        kind,
        positive=positive,
        items=items,
        documents=documents,
        candidates=candidates,
    )
    advice = advise(file, with_groups(rules, groups, options), groups=groups, gold=gold)
    listed = shopping_list(advice, math.inf if budget is None else budget)
    if out is not None:
        with new_file(out, inputs=(file, items, gold, groups, documents, candidates)) as scratch:
            write_csv(listed, scratch)
    if listed.height:
        shown = listed.head(_SHOWN).drop("left", "right", strict=False)
        shown = shown if listed["group"].ne("").any() else shown.drop("group")
        console.say_table([name.title() for name in shown.columns], shown.rows())
        console.say()
    wanted = int(advice["wanted"].sum())
    console.say(f"Items that need another reading: {wanted:,} of {advice.height:,}.")
    console.say("That is the model's own view; `crowdtally audit draw` checks a merged result.")
    if listed.height < wanted:
        console.say(f"The budget pays for {listed.height:,}.")
    if listed.height:
        console.say(f"One more reading of each costs {listed['price'].sum():,.2f}.")
    if out is not None:
        console.say(f"List: {out}")
    elif listed.height > _SHOWN:
        console.say(f"These are the first {_SHOWN}; --out FILE writes them all.")
