"""What every form offers, and the pieces that they share."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any, Self, TypeVar

from pydantic import BaseModel

from crowdtally.data.classes import class_key
from crowdtally.machines.reader import Json

_Model = TypeVar("_Model", bound=BaseModel)


class Unfit(Exception):
    """A reply is no answer. The message tells the model what was wrong."""


class Form(ABC):
    """Something that a model fills in. Its reply is a JSON object that has the key `field`."""

    field: str

    @abstractmethod
    def schema(self, view: Json) -> Json:
        """The JSON Schema of a reply, in the subset that OpenAI's strict mode takes."""

    @abstractmethod
    def read(self, reply: Json, view: Json) -> Json:
        """Turn a reply into the body that the API takes, or raise `Unfit`."""


class ItemForm(Form):
    """The form for one kind of item. Forms are equal if they ask the same."""

    @classmethod
    @abstractmethod
    def of(cls, settings: Json) -> Self:
        """Make it from the task's settings, as the API gives them."""

    @property
    @abstractmethod
    def task(self) -> str:
        """The part of the standing prompt that says what to answer, and how."""

    @abstractmethod
    def known(self, feedback: Json) -> Json:
        """The right reply to a training item."""

    def data(self, view: Json) -> Json:
        """What the model is shown of an item."""
        citation = {name: text for name, text in (view.get("citation") or {}).items() if text}
        parts = {"title": view["title"], "text": view["text"], "citation": citation}
        return {name: part for name, part in parts.items() if part}

    def image_numbers(self, view: Json) -> Sequence[int]:
        """The item's images, in the order in which they are shown."""
        return [0] * view["has_image"]


def object_of(properties: Json) -> Json:
    """The schema of an object that has just these properties."""
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def one_of(choices: Iterable[str]) -> Json:
    """The schema of a choice."""
    return {"type": "string", "enum": list(choices)}


def or_null(schema: Json) -> Json:
    """The schema of something that may not apply."""
    return {"anyOf": [schema, {"type": "null"}]}


def chosen(given: object, choices: Sequence[str], what: str) -> str:
    """The choice that a value spells, in any case. A number may stand for its own digits."""
    if isinstance(given, str | int | float):
        meant = [choice for choice in choices if class_key(choice) == class_key(str(given))]
        if given in meant:
            return str(given)
        if len(meant) == 1:
            return meant[0]
    raise Unfit(f"{what} must be one of {listed(choices)}, and not {excerpt(given)}.")


def by_name(given: object, field: str) -> Json:
    """A reply's answers to several questions."""
    if not isinstance(given, dict):
        raise Unfit(f'"{field}" must be an object, with the name of each question as a key.')
    return given


def quoted(value: object) -> str:
    """A value as JSON, in its own script."""
    return json.dumps(value, ensure_ascii=False).encode(errors="replace").decode()


def listed(choices: Iterable[str]) -> str:
    """Choices as they are to be written."""
    return ", ".join(map(quoted, choices))


def excerpt(value: object) -> str:
    """Enough of something that a model wrote to tell it what is meant."""
    written = quoted(value)
    return written if len(written) <= 80 else f"{written[:80]}…"


def settings_as(model: type[_Model], tables: Iterable[dict[str, Any]]) -> tuple[_Model, ...]:
    """Read settings, without any field that a later release has added."""
    known = ({k: v for k, v in table.items() if k in model.model_fields} for table in tables)
    return tuple(map(model.model_validate, known))
