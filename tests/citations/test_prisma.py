"""The PRISMA flow: its arithmetic, and its diagram as other programs read it."""

import io
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path
from PIL import Image

from crowdtally.citations.prisma.flow import Flow, FullText
from crowdtally.citations.prisma.layout import PAGE_WIDTH, PHONE_WIDTH
from crowdtally.citations.prisma.png import draw_png, missing_letters
from crowdtally.citations.prisma.svg import draw_svg
from crowdtally.errors import InputError

SVG = "{http://www.w3.org/2000/svg}"
FINISHED = Flow(
    databases={"PubMed": 1200, "Embase": 1800},
    registers={"ClinicalTrials.gov": 40},
    duplicates=900,
    empty=3,
    excluded={"": 750, "Wrong population": 1300},
    included=87,
)
AWKWARD_NAMES = ["$x^2$ <b> & co", "Научная библиотека", "W" * 70, "a very long name " * 9]
CROWDED = Flow(
    databases={f"Database {n}": 100_000 for n in range(26)} | dict.fromkeys(AWKWARD_NAMES, 100_000),
    other_methods={"Citation searching": 20},
    duplicates=999_999,
    unread=1_000_000,
    certified_recall=0.95,
    excluded=dict.fromkeys(AWKWARD_NAMES, 200_000),
    awaiting=100_000,
    included=100_021,
    doubtful_pairs=123_456,
    samples=True,
)


def words_of(flow):
    texts = ElementTree.fromstring(draw_svg(flow)).iter(f"{SVG}text")
    return " ".join(" ".join(text.text for text in texts).split())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"included": 88}, "3,040 records, but .* 3,041"),
        ({"duplicates": 899}, "3,040 records, but .* 3,039"),
        ({"empty": -1, "duplicates": 904}, "below zero"),
        ({"unread": 1, "included": 86}, "no recall is certified"),
        ({"full_text": FullText(88)}, "87 reports to retrieve, but .* make 88"),
        ({"full_text": FullText(2, {"Too small": 86})}, "make 88"),
        ({"full_text": FullText(2, {"Too small": 50}, reports=34)}, "make 86"),
        ({"full_text": FullText(2, {"Too small": -1})}, "below zero"),
        ({"full_text": FullText(reports=87)}, "not retrieved is missing"),
        ({"full_text": FullText(0, studies=5)}, "go together"),
    ],
)
def test_counts_that_do_not_add_up_are_refused(change, message):
    with pytest.raises(InputError, match=message):
        replace(FINISHED, **change)


def test_a_finished_screening_fills_the_template_and_leaves_later_stages_blank():
    words = words_of(FINISHED)
    for expected in (
        "Databases (n = 3,000) Embase (n = 1,800) PubMed (n = 1,200)",
        "Registers (n = 40) ClinicalTrials.gov (n = 40)",
        "Duplicate records removed (n = 900)",
        "Records removed for other reasons (n = 3) No title or abstract (n = 3)",
        "Records screened (n = 2,137)",
        "Records excluded (n = 2,050) Wrong population (n = 1,300) No reason recorded (n = 750)",
        "Reports sought for retrieval (n = 87) Reports not retrieved (n = )",
        "Reports assessed for eligibility (n = )",
        "Studies included in review (n = )",
        "Page MJ",
    ):
        assert expected in words
    for absent in "Provisional", "awaiting", "other methods", "not screened", "sample":
        assert absent not in words


def test_later_stages_are_drawn_once_they_are_given():
    words = words_of(replace(FINISHED, full_text=FullText(2, {"Too small": 50}, 35, 31)))
    assert "eligibility (n = 85) Reports excluded (n = 50) Too small (n = 50)" in words
    assert "in review (n = 31) Reports of included studies (n = 35)" in words
    assert "(n = )" not in words


