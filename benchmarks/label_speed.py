"""Time label aggregation beside crowd-kit, on a simulated crowd of one million labels."""

import subprocess
import sys
import time
import warnings

import pandas as pd
from crowdkit.aggregation import DawidSkene

import crowdtally
from benchmarks.common import OUT


def seconds(work, runs=3):
    """The median time of a few runs."""
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return sorted(times)[runs // 2]


def million_labels():
    labels = crowdtally.simulate_crowd(200_000, 2_000, 5, class_shares=(0.7, 0.3)).labels
    frame = pd.DataFrame(labels.rename({"item": "task"}).to_dict(as_series=False))
    return frame.sample(frac=1, random_state=0, ignore_index=True)


def peer_seconds(frame):
    return seconds(lambda: DawidSkene(n_iter=100).fit(frame), runs=1)


def tables(result):
    return result.items, result.workers


def compare(name, frame):
    peer = peer_seconds(frame)
    print(f"{name}: crowd-kit DawidSkene {peer:.2f} s")
    for method, work in {
        "CorrelatedWorkers": lambda: crowdtally.CorrelatedWorkers().fit(frame).probabilities_,
        "aggregate_labels, with tables": lambda: tables(crowdtally.aggregate_labels(frame)),
    }.items():
        ours = seconds(work)
        print(f"  {method}: {ours:.3f} s, {peer / ours:.1f} times as fast")


def refit(estimator, frame):
    """Fit all but a hundredth of the labels, and then add that hundredth."""
    cut = len(frame) * 100 // 101
    old, new = frame[:cut], frame[cut:]
    models = [estimator() for _ in range(3)]
    unfitted = iter(models)
    first = seconds(lambda: next(unfitted).fit(old).probabilities_)
    again = seconds(lambda: models.pop().partial_fit(new).probabilities_)
    print(f"{estimator.__name__}: fit {first:.3f} s, refit {again:.3f} s ({again / first:.2f})")


def small_command():
    OUT.mkdir(exist_ok=True)
    path = OUT / "small.csv"
    crowdtally.simulate_crowd(1000, 50, 5).labels.write_csv(path)
    for name, arguments in {
        "import crowdkit.aggregation": ["-c", "import crowdkit.aggregation"],
        "aggregate labels, 5,000 labels, with report": [
            *("-m", "crowdtally", "aggregate", "labels", path, "--out", OUT / "small"),
        ],
    }.items():
        command = [sys.executable, *arguments]
        took = seconds(lambda run=command: subprocess.run(run, check=True, capture_output=True))
        print(f"{name}: {took:.2f} s")


def main():
    warnings.simplefilter("ignore")
    frame = million_labels()
    compare("Integer ids", frame)
    compare("Text ids", frame.astype(str))
    for estimator in crowdtally.CorrelatedWorkers, crowdtally.AutoLabels:
        refit(estimator, frame)
    small_command()


if __name__ == "__main__":
    main()
