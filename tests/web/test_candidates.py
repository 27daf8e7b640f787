"""Marks in an item's text, and its own candidates, in the browser."""

import re
import tomllib
from contextlib import ExitStack, nullcontext

import polars as pl
import pytest
from playwright.sync_api import expect

from crowdtally import ask_concepts, ask_relations, notices
from tests.extraction.conftest import corpus_of
from tests.web.forms import OpenForm
from tests.web.sites import organiser, serving

TEXT = "<b>[[Aspirin|Drug=A]]</b> gave [[gout<i>|Ill=G1]] ⟦Drug: twice⟧."
NAMES = [("G1", "Gout <script>"), ("G1", "podagra & <b>"), ("G2", "Gout"), ("G3", "Gout")]


@pytest.fixture
def site_of(tmp_path, monkeypatch):
    monkeypatch.setattr("crowdtally.web.app.refitting", nullcontext)
    with ExitStack() as stack, notices.collecting(quiet=True):

        def start(asked):
            asked.save(tmp_path)
            return stack.enter_context(serving(tmp_path))

        yield start


def test_a_candidate_is_picked_by_key_survives_a_reload_and_is_named(site_of, new_page):
    names = pl.DataFrame(NAMES, ["concept", "name"], orient="row")
    corpus = corpus_of(TEXT, TEXT.replace("=G1", "") + " More.")
    site, page = site_of(ask_concepts(corpus, label="Ill", vocabulary=names)), new_page()
    page.goto(site.qualified("ada")[1])
    expect(page.locator("legend")).to_have_text("Which of these is meant by gout<i>?")
    options = page.locator(".option")
    order = options.all_inner_texts()
    expect(options.last).to_have_text(re.compile(r"None of these\s+0"))
    expect(options.filter(has_text="Gout <script>")).to_contain_text("Also: podagra & <b>")
    page.keyboard.press(options.filter(has_text="Gout (G3)").locator("kbd").inner_text())
    page.reload()
    expect(page.get_by_role("radio", name="Gout (G3)")).to_be_checked()
    assert options.all_inner_texts() == order
    page.keyboard.press("Enter")
    expect(page.locator("#summary")).to_contain_text("said Gout (G3). The answer is Gout <script>.")
    visitor = organiser(site)
    assert "Gout &lt;script&gt;" in visitor.get("/organiser/items").text
    assert "G3" in visitor.get("/organiser/items/1").text


def test_each_side_has_its_own_colour_and_tag_and_text_stays_text(site_of, new_page):
    wording = {"relation": "causes", "question": "Did {first} <i>cause</i> {second}?"}
    site = site_of(ask_relations(corpus_of(TEXT), between="Drug,Ill", **wording))
    page = new_page(phone=True)
    page.goto(site.qualified("ada")[1])
    expect(page.locator(".text")).to_have_text(
        "<b>AspirinDrug</b> gave gout<i>Ill 〚Drug: twice〛."
    )
    expect(page.locator("legend")).to_have_text("Did Aspirin <i>cause</i> gout<i>?")
    expect(page.locator("mark.label-0")).to_have_text(["Aspirin"] * 2)
    expect(page.locator("mark.label-1")).to_have_text(["gout<i>"] * 2)
    page.locator(".option", has_text="Yes").tap()
    page.get_by_role("button", name="Submit").tap()
    expect(page.locator("#summary")).to_contain_text("You said Yes.")


def test_the_question_can_be_reworded_in_the_organisers_form(site_of):
    worded = {"choices": ["Yes", "Partly", "No"], "positive": ["Yes", "Partly"]}
    site = site_of(ask_relations(corpus_of(TEXT), between="Drug,Ill", relation="r", **worded))
    form = OpenForm(organiser(site), "task")
    assert form.send({"questions.0.text": "Is {second} from {first}?"}).is_saved
    (saved,) = tomllib.loads((site.campaign.folder / "campaign.toml").read_text())["questions"]
    assert (saved["text"], saved["same_as"]) == ("Is {second} from {first}?", {"Partly": "Yes"})
