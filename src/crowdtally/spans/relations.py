"""Merging the relations that a document's readers gave, by a vote."""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any

from crowdtally import notices
from crowdtally.data.concepts import whole_key
from crowdtally.data.documents import Relation, Span
from crowdtally.spans.concepts import commonest

_End = tuple[Any, ...]
"""A mention's place or a concept's keys, after a number that lets the two be sorted together."""


class RelationVote:
    """Keeps a relation that enough readers gave. Its probability is their share of the readers.

    Args:
        k: The votes that a relation needs. By default, half of its document's readers.
        ignore_order: Take a pair in either order as one relation.
    """

    def __init__(self, k: int | None, ignore_order: bool) -> None:
        self._k, self._ignore_order = k, ignore_order
        self._counts: Counter[str] = Counter()

    def merge(
        self, given: Iterable[Relation], readers: int, merged: Callable[[Span], Span | None]
    ) -> list[Relation]:
        """Merge one document's relations. `merged` finds the merged span for a reader's mark."""
        votes: dict[tuple[_End, _End, str], list[Relation]] = {}
        for relation in given:
            if attached := _attached(relation, merged):
                first, second = _ends(attached)
                if self._ignore_order and second < first:
                    first, second = second, first
                votes.setdefault((first, second, relation.label), []).append(attached)
            else:
                self._counts["unattached"] += 1
        voters = {key: {relation.worker for relation in own} for key, own in votes.items()}
        self._counts["reversed"] += sum(
            a < b and voters.get((b, a, label), who) != who for (a, b, label), who in voters.items()
        )
        kept = sorted(key for key, who in voters.items() if len(who) >= (self._k or readers / 2))
        self._counts["outvoted"] += len(votes) - len(kept)
        return [_as_most_gave(votes[key], len(voters[key]) / readers) for key in kept]

    @property
    def outvoted(self) -> int:
        """How many different relations had too few votes so far."""
        return self._counts["outvoted"]

    def warn(self) -> None:
        """Say what became of the readers' relations that could not be counted as they stood."""
        if count := self._counts["unattached"]:
            notices.warn(
                "Readers' relations left out because their two mentions are not two of the "
                f"merged spans: {count:,}."
            )
        if count := self._counts["reversed"]:
            notices.warn(
                f"Pairs that readers related in opposite orders, which splits the vote: {count:,}. "
                "If the order means nothing, add --ignore-order."
            )


def trusted_relations(
    given: Iterable[Relation], merged: Callable[[Span], Span | None]
) -> list[Relation]:
    """One document's gold relations, each once, on the merged spans and with probability 1."""
    found = {
        own._replace(probability=1.0, worker="")
        for relation in given
        if (own := _attached(relation, merged))
    }
    return sorted(found, key=lambda own: (*_ends(own), own.label, repr(own)))


def _attached(relation: Relation, merged: Callable[[Span], Span | None]) -> Relation | None:
    sides = relation.first, relation.second
    first, second = (merged(side) if isinstance(side, Span) else side for side in sides)
    if first is None or second is None or (first == second and sides[0][:2] != sides[1][:2]):
        return None
    return relation._replace(first=first, second=second)


def _ends(relation: Relation) -> tuple[_End, _End]:
    first, second = (
        (0, *side[:3]) if isinstance(side, Span) else (1, *whole_key(side))
        for side in (relation.first, relation.second)
    )
    return first, second


def _as_most_gave(votes: list[Relation], share: float) -> Relation:
    """The relation in its commonest order and spelling, with its commonest novelty."""
    orders = Counter(ends for _, ends in {(vote.worker, _ends(vote)) for vote in votes})
    order = min(orders, key=lambda ends: (-orders[ends], ends))
    spellings = Counter((vote.first, vote.second) for vote in votes if _ends(vote) == order)
    first, second = min(spellings, key=lambda pair: (-spellings[pair], pair))
    novelties = {(vote.worker, vote.novelty) for vote in votes if vote.novelty}
    novelty = commonest(novelty for _, novelty in novelties)
    return Relation(votes[0].doc, votes[0].label, first, second, share, novelty=novelty)
