"""Good et al.'s test of a corpus (section 3.4): how well a tagger that learns from it does.

The same documents are annotated in several ways, and each tagger is scored by strict F on the
truth of documents that neither it nor the span model saw. The best K is picked on the truth of
the training documents, as in the paper. The NCBI crowd is simulated.
"""

import argparse
from collections import defaultdict
from statistics import fmean

from benchmarks.tagger_data import (
    crowd_file,
    folds,
    ncbi,
    part,
    spans_of,
    strict_f,
    tagged,
)
from crowdtally import notices
from crowdtally.data.documents import Corpus, Span
from crowdtally.spans.aggregate import aggregate_spans
from crowdtally.spans.simulate import simulate_spans
from crowdtally.spans.tagger_training import train_tagger
from crowdtally.tagger.batch import TokenBatch
from crowdtally.tagger.dictionary import Dictionary

SOURCES = ("dictionary", "votes", "chosen spans", "probabilities", "gold")


def look_up(train, test):
    """The floor: mark each phrase that is a span in the training set, by its commonest label."""
    labels = defaultdict(list)
    for doc, spans in spans_of(train).items():
        for span in spans:
            labels[train.documents[doc].text[span.start : span.end]].append(span.label)
    terms = [(term, max(sorted(own), key=own.count)) for term, own in labels.items()]
    kinds, docs = sorted({kind for _, kind in terms}), list(test.documents)
    batch = TokenBatch.read([test.documents[doc].text for doc in docs])
    found = {doc: [] for doc in docs}
    for first, after, kind, _ in zip(*Dictionary.of(terms).look_up(batch), strict=True):
        start, end = map(int, batch.offsets(first, after))
        found[docs[batch.doc[first]]].append(Span(start, end, kinds[kind]))
    return found


def best_vote(crowd, truth):
    most = max(map(len, crowd.readings_by_doc().values()))
    known = part(crowd, truth.documents)
    scores = {
        k: strict_f(spans_of(aggregate_spans(known, model="vote", k=k).corpus), truth)
        for k in range(1, min(most, 9) + 1)
    }
    return aggregate_spans(crowd, model="vote", k=max(scores, key=scores.get)).corpus


def compare(crowd, pairs, seeds, gold_every=None):
    """Each source's mean F over the seeds. The crowd's readings of the test documents are unused.

    With `gold_every`, one training document in so many is gold, for the votes and the model alike.
    """
    found, truth = defaultdict(dict), {}
    for gold, test in pairs:
        seen = part(crowd, crowd.documents.keys() - test.documents.keys())
        given = part(gold, list(gold.documents)[::gold_every]) if gold_every else None
        merged, votes = aggregate_spans(seen, gold=given), best_vote(seen, gold)
        if given:
            votes = Corpus.annotated(votes.documents, spans_of(votes) | spans_of(given))
        corpora = {
            "votes": (votes, True),
            "chosen spans": (merged, True),
            "probabilities": (merged, False),
            "gold": (gold, True),
        }
        for seed in range(seeds):
            found["dictionary", seed] |= look_up(gold, test)
            for name, (corpus, hard) in corpora.items():
                found[name, seed] |= tagged(train_tagger(corpus, hard=hard, seed=seed), test)
        truth |= spans_of(test)
    scored = Corpus.annotated({}, truth)
    return {
        name: fmean(strict_f(found[name, seed], scored) for seed in range(seeds))
        for name in SOURCES
    }


def rows(long, seeds):
    for name in ("conll", "pico"):
        crowd, truth = crowd_file(name, "annotations"), crowd_file(name, "truth")
        yield f"{name}, 2 folds", compare(part(crowd, truth.documents), folds(truth, 2), seeds)
    train, test = ncbi("train"), ncbi("test")
    simulated = simulate_spans(train, n_workers=145, readers=15, guessers=5)
    yield "NCBI, simulated", compare(simulated, [(train, test)], seeds)
    if long:
        yield "NCBI, a tenth gold", compare(simulated, [(train, test)], seeds, gold_every=10)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--long", action="store_true", help="add a row in which some documents are gold"
    )
    parser.add_argument("--seeds", type=int, default=1, help="average over so many")
    print(f"{'':24}" + "".join(f"{name:>15}" for name in (*SOURCES, "gap closed")))
    with notices.collecting(quiet=True):
        for name, f in rows(**vars(parser.parse_args())):
            gap = f["gold"] - f["votes"]
            closed = f"{(f['probabilities'] - f['votes']) / gap:.0%}" if gap > 0 else "no gap"
            cells = "".join(f"{f[source]:15.3f}" for source in SOURCES)
            print(f"{name:24}{cells}{closed:>15}", flush=True)


if __name__ == "__main__":
    main()
