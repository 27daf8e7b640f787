"""Facts about the surface, and the rule for whether a recorded one still holds.

A fact is a name and a JSON value. A list may gain entries, if the old ones keep their order.
Any other value must stay the same.
"""

import json

_TYPES = {bool: "boolean", int: "number", float: "number", str: "string", list: "list"}


def holds(now, recorded):
    if isinstance(recorded, list) and isinstance(now, list):
        rest = iter(now)
        return all(entry in rest for entry in recorded)
    return now == recorded


def losses(now, recorded):
    """A line for each recorded fact that does not hold."""
    return [
        f"changed: {name}\n    was {json.dumps(value)}\n    now {json.dumps(now[name])}"
        if name in now
        else f"missing: {name}"
        for name, value in recorded.items()
        if name not in now or not holds(now[name], value)
    ]


def extended(recorded, now):
    """The record with what is new. A fact that does not hold stays as it was recorded."""
    broken = {name: old for name, old in recorded.items() if not holds(now.get(name), old)}
    return recorded | now | broken


def note_json(facts, name, value, path=""):
    """Add a fact for each key at any depth of `value`: the types, null aside, that it has had."""
    if path:
        types = set() if value is None else {_TYPES.get(type(value), "object")}
        facts[f"{name}: {path}"] = sorted(types.union(facts.get(f"{name}: {path}", ())))
    if isinstance(value, dict):
        for key, inner in value.items():
            note_json(facts, name, inner, f"{path}.{key}")
    elif isinstance(value, list):
        for inner in value:
            note_json(facts, name, inner, f"{path}[]")
