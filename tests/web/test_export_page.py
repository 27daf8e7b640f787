"""The export page: its downloads, and its form in a real browser."""

import codecs
import io
import zipfile

import pytest
import rispy
from playwright.sync_api import expect

from crowdtally.citations.prisma.flow import Flow
from crowdtally.formats.citations.records import read_records
from tests.campaign.small_review import ANSWERS, TITLES, add_searches, screen
from tests.web.sites import Visitor, organiser
from tests.web.test_organiser import signed_in

FILES = ["included.ris", "all.csv", "removed.ris", "prisma.svg", "prisma.png", "methods.txt"]


@pytest.fixture
def site(serve, tmp_path):
    """A finished screening, which has included 5 of its 10 studies."""
    site = serve("team-screening", recruiting={"invitation_only": False})
    add_searches(site.campaign, tmp_path)
    decided = [said.replace("Maybe", "Include") for said in ANSWERS["Ada"]]
    screen(site.campaign, dict.fromkeys(ANSWERS, decided))
    return site


def test_downloads_need_the_organiser_and_equal_those_of_the_command_and_the_zip(
    site, cli, tmp_path
):
    stranger, lead = Visitor(site.url), organiser(site)
    cli("export", site.campaign.folder, "--out", tmp_path / "out")
    zipped = zipfile.ZipFile(io.BytesIO(lead.send_form("/organiser/results/export").content))
    for name in FILES:
        assert stranger.get(f"/organiser/export/{name}").url.path == "/organiser/sign-in"
        reply = lead.get(f"/organiser/export/{name}")
        assert reply.headers["content-disposition"] == f'attachment; filename="{name}"'
        written = (tmp_path / "out" / name).read_bytes()
        assert written == zipped.read(name) and not written.startswith(codecs.BOM_UTF8)
        assert reply.content == codecs.BOM_UTF8 * name.endswith(".csv") + written
    included = rispy.loads(lead.get("/organiser/export/included.ris").text)
    assert sorted(TITLES.index(record["title"]) for record in included) == [0, 1, 2, 6, 7]
    for name in "everything.ris", "included.xlsx":
        assert lead.get(f"/organiser/export/{name}").status_code == 404


def test_a_downloaded_table_reads_back_as_the_commands_does(site, cli, tmp_path):
    cli("export", site.campaign.folder, "--out", tmp_path / "out")
    (tmp_path / "all.csv").write_bytes(organiser(site).get("/organiser/export/all.csv").content)
    assert read_records(tmp_path / "all.csv").equals(read_records(tmp_path / "out" / "all.csv"))


def test_the_notices_are_whole_sentences_that_say_what_doubt_means(site, monkeypatch):
    waiting = Flow(unrecorded=3, awaiting=3, doubtful_pairs=6)
    monkeypatch.setattr("crowdtally.web.organiser.export.flow_of", lambda _: waiting)
    monkeypatch.setattr("crowdtally.web.organiser.export.doubtful_decisions", lambda _: 1257)
    monkeypatch.setattr("crowdtally.web.organiser.export.methods_paragraph", lambda *_: "")
    page = " ".join(organiser(site).get("/organiser/export").text.split())
    assert "still to decide. You have" in page
    assert "less than 95% sure of 1,257 of these decisions" in page
    assert "You need not settle them all: the model's answer stands until you do." in page


def test_later_counts_that_make_no_sense_are_refused_and_the_rest_of_the_page_stands(site):
    lead = organiser(site)
    for query, message in {
        "not_retrieved=6": "Screening left 5 reports to retrieve",
        "not_retrieved=-1": "is not a count",
        "not_retrieved=" + "9" * 5000: "is not a count",
        "not_retrieved=0&reason=Small&count=": "needs a number",
        "not_retrieved=0&count=2": "needs a number",
        "reports=5": "Give 0 if you got them all.",
    }.items():
        page = lead.get(f"/organiser/export?{query}")
        assert page.status_code == 422
        assert message in page.text and "Reports sought for retrieval (n = 5)" in page.text
        assert 'href="/organiser/export/prisma.svg"' in page.text
        assert message in lead.get(f"/organiser/export/prisma.png?{query}").text


def test_a_campaign_that_screens_nothing_is_pointed_to_its_own_export(serve):
    lead = organiser(serve("disease-mentions"))
    assert "Go to the export" in lead.get("/organiser/export").text
    assert lead.get("/organiser/export/included.ris").status_code == 404


def test_the_lead_fills_in_the_later_stages_on_a_phone_and_copies_the_methods(site, new_page):
    page = signed_in(site, new_page(phone=True))
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.goto(f"{site.url}/organiser/export")
    page.get_by_label("Reports not retrieved").fill("1")
    page.get_by_role("button", name="Add a reason").click()
    page.get_by_label("Reason for excluding").nth(3).fill("<i>$5</i> & up")
    page.get_by_label("Reports excluded for this reason").nth(3).fill("2")
    page.get_by_label("Reports of included studies").fill("3")
    page.get_by_role("button", name="Update the diagram").click()
    expect(page.get_by_role("alert")).to_contain_text("1 not retrieved, 2 excluded and 3 included")
    expect(page.get_by_role("alert")).to_be_in_viewport()
    page.get_by_label("Reports of included studies").fill("2")
    page.get_by_label("Studies included").fill("1")
    page.get_by_label("Studies included").press("Enter")
    expect(page.locator(".diagram:visible")).to_contain_text("<i>$5</i> & up")
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    with page.expect_download() as download:
        page.get_by_role("link", name="Download SVG").press("Enter")
    drawn = download.value.path().read_text(encoding="utf-8")
    assert "assessed for eligibility (n = 4)" in drawn and "in review (n = 1)" in drawn
    page.get_by_role("button", name="Copy").press("Enter")
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()") == page.locator(".methods").inner_text()
