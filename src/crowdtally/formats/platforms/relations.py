"""Relations in a tool's export, which name the worker's own marks by their ids."""

from collections.abc import Mapping

from crowdtally.formats.base import RawRelation, RawSpan, noting
from crowdtally.formats.corpora.sides import NOT_BINARY, missing_mention
from crowdtally.formats.platforms.submissions import Submission
from crowdtally.formats.syntax.json_nodes import Node


def relate(
    submission: Submission,
    relation: Node,
    label: str,
    marks: Mapping[str, RawSpan | None],
    keys: tuple[str, str] = ("from_id", "to_id"),
) -> None:
    """Add a relation between the marks whose ids it has under `keys`. None is not a mention."""
    with noting(submission.faults):
        names = [relation.text(key) for key in keys]
        first, second = map(marks.get, names)
        if not all(names) or (marks.keys() >= {*names} and not (first and second)):
            relation.source.warnings.add(NOT_BINARY, relation.line)
        elif first and second:
            submission.relations.append(RawRelation(label, first, second, relation.line))
        else:
            absent = next(name for name in names if name not in marks)
            raise missing_mention(repr(absent), relation.source.path, relation.line)
