"""Spans typed into the text itself, as `[[asthma]]` or `[[asthma|Disease]]`."""

import re

from crowdtally.data.documents import Span

MARK = re.compile(r"\[\[((?:(?!\[\[|\]\])[^|])+)(?:\|([^\]|]+))?\]\]")


def without_marks(marked: str, label: str = "") -> tuple[str, list[Span]]:
    """Return the plain text and its spans. A mark that names no label gets `label`."""
    text, *rest = MARK.split(marked)
    spans = []
    for mention, named, after in zip(rest[::3], rest[1::3], rest[2::3], strict=True):
        spans.append(Span(len(text), len(text) + len(mention), named or label))
        text += mention + after
    return text, spans
