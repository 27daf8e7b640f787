"""Reading whole records of citations."""

import csv
import json

import polars as pl
import pytest

from crowdtally.errors import InputError
from crowdtally.formats.check import check_file
from crowdtally.formats.citations.records import fields_of, read_records
from crowdtally.formats.items import read_items

pytestmark = pytest.mark.usefixtures("heard")

# For each sample, a field of its first record that no item has kept.
KEPT = {
    "citations.ris": ("AB", "BACKGROUND: It hurts.\nRESULTS: H2O helps."),
    "citations.nbib": ("DP", "2020 Jan 2"),
    "citations.xml": ("Abstract/CopyrightInformation", "Nobody's."),
    "citations.ciw": ("ID", "GOUT; COFFEE"),
    "citations.enw": ("%0", "Journal Article"),
    "citations.bib": ("month", "jan"),
    "refworks.txt": ("SR", "Electronic(1)"),
    "ovid_tags.txt": ("VN", "Ovid Technologies"),
    "ovid_headings.txt": ("Source", "Journal of Examples. 7(2):10-19, 2020 Jan."),
    "embase.txt": ("LAST PAGE", "19"),
    "cochrane.txt": ("AU", "Roe, Rémy"),
    "endnote.xml": ("authors/author", "Doe, Jane"),
    "csl.json": ("issued", '{"date-parts": [[2020, 1, 2]]}'),
}


@pytest.mark.parametrize(("name", "field"), KEPT.items())
def test_each_format_gives_its_items_and_its_other_fields(name, field, samples):
    records, items = read_records(samples / name), read_items(samples / name)
    assert records.select(items.columns).equals(items.fill_null(""))
    assert records["format"][0] == check_file(samples / name).format
    assert field in fields_of(records["fields"][0])
    assert records.null_count().sum_horizontal().item() == 0


def test_fields_keep_their_order_repeats_and_markup(save):
    text = "\n\nTY  - JOUR\nKW  - b\nTI  - <i>Gout</i>\nKW  - a\nZZ  - \nER  - \n"
    [record] = read_records(save(text, "a.ris")).to_dicts()
    assert (record["line"], record["title"]) == (3, "Gout")
    expected = [["TY", "JOUR"], ["KW", "b"], ["TI", "<i>Gout</i>"], ["KW", "a"], ["ZZ", ""]]
    assert json.loads(record["fields"]) == expected


@pytest.mark.parametrize("format", ["ris", "csv"])
def test_repeats_and_empty_records_are_kept(format, save, heard):
    rows = [("1", "Gout"), ("2", ""), ("1", "Gout"), ("1", ""), ("3", "Flu"), ("3", "Acne")]
    texts = {
        "ris": "".join(f"TY  - JOUR\nID  - {i}\nTI  - {t}\nPY  - 2020\nER  - \n" for i, t in rows),
        "csv": "id,title,year,volume\n" + "".join(f"{i},{t},2020,7\n" for i, t in rows),
    }
    path = save(texts[format], f"a.{format}")
    gout, empty, again, clashing, flu, acne = read_records(path)["item"]
    assert not any("left out" in message or "kept once" in message for message in heard)
    assert [gout, flu, acne] == read_items(path)["item"].to_list()
    assert (again, empty) == (gout, "2")
    assert clashing.startswith("1#")


def test_a_file_of_only_empty_records_gives_each_an_id(save):
    records = read_records(save("TY  - JOUR\nPY  - 2020\nER  - \nTY  - BOOK\nER  - \n", "a.ris"))
    assert records["item"].n_unique() == 2
    assert "" not in records["item"]


def test_a_table_with_no_rows_is_refused(save):
    with pytest.raises(InputError, match="no records here"):
        read_records(save("id,title,abstract\n"))


def test_it_warns_only_as_reading_the_items_does(save, heard):
    path = save("Key,Title,Author,Year\nA,Gout,Doé,2020\n".encode("cp1252"))
    read_items(path)
    said = list(heard)
    read_records(path)
    assert said
    assert heard == said


