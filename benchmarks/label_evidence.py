"""What gold and item features add to the default label model, on real crowds."""

import warnings

import numpy as np
import polars as pl

import crowdtally
from benchmarks.common import DATA
from benchmarks.tables import public_set
from crowdtally.labels.scoring import score_labels


def figures(result, truth):
    scores = score_labels(result.items, truth).overall
    return scores.accuracy, scores.brier


def with_gold(samples=3):
    """Give a tenth of the truth as gold, and score the other nine tenths."""
    print("set: accuracy and Brier score without gold, then with it")
    rows = []
    for path in sorted(DATA.glob("labels/*/truth.csv")):
        labels, truth, groups = public_set(path.parent.name, ("labels", "truth", "workers"))
        plain, runs = crowdtally.aggregate_labels(labels, groups=groups), []
        for seed in range(samples):
            shuffled = truth.sample(fraction=1, shuffle=True, seed=seed)
            gold, rest = shuffled[: len(truth) // 10], shuffled[len(truth) // 10 :]
            told = crowdtally.aggregate_labels(labels, gold=gold, groups=groups)
            runs.append(figures(plain, rest) + figures(told, rest))
        rows.append(np.mean(runs, axis=0))
        print(f"  {path.parent.name:20}", *(f"{x:.4f}" for x in rows[-1]), flush=True)
    print(f"  {'mean':20}", *(f"{x:.4f}" for x in np.mean(rows, axis=0)))


def with_features():
    labels, truth, items = public_set("screen_appendicitis", ("labels", "truth", "items"))
    one = labels.sample(fraction=1, shuffle=True, seed=0).unique("item", keep="first")
    read_half = truth["item"].gather_every(2).implode()
    cases = {
        "all labels": (labels, truth),
        "one label an item": (one, truth),
        "the unread half": (
            labels.filter(pl.col("item").is_in(read_half)),
            truth.filter(~pl.col("item").is_in(read_half)),
        ),
    }
    print("screen_appendicitis: accuracy, Brier score, AUC")
    for case, (given, scored) in cases.items():
        for name, features in (("labels alone", None), ("with the text", items)):
            if features is not None or scored is truth:
                result = crowdtally.aggregate_labels(given, items=features)
                found = score_labels(result.items, scored).overall
                print(f"  {case}, {name}: {found.accuracy:.4f} {found.brier:.4f} {found.auc:.4f}")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with_features()
    with_gold()
