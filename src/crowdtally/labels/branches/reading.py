"""Branches that the user states, as a table with a row for each answer that leads on."""

from graphlib import CycleError

from crowdtally.data.classes import class_key
from crowdtally.data.frames import Frame
from crowdtally.errors import InputError
from crowdtally.files import StrPath, is_path, source_of
from crowdtally.formats.tables.opening import read_table
from crowdtally.labels.branches.following import Branches, with_inherited
from crowdtally.labels.columns import coded_ids, named_columns
from crowdtally.labels.table import LabelTable
from crowdtally.notices import warn

COLUMNS = ("question", "after", "label")


def read_branches(given: StrPath | Frame, table: LabelTable) -> Branches:
    """Read `question`, `after` and `label`, and spell the labels as `table` does."""
    source = source_of(given, "branches")
    rows = named_columns(read_table(given) if is_path(given) else given, "branches", *COLUMNS)
    coded = [coded_ids(rows, name, "branches") for name in COLUMNS]
    classes = {q.name: {class_key(name): name for name in q.classes} for q in table.questions}
    branches: Branches = {}
    for name, earlier, label in zip(*(c.names.gather(c.codes()) for c in coded), strict=True):
        if unknown := [each for each in (name, earlier) if each not in classes]:
            warn(f"Nobody answered {unknown[0]!r}, so a branch was left out.", source)
            continue
        if class_key(label) not in classes[earlier]:
            warn(f"Nobody answered {earlier!r} with {label!r}, which leads to {name!r}.", source)
        leading = branches.setdefault(name, {}).setdefault(earlier, [])
        leading[:] = sorted({*leading, classes[earlier].get(class_key(label), label)})
    try:
        return with_inherited(branches)
    except CycleError as error:
        raise InputError(
            f"The question {error.args[1][0]!r} follows from itself.",
            "Under `after`, name only questions that are asked before it.",
            source=source,
        ) from None
