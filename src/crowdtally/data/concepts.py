"""Concept ids, as corpora spell them."""

import re
from collections.abc import Iterator

from crowdtally.data.documents import Relation, Span

_NO_CONCEPT = {"", "-", "-1", "none", "null", "cui-less"}
_JOINER = re.compile(r"[|+,;]")
_VARIANT = re.compile(r"\|(SUB|DEL|INS|INDEL|DUP|FS|Allele)\|")  # tmVar's, as in p|SUB|V|600|E.
_MESH = re.compile(r"(?i)(?:mesh:)?([CD][0-9]{6,9})")


def concept_ids(concept: str) -> list[str]:
    """The ids in a span's concept: several if it is composite, and none for such as `-1`."""
    parts = [concept] if _VARIANT.search(concept) else _JOINER.split(concept)
    ids = (part.strip() for part in parts)
    return list(dict.fromkeys(each for each in ids if each.lower() not in _NO_CONCEPT))


def concept_key(concept: str) -> str:
    """What two spellings of one id share. Corpora write MeSH's with and without `MESH:`."""
    return found[1].upper() if (found := _MESH.fullmatch(concept)) else concept


def concept_pairs(relation: Relation) -> Iterator[tuple[str, str]]:
    """The keys of each pair of concepts that a relation joins, by itself or by its mentions."""
    firsts, seconds = (
        concept_ids(side.concept if isinstance(side, Span) else side)
        for side in (relation.first, relation.second)
    )
    return ((concept_key(first), concept_key(second)) for first in firsts for second in seconds)
