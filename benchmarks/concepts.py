"""How often a mention's concept is among its candidates, and how fast they are found.

python -m benchmarks.concepts accuracy        # diseases in CDR and NCBI Disease, against MeSH
python -m benchmarks.concepts synonyms FILE   # a vocabulary's synonyms, against its names
python -m benchmarks.concepts weights         # fits the weights in `linking/candidates.py`
python -m benchmarks.concepts scale           # a million simulated names
"""

import argparse
import shutil
import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
import polars as pl
from scipy.optimize import minimize
from scipy.special import logsumexp, softmax

from benchmarks import simulated_vocabulary
from benchmarks.common import DATA
from benchmarks.duplicates import measure
from benchmarks.tagger_data import folds, ncbi, part, read, respelled, spans_of
from crowdtally import notices
from crowdtally.data.documents import Corpus, Document, Span
from crowdtally.data.vocabulary import Vocabulary
from crowdtally.extraction.linking.bags import rarity, trigram_bag, weighted
from crowdtally.extraction.linking.candidates import NAMES_COMPARED, WEIGHTS, find_candidates
from crowdtally.extraction.linking.matching import Matcher
from crowdtally.extraction.linking.mentions import distinct_mentions
from crowdtally.extraction.linking.names import all_names
from crowdtally.formats.vocabulary import read_vocabulary
from crowdtally.maths.sparse_search import NONE

MESH = DATA / "vocabularies/mesh_diseases.csv"


def cdr_halves():
    """The diseases in the first, third and so on of CDR's documents, and those in the rest."""
    path = "relations/cdr/corpus.txt"
    corpus = respelled(read(path), lambda span: span.label == "Disease")
    docs = [block.partition("|")[0] for block in (DATA / path).read_text().strip().split("\n\n")]
    return part(corpus, docs[::2]), part(corpus, docs[1::2])


def mentions_of(corpus):
    spans = spans_of(corpus)
    return [m for doc in spans for m in distinct_mentions(corpus.documents[doc], spans[doc])]


def has_one_mesh_id(span):
    return span.concept[:1] in "CD" and span.concept[1:].isdigit()


def ours(corpus, vocabulary, known):
    """Each span with its five candidates."""
    mentions = mentions_of(corpus)
    found = find_candidates(mentions, corpus.documents, vocabulary, known, 5)
    return [(span, own) for m, own in zip(mentions, found, strict=True) for span in m.spans]


def trigrams(corpus, vocabulary, known):
    """The same by the cosine of letter trigrams alone, with known mentions as further names."""
    names = {(name.lower(), each) for each in vocabulary for name in vocabulary.names(each)}
    names |= {(text, span.concept) for text, span in said(known) if vocabulary.find(span.concept)}
    names, asked = sorted(names), said(corpus)
    matrix = trigram_bag(pl.Series([text for text, _ in names + asked]))
    matrix = weighted(matrix, rarity(matrix[: len(names)]), 2)
    columns, found = matrix[: len(names)].T.tocsr(), []
    for row, (_, span) in enumerate(asked, len(names)):
        best = np.argsort(-(matrix[[row]] @ columns).toarray()[0], kind="stable")[:200]
        found.append((span, list(dict.fromkeys(names[name][1] for name in best))[:5]))
    return found


def said(corpus):
    spans = spans_of(corpus or Corpus())
    return [(corpus.documents[d].text[s[0] : s[1]].lower(), s) for d in spans for s in spans[d]]


def show(title, corpus, vocabulary, known=None, counts=has_one_mesh_id):
    print(f"{title:30}  ", end="")
    for method in ours, trigrams:
        found = [(s.concept, own) for s, own in method(corpus, vocabulary, known) if counts(s)]
        first, five = (np.mean([true in own[:k] for true, own in found]) for k in (1, 5))
        print(f"{method.__name__}: first {first:.3f}, among five {five:.3f}   ", end="")
    print(f"{len(found):,} mentions", flush=True)


def accuracy():
    vocabulary, (even, odd), train = read_vocabulary(MESH), cdr_halves(), ncbi("train")
    for title, known, corpus in [
        ("CDR", even, odd),
        ("NCBI development", train, ncbi("develop")),
        ("NCBI test", train, ncbi("test")),
    ]:
        show(f"{title}, names alone", corpus, vocabulary)
        show(f"{title}, with known", corpus, vocabulary, known)


