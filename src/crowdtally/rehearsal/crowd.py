"""Simulated workers: who they are, and how fast they go."""

from random import Random
from typing import NamedTuple

from crowdtally.campaign.settings import Settings
from crowdtally.task import SimulatedWorker


class Player(NamedTuple):
    """A simulated worker, with their usual seconds on an item and between two items."""

    worker: SimulatedWorker
    group: str
    seconds: float
    rest: float


def recruit(settings: Settings, workers: int, guessers: int, random: Random) -> list[Player]:
    """Make a crowd in which, as in real ones, a few workers do much of the work.

    Guessers hurry and never rest. A tenth of the honest workers join each invited group.
    """
    usual = settings.recruiting.group
    invited = [group for group in settings.group_names if group != usual]
    groups = (invited * max(workers // 10, 1) + [usual] * workers)[: workers - guessers]
    median = settings.task.usual_seconds
    honest = [
        Player(
            SimulatedWorker(f"worker-{n:03}", expert=settings.price(group) > settings.usual_price),
            group,
            median * random.lognormvariate(0, 0.3),
            median * random.lognormvariate(1.5, 1.5),
        )
        for n, group in enumerate(groups, 1)
    ]
    return honest + [
        Player(SimulatedWorker(f"guesser-{n + 1}", guesser=True), usual, median / 4, 0)
        for n in range(guessers)
    ]
