"""BioC's relations: nodes that name annotations, or infons that name concepts, in any dialect."""

from collections.abc import Mapping, Sequence

from crowdtally.formats.base import RawRelation, RawSpan, Record, noting
from crowdtally.formats.corpora.sides import (
    NOT_BINARY,
    BadRelation,
    in_role_order,
    missing_mention,
)
from crowdtally.formats.syntax.json_nodes import Node

Marked = tuple[str, RawSpan]
Named = dict[str, list[Marked]]
"""The annotations that have each id, with their workers. One that was left out has none."""

_LABELS = ("type", "relation", "relation type", "relation_type")
_PUBTATOR3 = ("role1", "role2")
_CONCEPTS = (
    ("entity1", "entity2"),  # BioRED, and ours.
    _PUBTATOR3,
    ("Chemical", "Disease"),  # BioCreative V's CDR.
    ("Gene1", "Gene2"),  # BioCreative VI.
)
_KNOWN = {*_LABELS, "annotator_id", "probability", "novel"}


def read_relations(parts: Sequence[tuple[Node, Named]], record: Record) -> None:
    """Read the relations of a document and its passages. Each looks among its own ids first."""
    relations = [(each, own) for part, own in parts for each in part.children("relations")]
    if not relations:
        return
    everywhere: Named = {relation.text("id"): [] for relation, _ in relations}
    for _, own in parts:
        for name, marks in own.items():
            everywhere.setdefault(name, []).extend(marks)
    for relation, own in relations:
        with noting(record.faults):
            if raw := _relation(relation, own, everywhere):
                record.relate(raw)
            else:
                relation.source.warnings.add(NOT_BINARY, relation.line)


def _relation(relation: Node, own: Named, everywhere: Named) -> RawRelation | None:
    infons, warnings = relation.child("infons"), relation.source.warnings
    keys = max(_CONCEPTS, key=lambda pair: sum(bool(infons.get(key)) for key in pair))
    concepts = [_concept(infons, key) for key in keys]
    # Beside two concepts, nodes are not ids: PubTator 3 puts counts in them.
    nodes = [] if all(concepts) else relation.children("nodes")
    if len(nodes) == 2:
        concepts = ["", ""]
    if len(nodes) != concepts.count(""):
        return None
    marks = [mark for node in nodes if (mark := _marked(node, own, everywhere))]
    if len(marks) < len(nodes):
        return None
    if len(marks) == 2:
        roles = [(node.text("role"), mark) for node, mark in zip(nodes, marks, strict=True)]
        marks = list(in_role_order(roles, warnings))
    mentions = (mark for _, mark in marks)
    first, second = (concept or next(mentions) for concept in concepts)
    score = ("score",) * (keys == _PUBTATOR3)
    used = {*_KNOWN, *score, *(key for key, concept in zip(keys, concepts, strict=True) if concept)}
    warnings.add("Other infons left out", relation.line, len(infons.keys() - used))
    worker = infons.text("annotator_id").strip() or (marks[0][0] if marks else "")
    rest = worker, infons.text("probability", *score), infons.text("novel").strip()
    return RawRelation(infons.text(*_LABELS), first, second, relation.line, *rest)


def _concept(infons: Node, key: str) -> str:
    """PubTator 3 gives an object in JSON, and `Type|id` in XML."""
    if isinstance(infons.get(key), Node):
        return infons.child(key).text("identifier").strip()
    text = infons.text(key).strip()
    return text.split("|", 1)[-1] if key in _PUBTATOR3 else text


def _marked(node: Node, own: Mapping[str, list[Marked]], everywhere: Named) -> Marked | None:
    name, path = node.text("refid"), node.source.path
    if not name or name not in everywhere:
        raise missing_mention(repr(name), path, node.line)
    marks = own.get(name, everywhere[name])
    if len(marks) > 1:
        problem = f"This relation is to the id {name[:40]!r}, which several annotations have."
        raise BadRelation(problem, "Give each its own id.", source=path, line=node.line)
    return marks[0] if marks else None
