"""The organiser's Markdown as HTML, with worked examples. Raw HTML in it stays text."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from markdown_it import MarkdownIt
from markupsafe import Markup

from crowdtally.data.brackets import MARK
from crowdtally.reports import page
from crowdtally.reports.highlights import label_style

_COMMENT = re.compile(r"^<!--.*?-->", re.DOTALL | re.MULTILINE)
_IMAGE = re.compile(r"!\[(.*)\]\((\S+)\)")
_QUESTION = re.compile(r"\? (.+?) = (.+)")


@lru_cache(maxsize=64)
def render(markdown: str, labels: tuple[str, ...] = ()) -> Markup:
    """Render a page's Markdown. `labels` are the campaign's, which give examples their colours.

    A fenced block of kind `example` is a worked example. Each of its lines is an image,
    `? A question = One answer / [[The chosen answer]]`, or text with `[[marks]]` and
    `[[marks|Label]]`.
    """
    parser = MarkdownIt("js-default")
    tokens = parser.parse(_COMMENT.sub("", markdown))
    for token in tokens:
        if token.type == "fence" and token.info.strip() == "example":
            written = (line.strip() for line in token.content.splitlines())
            lines = [_parts(line, labels) for line in written if line]
            token.type = "html_block"
            token.content = page.render("web/templates/example.html", lines=lines)
    return Markup(parser.renderer.render(tokens, parser.options, {}))


def _parts(line: str, labels: Sequence[str]) -> tuple[str, str, Any]:
    """What a line of an example is, the text that it starts with, and the rest."""
    if image := _IMAGE.fullmatch(line):
        return "image", image[1], image[2]
    if asked := _QUESTION.fullmatch(line):
        return "asked", asked[1], [(a, MARK.fullmatch(a.strip())) for a in asked[2].split(" / ")]
    before, *rest = MARK.split(line)
    styles = [label_style(label, labels) for label in rest[1::3]]
    return "text", before, zip(rest[::3], rest[1::3], styles, rest[2::3], strict=True)
