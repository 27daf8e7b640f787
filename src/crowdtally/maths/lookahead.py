"""The value of one more label: how much error it is expected to prevent.

One label often cannot overturn a decision that two or three could, so a look one step ahead would
stop too soon. We value this plan instead: ask; if the answer speaks against the present decision,
ask workers like this one until they have given it n times in a row or one gives another. The
value is the cost of errors that the plan prevents for each label it buys, at the best n.
"""

import numpy as np

from crowdtally.maths.arrays import Floats, Ints
from crowdtally.maths.compiled import kernel

LONGEST_RUN = 8


@kernel
def label_values(
    states: Floats, answers: Floats, costs: Floats, items: Ints, workers: Ints, room: Ints
) -> Floats:
    """Value one more label for each pair of item and worker.

    Args:
        states: (items, K, M), the probability of each true class and level of difficulty.
        answers: (workers, K, M, K), the probability of each answer in each of those states.
        costs: (K,), the cost of being wrong about an item of each class.
        items: (pairs,), rows of `states`.
        workers: (pairs,), rows of `answers`.
        room: (pairs,), how many more labels the item may get.

    Returns:
        (pairs,), in the units of `costs`.
    """
    values = np.zeros(len(items))
    n_classes = len(costs)
    mass = np.empty((LONGEST_RUN, n_classes))
    gains, spent = np.empty(LONGEST_RUN), np.empty(LONGEST_RUN)
    for pair in range(len(items)):
        state, longest = states[items[pair]], min(room[pair], LONGEST_RUN)
        decision = _decision(state, costs)
        gains[:], spent[:] = 0.0, 1.0
        for answer in range(n_classes):
            _run_masses(state, answers[workers[pair], :, :, answer], longest, mass)
            follow_ups = 0.0
            for n in range(longest):
                best, chance = 0.0, 0.0
                for k in range(n_classes):
                    best, chance = max(best, costs[k] * mass[n, k]), chance + mass[n, k]
                gain = best - costs[decision] * mass[n, decision]
                if gain > 0:
                    gains[n] += gain
                    spent[n] += follow_ups
                follow_ups += chance
        for n in range(longest):
            values[pair] = max(values[pair], gains[n] / spent[n])
    return values


@kernel
def _decision(state: Floats, costs: Floats) -> int:
    """The class that it would cost most to be wrong about."""
    decision, most = 0, -1.0
    for k in range(len(costs)):
        chance = 0.0
        for level in range(state.shape[1]):
            chance += state[k, level]
        if chance * costs[k] > most:
            decision, most = k, chance * costs[k]
    return decision


@kernel
def _run_masses(state: Floats, likelihood: Floats, longest: int, mass: Floats) -> None:
    """Set mass[n, k] to the probability of class k together with n + 1 such answers."""
    mass[:] = 0.0
    for k in range(state.shape[0]):
        for level in range(state.shape[1]):
            joint = float(state[k, level])
            for n in range(longest):
                joint *= likelihood[k, level]
                mass[n, k] += joint
