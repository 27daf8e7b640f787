"""Documents and spans: exact offsets, round trips, and reports of what is lost."""

import json

import polars as pl
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from crowdtally import notices
from crowdtally.data.documents import NOBODY, Corpus, Document, Passage, Reading, Relation, Span
from crowdtally.errors import InputError, OutputError
from crowdtally.formats.base import titled
from crowdtally.formats.corpus import read_corpus, stream_documents, write_corpus, write_stream

pytestmark = pytest.mark.usefixtures("heard")

QUICK = settings(max_examples=25, phases=[Phase.generate])
NAMES = {
    "csv": "out.csv",
    "tsv": "out.tsv",
    "jsonl": "out.jsonl",
    "bioc-xml": "out.xml",
    "bioc-json": "out.json",
    "brat": "out",
    "pubtator": "out.txt",
    "conll": "out.conll",
    "huggingface": "out.jsonl",
}
PIECES = [
    "gout",
    " ",
    "  ",
    "😀",
    "e\u0301",
    "痛风",
    "<&>",
    '"',
    "=",
    "\t",
    "|t|",
    "#",
    ". A",
    "\\n",
]


@st.composite
def corpora(draw, *, workers=(NOBODY,), breaks=True, passages=True):
    texts = st.lists(
        st.sampled_from(PIECES + ["\r\n", "\n", "\u2028"] * breaks), min_size=1, max_size=8
    )
    documents, readings = {}, []
    for doc in draw(
        st.lists(st.sampled_from(["7", "007", "é", "NA", "-x"]), min_size=1, unique=True)
    ):
        document = titled(doc, "".join(draw(texts)), "".join(draw(texts)))
        documents[doc] = document if passages else document._replace(passages=())
        edges = st.lists(st.integers(0, len(document.text)), min_size=2, max_size=2, unique=True)
        span = st.builds(
            lambda pair, *rest: Span(*sorted(pair), *rest),
            edges,
            st.sampled_from(["Disease", "=Gène"]),
            st.sampled_from(["", "D1|D2", "MESH:D3"]),
            st.sampled_from([None, 0.125, 1.0]),
        )
        for worker in draw(st.lists(st.sampled_from(workers), min_size=1, unique=True)):
            spans = draw(
                st.lists(span, min_size=not readings, max_size=3, unique_by=lambda s: s[:4])
            )
            readings.append(Reading(doc, worker, tuple(sorted(spans))))
    return Corpus(documents, tuple(readings))


def round_trip(corpus, format, folder):
    with notices.collecting(quiet=True) as warnings:
        write_corpus(corpus, folder / NAMES[format], format)
        return read_corpus(folder / NAMES[format]), warnings


def mentions(corpus):
    return [
        (doc, "".join(corpus.documents[doc].text[s.start : s.end].split()), s.label, s.probability)
        for doc, _, spans in corpus.readings
        for s in spans
    ]


@pytest.mark.parametrize(
    "format", ["csv", "tsv", "jsonl", "bioc-xml", "bioc-json", "brat", "pubtator"]
)
@QUICK
@given(data=st.data())
def test_round_trip_is_exact(format, tmp_path_factory, data):
    crowds = [(NOBODY,)] + [("6", "007", "Zoë, J")] * (format != "pubtator")
    workers = data.draw(st.sampled_from(crowds))
    corpus = data.draw(
        corpora(workers=workers, breaks=format != "pubtator", passages=format != "brat")
    )
    back, warnings = round_trip(corpus, format, tmp_path_factory.mktemp(format))
    assert (back.documents, set(back.readings), warnings) == (
        corpus.documents,
        set(corpus.readings),
        [],
    )


@pytest.mark.parametrize("format", ["conll", "huggingface"])
@QUICK
@given(corpus=corpora())
def test_token_formats_keep_each_mention_or_report_it(format, tmp_path_factory, corpus):
    back, warnings = round_trip(corpus, format, tmp_path_factory.mktemp(format))
    reported = sum(int(w.rsplit(" ", 1)[1][:-1]) for w in warnings if "left out" in w)
    assert set(mentions(back)) <= set(mentions(corpus))
    assert len(mentions(back)) + reported == len(mentions(corpus))
    for doc, document in corpus.documents.items():
        assert "".join(back.documents[doc].text.split()) == "".join(document.text.split())


@pytest.mark.parametrize("format", NAMES)
def test_streams_are_written_with_probabilities(format, tmp_path):
    spans = [Span(2, 6, "Disease", probability=0.75)]
    pairs = iter([(Document("a", "😀 Gout here"), spans), (Document("b", "None"), [])])
    write_stream(pairs, tmp_path / NAMES[format], format)
    back = read_corpus(tmp_path / NAMES[format])
    assert back.readings == (Reading("a", NOBODY, tuple(spans)), Reading("b", NOBODY, ()))
    if format == "csv":
        assert (
            (tmp_path / "out.csv").read_text().startswith("doc,start,end,label,text,probability\n")
        )


def test_a_mention_that_ends_in_a_tab_survives_tsv(tmp_path):
    corpus = Corpus.annotated({"a": Document("a", "Gout\t")}, {"a": [Span(0, 5, "X", "D1")]})
    assert round_trip(corpus, "tsv", tmp_path) == (corpus, [])


