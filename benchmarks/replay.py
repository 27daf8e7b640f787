"""Collect the public two-class sets again with half their labels, adaptively and evenly."""

import argparse

import polars as pl

from benchmarks.tables import public_set, show
from crowdtally import notices
from crowdtally.adaptive.policy import Policy
from crowdtally.adaptive.replay import replay
from crowdtally.labels.replay import LabelRecording

SETS = (
    "bird",
    "pico_interventions",
    "screen_appendicitis",
    "screen_protonbeam",
    "senti_1k",
    "snow_rte",
    "snow_temp",
    "zencrowd",
)


def vote_on_all(labels, truth):
    """The accuracy of majority vote, with a tie counting as half right."""
    pairs = labels.join(truth, on="item", suffix="_true")
    right = pairs.group_by("item").agg(share=(pl.col("label") == pl.col("label_true")).mean())
    return ((right["share"] - 0.5).sign().mean() + 1) / 2


def measure(name, seed):
    labels, truth = public_set(name)
    policy = Policy(error_cost=1000, max_readings=1000, seed=seed)  # As the command sets them.
    replayed = replay(LabelRecording, labels, budget=0.5, policy=policy, truth=truth)
    fixed = replayed.curves.filter(method="Fixed redundancy")
    return {
        "set": name,
        "share used": replayed.summary["share_used"],
        "adaptive": replayed.summary["quality"],
        "even": fixed.filter(pl.col("cost") < 0.5001)["quality"][-1],
        "vote on all": vote_on_all(labels, truth),
        "model on all": fixed["quality"][-1],
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=1, help="orders of drawing to average over")
    seeds = range(parser.parse_args().seeds)
    with notices.collecting(quiet=True):
        runs = pl.DataFrame(measure(name, seed) for name in SETS for seed in seeds)
    table = runs.group_by("set", maintain_order=True).mean()
    show("Accuracy with half the labels", table.vstack(table.mean().fill_null("mean")))


if __name__ == "__main__":
    main()
