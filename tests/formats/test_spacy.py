"""`.spacy` output, read back by spaCy itself."""

import sys
from importlib.util import find_spec

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crowdtally.data.documents import Corpus, Document, Passage, Reading, Span
from crowdtally.formats.corpus import write_corpus
from crowdtally.notices import collecting
from crowdtally.spans.samples import sample_corpus

TEXT = " 😀 Ovarian  cancers,\r\nand BRCA1-linked breast cancer\n"


@pytest.fixture(scope="module")
def load(need):
    """Read a file's documents into an English pipeline's vocabulary, as training does."""
    need(find_spec("spacy"), "spaCy")
    import spacy

    vocab = spacy.blank("en").vocab
    return lambda path: list(spacy.tokens.DocBin().from_disk(path).get_docs(vocab))


def span(words, *rest):
    return Span(TEXT.index(words), TEXT.index(words) + len(words), *rest)


def described(spans):
    return [(each.text, each.label_, each.kb_id_) for each in spans]


def written(corpus, path):
    with collecting(quiet=True) as warnings:
        write_corpus(corpus, path)
    return "\n".join(warnings)


def test_a_document_keeps_its_text_id_spans_concepts_and_probabilities(load, tmp_path):
    spans = [
        span("Ovarian  cancer", "Disease", "D010051", 0.75),
        span("BRCA1", "Gene", "", 0.5),
        span("BRCA1-linked breast cancer\n", "Disease", "D001943", 0.875),
        span("\r\n", "Disease", "", 0.25),
    ]
    corpus = Corpus.annotated({"007": Document("007", TEXT)}, {"007": spans})
    warnings = written(corpus, tmp_path / "out.spacy")
    (doc,) = load(tmp_path / "out.spacy")
    assert (doc.text, doc.user_data) == (TEXT, {"doc": "007"})
    assert described(doc.spans["sc"]) == [
        ("Ovarian  cancer", "Disease", "D010051"),
        ("BRCA1", "Gene", ""),
        ("BRCA1-linked breast cancer", "Disease", "D001943"),
    ]
    assert list(doc.spans["sc"].attrs["scores"]) == [0.75, 0.5, 0.875]
    assert described(doc.ents) == described(doc.spans["sc"])[::2]
    assert doc.ents[0][0].norm_ == "ovarian"
    for loss in (
        "not in doc.ents: 1.",
        "trimmed of white space: 1.",
        "only white space left out: 1.",
    ):
        assert loss in warnings


def test_no_mentions_is_an_annotation_and_unread_is_not(load, tmp_path):
    documents = {name: Document(name, TEXT, (Passage(0, 9, "title"),)) for name in "abc"}
    readings = [Reading("a", worker, (span("BRCA1", "Gene"),)) for worker in ("ann", "bob")]
    corpus = Corpus(documents, (*readings, Reading("b", "ann", ())))
    warnings = written(corpus, tmp_path / "out.spacy")
    marked, empty = load(tmp_path / "out.spacy")
    assert described(marked.spans["sc"]) == [("BRCA1", "Gene", "")]
    assert ({token.ent_iob_ for token in empty}, len(empty.spans["sc"])) == ({"O"}, 0)
    for loss in "nobody read them: 1.", "their spans pooled: 2.", "passages are lost: 2.":
        assert loss in warnings
    written(Corpus(documents), tmp_path / "bare.spacy")
    assert [doc.has_annotation("ENT_IOB") for doc in load(tmp_path / "bare.spacy")] == [False] * 3


@given(st.text("ab .-\n\t\xa0\0é\u0301😀", max_size=20), st.data())
def test_any_text_and_spans_come_back(load, tmp_path_factory, text, data):
    edges = data.draw(st.sets(st.tuples(*[st.integers(0, len(text))] * 2), max_size=6))
    spans = [Span(start, end, "X") for start, end in sorted(edges) if text[start:end].strip()]
    path = tmp_path_factory.mktemp("spacy") / "out.spacy"
    written(Corpus.annotated({"d": Document("d", text)}, {"d": spans}), path)
    (doc,) = load(path)
    assert doc.text == text
    assert [each.text for each in doc.spans["sc"]] == [text[s.start : s.end].strip() for s in spans]


@pytest.fixture
def trained(cli, tmp_path):
    """A small corpus, and a tagger that was trained on it."""
    corpus, tagger = tmp_path / "corpus.jsonl", tmp_path / "model.tagger"
    written(sample_corpus(), corpus)
    assert cli("train", corpus, "--out", tagger).status == 0
    return corpus, tagger


def test_convert_and_tag_write_it(load, trained, cli, tmp_path):
    corpus, tagger = trained
    assert cli("convert", corpus, tmp_path / "true.bin", "--to", "spacy").status == 0
    assert cli("tag", tagger, corpus, "--out", tmp_path / "found.spacy").status == 0
    true, found = (
        {(doc.user_data["doc"], e.start_char, e.end_char) for doc in load(path) for e in doc.ents}
        for path in (tmp_path / "true.bin", tmp_path / "found.spacy")
    )
    assert true == {(r.doc, *span[:2]) for r in sample_corpus().readings for span in r.spans}
    assert len(true & found) > 0.9 * len(true)


def test_without_spacy_the_error_says_what_to_install(trained, cli, tmp_path, monkeypatch):
    corpus, tagger = trained
    corpus.write_text(corpus.read_text() + "{ a fault that only a full read would meet")
    monkeypatch.setitem(sys.modules, "spacy", None)
    out = tmp_path / "new" / "out.spacy"
    for command in ("convert", corpus, out), ("tag", tagger, corpus, "--out", out):
        status, _, said = cli(*command)
        assert (status, "pip install 'spacy" in " ".join(said.split())) == (2, True)
    assert not out.parent.exists()
