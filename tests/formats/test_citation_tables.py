"""Tables that databases and reference managers export, under the headers that each gives them."""

import csv
import io

import pytest
import xlsxwriter

from crowdtally.formats.check import check_file
from crowdtally.formats.convert import convert_file
from crowdtally.formats.items import read_items
from crowdtally.formats.labels import read_gold, read_labels
from crowdtally.formats.options import TableOptions

pytestmark = pytest.mark.usefixtures("heard")

PAPERS = {
    "id": ["11", "12", "13"],
    "title": ["Gout", "Flu", "Acne"],
    "abstract": ["It hurts.", "", "It itches."],
    "year": ["2020", "2020", "2021"],
    "journal": ["Examples"] * 3,
    "doi": ["10.5555/a", "", "10.5555/c"],
    "authors": ["Doe, J.; Roe, R.", "Doe, J.", ""],
    "count": ["1", "0", "1"],
    "flag": ["false", "true", "false"],
    "word": ["English"] * 3,
    "some": ["", "Roe, R.", ""],
    "": [""] * 3,
}
# Each header, with what its column holds.
EXPORTS = {
    "RefWorks": "Reference Type=word|Reference Id=id|Authors, Primary=authors|Title Primary=title|"
    "Periodical Full=journal|Pub Year=year|Volume=count|Issue=count|Abstract=abstract|"
    "Title Secondary=|Classification=|DOI=doi|PMID=|User 1=count|User 2=count|User 3=",
    "Web of Science tabs": "PT=word|AU=authors|TI=title|SO=journal|LA=word|ID=word|AB=abstract|"
    "NR=count|TC=count|Z9=count|U1=count|U2=count|PY=year|DI=doi|UT=id|PM=|HC=flag|HP=flag",
    "Web of Science Excel": "Publication Type=word|Authors=authors|Article Title=title|"
    "Source Title=journal|Abstract=abstract|Times Cited, WoS Core=count|180 Day Usage Count=count|"
    "Publication Year=year|Article Number=|DOI=doi|Pubmed Id=|Highly Cited Status=flag|"
    "Hot Paper Status=flag|UT (Unique WOS ID)=id|Web of Science Record=count",
    "Zotero": "Key=id|Item Type=word|Publication Year=year|Author=authors|Title=title|"
    "Publication Title=journal|DOI=doi|Abstract Note=abstract|Date=year|Short Title=|Type=word|"
    "Contributor=some|Reviewed Author=|Code=|Issue=count|Volume=count",
    "Scopus": "Authors=authors|Title=title|Year=year|Source title=journal|Volume=count|Issue=count|"
    "Art. No.=|Cited by=count|DOI=doi|Abstract=abstract|PubMed ID=|Source=word|EID=id",
    "PubMed": "PMID=id|Title=title|Authors=authors|Citation=word|First Author=authors|"
    "Journal/Book=journal|Publication Year=year|Create Date=year|PMCID=|DOI=doi",
    "Embase": "Title=title|Original Title=|Author Names=authors|Source=word|Source title=journal|"
    "Publication Year=year|Abstract=abstract|Original Abstract=|Article Language=word|"
    "Summary Language=word|Medline PMID=|PUI=id|DOI=doi|Full Text Link=doi",
    "Rayyan": "key=id|title=title|year=year|month=count|day=count|journal=journal|volume=count|"
    "issue=count|authors=authors|abstract=abstract|notes=|doi=doi|pubmed_id=",
    "Covidence": "Title=title|Authors=authors|Abstract=abstract|Published Year=year|"
    "Journal=journal|Accession Number=|DOI=doi|Ref=|Covidence #=id|Study=word|Notes=|Tags=",
    "Cochrane": "CENTRAL ID=id|Author(s)=authors|Title=title|Source=journal|Year=year|"
    "Abstract=abstract|PubMed ID=|DOI=doi",
    "Dimensions": "Rank=count|Publication ID=id|DOI=doi|PMID=|Title=title|Abstract=abstract|"
    "Source title=journal|PubYear=year|Authors=authors|Times cited=count|Recent citations=count",
    "ASReview": "record_id=id|primary_title=title|notes_abstract=abstract|authors=authors|"
    "publication_year=year|journal_name=journal|doi=doi|included=count",
    "OpenAlex": "id=id|doi=doi|title=title|publication_year=year|type=word|is_retracted=flag|"
    "is_paratext=flag|has_fulltext=flag|abstract=abstract|journal=journal|author=authors",
    "Abstrackr": "(internal) id=id|(source) id=count|pubmed id=word|abstract=abstract|title=title|"
    "journal=journal|authors=authors|consensus=count|labeled_at=",
}


def rows_of(export, **added):
    columns = dict(pair.split("=") for pair in EXPORTS[export].split("|"))
    cells = [PAPERS[held] for held in columns.values()] + list(added.values())
    return [[*columns, *added], *zip(*cells, strict=True)]


def text_of(rows, delimiter=","):
    csv.writer(text := io.StringIO(), delimiter=delimiter).writerows(rows)
    return text.getvalue()


