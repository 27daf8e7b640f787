"""The tagger as one more reader of a crowd's documents."""

import numpy as np
import polars as pl

from crowdtally.data.documents import Corpus, Document, Span
from crowdtally.spans.table import SNAPPED, SpanTable
from crowdtally.tagger.folds import cross_tag

_EPOCHS = 4


def tagger_opinion(table: SpanTable, spans: pl.DataFrame, seed: int) -> pl.DataFrame:
    """Train taggers on a consensus, and let each judge the documents that it never saw.

    Args:
        table: The crowd's readings, with their text.
        spans: The consensus to learn from: doc, start, end, label and probability.
        seed: For the tagger.

    Returns:
        The taggers' spans: first, after, label and opinion, which is their probability.
    """
    documents = {
        doc: Document(doc, text) for doc, text in zip(table.docs, table.text.texts, strict=True)
    }
    taught: dict[str, list[Span]] = {doc: [] for doc in table.docs}
    for doc, start, end, label, p in spans.select(
        "doc", "start", "end", "label", "probability"
    ).rows():
        taught[table.docs[doc]].append(Span(start, end, table.labels[label], probability=p))
    found = cross_tag(Corpus.annotated(documents, taught), epochs=_EPOCHS, seed=seed)
    rows = [
        (code, span.start, span.end, table.labels.index(span.label), span.probability)
        for code, doc in enumerate(table.docs)
        for span in found.get(doc, ())
    ]
    columns = np.array(rows, dtype=np.float64).reshape(-1, 5).T
    docs, starts, ends, labels = columns[:4].astype(np.int64)
    places = (*table.text.locate(docs, starts, ends), labels)
    return pl.DataFrame(dict(zip(SNAPPED, places, strict=True)) | {"opinion": columns[4]})
