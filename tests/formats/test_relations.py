"""Relations and composite mentions: round trips, losses, and following their mentions.

Every sample in this file is made up.
"""

import re
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crowdtally.data.documents import NOBODY, Corpus, Document, Reading, Relation, Span
from crowdtally.errors import InputError, OutputError
from crowdtally.formats.check import check_file
from crowdtally.formats.convert import convert_file
from crowdtally.formats.corpus import read_corpus, write_corpus, write_stream
from crowdtally.formats.options import TableOptions
from tests.formats.test_corpora import NAMES, QUICK, corpora, round_trip

pytestmark = pytest.mark.usefixtures("heard")

WHOLE = ["csv", "tsv", "jsonl", "bioc-xml", "bioc-json", "brat"]
TEXT = "Zapril causes gout and flu."
DRUG, GOUT, FLU = Span(0, 6, "Drug", "C1"), Span(14, 18, "Ill", "D1|D2"), Span(23, 26, "Ill")
CAUSES = Relation("a", "causes", DRUG, GOUT, 0.5)
CORPUS = Corpus(
    {"a": Document("a", TEXT)},
    (Reading("a", NOBODY, (DRUG, GOUT, FLU)),),
    (CAUSES, Relation("a", "causes", DRUG, FLU), Relation("a", "CID", "C1", "D2", novelty="No")),
    {("a", 14, 18, "D1|D2"): "go|out"},
)
PUBTATOR = """\
1|t|Zapril and renal or liver harm
1|a|Gene Q does it.
1\t0\t6\tZapril\tChemical\t-1
1\t11\t30\trenal or liver harm\tDisease\tD2|D1\trenal harm|liver harm
1\t31\t37\tGene Q\tGene\t4
1\t31\t37\tGene Q\tVariant\tp|SUB|V|6|E\tprobability=0.5
1\tAssociation\t4\tD1\tNovel
1\tAssociation\t4\tD2\tNo\tprobability=0.25
1\tBind\tp|SUB|V|6|E\t4

"""


@st.composite
def related(draw, workers, format):
    corpus = draw(corpora(workers=workers, passages=format != "brat"))
    relations, parts = [], {}
    for doc, worker, spans in corpus.readings:
        ids = [each for span in spans for each in span.concept.split("|") if each]
        sides = [*spans, *ids, *["=unmentioned"] * (format != "brat")]
        relation = st.builds(
            Relation,
            st.just(doc),
            st.sampled_from(["CID", "=liée"]),
            *[st.sampled_from(sides or [None])] * 2,
            st.sampled_from([None, 0.0, 0.125, 1e-7]),
            st.just(worker),
            st.sampled_from(["", "Novel", "not, new"]),
        )
        relations += draw(st.lists(relation, max_size=3 * bool(sides), unique_by=lambda r: r[:4]))
        parts |= {(doc, *s[:2], s.concept): "a <b>|c" for s in spans if "|" in s.concept}
    return replace(corpus, relations=tuple(relations), parts=parts)


@pytest.mark.parametrize("format", WHOLE)
@QUICK
@given(data=st.data())
def test_round_trip_is_exact(format, tmp_path_factory, data):
    corpus = data.draw(related(data.draw(st.sampled_from([(NOBODY,), ("6", "Zoë, J")])), format))
    back, warnings = round_trip(corpus, format, tmp_path_factory.mktemp(format))
    # Spans drawn at random do cut words, and the reader is right to say so.
    warnings = [each for each in warnings if not re.search("spans? cuts? (a )?word", each)]
    assert (set(back.readings), back.parts, warnings) == (set(corpus.readings), corpus.parts, [])
    assert sorted(map(repr, back.relations)) == sorted(map(repr, corpus.relations))


@pytest.mark.parametrize("name", ["a.xml", "a.json", "a.jsonl", "a.csv"])
def test_pubtator_comes_back_line_for_line(name, save, tmp_path, heard):
    convert_file(save(PUBTATOR, "in.txt"), tmp_path / name)
    convert_file(tmp_path / name, tmp_path / "back.txt")
    assert ((tmp_path / "back.txt").read_text(), heard) == (PUBTATOR, [])


@pytest.mark.parametrize("name", ["a.xml", "a.json", "a.jsonl", "a.csv"])
def test_the_cdr_corpus_comes_back_byte_for_byte(name, real_data, tmp_path, heard):
    convert_file(original := real_data / "relations/cdr/corpus.txt", tmp_path / name)
    convert_file(tmp_path / name, tmp_path / "back.txt")
    assert ((tmp_path / "back.txt").read_bytes() == original.read_bytes(), heard) == (True, [])


