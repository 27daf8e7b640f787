"""Merging a crowd's spans: read, fit, and hand back a result that can be reported and saved."""

import math
from typing import Literal

from crowdtally import notices
from crowdtally.adaptive.policy import Policy
from crowdtally.data.documents import Corpus
from crowdtally.errors import InputError
from crowdtally.files import StrPath, is_path, paths_among
from crowdtally.formats.corpus import Documents
from crowdtally.formats.options import DETECT, TableOptions
from crowdtally.spans.inputs import (
    Groups,
    Spans,
    SpansByDoc,
    read_crowd_and_gold,
    read_members,
    read_trusted_whole,
)
from crowdtally.spans.linking import Linker, is_linked
from crowdtally.spans.models import SequenceModel, SpanModel, SpanVote
from crowdtally.spans.models.base import spans_by_doc
from crowdtally.spans.result import SpanResult
from crowdtally.spans.table import SpanTable
from crowdtally.tagger.model import Tagger

__all__ = ["SpanResult", "aggregate_spans"]


def aggregate_spans(
    annotations: Spans,
    documents: Documents | None = None,
    *,
    gold: Spans | None = None,
    groups: Groups | None = None,
    truth: Spans | None = None,
    suggestions: Spans | None = None,
    model: Literal["auto", "vote"] = "auto",
    k: int | None = None,
    beta: float = 1.0,
    tagger: bool | StrPath | Tagger = False,
    encoder: StrPath | None = None,
    ignore_order: bool = False,
    price: float = Policy.price,
    seed: int = 0,
    options: TableOptions = DETECT,
) -> SpanResult:
    """Merge several workers' spans into one corpus. Nothing is drawn or written until `save`.

    Args:
        annotations: Who marked what: a file in any span format, a data frame or a corpus.
        documents: The text, where `annotations` has only offsets.
        gold: Trusted spans for some documents. The default model keeps them and learns from them.
            With neither this nor `truth`, it is what a tool's export marks as right.
        groups: Each worker's group.
        truth: Trusted spans that only score the result. Without it, the gold does.
        suggestions: A program's spans that readers started from. A campaign's shown.csv, which
            says who did, is found unaided beside `annotations`.
        model: `auto` for the sequence model, or `vote`.
        k: The votes that a span or a relation needs, for `vote`.
        beta: For `auto`: above 1 favours recall, and below 1 precision.
        tagger: For `auto`: hear a tagger as one more reader. `True` trains it on a first result,
            which is much slower, and a little better. Or give one that is trained, or its file.
        encoder: Train that tagger with this transformer, as `train_tagger` does.
        ignore_order: Take a pair that readers related in either order as one relation.
        price: What one reading costs, for the report's cost curve.
        seed: The same input and seed give the same result.
        options: How to read `annotations`, if it is a table.
    """
    reader = _reader(tagger, encoder, seed)
    estimator = _estimator(model, k, beta, reader, seed)
    if not 0 <= price < math.inf:
        raise InputError(f"A reading cannot cost {price}.", "Give a price of 0 or more.")
    with notices.collecting() as warnings:
        crowd, marked = read_crowd_and_gold(annotations, documents, options, suggestions)
        if not crowd.documents and reader:
            raise InputError("The tagger needs the text.", "Give it with --documents.")
        if not crowd.documents and model == "auto":
            notices.warn("Without the text, the model is less accurate. Give it with --documents.")
        trusted = marked if gold is None and truth is None else gold
        known, gold_corpus = _trusted(trusted, "gold", crowd, options)
        aside, true_corpus = _trusted(truth, "truth", crowd, options)
        members = read_members(groups, crowd, options)
        table = SpanTable.from_corpus(crowd, known, dict(members["worker", "group"].rows()))
        if table.readers.max() == 1:
            notices.warn("No document has two readers, so workers cannot be checked by each other.")
        estimator.fit(table)
        texts = {doc: crowd.documents[doc] for doc in table.docs if crowd.documents}
        kept_gold, linker, linked = gold_corpus if estimator.uses_gold else Corpus(), None, None
        if is_linked(crowd) or is_linked(kept_gold):
            linker = Linker(crowd, k, ignore_order)
            merged = Corpus.annotated(texts, spans_by_doc(table, estimator.consensus_))
            linked = linker.link(merged, kept_gold)
    return SpanResult(
        table=table,
        model=estimator,
        documents=texts,
        gold=known,
        truth=aside,
        price=price,
        seed=seed,
        warnings=warnings,
        inputs=paths_among(annotations, documents, gold, groups, truth, tagger, suggestions),
        original=annotations,
        trusted=true_corpus if aside else gold_corpus,
        linker=linker,
        linked=linked,
        members=members,
    )


def _trusted(
    given: Spans | None, name: str, crowd: Corpus, options: TableOptions
) -> tuple[SpansByDoc, Corpus]:
    return ({}, Corpus()) if given is None else read_trusted_whole(given, name, crowd, options)


def _reader(tagger: bool | StrPath | Tagger, encoder: StrPath | None, seed: int) -> bool | Tagger:
    if encoder is None:
        return Tagger.load(tagger) if is_path(tagger) else tagger
    if not isinstance(tagger, bool):
        raise InputError("A tagger that is trained has no use for --encoder.", "Leave one out.")
    return Tagger(encoder=encoder, seed=seed)


def _estimator(
    model: str, k: int | None, beta: float, tagger: bool | Tagger, seed: int
) -> SpanModel:
    if model == "vote":
        if tagger:
            raise InputError("A tagger is for the default model.", "Leave out --model vote.")
        if beta != 1:
            raise InputError("--beta is for the default model.", "For a vote, use --k.")
        return SpanVote(k)
    if model != "auto":
        raise InputError(f"There is no span model named {model!r}.", "Choose auto or vote.")
    if k is not None:
        raise InputError("The default model needs no K.", "Add --model vote, or leave out --k.")
    return SequenceModel(beta=beta, seed=seed, tagger=tagger)
