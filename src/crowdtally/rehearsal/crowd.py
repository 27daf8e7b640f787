"""Simulated workers: who they are, how fast they go, and what they answer."""

import math
from collections.abc import Callable, Mapping
from random import Random
from typing import Any, NamedTuple

from crowdtally.campaign.evidence import Evidence
from crowdtally.campaign.settings import Settings
from crowdtally.spans.simulate import SpanCrowd
from crowdtally.store.items import StoredAnswer

_MEDIAN_SECONDS = {"spans": 90.0, "questions": 20.0}
_LOGIT_ACCURACY = 1.8
"""A typical worker on a typical item is right about 86% of the time."""
_DEAR_GROUP_GAIN = 1.5


class Player(NamedTuple):
    """A simulated worker, with their usual seconds on an item and between two items."""

    name: str
    group: str
    guesser: bool
    seconds: float
    rest: float


Answerer = Callable[[Player, str], dict[str, Any]]
"""Gives the body that a worker submits for the item with this name."""


def recruit(settings: Settings, workers: int, guessers: int, random: Random) -> list[Player]:
    """Make a crowd in which, as in real ones, a few workers do much of the work.

    Guessers hurry and never rest. A tenth of the honest workers join each invited group.
    """
    usual = settings.recruiting.group
    invited = [group for group in settings.group_names if group != usual]
    groups = (invited * max(workers // 10, 1) + [usual] * workers)[: workers - guessers]
    median = _MEDIAN_SECONDS["spans" if settings.takes_spans else "questions"]
    crowd = [
        Player(
            f"worker-{number:03}",
            group,
            False,
            median * random.lognormvariate(0, 0.3),
            median * random.lognormvariate(1.5, 1.5),
        )
        for number, group in enumerate(groups, 1)
    ]
    return crowd + [Player(f"guesser-{n + 1}", usual, True, median / 4, 0) for n in range(guessers)]


def answerer(evidence: Evidence, truth: Mapping[str, StoredAnswer], seed: int) -> Answerer:
    """Make the function that answers for every worker. The same seed gives the same answers."""
    settings = evidence.settings
    if not settings.takes_spans:
        return lambda player, item: {"answers": _choose(settings, player, item, truth[item], seed)}
    crowd = SpanCrowd(evidence.corpus(truth), seed=seed)

    def mark(player: Player, item: str) -> dict[str, Any]:
        spans = crowd.mark(player.name, item, guesser=player.guesser)
        return {"spans": [{"start": s.start, "end": s.end, "label": s.label} for s in spans]}

    return mark


def _choose(
    settings: Settings, player: Player, item: str, truth: StoredAnswer, seed: int
) -> dict[str, str]:
    """Answer by the worker's skill and the item's difficulty, following their own branches."""
    skill = Random(f"{seed}/skill/{player.name}").gauss(_LOGIT_ACCURACY, 0.5)
    if settings.price(player.group) > settings.price(settings.recruiting.group):
        skill += _DEAR_GROUP_GAIN
    random = Random(f"{seed}/{player.name}/{item}")
    given: dict[str, str] = {}
    for question in settings.questions:
        if not question.is_asked(given):
            continue
        right = None if player.guesser else dict(truth).get(question.name)
        difficulty = Random(f"{seed}/difficulty/{item}/{question.name}").gauss(0, 0.7)
        if right is not None and random.random() < 1 / (1 + math.exp(difficulty - skill)):
            given[question.name] = right
        else:
            given[question.name] = random.choice([c for c in question.choices if c != right])
    return given
