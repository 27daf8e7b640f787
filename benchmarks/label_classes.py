"""The default model on simulated crowds with many classes: its CPU time, and its accuracy."""

import resource
import subprocess
import sys
import time
from unittest.mock import patch

import numpy as np
import polars as pl

import crowdtally
from benchmarks.common import OUT
from benchmarks.tables import show
from crowdtally import notices

SHAPES = [(1000, 50, 5), (1000, 5, 5), (1000, 1000, 5), (2500, 200, 2), (250, 100, 20)]
"""Items, workers and labels an item, for 5,000 labels."""
HABITS = "even", "alike in fours", "personal", "spammers", "specialists"


def crowd(classes, shape, habit):
    """Rarer and rarer classes, items that differ in difficulty, and a habit of erring."""
    shares, random = 1 / np.arange(1, classes + 1) ** 0.5, np.random.default_rng(0)
    found = crowdtally.simulate_crowd(
        *shape, classes=classes, class_shares=shares, mean=1.0, difficulty=0.7, activity=0.7
    )
    item, worker, label = found.labels.to_numpy().T
    true, chance = found.truth["label"].to_numpy()[item], random.random(len(item))
    any_class, habitual = random.integers(classes, size=len(item)), (label != true) & (chance < 0.7)
    when, instead = {
        "even": (False, label),
        "alike in fours": (habitual, true // 4 * 4 + (true + 1 + any_class % 3) % 4),
        "personal": (
            habitual,
            true + random.integers(1, classes, (shape[1], classes))[worker, true],
        ),
        "spammers": (worker % 5 == 0, np.where(worker % 2, worker % 3, any_class)),
        "specialists": ((worker % 3 != true % 3) & (chance < 0.6), any_class),
    }[habit]
    return found.labels.with_columns(label=np.where(when, instead % classes, label)), found.truth


def library_seconds(labels):
    start = time.process_time()
    result = crowdtally.aggregate_labels(labels)
    assert result.items.height
    assert result.workers.height
    return time.process_time() - start


def command_seconds(labels):
    labels.write_csv(path := OUT / "classes.csv")
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    command = ["-m", "crowdtally", "aggregate", "labels", path, "--out", OUT / "classes"]
    subprocess.run([sys.executable, *command], check=True, capture_output=True)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def cost(shape):
    row = dict(zip(("items", "workers", "readers"), shape, strict=True))
    for name, seconds in ("library", library_seconds), ("command", command_seconds):
        few, many = (seconds(crowd(classes, shape, "alike in fours")[0]) for classes in (20, 200))
        row |= {f"{name}, 20": few, f"{name}, 200": many, f"{name} ratio": many / few}
    return row


def accuracy(classes, habit):
    """By shortlists, and as few classes are fitted, with whole confusion matrices."""
    (labels, truth), row = (
        crowd(classes, (1000, 20, 4), habit),
        {"classes": classes, "habit": habit},
    )
    for name, most in ("shortlists", 24), ("whole", classes):
        with patch("crowdtally.labels.table.MANY_CLASSES", most):
            score = crowdtally.score_labels(
                crowdtally.aggregate_labels(labels).items, truth
            ).overall
        row |= {name: score.accuracy, f"{name} Brier": score.brier}
    return row


def main():
    OUT.mkdir(exist_ok=True)
    with notices.collecting(quiet=True):
        library_seconds(crowd(20, (100, 10, 3), "even")[0])  # So that imports are not timed.
        show("Seconds of CPU, by the number of classes", pl.DataFrame(map(cost, SHAPES)))
        table = pl.DataFrame(accuracy(classes, habit) for classes in (30, 60) for habit in HABITS)
        show("Accuracy", table)
        show("Means", table.drop("classes", "habit").mean())


if __name__ == "__main__":
    main()
