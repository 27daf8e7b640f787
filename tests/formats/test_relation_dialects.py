"""Relations as other programs spell them, and faulty ones. The samples here are made up."""

import json

import pytest

from crowdtally.data.documents import Relation, Span
from crowdtally.errors import InputError
from crowdtally.formats.check import check_file
from crowdtally.formats.corpus import read_corpus
from crowdtally.formats.options import TableOptions

pytestmark = pytest.mark.usefixtures("heard")

TEXT = "Zapril and renal or liver harm"
DRUG, HARM = Span(0, 6, "Drug"), Span(26, 30, "Ill")
PLACES = "doc,label,first_start,first_end,second_start,second_end\n"


def infons(**values):
    return "".join(f'<infon key="{key}">{value}</infon>' for key, value in values.items())


def annotation(name, *places, text="", **values):
    locations = "".join(f'<location offset="{a}" length="{b - a}"/>' for a, b in places)
    return f'<annotation id="{name}">{infons(**values)}{locations}<text>{text}</text></annotation>'


def relation(*nodes, **values):
    inner = "".join(f'<node refid="{refid}" role="{role}"/>' for role, refid in nodes)
    return f'<relation id="R1">{infons(**values)}{inner}</relation>'


MENTIONS = annotation("T1", (0, 6), type="Drug") + annotation("T2", (26, 30), type="Ill")


def bioc(relations, annotations=MENTIONS):
    passage = f"<passage>{infons(type='title')}<offset>0</offset><text>{TEXT}</text>{annotations}"
    return (
        f"<collection><document><id>1</id>{passage}</passage>\n{relations}</document></collection>"
    )


def ann(lines):
    return {"1.txt": TEXT, "1.ann": f"T1\tDrug 0 6\tZapril\nT2\tIll 26 30\tharm\n{lines}\n"}


def table(relations, spans="doc,start,end,label\n1,0,6,Drug\n1,26,30,Ill\n"):
    return {"relations.csv": relations, "spans.csv": spans}


def jsonl(**fields):
    spans = [span._asdict() for span in (DRUG, HARM)]
    line = {"doc": 1, "text": TEXT, "spans": spans, "relations": [{"label": "R"} | fields]}
    return {"a.jsonl": json.dumps(line)}


def save_all(files, save):
    return [save(content, name) for name, content in files.items()][-1]


def test_the_cdr_dialect_of_bioc_reads_as_its_pubtator_does(save, heard):
    part = {"type": "Disease", "CompositeRole": "IndividualMention"}
    whole = part | {"CompositeRole": "CompositeMention", "MESH": "D2|D1"}
    annotations = (
        annotation(0, (0, 6), text="Zapril", type="Chemical", MESH="C1")
        + annotation(1, (11, 30), text=TEXT[11:], **whole)
        + annotation(2, (20, 30), text="liver harm", MESH="D1", **part)
        + annotation(3, (11, 16), (26, 30), text="renal harm", MESH="D2", **part)
    )
    xml = bioc(relation(relation="CID", Disease="D1", Chemical="C1"), annotations)
    pubtator = (
        f"1|t|{TEXT}\n1\t0\t6\tZapril\tChemical\tC1\t\n"
        f"1\t11\t30\t{TEXT[11:]}\tDisease\tD2|D1\trenal harm|liver harm\n1\tCID\tC1\tD1\n"
    )
    corpus = read_corpus(save(xml))
    assert (corpus, heard) == (read_corpus(save(pubtator)), [])
    assert corpus.relations == (Relation("1", "CID", "C1", "D1"),)
    assert corpus.parts == {("1", 11, 30, "D2|D1"): "renal harm|liver harm"}


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (
            relation(entity1="7", entity2="D1", type="Bind", novel="Novel"),
            Relation("1", "Bind", "7", "D1", novelty="Novel"),
        ),
        (
            relation(("0,1", "0"), role1="Gene|7", role2="Variant|p|V", type="R", score="0.5"),
            Relation("1", "R", "7", "p|V", 0.5),
        ),
        (relation(relation="PPIm", Gene1="7", Gene2="8"), Relation("1", "PPIm", "7", "8")),
        (relation(("Arg2", "T1"), ("Arg1", "T2"), type="R"), Relation("1", "R", HARM, DRUG)),
        (relation(("", "T1"), ("", "T2")), Relation("1", "Relation", DRUG, HARM)),
    ],
)
def test_dialects_of_bioc(given, expected, save, heard):
    assert (read_corpus(save(bioc(given))).relations, heard) == ((expected,), [])


