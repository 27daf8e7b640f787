"""Markdown, marked text and amounts, and the words of the three templates."""

import re
from decimal import Decimal
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crowdtally.campaign.creating import create_campaign
from crowdtally.campaign.template_list import TEMPLATES
from crowdtally.data.tokens import tokenize
from crowdtally.reports.highlights import TOUCHING, Highlight, paragraphs
from crowdtally.web import prose
from crowdtally.web.line_breaks import with_line_breaks
from crowdtally.web.rendering import money, with_code


@given(st.text(min_size=2, max_size=30), st.data())
def test_each_character_gets_the_styles_that_cover_it(text, data):
    ends = st.lists(st.integers(0, len(text)), min_size=2, max_size=2, unique=True).map(sorted)
    stretches = data.draw(st.lists(ends, max_size=5))
    highlights = [Highlight(*stretch, f"s{n}") for n, stretch in enumerate(stretches)]
    item = SimpleNamespace(text=text, passages=[(0, 1, "title"), (1, len(text), "abstract")])
    pieces = [piece for _, pieces in paragraphs(item, highlights) for piece in pieces]
    shown = [
        (character, piece.styles.removesuffix(TOUCHING).split())
        for piece in pieces
        for character in piece.text
    ]
    assert shown == [
        (character, [h.style for h in highlights if h.start <= at < h.end])
        for at, character in enumerate(text)
    ]
    assert sorted(h for piece in pieces for h in piece.ending) == sorted(highlights)


def test_markdown_keeps_html_as_text_and_drops_comments():
    html = prose.render(
        "<!-- a note -->\n\n<script>x</script> [a](javascript:x)\n\n"
        "```example\n<b> [[<i>|Gene]] [[flu]]\n? <u>Ill = Yes / [[No]]\n```",
        ("Disease", "Gene"),
    )
    assert not re.search(r"a note|<(script|a|b|i|u)\b", html)
    assert '<mark class="label-1">&lt;i&gt;</mark>' in html
    assert '<mark class="label-0">flu</mark>' in html
    assert '<mark class="option">No</mark>' in html


@pytest.mark.parametrize(
    ("amount", "currency", "shown"),
    [("0.06", "USD", "$0.06"), ("1200", "GBP", "£1,200.00"), ("0.0125", "CHF", "0.0125 CHF")],
)
def test_money_is_never_rounded(amount, currency, shown):
    assert money(Decimal(amount), currency) == shown


@pytest.mark.parametrize("template", TEMPLATES)
def test_each_rule_of_a_template_has_a_worked_example(tmp_path, template):
    with create_campaign(tmp_path, template) as campaign:
        rules = prose.render(campaign.instructions).split("<h2>")[1:]
    assert len(rules) == (7 if template == "disease-mentions" else 4)
    for rule in rules:
        assert re.search(r'<figure class="example">.*<mark', rule)
        assert all((tmp_path / image).is_file() for image in re.findall(r'src="(.+?)"', rule))


def test_a_command_in_a_message_is_set_as_code_and_the_rest_stays_text():
    assert with_code("<b> `add <file>`") == "&lt;b&gt; <code>add &lt;file&gt;</code>"


@pytest.mark.parametrize(
    "tag", ["<br>", "<br/>", "<BR />", "</br>", '<br clear="all">', "&lt;br /&gt;", "<br> \r\n"]
)
def test_a_line_break_in_any_spelling_moves_no_word(tag):
    text = f"𝛼 gout{tag}flu"
    shown = with_line_breaks(text)
    assert len(shown) == len(text)
    assert shown.count("\n") == 1
    assert [text[start:end] for start, end in tokenize(shown)] == ["𝛼", "gout", "flu"]


@pytest.mark.parametrize("text", ["<b>x</b>", "<brca1>", "IgG <br and IgM> 4", "<br", "&amp;"])
def test_nothing_else_is_taken_for_a_line_break(text):
    assert with_line_breaks(text) == text
