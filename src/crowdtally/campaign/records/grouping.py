"""Gathering records into studies, from the links that ids and the matcher have found."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from crowdtally.data.items import StoredAnswer

ANSWERS_DIFFER = "Their known answers differ"


class Link(NamedTuple):
    """Two records by their ids, and why they are or may be one study."""

    first: int
    second: int
    reason: str


class Grouping:
    """Studies, each of which goes by the id of one of its records: an earlier one if it has any.

    Args:
        earlier: The study of each record that the campaign has. No two of these are ever joined.
        answers: The known answer of some studies and new records. Those that differ stay apart.
    """

    def __init__(self, earlier: Mapping[int, int], answers: Mapping[int, StoredAnswer]) -> None:
        self.joined: list[Link] = []
        self.refused: list[Link] = []
        self._earlier = earlier
        self._parents = dict(earlier)
        self._answers = dict(answers)

    def study(self, record: int) -> int:
        """The study that a record is in."""
        root = record
        while (parent := self._parents.get(root, root)) != root:
            root = parent
        self._parents[record] = root
        return root

    def join(self, link: Link) -> None:
        """Make one study of two, if that is allowed."""
        one, other = sorted((self.study(link.first), self.study(link.second)))
        if one == other:
            return
        answers = [self._answers[study] for study in (one, other) if study in self._answers]
        if other in self._earlier:
            self.refused.append(link)
        elif answers and answers[0] != answers[-1]:
            self.refused.append(link._replace(reason=ANSWERS_DIFFER))
        else:
            self._parents[other] = one
            if answers:
                self._answers[one] = answers[0]
            self.joined.append(link)

    def doubtful(self, links: Iterable[Link], asked: Iterable[tuple[int, int]]) -> list[Link]:
        """One of these links or the refused, for each two studies that were not `asked` about."""
        seen = {frozenset(map(self.study, pair)) for pair in asked}
        kept = []
        for link in (*self.refused, *links):
            studies = frozenset(map(self.study, link[:2]))
            if len(studies) == 2 and studies not in seen:
                seen.add(studies)
                kept.append(link)
        return kept
