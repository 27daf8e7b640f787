"""Crowds with known truth for the span benchmarks: real, reshaped from real ones, and simulated."""

import random
import re
from itertools import pairwise
from zlib import crc32

import numpy as np

from benchmarks.common import DATA
from crowdtally import notices
from crowdtally.data.documents import Corpus, Document, Reading, Span
from crowdtally.data.tokens import tokenize, touched
from crowdtally.formats.corpus import read_corpus
from crowdtally.spans.simulate import simulate_spans


def real(name):
    """A real crowd and its truth."""
    folder = DATA / "spans" / name
    return read_corpus(folder / "annotations.csv"), read_corpus(folder / "truth.csv")


def ncbi(readers=15, seed=0):
    """The paper's campaign, simulated on the NCBI training set: 145 workers, 5 of them guessers."""
    with notices.collecting(quiet=True):
        corpus = read_corpus(DATA / "corpora" / "ncbi-disease" / "NCBItrainset_corpus.txt")
    spans = {r.doc: [Span(s.start, s.end, "Disease") for s in r.spans] for r in corpus.readings}
    truth = Corpus.annotated(corpus.documents, spans)
    return simulate_spans(truth, n_workers=145, readers=readers, guessers=5, seed=seed), truth


def fewer_readers(crowd, truth, readers):
    """Keep some of each document's readings, at random."""
    rng, by_doc = random.Random(0), sorted(crowd.readings_by_doc().items())
    kept = [r for _, own in by_doc for r in rng.sample(sorted(own), min(readers, len(own)))]
    return Corpus(crowd.documents, tuple(kept)), truth


def fewer_documents(crowd, truth, every=1):
    """Keep some of the documents that have truth, and no others."""
    docs = set(sorted(reading.doc for reading in truth.readings)[::every])
    return tuple(
        Corpus(corpus.documents, tuple(r for r in corpus.readings if r.doc in docs))
        for corpus in (crowd, truth)
    )


def as_short_han(crowd, truth):
    """Cut documents into lines, and spell each word as Chinese characters with no space or case.

    The marks are still real workers'. The result has the form of Chinese text, but is no language.
    """
    documents, readings = {}, ([], [])
    sides = [corpus.readings_by_doc() for corpus in (crowd, truth)]
    for doc in sides[1]:
        text = crowd.documents[doc].text
        tokens = tokenize(text)
        words = [_han(text[start:end]) for start, end in tokens]
        offsets = np.cumsum([0, *map(len, words)]).tolist()
        breaks = np.searchsorted(tokens[:, 0], [match.start() for match in re.finditer("\n", text)])
        for low, high in pairwise(sorted({0, len(words), *breaks.tolist()})):
            name = f"{doc}/{low}"
            documents[name] = Document(name, "".join(words[low:high]))
            for side, made in zip(sides, readings, strict=True):
                for reading in side[doc]:
                    near = (
                        s for s in reading.spans if tokens[low, 0] <= s.start < tokens[high - 1, 1]
                    )
                    snapped = ((*touched(tokens, s.start, s.end), s.label) for s in near)
                    spans = [
                        Span(offsets[first] - offsets[low], offsets[after] - offsets[low], label)
                        for first, after, label in snapped
                        if first < after <= high
                    ]
                    made.append(Reading(name, reading.worker, tuple(spans)))
    return tuple(Corpus(documents, tuple(made)) for made in readings)


def _han(word):
    if not word.isalnum():
        return word
    pieces = (word[at : at + 4].lower() for at in range(0, len(word), 4))
    return "".join(chr(0x4E00 + crc32(piece.encode()) % 3000) for piece in pieces)
