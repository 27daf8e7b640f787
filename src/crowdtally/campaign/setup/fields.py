"""The fields of the forms, derived from the JSON schema of the settings and of the task.

A setting's `title` and `description` are its label and its help. These hints, given in its
`json_schema_extra`, refine its control:

- `folded`: it is rarely needed, and waits behind "More settings".
- `first`: it is for the first entry of a list, and is folded in the others.
- `long`, `markdown`: a text has several lines, or also a preview.
- `unit`: what follows a number. `%` shows a share as a percentage, and `money` the currency.
- `options`: for each of its values, a label, and after a colon a few words on it.
- `among`: it is one of the texts in this other setting.
- `earlier`: it maps earlier entries, by `name`, to some of the texts in this setting of theirs.
- `entry`: what one table in a list of them is called.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

Schema = Mapping[str, Any]
_Single = Literal["text", "long", "markdown", "integer", "number", "switch", "choice"]
Control = Literal[_Single, "lines", "letters", "conditions", "toml", "table", "entries", "named"]
"""`entries` is a list of tables, and `named` a table of them. `toml` takes any other shape."""

NAME = "name"


@dataclass(frozen=True)
class Field:
    """A setting, or a table or a list whose `parts` are settings."""

    key: str
    control: Control
    title: str
    description: str = ""
    default: Any = None
    required: bool = False
    folded: bool = False
    first: bool = False
    unit: str = ""
    among: str = ""
    earlier: str = ""
    entry: str = "entry"
    options: Mapping[Any, str] = field(default_factory=dict)
    parts: tuple["Field", ...] = ()

    @property
    def is_list(self) -> bool:
        """Whether the organiser adds and removes its entries."""
        return self.control in ("entries", "named")

    @property
    def may_be_blank(self) -> bool:
        """Whether leaving it out means nothing, and not a default that would come as a surprise."""
        return not self.required and self.default in (None, "", [], {})

    def part(self, key: object) -> "Field | None":
        """The setting with this key, in this table or in each entry of this list."""
        return next((part for part in self.parts if part.key == key), None)

    def leaves(self, name: str = "") -> Iterator[str]:
        """The dotted names of the settings in this table, at any depth. A list counts as one."""
        if self.control != "table":
            yield name
            return
        for part in self.parts:
            yield from part.leaves(dotted(name, part.key))

    def only(self, leaves: set[str], name: str = "") -> "Field":
        """This table, with only the settings that have these names."""
        if self.control != "table":
            return self
        named = ((part, dotted(name, part.key)) for part in self.parts)
        kept = (part.only(leaves, n) for part, n in named if leaves.intersection(part.leaves(n)))
        return replace(self, parts=tuple(kept))


def dotted(*keys: object) -> str:
    """The name of a control, such as `questions.0.text`."""
    return ".".join(str(key) for key in keys if key != "")


def fields_of(schema: Schema, wording: Mapping[str, Schema]) -> tuple[Field, ...]:
    """The fields of a model. `wording` adds titles, descriptions and hints, by dotted name."""

    def resolved(node: Schema) -> Schema:
        if "$ref" not in node:
            return node
        table = schema["$defs"][node["$ref"].rpartition("/")[2]]
        # A table's own title and description are its class's, which are for programmers.
        return {k: v for k, v in table.items() if k not in ("title", "description")} | dict(node)

    def parts(table: Schema, name: str) -> tuple[Field, ...]:
        required = table.get("required", ())
        return tuple(
            described(key, resolved(_alone(node)), dotted(name, key), key in required)
            for key, node in table.get("properties", {}).items()
        )

    def described(key: str, node: Schema, name: str, required: bool) -> Field:
        node = {**node, **wording.get(name, {})}
        inner = node.get("items") or node.get("additionalProperties")
        inner = resolved(inner) if isinstance(inner, Mapping) else {}
        control = _control(node, inner)
        inside = parts(inner or node, name)
        if control == "named":
            inside = (Field(NAME, "text", "Name", required=True), *inside)
        return Field(
            key,
            control,
            node.get("title") or key.replace("_", " ").capitalize(),
            required=required,
            options=_options(node),
            parts=inside,
            **{hint: node[hint] for hint in _HINTS if hint in node},
        )

    return parts(schema, "")


_HINTS = ("description", "default", "folded", "first", "unit", "among", "earlier", "entry")


def _alone(node: Schema) -> Schema:
    """Of several types, the first. The others are null, or a decimal written as text."""
    first, *_ = node.get("anyOf") or node.get("allOf") or [{}]
    return {**_alone(first), **node} if first else node


def _control(node: Schema, inner: Schema) -> Control:
    if "enum" in node or "among" in node:
        return "choice"
    if "earlier" in node:
        return "conditions"
    controls: dict[tuple[str, str], Control] = {
        ("string", ""): "markdown" if "markdown" in node else "long" if "long" in node else "text",
        ("integer", ""): "integer",
        ("number", ""): "number",
        ("boolean", ""): "switch",
        ("table", ""): "table",
        ("array", "string"): "letters" if inner.get("maxLength") == 1 else "lines",
        ("array", "table"): "entries",
        ("object", "table"): "named",
    }
    return controls.get((_type(node), _type(inner)), "toml")


def _type(node: Schema) -> str:
    return "table" if "properties" in node else str(node.get("type", ""))


def _options(node: Schema) -> dict[Any, str]:
    labels = node.get("options", {})
    return {value: labels.get(value, str(value).capitalize()) for value in node.get("enum", ())}
