"""Which ordinary item each policy has for a reader, who may be a person or a model."""

from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

from crowdtally.campaign.folder import Campaign
from crowdtally.campaign.pay.spending import can_pay
from crowdtally.campaign.work import newcomers
from crowdtally.campaign.work.newcomers import Room
from crowdtally.data.items import Role
from crowdtally.store import models, picks
from crowdtally.store.access import is_beside
from crowdtally.store.database import Transaction
from crowdtally.store.picks import Place, Search
from crowdtally.store.state import State
from crowdtally.store.workers import Standing

SHORTLIST = 24
_WIDE_SEARCH = 50
"""So many items are found where the first may not do, since others are choosing too, or it is for a
newcomer. If none of them has room for a newcomer, none is taken to have any."""


class Reader(NamedTuple):
    """Whom an item is sought for. Somebody who has not joined has the id 0.

    For a model, `lot` is how far its round of all the items has come.
    """

    id: int
    group: str
    room: Room | None = None
    is_model: bool = False
    lot: float = 0.0

    def open_to(self, places: Iterable[Place]) -> list[Place]:
        """Those of some items that this reader may take."""
        return [place for place in places if self.room is None or self.room.admits(place)]

    def find(self, search: Search, db: Transaction, **more: Any) -> list[Place]:
        """The first items that a search in `picks` finds, and this reader may take."""
        is_wide = self.room is not None or is_beside(db)
        return self.open_to(search(db, self.id, _WIDE_SEARCH if is_wide else 1, **more))

    def first(self, search: Search, db: Transaction, **more: Any) -> Place | None:
        """Claim one of those."""
        return picks.claim(db, self.find(search, db, **more))


class Pick(NamedTuple):
    """An item to assign. `reason` is a word for why, and `detail` may say more."""

    item: int
    role: Role
    reason: str
    detail: str = ""


Shortage = Literal["no_work", "budget", "refit", "newcomers", "models"]
"""Why there is no item. With "newcomers" there is work, but not for one more of them. With
"models" there is work that a cheaper model is about to read."""


def ordinary_work(
    campaign: Campaign, db: Transaction, standing: Standing, current: State
) -> Pick | Shortage:
    """The ordinary item that the policy has for this worker, or why there is none."""
    room = newcomers.room_for(campaign.settings, db, standing)
    reader = Reader(standing.id, standing.group, room, standing.is_model, standing.reached_lot)
    found = work_for(campaign, db, reader, current)
    if found == "no_work" and room is not None:
        unbounded = work_for(campaign, db, reader._replace(room=None), current)
        found = "newcomers" if isinstance(unbounded, Pick) else unbounded
    may_grow = campaign.settings.grows and current.revision != current.fitted_revision
    if found == "no_work" and may_grow and not _refit_is_late(campaign, current):
        return "refit"
    return found


def work_for(
    campaign: Campaign, db: Transaction, reader: Reader, current: State
) -> Pick | Shortage:
    """The ordinary item that the policy has for this reader, if the budget covers it."""
    found: Pick | Shortage
    price = campaign.settings.price(reader.group)
    if reader.is_model and not price:
        found = _unread_by_models(campaign, db, reader) or _any_item(db, reader) or "no_work"
    elif campaign.settings.is_adaptive:
        found = _adaptive(campaign, db, reader, current)
    elif reader.is_model:
        found = _unread_by_models(campaign, db, reader) or "no_work"
    else:
        found = _fixed(campaign, db, reader) or "no_work"
    return found if found == "no_work" or can_pay(campaign, current, price) else "budget"


def _fixed(campaign: Campaign, db: Transaction, reader: Reader) -> Pick | None:
    """An item that is short of its fixed number of readings, or of its pair."""
    if campaign.settings.likeliest_first:
        place, reason = _first_of(picks.BEGUN_THEN_LIKELIEST, db, reader), "likeliest"
    elif campaign.settings.in_pairs:
        place, reason = _first_of(picks.BEGUN_THEN_RANDOM, db, reader), "pair"
    else:
        place, reason = reader.first(picks.at_random, db, lot=campaign.random.random()), "random"
    return None if place is None else Pick(place.item, "regular", reason)