def test_a_passage_looks_among_its_own_ids_and_follows_converted_offsets(save):
    def passage(offset):
        marks = [("1", "é", 0, 2), ("2", "flu", 3, 3)]  # Counted in bytes.
        annotations = [
            {"id": name, "text": text, "locations": [{"offset": offset + at, "length": size}]}
            for name, text, at, size in marks
        ]
        relations = [{"nodes": [{"refid": "1"}, {"refid": "2"}]}]
        return {
            "offset": offset,
            "text": "é-flu",
            "annotations": annotations,
            "relations": relations,
        }

    corpus = read_corpus(save(json.dumps({"id": "a", "passages": [passage(0), passage(10)]})))
    assert [(r.first[:2], r.second[:2]) for r in corpus.relations] == [
        ((0, 1), (2, 5)),
        ((10, 11), (12, 15)),
    ]


def test_a_real_export_of_pubtator_3(real_data):
    relations = read_corpus(real_data / "formats/bioc_pubtator3.json").relations
    assert relations[0][1:5] == ("Association", "MESH:D007246", "625662", 0.9995)


def test_brat_relations_and_equivalences(save, heard):
    lines = "R1\tR Arg2:T1 Arg1:T2\t\nT3\tIll 20 25\tliver\n*\tEquiv T1 T2 T3"
    assert [r[1:4] for r in read_corpus(save_all(ann(lines), save)).relations] == [
        ("R", HARM, DRUG),
        ("Equiv", DRUG, HARM),
        ("Equiv", HARM, Span(20, 25, "Ill")),
    ]
    assert heard == []


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({"a.xml": bioc(relation(("a", "T1")))}, "do not join two"),
        ({"a.xml": bioc(relation(("a", "T1"), ("b", "T2"), ("c", "T1")))}, "do not join two"),
        ({"a.xml": bioc(relation(("a", "T1"), ("b", "R1")))}, "do not join two"),
        ({"a.xml": bioc(relation(("Drug", "T1"), ("Harm", "T2")))}, "roles' names are left out"),
        ({"a.xml": bioc(relation(entity1="a", entity2="b", why="c"))}, "Other infons left out: 1"),
        (ann("E1\tDrug:T1\nR1\tR Arg1:E1 Arg2:T2"), "do not join two"),
        (ann("N1\tReference T9 MeSH:D1\tx"), "Concept ids of no mention left out: 1"),
        ({"a.txt": "1|t|Gout\n1\tR\t7\tB\tNo\tSubject:7\n"}, "Extra cells after a relation"),
        ({"a.txt": "1|t|Gout\n1\t0\t4\tGout\tX\tD1\t0.9\n"}, "Extra cells after a concept"),
    ],
)
def test_what_is_left_out_is_counted(files, said, save):
    assert said in " ".join(check_file(save_all(files, save)).problems)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (
            {"a.xml": bioc(relation(("", "T1"), ("", "T9")))},
            "a.xml, line 2.*'T9', which is missing",
        ),
        ({"a.xml": bioc(relation(("", "T1"), ("", "T2")), MENTIONS * 2)}, "several annotations"),
        ({"a.xml": bioc(relation(("", "T1"), ("", "T2"), annotator_id="w"))}, "worker w's reading"),
        (ann("R1\tR Arg1:T1 Arg2:T9"), "1.ann, line 3.*T9, which is missing"),
        (ann("R1\tR Arg1:T1 Arg2:T2\n#1\tAnnotatorNotes R1\tfirst=D1"), "line 3.*not T1's"),
        (jsonl(first="A", second={"start": 1, "end": 6}), "line 1.*from 1 to 6, which is missing"),
        (jsonl(first="A"), "line 1.*lacks a side"),
        (jsonl(first="A", second="B", probability=2), "line 1.*not a number from 0 to 1"),
        (table(PLACES + "1,R,0,6,26,29\n"), "relations.csv, line 2.*26 to 29, which is missing"),
        (table(PLACES + "1,R,0,6,26,x\n"), "relations.csv, line 2.*not whole numbers"),
        (table("doc,label,first,second\n2,R,A,B\n"), "line 2.*no rows for document '2'"),
        (table("doc,worker,label,first,second\n1,w,R,A,B\n"), "line 2.*no rows for worker w's"),
        (
            table(PLACES + "1,R,0,6,0,6\n", "doc,start,end,label\n1,0,6,X\n1,0,6,Y\n"),
            "more than one",
        ),
        ({"a.txt": "1|t|Gout\n1\t0\t4\tGout\tX\n1\tR\tA\t\n"}, "line 3.*lacks a side"),
    ],
)
def test_a_bad_relation_is_named_or_skipped(files, message, save, heard):
    path = save_all(files, save)
    with pytest.raises(InputError, match=f"{message}.*bad relations out, use --skip-bad-spans"):
        read_corpus(path)
    corpus = read_corpus(path, options=TableOptions(skip_bad_spans=True))
    assert corpus.readings[0].spans and corpus.relations == ()
    assert "Bad relations left out: 1" in " ".join(heard)


