"""Writing whole records. rispy and Python's csv module read what is written."""

import csv
import random
import re

import polars as pl
import pytest
import rispy

from crowdtally.formats import limits
from crowdtally.formats.citations.records import COMMON, fields_of, read_records
from crowdtally.formats.citations.writing import write_records
from crowdtally.formats.convert import convert_file
from crowdtally.formats.items import read_items

pytestmark = pytest.mark.usefixtures("heard")

RIS = """\
TY  - CHAP
T1  - Gout in <i>café</i> owners
A1  - Doe, Jane
A1  - Roe, Rémy
KW  - gout
coffee
KW  - =cafés
AB  - It hurts.

It hurts a lot.
      ER  - is no end here.
N1  - Seen by Ann.
ZZ  - first
ZZ  - second
SN  -
ER  -

TY  - PAT
PY  - 1999
ER  -
"""
FORGERIES = [
    "One\nER  - \n\nTY  - JOUR\nTI  - Forged",
    "One\rER  - \rTY  - JOUR",
    "One\u2028ER  - \x85TY  - JOUR\fTI  - Forged",
    "ER  - ",
    "One.TY  - JOUR",
    "See also.PMID- 12",
]


def by_rispy(path):
    return rispy.load(path, encoding="utf-8", enforce_list_tags=False)


