"""Composite mentions in BioC, whose parts the CDR corpus lists as annotations of their own."""

from bisect import bisect_left
from collections.abc import Sequence

from crowdtally.formats.base import PARTS
from crowdtally.formats.syntax.json_nodes import Node

ROLE = "CompositeRole"
CONCEPTS = ("identifier", "Identifier", "concept", "concept_id", "MESH", "MeSH", "OMIM", "cui")


def fold_parts(annotations: Sequence[Node]) -> list[Node]:
    """Leave out each part that lies in a composite mention, and name it in an infon of that."""
    wholes = sorted(_in_role("CompositeMention", annotations), key=_extent)
    if not wholes:
        return list(annotations)
    extents = [_extent(whole) for whole in wholes]
    parts: dict[int, list[Node]] = {}
    for part in _in_role("IndividualMention", annotations):
        worker, start, end = _extent(part)
        at = bisect_left(extents, (worker, end)) - 1
        if at >= 0 and extents[at][0] == worker and extents[at][2] > start:
            parts.setdefault(at, []).append(part)
    for at, own in parts.items():
        _name_parts(wholes[at].child("infons"), own)
    folded = {id(part) for own in parts.values() for part in own}
    return [annotation for annotation in annotations if id(annotation) not in folded]


def _in_role(role: str, annotations: Sequence[Node]) -> list[Node]:
    found = (each for each in annotations if _infons(each).get(ROLE) == role)
    return [each for each in found if each.array("locations")]


def _infons(annotation: Node) -> dict[str, object]:
    """An annotation's faults are told when it is read, so here bad infons count as none."""
    return infons if isinstance(infons := annotation.get("infons"), Node) else {}


def _extent(annotation: Node) -> tuple[str, int, int]:
    places = [
        (at.integer("offset"), at.integer("length")) for at in annotation.children("locations")
    ]
    worker = annotation.child("infons").text("annotator_id")
    return worker, min(places)[0], max(map(sum, places))


def _name_parts(infons: Node, parts: list[Node]) -> None:
    """Names go in the order of the mention's ids, as they do in PubTator."""
    named = [(part.child("infons").text(*CONCEPTS), part.text("text")) for part in parts]
    ids = infons.text(*CONCEPTS).split("|")
    if sorted(ids) == sorted(concept for concept, _ in named):
        named.sort(key=lambda pair: pair[0])
        places = sorted(range(len(ids)), key=ids.__getitem__)
        named = [pair for _, pair in sorted(zip(places, named, strict=True))]
    elif ids == [""] and any(concept for concept, _ in named):
        infons["identifier"] = "|".join(concept or "-1" for concept, _ in named)
    infons[PARTS] = "|".join(name for _, name in named)
