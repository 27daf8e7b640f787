"""Citations as tagged text, BibTeX, XML and JSON, and writing them as RIS."""

import pytest

from crowdtally.errors import InputError
from crowdtally.formats.check import check_file
from crowdtally.formats.convert import convert_file
from crowdtally.formats.corpus import read_corpus
from crowdtally.formats.items import read_items
from crowdtally.formats.options import TableOptions

pytestmark = pytest.mark.usefixtures("heard")

GOUT = {
    "item": "11",
    "title": "Gout in café owners",
    "abstract": "We gave 10⁶ cells, 5% of them twice. CT scans showed nothing.",
    "year": "2020",
    "journal": "Journal of Examples",
    "doi": "10.5555/gout_1",
    "authors": "Doe, Jane; Roe, Rémy",
    "volume": "7",
    "issue": "2",
    "pages": "10-19",
}
FLU = dict.fromkeys(GOUT) | {"item": "12", "title": "A letter on flu", "year": "2021"}
TEXTS = {
    "citations.ciw": "web-of-science",
    "refworks.txt": "refworks",
    "citations.enw": "endnote",
    "ovid_tags.txt": "ovid",
    "ovid_headings.txt": "ovid",
    "embase.txt": "embase",
    "cochrane.txt": "cochrane",
    "citations.bib": "bibtex",
}
FORMATS = TEXTS | {"endnote.xml": "endnote-xml", "csl.json": "csl-json"}


def ris(*records):
    lines = (["TY  - JOUR", *(f"{t}  - {v}" for t, v in r.items()), "ER  - "] for r in records)
    return "\n\n".join(map("\n".join, lines))


@pytest.mark.parametrize(("name", "format"), FORMATS.items())
def test_each_format_gives_the_same_citations(name, format, samples, save):
    assert read_items(samples / name).to_dicts() == [GOUT, FLU]
    from_windows = (samples / name).read_text("utf-8").replace("\n", "\r\n").encode("utf-16")
    found = check_file(save(from_windows, "export.txt"))
    assert (found.format, found.counts["items"]) == (format, 2)


@pytest.mark.parametrize("name", [*TEXTS, "citations.ris", "citations.nbib"])
@pytest.mark.parametrize("mark", ["", "\ufeff"])
def test_joined_files_that_share_ids_keep_every_paper(name, mark, samples, save, heard):
    one = (samples / name).read_text("utf-8")
    other = one.replace("Gout in", "Acne in").replace("on flu", "on colds")
    items = read_items(save(one + mark + other, name))
    assert items["title"].str.slice(0, 4).to_list() == ["Gout", "A le", "Acne", "A le"]
    assert items["item"].str.slice(0, 3).to_list() == ["11#", "12#"] * 2
    assert set(read_items(save(other + mark + one, name))["item"]) == set(items["item"])
    assert any(f"a longer one such as {items['item'][0]}: 4" in message for message in heard)


@pytest.mark.parametrize(
    "name", ["citations.ris", "citations.nbib", "citations.enw", "refworks.txt"]
)
def test_files_joined_with_no_line_end_between(name, samples, save):
    one = (samples / name).read_text("utf-8").removesuffix("\n")
    items = read_items(save(one + one.replace("Gout in", "Acne in"), name))
    assert items["title"].str.slice(0, 6).to_list() == ["Gout i", "A lett", "Acne i"]


@pytest.mark.parametrize("second", ["citations.nbib", "citations.enw", "citations.bib"])
def test_two_formats_in_one_file_are_refused(second, samples, save):
    text = "\n".join((samples / name).read_text("utf-8") for name in ("citations.ris", second))
    with pytest.raises(InputError, match=r"line \d+: A record in another format"):
        read_items(save(text, "all.ris"))


@pytest.mark.parametrize("name", ["citations.ciw", "citations.enw", "refworks.txt", "cochrane.txt"])
def test_a_no_break_space_may_follow_a_tag(name, samples, save):
    text = (samples / name).read_text("utf-8").replace(" We gave", "\xa0We gave")
    assert read_items(save(text)).to_dicts() == [GOUT, FLU]


def test_papers_with_one_title_and_no_id_stay_apart(save):
    records = [{"TI": "Editorial", "PY": year} for year in (2019, 2020, 2019)]
    assert read_items(save(ris(*records)))["year"].to_list() == ["2019", "2020"]


@pytest.mark.parametrize(
    "text",
    [
        "ID  - 1\nTY  - JOUR\nTI  - Gout\nER  - \nID  - 2\nTY  - JOUR\nTI  - Flu\nER  - \n",
        "TI  - Gout\nID  - 1\nER  - \nTI  - Flu\nID  - 2\nER  - \n",
        "exp gout/ (12)\n" * 300 + "1. \n" + ris({"ID": 1, "T1": "Gout"}, {"ID": 2, "T1": "Flu"}),
    ],
    ids=["type second", "no type", "long history"],
)
def test_dialects_of_ris(text, save):
    items = read_items(save(text, "a.ris"))
    assert items.select("item", "title").rows() == [("1", "Gout"), ("2", "Flu")]


