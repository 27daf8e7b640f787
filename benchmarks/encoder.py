"""Strict F with a transformer: as a tagger on NCBI Disease, and as one more reader of a crowd.

    python -m benchmarks.encoder {ncbi,conll,pico} [--encoder NAME]

With BERT-base, each takes 30 to 60 minutes on two cores. Of `pico`, only the documents that have
truth are merged.
"""

import argparse
import time

from benchmarks.common import OUT
from benchmarks.span_sets import fewer_documents, real
from benchmarks.tagger_data import ncbi, strict_f, tagged
from crowdtally import aggregate_spans, notices, score_corpus, train_tagger


def as_tagger(encoder):
    tagger = train_tagger(ncbi("train"), encoder=encoder)
    tagger.save(OUT / "encoder.tagger")
    for split in "develop", "test":
        corpus = ncbi(split)
        print(f"NCBI {split}: {strict_f(tagged(tagger, corpus), corpus):.3f}", flush=True)


def as_reader(name, encoder):
    crowd, truth = fewer_documents(*real(name))
    for how, given in ("alone", None), ("with the encoder", encoder):
        merged = aggregate_spans(crowd, encoder=given).corpus
        print(f"{name} {how}: {score_corpus(merged, truth).overall.counts.f:.3f}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", choices=["ncbi", "conll", "pico"])
    parser.add_argument("--encoder", default="google-bert/bert-base-cased")
    given = parser.parse_args()
    with notices.collecting(quiet=True):
        if given.data == "ncbi":
            as_tagger(given.encoder)
        else:
            as_reader(given.data, given.encoder)
    print(f"Processor time: {time.process_time() / 60:.0f} minutes.")


if __name__ == "__main__":
    main()
