"""The page, its tables and its figures."""

import re

import numpy as np
import polars as pl
import pytest

from crowdtally.reports import figures, page

HOSTILE = "</script><img src=x onerror=alert(1)>$a_$ 猫"
A4_WIDTH = 703  # In pixels, within the margins. Letter is wider.


def around(html):
    return page.render("base.html").replace("<main>", f"<main>{html}")


def column(tab, number):
    return tab.locator(f"tbody td:nth-child({number})").all_inner_texts()


def test_a_table_sorts_searches_and_pages(show):
    frame = pl.DataFrame({"Who": ["w10", "w9", HOSTILE, "w2"], "Labels": [900, 1200, None, -3]})
    tab = show(around(page.table(frame, page=3)))
    assert column(tab, 1) == ["w10", "w9", HOSTILE]
    tab.get_by_role("button", name="Labels").click()
    assert column(tab, 2) == ["-3", "900", "1,200"]
    tab.get_by_role("button", name="Labels").click()
    assert column(tab, 2) == ["1,200", "900", "-3"]
    tab.get_by_label("Next page").click()
    assert (column(tab, 1), tab.inner_text("output")) == ([HOSTILE], "4–4 of 4")
    tab.get_by_label("Search").fill("W")
    tab.get_by_role("button", name="Who").click()
    assert column(tab, 1) == ["w2", "w9", "w10"]
    tab.get_by_label("Search").fill("nobody")
    assert tab.inner_text("output") == "No match"


def test_a_long_table_makes_one_page_of_elements_and_says_what_it_cut():
    html = page.table(pl.DataFrame({"N": range(page.MOST_ROWS + 1)}), page=5)
    assert html.count("<td") == 5
    assert "first 100,000 of 100,001" in html


def test_a_table_that_was_given_only_its_first_rows_names_the_file_with_the_rest():
    first = pl.DataFrame({"N": range(3)})
    html = page.table(first, total=4000, rest="all.csv")
    assert "cut to the first 3 of 4,000 rows" in html
    assert "<code>all.csv</code>" in html
    assert "all.csv" not in page.table(first, total=3, rest="all.csv")


def test_a_table_prints_every_row_and_then_goes_back_to_where_it_was(show, printed):
    names = [f"w{n}" for n in range(40)]
    tab = show(around(page.table(pl.DataFrame({"Who": names}), page=3)))
    tab.get_by_label("Search").fill("w1")
    tab.get_by_label("Next page").click()
    assert printed(tab, "td") == names
    assert (column(tab, 1), tab.inner_text("output")) == (["w12", "w13", "w14"], "4–6 of 11")


def test_every_column_fits_the_width_of_the_paper(show):
    texts = {f"Text {n}": ["5f3a" * 12] for n in range(3)}
    numbers = {f"Number {n}": [0.123] for n in range(8)}
    tab = show(around(page.table(pl.DataFrame(texts | numbers))), width=A4_WIDTH)
    right_edge = "document.querySelector('td:last-child').getBoundingClientRect().right"
    assert tab.evaluate(right_edge) > A4_WIDTH
    tab.emulate_media(media="print")
    assert tab.evaluate(right_edge) <= A4_WIDTH


@figures.figure("A line")
def line(axes, name, top):
    axes.plot([0, top], marker="o", label=name)
    axes.set(xlabel=name)


def test_text_in_a_figure_stays_text(show):
    tab = show(around(line(HOSTILE, 1)))
    assert HOSTILE in tab.locator("svg text").all_text_contents()
    assert HOSTILE in tab.inner_text(".legend")


@figures.figure("Lines in every colour")
def rainbow(axes):
    for height, colour in enumerate(figures.COLOURS):
        axes.plot([0, 1], [height] * 2, color=colour, marker="o", label=f"fill: {colour}")
    axes.set(xlabel=f"fill: {figures.BLUE}")


def luminance(colour):
    channels = np.array(re.findall(r"\d+", colour)[:3], float) / 255
    linear = np.where(channels <= 0.04045, channels / 12.92, ((channels + 0.055) / 1.055) ** 2.4)
    return linear @ [0.2126, 0.7152, 0.0722]


@pytest.mark.parametrize(
    ("media", "theme", "is_dark"),
    [("screen", "light", False), ("screen", "dark", True), ("print", "dark", False)],
)
def test_text_and_figures_follow_the_theme_but_not_onto_paper(show, media, theme, is_dark):
    table = page.table(pl.DataFrame({"Who": ["w1"]}))
    tab = show(around(f"<section><h2>Lines</h2>{rainbow()}{table}</section>"))
    tab.emulate_media(media=media, color_scheme=theme)

    def shades(selector, style):
        script = f"all => all.map(each => getComputedStyle(each).{style})"
        return np.array([*map(luminance, tab.locator(selector).evaluate_all(script))]) + 0.05

    (card,) = shades("section", "backgroundColor")
    assert (card < 0.1) == is_dark
    for selector, style, least in [
        ("h2, th, td, .legend li", "color", 4.5),
        ("svg text", "fill", 4.5),
        ("svg use", "fill", 3),
        (".legend span", "color", 3),
    ]:
        inks = shades(selector, style)
        assert np.maximum(inks / card, card / inks).min() >= least, selector
    assert f"fill: {figures.BLUE}" in tab.locator("svg text").all_text_contents()


def test_figures_repeat_exactly_and_share_no_names():
    first, second = line("a", 1), line("a", 2)
    assert first == line("a", 1)
    names = [set(re.findall(r' id="([^"]+)"', html)) for html in (first, second)]
    assert names[0].isdisjoint(names[1])
    assert set(re.findall(r'(?:url\(|href=")#([\w-]+)', first)) == names[0]


@pytest.mark.parametrize(
    ("share", "text"), [(0.5, "50%"), (0.1234, "12.3%"), (1, "100%"), (0.9999, "over 99.9%")]
)
def test_percent(share, text):
    assert page.percent(share) == text
