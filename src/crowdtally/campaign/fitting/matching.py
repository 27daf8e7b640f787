"""The adaptive policy in a campaign: which doubtful items are offered, and who gets which.

The campaign holds its minimum and its audit sample as a quota on each item, so that they need no
fit, and asks the stopping rule about every reading beyond those.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from crowdtally.adaptive.policy import Policy
from crowdtally.adaptive.stopping import advise, choose
from crowdtally.adaptive.values import ReadingValues
from crowdtally.campaign.settings import Settings
from crowdtally.store.picks import Place

_READINGS_AN_ERROR = Policy.error_cost / Policy.price
"""Unless the settings say otherwise, one error costs as much as this many usual readings."""


class Matcher:
    """Gives an arriving worker the doubtful item on which they, in particular, help most."""

    def __init__(self, settings: Settings, revision: int, packed: bytes) -> None:
        self.revision = revision
        self._policy = policy_of(settings)
        self._values = settings.task.unpack_values(packed)
        # This loads the compiled kernels now, and not in somebody's request.
        self.best(0, "", [Place(0, "regular", 0, 0, 0, 0, 0)])

    def best(self, worker: int, group: str, places: Sequence[Place]) -> tuple[int, str] | None:
        """Choose among some items, and say why, if any is worth the price."""
        candidates = {str(place.item): place.taken + place.model_readings for place in places}
        models = {str(place.item): place.model_readings for place in places}
        match = choose(self._values, self._policy, str(worker), group, candidates, models)
        return None if match is None else (int(match[0]), match[1])


def policy_of(settings: Settings) -> Policy:
    """The adaptive policy for readings beyond an item's quota."""
    price = float(settings.usual_price)
    groups = (*settings.group_names, *settings.model_groups)
    return Policy(
        price=price,
        group_prices={group: float(settings.price(group)) for group in groups},
        model_groups=settings.model_groups,
        error_cost=settings.adaptive.error_cost or _READINGS_AN_ERROR * (price or Policy.price),
        miss_cost=settings.miss_cost,
        min_readings=settings.adaptive.min_readings,
        max_readings=settings.max_readings,
        audit_share=0,
    )


def offers_for(
    settings: Settings,
    values: ReadingValues,
    counts: Mapping[str, int],
    by_models: Mapping[str, int],
) -> dict[str, dict[str, float]]:
    """For each item in doubt, its priority for each group whose reading is worth its price.

    Models that are free get no offers, since they read every item anyway.
    """
    offers: defaultdict[str, dict[str, float]] = defaultdict(dict)
    policy, items, readings = policy_of(settings), list(counts), list(counts.values())
    models = [by_models.get(item, 0) for item in items]
    groups = [*settings.group_names, *filter(settings.price, sorted(settings.model_groups))]
    for group in groups if counts else ():
        advice = advise(values, policy, items, readings, group, models)
        for item, priority in advice.filter(reason="doubt").select("item", "priority").rows():
            offers[item][group] = priority
    return offers
