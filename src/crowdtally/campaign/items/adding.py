"""Adding items, and choosing which of the annotated ones become training and gold."""

import math
from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from itertools import islice
from pathlib import Path
from random import Random
from typing import NamedTuple

from crowdtally import notices
from crowdtally.campaign.alerts import missing_steps
from crowdtally.campaign.folder import Campaign
from crowdtally.campaign.items.clashes import not_yet_added, refuse_unclear_gold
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
    *more: StrPath,
    training: int | None = None,
    gold_share: float | None = None,
    training_ids: Sequence[str] = (),
    gold: StrPath | None = None,
    seed: int = 0,
    options: TableOptions = DETECT,
) -> Added:
    """Add files' items, all or none. Only training and gold items keep their annotations.

    Args:
        path: Items in any format that crowdtally reads, or a list of PMIDs to fetch.
        more: Other such files.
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
    read = {file: read_new_items(settings.task, file, options) for file in map(Path, (path, *more))}
    found = [item for batch in read.values() for item in batch]
    if gold is not None:
        known = read_known(settings.task, Path(gold), found, options)
        refuse_unclear_gold(known, found, gold)
        found = [item._replace(gold=known.get(item.name)) for item in found]
    if gold_share is None:
        gold_share = settings.gold.item_share if gold is None else 1.0
    if not 0 <= gold_share <= 1:
        raise InputError("The share of gold must be from 0 to 1.", "Change --gold-share.")
    images = campaign.folder / IMAGE_FOLDER
    with copied_images(found, images) as found, campaign.database.write() as db:
        replaced = state.get(db).samples
        samples = _remove_samples(db) if replaced else []
        copies = iter(found)
        by_file = {file: list(islice(copies, len(batch))) for file, batch in read.items()}
        new, renamed = not_yet_added(db, by_file)
        known = {item.name: item.gold for item in new if item.gold is not None}
        training_ids = [renamed.get(name, name) for name in training_ids]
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