def test_bibtex_as_scopus_writes_it(save):
    text = """Scopus
EXPORT DATE: 01 January 2020

@ARTICLE{van Doe2020,
    author = {{Gout and Flu Group} and Roe, R.},
    title = {Costs of $5 and $10 in ~20% of a 5" screen},
    funding_text 1 = {None.},
    url = {https://example.org/a%20b}
}"""
    [row] = read_items(save(text, "scopus.txt")).select("item", "title", "authors").rows()
    title = 'Costs of $5 and $10 in ~20% of a 5" screen'
    assert row == ("van Doe2020", title, "Gout and Flu Group; Roe, R.")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("@book{a,\ntitle = {Gout,\n\n@book{b,\ntitle = {Flu}}", "line 2: A brace or quotation"),
        ("@book{a,\ntitle = {Gout},\n\n@book{b,\ntitle = {Flu}}", "line 4: A brace is missing"),
        ("@book{a,\ntitle = {Gout}},\nabstract = {It hurts.}}", "line 2: A brace too many"),
        ("@book{a,\ntitle = {Go}ut},\nabstract = {It hurts.}}", "line 2: A brace"),
        ("@book{a,\ntitle = " + "{" * 200, "100 levels"),
        ('@string{a = "gout"}\n' + "@string{a = a # a # a # a}\n" * 30, "250 times"),
    ],
    ids=range(6),
)
def test_broken_bibtex_is_refused(text, expected, save):
    with pytest.raises(InputError, match=expected):
        read_items(save(text, "a.bib"))


SUMMARY = "1: Doe J. Gout in spring. J Examples. 2020;7(2):10. doi: 10.5555/a.\nPMID: 11.\n"


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("a.txt", SUMMARY, "PubMed's Summary.*the format PubMed"),
        ("a.txt", "Scopus\nEXPORT DATE: 1 May 2020\n\nDoe, J.\nGout\n", "Scopus's plain text.*RIS"),
        ("a.txt", "_" * 60 + "\n\nGout\n\nProQuest document ID: 11\n", "ProQuest's text.*RIS"),
        ("a.txt", "Record: 1\nTitle:\nGout\n", "EBSCO's text.*RIS"),
        ("a.csv", '"TITLE","Gout"\n"AUTHOR NAMES","Doe J."\n', "a row for each field"),
        ("a.xml", '<?xml version="1.0"?>\n<modsCollection/>', "MODS.*RIS"),
        ("a.rdf", '<rdf:RDF xmlns:z="http://www.zotero.org/namespaces/export#"/>', "RDF.*RIS"),
        ("a.xml", "<refworks><reference/></refworks>", "RefWorks XML.*RIS"),
        ("a.enl", b"SQLite format 3\0\x10\0\1", "own library.*RIS"),
    ],
    ids=range(9),
)
def test_an_export_that_is_not_read_is_named(name, text, expected, save):
    with pytest.raises(InputError, match=expected):
        check_file(save(text, name))


def test_such_an_export_can_still_be_read_as_a_text(save):
    assert read_items(save(SUMMARY, "a.txt"), TableOptions(format="texts")).rows() == [
        ("a", SUMMARY)
    ]


def test_a_folder_of_exports_is_not_taken_for_texts(samples, save, tmp_path):
    save((samples / "citations.ciw").read_bytes(), "savedrecs.txt")
    with pytest.raises(InputError, match="Name the files themselves"):
        read_items(tmp_path)


@pytest.mark.parametrize("name", ["citations.bib", "endnote.xml"])
@pytest.mark.parametrize("between", ["a.ris", "a.csv"])
def test_citations_come_back_from_ris(name, between, samples, tmp_path):
    convert_file(samples / name, tmp_path / between)
    convert_file(tmp_path / between, tmp_path / "b.ris")
    assert read_items(tmp_path / "b.ris").to_dicts() == [GOUT, FLU]
    text = (tmp_path / "b.ris").read_bytes().decode()
    assert text.startswith("TY  - JOUR\r\n")
    assert "AU  - Doe, Jane\r\nAU  - Roe, Rémy\r\n" in text
    assert "SP  - 10\r\nEP  - 19\r\n" in text


def test_no_text_can_end_its_own_record(save, tmp_path, heard):
    convert_file(save('id,text\na,"One\nER  - \nTY  - JOUR"\n'), tmp_path / "a.ris")
    assert read_items(tmp_path / "a.ris")["abstract"].to_list() == ["One ER  -  TY  - JOUR"]
    assert "line breaks became spaces: 1" in heard[0]


def test_what_cannot_be_written_is_named_truly(samples, tmp_path):
    for name, out, to, expected in [
        ("pubtator.txt", "a.ris", None, "no place for spans.*--take items"),
        ("labels.csv", "a.ris", None, r"no place for labels\. Choose another format\.$"),
        ("citations.ris", "a.bib", None, r"Items cannot be written as \.bib.*ris, csv"),
        ("citations.ris", "a", "medline", "Items cannot be written as medline"),
    ]:
        with pytest.raises(InputError, match=expected):
            convert_file(samples / name, tmp_path / out, to=to)
    assert not list(tmp_path.iterdir())
    convert_file(samples / "pubtator.txt", tmp_path / "a.ris", take="items")
    texts = [d.text for d in read_corpus(samples / "pubtator.txt").documents.values()]
    assert read_items(tmp_path / "a.ris")["abstract"].to_list() == texts
