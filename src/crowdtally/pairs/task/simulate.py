"""Simulated workers for a campaign, who also answer the pairs that it makes later."""

import math
from collections import Counter
from collections.abc import Mapping
from random import Random
from statistics import pstdev

from crowdtally.data.items import Item, Known, StoredAnswer
from crowdtally.formats.pairs import VERSUS
from crowdtally.pairs.task.entries import OUTCOMES, answer_for, ids_of
from crowdtally.task import SimulatedWorker, Simulator

_SPREAD = 2.0
"""The standard deviation of the true scores, in log odds, whatever their own unit."""
_CLEAR_GAP = 3.0
"""The gap in a pair of which only the winner is known."""
_TIES = 0.3
"""A tie's odds against each win, between equal entries."""


def true_scores(items: Mapping[str, Item], truth: Known) -> dict[str, float]:
    """The entries' scores, where the truth was read from them."""
    return {
        entry: score
        for name, answer in truth.items()
        for entry, score in zip(ids_of(items[name]), answer.get("scores", ()), strict=False)
    }


def simulator(items: Mapping[str, Item], truth: Known, seed: int, *, ties: bool) -> Simulator:
    """Workers follow Bradley-Terry. Where only winners are known, net wins stand in for scores."""
    scores = true_scores(items, truth)
    unit = (scores and pstdev(scores.values()) / _SPREAD) or 1
    wins: Counter[str] = Counter()
    for name, known in truth.items():
        first, second = ids_of(items[name])
        wins.update({first: OUTCOMES[known["better"]], second: -OUTCOMES[known["better"]]})

    def true_gap(name: str) -> float:
        first, second = ids_of(items[name]) if name in items else _ids_in(name, wins)
        if first in scores and second in scores:
            return (scores[first] - scores[second]) / unit
        if name in truth:
            return _CLEAR_GAP * OUTCOMES[truth[name]["better"]]
        return wins[first] - wins[second]

    def answer(worker: SimulatedWorker, item: str) -> StoredAnswer:
        gap = 0 if worker.guesser else true_gap(item) * (1.5 if worker.expert else 1)
        odds = math.exp(max(min(gap, 30), -30) / 2)
        random = Random(f"{seed}/{worker.name}/{item}")
        return answer_for(*random.choices([1, 0, -1], [odds, _TIES * ties, 1 / odds]))

    return answer


def _ids_in(name: str, ids: Mapping[str, int]) -> tuple[str, str]:
    """The two ids in the name of a pair, either of which may itself hold ` vs `."""
    parts = name.split(VERSUS)
    cuts = ((VERSUS.join(parts[:n]), VERSUS.join(parts[n:])) for n in range(1, len(parts)))
    return next(cut for cut in cuts if cut[0] in ids and cut[1] in ids)
