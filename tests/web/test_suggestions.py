"""Suggestions in the workers' page, in Chromium, and in the organiser's upload."""

import pytest
from playwright.sync_api import expect

from crowdtally.data.documents import Document, Span
from crowdtally.formats.corpus import write_stream
from tests.campaign.test_suggestions import DOCS, TRUTH, add, stored, suggested, tag, texts  # noqa: F401
from tests.web.hands import Finger, Keyboard, Mouse, marks
from tests.web.sites import AWKWARD, marking, organiser
from tests.web.test_upload import lead  # noqa: F401

TEXT = AWKWARD.format(1)


@pytest.fixture
def site(serve, tmp_path):
    site = serve("disease-mentions", [TEXT], unaided_share=0)
    spans = [Span(**span) for span in marking(TEXT, "fibrosis", "gout")]
    write_stream([(Document("doc-00", TEXT), spans)], tmp_path / "found.csv")
    add(site.campaign, suggestions=tmp_path / "found.csv")
    return site


@pytest.mark.parametrize("hand", [Mouse, Keyboard, Finger])
def test_suggestions_are_corrected_and_stay_so(site, new_page, hand):
    page = new_page(phone=hand is Finger)
    page.goto(site.qualified("ada")[1])
    expect(page.get_by_text("A program suggested marks here")).to_be_visible()
    assert sorted(marks(page)) == ["fibrosis", "gout"]
    for word in ("gout", "fibrosis"):
        hand(page).toggle(word)
    page.reload()
    assert marks(page) == []
    hand(page).sweep("cystic", "fibrosis")
    page.get_by_role("button", name="Submit").click()
    expect(page.get_by_text("You are the first")).to_be_visible()
    assert site.item("doc-00").readings[0]["answer"] == marking(TEXT, "cystic fibrosis")


def test_the_organisers_own_answer_starts_from_no_suggestion(site):
    page = organiser(site).get(f"/organiser/items/{site.item('doc-00').id}/mark").text
    assert '"marks": []' in page and "A program" not in page


def test_an_uploaded_table_of_a_taggers_spans_is_taken_as_suggestions(lead, tmp_path, texts):  # noqa: F811
    lead, found = lead("disease-mentions"), tag(table := tmp_path / "found.csv")
    page = lead.send(*((file.name, file.read_bytes()) for file in (texts, table)))
    assert "24 items will get a program's marks as suggestions" in page
    lead.add()
    assert suggested(lead.campaign) == found
    assert {item.role for item in stored(lead.campaign).values()} == {"regular"}
    table.write_text(f"doc,start,end,label,probability\n{DOCS[0]},0,3,Disease,0.5\n")
    lead.send((table.name, table.read_bytes()))
    assert "now has the suggestions" in lead.add()
    assert suggested(lead.campaign) == found | {DOCS[0]: [[0, 3, "Disease"]]}


def test_an_upload_says_that_it_will_trust_marks_and_can_be_told_not_to(lead, tmp_path):  # noqa: F811
    lead = lead("disease-mentions")
    write_stream(
        ((TRUTH.documents[r.doc], r.spans) for r in TRUTH.readings), file := tmp_path / "c.jsonl"
    )
    assert "will be trusted as right" in lead.send((file.name, file.read_bytes()))
    assert "will be trusted" not in lead.add(use_0="tagged")
    lead.add()
    assert all(
        item.suggested is not None and item.gold is None for item in stored(lead.campaign).values()
    )
