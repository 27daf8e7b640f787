"""The tagger as one more reader of a crowd's documents."""

import polars as pl

from crowdtally import notices
from crowdtally.data.documents import Corpus, Document, Span
from crowdtally.spans.models.base import spans_by_doc
from crowdtally.spans.table import SNAPPED, SpanTable
from crowdtally.tagger.model import Tagger, token_spans

_FOLDS = 4
_EPOCHS = 4


def tagger_opinion(table: SpanTable, consensus: pl.DataFrame, seed: int) -> pl.DataFrame:
    """Train taggers on every span of a consensus, and let each judge documents that it never saw.

    Returns:
        The taggers' spans: first, after, label and opinion, which is their probability.
    """
    documents = {
        doc: Document(doc, text) for doc, text in zip(table.docs, table.text.texts, strict=True)
    }
    taught = spans_by_doc(table, consensus.with_columns(chosen=True))
    found = cross_tag(Corpus.annotated(documents, taught), seed)
    spans = [found.get(doc, ()) for doc in table.docs]
    opinions = token_spans(table.text, spans, table.labels)[0]
    return pl.DataFrame(dict(zip((*SNAPPED, "opinion"), opinions, strict=True)))


def cross_tag(corpus: Corpus, seed: int) -> dict[str, list[Span]]:
    """Give each read document its candidate spans, from a tagger trained on the other folds.

    Documents with the same text share a fold. A fold is left out of the result when the others
    have no spans to learn from.
    """
    texts = sorted({corpus.documents[reading.doc].text for reading in corpus.readings})
    fold_of_text = {text: number % _FOLDS for number, text in enumerate(texts)}
    fold_of = {r.doc: fold_of_text[corpus.documents[r.doc].text] for r in corpus.readings}
    found: dict[str, list[Span]] = {}
    for fold in range(min(_FOLDS, len(texts))):
        others = tuple(reading for reading in corpus.readings if fold_of[reading.doc] != fold)
        if any(reading.spans for reading in others):
            with notices.collecting(quiet=True):
                tagger = Tagger(epochs=_EPOCHS, seed=seed).fit(Corpus(corpus.documents, others))
            unseen = (corpus.documents[doc] for doc in sorted(fold_of) if fold_of[doc] == fold)
            found |= {document.id: spans for document, spans in tagger.candidates(unseen)}
    return found
