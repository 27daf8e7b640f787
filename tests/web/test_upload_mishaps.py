"""Uploads of files that are not what the readers expect, and a lead whose hand slips."""

# ruff: noqa: F811

import pytest
from playwright.sync_api import expect

from crowdtally.campaign.items.adding import add_items
from crowdtally.campaign.reloading import reload
from crowdtally.errors import InputError
from tests.campaign.searches import look_alike, pairs_in, paper, ris_text, rows, search
from tests.campaign.test_adding import PNG, contents, written
from tests.web.forms import choose_template
from tests.web.sites import PASSWORD, organiser
from tests.web.test_upload import UPLOAD, lead, zipped  # noqa: F401

pytestmark = pytest.mark.filterwarnings("ignore::crowdtally.errors.CrowdtallyWarning")

FIELDS = "title", "abstract", "authors", "year", "journal"
ROW = "Gout in the old town", "We asked who had gout.", "Gros, P.", "2008", "Gut"


def table(header):
    return "Mine.csv", f"{header}\n{';'.join(ROW)}\n".encode()


def stored_fields(campaign):
    return rows(campaign, f"SELECT {', '.join(FIELDS)} FROM records")


@pytest.mark.parametrize(
    "header",
    [
        "Titel;Zusammenfassung;Autoren;Jahr;Zeitschrift",
        "Titre;Résumé;Auteurs;Année;Revue",
        "Título;Resumen;Autores;Año;Revista",
        "Título;Resumo;Autores;Ano;Periódico",
    ],
)
def test_usual_names_in_other_languages_are_known(lead, header):
    lead = lead()
    lead.send(table(header))
    lead.add()
    assert stored_fields(lead.campaign) == [ROW]


def test_a_citations_columns_can_be_named(lead):
    lead, names = lead(), ("Otsikko", "Tiivistelmä", "Tekijät", "Vuosi", "Lehti")
    page = lead.send(table(";".join(names)))
    assert "name the columns of titles" in page and "Column of authors" in page
    assert "These are plain texts" in lead.add(text_0="Otsikko")
    named = {f"{field}_0": name for field, name in zip(FIELDS, names, strict=True)}
    assert "There is no column 'Year'" in lead.add(text_0="", **named | {"year_0": "Year"})
    assert "These are plain texts" not in lead.add(**named)
    lead.add()
    assert stored_fields(lead.campaign) == [ROW]
    assert [(item.title, item.text) for item in contents(lead.campaign).values()] == [ROW[:2]]


def test_a_clash_of_ids_is_blamed_on_the_right_thing(lead, tmp_path):
    campaign = lead().campaign
    one, other = (written(tmp_path / f"{n}.csv", f"id,text\n1,Text {n}\n") for n in "ab")
    with pytest.raises(InputError, match="Another of these files has an item 1"):
        add_items(campaign, one, other)
    written(one, "title,author,year\nGout in town,Gros,2008\n")
    written(other, "text,more\nGout in town,1\n")
    assert add_items(campaign, one, other).regular == 2


@pytest.mark.parametrize("is_zipped", [False, True])
def test_unusable_files_are_named_and_hold_nothing_up(lead, is_zipped):
    lead = lead("galaxy-questions")
    assert "Images or texts" in lead.visitor.get(UPLOAD).text
    files = {"a.png": PNG, "b.png": PNG + b"b", "broken.jpg": b"nope", "c.tif": b"II*\0\x08"}
    files |= {"d.pdf": b"%PDF-1.7", "e.pdf": b"%PDF-1.4", "f.docx": zipped({"word/a.xml": ""})}
    page = lead.send(*[("all.zip", zipped(files))] if is_zipped else files.items())
    for words in "broken.jpg", "is damaged", "A TIFF", "d.pdf and 1 more", "A PDF", "A Word file":
        assert words in page
    assert f"items from <bdi>{'all' if is_zipped else 'Images'}<" in lead.add()
    assert len(contents(lead.campaign)) == 2


def test_a_preview_does_not_outlive_its_template(lead):
    lead = lead("disease-mentions")
    lead.send(("c.txt", b"1|t|Gout in town\n1|a|We asked.\n1\t0\t4\tGout\tDisease\n"))
    choose_template(lead.visitor, "galaxy-questions")
    reload(lead.campaign)
    page = lead.visitor.get(lead.place).text
    assert "Read them again" in page and "Add to the campaign" not in page
    lead.add()
    assert (lead.upload.stage, lead.upload.summary.gold) == ("ready", 0)


def test_a_preview_warns_of_repeats_only_if_they_are_to_stay(lead):
    lead, text = lead(), ris_text([paper(1), paper(1)]).encode()
    page = lead.send(("a.ris", text), ("b.ris", text))
    assert "are in a.ris too" in page and "repeats the title" not in page
    lead.visitor.send_form(lead.place, **lead.form(), keep_duplicates="on")
    assert "repeats the title" in lead.look()


def test_a_double_press_decides_one_pair(serve, new_page, tmp_path):
    site, page = serve("citation-screening"), new_page()
    organiser(site)
    papers = [shape(n) for n in range(3) for shape in (paper, look_alike)]
    add_items(site.campaign, search(tmp_path, "a", papers))
    page.clock.set_fixed_time(1_000)
    page.goto(f"{site.url}/organiser/duplicates")
    page.get_by_label("Password").fill(PASSWORD)
    page.keyboard.press("Enter")
    expect(page.locator("main")).to_contain_text("Pair 1 of 3")
    for seconds, left in (1_000, 2), (1_000.2, 2), (1_002, 1):
        page.wait_for_load_state()
        page.clock.set_fixed_time(seconds)
        page.keyboard.press("d")
        page.wait_for_load_state("networkidle")
        expect(page.locator("main")).to_contain_text(f"Pair 1 of {left}")
    assert len(pairs_in(site.campaign, "apart")) == 2
