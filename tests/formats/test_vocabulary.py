"""Reading vocabularies. The samples are made up, in the shapes that the real files have."""

import csv
import gzip
import io

import pandas as pd
import polars as pl
import pytest

from crowdtally.data.vocabulary import Vocabulary
from crowdtally.errors import InputError
from crowdtally.formats.options import TableOptions
from crowdtally.formats.vocabularies import entries
from crowdtally.formats.vocabulary import read_vocabulary

NAMES = {"007": ["Gout, Acute", "podagra"], "7": ["Flu"]}
TABLE = 'concept,name\n007,"Gout, Acute"\n7,Flu\n007,podagra\n'
OBO = r"""format-version: 1.2
! A comment.

[Term]
id: X:1 ! gout
name: gout {comment="a modifier"} ! and a comment
alt_id: X:9
def: "A long \
definition." []
synonym: "sore toe" RELATED []
synonym: "the \"king's\" disease\W! no comment" EXACT [Y:1] {source="Y"}
xref: MSH:D000001 "Gout"
xref: MIM:100001 {source="Y"}
xref: MESH:D000002
xref: UMLS:C0000003
is_a: X:2 ! acid

[Typedef]
id: part_of
name: part of

[Term]
id: X:2
name: 2-{[amino]methyl}acid\, 5\!
exact_synonym: "acid" []
xref: MESH:D000002

[Term]
id: X:3
name: obsolete dropsy
is_obsolete: true

[Term]
id: X:1
synonym: "podagra" EXACT []
"""
MEDIC_FIELDS = "DiseaseName DiseaseID AltDiseaseIDs Definition ParentIDs TreeNumbers Synonyms"
MEDIC_ROWS = [
    ["Gout, Acute", "MESH:D000001", "DO:1|OMIM:100001", '"Sore" toes.', "MESH:C", "C1", "A; B|C"],
    ["Flu", "OMIM:100002", "", "", "MESH:D000001", "C1/100002", ""],
]


def contents(vocabulary):
    return {concept: vocabulary.names(concept) for concept in vocabulary}


def medic(delimiter, fields=MEDIC_FIELDS, rows=MEDIC_ROWS):
    text = io.StringIO()
    text.write("# A database, with commas, in its notice\n#\n# Fields:\n")
    text.write(f"# {delimiter.join(fields.split())}\n#\n")
    if delimiter == ",":
        csv.writer(text).writerows(rows)
    else:
        text.writelines("\t".join(row) + "\n" for row in rows)
    return text.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        TABLE,
        gzip.compress(TABLE.encode()),
        TABLE.encode("utf-16"),
        "My terms;2024\n\nID;Term\r\n007;Gout, Acute\r\n007; podagra \r\n7;Flu\r\n7;Flu\r\n",
        "Preferred Label\tClass ID\tSynonyms\nGout, Acute\t007\tpodagra|\nFlu\t7\tNA\n",
        'id,name,synonyms\n007,"Gout, Acute","podagra; Gout, Acute"\n7,Flu,\n',
        'id,Synonym 1,name,Synonym 2\n007,,"Gout, Acute",podagra\n7,,Flu,\n',
        "id\tname\tsynonyms\n007\tGout, Acute\t['podagra', 'Gout, Acute']\n7\tFlu\t[]\n",
        TABLE.replace("name", "synonym"),
        '{"id": "007", "name": "Gout, Acute", "synonyms": ["podagra"]}\n{"id": 7, "name": "Flu"}',
    ],
)
def test_a_table_reads_the_same_however_it_is_laid_out(content, save, heard):
    assert contents(read_vocabulary(save(content))) == NAMES
    assert not heard


def test_frames_and_workbooks(tmp_path):
    frame = pl.read_csv(TABLE.encode(), infer_schema=False)
    frame.write_excel(tmp_path / "terms.xlsx", position="B3")
    frame.write_parquet(tmp_path / "terms.parquet")
    lists = {"id": ["007", "7"], "name": ["Gout, Acute", "Flu"], "synonyms": [["podagra"], None]}
    pandas = pd.DataFrame(frame.to_dict(as_series=False))
    for given in frame, pandas, pl.DataFrame(lists), *tmp_path.glob("terms.*"):
        assert contents(read_vocabulary(given)) == NAMES


def test_the_encoding_can_be_named(save):
    path = save("concept,name\n1,подагра\n".encode("cp1251"))
    assert contents(read_vocabulary(path, TableOptions(encoding="cp1251"))) == {"1": ["подагра"]}


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_obo(line_end, save, heard):
    vocabulary = read_vocabulary(save(OBO.replace("\n", line_end), "terms.txt"))
    assert contents(vocabulary) == {
        "X:1": ["gout", 'the "king\'s" disease ! no comment', "sore toe", "podagra"],
        "X:2": ["2-{[amino]methyl}acid, 5!", "acid"],
    }
    assert {vocabulary.find(i) for i in ("X:9", "D000001", "MESH:D000001", "OMIM:100001")} == {
        "X:1"
    }
    assert {vocabulary.find(i) for i in ("D000002", "C0000003", "X:3", "part_of")} == {None}
    assert not heard


