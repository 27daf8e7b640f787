"""The default model on a simulated rare class, and on real crowds with simulated copies."""

import numpy as np
import polars as pl

import crowdtally
from benchmarks.tables import AUDITED, SETS, public_set, show
from crowdtally import notices


def rare(items, readers, difficulty, seed):
    crowd = crowdtally.simulate_crowd(
        items,
        30,
        readers,
        class_shares=(0.95, 0.05),
        mean=(2.0, 1.5),
        covariance=0.49 * np.eye(2),
        difficulty=difficulty,
        seed=seed,
    )
    row = {"items": items, "readers": readers, "difficulty": float(difficulty)}
    for model in "auto", "correlated":
        chance = crowdtally.aggregate_labels(crowd.labels, model=model).items.sort("item")["p_1"]
        brier = 2 * ((chance - crowd.truth["label"]) ** 2).mean()
        row |= {f"{model} share": chance.mean(), f"{model} Brier": brier}
    return row


def copies(name):
    """A worker who is right 75% of the time joins, alone or as eight copies that are 97% true."""
    labels, truth = public_set(name)
    random = np.random.default_rng(0)
    weak = (truth["label"] == "1").to_numpy() == (random.random(len(truth)) < 0.75)
    said = (weak == (random.random((8, len(weak))) < 0.97)).astype(int).astype(str)
    added = [truth.select("item", worker=pl.lit(f"z{n}"), label=said[n]) for n in range(8)]
    row = {"set": name}
    for title, count, keep in ("one", 1, False), ("eight", 8, False), ("eight, kept", 8, True):
        rows = pl.concat([labels, *added[:count]], how="diagonal")
        items = crowdtally.aggregate_labels(rows, keep_copies=keep).items
        row[title] = crowdtally.score_labels(items, truth).overall.accuracy
    return row


def main():
    shapes = [(1000, 3, 0), (3000, 5, 1), (20_000, 3, 0.5)]
    with notices.collecting(quiet=True):
        runs = pl.DataFrame(rare(*shape, seed) for shape in shapes for seed in range(24))
        show("5% positive", runs.group_by("items", maintain_order=True).mean())
        table = pl.DataFrame(map(copies, AUDITED))
        show("Accuracy with copies", table.vstack(table.mean().fill_null("mean")))
        found = {s: crowdtally.aggregate_labels(public_set(s)[0]).summary["copies"] for s in SETS}
    print("\nReal crowds in which copies were found:", {k: v for k, v in found.items() if v})


if __name__ == "__main__":
    main()
