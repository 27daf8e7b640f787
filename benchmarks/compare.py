"""How `compare` does on simulated crowds: its speed, its false passes and its intervals."""

import sys
import time

import numpy as np
import polars as pl

from crowdtally.audit.comparison import compare_group

CLASSES = 4


def simulate(random, items, people, each, models):
    """Every item has `each` of the people, who know 70% of the answers, and all of the models.

    `models` has the share that each model knows. Whoever does not know an answer guesses.
    """
    truth = random.integers(CLASSES, size=(items, 1))
    readers = (random.integers(people, size=(items, 1)) + np.arange(each)) % people
    worker = np.hstack([readers, np.tile(people + np.arange(len(models)), (items, 1))])
    knows = random.random(worker.shape) < np.append(np.full(people, 0.7), models)[worker]
    label = np.where(knows, truth, random.integers(CLASSES, size=worker.shape))
    item = np.arange(items).repeat(worker.shape[1])
    labels = pl.DataFrame({"item": item, "worker": worker.ravel(), "label": label.ravel()})
    group = ["crowd"] * people + ["model"] * len(models)
    return labels, pl.DataFrame({"worker": range(len(group)), "group": group})


def speed():
    labels, groups = simulate(np.random.default_rng(0), 100_000, 1000, 7, [0.8, 0.7, 0.6])
    for level in "nominal", "nominal", "interval":  # The first also loads the libraries.
        start = time.process_time()
        compare_group(labels, groups=groups, group="model", level=level)
        print(f"{level}: {time.process_time() - start:.1f} CPU seconds for {len(labels):,} labels")


def honesty(runs=200):
    """Against a person, a model that knows 55% falls short by about the margin of 0.1."""
    known, random = [0.4, 0.55, 0.7, 0.85], np.random.default_rng(0)
    agreement = np.array(known) * 0.7 * (1 - 1 / CLASSES) + 1 / CLASSES
    for items in 50, 200:
        passes, held = [], []
        for _ in range(runs):
            labels, groups = simulate(random, items, 5, 5, known)
            result = compare_group(labels, groups=groups, group="model", level="nominal")
            rows = result.workers.sort("worker")
            passes.append(rows["passes"].to_numpy())
            held.append(
                (rows["low"].to_numpy() <= agreement) & (agreement <= rows["high"].to_numpy())
            )
        shares = dict(zip(known, np.mean(passes, axis=0).tolist(), strict=True))
        print(f"{items} items: passes {shares}; the intervals hold {np.mean(held):.3f}")


if __name__ == "__main__":
    for job in sys.argv[1:] or ["speed", "honesty"]:
        {"speed": speed, "honesty": honesty}[job]()
