"""What `check` looks for in a corpus, beyond what reading it does."""

from crowdtally import notices
from crowdtally.data.concepts import mentioned_concepts, whole_key
from crowdtally.data.documents import Corpus
from crowdtally.formats.corpora.placing import cuts_word


def count_concepts(corpus: Corpus) -> dict[str, int]:
    """Count concept ids and relations, where there are any."""
    mentioned = mentioned_concepts(corpus)
    linked = sum(bool(whole_key(span.concept)) for own in corpus.readings for span in own.spans)
    unmentioned = [
        (relation.doc, side)
        for relation in corpus.relations
        for side in (relation.first, relation.second)
        if isinstance(side, str)
        and not mentioned.get(relation.doc, set()).issuperset(whole_key(side))
    ]
    if unmentioned and linked:
        doc, concept = unmentioned[0]
        notices.warn(
            f"Related concepts that no mention in their document has: {len(set(unmentioned)):,}, "
            f"such as {concept[:40]} in document {doc}."
        )
    counts = {
        "spans_with_concepts": linked,
        "concepts": len(set().union(*mentioned.values())),
        "relations": len(corpus.relations),
    }
    return {name: count for name, count in counts.items() if count}


def check_edges(corpus: Corpus) -> None:
    """Even where quotations show the offsets to be right, these may be how somebody marked."""
    marks = [
        (corpus.documents[r.doc].text, s.start, s.end) for r in corpus.readings for s in r.spans
    ]
    if padded := sum(
        text[start].isspace() or text[end - 1].isspace() for text, start, end in marks
    ):
        notices.warn(f"Spans with white space at an edge: {padded:,}.")
    if 2 * (cutting := sum(cuts_word(*mark) for mark in marks)) > len(marks):
        notices.warn(f"Spans that cut words: {cutting:,} of {len(marks):,}.")
