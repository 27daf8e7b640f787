"""`crowdtally replay`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from crowdtally.cli import console
from crowdtally.cli import policy_options as shared
from crowdtally.cli.kinds import refuse_options
from crowdtally.cli.options import with_table_options
from crowdtally.formats.options import TableOptions


@with_table_options
def command(
    file: Annotated[Path, Argument(help="A finished table of labels or spans.")],
    budget: Annotated[
        float, Option(metavar="SHARE", help="The share of its cost to spend, such as 0.5.")
    ],
    out: Annotated[Path, Option(metavar="DIR", help="The folder for the results.")],
    policy: Annotated[
        Literal["adaptive", "even"], Option(help="Follow the model, or spread the budget evenly.")
    ] = "adaptive",
    truth: Annotated[
        Path | None, Option(metavar="FILE", help="True answers, used only to score the result.")
    ] = None,
    groups: shared.Groups = None,
    documents: shared.Documents = None,
    positive: shared.Positive = None,
    price: shared.Price = 0.06,
    group_price: shared.GroupPrices = None,
    error_cost: shared.ErrorCost = 1000.0,
    miss_cost: shared.MissCost = 1.0,
    min_readings: shared.MinReadings = 2,
    max_readings: shared.MaxReadings = 1000,
    audit_share: shared.AuditShare = 0.02,
    seed: shared.Seed = 0,
    *,
    options: TableOptions,
) -> None:
    """Collect a finished table again for less, and plot quality against cost."""
    from crowdtally.adaptive.policy import Policy
    from crowdtally.formats.detect import holds_spans

    rules = Policy(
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
        from crowdtally.spans.replay import replay_spans

        refuse_options({"--positive": positive}, "spans")
        replay = replay_spans(
            file,
            budget=budget,
            policy=rules,
            adaptive=policy == "adaptive",
            truth=truth,
            groups=groups,
            documents=documents,
            options=options,
        )
    else:
        from crowdtally.labels.replay import replay_labels

        refuse_options({"--documents": documents}, "labels")
        replay = replay_labels(
            file,
            budget=budget,
            policy=rules,
            adaptive=policy == "adaptive",
            truth=truth,
            groups=groups,
            positive=positive,
            options=options,
        )
    replay.save(out)
    told = replay.summary
    console.say(
        f"The {policy} policy drew {told['used']:,} of {told['available']:,} {told['unit']} "
        f"({told['share_used']:.0%}). {told['measure']} against {told['against']}: "
        f"{told['quality']:.3f}."
    )
    console.say(f"Report: {out / 'report.html'}")
