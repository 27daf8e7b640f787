"""A tool's module only parses its file into submissions. This makes a `Format` of it."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from crowdtally import notices
from crowdtally.formats.base import Content, Format
from crowdtally.formats.citations.identity import name_for
from crowdtally.formats.platforms import answers, texts
from crowdtally.formats.platforms.submissions import (
    Submission,
    input_names,
    is_named,
    named,
    refuse_drawings,
)
from crowdtally.formats.source import Source, once
from crowdtally.formats.tables.columns import SURE_IDS, name_key


@dataclass(frozen=True)
class Tool:
    """What is particular to one tool's exports.

    Attributes:
        recognise: Whether a file is one.
        parse: Reads its submissions.
        own_id: What the tool calls its id for an item.
        input_ids: The inputs that are preferred to that id, since the user's gold will use them.
        utf16: It counts offsets in JavaScript.
        lists: It keeps several choices apart, so that one choice is never split.
        passes_drawings: Its drawings are left out unasked, where there is anything else.
    """

    recognise: Callable[[Source], bool]
    parse: Callable[[Source], Iterable[Submission]]
    own_id: str
    input_ids: tuple[str, ...] = (*SURE_IDS, "pmid")
    utf16: bool = False
    lists: bool = False
    passes_drawings: bool = False

    def format(self) -> Format:
        """The format that reads labels, gold, spans and items from this tool's exports."""
        read, lists, utf16 = once(self._read), self.lists, self.utf16
        labels = once(lambda source: answers.labels(read(source), source, lists=lists))
        return Format(
            detect=lambda source: (
                _content(read(source), source) if self.recognise(source) else None
            ),
            labels=labels,
            gold=lambda source: answers.gold(read(source), source, labels, lists=lists),
            records=lambda source: texts.records(read(source), source, utf16=utf16),
            gold_records=lambda source: texts.gold_records(read(source), source, utf16=utf16),
            items=lambda source: texts.items(read(source), source),
        )

    def _read(self, source: Source) -> list[Submission]:
        submissions = list(self.parse(source))
        if not submissions:
            source.warnings.report()
            raise source.error("This export has no usable work.", "Check that it is complete.")
        if not (self.passes_drawings or source.options.label or source.companion):
            refuse_drawings(submissions, source)
        for s in submissions:
            source.warnings.add("Drawings left out", s.line, len(s.drawings))
        self._name_items(submissions, source)
        return submissions

    def _name_items(self, submissions: list[Submission], source: Source) -> None:
        key = self._id_input(submissions, source)
        for s in submissions:
            if key is not None:
                s.item = s.inputs.get(key, "").strip()
                if not s.item:
                    problem = f"{key!r} is empty here."
                    raise source.error(problem, "Use another --item-column.", s.line)
            elif not s.item:
                shown = " ".join(s.inputs.values()).strip()
                s.item = shown if re.fullmatch(r"\S{1,300}", shown) else name_for(shown)
                source.warnings.add("Records with no id, named after what they show", s.line)

    def _id_input(self, submissions: list[Submission], source: Source) -> str | None:
        names, wanted = input_names(submissions), source.options.item
        if wanted and is_named(self.own_id, wanted) and wanted not in names:
            return None
        if found := named(names, wanted, source):
            return found[0]
        own = (name for key in self.input_ids for name in names if name_key(name) == key)
        key = next((name for name in own if _identifies(name, submissions)), None)
        if key and name_key(key) not in ("item", "doc") and submissions[0].item:
            notices.warn(
                f"Took the input {key!r} as the item's id. For the tool's own, use --item-column "
                f"{self.own_id}.",
                source.path,
            )
        return key


def _content(submissions: list[Submission], source: Source) -> Content:
    questions = {question for s in submissions for question in (*s.answers, *s.follow_ups)}
    wanted = source.options.label
    if any(s.has_marks for s in submissions):
        return "labels" if wanted and any(is_named(q, wanted) for q in questions) else "spans"
    return "labels" if wanted or any(s.has_answers for s in submissions) else "items"


def _identifies(name: str, submissions: list[Submission]) -> bool:
    seen: dict[str, dict[str, str]] = {}
    return all(
        (value := s.inputs.get(name, "").strip()) and seen.setdefault(value, s.inputs) == s.inputs
        for s in submissions
    )