def test_the_cdr_corpus_survives_brat(real_data, tmp_path):
    corpus = read_corpus(real_data / "relations/cdr/corpus.txt")
    back, _ = round_trip(corpus, "brat", tmp_path)
    assert (len(corpus.relations), len(corpus.parts)) == (1012, 89)
    assert (set(back.relations), back.parts) == (set(corpus.relations), corpus.parts)


def test_pubtator_relates_the_concepts_of_mentions_and_says_so(tmp_path):
    back, warnings = round_trip(CORPUS, "pubtator", tmp_path)
    assert [relation[1:5] for relation in back.relations] == [
        ("causes", "C1", "D1", 0.5),
        ("causes", "C1", "D2", 0.5),
        ("CID", "C1", "D2", None),
    ]
    assert "between their concepts: 1" in warnings[0] and "no concept id: 1" in warnings[1]


def test_pooled_workers_give_each_relation_once(tmp_path):
    readings = tuple(Reading("a", worker, (DRUG, GOUT)) for worker in "vw")
    relations = tuple(Relation("a", "1", "C1", "D1", p, w) for p, w in [(0.25, "v"), (0.5, "w")])
    back, warnings = round_trip(Corpus(CORPUS.documents, readings, relations), "pubtator", tmp_path)
    assert back.relations == (Relation("a", "_1", "C1", "D1", 0.5),)
    assert all(word in " ".join(warnings) for word in ("pooled", "written as '_1'"))


@pytest.mark.parametrize("format", ["conll", "huggingface"])
def test_formats_without_relations_say_so(format, tmp_path):
    back, warnings = round_trip(CORPUS, format, tmp_path)
    assert back.relations == ()
    assert all(word in " ".join(warnings) for word in ("relations are lost: 1", "parts are lost"))


def test_brat_draws_concepts_between_their_first_mentions(tmp_path):
    corpus = replace(CORPUS, relations=(*CORPUS.relations, Relation("a", "CID", "C1", "D9")))
    back, warnings = round_trip(corpus, "brat", tmp_path)
    assert back == CORPUS and "no mention of a concept to draw them from: 1" in warnings[0]
    assert (tmp_path / "out/a.ann").read_text().splitlines()[-2:] == [
        "R3\tCID Arg1:T1 Arg2:T2",
        "#6\tAnnotatorNotes R3\tfirst=C1 second=D2 novelty=No",
    ]
    assert "CID\tArg1:<ENTITY>, Arg2:<ENTITY>\n" in (tmp_path / "out/annotation.conf").read_text()


@pytest.mark.parametrize("format", [*WHOLE[:-1], "pubtator"])
def test_relations_need_no_mentions(format, tmp_path):
    corpus = Corpus(CORPUS.documents, (), (Relation("a", "CID", "C1", "D1"),))
    back, _ = round_trip(corpus, format, tmp_path)
    assert (back.readings, back.relations) == ((), corpus.relations)
    found = check_file(tmp_path / NAMES[format])
    assert (found.content, found.counts["relations"]) == ("spans", 1)


@pytest.mark.parametrize("format", WHOLE)
def test_recoding_carries_relations_or_counts_them(format, tmp_path, heard):
    write_corpus(CORPUS, path := tmp_path / NAMES[format], format)
    back = read_corpus(path, options=TableOptions(recode={"Ill": "Disease", "CID": "induces"}))
    assert back.relations[0] == CAUSES._replace(second=GOUT._replace(label="Disease"))
    assert (back.relations[2].label, back.parts, heard) == ("induces", CORPUS.parts, [])
    back = read_corpus(path, options=TableOptions(recode={"Ill": ""}))
    assert (back.relations, back.parts) == (CORPUS.relations[2:], {})
    assert "Relations left out with their mention: 2" in " ".join(heard)


def test_relations_and_parts_move_onto_the_documents_own_spacing(tmp_path):
    write_corpus(CORPUS, tmp_path / "a.xml")
    back = read_corpus(tmp_path / "a.xml", documents={"a": TEXT.replace(" ", "  ")})
    assert back.relations[0] == CAUSES._replace(second=GOUT._replace(start=16, end=20))
    assert back.parts == {("a", 16, 20, "D1|D2"): "go|out"}


