"""`crowdtally next`."""

import math
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from crowdtally.cli import console
from crowdtally.cli import policy_options as shared
from crowdtally.cli.kinds import refuse_options
from crowdtally.cli.options import with_table_options
from crowdtally.files import new_file
from crowdtally.formats.options import TableOptions

_SHOWN = 20


@with_table_options
def command(
    file: Annotated[Path, Argument(help="The labels or spans so far.")],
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
    groups: shared.Groups = None,
    documents: shared.Documents = None,
    positive: shared.Positive = None,
    price: shared.Price = 0.06,
    group_price: shared.GroupPrices = None,
    error_cost: shared.ErrorCost = 3.0,
    miss_cost: shared.MissCost = 1.0,
    min_readings: shared.MinReadings = 2,
    max_readings: shared.MaxReadings = 15,
    audit_share: shared.AuditShare = 0.02,
    seed: shared.Seed = 0,
    *,
    options: TableOptions,
) -> None:
    """List the items that need another reading, the most urgent first."""
    from crowdtally.adaptive.policy import Policy, shopping_list
    from crowdtally.formats.detect import holds_spans
    from crowdtally.formats.output import write_csv

    policy = Policy(
        price=price,
        group_prices=shared.group_prices(group_price),
        error_cost=error_cost,
        miss_cost=miss_cost,
        min_readings=min_readings,
        max_readings=max_readings,
        audit_share=audit_share,
        seed=seed,
    )
    if holds_spans(file, options):
        from crowdtally.spans.replay import next_spans

        refuse_options({"--positive": positive, "--items": items}, "spans")
        advice = next_spans(
            file, policy=policy, documents=documents, groups=groups, gold=gold, options=options
        )
    else:
        from crowdtally.labels.advice import next_labels

        refuse_options({"--documents": documents}, "labels")
        advice = next_labels(
            file,
            policy=policy,
            items=items,
            groups=groups,
            gold=gold,
            positive=positive,
            options=options,
        )
    listed = shopping_list(advice, math.inf if budget is None else budget)
    if out is not None:
        with new_file(out, inputs=(file, items, gold, groups, documents)) as scratch:
            write_csv(listed, scratch)
    if listed.height:
        shown = listed.head(_SHOWN)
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
