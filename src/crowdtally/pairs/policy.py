"""What one more comparison is worth, and choosing the pairs that teach most.

The loss is how far each item is expected to lie from its true place. An item that is a tenth of
the list away counts as one error.
"""

import heapq
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from crowdtally.adaptive.values import ReadingValues, numbered
from crowdtally.maths.arrays import Floats, Ints
from crowdtally.maths.comparisons import RELIABILITIES, information
from crowdtally.pairs.aggregate import PairResult

Pair = tuple[int, int]

LARGEST_BATCH = 2000

_ERRORS_A_LIST = 10
_RIVALS = 12
"""How many partners are considered for each item."""


@dataclass
class Doubts:
    """How unsure each score is, and how much that matters.

    Attributes:
        scores: (items,).
        variances: (items,).
        stakes: (items,), the errors that each unit of a score's standard deviation makes.
        reliability: That of the usual worker.
    """

    scores: Floats
    variances: Floats
    stakes: Floats
    reliability: float

    @classmethod
    def of(cls, result: PairResult) -> Self:
        """An item's place is at stake as far as others lie within reach of its score."""
        scores, variances = result.ranking.scores, result.variances
        ordered, reach = np.sort(scores), 2.5 * np.sqrt(2 * variances)
        low, high = np.searchsorted(ordered, [scores - reach, scores + reach])
        density = (high - low - 1) / (len(scores) - 1) / (2 * reach)
        stakes = _ERRORS_A_LIST * np.sqrt(2 / np.pi) * density
        return cls(scores, variances.copy(), stakes, float(result.ranking.workers.newcomers[-1]))

    def gains(self, left: Ints, right: Ints, reliability: Floats | float | None = None) -> Floats:
        """The errors that one more comparison of each pair should prevent."""
        ends = np.array([left, right])
        after = self._after(ends, self.reliability if reliability is None else reliability)
        saved = np.sqrt(self.variances[ends]) - np.sqrt(after)
        return np.asarray((self.stakes[ends] * saved).sum(axis=0))

    def expect(self, pair: Pair) -> None:
        """Count on a comparison that is yet to be made."""
        ends = np.array(pair)
        self.variances[ends] = self._after(ends, self.reliability)

    def best_pairs(self, barred: set[Pair], seed: int) -> Iterator[tuple[Pair, float]]:
        """Yield pairs from the best down, each with its gain once those before it are compared."""
        left, right = self._candidates(seed)
        pairs = zip(left.tolist(), right.tolist(), strict=True)
        offers = zip((-self.gains(left, right)).tolist(), pairs, strict=True)
        queue = [offer for offer in offers if offer[1] not in barred]
        heapq.heapify(queue)
        while queue:  # A gain only ever falls, so an old one needs no second look until it leads.
            _, pair = heapq.heappop(queue)
            gain = float(self.gains(*np.array(pair)))
            if queue and gain < -0.97 * queue[0][0]:
                heapq.heappush(queue, (-gain, pair))
            else:
                self.expect(pair)
                yield pair, gain

    def _after(self, ends: Ints, reliability: Floats | float) -> Floats:
        variances = self.variances[ends]
        total = variances.sum(axis=0)
        told = information(self.scores[ends[0]] - self.scores[ends[1]], total, reliability)
        return np.asarray(variances - variances**2 * told / (1 + told * total))

    def _candidates(self, seed: int) -> tuple[Ints, Ints]:
        """Pairs that are near each other in some plausible order, with the lower code first."""
        count, random = len(self.scores), np.random.default_rng(seed)
        found = []
        for step in range(1, min(_RIVALS, count - 1) + 1):
            drawn = self.scores + np.sqrt(self.variances) * random.standard_normal(count)
            order = np.argsort(drawn)
            found.append(np.sort([order[:-step], order[step:]], axis=0))
        left, right = np.concatenate(found, axis=1)
        return np.divmod(np.unique(left * count + right), count)


@dataclass(frozen=True)
class PairValues(ReadingValues):
    """The worth of asking about a pair again. Its `items` are pairs.

    Attributes:
        ends: (pairs, 2), the two rows of `doubts` that each compares.
        doubts: (3, ranked items), the arrays of a `Doubts`.
        reliability: (workers + groups + 1,).
    """

    ends: Ints
    doubts: Floats
    reliability: Floats

    @classmethod
    def of(cls, result: PairResult, ends: Mapping[str, Pair], readings: Ints) -> Self:
        """The values of these named pairs, which have so many readings."""
        doubts, table, workers = Doubts.of(result), result.table, result.ranking.workers
        return cls(
            numbered(list(ends)),
            numbered(table.workers.to_list()),
            numbered(table.groups.to_list(), len(table.workers)),
            np.append(readings, 0),
            np.array(list(ends.values()), np.int64).reshape(-1, 2),
            np.array([doubts.scores, doubts.variances, doubts.stakes]),
            np.concatenate([workers.reliability @ RELIABILITIES, workers.newcomers]),
        )

    def gains(self, items: Ints, workers: Ints, room: Ints, miss_cost: float) -> Floats:
        scores, variances, stakes = self.doubts
        gains, seen = super().gains(items, workers, room, miss_cost), items < len(self.ends)
        left, right = self.ends[items[seen]].T
        doubts = Doubts(scores, variances, stakes, float(self.reliability[-1]))
        gains[seen] = doubts.gains(left, right, self.reliability[workers[seen]]) * (room[seen] > 0)
        return gains
