"""Time and memory of the span model on all of `pico`, beside crowd-kit's Dawid-Skene on tokens.

    python -m benchmarks.span_speed [--long]

Each figure is the median of three fresh processes. Ours goes from marks and texts in memory to
chosen spans, tokenising included. crowd-kit is handed its table of token tags ready made. `--long`
adds one run on ten times the corpus.
"""

import argparse
import resource
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np

from benchmarks.common import DATA, OUT
from crowdtally.data.documents import Corpus, Document
from crowdtally.formats.corpus import read_corpus
from crowdtally.maths.chain import span_tokens
from crowdtally.spans.models.snapping import flatten
from crowdtally.spans.table import SpanTable

PICO = DATA / "spans" / "pico" / "annotations.csv"


def scaled(times):
    """A tenth of `pico`, all of it, or copies of it with new workers and distinct texts."""
    crowd = read_corpus(PICO)
    kept = set(sorted(crowd.documents)[:: max(round(1 / times), 1)])
    copies = range(max(round(times), 1))
    documents = {
        f"{doc}/{copy}": Document(f"{doc}/{copy}", crowd.documents[doc].text + " " * copy)
        for doc in kept
        for copy in copies
    }
    readings = tuple(
        reading._replace(doc=f"{reading.doc}/{copy}", worker=f"{reading.worker}/{copy}")
        for reading in crowd.readings
        for copy in copies
        if reading.doc in kept
    )
    return Corpus(documents, readings)


def ours(times):
    from crowdtally.spans.aggregate import aggregate_spans
    from crowdtally.spans.samples import sample_corpus
    from crowdtally.spans.simulate import simulate_spans

    aggregate_spans(simulate_spans(sample_corpus(10)))  # Loads the compiled kernels.
    crowd = scaled(times)
    return timed(lambda: aggregate_spans(crowd).spans)


def whole_command():
    from crowdtally.spans.aggregate import aggregate_spans

    return timed(lambda: aggregate_spans(PICO).save(OUT / "pico"))


def crowd_kit():
    import pandas as pd
    from crowdkit.aggregation import DawidSkene

    table = SpanTable.from_corpus(read_corpus(PICO))
    lengths = table.text.lengths[table.reading_doc]
    shift = np.cumsum(lengths) - lengths - table.text.bounds[table.reading_doc]
    marks = flatten(table.marks)[0]
    tags = np.zeros(lengths.sum(), dtype=np.int64)
    mark, token = span_tokens(marks.first, marks.after)
    tags[token + shift[marks.owner[mark]]] = 2
    tags[marks.first + shift[marks.owner]] = 1
    task = np.arange(len(tags)) - np.repeat(shift, lengths)
    frame = pd.DataFrame(
        {"task": task, "worker": np.repeat(table.reading_worker, lengths), "label": tags}
    )
    return timed(lambda: DawidSkene(n_iter=100).fit_predict(frame))


def timed(work):
    wall, cpu = time.perf_counter(), time.process_time()
    work()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return time.perf_counter() - wall, time.process_time() - cpu, peak


def measure(name, work, *arguments, runs=3):
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as process:
        results = [process.submit(work, *arguments).result() for _ in range(runs)]
    wall, cpu, peak = sorted(results)[runs // 2]
    print(f"{name:44} {wall:7.1f} s  {cpu:7.1f} s of CPU  {peak:6.0f} MB", flush=True)
    return wall


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--long", action="store_true", help="also fit ten times the corpus")
    long = parser.parse_args().long
    measure("crowdtally, a tenth of pico", ours, 0.1)
    own = measure("crowdtally, pico", ours, 1)
    if long:
        measure("crowdtally, ten times pico", ours, 10, runs=1)
    measure("crowdtally, pico from files to the report", whole_command)
    theirs = measure("crowd-kit DawidSkene(n_iter=100) on tokens", crowd_kit)
    print(f"crowdtally is {theirs / own:.1f} times as fast")


if __name__ == "__main__":
    main()