def _unread_by_models(campaign: Campaign, db: Transaction, reader: Reader) -> Pick | None:
    place = reader.first(picks.before_models, db)
    return None if place is None else Pick(place.item, "regular", "first")


def _any_item(db: Transaction, reader: Reader) -> Pick | None:
    """A model that is free goes round all the items, so that it can be compared with people."""
    place = reader.first(picks.any_item, db, lot=reader.lot)
    return None if place is None else Pick(place.item, "regular", "round")


def _first_of(searches: Iterable[Search], db: Transaction, reader: Reader) -> Place | None:
    return next(filter(None, (reader.first(search, db) for search in searches)), None)


def _adaptive(
    campaign: Campaign, db: Transaction, reader: Reader, current: State
) -> Pick | Shortage:
    """Every item gets its minimum before any gets more, but costly groups go to doubts first.

    While a cheaper model is at work, the minimum is left to it.
    """
    settings = campaign.settings
    costs_more = settings.price(reader.group) > min(map(settings.price, settings.group_names))
    due = _unread_by_models if reader.is_model else _below_quota
    sources = [due, _doubtful]
    if gives_way := _cheaper_model_is_at_work(campaign, db, reader):
        sources = [_doubtful] if reader.is_model else [_after_models, _doubtful]
    for source in reversed(sources) if costs_more else sources:
        if choice := source(campaign, db, reader):
            return choice
    if gives_way and due(campaign, db, reader):
        return "models"
    unjudged = reader.find(picks.unjudged, db, most=settings.max_readings)
    if not unjudged:
        # Beside others, the last of them may just now have been judged and offered.
        return (is_beside(db) and _doubtful(campaign, db, reader)) or "no_work"
    if _refit_is_late(campaign, current) and (place := picks.claim(db, unjudged)):
        return Pick(place.item, "regular", "fallback", "The model could not be refitted in time.")
    return "refit"


def _cheaper_model_is_at_work(campaign: Campaign, db: Transaction, reader: Reader) -> bool:
    """At the same price, a model goes before a person."""
    own = campaign.settings.price(reader.group)
    prices = map(campaign.settings.price, models.groups_at_work(db, campaign.clock()))
    return any(price < own or (price == own and not reader.is_model) for price in prices)


def _refit_is_late(campaign: Campaign, current: State) -> bool:
    return bool(current.refit_error) or current.lacks_fitter(campaign.clock())


def _below_quota(campaign: Campaign, db: Transaction, reader: Reader) -> Pick | None:
    is_ranked = campaign.settings.likeliest_first
    place = _first_of(picks.BEGUN_THEN_LIKELIEST if is_ranked else [picks.least_read], db, reader)
    return place and _for_quota(campaign, place)


def _after_models(campaign: Campaign, db: Transaction, reader: Reader) -> Pick | None:
    place = reader.first(picks.after_models, db)
    return place and _for_quota(campaign, place)


def _for_quota(campaign: Campaign, place: Place) -> Pick:
    if place.model_readings:
        is_required = place.wanted == 1 and campaign.settings.work.require_person != "never"
        return Pick(place.item, "regular", "person" if is_required else "audit")
    is_short = place.taken < campaign.settings.adaptive.min_readings
    return Pick(place.item, "regular", "minimum" if is_short else "audit")


def _doubtful(campaign: Campaign, db: Transaction, reader: Reader) -> Pick | None:
    matcher, most = campaign.matcher, campaign.settings.max_readings
    offers = picks.offered(db, reader.id, SHORTLIST, reader.group, most)
    offers = {place: offers[place] for place in reader.open_to(offers)}
    if check := picks.claim(db, [place for place in offers if offers[place] == picks.CHECK]):
        return Pick(check.item, "regular", "audit", "To check a model.")
    if matcher is None or not offers:
        place = picks.claim(db, list(offers))
        return place and Pick(place.item, "regular", "doubt")
    best = matcher.best(reader.id, reader.group, offers)
    place = picks.claim(db, list(best))
    return place and Pick(place.item, "regular", "doubt", matcher.why(reader.group, best[place]))
