"""How often alpha's interval covers the truth, and what it costs, on simulated answers.

python benchmarks/agreement.py coverage [RUNS]
python benchmarks/agreement.py speed [LABELS]
"""

import resource
import sys
import time
from itertools import product

import numpy as np
import polars as pl

from crowdtally.agreement.bootstrap import Bootstrap, coefficient
from crowdtally.agreement.summary import agreement_summary
from crowdtally.agreement.table import Answers, tally
from crowdtally.maths.agreement import alpha_terms

# A level, and labels from each item's true value and each reader's noise.
JOBS = {
    "two even classes": ("nominal", lambda true, noise: true + 0.6 * noise > 0),
    "a class of 7%": ("nominal", lambda true, noise: true + 0.6 * noise > 1.7),
    "close agreement": ("nominal", lambda true, noise: true + 0.15 * noise > 0),
    "guessing": ("nominal", lambda true, noise: np.digitize(noise, [-0.5, 0.5])),
    "five steps": ("ordinal", lambda true, noise: np.digitize(true + noise, [-1, -0.3, 0.5, 1.5])),
    "a slider": ("interval", lambda true, noise: true + 0.7 * noise),
    "skewed amounts": ("interval", lambda true, noise: np.exp(0.7 * true + 0.4 * noise)),
    "ratios": ("ratio", lambda true, noise: np.exp(true + 0.6 * noise)),
}
SIZES = (15, 50, 200, 1000)


def simulated_terms(job, items, readers, random):
    level, answer = JOBS[job]
    labels = answer(random.normal(size=(items, 1)), random.normal(size=(items, readers)))
    item, worker = np.indices(labels.shape).reshape(2, -1)
    rows = pl.DataFrame({"item": item, "worker": worker, "label": labels.ravel().astype(float)})
    return alpha_terms(tally(Answers.of(rows, level)).votes, level)


def coverage(runs=400):
    """The truth is alpha on 200,000 items. Samples where it is undefined are not counted."""
    random = np.random.default_rng(2024)
    print(f"{'job':18}readers  alpha", *(f"{size:6}" for size in SIZES))
    for job, readers in product(JOBS, (2, 5)):
        truth, shares = coefficient(simulated_terms(job, 200_000, readers, random)), []
        for items in SIZES:
            bootstrap = Bootstrap(items, seed=int(random.integers(2**31)))
            samples = (simulated_terms(job, items, readers, random) for _ in range(runs))
            found = [each for each in map(bootstrap.estimate, samples) if each.value is not None]
            shares.append(np.mean([each.low <= truth <= each.high for each in found]))
        print(f"{job:18}{readers:7}{truth:z7.2f}", *(f"{share:6.1%}" for share in shares))


def speed(labels=1_000_000):
    """Five labels an item, from 5,000 workers, with ids that are already codes."""
    random = np.random.default_rng(0)
    item = random.permutation(labels).astype(np.int32) // 5
    worker, label = (random.integers(top, size=labels, dtype=np.int32) for top in (5000, 5))
    rows = pl.DataFrame({"item": item, "worker": worker, "label": label})
    for level in "nominal", "ordinal", "interval", "ratio":
        seconds = []
        for _ in range(3 if labels <= 2_000_000 else 1):
            start = time.process_time()
            agreement_summary(rows, level)
            seconds.append(time.process_time() - start)
        print(f"{level:9}{min(seconds):7.3f} CPU seconds")
    print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:,.0f} MB")


if __name__ == "__main__":
    {"coverage": coverage, "speed": speed}[sys.argv[1]](*map(int, sys.argv[2:]))
