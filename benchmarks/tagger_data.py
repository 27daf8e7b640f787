"""The corpora, folds and score that the tagger's benchmarks share."""

from benchmarks.common import DATA
from crowdtally import notices
from crowdtally.data.documents import Corpus
from crowdtally.formats.corpus import read_corpus
from crowdtally.spans.scoring import count_spans


def read(path, documents=None):
    """A corpus under the data folder, with only the documents that were read."""
    with notices.collecting(quiet=True):
        corpus = read_corpus(DATA / path, documents=documents and DATA / documents)
    return part(corpus, corpus.readings_by_doc())


def ncbi(split):
    """A split of the NCBI Disease corpus, with its four mention types as one."""
    corpus = read(f"corpora/ncbi-disease/NCBI{split}set_corpus.txt")
    return respelled(corpus, label="Disease")


def crowd_file(name, table):
    """The `truth` or the `annotations` of one of the crowds."""
    return read(f"spans/{name}/{table}.csv", f"spans/{name}/documents.jsonl")


def spans_of(corpus):
    return {reading.doc: reading.spans for reading in corpus.readings}


def respelled(corpus, keep=lambda span: True, **changes):
    spans = {
        doc: [span._replace(**changes) for span in own if keep(span)]
        for doc, own in spans_of(corpus).items()
    }
    return Corpus.annotated(corpus.documents, spans)


def part(corpus, docs):
    documents = {doc: corpus.documents[doc] for doc in sorted(docs)}
    return Corpus(documents, tuple(r for r in corpus.readings if r.doc in documents))


def folds(corpus, k):
    """Pairs of corpora to train and test on. Every document is tested once."""
    docs = sorted(corpus.documents)
    return [(part(corpus, {*docs} - {*docs[i::k]}), part(corpus, docs[i::k])) for i in range(k)]


def tagged(tagger, corpus):
    return {document.id: spans for document, spans in tagger.tag(corpus.documents.values())}


def strict_f(found, truth):
    """Micro F of spans by document, against a corpus."""
    return count_spans(found, spans_of(truth)).f
