"""How far span workers agree with each other, and where they are most split."""

from typing import NamedTuple

import numpy as np
import polars as pl

from crowdtally.maths.agreement import krippendorff_alpha
from crowdtally.maths.chain import TokenSpans
from crowdtally.maths.decoding import choose_spans
from crowdtally.spans.table import EXACT, SpanTable

_CONTEXT = 32
_RIVALS = 3


class Agreement(NamedTuple):
    """Agreement between readers of the same documents. It is None where none has two.

    Attributes:
        pairwise_f: The strict F of one reader against another, over all such pairs.
        token_alpha: Krippendorff's alpha for whether each token is marked.
        by_label, by_worker: The pairwise F of each label and each worker that has one.
    """

    pairwise_f: float | None
    token_alpha: float | None
    by_label: dict[str, float]
    by_worker: dict[str, float]


def agreement(table: SpanTable) -> Agreement:
    """Measure agreement, in time that grows with the marks and not with the pairs of readers."""
    marks, others = table.mark_frame(), table.readers - 1
    marks = marks.with_columns(agreeing=pl.len().over(EXACT) - 1, others=others[table.mark_doc])
    agreeing, chances = marks["agreeing"].to_numpy(), marks["others"].to_numpy()
    label_totals = (
        np.bincount(table.marks.label, w, len(table.labels)) for w in (agreeing, chances)
    )

    own = np.bincount(table.marks.owner, minlength=len(table.reading_doc))
    everyone = np.bincount(table.mark_doc, minlength=len(table.docs))[table.reading_doc]
    compared = own * others[table.reading_doc] + everyone - own
    worker_totals = (
        np.bincount(marks["worker"].to_numpy(), 2 * agreeing, len(table.workers)),
        np.bincount(table.reading_worker, compared),
    )

    marked = np.bincount(table.marked_tokens()[1], minlength=table.text.n_tokens)
    votes = np.column_stack([marked, table.readers[table.text.doc] - marked])
    return Agreement(
        float(agreeing.sum() / chances.sum()) if chances.any() else None,
        krippendorff_alpha(votes) if table.text.texts else None,
        *(
            {name: float(a / n) for name, a, n in zip(names, *totals, strict=True) if n}
            for names, totals in ((table.labels, label_totals), (table.workers, worker_totals))
        ),
    )


def ambiguous_mentions(table: SpanTable, consensus: pl.DataFrame, limit: int = 500) -> pl.DataFrame:
    """List the places where both the readers and the model are most evenly split.

    Returns:
        One span for each place: doc, context, label, votes, readers, probability, chosen, and
        the rivals that other readers marked there.
    """
    marked = consensus.filter(pl.col("votes") > 0)
    votes, p = marked["votes"].to_numpy(), marked["probability"].to_numpy()
    readers = table.readers[marked["doc"].to_numpy()]
    split = p * (1 - p) * votes * (readers - votes) / (readers + 1) ** 2
    first, after, label = (marked[name].to_numpy() for name in ("first", "after", "label"))
    apart = np.flatnonzero(choose_spans(TokenSpans(first, after, label, split), 0.0))
    start, end, docs = (marked[name].to_numpy() for name in ("start", "end", "doc"))
    rows = []
    for i in apart[np.argsort(-split[apart], kind="stable")][:limit].tolist():
        doc, near = int(docs[i]), range(*np.searchsorted(docs, [docs[i], docs[i] + 1]))
        rivals = [j for j in near if j != i and start[j] < end[i] and start[i] < end[j]]
        described = [
            quote(table, doc, start[j], end[j])
            + (f" as {table.labels[label[j]]}" if label[j] != label[i] else "")
            + f" ({votes[j]})"
            for j in sorted(rivals, key=lambda j: -votes[j])[:_RIVALS]
        ]
        where = table.docs[doc], quote(table, doc, start[i], end[i], in_context=True)
        verdict = int(votes[i]), int(readers[i]), float(p[i]), marked["chosen"][i]
        rows.append((*where, table.labels[label[i]], *verdict, "; ".join(described)))
    names = ["doc", "context", "label", "votes", "readers", "probability", "chosen", "rivals"]
    return pl.DataFrame(rows, names, orient="row")


def quote(table: SpanTable, doc: int, start: int, end: int, *, in_context: bool = False) -> str:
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