def test_documents_stream_before_the_file_ends(save):
    documents = stream_documents(save('{"doc": 1, "text": "a"}\n{"doc": 2, "text": "b"}\n{"do'))
    assert next(documents) == Document("1", "a")
    with pytest.raises(InputError, match="line 3"):
        list(documents)


def test_an_interrupted_stream_leaves_the_earlier_file_whole(save, tmp_path):
    def pairs():
        yield Document("a", "x"), []
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_stream(pairs(), path := save("earlier"))
    assert (path.read_text(), list(tmp_path.iterdir())) == ("earlier", [path])


def test_export_for_transformers(tmp_path):
    documents = {"a": Document("a", "No  gouty flu 😀")}
    corpus = Corpus.annotated(documents, {"a": [Span(3, 8, "X"), Span(10, 15, "Y")]})
    write_corpus(corpus, tmp_path / "a.jsonl", "huggingface")
    line = json.loads((tmp_path / "a.jsonl").read_text())
    assert line["tokens"] == ["No", "gout", "y", "flu", "😀"]
    assert line["tags"] == ["O", "B-X", "O", "B-Y", "I-Y"]
    assert line["spans"][0] == {"start": 4, "end": 8, "label": "X"}


@pytest.mark.parametrize(
    ("format", "losses"),
    [
        ("pubtator", ["workers' names", "line breaks", "'a|b'", "nobody read", "passages became"]),
        (
            "conll",
            ["workers' names", "concept ids", "passages", "spacing", "Overlapping", "'Rare_one'"],
        ),
        ("brat", ["passages", "'a_b'", "'Rare_one'"]),
        ("bioc-xml", ["Control characters"]),
    ],
)
def test_what_a_format_cannot_hold_is_reported(format, losses, tmp_path):
    document = Document(
        "a|b", "Gout\n\nand\x01 flu", (Passage(0, 4, "title"), Passage(6, 9, "body"))
    )
    readings = (
        Reading("a|b", "v", (Span(0, 4, "Rare one", "D1"),)),
        Reading("a|b", "w", (Span(0, 3, "X"),)),
    )
    corpus = Corpus({"a|b": document, "c": Document("c", "Unread")}, readings)
    _, warnings = round_trip(corpus, format, tmp_path)
    assert [loss for loss in losses if loss not in " ".join(warnings)] == []


@pytest.mark.parametrize("format", ["csv", "jsonl", "bioc-xml", "bioc-json"])
def test_unread_documents_and_text_between_passages_survive(format, tmp_path):
    document = Document("a", "> Gout\n\nflu!", (Passage(2, 6, "title"), Passage(8, 11, "body")))
    corpus = Corpus.annotated({"a": document, "b": Document("b", "x")}, {"a": [Span(0, 9, "X")]})
    assert round_trip(corpus, format, tmp_path) == (corpus, [])


def test_brat_files_stay_inside_their_folder(tmp_path):
    ids = ["../up", "A", "a", "x" * 300, "CON"]
    write_corpus(Corpus({i: Document(i, i) for i in ids}), tmp_path / "out", "brat")
    assert list(tmp_path.iterdir()) == [tmp_path / "out"]
    assert {d.text for d in read_corpus(tmp_path / "out").documents.values()} == set(ids)


def test_brat_fragments_and_text_that_windows_saved_again(save, heard):
    save("Gout\r\nand flu", "a.txt")
    path = save("T1\tX 9 12\tflu\nT2\tY 0 2;6 8\tGo an\nR1\tRel Arg1:T1 Arg2:T2\n", "a.ann")
    corpus, gout, flu = read_corpus(path), Span(0, 8, "Y"), Span(10, 13, "X")
    assert corpus.readings[0].spans == (gout, flu)
    assert corpus.relations == (Relation("a", "Rel", flu, gout),)
    assert all(word in " ".join(heard) for word in ("CRLF", "Discontinuous"))


def test_xml_is_read_in_the_encoding_that_it_declares(save):
    xml = (
        '<?xml version="1.0" encoding="ISO-8859-2"?><collection><document><id>a</id>'
        "<passage><offset>0</offset><text>Łódź</text></passage></document></collection>"
    )
    assert read_corpus(save(xml.encode("iso8859-2"))).documents["a"].text == "Łódź"


def test_bioc_offsets_in_bytes(save):
    annotation = {"text": "flu", "locations": [{"offset": 9, "length": 3}]}
    passages = [
        {"offset": 0, "text": "éé"},
        {"offset": 5, "text": "痛 flu", "annotations": [annotation]},
    ]
    corpus = read_corpus(save(json.dumps({"id": "a", "passages": passages})))
    assert mentions(corpus) == [("a", "flu", "Mention", None)]


@pytest.mark.parametrize(
    "tags", ["B-X I-X B-X O", "I-X I-X B-X O", "B-X E-X S-X O", "B-X L-X U-X O"]
)
def test_conll_schemes(tags, save):
    text = "".join(f"{word} NN {tag}\n" for word, tag in zip("abcd", tags.split(), strict=True))
    assert [m[:2] for m in mentions(read_corpus(save(f"{text}\n{text}")))] == [
        (doc, mention) for doc in "12" for mention in ("ab", "c")
    ]


