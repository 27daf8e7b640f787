"""Documents as data for the viewer's script, from a merge or from a plain corpus."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from crowdtally.data.concepts import whole_key
from crowdtally.data.documents import Corpus, Relation, Span
from crowdtally.errors import InputError
from crowdtally.maths.arrays import Bools
from crowdtally.reports import page
from crowdtally.spans.concepts import commonest, given_concepts
from crowdtally.spans.inputs import single_readings
from crowdtally.spans.linking import has_concepts, relations_by_doc
from crowdtally.spans.policy import doubt

if TYPE_CHECKING:
    from crowdtally.spans.result import SpanResult

_VIEWER_CHARACTERS = 10_000_000
_PRINTED_CHARACTERS = 1_000_000


def render_corpus_page(corpus: Corpus, note: str = "") -> str:
    """Return one page of HTML that shows a corpus with at most one reading of each document.

    Args:
        corpus: Documents, with their spans, concept ids and relations.
        note: Plain text that says what the probabilities rest on.
    """
    spans, relations = single_readings(corpus, "corpus"), relations_by_doc(corpus.relations)
    if not corpus.documents:
        raise InputError("These spans came without their text.", "Give it with --documents.")
    n_shown, n_printed = _fitting([len(each.text) for each in corpus.documents.values()])
    documents = []
    for doc, text, _ in [*corpus.documents.values()][:n_shown]:
        own = spans.get(doc, ())
        listed = {"spans": _spans(own), "relations": _relations(relations.get(doc, ()), own, text)}
        documents.append({"id": doc, "text": text, "readers": [], "marks": [], **listed})
    marked = [span for own in spans.values() for span in own]
    viewer = {
        "labels": sorted({span.label for span in marked}),
        "trusted": None,
        "concepts": has_concepts(corpus),
        "relations": bool(relations),
        "printed": n_printed,
        "documents": documents,
    }
    return page.render(
        "spans/report/corpus.html", viewer=viewer, corpus=corpus, n_spans=len(marked), note=note
    )


def merge_viewer(result: "SpanResult", by_gold: Bools) -> dict[str, Any] | None:
    """The documents of a merge, the most doubtful first, as many as fit."""
    table, evaluation, corpus = result.table, result.evaluation, result.opinion_corpus
    if not (texts := table.text.texts):
        return None
    errors = doubt(table, result.opinion)
    order = np.argsort(-errors / np.sqrt(np.maximum(table.text.lengths, 1)), kind="stable").tolist()
    n_shown, n_printed = _fitting([len(texts[doc]) for doc in order])
    relations, true_relations = (relations_by_doc(c.relations) for c in (corpus, result.trusted))
    documents: dict[int, dict[str, Any]] = {}
    for doc in order[:n_shown]:
        name, _, spans = corpus.readings[doc]
        documents[doc] = own = {"id": name, "text": texts[doc], "readers": [], "marks": []}
        true = evaluation.spans.get(name) if evaluation else None
        named = [*spans, *(true or ())]
        own["spans"] = _spans(spans)
        own["relations"] = _relations(relations.get(name, ()), named, texts[doc])
        if by_gold[doc]:
            own["gold"] = True
        if true is not None:
            own["trusted"] = _spans(true)
            if true_relations:
                own["trustedRelations"] = _relations(true_relations.get(name, ()), true, texts[doc])
    _add_readers(result, documents)
    return {
        "labels": table.labels,
        "workers": table.workers,
        "trusted": evaluation and evaluation.against,
        "held_out": bool(evaluation and evaluation.cross_validated),
        "concepts": has_concepts(corpus) or has_concepts(result.trusted),
        "relations": bool(relations or true_relations),
        "gold_relations": bool(result.linked and result.linked.gold_relations),
        "printed": n_printed,
        "documents": list(documents.values()),
    }


def _fitting(sizes: Sequence[int]) -> tuple[int, int]:
    """How many documents of these sizes are shown, and how many are printed."""
    before = np.cumsum(sizes) - sizes
    return int(np.sum(before < _VIEWER_CHARACTERS)), int(np.sum(before < _PRINTED_CHARACTERS))


def _add_readers(result: "SpanResult", documents: dict[int, dict[str, Any]]) -> None:
    """List who read each document, and their marks as start, end, label, worker and any concept."""
    table = result.table
    for doc, worker in zip(table.reading_doc.tolist(), table.reading_worker.tolist(), strict=True):
        if doc in documents:
            documents[doc]["readers"].append(worker)
    readings = result.linker.crowd.readings if result.linker else ()
    concepts = {reading[:2]: given_concepts(reading.spans) for reading in readings}
    marks = table.mark_frame().filter(pl.col("doc").is_in([*documents]))
    for doc, *mark in marks.select("doc", "start", "end", "label", "worker").rows():
        if concepts:
            start, end, label, worker = mark
            given = concepts[table.docs[doc], table.workers[worker]]
            mark.append(given.get((start, end, table.labels[label]), ""))
        documents[doc]["marks"].append(mark)


def _spans(spans: Iterable[Span]) -> list[tuple[object, ...]]:
    """Each span's start, end, label and probability, and with a concept that and its keys."""
    return [
        (*span[:3], _rounded(span.probability))
        + ((span.concept, whole_key(span.concept)) if span.concept else ())
        for span in spans
    ]


def _relations(relations: Sequence[Relation], spans: Sequence[Span], text: str) -> list[object]:
    """The likeliest first. A concept is named as its mentions in the document most often are."""
    if not relations:
        return []
    names: dict[tuple[str, ...], list[str]] = {}
    in_composites: dict[tuple[str, ...], list[str]] = {}
    for span in spans:
        if keys := whole_key(span.concept):
            names.setdefault(keys, []).append(text[span.start : span.end])
            for key in keys:
                in_composites.setdefault((key,), []).append(text[span.start : span.end])
    name = {keys: commonest(own) for keys, own in (in_composites | names).items()}

    def side(given: Span | str) -> dict[str, object]:
        if isinstance(given, Span):
            return {"name": text[given.start : given.end], "id": given.concept, "at": given[:2]}
        return {"name": name.get(whole_key(given), ""), "id": given, "keys": whole_key(given)}

    return [
        (side(each.first), each.label, side(each.second), _rounded(each.probability))
        for each in sorted(relations, key=lambda each: -(each.probability or 0))
    ]


def _rounded(probability: float | None) -> float | None:
    return None if probability is None else round(probability, 2)
