"""Precision, recall and F for spans as in Good et al., and for their concepts and relations."""

from collections.abc import Iterable
from typing import Literal, NamedTuple, get_args

from crowdtally import notices
from crowdtally.data.documents import Span
from crowdtally.errors import InputError
from crowdtally.files import source_of
from crowdtally.formats.corpus import Documents
from crowdtally.formats.options import DETECT, TableOptions
from crowdtally.spans.document_sets import (
    Compared,
    concept_sets,
    labels_of,
    outcomes,
    pooled,
    relation_sets,
)
from crowdtally.spans.inputs import (
    Spans,
    SpansByDoc,
    as_corpus,
    as_trusted,
    check_texts,
    single_readings,
)
from crowdtally.spans.rates import Counts, SpanScores, score_outcomes

Scored = Literal["mentions", "concepts", "relations"]
Matching = Literal["strict", "overlap"]
_Key = tuple[int, int, str]


class MatchedSpans(NamedTuple):
    """One document's found spans that are right and wrong, and its true spans that were missed."""

    right: tuple[Span, ...]
    wrong: tuple[Span, ...]
    missed: tuple[Span, ...]

    @property
    def counts(self) -> Counts:
        return Counts(len(self.right), len(self.wrong), len(self.missed))


def match_spans(
    found: Iterable[Span],
    truth: Iterable[Span],
    *,
    matching: Matching = "strict",
    ignore_labels: bool = False,
) -> MatchedSpans:
    """Pair one document's spans with its true ones, one to one. Repeated spans count once."""
    ours, theirs = (
        {(s.end, s.start, "" if ignore_labels else s.label): s for s in spans}
        for spans in (found, truth)
    )
    right: list[Span] = []
    wrong: list[Span] = []
    theirs = dict(sorted(theirs.items()))
    for key, span in sorted(ours.items()):
        partner = key if matching == "strict" else _first_overlapping(key, theirs)
        (right if theirs.pop(partner, None) else wrong).append(span)
    return MatchedSpans(*(tuple(sorted(spans)) for spans in (right, wrong, theirs.values())))


def _first_overlapping(key: _Key, others: Iterable[_Key]) -> _Key:
    """The first that overlaps, or else `key`. In order of their ends, this pairs the most spans."""
    end, start, label = key
    fitting = (other for other in others if other[1] < end and start < other[0])
    return next((other for other in fitting if other[2] == label), key)


def count_spans(found: SpansByDoc, truth: SpansByDoc) -> Counts:
    """Add up the strict matches over the documents that `truth` names."""
    return total(match_spans(found.get(doc, ()), true).counts for doc, true in truth.items())


def total(counts: Iterable[Counts]) -> Counts:
    """Add counts together."""
    return Counts(*map(sum, zip(Counts(0, 0, 0), *counts, strict=True)))


def score_spans(
    found: SpansByDoc,
    truth: SpansByDoc,
    *,
    matching: Matching = "strict",
    ignore_labels: bool = False,
    seed: int = 0,
) -> SpanScores:
    """Score the documents that `truth` names, with intervals from resampling whole documents."""
    matches = [
        match_spans(found.get(doc, ()), truth[doc], matching=matching, ignore_labels=ignore_labels)
        for doc in sorted(truth)
    ]
    scores = score_outcomes([[[s.label for s in spans] for spans in own] for own in matches], seed)
    return scores._replace(by_label={}) if ignore_labels else scores


def score_corpus(
    found: Spans,
    truth: Spans,
    *,
    of: Scored = "mentions",
    documents: Documents | None = None,
    matching: Matching = "strict",
    ignore_labels: bool = False,
    ignore_order: bool = False,
    seed: int = 0,
    options: TableOptions = DETECT,
) -> SpanScores:
    """Score spans on the documents that the truth names, with 95% bootstrap intervals.

    Args:
        found: The spans to score: a file in any span format, a data frame or a corpus.
        truth: The true spans.
        of: What to score: the `mentions`, or each document's set of `concepts` or `relations`.
        documents: The text, to check offsets against.
        matching: Whether a match needs the same ends, or any overlap.
        ignore_labels: Match spans or relations whatever their labels.
        ignore_order: For relations: match a pair in either order.
        seed: Seeds the bootstrap.
        options: How to read `found`, if it is a table.
    """
    _check_settings(of, matching, ignore_order)
    our_source, true_source = source_of(found, "found"), source_of(truth, "truth")
    our_corpus = as_corpus(found, documents, options)
    true_corpus = as_trusted(truth, documents, options)
    ours = single_readings(our_corpus, our_source)
    true = single_readings(true_corpus, true_source)
    if of == "relations" and not true and true_corpus.relations:  # A truth with no mentions.
        named = true_corpus.documents or {relation.doc for relation in true_corpus.relations}
        true = dict.fromkeys(named, ())
    if not true:
        problem = "There are documents here, but no spans."
        raise InputError(problem, "Give the true spans.", source=true_source)
    by_offsets = any(isinstance(relation.first, Span) for relation in true_corpus.relations)
    if of == "mentions" or (of == "relations" and by_offsets):
        check_texts(true, true_corpus, our_corpus, true_source)
    known = ours.keys() | our_corpus.documents.keys()
    if known and known.isdisjoint(true):
        problem = f"None of the truth's documents, such as {min(true)!r}, is here."
        raise InputError(problem, "Check that both files use the same ids.", source=our_source)
    if (our_corpus.documents or of != "mentions") and (absent := true.keys() - known):
        message = f"Documents of the truth that are not here, and count as missed: {len(absent):,}."
        notices.warn(message, our_source)
    sides = Compared(our_corpus, our_source), Compared(true_corpus, true_source)
    docs = sorted({*true, *(relation.doc for relation in true_corpus.relations)})
    if of == "concepts":
        return _score_concepts(*sides, docs, ignore_labels, seed)
    if of == "relations":
        sets = relation_sets(*sides, ignore_labels=ignore_labels, ignore_order=ignore_order)
        scores = score_outcomes(outcomes(*sets, docs), seed)
        return scores._replace(by_label={}) if ignore_labels else scores
    labels = [{span.label for spans in side.values() for span in spans} for side in (ours, true)]
    if all(labels) and labels[0].isdisjoint(labels[1]) and not ignore_labels:
        notices.warn("The two files share no label, so nothing matches. Try --ignore-labels.")
    return score_spans(ours, true, matching=matching, ignore_labels=ignore_labels, seed=seed)


def _check_settings(of: str, matching: Matching, ignore_order: bool) -> None:
    if of not in get_args(Scored):
        raise InputError(f"Cannot score {of!r}.", "Choose mentions, concepts or relations.")
    if matching != "strict" and of != "mentions":
        raise InputError(f"--overlap is for mentions, and not for {of}.", "Leave it out.")
    if ignore_order and of != "relations":
        raise InputError("--ignore-order is for relations.", "Add --of relations, or leave it out.")


def _score_concepts(
    found: Compared, truth: Compared, docs: list[str], ignore_labels: bool, seed: int
) -> SpanScores:
    """Score each label's ids, and overall each document's ids once, whatever their labels."""
    ours, true = concept_sets(found, truth)
    overall = score_outcomes(outcomes(pooled(ours), pooled(true), docs), seed)
    if ignore_labels:
        return overall._replace(by_label={})
    if labels_of(ours).isdisjoint(labels_of(true)):
        notices.warn("The two files share no label, so ids match only under All.")
    return overall._replace(by_label=score_outcomes(outcomes(ours, true, docs), seed).by_label)
