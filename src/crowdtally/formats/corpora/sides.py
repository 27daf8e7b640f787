"""Finding the mentions that a relation joins, which files name by an id or by their offsets."""

import re
from collections.abc import Iterable, Sequence
from typing import Generic, TypeVar

from crowdtally.data.classes import class_key
from crowdtally.data.documents import Span
from crowdtally.errors import InputError
from crowdtally.files import StrPath
from crowdtally.formats.base import RawSpan
from crowdtally.formats.oddities import WarningCounts

T = TypeVar("T")
Mention = TypeVar("Mention", Span, RawSpan)

NOT_BINARY = "Relations left out because they do not join two mentions or concepts"

_FIRST = re.compile(r"(?i).*1|subj(ect)?|head|source|from|")
_SECOND = re.compile(r"(?i).*2|obj(ect)?|tail|target|to|")


class BadRelation(InputError):
    """A fault in one relation, which the rest of its file can do without."""


def missing_mention(name: str, source: StrPath, line: int | None) -> BadRelation:
    """The error for a relation to a mention that is not there."""
    problem = f"This relation is to the mention {name[:80]}, which is missing."
    return BadRelation(problem, "Add the mention, or mend the relation.", source=source, line=line)


def in_role_order(sides: Sequence[tuple[str, T]], warnings: WarningCounts) -> tuple[T, T]:
    """Order two sides by roles such as `Arg1` and `Arg2`, or else leave them as they came."""
    (role, one), (other_role, other) = sides
    if _FIRST.fullmatch(role) and _SECOND.fullmatch(other_role):
        return one, other
    if _SECOND.fullmatch(role) and _FIRST.fullmatch(other_role):
        return other, one
    warnings.add("Relations whose roles' names are left out, and their sides taken in order")
    return one, other


class MentionIndex(Generic[Mention]):
    """One reading's mentions, by their offsets."""

    def __init__(self, mentions: Iterable[Mention]) -> None:
        self._at: dict[tuple[int, int], list[Mention]] = {}
        for mention in mentions:
            self._at.setdefault((mention.start, mention.end), []).append(mention)

    def find(self, wanted: Span, source: StrPath, line: int | None = None) -> Mention:
        """The mention with these offsets and any label. Its concept only tells two apart."""
        found = self._at.get((wanted.start, wanted.end), [])
        if wanted.label:
            labels = "", class_key(wanted.label)
            found = [each for each in found if class_key(each.label) in labels]
            found = [each for each in found if each.label == wanted.label] or found
        found = [each for each in found if each.concept == wanted.concept] or found
        name = f"from {wanted.start} to {wanted.end}" + f" ({wanted.label})" * bool(wanted.label)
        if not found:
            raise missing_mention(name, source, line)
        if len({(each.label, each.concept) for each in found}) > 1:
            problem = f"This relation could be to more than one mention {name}."
            raise BadRelation(problem, "Give its label and concept.", source=source, line=line)
        return found[0]
