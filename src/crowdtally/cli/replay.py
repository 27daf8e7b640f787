"""`crowdtally replay`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from crowdtally.adaptive.policy import Policy
from crowdtally.cli import console
from crowdtally.cli import options as shared
from crowdtally.cli.kind_option import Kind
from crowdtally.formats.options import TableOptions

# The budget is what limits a replay, so by default its policy wants nearly every reading.
_EAGER = Policy(error_cost=1000.0, max_readings=1000)


@shared.with_table_options
@shared.with_policy_options(_EAGER)
def command(
    file: Annotated[Path, Argument(help="A finished table of answers.")],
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
    gold: Annotated[
        Path | None, Option(metavar="FILE", help="Labels: trusted answers, which guide the model.")
    ] = None,
    groups: shared.Groups = None,
    documents: shared.Documents = None,
    positive: shared.Positive = None,
    kind: Kind = None,
    *,
    rules: Policy,
    options: TableOptions,
) -> None:
    """Collect a finished table again for less, and plot quality against cost."""
    from crowdtally.adaptive.groups import with_groups
    from crowdtally.adaptive.replay import group_table, replay
    from crowdtally.kinds import job_for

    rules = with_groups(rules, groups, options)
    replayed = replay(
        job_for("record", [file], options, kind, positive=positive, documents=documents, gold=gold),
        file,
        budget=budget,
        policy=rules,
        adaptive=policy == "adaptive",
        truth=truth,
        groups=groups,
    )
    replayed.save(out, inputs=(file, truth, gold, groups, documents))
    told = replayed.summary
    console.say(
        f"The {policy} policy drew {told['used']:,} of {told['available']:,} {told['unit']} "
        f"({told['share_used']:.0%}). {told['measure']} against {told['against']}: "
        f"{told['quality']:.3f}."
    )
    if not (by_group := group_table(told)).is_empty():
        console.say()
        console.say_table(by_group.columns, by_group.rows())
        console.say()
    saved = f"{told['saved']:,.2f} of {told['whole_cost']:,.2f}"
    console.say(
        f"That saves {saved}, at a price of {rules.price:g}"
        f"{' outside the priced groups' if rules.group_prices or rules.model_groups else ''}. "
        f"The whole table scores {told['whole_quality']:.3f}."
    )
    console.say(f"Report: {out / 'report.html'}")