@pytest.mark.parametrize("delimiter", [",", "\t"])
def test_medic(delimiter, save, heard):
    vocabulary = read_vocabulary(save(gzip.compress(medic(delimiter).encode()), "CTD.gz"))
    assert contents(vocabulary) == {
        "MESH:D000001": ["Gout, Acute", "A; B", "C"],
        "OMIM:100002": ["Flu"],
    }
    assert vocabulary.find("D000001") == vocabulary.find("OMIM:100001") == "MESH:D000001"
    assert not heard


def test_ctd_chemicals(save):
    fields = "ChemicalName ChemicalID CasRN MESHSynonyms CTDCuratedSynonyms"
    rows = [["5',5\"-acid", "MESH:C000001", "1-2-3", "A|B", "C"]]
    found = contents(read_vocabulary(save(medic("\t", fields, rows))))
    assert found == {"MESH:C000001": ["5',5\"-acid", "A", "B", "C"]}


def test_a_concept_s_own_id_beats_another_s_alternative():
    vocabulary = Vocabulary({"A": ["a"], "B": ["b"]}, [("B", "A"), ("C", "A"), ("D", "absent")])
    assert [vocabulary.find(each) for each in "ABCD"] == ["A", "B", "A", None]


def test_two_spellings_of_an_id_are_one_concept(save):
    path = save("concept,name\nMESH:D000001,gout\nD000001,podagra\n")
    assert contents(read_vocabulary(path)) == {"D000001": ["gout", "podagra"]}


@pytest.mark.parametrize(
    ("content", "warning"),
    [
        ("concept,name\n1,gout\n2,\n", "no name, such as '2': 1"),
        (f"concept,name\n1,gout\n1,{'x' * 1001}\n", "line 3: Names left out"),
        ('concept,name,synonyms\n1,gout,"a, b"\n', "Commas under 'synonyms' were kept"),
    ],
)
def test_what_is_doubtful_gets_a_warning(content, warning, save, heard):
    assert len(read_vocabulary(save(content))) == 1
    assert len(heard) == 1 and warning in heard[0]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("D1,gout\nD2,flu\n", "no concept column"),
        ("concept,wording,synonyms\n1,gout,podagra\n", "no name column"),
        ("concept,term,label\n1,gout,flu\n", "Both 'term' and 'label'"),
        ("concept,name\n", "no concept with a name"),
        ("concept,name\n1,gout\n,flu\n", "line 3: 'concept' is empty"),
        ("concept,name\n1,gout\n2,flu, acute\n", "line 3: This row has 3 cells"),
        ('concept,name\n1,"gout\n2,flu\n3,5"\n', "line 2: This cell under 'name' runs on"),
        ('id\tname\tnote\n#\n1\tgout\t"a\n2\tflu\t5"\n', "line 3: This cell under 'note' runs on"),
        ("concept,name\n1,gout\nA+B,flu\n", r"line 3: The id 'A\+B' would be read .* as several"),
        ("concept,name\n-1,gout\n", "line 2: The id '-1' stands for no concept"),
        ('concept,name\n"A\tB",gout\n', "line 2: The id .* holds a tab"),
        ("[Term]\nname: gout\n", "line 1: This term has no id"),
        ("[Term]\nid: X:1\n\nid: X:2\n", "line 4: The term 'X:1' has a second id"),
        ("[Term]\nid: X:1\nname: gout\nand flu\n", "line 4: 'and flu' is not a tag"),
        ('[Term]\nid: X:1\nsynonym: "gou', "line 3: This synonym is not in quotation marks"),
        ("format-version: 1.2\n", "no concept with a name"),
        ('<?xml version="1.0"?><rdf:RDF/>', "This is XML.*OBO"),
    ],
)
def test_a_fault_is_named(content, message, save):
    with pytest.raises(InputError, match=message):
        read_vocabulary(save(content))


def test_limits(save, monkeypatch):
    with save(TABLE, "long.csv").open("r+b") as file:
        file.truncate(2**30 + 1)
    with pytest.raises(InputError, match="more than 1 GB"):
        read_vocabulary(file.name)
    monkeypatch.setattr(entries, "MOST_NAMES", 2)
    for content in TABLE, OBO:
        with pytest.raises(InputError, match="more than 2 names"):
            read_vocabulary(save(content))
