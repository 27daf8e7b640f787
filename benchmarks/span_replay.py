"""What the adaptive policy saves on spans, by replaying finished tables.

    python -m benchmarks.span_replay [--long]

`pico` is cut to the 191 documents that have truth, so that every reading bought is scored.
`--long` averages three orders of the readings.
"""

import argparse

import numpy as np
import polars as pl

from benchmarks.span_sets import fewer_documents, ncbi, real
from crowdtally.adaptive.policy import Policy
from crowdtally.adaptive.replay import replay
from crowdtally.spans.replay import SpanRecording


def measure(crowd, truth, share, seed):
    readers = len(crowd.readings) / len(truth.readings)
    eager = Policy(error_cost=1000, seed=seed)
    fixed_budget = replay(SpanRecording, crowd, budget=share, policy=eager, truth=truth)
    own_stop = replay(SpanRecording, crowd, budget=1, policy=Policy(seed=seed), truth=truth).summary
    curves = fixed_budget.curves
    even = curves.filter(method="Fixed redundancy")
    return {
        "readings a document in the table": readers,
        "F of them all, vote at the best K": curves.filter(pl.col("method").str.contains("vote"))[
            "quality"
        ][-1],
        "F of them all, model": even["quality"][-1],
        "readings a document in the budget": readers * share,
        "  F, adaptive": fixed_budget.summary["quality"],
        "  F, spread evenly": np.interp(share, even["cost"], even["quality"]),
        "readings a document at the default stop": readers * own_stop["share_used"],
        "  F": own_stop["quality"],
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--long", action="store_true", help="average three seeds")
    seeds = range(3 if parser.parse_args().long else 1)
    tables = {
        "NCBI, simulated": (ncbi(), 0.2),
        "conll": (real("conll"), 0.5),
        "pico": (fewer_documents(*real("pico")), 0.5),
    }
    for name, ((crowd, truth), share) in tables.items():
        runs = [measure(crowd, truth, share, seed) for seed in seeds]
        print(name)
        for figure in runs[0]:
            print(f"  {figure:42} {np.mean([run[figure] for run in runs]):6.3f}", flush=True)


if __name__ == "__main__":
    main()
