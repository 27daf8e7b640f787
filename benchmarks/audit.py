"""Audits of real crowds, with the truth as the expert: coverage and width, beside ppi-python."""

import numpy as np
import polars as pl
from ppi_py import ppi_mean_ci

import crowdtally
from benchmarks import span_sets
from benchmarks.tables import AUDITED, audited_set, show, with_blind_spot
from crowdtally import notices
from crowdtally.spans.scoring import count_spans

CHECKS, RUNS = 150, 400


def intervals(results, size, answers_to, true, runs):
    """For each measure, the share of runs whose interval held the true value, and its width."""
    held, widths = [], []
    for seed in range(runs):
        drawn = crowdtally.draw_audit(results, size, seed=seed)
        found = drawn.estimate(answers_to(drawn.sample)).filter(pl.col("measure").is_in(list(true)))
        held.append({m: low <= true[m] <= high for m, _, low, high in found.rows()})
        widths.append({m: high - low for m, _, low, high in found.rows()})
    return (pl.DataFrame(rows).mean().row(0, named=True) for rows in (held, widths))


def labels(items, truth):
    said, real = ((each["label"] == "1").to_numpy() for each in (items, truth))
    true = {
        "share:1": real.mean(),
        "accuracy": (said == real).mean(),
        "recall": said[real].mean(),
        "precision": real[said].mean(),
    }
    held, widths = intervals(
        items, CHECKS, lambda sample: truth.join(sample, on="item", how="semi"), true, RUNS
    )
    chance, peer = items["p_1"].to_numpy(), []
    for seed in range(RUNS):
        seen, unseen = np.split(np.random.default_rng(seed).permutation(len(real)), [CHECKS])
        peer.append(np.ravel(ppi_mean_ci(real[seen] * 1.0, chance[seen], chance[unseen], 0.05)))
    low, high = np.transpose(peer)
    plain = 2 * 1.96 * np.sqrt(real.var(ddof=1) / CHECKS * (1 - CHECKS / len(real)))
    return {
        "worst coverage": min(held.values()),
        "share width": widths["share:1"] / plain,
        "recall width": widths["recall"],
        "PPI coverage": np.mean((low <= real.mean()) & (real.mean() <= high)),
        "PPI share width": np.mean(high - low) / plain,
    }


def spans(name, size):
    crowd, truth = span_sets.fewer_documents(*span_sets.real(name))
    result = crowdtally.aggregate_spans(crowd)
    found, true = ({r.doc: r.spans for r in each.readings} for each in (result.corpus, truth))
    counts = count_spans(found, true)
    held, widths = intervals(
        result,
        size,
        lambda sample: crowdtally.Corpus.annotated({}, {doc: true[doc] for doc in sample["doc"]}),
        {measure: getattr(counts, measure) for measure in ("precision", "recall", "f")},
        RUNS,
    )
    return {"set": name, "documents": size} | held | {"F width": widths["f"]}


def main():
    with notices.collecting(quiet=True):
        sets = {name: audited_set(name) for name in AUDITED}
        for title, change in ("As they are", lambda _, truth: truth), ("Blind", with_blind_spot):
            rows = [{"set": name} | labels(i, change(i, t)) for name, (i, t) in sets.items()]
            table = pl.DataFrame(rows)
            show(title, table.vstack(table.mean().fill_null("mean")))
        show("Spans", pl.DataFrame(spans(name, n) for name in ("conll", "pico") for n in (20, 60)))


if __name__ == "__main__":
    main()
