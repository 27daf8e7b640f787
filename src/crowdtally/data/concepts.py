"""Concept ids, as corpora spell them."""

import re
from collections.abc import Iterator
from functools import lru_cache

from crowdtally.data.documents import Corpus, Relation, Span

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


@lru_cache(maxsize=1 << 16)
def whole_key(concept: str) -> tuple[str, ...]:
    """What all spellings of a concept share, whatever the order of its parts. `-1` has none."""
    return tuple(sorted({concept_key(each) for each in concept_ids(concept)}))


def mentioned_concepts(corpus: Corpus) -> dict[str, set[str]]:
    """The keys of the concepts that anyone's mentions have, in each document that was read."""
    mentioned: dict[str, set[str]] = {}
    for doc, _, spans in corpus.readings:
        keys = (key for span in spans for key in whole_key(span.concept))
        mentioned.setdefault(doc, set()).update(keys)
    return mentioned


def concept_pairs(relation: Relation) -> Iterator[tuple[str, str]]:
    """The keys of each pair of concepts that a relation joins, by itself or by its mentions."""
    firsts, seconds = (
        concept_ids(side.concept if isinstance(side, Span) else side)
        for side in (relation.first, relation.second)
    )
    return ((concept_key(first), concept_key(second)) for first in firsts for second in seconds)