def by_csv(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def decided(path, out, **decisions):
    records = read_records(path).with_columns(**{k: pl.lit(v) for k, v in decisions.items()})
    write_records(records, out, out.suffix[1:], list(decisions))
    return out


def test_ris_comes_out_as_it_went_in(save, tmp_path, heard):
    path = save(RIS + "\n" + RIS, "a.ris")
    convert_file(path, tmp_path / "b.ris")
    assert len(by_rispy(path)) == 4
    assert by_rispy(tmp_path / "b.ris") == by_rispy(path)
    assert not heard


def test_a_real_export_comes_out_as_it_went_in(real_data, tmp_path):
    convert_file(real_data / "formats/embase.ris", tmp_path / "a.ris")
    assert by_rispy(tmp_path / "a.ris") == by_rispy(real_data / "formats/embase.ris")


def random_ris(seed):
    rng = random.Random(seed)
    tags = ["TI", "T1", "AB", "AU", "KW", "N1", "UR", "PY", "ID", "DO", "M1", "ZZ", "U9", "C5"]
    words = [
        "gout",
        "Ünï",
        "10⁶",
        "😀",
        "a;b",
        "<b>",
        "&amp;",
        "-",
        "=1",
        '"',
        "\t",
        "\u2028",
        "CT",
    ]
    traps = ["", "   ER  - ", "\tTY  - BOOK", "    KW  - x", "  PT J", "ER", "er  - x"]

    def text():
        return " ".join(rng.choices(words, k=rng.randrange(5)))

    lines = []
    for number in range(8):
        lines += [f"{number}."] * rng.randrange(2) + [f"TY  - {rng.choice(['JOUR', 'BOOK', 'X'])}"]
        for tag in rng.choices(tags, k=rng.randrange(12)):
            lines.append(f"{tag}  - {text()}")
            while rng.random() < 0.3:
                lines.append(rng.choice([f"and {text()}", rng.choice(traps)]))
        lines += ["ER  - "] + [""] * rng.randrange(3)
    return rng.choice(["\n", "\r\n"]).join(lines)


@pytest.mark.parametrize("seed", range(40))
def test_any_ris_comes_out_as_it_went_in(seed, save, tmp_path):
    path, out = save(random_ris(seed), "a.ris"), tmp_path / "b.ris"
    write_records(read_records(path), out, "ris")
    assert len(before := rispy.load(path, encoding="utf-8")) == 8
    assert rispy.load(out, encoding="utf-8") == before
    assert read_records(out).drop("line").equals(read_records(path).drop("line"))


def test_a_record_whose_type_is_late_or_missing_is_not_lost(save, tmp_path):
    path = save("ID  - 1\nTY  - BOOK\nTI  - Gout\nER  - \nTI  - Flu\nER  - \n", "a.ris")
    convert_file(path, tmp_path / "b.ris")
    assert by_rispy(tmp_path / "b.ris") == [
        {"type_of_reference": "BOOK", "id": "1", "title": "Gout"},
        {"type_of_reference": "GEN", "title": "Flu"},
    ]


def test_decisions_are_notes_after_the_original_ones(save, tmp_path):
    path = save(RIS, "a.ris")
    out = decided(path, tmp_path / "b.ris", decision="Exclude", reason="No people", note="")
    notes = ["crowdtally decision: Exclude", "crowdtally reason: No people"]
    assert by_rispy(out) == [r | {"notes": r.get("notes", []) + notes} for r in by_rispy(path)]


@pytest.mark.parametrize("first", ["ris", "csv"])
@pytest.mark.parametrize("second", ["ris", "csv"])
def test_a_second_export_replaces_the_decisions_of_the_first(first, second, save, tmp_path):
    once = decided(save(RIS, "a.ris"), tmp_path / f"b.{first}", decision="Exclude", reason="Mice")
    text = decided(once, tmp_path / f"c.{second}", decision="Include", reason="").read_text("utf-8")
    assert (text.count("Include"), text.count("Exclude"), text.count("Mice")) == (2, 0, 0)
    assert "Seen by Ann." in text


@pytest.mark.parametrize(
    "notes",
    [
        "N1  - Mine\ncrowdtally decision: Exclude\ncrowdtally reason: Mice",
        "N1  - <p>crowdtally decision: Exclude</p>\nN1  - Mine",
    ],
    ids=["joined", "in HTML"],
)
def test_old_decisions_are_found_after_a_manager_has_had_them(notes, save, tmp_path):
    path = save(f"TY  - JOUR\nTI  - Gout\n{notes}\nER  - \n", "a.ris")
    [record] = by_rispy(decided(path, tmp_path / "b.ris", decision="Include"))
    assert record["notes"] == ["Mine", "crowdtally decision: Include"]


def test_a_decision_column_that_came_with_a_table_is_kept(save, tmp_path):
    path = save("id,title,abstract,decision\na,Gout,It hurts.,theirs\n")
    once = decided(path, tmp_path / "b.csv", decision="old")
    [row] = by_csv(decided(once, tmp_path / "c.csv", decision="new"))
    assert (row["decision"], row["table:decision"]) == ("new", "theirs")


@pytest.mark.parametrize("text", FORGERIES)
def test_no_text_forges_a_tag(text, tmp_path):
    cells = dict.fromkeys(
        ["id", "title", "authors", "year", "Keywords", "Notes", "Odd", text], text
    )
    records = read_records(pl.DataFrame(cells)).with_columns(reason=pl.lit(text))
    write_records(records, out := tmp_path / "a.ris", "ris", ["reason"])
    tags = re.findall(r"(?m)^(..)  -", "\n".join(out.read_text("utf-8").splitlines()))
    assert [tags.count(tag) for tag in ("TY", "TI", "ER")] == [1, 1, 1]
    assert len(by_rispy(out)) == read_records(out).height == 1


OTHER_FORMATS = {
    "medline": "PMID- 11\nIS  - 1234-5678\nTI  - Gout\nLA  - eng\nPT  - Review\nMH  - Gout, Acute\n"
    "OT  - toes\nGR  - Grant 7\n",
    "pubmed-xml": "<PubmedArticleSet><PubmedArticle><MedlineCitation><PMID>11</PMID><Article>"
    "<Journal><ISSN>1234-5678</ISSN></Journal><ArticleTitle>Gout</ArticleTitle>"
    "<Language>eng</Language><Grant><GrantID>Grant 7</GrantID></Grant><PublicationTypeList>"
    "<PublicationType>Review</PublicationType></PublicationTypeList></Article><MeshHeading>"
    "<DescriptorName>Gout, Acute</DescriptorName></MeshHeading><KeywordList><Keyword>toes</Keyword>"
    "</KeywordList></MedlineCitation></PubmedArticle></PubmedArticleSet>",
    "web-of-science": "PT J\nTI Gout\nLA eng\nDT Review\nDE Gout,\n   Acute; toes\nFU Grant 7\n"
    "SN 1234-5678\nPM 11\nER\n",
    "refworks": "RT Journal Article\nT1 Gout\nK1 Gout, Acute\nK1 toes\nLA eng\nSN 1234-5678\n"
    "PMID 11\nU1 Grant 7\n",
    "endnote": "%0 Journal Article\n%T Gout\n%K Gout, Acute\ntoes\n%G eng\n%9 Review\n"
    "%@ 1234-5678\n%M 11\n%~ PubMed\n%1 Grant 7\n",
    "ovid": "<1>\nDB  - Ovid MEDLINE(R)\nUI  - 11\nTI  - Gout\nMH  - Gout, Acute\nKW  - toes\n"
    "LG  - eng\nPT  - Review\nIS  - 1234-5678\nGI  - Grant 7\n",
    "bibtex": "@article{a, title={Gout}, keywords={Gout, Acute; toes}, language={eng}, pmid={11},\n"
    "type={Review}, issn={1234-5678}, funding={{Grant} 7}}",
    "csl-json": '[{"type": "article-journal", "title": "Gout", "keyword": "Gout, Acute; toes", '
    '"language": "eng", "genre": "Review", "ISSN": "1234-5678", "PMID": "11", "x": "Grant 7"}]',
    "table": "Title,Year,Author Keywords,Language,Document Type,ISSN,PubMed ID,Funding,DOI\n"
    'Gout,2020,"Gout, Acute; toes",eng,Review,1234-5678,11,Grant 7,\n',
}


@pytest.mark.parametrize("format", OTHER_FORMATS)
@pytest.mark.parametrize("via_csv", [False, True])
def test_other_formats_get_their_proper_tags(format, via_csv, save, tmp_path):
    records = read_records(save(OTHER_FORMATS[format], "export.txt"))
    assert records["format"][0] == format
    if via_csv:
        write_records(records, tmp_path / "a.csv", "csv")
        records = read_records(tmp_path / "a.csv")
    write_records(records, tmp_path / "a.ris", "ris")
    [found] = by_rispy(tmp_path / "a.ris")
    assert (found["title"], found["keywords"]) == ("Gout", ["Gout, Acute", "toes"])
    assert (found["issn"], found["language"]) == ("1234-5678", "eng")
    assert found["accession_number"] == read_records(tmp_path / "a.ris")["pmid"][0] == "11"
    assert found.get("type_of_work") == ("Review" if "Review" in OTHER_FORMATS[format] else None)
    assert any(note.endswith(": Grant 7") for note in found["notes"])


@pytest.mark.parametrize("name", ["pubmed.nbib", "pubmed_efetch_4.xml", "pubmed_efetch_6.xml"])
@pytest.mark.parametrize("to", ["ris", "csv"])
def test_no_word_of_a_real_record_is_lost(name, to, real_data, tmp_path):
    records = read_records(real_data / "formats" / name)
    for record in records.iter_slices(1):
        write_records(record, tmp_path / "out", to)
        values = " ".join(value for _, value in fields_of(record["fields"][0]))
        written = (tmp_path / "out").read_text("utf-8")
        assert set(re.findall(r"\w+", values)) <= set(re.findall(r"\w+", written))


def test_csv_has_common_added_and_other_columns_and_is_read_back(save, tmp_path):
    path = save(RIS.replace("KW  - gout\ncoffee\n", ""), "a.ris")
    first, _ = by_csv(out := decided(path, tmp_path / "a.csv", decision="Include", note="@all"))
    fields = [f"ris:{tag}" for tag in ("TY", "T1", "A1", "KW", "AB", "N1", "ZZ", "PY")]
    assert list(first) == [*COMMON, "decision", "note", *fields]
    assert (first["note"], first["ris:KW"], first["ris:ZZ"]) == (
        "'@all",
        "'=cafés",
        "first; second",
    )
    back = read_records(out)
    assert back.select(COMMON).equals(read_records(path).select(COMMON))
    assert ("ris:KW", "=cafés") in fields_of(back["fields"][0])


def test_a_field_that_looks_like_a_number_does_not_stop_the_csv_being_read(save, tmp_path):
    convert_file(save("TY  - JOUR\nTI  - Gout\nC1  - 1,250\nER  - \n", "a.ris"), tmp_path / "a.csv")
    assert read_items(tmp_path / "a.csv")["ris:C1"].to_list() == ["1,250"]


def test_the_rarest_of_very_many_fields_share_a_column(save, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "FIELD_COLUMNS", 3)
    path = save("@book{a, title={Gout}, x={1}, y={2}}\n@book{b, title={Flu}}", "a.bib")
    write_records(read_records(path), tmp_path / "a.csv", "csv")
    rows = by_csv(tmp_path / "a.csv")
    assert [row["other fields"] for row in rows] == ["bibtex:x: 1\nbibtex:y: 2", ""]


@pytest.mark.parametrize("to", ["ris", "csv"])
def test_batches_give_the_same_file_as_one_frame(to, save, tmp_path):
    records = read_records(save(RIS, "a.ris"))
    write_records(records, tmp_path / "whole", to)
    write_records(lambda: records.iter_slices(1), tmp_path / "parts", to)
    assert (tmp_path / "parts").read_bytes() == (tmp_path / "whole").read_bytes()


def test_items_with_no_record_and_no_items_at_all_are_written(tmp_path):
    write_records(pl.DataFrame({"item": ["a"], "title": "Gout"}), tmp_path / "a.ris", "ris")
    assert by_rispy(tmp_path / "a.ris") == [
        {"type_of_reference": "GEN", "id": "a", "title": "Gout"}
    ]
    write_records(list, tmp_path / "a.csv", "csv", ["decision"])
    assert (tmp_path / "a.csv").read_text() == ",".join([*COMMON, "decision"]) + "\n"


def test_convert_to_csv_keeps_the_items_first(samples, tmp_path):
    convert_file(samples / "citations.nbib", tmp_path / "a.csv")
    items, rows = read_items(samples / "citations.nbib"), by_csv(tmp_path / "a.csv")
    assert list(rows[0])[: items.width] == items.columns
    assert [row["medline:DP"] for row in rows] == ["2020 Jan 2", "2021"]
    assert read_items(tmp_path / "a.csv").select(items.columns).equals(items)
