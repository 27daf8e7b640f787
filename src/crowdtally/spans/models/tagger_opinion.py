"""The tagger as one more reader of a crowd's documents."""

from collections.abc import Iterator, Mapping
from typing import TypeVar

import numpy as np
import polars as pl

from crowdtally import notices
from crowdtally.data.documents import Corpus, Document, Reading, Span
from crowdtally.errors import InputError
from crowdtally.maths.arrays import Floats
from crowdtally.maths.chain import Bioes, TokenSpans
from crowdtally.spans.models.base import spans_by_doc
from crowdtally.spans.table import SNAPPED, SpanTable
from crowdtally.tagger.abbreviations import find_uses
from crowdtally.tagger.batch import TokenBatch
from crowdtally.tagger.crf import state_targets
from crowdtally.tagger.model import Tagger, encoder_class
from crowdtally.tagger.spans import likely_spans, token_spans

Probability = TypeVar("Probability", float, Floats)

_FOLDS = 4
_EPOCHS = 4
_ENCODER_LEAST = 2, 150
"""Passes and steps: so few that it learns what the crowd usually marks, and not every slip."""
_WEIGHT, _ENCODER_WEIGHT = 0.3, 0.6
"""The part of a span's probability that is the tagger's opinion."""


def with_tagger_opinion(
    spans: pl.DataFrame, table: SpanTable, consensus: pl.DataFrame, tagger: Tagger
) -> pl.DataFrame:
    """Blend a tagger's probabilities into those of `spans`, and add the spans that only it finds.

    A tagger that is not yet fitted learns from every span of the consensus.
    """
    texts = zip(table.docs, table.text.texts, strict=True)
    documents = {doc: Document(doc, text) for doc, text in texts}
    taught = Corpus.annotated(documents, spans_by_doc(table, consensus.with_columns(chosen=True)))
    labels, share = list(table.labels), _WEIGHT
    if hasattr(tagger, "labels_"):
        labels = _shared_labels(tagger, table)
        found = _located({doc.id: own for doc, own in tagger.candidates(documents)}, table)
    elif tagger.encoder is None:
        found = _located(cross_tag(taught, tagger.seed), table)
    else:
        found = _encoder_spans(tagger.encoder, taught, table, tagger.seed)
        share = _ENCODER_WEIGHT
    if not len(found.start):
        return spans
    opinions = pl.DataFrame(dict(zip((*SNAPPED, "opinion"), found, strict=True)))
    is_known = pl.col("label").is_in([table.labels.index(label) for label in labels])
    weight = share * (is_known & ~pl.col("nested"))
    blended = (1 - weight) * pl.col("probability") + weight * pl.col("opinion")
    both = spans.join(opinions, SNAPPED, how="full", coalesce=True).sort(SNAPPED)
    return both.fill_null(strategy="zero").with_columns(probability=blended)


def sharpened(p: Probability) -> Probability:
    """Double the odds of a crowd's span, and square them. One in three becomes a half.

    Crowds miss more than they invent, and a tagger spreads what doubt it is given over similar
    words. Taught the probabilities as they are, it finds too little.
    """
    return (2 * p) ** 2 / ((2 * p) ** 2 + (1 - p) ** 2)


def cross_tag(corpus: Corpus, seed: int) -> dict[str, list[Span]]:
    """Give each read document its candidate spans, from a tagger trained on the other folds."""
    found: dict[str, list[Span]] = {}
    for others, unseen in _folds(corpus, _FOLDS):
        with notices.collecting(quiet=True):
            tagger = Tagger(epochs=_EPOCHS, seed=seed).fit(Corpus(corpus.documents, tuple(others)))
        found |= {document.id: spans for document, spans in tagger.candidates(unseen)}
    return found


def _encoder_spans(name: str, corpus: Corpus, table: SpanTable, seed: int) -> TokenSpans:
    """Fine-tune an encoder on each half of the documents, and let both judge them all.

    Unlike the CRF, an encoder does not learn its documents by heart in a few passes.
    """
    batch, scheme = TokenBatch.read(table.text.texts), Bioes(len(table.labels))
    opinions = []
    for readings, _ in _folds(corpus, 2):
        own = TokenBatch.read([corpus.documents[reading.doc].text for reading in readings])
        taught = token_spans(own, (reading.spans for reading in readings), table.labels)[0]
        taught = taught._replace(probability=sharpened(taught.probability))
        targets = state_targets(taught, scheme, own.n_tokens)
        encoder = encoder_class().pretrained(name, table.labels, seed)
        encoder.learn(own, targets, None, seed, _ENCODER_LEAST)
        opinions.append(encoder.token_scores(batch))
    if not opinions:
        return _located({}, table)
    scores = np.mean(opinions, axis=0)
    return likely_spans(scores, scheme.transitions(), batch, find_uses(batch), scheme.n_labels)


def _folds(corpus: Corpus, count: int) -> Iterator[tuple[list[Reading], list[Document]]]:
    """For each fold, the other folds' readings to learn from, and its own documents.

    Documents with the same text share a fold. A fold is left out when the others have no spans.
    """
    ordered = sorted(corpus.readings, key=lambda own: (corpus.documents[own.doc].text, own.doc))
    texts = sorted({corpus.documents[reading.doc].text for reading in ordered})
    fold_of_text = {text: number % count for number, text in enumerate(texts)}
    fold_of = {r.doc: fold_of_text[corpus.documents[r.doc].text] for r in ordered}
    for fold in range(min(count, len(texts))):
        others = [reading for reading in ordered if fold_of[reading.doc] != fold]
        if any(reading.spans for reading in others):
            yield others, [corpus.documents[doc] for doc in sorted(fold_of) if fold_of[doc] == fold]


def _located(found: Mapping[str, list[Span]], table: SpanTable) -> TokenSpans:
    """Those of a tagger's spans that have the crowd's labels, in the table's tokens."""
    spans = ([s for s in found.get(doc, ()) if s.label in table.labels] for doc in table.docs)
    return token_spans(table.text, spans, table.labels)[0]


def _shared_labels(tagger: Tagger, table: SpanTable) -> list[str]:
    """The crowd's labels that a tagger knows. It has no say in the others."""
    if shared := [label for label in table.labels if label in tagger.labels_]:
        return shared
    raise InputError(
        f"The tagger marks {', '.join(tagger.labels_)}, and the crowd {', '.join(table.labels)}.",
        "Give the crowd's labels the tagger's names with --recode, or use another tagger.",
    )