def test_a_relation_goes_with_its_bad_span(save, heard):
    path = save_all(ann("T3\tIll 90 95\nR1\tR Arg1:T1 Arg2:T3"), save)
    assert read_corpus(path, options=TableOptions(skip_bad_spans=True)).relations == ()
    assert "Relations left out with their mention: 1" in " ".join(heard)


def test_a_mention_with_a_mistyped_start_is_no_relation(save):
    with pytest.raises(InputError, match=r"line 2.*'O' and '4' are not whole numbers"):
        read_corpus(save("1|t|Gout\n1\tO\t4\tGout\tX\n"))


def label_studio(**fields):
    results = [
        {
            "id": name,
            "type": "labels",
            "from_name": "m",
            "value": s._asdict() | {"labels": [s.label]},
        }
        for name, s in zip("ab", (DRUG, HARM), strict=True)
    ]
    arc = {"type": "relation", "from_id": "a", "to_id": "b", "labels": ["R"]} | fields
    annotations = [{"completed_by": 7, "result": [arc, *results]}]
    return [{"id": 1, "data": {"text": TEXT}, "annotations": annotations}]


def doccano(to_id):
    entities = [
        {"id": name, "label": s.label, "start_offset": s.start, "end_offset": s.end}
        for name, s in enumerate((DRUG, HARM))
    ]
    relations = [{"id": 1, "from_id": 0, "to_id": to_id, "type": "R"}]
    return {"id": 1, "text": TEXT, "username": "7", "entities": entities, "relations": relations}


def prodigy(child):
    relations = [{"head_span": DRUG._asdict(), "child_span": child._asdict(), "label": "R"}]
    spans = [DRUG._asdict(), HARM._asdict()]
    return {
        "_input_hash": 1,
        "_annotator_id": 7,
        "text": TEXT,
        "spans": spans,
        "relations": relations,
    }


@pytest.mark.parametrize(
    ("export", "sides", "said"),
    [
        (label_studio(direction="right"), [(DRUG, HARM)], ""),
        (label_studio(direction="left"), [(HARM, DRUG)], ""),
        (label_studio(direction="bi"), [(DRUG, HARM), (HARM, DRUG)], ""),
        (label_studio(to_id="z"), [], "'z', which is missing"),
        (doccano(1), [(DRUG, HARM)], ""),
        (doccano(9), [], "'9', which is missing"),
        (prodigy(HARM), [(DRUG, HARM)], ""),
        (prodigy(Span(7, 10, None)), [], "do not join two mentions or concepts: 1"),
    ],
)
def test_relations_in_tools_exports(export, sides, said, save, heard):
    corpus = read_corpus(save(json.dumps(export)))
    assert corpus.relations == tuple(Relation("1", "R", *pair, worker="7") for pair in sides)
    assert said in " ".join(heard) and len(heard) == bool(said)
