"""How far readers of the same documents agree: pairwise F, and alpha over tokens."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from scipy import sparse

from crowdtally import notices
from crowdtally.agreement.bootstrap import CONFIDENCE, Bootstrap
from crowdtally.agreement.cohen import Compared, WorkerPairs
from crowdtally.maths.agreement import Disagreement, marking_terms
from crowdtally.maths.arrays import Floats, Ints
from crowdtally.spans.table import EXACT, SpanTable


class Agreement(NamedTuple):
    """Agreement between readers of the same documents.

    Attributes:
        pairwise_f: The strict F of one reader against another, over all such pairs, or None.
        by_label, by_worker: The pairwise F of each label and each worker, or NaN.
    """

    pairwise_f: float | None
    by_label: Floats
    by_worker: Floats


@np.errstate(invalid="ignore")
def agreement(table: SpanTable) -> Agreement:
    """Measure agreement, in time that grows with the marks and not with the pairs of readers."""
    owner = table.marks.owner
    label = table.marks.label
    n_labels = len(table.labels)
    others = table.readers[table.reading_doc] - 1
    agreeing = _agreeing(table)
    own = np.bincount(owner, minlength=len(others))
    compared = own * others + np.bincount(table.reading_doc, own)[table.reading_doc] - own
    return Agreement(
        float(agreeing.sum() / others[owner].sum()) if others[owner].any() else None,
        np.bincount(label, agreeing, n_labels) / np.bincount(label, others[owner], n_labels),
        2 * table.by_worker(agreeing, owner) / table.by_worker(compared),
    )


def span_agreement_summary(table: SpanTable, seed: int) -> dict[str, Any]:
    """Both figures with intervals over documents: overall, by label and within each group.

    Readings that started from suggestions agree through the program, and are left out.
    """
    is_aided = table.suggested.shown.any()
    table, bootstrap = table.unaided(), Bootstrap(len(table.docs), seed)
    overall = _figures(table, bootstrap)
    if is_aided and not overall["items"]:
        overall["undefined"] = "no document has two unaided readers"
    labels = {
        name: replace(table, marks=table.marks.take(table.marks.label == label))
        for label, name in enumerate(table.labels if len(table.labels) > 1 else ())
    }
    group_of = table.worker_group[table.reading_worker]
    return {
        "level": "nominal",
        "confidence": CONFIDENCE,
        **overall,
        "token_alpha": overall["alpha"],
        "span_labels": [
            {"label": name, **_figures(own, bootstrap)} for name, own in labels.items()
        ],
        "groups": [
            {"group": name, **_figures(table.with_readings(group_of == group), bootstrap)}
            for group, name in enumerate(table.groups)
            if name
        ],
    }


def reader_pairs(table: SpanTable) -> WorkerPairs:
    """The strict `f` between each two workers, over the documents that they `shared` unaided."""
    if aided := int(table.suggested.shown.sum()):
        notices.warn(f"Readings left out because they started from suggestions: {aided:,}.")
    table = table.unaided()
    compared = Compared.among(
        pl.DataFrame({"unit": table.reading_doc, "worker": table.reading_worker}).with_row_index()
    )
    kept = np.zeros(len(table.reading_doc), dtype=bool)
    kept[compared.rows["index"].to_numpy()] = True
    table = table.with_readings(kept)
    marks = table.mark_frame().with_columns(span=pl.struct(EXACT).rank("dense") - 1)

    def by_worker(worker: Ints, column: Ints, width: int) -> sparse.csr_array:
        shape = len(table.workers), width
        return sparse.csr_array((np.ones(len(worker)), (worker, column)), shape=shape)

    worker, doc, span = (marks[name].to_numpy() for name in ("worker", "doc", "span"))
    read = by_worker(table.reading_worker, table.reading_doc, len(table.docs))
    marked = by_worker(worker, span, marks.height)
    shared = sparse.triu(read @ read.T, 1, "coo")
    enough = shared.data >= compared.fewest
    first, second = shared.row[enough], shared.col[enough]
    f = np.zeros(0)
    if enough.any():
        made = by_worker(worker, doc, len(table.docs)) @ read.T
        with np.errstate(invalid="ignore"):
            f = 2 * (marked @ marked.T)[first, second] / (made + made.T)[first, second]
    columns = {"first": first, "second": second, "shared": shared.data[enough].astype(int), "f": f}
    return WorkerPairs.named(pl.DataFrame(columns), pl.Series(table.workers), compared)


def _agreeing(table: SpanTable) -> Ints:
    """(marks,): how many other readers made the same mark."""
    return table.mark_frame().select(pl.len().over(EXACT) - 1).to_series().to_numpy()


def _figures(table: SpanTable, bootstrap: Bootstrap) -> dict[str, Any]:
    readers, doc = table.readers, table.reading_doc[table.marks.owner]
    paired = readers > 1

    def by_doc(values: Ints | Floats, doc: Ints) -> Floats:
        return np.bincount(doc, values, len(readers))[paired].astype(float)

    compared = by_doc(readers[doc] - 1, doc)
    f = bootstrap.estimate(Disagreement(compared - by_doc(_agreeing(table), doc), compared))
    token, marks = np.unique(table.marked_tokens()[1], return_counts=True)
    sums = (by_doc(marks**power, table.text.doc[token]) for power in (1, 2))
    terms = marking_terms(readers[paired], table.text.lengths[paired], *sums)
    alpha, low, high = bootstrap.estimate(terms) if table.text.texts else (None, None, None)
    if not paired.any():
        reason = "no document has two readers"
    elif not table.text.texts:
        reason = "it counts tokens, so it needs the documents' text"
    else:
        reason = "no token is marked, or every one is"
    return {
        "alpha": alpha,
        "low": low,
        "high": high,
        "undefined": reason if alpha is None else None,
        "pairwise_f": f.value,
        "f_low": f.low and max(f.low, 0.0),
        "f_high": f.high,
        "items": int(paired.sum()),
    }
