"""Adding items, and choosing which of the annotated ones become training and gold."""

import math
from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from pathlib import Path
from random import Random
from typing import NamedTuple

from crowdtally import notices
from crowdtally.campaign.alerts import missing_steps
from crowdtally.campaign.folder import Campaign
from crowdtally.campaign.items.images import copied_images, remove_images
from crowdtally.campaign.items.intake import read_known, read_new_items
from crowdtally.campaign.settings_changes import quota
from crowdtally.data.items import IMAGE_FOLDER, Item, Known
from crowdtally.errors import InputError
from crowdtally.files import StrPath
from crowdtally.formats.options import DETECT, TableOptions
from crowdtally.store import items, state, totals
from crowdtally.store.database import Transaction


class Added(NamedTuple):
    """What `add_items` did: the new training items' names, and how many others it added."""

    training: list[str]
    gold: int
    regular: int
    replaced_samples: bool


def add_items(
    campaign: Campaign,
    path: StrPath,
    *,
    training: int | None = None,
    gold_share: float | None = None,
    training_ids: Sequence[str] = (),
    gold: StrPath | None = None,
    seed: int = 0,
    options: TableOptions = DETECT,
) -> Added:
    """Add a file's items, all or none. Only training and gold items keep their annotations.

    Args:
        path: Items in any format that crowdtally reads, or a list of PMIDs to fetch.
        training: How many become training items. By default, enough to reach `training.items`,
            but no more than half of the file.
        gold_share: The share of the annotated items that become gold. By default it is
            `gold.item_share`, or all of them when they come in `gold`.
        training_ids: The training items, in order. Any more that `training` asks for are picked.
        gold: A separate file of answers for some of the items.
        seed: Settles the picks, whatever the order of the file.
        options: How to read the file.
    """
    settings, path = campaign.settings, Path(path)
    found = read_new_items(settings.task, path, options)
    if gold is None:
        known = {item.name: item.gold for item in found if item.gold is not None}
    else:
        known = read_known(settings.task, Path(gold), found, options)
    if gold_share is None:
        gold_share = settings.gold.item_share if gold is None else 1.0
    if not 0 <= gold_share <= 1:
        raise InputError("The share of gold must be from 0 to 1.", "Change --gold-share.")
    images = campaign.folder / IMAGE_FOLDER
    with copied_images(found, images) as found, campaign.database.write() as db:
        replaced = state.get(db).samples
        samples = _remove_samples(db) if replaced else []
        new = _not_yet_added(db, found, path)
        known = {item.name: known[item.name] for item in new if item.name in known}
        if training is None:
            lacking = settings.training.items - items.count_roles(db)["training"]
            training = 0 if training_ids else max(min(lacking, len(known), len(new) // 2), 0)
        random = Random(seed)
        taught = _pick_training(known, training, training_ids, random, path)
        hidden = _pick_gold(known, taught, gold_share, random)
        items.add(db, _with_roles(new, known, taught, hidden), quota(settings), campaign.random)
        roles = items.count_roles(db)
    remove_images({item.image for item in samples} - {item.image for item in found}, images)
    for notice in missing_steps(settings, roles):
        notices.warn(notice)
    return Added(taught, len(hidden), len(new) - len(taught) - len(hidden), replaced)


def _remove_samples(db: Transaction) -> list[Item]:
    samples = [item for _, item in items.every(db)]
    if count := sum(totals.reasons(db).values()):
        notices.warn(f"Readings of the samples, removed with them: {count:,}. Their pay stands.")
    items.remove_all(db)
    state.change(db, samples=False)
    return samples


def _not_yet_added(db: Transaction, found: list[Item], path: Path) -> list[Item]:
    present = items.names(db)
    repeats = {item.name: item for item in found if item.name in present}
    if not repeats:
        return found
    for _, old in items.every(db):
        again = repeats.get(old.name, old)
        if _content(again) != _content(old):
            raise InputError(
                f"The campaign already has an item {old.name}, with different content.",
                "An item never changes, so give the new one another id. Nothing was added.",
                source=path,
            )
    notices.warn(f"Items left as they are, since the campaign has them: {len(repeats):,}.", path)
    return [item for item in found if item.name not in repeats]


def _content(item: Item) -> tuple[object, ...]:
    return item.title, item.text, item.image, item.payload


def _pick_training(
    known: Known, count: int, named: Sequence[str], random: Random, path: Path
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


def _pick_gold(known: Known, taught: list[str], share: float, random: Random) -> set[str]:
    rest = sorted(known.keys() - set(taught))
    count = math.ceil(Fraction(str(share)) * len(known))
    return set(random.sample(rest, min(count, len(rest))))


def _with_roles(new: list[Item], known: Known, taught: list[str], hidden: set[str]) -> list[Item]:
    rest = {item.name: item._replace(gold=None) for item in new}
    first = [rest.pop(name)._replace(role="training", gold=known[name]) for name in taught]
    for name in hidden:
        rest[name] = rest[name]._replace(role="gold", gold=known[name])
    return [*first, *rest.values()]
