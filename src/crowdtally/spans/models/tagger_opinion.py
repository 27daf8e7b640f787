"""The tagger as one more reader of a crowd's documents."""

import polars as pl

from crowdtally import notices
from crowdtally.data.documents import Corpus, Document, Span
from crowdtally.errors import InputError
from crowdtally.spans.models.base import spans_by_doc
from crowdtally.spans.table import SNAPPED, SpanTable
from crowdtally.tagger.model import Tagger, token_spans

_FOLDS = 4
_EPOCHS = 4
_WEIGHT = 0.3
"""The part of a span's probability that is the tagger's opinion."""


def with_tagger_opinion(
    spans: pl.DataFrame, table: SpanTable, consensus: pl.DataFrame, tagger: Tagger
) -> pl.DataFrame:
    """Blend a tagger's probabilities into those of `spans`, and add the spans that only it finds.

    A tagger that is not yet fitted learns from every span of the consensus.
    """
    documents = {
        doc: Document(doc, text) for doc, text in zip(table.docs, table.text.texts, strict=True)
    }
    if hasattr(tagger, "labels_"):
        labels = _shared_labels(tagger, table)
        found = {
            document.id: [span for span in own if span.label in labels]
            for document, own in tagger.candidates(documents)
        }
    else:
        labels = list(table.labels)
        taught = spans_by_doc(table, consensus.with_columns(chosen=True))
        found = cross_tag(Corpus.annotated(documents, taught), tagger)
    located = token_spans(table.text, (found.get(doc, ()) for doc in table.docs), table.labels)[0]
    opinions = pl.DataFrame(dict(zip((*SNAPPED, "opinion"), located, strict=True)))
    if opinions.is_empty():
        return spans
    is_known = pl.col("label").is_in([table.labels.index(label) for label in labels])
    weight = _WEIGHT * (is_known & ~pl.col("nested"))
    blended = (1 - weight) * pl.col("probability") + weight * pl.col("opinion")
    both = spans.join(opinions, SNAPPED, how="full", coalesce=True).sort(SNAPPED)
    return both.fill_null(strategy="zero").with_columns(probability=blended)


def cross_tag(corpus: Corpus, like: Tagger) -> dict[str, list[Span]]:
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
            tagger = Tagger(encoder=like.encoder, epochs=_EPOCHS, seed=like.seed)
            with notices.collecting(quiet=True):
                tagger.fit(Corpus(corpus.documents, others))
            unseen = (corpus.documents[doc] for doc in sorted(fold_of) if fold_of[doc] == fold)
            found |= {document.id: spans for document, spans in tagger.candidates(unseen)}
    return found


def _shared_labels(tagger: Tagger, table: SpanTable) -> list[str]:
    """The crowd's labels that a tagger knows. It has no say in the others."""
    if shared := [label for label in table.labels if label in tagger.labels_]:
        return shared
    raise InputError(
        f"The tagger marks {', '.join(tagger.labels_)}, and the crowd {', '.join(table.labels)}.",
        "Give the crowd's labels the tagger's names with --recode, or use another tagger.",
    )
