"""The adaptive policy in a campaign: which doubtful items are offered, and who gets which.

The campaign holds its minimum and its audit sample as a quota on each item, so that they need no
fit, and asks the stopping rule about every reading beyond those.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from crowdtally.adaptive.policy import Policy
from crowdtally.adaptive.stopping import Doubt, advise, choose, priority_of, worth_of
from crowdtally.adaptive.values import ReadingValues
from crowdtally.campaign.settings import Settings
from crowdtally.data.items import StoredAnswer
from crowdtally.store.picks import Place

_READINGS_AN_ERROR = Policy.error_cost / Policy.price
"""Unless the settings say otherwise, one error costs as much as this many usual readings."""


class Matcher:
    """The last fit's view of the workers, by which a server judges items between fits."""

    def __init__(self, settings: Settings, revision: int, packed: bytes) -> None:
        self.revision, self._settings = revision, settings
        self._policy = policy_of(settings)
        self._values = settings.task.unpack_values(packed)
        self._groups = settings.group_names
        self._newcomers = np.array([self._values.worker_row(None, name) for name in self._groups])
        self._prices = np.array([self._policy.price_of(name) for name in self._groups])
        # This loads the compiled kernels now, and not in somebody's request.
        choose(self._values, self._policy, "", "", {"": Doubt(0.0, 0)})

    def best(self, worker: int, group: str, offers: Mapping[Place, float]) -> dict[Place, float]:
        """The errors that this worker should prevent where they are worth the price, most first."""
        places = {str(place.item): place for place in offers}
        doubts = {
            item: Doubt(offers[place], place.taken + place.model_readings, place.model_readings)
            for item, place in places.items()
        }
        chosen = choose(self._values, self._policy, str(worker), group, doubts)
        return {places[item]: errors for item, errors in chosen.items()}

    def why(self, group: str, errors: float) -> str:
        """The reason to buy a reading that should prevent so many errors."""
        worth, price = errors * self._policy.error_cost, self._policy.price_of(group)
        return (
            f"Still in doubt: this reading should prevent {errors:.2g} errors, "
            f"worth {worth:.2f} against a price of {price:.2f}."
        )

    def priorities(self, readings: Sequence[tuple[int, str, StoredAnswer]]) -> dict[str, float]:
        """The priority, for each group worth asking, of an item that has had these readings."""
        fitted, definite = self._values, self._settings.task.definite
        values = fitted.after(
            [(fitted.worker_row(str(w), group), definite(answer)) for w, group, answer in readings]
        )
        if values is None:
            return {}
        row = np.zeros_like(self._newcomers)
        gains = values.expected(self._policy, row, self._newcomers, values.readings[row])
        worth = worth_of(self._policy, gains, self._prices)
        found = zip(self._groups, worth, priority_of(worth).tolist(), strict=True)
        return {group: priority for group, its_worth, priority in found if its_worth > 1}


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
