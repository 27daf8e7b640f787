"""One section's form: what stands in it, what is wrong with it, and the settings that it means."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import reduce
from typing import Any, Self

from crowdtally.campaign.setup import controls
from crowdtally.campaign.setup.controls import ORIGIN, Sent, Typed
from crowdtally.campaign.setup.fields import NAME, Field, dotted
from crowdtally.campaign.setup.toml_edits import Entry


@dataclass
class Form:
    """A form on its way to or from a browser.

    Attributes:
        seen: A digest of each setting as it was when the form was opened.
        problems: What is wrong, by the name of its control. The name "" is the whole form's.
        theirs: What somebody else has saved meanwhile, in the controls that were changed here too.
    """

    section: Field
    typed: dict[str, Typed]
    seen: list[str]
    problems: dict[str, str] = field(default_factory=dict)
    theirs: dict[str, str] = field(default_factory=dict)

    @classmethod
    def showing(cls, section: Field, values: Mapping[str, Any]) -> Self:
        """A fresh form for these settings."""
        typed = controls.shown(section, values)
        return cls(section, typed, [_digest(_at(typed, name)) for name in section.leaves()])

    @classmethod
    def receiving(cls, section: Field, sent: Sent) -> Self:
        """The form that a browser has sent."""
        return cls(section, controls.received(section, sent), sent("seen"))

    def rearrange(self, action: str, name: str) -> None:
        """Add an entry to the named list, or remove the named entry, or move it up or down."""
        found = self.field(name)
        if found is None or not found.is_list:
            return
        within, _, key = name.rpartition(".")
        if key == found.key and action == "add":
            _at(self.typed, name).append(controls.shown_parts(found, {}) | {ORIGIN: ""})
        elif key.isdecimal() and action in ("remove", "up", "down"):
            entries, index = _at(self.typed, within), int(key)
            entry = entries.pop(index)
            if action != "remove":
                entries.insert(max(index - 1, 0) if action == "up" else index + 1, entry)

    def folded(self, parts: Iterable[Field], name: str) -> list[Field]:
        """Which settings of the named table or entry wait behind "More settings"."""
        is_later, typed = not name.endswith(".0"), _at(self.typed, name)
        return [p for p in parts if p.folded or (p.first and is_later and not typed[p.key])]

    def is_marked(self, name: str) -> bool:
        """Whether a control, or any in this table or list, has a problem."""
        return any(f"{other}.".startswith(f"{name}.") for other in self.problems)

    def field(self, name: str) -> Field | None:
        """The field of a control, if the form has it."""
        found, typed = self.section, self.typed
        with suppress(LookupError, TypeError):
            for key in name.split(".") if name else ():
                typed = typed[_index(key)]
                found = found.part(key) or found
            return found
        return None

    def options(self, among: Field, name: str) -> list[str]:
        """What a setting can be that must be `among` the texts of another, as those now stand."""
        beside = _at(self.typed, name.rpartition(".")[0])
        return controls.entries_of(beside.get(among.among, self.typed.get(among.among, "")))

    def conditions(self, earlier: Field, name: str) -> dict[str, dict[str, str]]:
        """For each earlier entry, the value and label of each tick box. Ticked ones always stay."""
        entries, index, _ = name.rsplit(".", 2)
        pairs = [
            (entry[NAME], choice)
            for entry in _at(self.typed, entries)[: int(index)]
            for choice in controls.entries_of(entry[earlier.earlier])
        ]
        boxes: dict[str, dict[str, str]] = {}
        for entry, choice in [*pairs, *map(controls.parts_of_condition, _at(self.typed, name))]:
            boxes.setdefault(entry, {})[controls.condition(entry, choice)] = choice
        return boxes

    def catch_up(self, now: "Form") -> bool:
        """Take in what others have saved since this form was opened, and say if there was any."""
        seen = dict(zip(self.section.leaves(), self.seen, strict=False))
        for name, digest in zip(self.section.leaves(), now.seen, strict=True):
            mine, theirs = _at(self.typed, name), _at(now.typed, name)
            table, _, key = name.rpartition(".")
            if seen.get(name) == _digest(mine):
                _at(self.typed, table)[key] = theirs
            elif seen.get(name) != digest and mine != theirs:
                self.theirs[name] = controls.in_words(theirs)
        is_behind, self.seen = self.seen != now.seen, now.seen
        return is_behind

    def applied(self, now: "Form", written: Mapping[str, Any]) -> dict[str, Any]:
        """What the file should hold. An untouched control leaves its setting as written."""
        return self._table(self.section, "", self.typed, now.typed, written)

    def _table(
        self, table: Field, name: str, typed: Typed, shown: Typed, written: Mapping[str, Any]
    ) -> dict[str, Any]:
        values = dict(written)
        for part in table.parts:
            key = part.key
            values[key] = self._value(
                part, dotted(name, key), typed[key], shown[key], written.get(key)
            )
        return {key: value for key, value in values.items() if value is not None}

    def _value(self, part: Field, name: str, typed: Typed, shown: Typed, written: Any) -> Any:
        if part.control == "table":
            values = self._table(part, name, typed, shown, written or {})
            return values if values or written is not None else None
        try:
            if not typed and (part.required or not (part.may_be_blank or part.is_list)):
                raise ValueError(f"Add a {part.entry}." if part.is_list else "Fill this in.")
            if typed and part.among and typed not in self.options(part, name):
                raise ValueError(f"“{typed}” is no longer in the list. Choose again.")
            if typed == shown:
                return written
            if not typed and part.may_be_blank:
                return None
            if part.is_list:
                return self._entries(part, name, typed, shown, written)
            return controls.value_of(part, typed)
        except ValueError as error:
            self.problems[name] = str(error)
            return written

    def _entries(self, part: Field, name: str, typed: Typed, shown: Typed, written: Any) -> Any:
        if part.control == "named":
            written = [{NAME: key, **table} for key, table in (written or {}).items()]
        unclaimed = {str(index): index for index in range(len(written or ()))}
        entries = []
        for index, entry in enumerate(typed):
            origin = unclaimed.pop(entry[ORIGIN], None)
            before = controls.shown_parts(part, {}) if origin is None else shown[origin]
            held = {} if origin is None else written[origin]
            entries.append(
                Entry(self._table(part, dotted(name, index), entry, before, held), origin)
            )
        if part.control == "entries":
            return entries
        named: dict[str, Any] = {}
        for index, entry in enumerate(entries):
            if (key := entry.pop(NAME, "")) and key in named:
                self.problems[dotted(name, index, NAME)] = f"“{key}” is there twice."
            named[key] = dict(entry)
        return named


def _at(typed: Typed, name: str) -> Typed:
    return reduce(lambda inner, key: inner[_index(key)], filter(None, name.split(".")), typed)


def _index(key: str) -> Any:
    return int(key) if key.isdecimal() and len(key) < 9 else key


def _digest(typed: Typed) -> str:
    return hashlib.sha256(json.dumps(typed).encode()).hexdigest()[:16]
