"""The tagger beside a plain CRF in python-crfsuite: strict F, and CPU time.

Both start from documents in memory, so tokenising and features are timed. Our kernels are
compiled beforehand, as they are after the first run of an installation.
"""

import argparse
import re
import time

import pycrfsuite

from benchmarks.common import OUT
from benchmarks.tagger_data import crowd_file, folds, ncbi, read, respelled, spans_of, tagged
from crowdtally import notices
from crowdtally.data.documents import Span
from crowdtally.data.tokens import tokenize
from crowdtally.spans.scoring import count_spans
from crowdtally.tagger.batch import describe
from crowdtally.tagger.model import Tagger


class PlainCrf:
    """Words, affixes, letter trigrams, shapes and two tokens each side, with BIO tags."""

    def fit(self, corpus):
        trainer = pycrfsuite.Trainer(verbose=False)
        trainer.set_params({"c1": 0.1, "c2": 0.1, "max_iterations": 100})
        for doc, spans in spans_of(corpus).items():
            edges, features = self.describe(corpus.documents[doc].text)
            tags = ["O"] * len(edges)
            for span in spans:
                inside = [i for i, (a, b) in enumerate(edges) if a < span.end and span.start < b]
                for i in inside:
                    tags[i] = f"{'B' if i == inside[0] else 'I'}-{span.label}"
            trainer.append(features, tags)
        OUT.mkdir(exist_ok=True)
        trainer.train(str(OUT / "plain.crfsuite"))
        self.tagger = pycrfsuite.Tagger()
        self.tagger.open(str(OUT / "plain.crfsuite"))
        return self

    def tag(self, documents):
        for document in documents:
            edges, features = self.describe(document.text)
            spans, last = [], "O"
            for (start, end), tag in zip(edges, self.tagger.tag(features), strict=True):
                if tag[0] == "I" and tag[2:] == last[2:]:
                    spans[-1] = spans[-1]._replace(end=end)
                elif tag != "O":
                    spans.append(Span(start, end, tag[2:]))
                last = tag
            yield document, spans

    @staticmethod
    def describe(text):
        edges = tokenize(text).tolist()
        words = [text[start:end] for start, end in edges]
        shapes = [
            re.sub(r"\d+", "0", re.sub("[a-z]+", "a", re.sub("[A-Z]+", "A", word)))
            for word in words
        ]
        features = []
        for i, word in enumerate(words):
            lower = word.lower()
            own = ["bias", f"word={word}"]
            own += [f"prefix={lower[:n]}" for n in (2, 3, 4)]
            own += [f"suffix={lower[-n:]}" for n in (2, 3, 4)]
            own += [f"trigram={lower[j : j + 3]}" for j in range(len(lower) - 2)]
            for j in range(max(i - 2, 0), min(i + 3, len(words))):
                own += [f"lower{j - i}={words[j].lower()}", f"shape{j - i}={shapes[j]}"]
            features.append(own)
        return edges, features


def tasks(long):
    """Each task's name, and its pairs of corpora to train and test on."""
    cdr = read("formats/pubtator_cdr_sample.txt")
    yield "NCBI test", [(ncbi("train"), ncbi("test"))]
    yield "CDR diseases, 5 folds", folds(respelled(cdr, lambda s: s.label == "Disease"), 5)
    if long:
        yield "NCBI development", [(ncbi("train"), ncbi("develop"))]
        yield "CDR both labels, 5 folds", folds(cdr, 5)
        yield "conll truth, 2 folds", folds(crowd_file("conll", "truth"), 2)
        yield "pico truth, 3 folds", folds(crowd_file("pico", "truth"), 3)


def measure(make, pairs):
    found, truth, training, tagging = {}, {}, 0.0, 0.0
    for train, test in pairs:
        describe.cache_clear()
        start = time.process_time()
        tagger = make().fit(train)
        training += time.process_time() - start
        describe.cache_clear()
        start = time.process_time()
        found |= tagged(tagger, test)
        tagging += time.process_time() - start
        truth |= spans_of(test)
    counts = count_spans(found, truth)
    return counts.precision, counts.recall, counts.f, training, tagging


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--long", action="store_true", help="add four more corpora")
    long = parser.parse_args().long
    small = ncbi("develop")
    tagged(Tagger(epochs=1).fit(small), small)
    print(f"{'corpus':26}{'tagger':12}{'P':>7}{'R':>7}{'F':>7}{'train s':>9}{'tag s':>7}")
    for task, pairs in tasks(long):
        for name, make in (("crowdtally", Tagger), ("plain CRF", PlainCrf)):
            with notices.collecting(quiet=True):
                figures = measure(make, pairs)
            row = "{:7.3f}{:7.3f}{:7.3f}{:9.1f}{:7.2f}".format(*figures)
            print(f"{task:26}{name:12}{row}", flush=True)


if __name__ == "__main__":
    main()
