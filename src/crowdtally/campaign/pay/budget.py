"""What a campaign will cost, in exact decimals."""

from decimal import ROUND_HALF_UP, Decimal, InvalidOperation, localcontext

from crowdtally.errors import InputError

Amount = Decimal | str | int | float

_CENT = Decimal("0.01")
_LARGEST = 10**12
_PLACES = 8


def plan_budget(
    items: int,
    redundancy: int,
    reward: Amount,
    *,
    workers: int = 0,
    onboarding: Amount = 0,
    fee: Amount = 0,
    seconds: Amount | None = None,
) -> dict[str, Decimal]:
    """Cost a campaign in which every item gets the same number of readings, `redundancy`.

    `reward` and `seconds` are for one reading, and `onboarding` is paid to each of `workers`.
    The `fee` is the platform's share on top of all pay, as `0.2` or `"20%"`.

    Returns:
        The number of `readings`; the `reading_pay`, `onboarding_pay` and `fee`, and their exact
        `total`; that total `per_item`, to a hundredth of a cent; and the `hourly_wage` for
        reading, if the time for one is known.
    """
    _amount(items, "items", positive=True)
    _amount(redundancy, "redundancy", positive=True)
    pay, welcome = _amount(reward, "reward"), _amount(onboarding, "onboarding")
    if bool(_amount(workers, "workers")) < bool(welcome):
        raise InputError("Onboarding is paid to each worker.", "Say how many with --workers.")
    with localcontext(prec=100, rounding=ROUND_HALF_UP):
        costs = {"reading_pay": items * redundancy * pay, "onboarding_pay": workers * welcome}
        costs["fee"] = sum(costs.values()) * _share(fee)
        costs["total"] = sum(costs.values(), Decimal(0))
        costs["per_item"] = (costs["total"] / items).quantize(_CENT**2)
        if seconds is not None:
            hourly = pay * 3600 / _amount(seconds, "seconds", positive=True)
            costs["hourly_wage"] = hourly.quantize(_CENT)
        return {"readings": Decimal(items * redundancy)} | {n: _tidy(costs[n]) for n in costs}


def _amount(value: Amount, name: str, *, positive: bool = False) -> Decimal:
    try:
        number = Decimal(str(value).strip().removeprefix("$"))
        in_range = (number > 0 if positive else number >= 0) and number <= _LARGEST
        if in_range and number == round(number, _PLACES):
            return abs(number)
    except InvalidOperation:
        pass
    raise InputError(
        f"Cannot use {str(value)!r} as --{name}.",
        f"Give a number {'above 0' if positive else 'from 0'} up to {_LARGEST:,}, "
        f"with a point for decimals and at most {_PLACES} of them.",
    )


def _share(fee: Amount) -> Decimal:
    text = str(fee).strip()
    share = _amount(text.removesuffix("%"), "fee")
    if text.endswith("%"):
        return share / 100
    if share >= 1:
        raise InputError(
            f"A --fee of {text} could be a percentage or a multiple of the pay.",
            f"Write {text}% or {share / 100:f}.",
        )
    return share


def _tidy(amount: Decimal) -> Decimal:
    """Keep two decimal places, and any more that are not zeros."""
    cents = amount.quantize(_CENT)
    return cents if cents == amount else amount.normalize()
