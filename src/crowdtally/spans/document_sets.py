"""Each document's set of concepts or of relations, as BioCreative V's CDR task scores them."""

from collections.abc import Iterable, Mapping, Set
from typing import NamedTuple

from crowdtally import notices
from crowdtally.data.classes import class_key
from crowdtally.data.concepts import concept_ids, concept_key, concept_pairs
from crowdtally.data.documents import Corpus, Relation, Span
from crowdtally.errors import InputError
from crowdtally.files import StrPath

_End = tuple[str, int, int]
"""A concept's key with no offsets, or a mention's offsets with no key."""

Member = tuple[str, tuple[_End, ...]]
"""A label, with one concept or the two ends of a relation."""

Sets = Mapping[str, Set[Member]]


class Compared(NamedTuple):
    """One of the two corpora that are compared, and what to call it in a message."""

    corpus: Corpus
    source: StrPath


def concept_sets(found: Compared, truth: Compared) -> tuple[Sets, Sets]:
    """The ids of each document's mentions, under the mentions' labels."""
    ours, true = _concepts(found), _concepts(truth)
    _warn_of_other_ids(ours, true)
    return _spelled_as(true, ours), true


def relation_sets(
    found: Compared, truth: Compared, *, ignore_labels: bool, ignore_order: bool
) -> tuple[Sets, Sets]:
    """Each document's relations, as pairs of concepts where both sides have ids to compare."""
    for corpus, source in (truth, found):
        if not corpus.relations:
            remedy = "Give a corpus with relations, or a table of spans with its relations.csv."
            raise InputError("There are no relations here.", remedy, source=source)
    by_offsets = False
    for one, other in ((found, truth), (truth, found)):
        if not any(map(_has_ids, one.corpus.relations)):
            if not all(map(_joins_mentions, other.corpus.relations)):
                raise InputError(
                    "These relations have no concept ids, and the other file's join concepts.",
                    "Link the mentions to concepts first, with `crowdtally ask concepts`.",
                    source=one.source,
                )
            by_offsets = True
    ours, true = (_relations(side, by_offsets, ignore_order) for side in (found, truth))
    _warn_of_other_ids(ours, true)
    ours = _spelled_as(true, ours)
    if ignore_labels:
        ours, true = pooled(ours), pooled(true)
    elif ours and true and labels_of(ours).isdisjoint(labels_of(true)):
        here, there = (", ".join(sorted(labels_of(side))[:5]) for side in (ours, true))
        problem = f"The relations here ({here}) have none of the truth's labels ({there})."
        remedy = "Rename them, or add --ignore-labels to compare only the pairs."
        raise InputError(problem, remedy, source=found.source)
    _warn_of_reversals(ours, true)
    return ours, true


def outcomes(found: Sets, truth: Sets, docs: Iterable[str]) -> list[list[list[str]]]:
    """The labels of what is right, wrong and missed in each of these documents."""
    pairs = ((found.get(doc, frozenset()), truth.get(doc, frozenset())) for doc in docs)
    parts = ((ours & true, ours - true, true - ours) for ours, true in pairs)
    return [[[label for label, _ in members] for members in own] for own in parts]


def pooled(sets: Sets) -> Sets:
    """Drop the labels, so that what a document has under several counts once."""
    return {doc: {("", ends) for _, ends in members} for doc, members in sets.items()}


def labels_of(sets: Sets) -> set[str]:
    """The labels that are in use."""
    return {label for members in sets.values() for label, _ in members}


def _concepts(side: Compared) -> Sets:
    sets: dict[str, set[Member]] = {}
    for doc, _, spans in side.corpus.readings:
        for label, concept in {(span.label, span.concept) for span in spans}:
            for each in concept_ids(concept):
                sets.setdefault(doc, set()).add((label, ((concept_key(each), 0, 0),)))
    if not sets:
        remedy = "Give a corpus whose mentions have them, or leave out --of to score the mentions."
        raise InputError("There are no concept ids here.", remedy, source=side.source)
    return sets


def _has_ids(relation: Relation) -> bool:
    return any(concept_pairs(relation))


def _joins_mentions(relation: Relation) -> bool:
    return isinstance(relation.first, Span) and isinstance(relation.second, Span)


def _relations(side: Compared, by_offsets: bool, ignore_order: bool) -> Sets:
    sets: dict[str, set[Member]] = {}
    unlinked = 0
    for relation in side.corpus.relations:
        pairs = [((a, 0, 0), (b, 0, 0)) for a, b in concept_pairs(relation)]
        first, second = relation.first, relation.second
        if (by_offsets or not pairs) and isinstance(first, Span) and isinstance(second, Span):
            pairs = [(("", first.start, first.end), ("", second.start, second.end))]
            unlinked += not by_offsets
        for pair in pairs:
            ends = tuple(sorted(pair)) if ignore_order else pair
            sets.setdefault(relation.doc, set()).add((relation.label, ends))
    if unlinked:
        message = f"Relations that lack an id, and can match only by their offsets: {unlinked:,}."
        notices.warn(message, side.source)
    return sets


def _spelled_as(truth: Sets, found: Sets) -> Sets:
    """Give labels the truth's spelling, where they differ only in case or spacing."""
    true = labels_of(truth)
    usual = {class_key(label): label for label in sorted(true)}
    spelled = {label: usual.get(class_key(label), label) for label in labels_of(found) - true}
    return {
        doc: {(spelled.get(label, label), ends) for label, ends in members}
        for doc, members in found.items()
    }


def _warn_of_other_ids(found: Sets, truth: Sets) -> None:
    ours, true = (
        {key for members in side.values() for _, ends in members for key, _, _ in ends if key}
        for side in (found, truth)
    )
    if ours and true and ours.isdisjoint(true):
        notices.warn(
            f"The two files share no concept id: one has such as {min(ours)!r}, and the truth "
            f"{min(true)!r}. Check that they use the same vocabulary."
        )


def _warn_of_reversals(found: Sets, truth: Sets) -> None:
    count = 0
    for doc in found.keys() & truth.keys():
        missed = truth[doc] - found[doc]
        count += sum((label, ends[::-1]) in missed for label, ends in found[doc] - truth[doc])
    if count:
        notices.warn(
            f"Relations that are wrong only in the order of their pair: {count:,}. "
            "If the order means nothing, add --ignore-order."
        )
