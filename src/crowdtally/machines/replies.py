"""Finding the answer in what a chat model said, which may also hold its thoughts and some prose."""

import json
import re
from collections.abc import Iterator
from typing import Any

from crowdtally.machines.forms.form import Unfit, excerpt
from crowdtally.machines.reader import Json

_THOUGHTS_START = re.compile(r"\s*(<(think|thinking|thought)>|\[THINK\])")
_THOUGHTS_END = re.compile(r"</(?:think|thinking|thought)>|\[/THINK\]|final<\|message\|>")


def without_thoughts(said: str) -> str:
    """What follows a model's thinking. Some templates open that themselves, before the reply."""
    try:
        json.loads(said)  # A reply that is all JSON may quote anything.
    except (ValueError, RecursionError):
        *thoughts, rest = _THOUGHTS_END.split(said, maxsplit=1)
        return rest.strip() if thoughts or not _THOUGHTS_START.match(said) else ""
    return said.strip()


def answer_in(said: str, field: str) -> Json:
    """The one JSON object that has this key, be it bare, fenced or among sentences."""
    found = [value for value in _objects(said) if field in value]
    if not found:
        raise Unfit(f'Your reply has no JSON object with the key "{field}".')
    if any(other != found[0] for other in found):
        raise Unfit("Your reply has several different answers. Give one.")
    return found[0]


def _objects(text: str) -> Iterator[Json]:
    decoder, start = json.JSONDecoder(object_pairs_hook=_without_twins, strict=False), 0
    while (start := text.find("{", start)) >= 0:
        try:
            value, start = decoder.raw_decode(text, start)
        except ValueError:
            start += 1
        except RecursionError:
            return
        else:
            yield value


def _without_twins(pairs: list[tuple[str, Any]]) -> Json:
    values = dict(pairs)
    for key, value in pairs:
        if values[key] is not value and values[key] != value:
            raise Unfit(f"Your reply gives {excerpt(key)} twice. Give it once.")
    return values
