"""The workers of a rehearsal, who answer by their skill and the item's difficulty."""

import math
from collections.abc import Mapping, Sequence
from random import Random

from crowdtally.labels.task.questions import Question
from crowdtally.labels.task.ticks import simulated_ticks
from crowdtally.task import SimulatedWorker

_LOGIT_ACCURACY = 1.8
"""A typical simulated worker on a typical item is right about 86% of the time."""
_EXPERT_GAIN = 1.5
_HEDGING = {True: 0.1, False: 0.4}
"""How often a simulated worker who would include says Maybe, when they are right and wrong."""


def simulated_answer(
    questions: Sequence[Question],
    worker: SimulatedWorker,
    item: str,
    truth: Mapping[str, str],
    seed: int,
) -> dict[str, str]:
    """One reading, along the worker's own branches."""
    skill = Random(f"{seed}/skill/{worker.name}").gauss(_LOGIT_ACCURACY, 0.5)
    skill += _EXPERT_GAIN * worker.expert
    random = Random(f"{seed}/{worker.name}/{item}")
    given: dict[str, str] = {}
    for question in questions:
        if not question.is_asked(given):
            continue
        right = None if worker.guesser else truth.get(question.name)
        logit = skill - Random(f"{seed}/difficulty/{item}/{question.name}").gauss(0, 0.7)
        if question.multiple:
            given |= simulated_ticks(question, truth, None if worker.guesser else logit, random)
        elif right is not None and random.random() < 1 / (1 + math.exp(-logit)):
            given[question.name] = right
        else:
            given[question.name] = random.choice([c for c in question.classes if c != right])
    first = questions[0]
    if first.maybe and given[first.name] == first.positive:
        is_right = truth.get(first.name) == first.positive
        if random.random() < _HEDGING[is_right]:
            given[first.name] = first.maybe
    return given
