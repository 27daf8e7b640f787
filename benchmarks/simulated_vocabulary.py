"""A simulated vocabulary and mentions of its concepts, for `benchmarks.concepts scale`.

Words are made of syllables, and both are drawn by Zipf's law. A synonym changes one word of its
concept's name. A mention is a name, as it is or with a misspelling, a further word or its words
in reverse order.
"""

import argparse
from pathlib import Path

import numpy as np
import polars as pl

from crowdtally import Corpus, Document, Span, write_corpus

SYLLABLES = [a + b + c for c in ["", *"nrlstmx"] for a in "tcmpdlrsnbghvf" for b in "aeiouy"]
NAMES_EACH = 4
MENTIONS = 200_000
IN_DOCUMENT = 10


def zipf(rng, among, shape):
    chances = 1 / np.arange(2, among + 2)
    return rng.choice(among, shape, p=chances / chances.sum())


def write(folder, size):
    rng = np.random.default_rng(0)
    parts = zip(zipf(rng, len(SYLLABLES), (size, 5)), rng.integers(3, 6, size), strict=True)
    words = np.array(["".join(SYLLABLES[s] for s in own[:length]) for own, length in parts])
    concepts = np.arange(size) // NAMES_EACH
    drawn = zipf(rng, size, (size, 8))[concepts]
    lengths = (1 + rng.binomial(7, 0.4, size))[concepts]
    drawn[np.arange(size), rng.integers(lengths)] = zipf(rng, size, size)
    names = [" ".join(words[own[:length]]) for own, length in zip(drawn, lengths, strict=True)]
    table = pl.DataFrame({"concept": [f"X:{concept}" for concept in concepts], "name": names})
    table.write_csv(folder / "vocabulary.csv")
    mentions = table.sample(MENTIONS, seed=0, shuffle=True, with_replacement=size < MENTIONS)
    further = words[zipf(rng, size, MENTIONS)]
    said = [varied(name, word, rng) for name, word in zip(mentions["name"], further, strict=True)]
    mentions.with_columns(name=pl.Series(said)).write_csv(folder / "mentions.csv")


def varied(name, word, rng):
    cut = rng.integers(len(name))
    ways = name, name[:cut] + name[cut + 1 :], f"{word} {name}", " ".join(name.split()[::-1])
    return ways[rng.integers(len(ways))]


def write_mentions(folder, count):
    """Write a corpus of the first mentions, and return each one's concept by its place."""
    rows = pl.read_csv(folder / "mentions.csv", n_rows=count)
    documents, spans, truth = {}, {}, []
    for number, own in enumerate(rows.iter_slices(IN_DOCUMENT)):
        doc, text = str(number), ""
        for concept, name in own.rows():
            text += "This sentence names "
            spans.setdefault(doc, []).append(Span(len(text), len(text) + len(name), "Thing"))
            truth.append((number, len(text), concept))
            text += f"{name}. "
        documents[doc] = Document(doc, text)
    write_corpus(Corpus.annotated(documents, spans), folder / "corpus.jsonl")
    return pl.DataFrame(truth, ["doc", "start", "concept"], orient="row")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("size", type=int, help="how many names to write")
    given = parser.parse_args()
    write(given.folder, given.size)
