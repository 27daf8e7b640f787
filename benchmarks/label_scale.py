"""Time and memory of `aggregate labels --model correlated` on crowds up to Galaxy Zoo 2's size.

The crowds are simulated: 11 questions, 18 labels an item, and 83,000 workers at 60 million.
"""

import argparse
import json
import multiprocessing
import os
import subprocess
import sys
import time

import crowdtally
from benchmarks.common import OUT

QUESTIONS, LABELS_PER_ITEM = 11, 18


def simulate(millions, classes, path):
    crowd = crowdtally.simulate_crowd(
        round(millions * 1e6 / QUESTIONS / LABELS_PER_ITEM),
        round(83_000 * millions / 60),
        LABELS_PER_ITEM,
        questions=QUESTIONS,
        classes=classes,
        activity=1.5,
    )
    crowd.labels.write_parquet(path)


def measure(millions, classes, model):
    path = OUT / f"galaxies-{millions}m-{classes}.parquet"
    if not path.exists():
        # In a process of its own, so that its memory is not charged to the command.
        maker = multiprocessing.get_context("spawn").Process(
            target=simulate, args=(millions, classes, path)
        )
        maker.start()
        maker.join()
    arguments = ["aggregate", "labels", path, "--model", model, "--out", OUT / "galaxies"]
    start = time.perf_counter()
    command = subprocess.Popen(
        [sys.executable, "-m", "crowdtally", *arguments], stdout=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(command.pid, 0)
    if status:
        sys.exit("The command failed.")
    summary = json.loads((OUT / "galaxies" / "summary.json").read_text())
    print(
        f"{summary['counts']['labels']:,} labels, {summary['counts']['workers']:,} workers: "
        f"{time.perf_counter() - start:.1f} s ({usage.ru_utime + usage.ru_stime:.1f} s of CPU), "
        f"{usage.ru_maxrss * 1024 / 1e9:.2f} GB, {summary['convergence']}",
        flush=True,
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("millions", type=int, nargs="*", default=[1, 10, 60])
    parser.add_argument("--classes", type=int, default=2)
    parser.add_argument("--model", default="correlated")
    asked = parser.parse_args()
    OUT.mkdir(exist_ok=True)
    for size in asked.millions:
        measure(size, asked.classes, asked.model)
