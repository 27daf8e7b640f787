"""What annotation tools' exports share: one worker's answers and marks for one item."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal

from crowdtally.errors import InputError
from crowdtally.files import StrPath
from crowdtally.formats.base import RawRelation, RawSpan
from crowdtally.formats.source import Source
from crowdtally.formats.tables.columns import name_key

Answers = dict[str, list[str]]
"""What was chosen for each question that was asked: nothing, one option, or several."""

Widget = Literal["boxes", "buttons", "buttons or boxes"]
"""How a question was asked. To tick no box is an answer, and to press no button is none."""

_PREFIX = re.compile(r"^(Input\.|Answer\.|INPUT:|OUTPUT:|data\.|meta\.)")


@dataclass
class Submission:
    """One worker's pass over one item, the tool's truth for it, or an item that nobody has read.

    Attributes:
        item: The tool's id for the item; empty if it has none.
        worker: Who answered; `NOBODY` if the file does not say, and None if nobody did.
        line: Where it is in the file.
        inputs: What the worker was shown, by field.
        answers: The worker's choices.
        widgets: How each question was asked, where the file tells.
        offered: The options that each question listed, where the file tells.
        follow_ups: Answers that are read only when the user names them.
        marks: The worker's spans, by the name of the field that they were made in.
        relations: The worker's relations between those.
        faults: Why some marks could not be read.
        drawings: The questions that were answered with neither choices nor spans.
        trusted: The tool marks these answers as right, so they are gold and no worker's.
        source: The file, if the export is a folder of them.
    """

    item: str
    worker: str | None
    line: int
    inputs: dict[str, str]
    answers: Answers = field(default_factory=dict)
    widgets: dict[str, Widget] = field(default_factory=dict)
    offered: Answers = field(default_factory=dict)
    follow_ups: Answers = field(default_factory=dict)
    marks: dict[str, list[RawSpan]] = field(default_factory=dict)
    relations: list[RawRelation] = field(default_factory=list)
    faults: list[InputError] = field(default_factory=list)
    drawings: list[str] = field(default_factory=list)
    trusted: bool = False
    source: StrPath | None = None

    @property
    def has_answers(self) -> bool:
        """Whether anything was chosen."""
        return any(self.answers.values())

    @property
    def has_marks(self) -> bool:
        """Whether anything was marked."""
        return any(self.marks.values()) or bool(self.faults)

    def add(self, name: str, mark: RawSpan) -> None:
        """Add a mark that was made in the field of this name."""
        self.marks.setdefault(name, []).append(mark)


def input_names(submissions: Iterable[Submission]) -> list[str]:
    """Every field that some worker was shown."""
    return list(dict.fromkeys(name for s in submissions for name in s.inputs))


def is_named(name: str, wanted: str) -> bool:
    """Whether the user means this field, with or without the tool's prefix."""
    bare = _PREFIX.sub("", wanted).removesuffix(".label")
    return name_key(name) in (name_key(wanted), name_key(bare))


def named(names: Sequence[str], wanted: str | None, source: Source) -> list[str]:
    """The field that an option names; or else all that end in that name, as `10:T1` does."""
    if not wanted:
        return []
    found = [name for name in names if is_named(name, wanted)][:1]
    found = found or [name for name in names if is_named(re.split("[:.]", name)[-1], wanted)]
    if not found and not source.companion:
        listing = ", ".join(map(repr, names[:12])) or "none"
        raise source.error(f"There is no field {wanted!r}.", f"The choices are: {listing}.")
    return found


def refuse_drawings(submissions: Sequence[Submission], source: Source) -> None:
    """Refuse an export that has drawings, and name a question that can be read instead."""
    if drawn := next((s for s in submissions if s.drawings), None):
        problem = f"Task {drawn.drawings[0]} is a drawing or other structure."
        remedy = "Only choices and spans of text can be merged."
        if others := [name for s in submissions for name, chosen in s.answers.items() if chosen]:
            name = f'"{others[0]}"' if " " in others[0] else others[0]
            remedy += f" Read another task with --label-column, such as --label-column {name}."
        raise source.error(problem, remedy, drawn.line)
