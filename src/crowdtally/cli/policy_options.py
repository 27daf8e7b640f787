"""The options of the adaptive policy, which `replay` and `next` share."""

from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Option

from crowdtally.adaptive.policy import Policy
from crowdtally.errors import InputError

Groups = Annotated[Path | None, Option(metavar="FILE", help="Each worker's group.")]
Documents = Annotated[Path | None, Option(metavar="FILE", help="Spans: the documents' text.")]
Positive = Annotated[
    str | None, Option(metavar="LABEL", help="The positive class, if the names do not say.")
]

_option = partial(Option, metavar="X", rich_help_panel="The policy")


def policy_from(
    price: Annotated[float, _option(help="What one reading costs.")] = Policy.price,
    group_price: Annotated[
        list[str] | None,
        _option(metavar="GROUP=X", help="What a group's reading costs. Repeat it for each group."),
    ] = None,
    error_cost: Annotated[
        float, _option(help="What one wrong answer costs, in money.")
    ] = Policy.error_cost,
    miss_cost: Annotated[
        float, _option(help="How many false alarms one miss is worth.")
    ] = Policy.miss_cost,
    min_readings: Annotated[
        int, _option(metavar="N", help="Readings that every item gets.")
    ] = Policy.min_readings,
    max_readings: Annotated[
        int, _option(metavar="N", help="Readings that no item passes.")
    ] = Policy.max_readings,
    audit_share: Annotated[
        float, _option(help="The share of items that get the maximum.")
    ] = Policy.audit_share,
    seed: Annotated[int, Option(min=0, metavar="N", help="Seeds every random choice.")] = 0,
) -> Policy:
    """Make the policy that these options describe."""
    return Policy(
        price=price,
        group_prices=dict(map(_group_price, group_price or ())),
        error_cost=error_cost,
        miss_cost=miss_cost,
        min_readings=min_readings,
        max_readings=max_readings,
        audit_share=audit_share,
        seed=seed,
    )


def _group_price(pair: str) -> tuple[str, float]:
    group, _, price = pair.rpartition("=")
    try:
        return group.strip(), float(price if group else "")
    except ValueError:
        problem = f"Cannot read --group-price {pair!r}."
        raise InputError(problem, "Write it like expert=0.50.") from None
