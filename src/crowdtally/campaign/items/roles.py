"""Choosing which of an add's annotated items become training and gold."""

import math
from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from pathlib import Path
from random import Random

from crowdtally.campaign.records.planning import Plan
from crowdtally.data.items import Item, Known
from crowdtally.errors import InputError


def pick_training(
    known: Known, count: int, named: Sequence[str], random: Random, path: Path | None
) -> list[str]:
    """The named items, then ones that teach something: an answer that is not empty, or unseen."""
    named = list(dict.fromkeys(named))
    if missing := [name for name in named if name not in known]:
        raise InputError(
            f"The training item {missing[0]!r} is not among the new items that have answers.",
            "Check --training-ids.",
            source=path,
        )
    if 0 < len(known) < count:
        raise InputError(
            f"Only {len(known)} of the new items have answers, and training is to take {count}.",
            "Lower --training.",
            source=path,
        )
    rest = sorted(known.keys() - set(named))
    random.shuffle(rest)
    seen: Counter[str] = Counter()
    repeats = {}
    for name in rest:
        repeats[name] = seen[lesson := str(known[name])]
        seen[lesson] += 1
    rest.sort(key=lambda name: (not known[name], repeats[name]))
    return named + rest[: max(count - len(named), 0)]


def pick_gold(known: Known, taught: list[str], share: float, random: Random) -> set[str]:
    """A share of the annotated items, from among those that are not for training."""
    rest = sorted(known.keys() - set(taught))
    count = math.ceil(Fraction(str(share)) * len(known))
    return set(random.sample(rest, min(count, len(rest))))


def with_roles(plan: Plan, taught: list[str], hidden: set[str]) -> list[Item]:
    """The new items, and a bare one for each stored item that has been picked."""
    rest = {name: item._replace(gold=None) for name, item in plan.items.items()}
    known = plan.known
    first = [rest.pop(n, Item(n))._replace(role="training", gold=known[n]) for n in taught]
    for name in sorted(hidden):
        rest[name] = rest.get(name, Item(name))._replace(role="gold", gold=known[name])
    return [*first, *rest.values()]