def synonyms(path):
    """Link 5,000 of a vocabulary's synonyms, each alone, to its preferred names."""
    whole = read_vocabulary(path)
    pairs = [(name, each) for each in whole for name in whole.names(each)[1:]]
    pairs = [pairs[index] for index in np.random.default_rng(0).permutation(len(pairs))[:5000]]
    documents = {str(n): Document(str(n), name) for n, (name, _) in enumerate(pairs)}
    spans = {str(n): [Span(0, len(name), "", each)] for n, (name, each) in enumerate(pairs)}
    preferred = Vocabulary({each: whole.names(each)[:1] for each in whole})
    show(repr(whole), Corpus.annotated(documents, spans), preferred, counts=bool)


def weights():
    """Maximise the likelihood of the true concepts, on documents that are not reported on."""
    vocabulary, even, train = read_vocabulary(MESH), cdr_halves()[0], ncbi("train")
    of_cdr = [(None, even)], folds(even, 5)
    of_ncbi = [(None, train)], [*folds(train, 3), (train, ncbi("develop"))]
    cases = [case for splits in of_cdr for case in examples(vocabulary, splits, 1)]
    cases += [case for splits in of_ncbi for case in examples(vocabulary, splits, 0.5)]
    evidence, found, true, counts = map(np.array, zip(*cases, strict=True))
    fitted = [name for name in WEIGHTS if name != "as_written"]  # That one only breaks ties.
    evidence = evidence[..., [list(WEIGHTS).index(name) for name in fitted]].astype(float)

    def loss(values):
        every = np.where(found, evidence @ values, -np.inf)
        right = np.where(true, every, -np.inf)
        slope = counts[:, None] * (softmax(every, axis=1) - softmax(right, axis=1))
        misfit = counts @ (logsumexp(every, axis=1) - logsumexp(right, axis=1))
        return misfit + values @ values / 2, np.tensordot(slope, evidence, 2) + values

    best = minimize(loss, np.zeros(len(fitted)), jac=True, method="L-BFGS-B").x
    print(dict(zip(fitted, best.round(1).tolist(), strict=True)))


def examples(vocabulary, splits, weight):
    """Yield each mention whose concept is among its names. Repeats of a mention count less."""
    ids = np.array(list(vocabulary))
    repeats = Counter(m.name.lower() for _, corpus in splits for m in mentions_of(corpus))
    for known, corpus in splits:
        names, mentions = all_names(vocabulary, known), mentions_of(corpus)
        matcher = Matcher(names, [mention.name for mention in mentions])
        rows, evidence = matcher.match(slice(None), NAMES_COMPARED)
        stacked = np.stack([evidence[name] for name in WEIGHTS], axis=-1)
        for mention, own, values in zip(mentions, rows, stacked, strict=True):
            true = (ids[names.concepts[own]] == mention.spans[0].concept) & (own != NONE)
            if true.any():
                yield values, own != NONE, true, weight / repeats[mention.name.lower()] ** 0.5


def scale():
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        measure(sys.executable, "-m", simulated_vocabulary.__name__, folder, 1_000_000)
        ask = sys.executable, "-m", "crowdtally", "ask", "concepts", folder / "corpus.jsonl"
        options = "--label", "Thing", "--vocabulary", folder / "vocabulary.csv"
        for mentions in 100, 25_000, 50_000, 100_000, 200_000:
            truth, out = simulated_vocabulary.write_mentions(folder, mentions), folder / "asked"
            wall, cpu, peak = measure(*ask, *options, "--out", out)
            found = pl.scan_csv(out / "candidates.csv").join(truth.lazy(), truth.columns)
            share = found.select(pl.len()).collect().item() / mentions
            print(
                f"{mentions:7,} mentions: {wall:.0f} s, {cpu:.0f} s of CPU, {peak:,.0f} MB; "
                f"{share:.3f} among five",
                flush=True,
            )
            shutil.rmtree(out)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["accuracy", "synonyms", "weights", "scale"])
    parser.add_argument("file", nargs="*")
    arguments = parser.parse_args()
    with notices.collecting(quiet=True):
        globals()[arguments.what](*arguments.file)
