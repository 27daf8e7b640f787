"""Strict F of the merge where workers lean on a tagger's suggestions. The leaning is simulated.

    python -m benchmarks.suggestions

Each crowd's own marks stand for what its workers would do unaided. A CRF learns from the truth of
a quarter of the documents, and suggests spans in the rest, which alone are merged. A fifth of the
readings are shown nothing. "Naive" is the same merge, not told what was shown.
"""

from dataclasses import replace
from random import Random

import numpy as np

from benchmarks.span_sets import fewer_documents, ncbi, real
from crowdtally import notices
from crowdtally.data.documents import Corpus
from crowdtally.data.suggestions import Suggestion
from crowdtally.spans.aggregate import aggregate_spans
from crowdtally.spans.scoring import count_spans
from crowdtally.spans.simulate_correcting import corrected
from crowdtally.tagger.model import Tagger

UNAIDED_SHARE = 0.2

HABITS = {
    "nobody leans": lambda worker, reading: (0, 0),
    "each leans, 0 to 1": lambda worker, reading: (worker.random(),) * 2,
    "each leans, 0.6 to 1": lambda worker, reading: (worker.uniform(0.6, 1),) * 2,
    "half accept everything": lambda worker, reading: (worker.random() < 0.5,) * 2,
    "marks checked, text skipped": lambda worker, reading: (0.2, worker.uniform(0.6, 1)),
    "whole readings unchecked": lambda worker, reading: (reading.random() < worker.random(),) * 2,
}
"""The chances of keeping and of skipping, from a worker's and a reading's random numbers."""


def crowds():
    yield "conll", real("conll")
    yield "pico, 191 documents", fewer_documents(*real("pico"))
    yield "NCBI, simulated, 5 readers", ncbi(5)


def with_tagger(crowd, truth):
    """The readings, the truth and a tagger's spans, where it did not learn from that truth."""
    docs = sorted({r.doc for r in truth.readings} & {r.doc for r in crowd.readings})
    taught = set(docs[::4])
    lessons = tuple(reading for reading in truth.readings if reading.doc in taught)
    rest = [crowd.documents[doc] for doc in docs if doc not in taught]
    tagged = {
        doc.id: spans for doc, spans in Tagger().fit(Corpus(crowd.documents, lessons)).tag(rest)
    }
    crowd = Corpus(crowd.documents, tuple(r for r in crowd.readings if r.doc in tagged))
    return crowd, {r.doc: r.spans for r in truth.readings if r.doc in tagged}, tagged


def anchored(crowd, tagged, habit, seed):
    """The crowd as it would have read with suggestions."""
    readings, drawn = [], {}
    for reading in crowd.readings:
        doc, worker, own = reading
        random = Random(f"{seed}/{worker}/{doc}")
        drawn[doc, worker] = Suggestion(tagged[doc], random.random() >= UNAIDED_SHARE)
        if drawn[doc, worker].shown:
            chances = habit(Random(f"{seed}/{worker}"), random)
            reading = reading._replace(spans=corrected(own, tagged[doc], *chances, random))
        readings.append(reading)
    return Corpus(crowd.documents, tuple(readings), suggestions=drawn)


def f_of(crowd, truth, model):
    merged = aggregate_spans(crowd, model=model).corpus
    return count_spans({reading.doc: reading.spans for reading in merged.readings}, truth).f


def compare(name, crowd, truth, tagged, seeds=(1, 2, 3)):
    alone = count_spans(tagged, truth).f, f_of(crowd, truth, "auto"), f_of(crowd, truth, "vote")
    print("{}: tagger {:.3f}; unaided, model {:.3f} and vote {:.3f}".format(name, *alone))
    print(f"{'':30} naive  model  naive   vote")
    for label, habit in HABITS.items():
        scores = [
            [f_of(told, truth, model) for model in ("auto", "vote") for told in (naive, aided)]
            for aided in (anchored(crowd, tagged, habit, seed) for seed in seeds)
            for naive in [replace(aided, suggestions={})]
        ]
        print(f"{label:30}", "  ".join(f"{f:.3f}" for f in np.mean(scores, axis=0)), flush=True)


def main():
    with notices.collecting(quiet=True):
        for name, (crowd, truth) in crowds():
            compare(name, *with_tagger(crowd, truth))


if __name__ == "__main__":
    main()