def test_whatever_is_undecided_makes_the_diagram_provisional():
    waiting = words_of(replace(FINISHED, included=80, awaiting=7))
    assert "Provisional: 7 records still" in waiting
    assert "Records awaiting a decision (n = 7)" in waiting
    assert "Provisional: 1 pair of possible" in words_of(replace(FINISHED, doubtful_pairs=1))


def test_unread_records_are_neither_screened_nor_excluded():
    words = words_of(replace(FINISHED, excluded={"": 50}, unread=2000, certified_recall=0.95))
    assert "Records not screened (n = 2,000) Left unread once a recall of at least 95%" in words
    assert "Records screened (n = 137) Records excluded (n = 50) Reports sought" in words


def test_names_stay_text_and_a_very_long_list_is_summed():
    assert "$x^2$ <b> & co (n = 100,000)" in words_of(CROWDED)
    assert "a b (n = 1)" in words_of(Flow(databases={"a\x00\x1b\ufffeb": 1}, included=1))
    many = Flow(databases={f"File {n}": 2 for n in range(500)}, included=1000)
    assert "File 38 (n = 2) 461 others (n = 922)" in words_of(many)


@pytest.mark.parametrize("width", [PAGE_WIDTH, PHONE_WIDTH])
@pytest.mark.parametrize("flow", [Flow(), FINISHED, CROWDED])
def test_text_stays_in_its_box_in_the_widest_font_and_no_boxes_overlap(flow, width):
    root = ElementTree.fromstring(draw_svg(flow, width))
    page, *boxes = (
        [float(box.get(name, 0)) for name in ("x", "y", "width", "height")]
        for box in root.iter(f"{SVG}rect")
    )
    for (x, y, w, h), (x2, y2, w2, h2) in combinations(boxes, 2):
        assert x + w < x2 or x2 + w2 < x or y + h < y2 or y2 + h2 < y
    for text in root.iter(f"{SVG}text"):
        x, y, size = (float(text.get(name)) for name in ("x", "y", "font-size"))
        font = FontProperties(
            family=["DejaVu Sans"], weight=text.get("font-weight", "normal"), size=size
        )
        length, *_ = text_to_path.get_text_width_height_descent(text.text, font, ismath=False)
        back = length / 2 if text.get("text-anchor") else 0
        if text.get("transform"):
            left, top, right, foot = x - size, y - back, x, y + back
        else:
            left, top, right, foot = x - back, y - size, x - back + length, y
        assert any(
            bx <= left and right <= bx + w and by <= top and foot <= by + h
            for bx, by, w, h in ([page] if size < 8 else boxes)
        ), text.text


def test_the_png_has_the_svgs_boxes_at_300_dpi():
    image = Image.open(io.BytesIO(draw_png(CROWDED)))
    assert image.info["dpi"] == pytest.approx((300, 300), abs=0.1)
    assert image.width == 2100
    grey = np.asarray(image.convert("L"))
    outlined = ElementTree.fromstring(draw_svg(CROWDED)).findall(f"{SVG}rect[@stroke='#1d2730']")
    assert len(outlined) == 11
    for box in outlined:
        x, y, w, h = (round(float(box.get(n)) * 300 / 72) for n in ("x", "y", "width", "height"))
        assert grey[y - 2 : y + 3, x : x + w].min(axis=0).max() < 80  # Its top edge is whole.
        assert grey[y + 9 : y + h - 9, x + 9 : x + w - 9].min() < 80  # It has text.


@pytest.mark.filterwarnings("error")
def test_a_letter_that_no_font_has_is_reported_and_still_drawn():
    flow = Flow(databases={"Каталог \U0010fffd": 1}, included=1)
    assert missing_letters(flow) == "\U0010fffd"
    assert draw_png(flow).startswith(b"\x89PNG")


def test_threads_draw_what_one_thread_does():
    with ThreadPoolExecutor(3) as pool:
        assert set(pool.map(draw_png, [FINISHED] * 3)) == {draw_png(FINISHED)}
