"""Putting what Pydantic finds wrong with a form beside its field, in the form's own words."""

import re

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from crowdtally.campaign.setup.controls import number_text
from crowdtally.campaign.setup.fields import NAME, Field, dotted
from crowdtally.campaign.setup.forms import Form

_MESSAGES = {
    "greater_than_equal": "It should be {} or more.",
    "greater_than": "It should be more than {}.",
    "less_than_equal": "It should be {} or less.",
    "less_than": "It should be less than {}.",
    "string_too_long": "Keep it to {} characters.",
    "too_short": "Give {1} or more.",
    "too_long": "Give {1} or fewer.",
    "decimal_max_places": "Give at most {} decimal places.",
    "missing": "Fill this in.",
}


def note_faults(form: Form, error: ValidationError) -> None:
    """Add each fault to the form's problems, unless its control has one already."""
    for fault in error.errors():
        name = _control_at(form, fault["loc"])
        message = _message(form.field(name) or form.section, fault)
        if fault["type"] == "value_error":
            name, message = _about(form, name, message)
        if not form.is_marked(name):
            form.problems.setdefault(name, message)


def _control_at(form: Form, place: tuple[int | str, ...]) -> str:
    """The name of the control, or else the entry or table, that holds a place in the settings."""
    name, field, typed = "", form.section, form.typed
    for key in place:
        if field.control == "named" and isinstance(typed, list):
            key = next((n for n, entry in enumerate(typed) if entry[NAME] == key), key)
        if part := field.part(key):
            field = part
        elif not (field.is_list and isinstance(key, int)):
            break
        name, typed = dotted(name, key), typed[key]  # type: ignore[index]
    return name


def _message(field: Field, fault: ErrorDetails) -> str:
    limits = list(fault.get("ctx", {}).values())
    if "_than" in fault["type"]:
        limits = [number_text(field, float(limits[0])) + "%" * (field.unit == "%")]
    if fault["type"] == "string_too_long" and field.control == "letters":
        return "Give single characters, with spaces between them."
    if fault["type"] == "string_pattern_mismatch" and field.description:
        return f"This is not in the right form. {field.description}"
    if fault["type"] in _MESSAGES:
        return _MESSAGES[fault["type"]].format(*limits)
    message = fault["msg"].removeprefix("Value error, ").replace("Input should", "It should")
    return f"{message[:1].upper()}{message[1:]}."


def _about(form: Form, name: str, message: str) -> tuple[str, str]:
    """A check of a whole table names the settings at fault. Find the first, and give titles."""

    def titled(setting: re.Match[str]) -> str:
        field = form.field(dotted(name, setting[1].lower()))
        return f"“{field.title if field else setting[1]}”"

    words = re.findall(r"[a-z_]+(?:\.[a-z_]+)*", re.sub(r"'.*?'", "", message.lower()))
    named = (dotted(name, word + plural) for word in words for plural in ("", "s"))
    return next(filter(form.field, named), name), re.sub(r"`(.+?)`", titled, message)