@pytest.mark.parametrize(
    ("text", "pmid", "database"),
    [
        (
            "TY  - JOUR\nTI  - A\nDB  - Medline\nUR  - https://www.embase.com/a\nC5  - 11\n",
            "11",
            "Embase",
        ),
        ("TY  - JOUR\nTI  - A\nDB  - Scopus\nC2  - 11\n", "11", "Scopus"),
        ("TY  - JOUR\nTI  - A\nUR  - https://pubmed.ncbi.nlm.nih.gov/11/\n", "11", ""),
        ("TY  - JOUR\nTI  - A\nID  - 11\nAN  - 12\nDB  - CINAHL\n", "", "CINAHL"),
        ("PT J\nTI A paper\nUT WOS:1\nPM 11\nER\n", "11", "Web of Science"),
        ("<1>\nDB  - Ovid MEDLINE(R)\nUI  - 11\nTI  - A\n", "11", "Ovid MEDLINE(R)"),
        ("<1>\nDB  - Embase\nUI  - 11\nTI  - A\n", "", "Embase"),
        ("Record #1 of 1\nID: CN-1\nTI: A\nPM: PUBMED 11\n", "11", "Cochrane Library"),
        ("Title,Year,Source title,PubMed ID,Source\nA,2020,Gout,11,Scopus\n", "11", "Scopus"),
        ("Title,Year,Source title,Source\nA,2020,Gout,Gout (2020) 7\n", "", ""),
    ],
    ids=range(10),
)
def test_the_pmid_and_the_database(text, pmid, database, save):
    records = read_records(save(text, "export.txt"))
    assert records.select("pmid", "database").row(0) == (pmid, database)


def test_a_table_keeps_every_filled_cell(save):
    text = 'Key,Title,Author,Publication Year,Pages,Notes,Extra\nA,Gout,Doe,2020/1,"1,2",,007\n'
    [record] = read_records(save(text)).to_dicts()
    assert (record["item"], record["year"], record["format"]) == ("A", "2020", "table")
    [row] = csv.DictReader(text.splitlines())
    assert fields_of(record["fields"]) == [field for field in row.items() if field[1]]


def test_a_frame_is_read_with_its_lists():
    frame = pl.DataFrame({"id": [1], "title": "Gout", "year": 2020, "keywords": [["a", "b"]]})
    [record] = read_records(frame).to_dicts()
    assert (record["item"], record["year"]) == ("1", "2020")
    assert ("keywords", '["a", "b"]') in fields_of(record["fields"])


@pytest.mark.parametrize(
    "text",
    [
        "id,text\na,Gout hurts.\n",
        "id,title\na,Gout\n",
        "id,title,year,author,image\na,Gout,2020,Doe,a.png\n",
        "id,title,abstract,worker,label\na,Gout,It hurts.,ann,yes\na,Gout,It hurts.,bob,no\n",
        "10021369\n10051005\n",
        "a|t|Gout\na|a|It hurts.\n",
    ],
    ids=["texts", "titles", "images", "labels", "pmids", "corpus"],
)
def test_other_files_have_no_records(text, save):
    assert read_records(save(text, "a.txt")) is None


@pytest.mark.parametrize("search", ["haematology", "stroke"])
def test_every_row_of_a_real_search_has_its_own_id(search, real_data):
    path = real_data / "duplicates" / search / "records.csv"
    with path.open(encoding="utf-8", newline="") as file:
        assert read_records(path)["item"].to_list() == [row["id"] for row in csv.DictReader(file)]


def test_check_reports_repeated_abstracts_and_points_to_duplicates(save, cli):
    abstracts = ["It hurts.", "IT HURTS", "No abstract available.", "No abstract available."]
    path = save("id,title,abstract\n" + "".join(f"{i},T{i},{a}\n" for i, a in enumerate(abstracts)))
    assert check_file(path).problems == [f"{path}, line 3: Item 1 repeats the abstract of item 0."]
    assert "crowdtally duplicates" in cli("check", path).out
    assert "duplicates" not in cli("check", save("id,text\na,Gout\n")).out


def test_check_can_leave_images_unopened(save):
    path = save("id,image\na,missing.png\n")
    assert check_file(path).problems
    assert not check_file(path, images=False).problems
