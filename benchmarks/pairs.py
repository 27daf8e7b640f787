"""Comparisons: how often the intervals hold, what choosing the pairs saves, and speed.

    python -m benchmarks.pairs [coverage] [choosing] [speed] [peers]

All the crowds are simulated. `peers` needs the `peers` group.
"""

import sys
import time
from itertools import islice

import numpy as np
import polars as pl
from scipy.stats import kendalltau

import crowdtally
from crowdtally import notices
from crowdtally.formats.tables.pair_rows import with_winners
from crowdtally.pairs.policy import Doubts
from crowdtally.pairs.simulate import outcomes

CROWDS = [
    {"items": 100, "workers": 30, "comparisons": 500, "spread": 2},
    {"items": 100, "workers": 30, "comparisons": 2000, "spread": 1, "guessers": 0, "leaning": 0},
    {"items": 100, "workers": 30, "comparisons": 2000, "guessers": 0.2, "ties": 0.2},
    {"items": 100, "workers": 400, "comparisons": 2000, "guessers": 0.2},
    {"items": 20, "workers": 40, "comparisons": 4000, "spread": 1, "ties": 0.2},
    {"items": 8, "workers": 20, "comparisons": 200, "spread": 1},
    {"items": 3000, "workers": 300, "comparisons": 30000, "guessers": 0.3},
]


def coverage():
    for settings in CROWDS:
        scores, ranks = [], []
        for seed in range(min(max(3000 // settings["items"], 3), 100)):
            crowd = crowdtally.simulate_pairs(**settings, seed=seed)
            items = crowdtally.aggregate_pairs(crowd.pairs).items.join(crowd.truth, "item")
            true = items["label"] - items["label"].mean()
            scores.append(true.is_between(items["low"], items["high"]).mean())
            places = true.rank(descending=True)
            ranks.append(places.is_between(items["best_rank"], items["worst_rank"]).mean())
        print(f"scores {np.mean(scores):.3f}  ranks {np.mean(ranks):.3f}  {settings}")


def collect(seed, spread, rounds, chosen, items=100, workers=20):
    """Tau after each round of one comparison an item. The first two rounds are random rings."""
    random = np.random.default_rng(seed)
    scores, leanings = random.normal(0, spread, items), random.normal(0, 0.3, workers)
    reliability = np.arange(workers) >= workers // 10
    parts, taus, result = [], [], None
    for turn in range(rounds):
        if not chosen:
            left = random.integers(items, size=items)
            pairs = np.array([left, (left + random.integers(1, items, items)) % items])
        elif turn < 2:
            ring = random.permutation(items)
            pairs = np.array([ring, np.roll(ring, 1)])
        else:
            best = Doubts.of(result).best_pairs(set(), turn)
            pairs = np.array([pair for pair, _ in islice(best, items)]).T
        left, right = random.permuted(pairs, axis=0)
        worker = random.integers(workers, size=len(left))
        seen = reliability[worker] * (scores[left] - scores[right]) + leanings[worker]
        given = outcomes(seen, 0, random.random(len(left)))
        parts.append(
            pl.DataFrame({"worker": worker, "left": left, "right": right, "outcome": given})
        )
        result = crowdtally.aggregate_pairs(with_winners(pl.concat(parts)))
        ranked = result.items
        taus.append(kendalltau(ranked["score"], scores[ranked["item"].cast(int)]).statistic)
    return taus


def choosing(seeds=64):
    for spread in 1, 2, 3:
        curves = [[collect(s, spread, 30, way) for s in range(seeds)] for way in (False, True)]
        at_random, chosen = np.maximum.accumulate(np.mean(curves, axis=1), axis=1)
        for rounds in 10, 20, 30:
            tau = at_random[rounds - 1]
            share = np.interp(tau, chosen, np.arange(1, 31)) / rounds
            print(f"spread {spread}: tau {tau:.3f} from {rounds}00 pairs; chosen, {share:.0%}")


def timed(work, repeats=3):
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def speed():
    labels = crowdtally.simulate_crowd(200_000, 2000, 5, class_shares=(0.7, 0.3)).labels
    labels = labels.with_columns(
        pl.format(name + "-{}", name).alias(name) for name in ("item", "worker")
    )
    usual = timed(lambda: crowdtally.aggregate_labels(labels).workers)
    print(f"{labels.height:,} labels: {usual:.2f} s")
    for items in 100, 10_000, 100_000:
        pairs = crowdtally.simulate_pairs(items, 2000, 1_000_000).pairs
        took = timed(lambda pairs=pairs: crowdtally.aggregate_pairs(pairs))
        print(f"a million pairs of {items:,} items: {took:.2f} s, {took / usual:.1f} times that")


def peers():
    import pandas as pd
    from crowdkit.aggregation import NoisyBradleyTerry

    pairs = crowdtally.simulate_pairs(1000, 200, 20_000).pairs
    frame = pd.DataFrame(pairs.to_dict(as_series=False))
    ours = timed(lambda: crowdtally.aggregate_pairs(frame))
    theirs = timed(lambda: NoisyBradleyTerry().fit_predict(frame), repeats=1)
    print(f"20,000 pairs: {ours:.2f} s; crowd-kit {theirs:.1f} s, {theirs / ours:.0f} times that")


if __name__ == "__main__":
    with notices.collecting(quiet=True):
        for name in sys.argv[1:] or ["coverage", "choosing", "speed"]:
            globals()[name]()
