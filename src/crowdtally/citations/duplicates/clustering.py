"""Gathering judged pairs into studies, without letting a chain of them join two papers."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import product
from typing import NamedTuple

from crowdtally.citations.duplicates.evidence import Evidence
from crowdtally.citations.duplicates.profiles import Profile
from crowdtally.citations.duplicates.rules import Strength, judge
from crowdtally.citations.duplicates.titles import Titles

_WITNESSES = 8
"""How many different records of a study are checked against those of another."""
_DOUBTS = 3
"""A pair is put to a person unless both its studies already have this many likelier ones."""


class Link(NamedTuple):
    """Two records that a rule, or a person, holds to be one paper, or possibly so."""

    first: int
    second: int
    strength: Strength
    reason: str
    similarity: float

    def doubted(self, why: str) -> "Link":
        """This link, left for a person to decide."""
        return self._replace(strength=Strength.DOUBTFUL, reason=f"{self.reason}, but {why}")


class Studies:
    """Records in disjoint sets, which refuse a join that contradicts what is known.

    Args:
        profiles: Each record's profile.
        earlier: The label of the study that each earlier record is in.
        apart: Pairs of records that a person kept apart.
    """

    def __init__(
        self, profiles: Sequence[Profile], earlier: dict[int, int], apart: Iterable[tuple[int, int]]
    ) -> None:
        self._profiles = profiles
        self._parent = list(range(len(profiles)))
        self._witnesses: dict[int, list[Profile]] = {}
        self._apart: defaultdict[int, set[int]] = defaultdict(set)
        self._earlier: set[int] = set()
        firsts: dict[int, int] = {}
        for record, label in earlier.items():
            self._earlier.add(record)
            self._unite(self.find(firsts.setdefault(label, record)), record)
        for first, second in apart:
            self._apart[self.find(first)].add(second)
            self._apart[self.find(second)].add(first)

    def find(self, record: int) -> int:
        """The record that stands for this one's study."""
        while (parent := self._parent[record]) != record:
            self._parent[record] = self._parent[parent]
            record = parent
        return record

    def gather(self, links: Iterable[Link]) -> tuple[list[Link], list[Link]]:
        """Join what is sure, the surest first. Return the links that joined, and the doubtful."""
        ranked = sorted(links, key=lambda link: (-link.strength, -link.similarity, link[:2]))
        doubtful, unopposed, pinned, decided = (
            [link for link in ranked if link.strength is strength] for strength in Strength
        )
        joined = self._join(decided + pinned, doubtful)
        joined += self._join(self._unambiguous(unopposed, doubtful), doubtful)
        return joined, self._worth_asking(doubtful)

    def _join(self, links: list[Link], doubtful: list[Link]) -> list[Link]:
        joined = []
        for link in links:
            ours, theirs = self.find(link.first), self.find(link.second)
            if ours == theirs or self._kept_apart(ours, theirs):
                continue
            if ours in self._earlier and theirs in self._earlier:
                doubtful.append(link.doubted("one also matches another study that is already here"))
            elif link.strength < Strength.DECIDED and self._contradicted(link):
                doubtful.append(link.doubted("other records of the two disagree"))
            else:
                self._unite(ours, theirs)
                joined.append(link)
        return joined

    def _unambiguous(self, links: list[Link], doubtful: list[Link]) -> list[Link]:
        """Set aside the links of a sparse record that fits two different papers."""
        partners: defaultdict[int, dict[int, int]] = defaultdict(dict)
        for link in links:
            for record, partner in ((link.first, link.second), (link.second, link.first)):
                known = partners[self.find(record)]
                if self.find(partner) != self.find(record) and len(known) < _WITNESSES:
                    known.setdefault(self.find(partner), partner)

        def has_rival(record: int, partner: int) -> bool:
            return any(
                study != self.find(partner)
                and _rivals(self._profiles[partner], self._profiles[rival])
                for study, rival in partners[self.find(record)].items()
            )

        clear = []
        for link in links:
            if has_rival(link.first, link.second) or has_rival(link.second, link.first):
                doubtful.append(link.doubted("one of them fits another paper as well"))
            else:
                clear.append(link)
        return clear

    def _worth_asking(self, links: list[Link]) -> list[Link]:
        asked: dict[frozenset[int], Link] = {}
        doubts: Counter[int] = Counter()
        for link in sorted(links, key=lambda link: (-link.similarity, link[:2])):
            ours, theirs = self.find(link.first), self.find(link.second)
            both = frozenset((ours, theirs))
            if ours == theirs or both in asked or self._kept_apart(ours, theirs):
                continue
            if min(doubts[ours], doubts[theirs]) < _DOUBTS:
                asked[both] = link
                doubts.update(both)
        return list(asked.values())

    def _of(self, study: int) -> list[Profile]:
        return self._witnesses.get(study) or [self._profiles[study]]

    def _contradicted(self, link: Link) -> bool:
        """Whether other records of the two studies say that they are two papers.

        A study that a person made may hold two papers, such as an article and its erratum. Only
        the records of the paper that the link touches have a say.
        """
        ours, theirs = self._profiles[link.first], self._profiles[link.second]
        return any(
            _clash(one, other) and not _clash(one, ours) and not _clash(other, theirs)
            for one, other in product(
                self._of(self.find(link.first)), self._of(self.find(link.second))
            )
            if (one, other) != (ours, theirs)
        )

    def _kept_apart(self, ours: int, theirs: int) -> bool:
        return any(self.find(record) == theirs for record in self._apart.get(ours, ()))

    def _unite(self, ours: int, theirs: int) -> None:
        if ours == theirs:
            return
        different = dict.fromkeys([*self._of(ours), *self._of(theirs)])
        self._witnesses[ours] = sorted(different, key=lambda p: p.count(None))[:_WITNESSES]
        self._witnesses.pop(theirs, None)
        self._parent[theirs] = ours
        if theirs in self._apart:
            self._apart[ours] |= self._apart.pop(theirs)
        if theirs in self._earlier:
            self._earlier.add(ours)


def _joinable(pair: Evidence) -> bool:
    verdict = judge(pair)
    return verdict is not None and verdict.strength > Strength.DOUBTFUL


@lru_cache(maxsize=4096)
def _clash(ours: Profile, theirs: Profile) -> bool:
    pair = Evidence.of(ours, theirs)
    return pair.clash and not _joinable(pair)


def _rivals(ours: Profile, theirs: Profile) -> bool:
    pair = Evidence.of(ours, theirs)
    differing = False in (pair.authors, pair.issue, pair.abstract, pair.year)
    return (pair.clash or differing or pair.titles is Titles.REWORDED) and not _joinable(pair)
