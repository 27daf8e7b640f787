"""Giving each merged span the concept that its readers gave it, by a vote."""

from collections import Counter
from collections.abc import Iterable, Sequence

from crowdtally.data.concepts import concept_ids, concept_key, whole_key
from crowdtally.data.documents import Reading, Span
from crowdtally.data.overlaps import Overlaps

Place = tuple[int, int, str]
"""A span's start, end and label."""


class MergedMentions:
    """One document's merged spans, and which of them each reader's mark stands for."""

    def __init__(self, spans: Iterable[Span]) -> None:
        self._labels: dict[tuple[int, int], list[str]] = {}
        by_label: dict[str, list[Span]] = {}
        for span in sorted(spans, key=lambda span: span[:3]):
            self._labels.setdefault(span[:2], []).append(span.label)
            by_label.setdefault(span.label, []).append(span)
        self._by_label = {label: Overlaps(own) for label, own in by_label.items()}

    def place_of(self, mark: Span) -> Place | None:
        """The merged span with the mark's label that overlaps it best, if any does."""
        start, end, label = mark[:3]
        if label in self._labels.get((start, end), ()):
            return start, end, label
        if label not in self._by_label:
            return None
        near = (span[:3] for span in self._by_label[label].of(mark))
        return max(near, key=lambda place: _shared(place, mark), default=None)

    def relabelled(self, mark: Span) -> Place | None:
        """A merged span with the mark's very offsets, whatever its label."""
        labels = self._labels.get(mark[:2])
        return (mark.start, mark.end, labels[0]) if labels else None


def commonest(spellings: Iterable[str]) -> str:
    """The one that is given most, or of several such the first in sorted order."""
    counts = Counter(spellings)
    return min(counts, key=lambda spelling: (-counts[spelling], spelling), default="")


def given_concepts(spans: Iterable[Span]) -> dict[Place, str]:
    """The concept at each place in one reading. A span that is listed twice has both its ids."""
    given: dict[Place, list[str]] = {}
    for span in spans:
        if span.concept:
            given.setdefault(span[:3], []).append(span.concept)
    return {place: _composite(concepts) for place, concepts in given.items()}


def voted_concepts(
    mentions: MergedMentions, readings: Sequence[Reading], text: str
) -> dict[Place, str]:
    """The concept of each merged span of a document that some reader gave one.

    Readers of the same words decide, since “cancer” is not the concept of “breast cancer”. Those
    whose marks only overlap break a tie, or stand in when none of the others gave a concept.
    """
    same: dict[Place, list[str]] = {}
    overlapping: dict[Place, list[str]] = {}
    in_document: Counter[tuple[str, ...]] = Counter()
    for reading in readings:
        own: dict[tuple[Place, bool], list[str]] = {}
        for mark, concept in given_concepts(reading.spans).items():
            in_document[whole_key(concept)] += 1
            if place := mentions.place_of(Span(*mark)):
                own.setdefault((place, _same_words(place, mark, text)), []).append(concept)
        for (place, is_same), concepts in own.items():
            if is_same or (place, True) not in own:
                votes = same if is_same else overlapping
                votes.setdefault(place, []).append(_composite(concepts))
    return {
        place: _winner(same.get(place, []), overlapping.get(place, []), in_document)
        for place in same | overlapping
    }


def _winner(same: list[str], overlapping: list[str], in_document: Counter[tuple[str, ...]]) -> str:
    first, second = (Counter(map(whole_key, votes)) for votes in (same, overlapping))
    best = min(
        first or second,
        key=lambda key: (-first[key], -second[key], not key, -in_document[key], key),
    )
    return commonest(concept for concept in same or overlapping if whole_key(concept) == best)


def _composite(concepts: list[str]) -> str:
    """One reader's concept for a span, from all their marks in it, which may each name a part."""
    if len(concepts) == 1:
        return concepts[0]
    if len(set(map(whole_key, concepts))) == 1:
        return min(concepts)
    ids = sorted({each for concept in concepts for each in concept_ids(concept)})
    return "|".join({concept_key(each): each for each in ids}.values())


def _shared(place: Place, mark: Span) -> float:
    """The part of the stretch under either that is under both."""
    starts, ends = (place[0], mark.start), (place[1], mark.end)
    return (min(ends) - max(starts)) / (max(ends) - min(starts))


def _same_words(one: Place, other: Place, text: str) -> bool:
    if one == other or not text:
        return one == other
    return text[one[0] : one[1]].strip() == text[other[0] : other[1]].strip()
