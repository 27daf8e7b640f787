"""Merging a crowd's spans: read, fit, and hand back a result."""

import math
from typing import Literal

from crowdtally import notices
from crowdtally.errors import InputError
from crowdtally.files import paths_among
from crowdtally.formats.corpus import Documents
from crowdtally.formats.options import DETECT, TableOptions
from crowdtally.spans.inputs import Groups, Spans, read_crowd, read_memberships, read_trusted
from crowdtally.spans.models import SequenceModel, SpanModel, SpanVote
from crowdtally.spans.result import SpanResult
from crowdtally.spans.table import MarkTable
from crowdtally.spans.tagger_reader import tagger_opinion

ModelName = Literal["auto", "vote"]


def aggregate_spans(
    annotations: Spans,
    documents: Documents | None = None,
    *,
    gold: Spans | None = None,
    groups: Groups | None = None,
    truth: Spans | None = None,
    model: ModelName = "auto",
    k: int | None = None,
    beta: float = 1.0,
    tagger: bool = False,
    price: float = 0.06,
    seed: int = 0,
    options: TableOptions = DETECT,
) -> SpanResult:
    """Merge several workers' spans into one corpus. Nothing is drawn or written until `save`.

    Args:
        annotations: Who marked what: a file in any span format, a data frame or a corpus.
        documents: The text, where `annotations` has only offsets.
        gold: Trusted spans for some documents. The default model keeps them and learns from them.
        groups: Each worker's group.
        truth: Trusted spans that only score the result. Without it, the gold does.
        model: `auto` for the sequence model, or `vote`.
        k: The votes that a span needs, for `vote`.
        beta: For `auto`: above 1 leans toward recall, and below 1 toward precision.
        tagger: For `auto`: hear a tagger as one more reader. Much slower, and a little better.
        price: What one reading costs, for the report's cost curve.
        seed: The same input and seed give the same result.
        options: How to read `annotations`, if it is a table.
    """
    estimator = _estimator(model, k, beta, tagger, seed)
    if not 0 <= price < math.inf:
        raise InputError(f"A reading cannot cost {price}.", "Give a price of 0 or more.")
    with notices.collecting() as warnings:
        crowd = read_crowd(annotations, documents, options)
        if not crowd.documents and tagger:
            raise InputError("The tagger needs the text.", "Give it with --documents.")
        if not crowd.documents and model == "auto":
            notices.warn("Without the text, the model is less accurate. Give it with --documents.")
        known = None if gold is None else read_trusted(gold, "gold", crowd)
        aside = None if truth is None else read_trusted(truth, "truth", crowd)
        table = MarkTable.from_corpus(crowd, known, read_memberships(groups, crowd, options))
        if table.readers.max() == 1:
            notices.warn("No document has two readers, so workers cannot be checked by each other.")
        estimator.fit(table)
    return SpanResult(
        table=table,
        model=estimator,
        documents={doc: crowd.documents[doc] for doc in table.docs if crowd.documents},
        gold=known or {},
        truth=aside or {},
        price=price,
        seed=seed,
        warnings=warnings,
        inputs=paths_among(annotations, documents, gold, groups, truth),
        original=annotations,
    )


def _estimator(model: str, k: int | None, beta: float, tagger: bool, seed: int) -> SpanModel:
    if model == "vote":
        if tagger:
            raise InputError("--tagger is for the default model.", "Leave out --model vote.")
        if beta != 1:
            raise InputError("--beta is for the default model.", "A vote leans through --k.")
        return SpanVote(k)
    if model != "auto":
        raise InputError(f"There is no span model named {model!r}.", "Choose auto or vote.")
    if k is not None:
        raise InputError("The default model needs no K.", "Add --model vote, or leave out --k.")
    return SequenceModel(beta=beta, seed=seed, reviewer=tagger_opinion if tagger else None)
