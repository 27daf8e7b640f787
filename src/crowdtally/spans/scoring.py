"""Scoring a corpus of spans against the truth."""

from crowdtally import notices
from crowdtally.errors import InputError
from crowdtally.files import source_of
from crowdtally.formats.corpus import Documents
from crowdtally.formats.options import DETECT, TableOptions
from crowdtally.spans.inputs import Spans, check_texts, load, one_each
from crowdtally.spans.scores import Matching, SpanScores, score_spans


def score_corpus(
    found: Spans,
    truth: Spans,
    *,
    documents: Documents | None = None,
    matching: Matching = "strict",
    ignore_labels: bool = False,
    seed: int = 0,
    options: TableOptions = DETECT,
) -> SpanScores:
    """Score spans on the documents that the truth names, with 95% bootstrap intervals.

    Args:
        found: The spans to score: a file in any span format, a data frame or a corpus.
        truth: The true spans.
        documents: The text, to check offsets against.
        matching: Whether a match needs the same ends, or any overlap.
        ignore_labels: Match spans whatever their labels.
        seed: Seeds the bootstrap.
        options: How to read `found`, if it is a table.
    """
    our_source, true_source = source_of(found, "found"), source_of(truth, "truth")
    our_corpus, true_corpus = load(found, documents, options), load(truth, documents)
    ours, true = one_each(our_corpus, our_source), one_each(true_corpus, true_source)
    if not true:
        problem = "There are documents here, but no spans."
        raise InputError(problem, "Give the true spans.", source=true_source)
    check_texts(true, true_corpus, our_corpus, true_source)
    known = ours.keys() | our_corpus.documents.keys()
    if known and known.isdisjoint(true):
        problem = f"None of the truth's documents, such as {min(true)!r}, is here."
        raise InputError(problem, "Check that both files use the same ids.", source=our_source)
    if our_corpus.documents and (absent := true.keys() - known):
        message = f"Documents of the truth that are not here, and count as missed: {len(absent):,}."
        notices.warn(message, our_source)
    labels = [{span.label for spans in side.values() for span in spans} for side in (ours, true)]
    if all(labels) and labels[0].isdisjoint(labels[1]) and not ignore_labels:
        notices.warn("The two files share no label, so nothing matches. Try --ignore-labels.")
    return score_spans(ours, true, matching=matching, ignore_labels=ignore_labels, seed=seed)
