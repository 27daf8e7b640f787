"""Between a text's spans and a chain's: into tokens to learn from, and back out of scores."""

from collections.abc import Iterable, Sequence

import numpy as np

from crowdtally.data.documents import Span
from crowdtally.data.tokenized import TokenizedTexts
from crowdtally.maths.arrays import Floats
from crowdtally.maths.chain import TokenSpans, Transitions, span_probabilities
from crowdtally.tagger.abbreviations import ShortFormUses
from crowdtally.tagger.batch import TokenBatch
from crowdtally.tagger.consistency import reconcile

CANDIDATE_FLOOR = 0.02
_CHAIN_FLOOR = 0.005


def token_spans(
    text: TokenizedTexts, spans: Iterable[Iterable[Span]], labels: Sequence[str]
) -> tuple[TokenSpans, int]:
    """Widen each text's spans to whole tokens, and say how many needed it. Blank ones go."""
    code = {label: number for number, label in enumerate(labels)}
    rows = sorted(
        (doc, s.start, s.end, code[s.label], 1.0 if s.probability is None else s.probability)
        for doc, own in enumerate(spans)
        for s in own
    )
    table = np.array(rows, dtype=np.float64).reshape(-1, 5)
    doc, start, end, label = table[:, :4].T.astype(np.int64)
    first, after = text.locate(doc, start, end)
    real = after > first
    low, high = text.offsets(first[real], after[real])
    n_widened = int(np.sum((low < start[real]) | (end[real] < high)))
    return TokenSpans(first, after, label, table[:, 4]).take(real), n_widened


def text_spans(batch: TokenBatch, found: TokenSpans, labels: Sequence[str]) -> list[list[Span]]:
    """Turn spans of tokens into each text's spans of code points."""
    spans: list[list[Span]] = [[] for _ in batch.texts]
    columns = (
        batch.doc[found.start],
        *batch.offsets(found.start, found.end),
        found.label,
        found.probability.round(4),
    )
    for doc, start, end, label, probability in zip(*(c.tolist() for c in columns), strict=True):
        spans[doc].append(Span(start, end, labels[label], probability=probability))
    return spans


def likely_spans(
    scores: Floats, transitions: Transitions, batch: TokenBatch, uses: ShortFormUses, n_labels: int
) -> TokenSpans:
    """Every span that is likely enough to list, once each document's mentions are reconciled."""
    found = span_probabilities(scores, transitions, batch.lengths, _CHAIN_FLOOR)
    found = reconcile(found, batch, uses, n_labels)
    return found.take(found.probability >= CANDIDATE_FLOOR)
