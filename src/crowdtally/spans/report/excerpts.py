"""The places that a report quotes: where readers were split, and where the truth differs."""

from collections.abc import Iterator

import polars as pl

from crowdtally.data.documents import Span
from crowdtally.maths.arrays import Bools
from crowdtally.reports.page import LISTED_ROWS
from crowdtally.spans.disputes import IS_DISPUTED
from crowdtally.spans.inputs import SpansByDoc
from crowdtally.spans.scoring import MatchedSpans, match_spans
from crowdtally.spans.table import EXACT, SpanTable

_CONTEXT = 32
_RIVALS = 3
_SIDE = {"": str, "_start": int, "_end": int, "_label": str, "_votes": int}


def quoted_disputes(table: SpanTable, marked: pl.DataFrame, by_gold: Bools) -> pl.DataFrame:
    """Quote the first of the disputed spans among some `marked_spans`.

    Args:
        by_gold: (documents,), those whose spans the gold decided.

    Returns:
        A row for each: doc, context, label, votes, readers, probability, kept, and the rivals
        that other readers marked there.
    """
    rows = []
    listed = marked.filter(IS_DISPUTED).head(LISTED_ROWS)
    near = marked.filter(pl.col("doc").is_in(listed["doc"].implode()))
    by_doc = near.sort(-pl.col("votes"), *EXACT).partition_by("doc", as_dict=True)
    for doc, start, end, label, *verdict, kept in listed.rows():
        others = by_doc[doc,].filter(pl.col("start") < end, pl.col("end") > start)
        rivals = [
            _quote(table, doc, a, b)
            + (f" as {table.labels[theirs]}" if theirs != label else "")
            + f" ({votes})"
            for a, b, theirs, votes in others.select("start", "end", "label", "votes").rows()
            if (a, b, theirs) != (start, end, label)
        ]
        if more := rivals[_RIVALS:]:
            rivals[_RIVALS:] = [f"and {len(more):,} more"]
        where = table.docs[doc], _quote(table, doc, start, end, in_context=True)
        fate = ("yes" if kept else "no") + (", by gold" if by_gold[doc] else "")
        rows.append((*where, table.labels[label], *verdict, fate, "; ".join(rivals)))
    names = ["doc", "context", "label", "votes", "readers", "probability", "kept", "rivals"]
    return pl.DataFrame(rows, names, orient="row", infer_schema_length=None)


def disagreements(table: SpanTable, found: SpansByDoc, truth: SpansByDoc) -> pl.DataFrame:
    """Sort the differences between a consensus and the truth, those with most votes first.

    Returns:
        A row for each: doc; kind (boundary, label, missed or extra); the `crowd` and `true`
        spans, each with its offsets, label and exact votes, where there is one; and readers.
    """
    docs, readers = {doc: code for code, doc in enumerate(table.docs)}, table.readers
    cast = table.exact_votes().select(*EXACT, "votes").rows()
    votes = {(doc, a, b, table.labels[label]): n for doc, a, b, label, n in cast}

    def describe(doc: int, span: Span | None, in_context: bool) -> tuple[str | int | None, ...]:
        if span is None:
            return (None,) * len(_SIDE)
        shown = _quote(table, doc, span.start, span.end, in_context=in_context)
        return shown, *span[:3], votes.get((doc, *span[:3]), 0)

    rows = []
    for name, true in truth.items():
        for kind, ours, theirs in _differences(match_spans(found.get(name, ()), true)):
            both = describe(docs[name], ours, True) + describe(docs[name], theirs, ours is None)
            rows.append((name, kind, *both, int(readers[docs[name]])))
    sides = {who + part: kind for who in ("crowd", "true") for part, kind in _SIDE.items()}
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