def test_pubtator_warns_once_of_each_oddity(samples, save, heard):
    text = (samples / "pubtator.txt").read_text()
    corpus = read_corpus(
        save(
            "\n" + text.replace("\tflu\t", "\tflew\t") + "12|t|All is well.\n12|a|Nothing to see.\n"
        )
    )
    assert mentions(corpus) == [("11", "Gout", "Specific", None), ("11", "flu", "Modifier", None)]
    assert len(heard) == 2
    assert "line 10: Document 12 is repeated (first seen on line 7)" in heard[0]
    assert "line 5: In document 11, the mention at 30 to 33 is given as 'flew'" in heard[1]


def test_gold_is_moved_onto_the_documents_own_spacing(save):
    path = save("(\tO\nacute\tB-X\ngout\tI-X\n)\tO\n")
    gold = read_corpus(path, documents={"1": "(acute  gout)"})
    assert gold.readings[0].spans == (Span(1, 12, "X"),)
    with pytest.raises(InputError, match="text of document '1' differs"):
        read_corpus(path, documents={"1": "(mild gout)"})


def test_a_corpus_shows_a_summary_and_none_of_its_text(samples):
    assert repr(read_corpus(samples / "pubtator.txt")).splitlines() == [
        "Corpus",
        "  documents  2",
        "  workers    0",
        "  readings   2",
        "  spans      2",
    ]


def test_pubtator_with_no_mentions_is_unread(save):
    assert read_corpus(save("1|t|Title\n1|a|\n")) == Corpus({"1": titled("1", "Title", "")})


def test_spellings_of_a_span_label_are_one(heard):
    frame = pl.DataFrame(
        {"doc": 1, "start": [0, 2, 4], "end": [1, 3, 5], "label": ["X", "x ", "X"]}
    )
    corpus = read_corpus(frame, documents={1: "a b c"})
    assert [label for _, _, label, _ in mentions(corpus)] == ["X"] * 3
    assert heard == ["spans: 'x' and 'X' are one label."]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("doc,start,end,label\na,0,1,X\n\na,3,9,X\n", "line 4: The span from 3 to 9.*has 4 char"),
        ("doc,start,end,label\na,-1,1,X\n", "line 2.*outside"),
        ("doc,start,end,label\na,2,2,X\n", "line 2.*does not end after"),
        ("doc,start,end,label\na,0,1.5,X\n", "line 2.*'1.5' is not a whole number"),
        ("doc,start,end,label\na,0,,X\n", "line 2.*lacks an offset"),
        ("doc,start,end,label\na,,,\nz,0,1,X\n", "line 3: Document 'z' is not among"),
        ("doc,start,end,probability\na,0,1,1.5\n", "line 2.*from 0 to 1"),
        ("doc,start,end,text\n" + "a,1,4,Gou\n" * 5, "line 2: 5 of 5 mentions disagree"),
        ("1|t|Gout\n1|a|x\n1\t0\t40\tGout\tX\n", "line 3.*outside"),
        ("1|t|Gout\n2\t0\t4\tGout\tX\n", "line 2.*neither"),
        ("1|t|Gout\n\n1|t|Flu\n", "line 3.*line 1 with different text"),
        ("a\tO\n" * 9 + "b\tX\n", "line 10.*not a token and its tag"),
        ("\n<collection>\n<document></collection>", "line 3: This is not valid XML"),
        ("<html></html>", "no format"),
    ],
)
def test_faults_are_named_with_their_line(content, message, save):
    with pytest.raises(InputError, match=message):
        read_corpus(save(content), documents={"a": "Gout"})


@pytest.mark.parametrize("format", ["bioc-xml", "bioc-json"])
def test_a_bioc_offset_outside_its_text_names_the_annotation(format, tmp_path):
    path = tmp_path / NAMES[format]
    write_corpus(Corpus.annotated({"a": Document("a", "Gout")}, {"a": [Span(0, 9, "X")]}), path)
    if format == "bioc-json":
        path.write_text(json.dumps(json.loads(path.read_text()), indent=1))
    with pytest.raises(InputError, match="outside") as caught:
        read_corpus(path)
    assert '"1"' in "".join(path.read_text().splitlines()[caught.value.line - 1 :][:2])


def test_output_never_replaces_an_input(save):
    corpus = read_corpus(path := save("1|t|Gout\n", "a.txt"))
    with pytest.raises(OutputError, match="replace this input"):
        write_corpus(corpus, path, inputs=[path])


def test_ncbi_loads_with_two_warnings_and_survives_bioc(real_data, tmp_path, heard):
    corpus = read_corpus(real_data / "corpora/ncbi-disease/NCBItrainset_corpus.txt")
    assert (len(corpus.documents), len(mentions(corpus)), len(heard)) == (592, 5134, 2)
    assert ("8528200" in heard[0], "10923035" in heard[1]) == (True, True)
    assert round_trip(corpus, "bioc-xml", tmp_path) == (corpus, [])
