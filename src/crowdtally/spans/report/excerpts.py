"""The places that a report quotes: where readers were split, and where the truth differs."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from crowdtally.data.documents import Span
from crowdtally.maths.chain import TokenSpans
from crowdtally.maths.decoding import choose_spans
from crowdtally.spans.inputs import SpansByDoc
from crowdtally.spans.scoring import MatchedSpans, match_spans
from crowdtally.spans.table import EXACT, SpanTable

_CONTEXT = 32
_RIVALS = 3
_MOST_MENTIONS = 500


def ambiguous_mentions(table: SpanTable, consensus: pl.DataFrame) -> pl.DataFrame:
    """List the places where both the readers and the model are most evenly split.

    Returns:
        One span for each place: doc, context, label, votes, readers, probability, kept, and
        the rivals that other readers marked there.
    """
    marked = consensus.filter(pl.col("votes") > 0)
    docs, start, end, label, first, after = marked.select(*EXACT, "first", "after").to_numpy().T
    votes, p, chosen = (marked[name].to_numpy() for name in ("votes", "probability", "chosen"))
    readers = table.readers[docs]
    split = p * (1 - p) * votes * (readers - votes) / (readers + 1) ** 2
    apart = np.flatnonzero(choose_spans(TokenSpans(first, after, label, split), 0.0))
    rows = []
    for i in apart[np.argsort(-split[apart], kind="stable")][:_MOST_MENTIONS]:
        doc = docs[i]
        near = range(*np.searchsorted(docs, [docs[i], docs[i] + 1]))
        rivals = [j for j in near if j != i and start[j] < end[i] and start[i] < end[j]]
        described = [
            _quote(table, doc, start[j], end[j])
            + (f" as {table.labels[label[j]]}" if label[j] != label[i] else "")
            + f" ({votes[j]})"
            for j in sorted(rivals, key=lambda j: -votes[j])[:_RIVALS]
        ]
        where = table.docs[doc], _quote(table, doc, start[i], end[i], in_context=True)
        verdict = int(votes[i]), int(readers[i]), float(p[i]), "yes" if chosen[i] else "no"
        rows.append((*where, table.labels[label[i]], *verdict, "; ".join(described)))
    names = ["doc", "context", "label", "votes", "readers", "probability", "kept", "rivals"]
    return pl.DataFrame(rows, names, orient="row")


def disagreements(table: SpanTable, found: SpansByDoc, truth: SpansByDoc) -> pl.DataFrame:
    """Sort the differences between a consensus and the truth, those with most votes first.

    Returns:
        A row for each: doc; kind (boundary, label, missed or extra); the `crowd` and `true`
        spans, each with its label and exact votes, where there is one; and readers.
    """
    docs, readers = {doc: code for code, doc in enumerate(table.docs)}, table.readers
    cast = table.exact_votes().select(*EXACT, "votes").rows()
    votes = {(doc, a, b, table.labels[label]): n for doc, a, b, label, n in cast}

    def describe(doc: int, span: Span | None, in_context: bool) -> tuple[str | int | None, ...]:
        if span is None:
            return None, None, None
        shown = _quote(table, doc, span.start, span.end, in_context=in_context)
        return shown, span.label, votes.get((doc, *span[:3]), 0)

    rows = []
    for name, true in truth.items():
        for kind, ours, theirs in _differences(match_spans(found.get(name, ()), true)):
            both = describe(docs[name], ours, True) + describe(docs[name], theirs, ours is None)
            rows.append((name, kind, *both, int(readers[docs[name]])))
    side = {"": str, "_label": str, "_votes": int}
    sides = {who + part: kind for who in ("crowd", "true") for part, kind in side.items()}
    frame = pl.DataFrame(rows, {"doc": str, "kind": str, **sides, "readers": int}, orient="row")
    lead = pl.col("crowd_votes").fill_null(0) - pl.col("true_votes").fill_null(0)
    return frame.sort(-lead / pl.col("readers"), "doc", maintain_order=True)


def _differences(match: MatchedSpans) -> Iterator[tuple[str, Span | None, Span | None]]:
    met = set()
    for ours in match.wrong:
        partners = [p for p in match.missed if p.start < ours.end and ours.start < p.end]
        met.update(partners)
        yield from (("label" if p[:2] == ours[:2] else "boundary", ours, p) for p in partners)
        if not partners:
            yield "extra", ours, None
    yield from (("missed", None, span) for span in match.missed if span not in met)


def _quote(table: SpanTable, doc: int, start: int, end: int, *, in_context: bool = False) -> str:
    """Show a span's text, in brackets if with context, or its offsets if there is no text."""
    if not table.text.texts:
        return f"{start}–{end}"
    text = table.text.texts[doc]
    shown = text[start:end]
    if len(shown) > 120:
        shown = f"{shown[:60]} … {shown[-45:]}"
    if in_context:
        before, after = text[max(start - _CONTEXT, 0) : start], text[end : end + _CONTEXT]
        if start > _CONTEXT:
            before = "…" + before.split(" ", 1)[-1]
        if end + _CONTEXT < len(text):
            after = after.rsplit(" ", 1)[0] + "…"
        shown = f"{before}⟦{shown}⟧{after}"
    return " ".join(shown.split())
