"""Merged ratings: accuracy on real crowds, coverage on simulated ones, and speed.

Run `python -m benchmarks.ratings`, with any of `real`, `coverage`, `adaptive` and `speed`.
"""

import sys
import time
import warnings

import numpy as np
import polars as pl
from scipy.stats import spearmanr

import crowdtally
from benchmarks.common import DATA
from crowdtally.adaptive.policy import Policy
from crowdtally.adaptive.replay import EVEN, replay
from crowdtally.ratings.commands import record

CROWDS = {
    "5 steps, 5 ratings an item, 100 a worker": {},
    "2 ratings an item": {"labels_per_item": 2},
    "20 ratings an item": {"labels_per_item": 20, "workers": 200},
    "6 ratings a worker": {"workers": 830},
    "5 workers who rate everything": {"workers": 5},
    "a quarter of workers guess": {"guessers": 0.25},
    "the same, 6 ratings a worker": {"guessers": 0.25, "workers": 830},
    "a slider": {"steps": None},
    "a slider, with little noise and guessers": {"steps": None, "noise": 0.06, "guessers": 0.25},
}


def with_guessers(labels, seed):
    """Shadow every other worker with one who draws from all the ratings at random."""
    shadowed = labels.filter(pl.col("worker").rank("dense") % 2 == 1)
    guesses = labels["label"].sample(shadowed.height, with_replacement=True, seed=seed)
    return pl.concat([labels, shadowed.with_columns(pl.col("worker") + "+", guesses)])


def correlations(labels, truth):
    rows = crowdtally.aggregate_ratings(labels).items.join(truth, "item")
    return [spearmanr(rows[name], rows["label"])[0] for name in ("rating", "mean")]


def real():
    print("Spearman's rho: model, plain mean; then both with guessers, over 5 seeds")
    rows = {}
    for folder in sorted((DATA / "ratings").iterdir()):
        labels, truth = (pl.read_csv(folder / f"{name}.csv") for name in ("labels", "truth"))
        spoiled = [correlations(with_guessers(labels, seed), truth) for seed in range(5)]
        rows[folder.name] = [*correlations(labels, truth), *np.mean(spoiled, axis=0)]
    for name, row in (rows | {"mean": np.mean(list(rows.values()), axis=0)}).items():
        print(f"  {name:18}", *(f"{each:.3f}" for each in row))


def coverage():
    print("Simulated, 20 seeds: coverage (lowest, highest), and error over the plain mean's")
    for name, settings in CROWDS.items():
        figures = []
        for seed in range(20):
            crowd = crowdtally.simulate_ratings(**settings, seed=seed)
            items, truth = crowdtally.aggregate_ratings(crowd.labels).items, crowd.truth["label"]
            ours, plain = (
                ((items[each] - truth) ** 2).mean() ** 0.5 for each in ("rating", "mean")
            )
            figures.append((truth.is_between(items["low"], items["high"]).mean(), ours / plain))
        covered, ratio = np.array(figures).T
        ends = f"({covered.min():.3f}, {covered.max():.3f})"
        print(f"  {name:42} {covered.mean():.3f} {ends} {ratio.mean():.2f}")


def adaptive():
    print("Simulated, 5 seeds: rho from half of 8 ratings an item, adaptive and even, and from all")
    for guessers in 0, 0.25:
        figures = []
        for seed in range(5):
            crowd = crowdtally.simulate_ratings(500, 40, 8, guessers=guessers, seed=seed)
            policy = Policy(error_cost=1000)
            done = replay(record, crowd.labels, budget=0.5, policy=policy, truth=crowd.truth)
            even = done.curves.filter(pl.col("cost").is_between(0.49, 0.51), method=EVEN)
            figures.append(
                (done.summary["quality"], even["quality"][0], done.summary["whole_quality"])
            )
        print(f"  guessers {guessers:.0%}:", *(f"{each:.3f}" for each in np.mean(figures, axis=0)))


def seconds(merge, table):
    """The least wall and CPU time of three runs, each to a table of items."""
    times = []
    for _ in range(3):
        start = time.perf_counter(), time.process_time()
        assert merge(table).items.height
        times.append(np.subtract((time.perf_counter(), time.process_time()), start))
    return np.min(times, axis=0)


def speed():
    print("A million simulated answers: seconds of wall and CPU time")
    for workers in 2_000, 160_000:
        labels = crowdtally.simulate_crowd(200_000, workers, 5, class_shares=(0.7, 0.3)).labels
        usual = seconds(crowdtally.aggregate_labels, labels)
        print(f"  {workers:,} workers, labels: {usual.round(2)}")
        for name, steps in {"5 steps": 5, "slider": None}.items():
            ratings = crowdtally.simulate_ratings(200_000, workers, steps=steps, guessers=0.05)
            ours = seconds(crowdtally.aggregate_ratings, ratings.labels)
            print(f"    {name}: {ours.round(2)}, {(ours / usual).round(2)} times as long")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    parts = {part.__name__: part for part in (real, coverage, adaptive, speed)}
    for wanted in sys.argv[1:] or parts:
        parts[wanted]()
