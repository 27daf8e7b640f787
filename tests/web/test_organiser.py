"""The organiser's pages, in a real browser."""

import zipfile

from playwright.sync_api import expect

from crowdtally.campaign.fitting.refit import refit
from crowdtally.campaign.work import path, readings
from crowdtally.campaign.work.steps import ReadingStep
from tests.web.hands import Mouse, document_text, leaving, marks
from tests.web.sites import AWKWARD, PASSWORD, marking, organiser

DOCUMENTS = [AWKWARD.format(n) for n in range(4)]


def signed_in(site, page):
    page.goto(site.set_up_link())
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_label("The same again").fill(PASSWORD)
    Mouse(page).button("Save and sign in")
    return page


def tab(page, name, subtab=None):
    for bar, link in ("Organiser", name), (name, subtab):
        if link:
            with leaving(page):
                page.get_by_role("navigation", name=bar).get_by_role("link", name=link).click()


def read_all(site, name, answer):
    worker, _ = site.qualified(name)
    while isinstance(step := path.next_step(site.campaign, worker), ReadingStep):
        readings.submit(site.campaign, worker, step.lease, answer(step))


def read_site(serve):
    site = serve("disease-mentions", DOCUMENTS, work={"readings": 4})
    site.set_gold("doc-00", ["CF"], "training")
    for name, phrase in [("<b>ada</b>", "gout"), ("bo", "gout"), ("cy", "then"), ("di", "then")]:
        read_all(
            site, name, lambda step, phrase=phrase: {"spans": marking(step.text, "CF", phrase)}
        )
    refit(site.campaign)
    return site


def test_marking_training_and_gold_in_plain_documents(serve, new_page):
    site = serve("disease-mentions", DOCUMENTS, training={"items": 1})
    page = signed_in(site, new_page())
    mouse = Mouse(page)
    expect(page.get_by_text("There is no gold")).to_be_visible()
    mouse.button("Mark training and gold items")
    for role in "Training", "Gold":
        expect(page.get_by_role("radio", name=role)).to_be_checked()
        text = document_text(page)
        mouse.sweep("cystic", "fibrosis")
        mouse.button("Save")
        item = site.item(f"doc-{DOCUMENTS.index(text):02}")
        assert (item.role, item.gold) == (role.lower(), marking(text, "cystic fibrosis"))
    mouse.button("Stop here")
    expect(page.locator(".notice.warn")).to_have_count(0)


def test_watching_and_managing_workers(serve, new_page):
    page = signed_in(read_site(serve), new_page())
    mouse, main = Mouse(page), page.get_by_role("main")
    expect(page.locator(".figure")).to_contain_text(["100%", "$1.20"])
    expect(page.get_by_role("row", name="Passed the quiz")).to_contain_text("4")
    mouse.button("Pause")
    expect(main).to_contain_text("paused")
    mouse.button("Resume")

    tab(page, "Workers", "Survey")
    expect(page.get_by_role("row", name="<b>baker</b>")).to_contain_text("4")

    tab(page, "Workers", "Links")
    mouse.button("Make an invitation")
    assert "/?invitation=" in page.get_by_label("Invitation link").input_value()
    mouse.button("Revoke")
    expect(main).to_contain_text("revoked")

    tab(page, "Workers")
    mouse.button("<b>ada</b>")
    expect(main).to_contain_text("Precision")
    expect(main).to_contain_text("Picked at random")
    mouse.button("Block")
    expect(page.get_by_role("heading", level=1)).to_contain_text("blocked")
    mouse.button("Unblock")
    mouse.button("Reset link")
    worker = new_page()
    worker.goto(page.get_by_label("Their new resume link").input_value())
    expect(worker.get_by_role("main")).to_contain_text("4 items")
    mouse.button("Back to the worker")
    mouse.button("Erase personal data")
    expect(main).not_to_contain_text("ada")

    mouse.button("Sign out")
    page.get_by_label("Password").fill(PASSWORD)
    mouse.button("Sign in")
    expect(page.get_by_role("heading", level=1)).to_contain_text("Overview")


def test_settling_then_the_report_and_the_export(serve, new_page):
    site = read_site(serve)
    page = signed_in(site, new_page())
    mouse = Mouse(page)
    tab(page, "Items")
    page.get_by_label("Id or words").fill("Case 2")
    mouse.button("Search")
    page.get_by_role("row", name="doc-02").get_by_role("link").click()
    expect(page.get_by_role("row", name="gout 2/4")).to_be_visible()
    expect(page.get_by_role("heading", name="Consensus")).to_contain_text("by the model")

    tab(page, "Queue")
    mouse.button("Settle them in turn")
    text = document_text(page)
    for extra in set(marks(page)) - {"CF"}:
        mouse.toggle(extra)
    mouse.button("Save")
    settled = site.item(f"doc-{DOCUMENTS.index(text):02}")
    assert (settled.role, settled.gold) == ("settled", marking(text, "CF"))

    tab(page, "Results")
    for survey in False, True:
        page.reload()
        page.get_by_role("checkbox").set_checked(survey)
        with page.expect_download() as download:
            page.get_by_role("button", name="Download the export").click()
        with zipfile.ZipFile(download.value.path()) as export:
            assert {"annotations.csv", "ledger.csv", "readings.csv"} <= set(export.namelist())
            assert any(b"Baker" in export.read(name) for name in export.namelist()) == survey
    mouse.button("Make the report")
    page.get_by_role("link", name="Open the report").click(timeout=120_000)
    expect(page.locator("body")).to_contain_text("<b>ada</b>")


def test_settling_a_question(serve, new_page):
    site = serve("citation-screening", gold={"share": 0})
    for name, choice in ("ada", "Include"), ("bo", "Exclude"):
        read_all(site, name, lambda step, choice=choice: {"answers": {"include": choice}})
    refit(site.campaign)
    page = signed_in(site, new_page())
    tab(page, "Workers")
    Mouse(page).button("ada")
    expect(page.get_by_role("main")).to_contain_text("Sensitivity")
    page.goto(f"{site.url}/organiser/items/{site.item('sample-09').id}/mark")
    page.keyboard.press("e")
    Mouse(page).button("Save")
    assert site.item("sample-09").gold == {"include": "Exclude"}
    Mouse(page).button("Make ordinary")
    assert site.item("sample-09").role == "regular"


def test_a_failed_refit_is_shown(serve, monkeypatch):
    site = serve()
    read_all(site, "ada", lambda step: {"spans": []})
    monkeypatch.setattr("crowdtally.campaign.fitting.findings.conclude", lambda *evidence: 1 / 0)
    refit(site.campaign)
    assert "ZeroDivisionError" in organiser(site).get("/organiser").text


def test_a_report_of_no_readings_says_why_not(serve, new_page):
    page = signed_in(serve(), new_page())
    tab(page, "Results")
    Mouse(page).button("Make the report")
    expect(page.get_by_role("alert")).to_contain_text("readings")
