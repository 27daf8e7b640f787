"""Screening real crowds to 95% recall, with the truth as the expert, beside buscarpy."""

import numpy as np
import polars as pl
from buscarpy import calculate_h0

import crowdtally
from benchmarks.tables import AUDITED, audited_set, show, with_blind_spot
from crowdtally import notices

RECALL, BATCH, RUNS = 0.95, 50, 40


def ours(items, truth, seed):
    answers = truth.clear()
    while not (step := crowdtally.screen_next(items, answers, batch=BATCH, seed=seed)).done:
        answers = pl.concat([answers, truth.join(step.batch, on="item", how="semi")])
    return step.read, step.found


def buscar(items, truth):
    """Read down the ranking, and test after each batch. It draws nothing at random."""
    ranked = (truth["label"] == "1").to_numpy()[np.argsort(-items["p_1"].to_numpy(), kind="stable")]
    looks = range(BATCH, len(ranked), BATCH)
    stops = (n for n in looks if calculate_h0(ranked[:n] * 1, len(ranked), RECALL) < 0.05)
    read = next(stops, len(ranked))
    return read, ranked[:read].sum()


def figures(items, truth):
    positives = (truth["label"] == "1").sum()
    read, found = np.transpose([ours(items, truth, seed) for seed in range(RUNS)])
    peer_read, peer_found = buscar(items, truth)
    return {
        "read": read.mean() / len(items),
        "runs that reached it": np.mean(found >= RECALL * positives),
        "buscarpy read": peer_read / len(items),
        "buscarpy recall": peer_found / positives,
    }


def main():
    with notices.collecting(quiet=True):
        sets = {name: audited_set(name) for name in AUDITED}
    for title, change in ("As they are", lambda _, truth: truth), ("Blind", with_blind_spot):
        table = pl.DataFrame({"set": n} | figures(i, change(i, t)) for n, (i, t) in sets.items())
        show(title, table.vstack(table.mean().fill_null("mean")))


if __name__ == "__main__":
    main()
