"""The organiser's Markdown as HTML, with worked examples. Raw HTML in it stays text."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup, escape

from crowdtally.data.brackets import MARK
from crowdtally.reports.highlights import label_style

_COMMENT = re.compile(r"^<!--.*?-->", re.DOTALL | re.MULTILINE)
_IMAGE = re.compile(r"!\[(.*)\]\((\S+)\)")
_OWN_LINK = re.compile(r'(?<=<a href=")/(instructions)?(?=["#])')
_QUESTION = re.compile(r"\? (.+?) = (.+)")


@lru_cache(maxsize=64)
def render(markdown: str, labels: tuple[str, ...] = ()) -> Markup:
    """Render a page's Markdown. `labels` are the campaign's, whose examples get their colours.

    A fenced block of kind `example` is a worked example. Each of its lines is an image,
    `? A question = One answer / [[The chosen answer]]`, or text with `[[marks]]` and
    `[[marks|Label]]`.
    """
    parser = MarkdownIt("js-default")
    labels = tuple(dict.fromkeys([*labels, *(name for _, name in MARK.findall(markdown) if name)]))
    plain_fence = parser.renderer.rules["fence"]  # type: ignore[attr-defined]

    def fence(_: Any, tokens: Sequence[Token], index: int, *rest: Any) -> str:
        if tokens[index].info.strip() != "example":
            return str(plain_fence(tokens, index, *rest))
        lines = (line.strip() for line in tokens[index].content.splitlines())
        body = Markup().join(_example_line(line, labels) for line in lines if line)
        return str(Markup('<figure class="example">{}</figure>').format(body))

    parser.add_render_rule("fence", fence)
    return Markup(parser.render(_COMMENT.sub("", markdown)))


def handing_on(html: Markup, query: str) -> Markup:
    """Add a query, such as an invitation, to the links to the welcome page and the instructions."""
    return Markup(_OWN_LINK.sub(lambda link: f"{link[0]}{escape(query)}", html))


def _example_line(line: str, labels: Sequence[str]) -> Markup:
    if image := _IMAGE.fullmatch(line):
        return Markup('<img alt="{}" src="{}">').format(*image.groups())
    if question := _QUESTION.fullmatch(line):
        answers = Markup().join(map(_example_answer, question[2].split(" / ")))
        return Markup('<p class="asked"><span>{}</span>{}</p>').format(question[1], answers)
    before, *rest = MARK.split(line)
    html = Markup('<p dir="auto">{}').format(before)
    for text, label, after in zip(rest[::3], rest[1::3], rest[2::3], strict=True):
        html += Markup('<mark class="{}">{}</mark>').format(label_style(label, labels), text)
        html += Markup('<small class="tag">{}</small>').format(label) if label else ""
        html += after
    return html + Markup("</p>")


def _example_answer(answer: str) -> Markup:
    if chosen := MARK.fullmatch(answer.strip()):
        return Markup('<mark class="option">{}</mark>').format(chosen[1])
    return Markup('<span class="option">{}</span>').format(answer)
