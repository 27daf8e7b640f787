"""`crowdtally budget`."""

from typing import Annotated

from typer import Option

from crowdtally.campaign.pay.budget import plan_budget
from crowdtally.cli import console


def command(
    items: Annotated[int, Option(metavar="N", help="How many items there are.")],
    redundancy: Annotated[int, Option(metavar="N", help="Readings of each item.")],
    reward: Annotated[str, Option(metavar="X", help="Pay for one reading.")],
    workers: Annotated[int, Option(metavar="N", help="Workers who go through onboarding.")] = 0,
    onboarding: Annotated[
        str, Option(metavar="X", help="Pay for each worker's survey and training.")
    ] = "0",
    fee: Annotated[
        str, Option(metavar="X", help="The platform's share on top of all pay: 0.2 or 20%.")
    ] = "0",
    seconds: Annotated[
        str | None, Option(metavar="X", help="Time for one reading, to show the hourly wage.")
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print JSON.")] = False,
) -> None:
    """Work out what a campaign will cost."""
    budget = plan_budget(
        items, redundancy, reward, workers=workers, onboarding=onboarding, fee=fee, seconds=seconds
    )
    if as_json:
        # The json module would pass the amounts through floats, which are not exact.
        console.say("{" + ", ".join(f'"{name}": {x:f}' for name, x in budget.items()) + "}")
        return
    lines = {
        f"Readings ({budget['readings']:,})": budget["reading_pay"],
        f"Onboarding ({workers:,})": budget["onboarding_pay"] or None,
        "Platform fee": budget["fee"] or None,
        "Total": budget["total"],
        "For each item": budget["per_item"],
        "Hourly wage": budget.get("hourly_wage"),
    }
    rows = [(name, f"{amount:,f}") for name, amount in lines.items() if amount is not None]
    console.say_table(("Cost", "Amount"), rows)
