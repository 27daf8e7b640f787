"""The default label model and the adaptive policy, where some of the workers are models."""

import argparse

import numpy as np
import polars as pl

import crowdtally
from benchmarks.common import DATA
from benchmarks.tables import SETS, public_set, show
from crowdtally import notices
from crowdtally.adaptive.groups import with_groups
from crowdtally.adaptive.policy import Policy
from crowdtally.adaptive.replay import replay
from crowdtally.labels.replay import LabelRecording

GOLD = 100
FIRST_DRAW = 1000
"""The constants were chosen on earlier draws."""
IS_MODEL = pl.col("group") == "model"
TORNBERG = {
    "crowd, one run": (pl.col("group") == "human") | (pl.col("worker") == "gpt4_temp02_run1"),
    "everybody": pl.lit(True),
}


def with_models(name, chosen=TORNBERG["everybody"]):
    """A public set's labels and groups, of the chosen workers."""
    files = (DATA / "machines" / name / f"{part}.csv" for part in ("labels", "workers"))
    labels, groups = (pl.read_csv(path, infer_schema=False) for path in files)
    groups = groups.filter(chosen)
    return labels.join(groups, on="worker", how="semi"), groups


def tornberg_truth():
    return pl.read_csv(DATA / "machines/tornberg/truth.csv", infer_schema=False)


def split(truth, seed):
    """Random gold, but at most half of the truth, and the rest."""
    shuffled = truth.sample(fraction=1, shuffle=True, seed=FIRST_DRAW + seed)
    size = min(GOLD, len(truth) // 2)
    return shuffled.head(size), shuffled.tail(-size)


def accuracy(labels, truth, **settings):
    items = crowdtally.aggregate_labels(labels, **settings).items
    return crowdtally.score_labels(items, truth).overall.accuracy


def with_gold(labels, truth, draws, **settings):
    """The mean accuracy on the other items, over draws of the gold, and its standard error."""
    drawn = (split(truth, seed) for seed in range(draws))
    found = [accuracy(labels, rest, gold=gold, **settings) for gold, rest in drawn]
    return {"with gold": np.mean(found), "error": np.std(found) / np.sqrt(draws)}


def merging(draws):
    """tornberg, with and without its groups and gold."""
    truth = tornberg_truth()
    for name, chosen in TORNBERG.items():
        labels, groups = with_models("tornberg", chosen)
        for given in None, groups:
            row = {"workers": name, "groups": given is not None}
            row["no gold"] = accuracy(labels, truth, groups=given)
            yield row | with_gold(labels, truth, draws, groups=given)


def ordinary(draws):
    """The sets that have no models, with gold."""
    for name in SETS:
        labels, truth, groups = public_set(name, ("labels", "truth", "workers"))
        yield {"set": name} | with_gold(labels, truth, draws, groups=groups)


def swamping(_):
    """Agreement with each person in turn, who is left out, and how many models top the table."""
    for path in sorted(DATA.glob("machines/alt_*")):
        labels, groups = with_models(path.name)
        people, row = groups.filter(~IS_MODEL)["worker"], {"set": path.name}
        for name, in_full in ("in full", True), ("one vote", False):
            settings = {"groups": groups, "keep_copies": in_full}
            scores = [
                accuracy(labels.remove(worker=person), own, **settings)
                for person in people
                for own in [labels.filter(worker=person).drop("worker")]
            ]
            rated = crowdtally.aggregate_labels(labels, **settings).workers
            above = pl.col("accuracy") > rated.filter(~IS_MODEL)["accuracy"].max()
            row |= {name: np.mean(scores), f"{name}: models on top": len(rated.filter(above))}
        yield row


def models_first(draws):
    """tornberg, replayed with a quarter of the people's labels."""
    truth = tornberg_truth()
    for name, chosen in TORNBERG.items():
        labels, groups = with_models("tornberg", chosen)
        for has_gold in False, True:
            runs = pl.DataFrame(replayed(labels, groups, truth, has_gold, n) for n in range(draws))
            means = runs.mean().with_columns(worst=runs["models first"].min())
            yield {"workers": name, "gold": has_gold} | means.row(0, named=True)


def replayed(labels, groups, truth, has_gold, seed):
    policy = Policy(error_cost=1000, max_readings=1000, seed=seed)  # As the command sets them.
    policy, gold = with_groups(policy, groups), split(truth, seed)[0] if has_gold else None
    inputs = {"truth": truth, "groups": groups, "gold": gold}
    result = replay(LabelRecording, labels, budget=0.25, policy=policy, **inputs)
    people = pl.DataFrame(result.summary["groups"]).filter(~pl.col("models"))
    even = result.curves.filter(pl.col("cost") < 0.2501, method="Fixed redundancy")
    return {
        "people's share": people["used"].sum() / people["available"].sum(),
        "models first": result.summary["quality"],
        "models alone": result.curves["quality"][0],
        "even": even["quality"][-1],
        "all labels": result.summary["whole_quality"],
    }


def main():
    parts = {part.__name__: part for part in (merging, ordinary, swamping, models_first)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--draws", type=int, default=10, help="draws of the gold, or of the order")
    arguments = parser.parse_args()
    part = parts[arguments.part]
    with notices.collecting(quiet=True):
        show(part.__doc__, pl.DataFrame(part(arguments.draws)))


if __name__ == "__main__":
    main()
