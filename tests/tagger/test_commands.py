"""`train` and `tag`, from files to files."""

import csv
import json

import pytest

from crowdtally.data.documents import Corpus
from crowdtally.errors import InputError
from crowdtally.formats.corpus import read_corpus, write_corpus
from crowdtally.formats.terms import read_terms
from crowdtally.spans.aggregate import aggregate_spans
from crowdtally.spans.simulate import simulate_spans
from crowdtally.tagger.model import Tagger
from tests.tagger.notes import clinic_notes, found_in, marked

TEXT = "😀 The patient has  kuritis. She was given zolamab daily."


@pytest.fixture
def model(tagger, tmp_path):
    tagger.save(tmp_path / "model")
    return tmp_path / "model"


@pytest.fixture
def documents(tmp_path):
    lines = [json.dumps({"doc": doc, "text": text}) for doc, text in (("007", TEXT), ("8", "No."))]
    (tmp_path / "new.jsonl").write_text("\n".join(lines))
    return tmp_path / "new.jsonl"


@pytest.fixture(scope="module")
def crowd():
    crowd = simulate_spans(clinic_notes(40), n_workers=8, readers=4)
    blank = marked(["Nothing else was found."])
    readings = (blank.readings[0]._replace(doc="blank", worker=w) for w in crowd.workers[:3])
    documents = {**crowd.documents, "blank": blank.documents["note0"]._replace(id="blank")}
    return Corpus(documents, (*crowd.readings, *readings))


def test_train_then_tag(cli, tmp_path, documents):
    write_corpus(clinic_notes(40), tmp_path / "corpus.pubtator")
    trained = cli(
        "train", tmp_path / "corpus.pubtator", "--one-label", "X", "--out", tmp_path / "m"
    )
    assert trained.status == 0 and "Documents: 40." in trained.out
    run = cli("tag", tmp_path / "m", documents, "--out", tmp_path / "found.csv")
    header, *rows = csv.reader((tmp_path / "found.csv").read_text("utf-8").splitlines())
    assert (run.status, run.err) == (0, "")
    assert header == ["doc", "start", "end", "label", "text", "probability"]
    assert [row[:5] for row in rows if row[1]] == [
        ["007", "19", "26", "X", "kuritis"],
        ["007", "42", "49", "X", "zolamab"],
    ]


@pytest.mark.parametrize("form", ["jsonl", "pubtator", "bioc-xml", "bioc-json", "brat"])
def test_other_formats_keep_the_spans_and_their_probabilities(cli, model, documents, form):
    out = model.with_name("found")
    assert cli("tag", model, documents, "--out", out, "--to", form).status == 0
    (reading,) = read_corpus(out).readings_by_doc()["007"]
    assert [span[:3] for span in reading.spans] == [(19, 26, "Disease"), (42, 49, "Drug")]
    assert all(0.5 < span.probability <= 1 for span in reading.spans)


def test_the_output_of_aggregate_spans_and_a_raw_crowd_teach_alike(cli, crowd, tmp_path):
    merged = tmp_path / "merged"
    aggregate_spans(crowd).save(merged)
    write_corpus(crowd, tmp_path / "crowd")

    def train(corpus, *options):
        run = cli("train", corpus, "--out", tmp_path / "model", *options)
        assert "Documents: 41." in run.out
        assert ("kuritis", "Disease") in found_in(Tagger.load(tmp_path / "model"), TEXT)
        return (tmp_path / "model").read_bytes(), run.err

    (soft, quiet), (hard, _) = train(merged), train(merged, "--hard")
    raw, note = train(tmp_path / "crowd" / "annotations.csv")
    assert soft == raw != hard and not quiet and "merged first" in note
    assert train(merged / "spans.csv", "--hard")[0] == hard
    assert "doubtful spans" in train(merged / "spans.csv")[1]
    assert cli("train", merged, "--out", merged / "candidates.csv").status == 2


def test_unread_documents_are_not_taken_to_be_empty(cli, tmp_path):
    corpus = clinic_notes(10)
    write_corpus(Corpus(corpus.documents, corpus.readings[:4]), tmp_path / "corpus")
    assert "Documents: 4." in cli("train", tmp_path / "corpus", "--out", tmp_path / "model").out


def test_bad_input_is_named_and_nothing_is_written(cli, model, documents, tmp_path):
    out = tmp_path / "out.csv"
    out.write_text("earlier")
    broken = tmp_path / "broken.jsonl"
    broken.write_text(documents.read_text() + "\n{")
    for arguments, message in [
        (("train", documents), "new.jsonl: There are no spans"),
        (("train", documents, "--one-label", " "), "label is empty"),
        (("train", documents, "--dictionary", tmp_path / "absent.txt"), "absent.txt"),
        (("tag", documents, documents), "not a crowdtally model"),
        (("tag", model, broken), "line 3"),
        (("tag", model, documents, "--threshold", "nan"), "out of range"),
        (("tag", model, documents, "--to", "nonsense"), "nonsense"),
    ]:
        run = cli(*arguments, "--out", out)
        assert run.status == 2 and message in run.err
    assert out.read_text() == "earlier"
    assert "would replace" in cli("tag", model, documents, "--out", documents).err


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("terms.txt", "Sjögren's, primary\tDisease\n\n gout \n".encode()),
        ("terms.tsv", "Term\tLabel\r\nSjögren's, primary\tDisease\r\ngout\t\r\n".encode("utf-16")),
        ("terms.csv", "id;Label;Term\n1;Disease;Sjögren's, primary\n2;;gout\n".encode("utf-8-sig")),
    ],
)
def test_dictionaries_as_people_save_them(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    assert read_terms(tmp_path / name) == [("Sjögren's, primary", "Disease"), ("gout", "")]


@pytest.mark.parametrize(
    ("name", "content", "problem"),
    [
        ("terms.csv", "gout,Disease\nflu,Disease\n", "no `term` column"),
        ("terms.txt", "term\n", "no terms"),
        ("terms.txt", "".join(f"D{n}\tdisease {n}\n" for n in range(200)), "200 kinds"),
    ],
)
def test_an_unclear_dictionary_is_refused(tmp_path, name, content, problem):
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=problem):
        read_terms(tmp_path / name)
