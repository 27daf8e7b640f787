"""Strict F of the default span model, without gold, beside the vote at the K that truth picks.

    python -m benchmarks.span_accuracy [--tagger]

`--tagger` also hears the tagger as one more reader, which takes several minutes.
"""

import argparse
from dataclasses import replace

from benchmarks.span_sets import as_short_han, fewer_documents, fewer_readers, ncbi, real
from crowdtally import notices
from crowdtally.spans.aggregate import aggregate_spans
from crowdtally.spans.scoring import score_corpus


def crowds():
    conll, pico = real("conll"), real("pico")
    yield "conll", conll
    yield "pico", pico
    yield "conll, 3 readers", fewer_readers(*conll, 3)
    yield "conll, 2 readers", fewer_readers(*conll, 2)
    yield "conll, 40 documents", fewer_documents(*conll, 10)
    yield "conll, lines in Han script, 3 readers", as_short_han(*fewer_readers(*conll, 3))
    yield "conll, offsets without text", (replace(conll[0], documents={}), conll[1])
    yield "pico, 191 documents, 3 readers", fewer_readers(*fewer_documents(*pico), 3)
    for readers in (3, 15):
        yield f"NCBI, simulated, {readers} readers", ncbi(readers)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tagger", action="store_true", help="also measure the tagger's help")
    tagger = parser.parse_args().tagger
    print(f"{'':40} best K   vote  model  95% interval{'  tagger' * tagger}")
    for name, (crowd, truth) in crowds():
        with notices.collecting(quiet=True):
            scores = aggregate_spans(crowd, truth=truth).summary["scores"]
            best, (low, high) = scores["best_vote"], scores["intervals"]["f"]
            line = (
                f"{name:40} {best['k']:6}  {best['f']:.3f}  {scores['f']:.3f}  {low:.3f}-{high:.3f}"
            )
            if tagger and crowd.documents:
                heard = aggregate_spans(crowd, tagger=True).corpus
                line += f"   {score_corpus(heard, truth).overall.counts.f:.3f}"
        print(line, flush=True)


if __name__ == "__main__":
    main()