def test_a_table_names_mentions_by_offsets_that_are_then_converted(save):
    save("doc,label,first_start,first_end,second_start,second_end\na,R,3,7,8,11\n", "relations.csv")
    path = save("doc,start,end,label,text\na,3,7,X,gout\na,8,11,Y,flu\n", "spans.csv")
    corpus = read_corpus(path, documents={"a": "😀 gout flu"})
    assert corpus.relations == (Relation("a", "R", Span(2, 6, "X"), Span(7, 10, "Y")),)


def test_a_repeated_document_takes_its_relations_with_it(save, heard):
    first, again = "1|t|Gout\n1\t0\t4\tGout\tX\n1\tR\tA\tB\n\n", "1|t|Gout\n1\t0\t4\tGout\tX\n"
    assert read_corpus(save(first + again)).relations == ()
    corpus = read_corpus(save(first + again + "1\tR\tA\tC\n" * 2))
    assert corpus.relations == (Relation("1", "R", "A", "C"),)
    assert "Repeated relations counted once: 1" in " ".join(heard)


def test_spellings_of_a_relation_are_one(save, heard):
    corpus = read_corpus(save("1|t|Gout\n1\tCID\tA\tB\n1\tcid\tA\tC\n1\tCID\tA\tD\n"))
    assert {relation.label for relation in corpus.relations} == {"CID"}
    assert "'cid' and 'CID' are one relation" in heard[0]


@pytest.mark.parametrize("format", WHOLE[:-1])
def test_a_relation_of_nobody_adds_no_reading_to_a_crowd(format, tmp_path):
    relations = (CAUSES._replace(worker="w"), CORPUS.relations[2])
    corpus = Corpus(CORPUS.documents, (Reading("a", "w", (DRUG, GOUT)),), relations)
    assert round_trip(corpus, format, tmp_path) == (corpus, [])


@pytest.mark.parametrize("name", ["annotations.csv", "gold.tsv"])
def test_a_table_written_again_has_no_stale_relations(name, tmp_path):
    written = write_corpus(CORPUS, path := tmp_path / name)
    assert written[-1].name == ("relations.csv" if name[0] == "a" else "gold.relations.csv")
    write_corpus(replace(CORPUS, relations=()), path)
    assert read_corpus(path).relations == ()
    write_corpus(CORPUS, path)
    write_stream([(CORPUS.documents["a"], [DRUG, GOUT])], path)
    assert read_corpus(path).relations == ()


def test_a_table_never_changes_the_relations_of_another(tmp_path):
    write_corpus(CORPUS, tmp_path / "annotations.csv")
    before = sorted(tmp_path.iterdir())
    with pytest.raises(OutputError, match=r"share relations\.csv with annotations\.csv"):
        write_corpus(replace(CORPUS, relations=()), tmp_path / "spans.csv")
    assert sorted(tmp_path.iterdir()) == before
    convert_file(tmp_path / "annotations.csv", tmp_path / "annotations.tsv")
    assert read_corpus(tmp_path / "annotations.tsv") == read_corpus(tmp_path) == CORPUS


def test_another_file_called_relations_is_left_alone(save, tmp_path, heard):
    theirs = save("parent,child\nAda,Bo\n", "relations.csv")
    write_corpus(replace(CORPUS, relations=()), tmp_path)
    assert (read_corpus(tmp_path).relations, theirs.read_text()) == ((), "parent,child\nAda,Bo\n")
    assert "not read" in heard[0]


def test_a_file_of_relations_is_not_taken_for_pairs(tmp_path):
    with pytest.raises(InputError, match="Give the table of spans"):
        check_file(write_corpus(CORPUS, tmp_path)[-1])


@pytest.mark.parametrize(
    ("relation", "message"),
    [
        (CAUSES._replace(second=Span(1, 2, "Ill")), "mention from 1 to 2 .Ill., which is missing"),
        (CAUSES._replace(doc="z"), "document 'z', which the corpus lacks"),
        (CAUSES._replace(worker="w"), "worker w's reading"),
    ],
)
def test_a_relation_that_could_not_be_read_back_is_not_written(relation, message, tmp_path):
    with pytest.raises(InputError, match=message):
        write_corpus(replace(CORPUS, relations=(relation,)), tmp_path / "a.xml")
    assert list(tmp_path.iterdir()) == []


def test_check_counts_concepts_and_relations(save):
    found = check_file(save(PUBTATOR.replace("\t4\tD1", "\t4\tD7")))
    assert [found.counts[key] for key in ("spans_with_concepts", "concepts", "relations")] == [
        3,
        4,
        3,
    ]
    assert found.problems == [
        "Related concepts that no mention in their document has: 1, such as D7 in document 1."
    ]
