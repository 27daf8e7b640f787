"""Items from citations, tables, folders and PubMed."""

import pytest

from crowdtally import formats
from crowdtally.campaign.items import pubmed
from crowdtally.errors import InputError
from crowdtally.formats import registry
from crowdtally.formats.base import titled
from crowdtally.formats.corpus import read_corpus
from crowdtally.formats.items import read_items

pytestmark = pytest.mark.usefixtures("heard")

TITLE, ABSTRACT = "Gout in café owners", "BACKGROUND: It hurts. RESULTS: H2O helps."


@pytest.mark.parametrize("name", ["citations.ris", "citations.nbib", "citations.xml"])
def test_citation_formats_agree(name, samples, heard):
    assert read_items(samples / name).rows() == [
        ("11", TITLE, ABSTRACT, "2020", "Journal of Examples", "10.5555/gout"),
        ("12", "A letter on flu", None, "2021", None, None),
    ]
    assert "Records with no abstract: 1" in heard[0]
    assert read_corpus(samples / name).documents["11"] == titled("11", TITLE, ABSTRACT)


def test_repeated_citations_are_reported(save, heard):
    records = [("Gout", "a"), ("GOUT.", "A"), ("Gout", "b"), ("Flu", "c"), ("Colds", "c")]
    text = "".join(
        f"TY  - JOUR\nTI  - {t}\nAB  - x\nDO  - 10.5555/{d}\nER  -\n" for t, d in records
    )
    assert read_items(save("Provider: someone\n\n" + text))["title"].to_list() == [
        "Gout",
        "Gout",
        "Flu",
        "Colds",
    ]
    assert "line 8: Item 10.5555/a repeats line 3; it is kept once" in heard[0]
    assert "line 13: Item 10.5555/b repeats the title of item 10.5555/a" in heard[1]


def test_a_table_with_no_ids_gets_the_same_ones_in_any_order(save):
    one = read_items(save("Article Title;Abstract;Size\nA;x;1,5\nB;y;2\n"))
    other = read_items(save("title,abstract,Size\nB,y,2\nA,x,1.5\n"))
    assert one.equals(other.reverse())


def test_a_column_that_only_sounds_like_an_id_is_passed_over(save):
    text = "Study,PubMed ID,Title,DOI\nLee 2020,11,Gout,10.5555/a\nLee 2020,,Flu,10.5555/b\n"
    assert read_items(save(text))["item"].to_list() == ["10.5555/a", "10.5555/b"]


def test_one_id_for_two_items_is_an_error(save):
    with pytest.raises(InputError, match="line 3: Item '1' has another title on line 2"):
        read_items(save("id,title\n1,Gout\n1,Flu\n"))


def test_a_folder_of_texts_and_images(save, tmp_path, heard):
    save("café\r\n".encode("utf-16"), "a.txt")
    image = save(b"", "inner/b.PNG")
    save("", ".DS_Store")
    save("", "notes.pdf")
    assert read_items(tmp_path).rows() == [("a", "café\r\n", None), ("inner/b", None, str(image))]
    assert heard[0].endswith("neither texts nor images that browsers show safely: 1 (notes.pdf).")


def test_one_plain_text(save):
    text = "Gout, they say, is a disease of kings.\n"
    assert read_corpus(save(text, "note.txt")).documents["note"].text == text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("PMID\r\n11\r\n12\r\n11\r\n", ["11", "12"]),
        ("11, 12", ["11", "12"]),
        ("# mine\nPMID: 11\nhttps://pubmed.ncbi.nlm.nih.gov/12/\n", ["11", "12"]),
        ("1,2,1\n1,3,1\n", None),
        ("pmid,title\n11,Gout\n", None),
    ],
)
def test_lists_of_pmids(text, expected, save):
    assert pubmed.read_pmids(save(text)) == expected


def test_a_new_format_is_one_module_and_one_entry(save, tmp_path, monkeypatch):
    module = """
from crowdtally.formats.base import Format, Record

def records(source):
    return (Record(str(number), line[2:], number) for number, line in source.lines())

FORMAT = Format(lambda source: "items" if source.head.startswith("> ") else None, records=records)
"""
    save(module, "quoted.py")
    monkeypatch.setattr(formats, "__path__", [*formats.__path__, str(tmp_path)])
    entry = {"quoted": registry.Entry("quoted:FORMAT", ["text"])}
    monkeypatch.setattr(registry, "FORMATS", entry | registry.FORMATS)
    assert read_items(save("> Gout\n> Flu\n")).rows() == [("1", "Gout"), ("2", "Flu")]