@pytest.mark.parametrize("export", EXPORTS)
@pytest.mark.parametrize("container", ["csv", "tsv", "xlsx"])
def test_an_export_is_read_as_items(export, container, save, tmp_path):
    path = save(text_of(rows_of(export), "\t" if container == "tsv" else ","), f"a.{container}")
    if container == "xlsx":
        with xlsxwriter.Workbook(path) as book:
            sheet = book.add_worksheet()
            for number, row in enumerate(rows_of(export)):
                sheet.write_row(number, 0, row)
    found, items = check_file(path), read_items(path).fill_null("").rename({"item": "id"})
    assert (found.content, found.counts["items"]) == ("items", 3)
    for field in ("id", "title", "abstract", "year", "journal", "doi", "authors"):
        if f"={field}" in EXPORTS[export]:
            assert items[field].to_list() == PAPERS[field], field


@pytest.mark.parametrize("export", EXPORTS)
@pytest.mark.parametrize(
    ("workers", "yes", "no"),
    [(("Ann", "Bob"), "Include", "Exclude"), (("Reviewer 1", "Reviewer 2"), "1", "0")],
)
def test_decisions_added_to_an_export_are_labels(export, workers, yes, no, save):
    added = dict(zip(workers, ([yes, no, no], [yes, yes, ""]), strict=True))
    rows = rows_of(export, **added)
    if export == "ASReview":  # Its own column of 0 and 1 holds decisions too.
        rows = [[c for c, n in zip(r, rows[0], strict=True) if n != "included"] for r in rows]
    path, (ann, bob) = save(text_of(rows)), workers
    assert check_file(path).content == "labels"
    assert read_labels(path).rows() == [
        *[("11", ann, yes), ("11", bob, yes), ("12", ann, no), ("12", bob, yes), ("13", ann, no)]
    ]
    assert read_items(path)["item"].to_list() == PAPERS["id"]


@pytest.mark.parametrize("export", EXPORTS)
def test_an_export_with_a_row_for_each_decision(export, save):
    ann, bob = (rows_of(export, reviewer=[n] * 3, decision=list("aab")) for n in ("Ann", "Bob"))
    path = save(text_of(ann + bob[1:]))
    assert check_file(path).counts["labels"] == 6
    assert read_labels(path).rows()[2:4] == [("13", "Ann", "b"), ("11", "Bob", "a")]


def test_a_column_that_may_be_a_workers_is_not_dropped_in_silence(save, heard):
    marks = ["1", "0", "0"]
    rows = rows_of("PubMed", Isabel=marks, Hassan=marks, Page=marks)
    assert set(read_labels(save(text_of(rows)))["worker"]) == {"Isabel", "Hassan"}
    assert "not as answers: 'Page'. Rename" in heard[0]


def test_an_exports_column_can_be_named_as_gold(save):
    path = save(text_of(rows_of("ASReview")))
    gold = read_gold(path, TableOptions(label="included"))
    assert gold.select("item", "label").rows() == [("11", "1"), ("12", "0"), ("13", "1")]


def test_a_sheet_that_nobody_has_screened_yet_holds_items(save):
    rows = rows_of("Scopus", reviewer1=[""] * 3, reviewer2=[""] * 3)
    assert check_file(save(text_of(rows))).content == "items"


def test_a_row_that_is_no_paper_is_reported_and_changes_no_id(save, heard):
    items = read_items(save(text_of([*rows_of("Abstrackr"), ["", "Not yet screened"]])))
    assert items["item"].to_list() == PAPERS["id"]
    assert "line 5: Records left out for having no title or abstract: 1" in heard[0]


def test_a_guessed_id_is_named(save, heard):
    read_items(save(text_of(rows_of("Zotero"))))
    assert "The ids are from the column 'Key'" in heard[0]
    read_items(save(text_of(rows_of("OpenAlex"))))
    assert len(heard) == 1


def test_titles_under_an_unusual_header_are_found_or_missed_aloud(save, heard):
    assert read_items(save("id,Title of paper,abstract\n1,Gout,x\n"))["title"].to_list() == ["Gout"]
    assert "title" not in read_items(save("id,Heading,abstract\n1,Gout,x\n")).columns
    assert "The titles are from the column 'Title of paper'" in heard[0]
    assert "No column was taken for the titles" in heard[1]


def test_quotation_marks_in_an_unquoted_export_join_no_rows(save):
    text = 'PT\tTI\tAB\tUT\nJ\tGout\t"It hurts\t1\t\nJ\tFlu\tA screen of 5"\t2\t\n'
    assert read_items(save(text))["abstract"].to_list() == ['"It hurts', 'A screen of 5"']


def test_row_numbers_that_restart_in_joined_tables(save):
    header = "id,title,abstract,rater1,rater2\n"
    path = save(f"{header}1,Gout,x,a,a\n2,Flu,y,a,b\n{header}1,Acne,z,b,b\n")
    ids = read_items(path)["item"].to_list()
    assert [name.partition("#")[0] for name in ids] == ["1", "2", "1"] and len(set(ids)) == 3
    assert read_labels(path)["item"].unique(maintain_order=True).to_list() == ids


def test_an_export_keeps_its_authors_and_pages_as_ris(save, tmp_path):
    text = 'PMID,Title,Authors,Journal/Book,Start Page,End Page\n11,Gout,"Doe J, Roe RA",Ex,5,9\n'
    convert_file(save(text), tmp_path / "a.ris")
    [row] = read_items(tmp_path / "a.ris").select("item", "authors", "journal", "pages").rows()
    assert row == ("11", "Doe J; Roe RA", "Ex", "5-9")
