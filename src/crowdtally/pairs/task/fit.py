"""The ranking of a campaign's entries, and the pairs that it should ask about next."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import islice
from statistics import NormalDist

import numpy as np
import polars as pl

from crowdtally.adaptive.policy import Policy
from crowdtally.adaptive.stopping import worth_of
from crowdtally.adaptive.values import numbered
from crowdtally.data.items import Conclusion, Item, Known
from crowdtally.notices import collecting
from crowdtally.pairs.aggregate import PairResult
from crowdtally.pairs.policy import LARGEST_BATCH, Doubts, Pair, PairValues
from crowdtally.pairs.scoring import score_ranking
from crowdtally.pairs.table import build_table
from crowdtally.pairs.task.entries import (
    OUTCOMES,
    answer_for,
    any_order,
    ids_of,
    listed_entries,
)
from crowdtally.pairs.task.simulate import true_scores
from crowdtally.pairs.task.tables import comparison_table, entry_table, gold_table
from crowdtally.task import Evidence

_SMALLEST_BATCH = 20
_CAREFUL_ODDS = 4.0
"""On a pair that has a context of its own, how much a careful worker's vote multiplies the odds."""


class PairFit:
    """A `Fit` of the entries that somebody has compared."""

    def __init__(self, evidence: Evidence, seed: int) -> None:
        self._evidence, self._seed = evidence, seed
        self._readings = Counter(item for item, _, _ in evidence.readings)
        groups = evidence.groups if len(evidence.groups) else None
        items = evidence.items.values()
        with collecting() as warnings:
            pairs = comparison_table(evidence.readings, {item.name: ids_of(item) for item in items})
            table = build_table(pairs, gold_table(items, evidence.gold()), groups, sides_known=True)
            self.result = PairResult(table, seed, warnings, [None], entry_table(items))
        self._codes = numbered(table.items.to_list())

    def conclusions(self) -> dict[str, Conclusion]:
        """The ranking answers a pair, unless the pair has a context: then its own readers do."""
        scores, variances = self.result.ranking.scores, self.result.variances
        found = self._by_vote()
        for name in self._readings.keys() - found.keys():
            first, second = (self._codes[each] for each in ids_of(self._evidence.items[name]))
            gap = float(scores[first] - scores[second])
            chance = NormalDist().cdf(abs(gap) / math.sqrt(variances[first] + variances[second]))
            found[name] = Conclusion(answer_for(gap or 1), [chance], 1 - chance)
        return found

    def reading_values(self) -> PairValues:
        names = sorted(self._readings)
        ends = {name: pair for name in names if (pair := self._pair(self._evidence.items[name]))}
        return PairValues.of(self.result, ends, np.array([self._readings[n] for n in names]))

    def further_items(self, policy: Policy) -> list[Item]:
        """Top up the unread pairs to about one for each entry, with those that teach most.

        A pair that has been read needs no new item, while there are workers left to read it.
        """
        items = self._evidence.items
        entries = listed_entries(items.values())
        waiting = [i for n, i in items.items() if i.role == "regular" and n not in self._readings]
        room = min(max(len(entries), _SMALLEST_BATCH), LARGEST_BATCH) - len(waiting)
        if room <= 0 or not entries:
            return []
        made = {pair: name for name, item in items.items() if (pair := self._pair(item))}
        most = min(policy.max_readings, len(self.result.table.workers))
        again = {name for name, count in self._readings.items() if count < most}
        again -= self._evidence.gold().keys()
        barred = {pair for pair, name in made.items() if name not in again}
        new = [p for p in islice(self._worthy(waiting, barred, policy), room) if p not in made]
        if len(new) < room / 4:  # Those who could read the old pairs again may have left.
            new = list(islice(self._worthy(waiting, set(made), policy), math.ceil(room / 4)))
        ids = list(self._codes)
        return [any_order(*(entries[ids[code]] for code in pair)) for pair in new]

    def score(self, truth: Known) -> float:
        """With true scores every two entries count, since the pairs that were asked are close."""
        items = self._evidence.items
        if scores := true_scores(items, truth):
            true = pl.DataFrame({"item": list(scores), "score": list(scores.values())})
            return score_ranking(self.result.item_table, true).accuracy or 0.0
        found = self.conclusions()
        return sum(n in found and found[n].answer == truth[n] for n in truth) / len(truth)

    def _pair(self, item: Item) -> Pair | None:
        first, second = sorted(self._codes.get(each, -1) for each in ids_of(item))
        return None if first < 0 else (first, second)

    def _worthy(self, waiting: list[Item], barred: set[Pair], policy: Policy) -> Iterator[Pair]:
        """Pairs of listed entries from the best down, for as long as they are worth their price."""
        doubts, entries = Doubts.of(self.result), listed_entries(self._evidence.items.values())
        is_listed = np.array([each in entries for each in self._codes])
        doubts.stakes *= is_listed
        for pair in filter(None, map(self._pair, waiting)):
            doubts.expect(pair)
        price = min([policy.price, *policy.group_prices.values()])
        for pair, gain in doubts.best_pairs(barred, self._seed):
            if worth_of(policy, np.array(gain), price) <= 1:
                return
            if is_listed[list(pair)].all():
                yield pair

    def _by_vote(self) -> dict[str, Conclusion]:
        reliability = dict(self.result.worker_table["worker", "reliability"].rows())
        votes: defaultdict[str, list[tuple[str, float]]] = defaultdict(list)
        for item, worker, answer in self._evidence.readings:
            if self._evidence.items[item].text:
                votes[item].append((answer["better"], reliability[worker]))
        found = {}
        for item, given in votes.items():
            weights = {key: math.fsum(w for said, w in given if said == key) for key in OUTCOMES}
            best = max(given, key=lambda vote: (weights[vote[0]], vote[0]))[0]
            chance = 1 / sum(_CAREFUL_ODDS ** (w - weights[best]) for w in weights.values())
            found[item] = Conclusion({"better": best}, [chance], 1 - chance)
        return found
