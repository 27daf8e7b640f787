"""The transformer: tiny ones that are made here, and a small pretrained one from the Hub."""

import json
import shutil
import subprocess
import sys
import zipfile
from importlib.util import find_spec

import numpy as np
import pytest

from crowdtally.archive import read_archive, write_archive
from crowdtally.data.documents import Corpus, Span
from crowdtally.data.tokenized import TokenizedTexts
from crowdtally.errors import InputError
from crowdtally.formats.corpus import read_corpus, write_corpus
from crowdtally.spans.simulate import simulate_spans
from crowdtally.tagger.model import ARCHIVE_NAME, VERSION, Tagger
from tests.released.answers import tagger_answers
from tests.released.compare import assert_holds
from tests.released.files import MODELS, read_json
from tests.tagger.notes import chances, clinic_notes, found_in

SMALL = "sentence-transformers/all-MiniLM-L6-v2"
LABELS = ["Disease", "Drug"]
TEXT = "😀 The patient has  kuritis. She was given zolamab daily."
TINY = {"hidden_size": 32, "intermediate_size": 32, "num_attention_heads": 2}


@pytest.fixture(scope="module")
def transformers(need):
    need(find_spec("torch") and find_spec("transformers"), "The encoder extra")
    import torch
    import transformers

    torch.set_num_threads(1)  # Other tests have the other cores.
    return transformers


@pytest.fixture(scope="module")
def encoder_class(transformers):
    from crowdtally.tagger.encoder import Encoder

    return Encoder


@pytest.fixture(scope="module")
def tiny(transformers, tmp_path_factory):
    """Folders of untrained encoders that read only 40 pieces, with each sort of tokenizer."""
    folders, texts = {}, [document.text for document in clinic_notes(20).documents.values()]
    for family, size in ("Bert", 120), ("Roberta", 300):
        tokenizer = getattr(transformers, f"{family}Tokenizer")()
        tokenizer = tokenizer.train_new_from_iterator(texts, size, show_progress=False)
        config = getattr(transformers, f"{family}Config")(
            vocab_size=len(tokenizer),
            pad_token_id=tokenizer.pad_token_id,
            max_position_embeddings=40,
            num_hidden_layers=1,
            **TINY,
        )
        folders[family] = tmp_path_factory.mktemp(family)
        transformers.set_seed(0)
        transformers.AutoModel.from_config(config).save_pretrained(folders[family])
        tokenizer.save_pretrained(folders[family])
    return folders


@pytest.fixture(scope="module")
def saved(tiny, tmp_path_factory):
    path = tmp_path_factory.mktemp("saved") / "model"
    Tagger(encoder=tiny["Bert"], epochs=2).fit(clinic_notes(60)).save(path)
    return path


def test_a_pretrained_encoder_learns_probabilities_without_the_crf(encoder_class):
    try:
        encoder = encoder_class.pretrained(SMALL, ["Disease"], seed=0)
    except InputError:
        pytest.skip(f"{SMALL} cannot be downloaded")
    text = TokenizedTexts.read(["She has asthma now.", "He has flu now.", "It has rain now."] * 2)
    targets = np.zeros((text.n_tokens, 5), np.float32)
    targets[2::5, 4] = [1, 0.6, 0] * 2  # The third word is a span by itself.
    targets[:, 0] = 1 - targets[:, 4]
    encoder.learn(text, targets, epochs=40, seed=0)
    assert np.exp(encoder.token_scores(text)) == pytest.approx(targets, abs=0.15)


@pytest.mark.parametrize("family", ["Bert", "Roberta"])
def test_scores_are_those_that_transformers_gives_the_saved_folder(
    encoder_class, transformers, tiny, tmp_path, family
):
    encoder = encoder_class.pretrained(str(tiny[family]), LABELS, seed=0)
    for name, contents in encoder.files().items():
        (tmp_path / name).write_bytes(contents)
    model = transformers.AutoModelForTokenClassification.from_pretrained(tmp_path)
    tokenizer = transformers.AutoTokenizer.from_pretrained(tmp_path)
    texts = ["The patient has kuritis, daily", "No", "", "We saw two families"]
    text, expected = TokenizedTexts.read(texts), []
    for doc, own in enumerate(texts):
        encoded = tokenizer(own, return_tensors="pt")
        scores = model(**encoded).logits[0].log_softmax(-1).detach().numpy()
        starts = text.tokens[text.doc == doc, 0].tolist()
        # A tokenizer that counts the space with the word may give the space a piece of its own.
        spaced = [tokenizer(own[:start].rstrip())["input_ids"] for start in starts]
        expected += [scores[len(before) - 1] for before in spaced]
    assert encoder.token_scores(text) == pytest.approx(np.array(expected), abs=1e-5)
    assert model.config.id2label[4] == "S-Disease"


@pytest.mark.parametrize("family", ["Bert", "Roberta"])
def test_long_and_odd_documents_are_read_to_their_ends(tiny, family):
    tagger = Tagger(encoder=tiny[family], epochs=2).fit(clinic_notes(60))
    filler = "Nothing else was found. " * 300 + "ACGT" * 500 + " \x7f 中文 [SEP] <s>. "
    assert found_in(tagger, filler + TEXT)[-2:] == [("kuritis", "Disease"), ("zolamab", "Drug")]
    assert found_in(tagger, " ") == []


def test_the_same_seed_saves_the_same_bytes_with_no_pickle(tiny, saved, tmp_path):
    corpus = clinic_notes(60)
    shuffled = Corpus(corpus.documents, corpus.readings[::-1])
    tagger = Tagger(encoder=tiny["Bert"], epochs=2).fit(shuffled)
    tagger.save(tmp_path / "model")
    assert (tmp_path / "model").read_bytes() == saved.read_bytes()
    names = zipfile.ZipFile(saved).namelist()
    assert "encoder/model.safetensors" in names
    assert {name.rpartition(".")[2] for name in names} == {"json", "npy", "safetensors"}
    assert chances(Tagger.load(saved), TEXT) == chances(tagger, TEXT)
    assert chances(tagger, TEXT) != chances(Tagger().fit(corpus), TEXT)


@pytest.mark.parametrize("name", ["model.safetensors", "config.json", "tokenizer.json"])
@pytest.mark.parametrize("contents", [None, b"{}", b"\x80"])
def test_a_damaged_encoder_is_refused(saved, tmp_path, name, contents):
    archive = read_archive(saved, ARCHIVE_NAME, VERSION)
    files = {key: value for key, value in {**archive.files, name: contents}.items() if value}
    write_archive(tmp_path / "model", archive._replace(files=files))
    with pytest.raises(InputError, match="damaged"):
        Tagger.load(tmp_path / "model")


def test_train_tag_score_and_merge_take_an_encoder(cli, tiny, tmp_path):
    truth = clinic_notes(30)
    corpus, model, found = (tmp_path / name for name in ("corpus.jsonl", "model", "found.csv"))
    write_corpus(truth, corpus)
    trained = cli("train", corpus, "--encoder", tiny["Bert"], "--epochs", 1, "--out", model)
    assert (trained.status, trained.err) == (0, "")
    assert cli("tag", model, corpus, "--out", found).status == 0
    assert "1.000" in cli("score", found, corpus).out
    write_corpus(simulate_spans(truth, n_workers=6, readers=2), tmp_path / "crowd")

    def merged(*options):
        run = cli("aggregate", "spans", tmp_path / "crowd", "--out", tmp_path / "out", *options)
        assert run.status == 0, run.err
        return (tmp_path / "out" / "candidates.csv").read_text()

    ways = [(), ("--tagger",), ("--tagger", model), ("--encoder", tiny["Bert"])]
    assert len({merged(*options) for options in ways}) == len(ways)


def test_an_encoder_that_cannot_be_loaded_is_named(cli, tiny, tmp_path):
    write_corpus(clinic_notes(3), corpus := tmp_path / "corpus.jsonl")
    (bare := tmp_path / "bare").mkdir()
    for name in "config.json", "model.safetensors":
        (bare / name).write_bytes((tiny["Bert"] / name).read_bytes())
    shutil.copytree(tiny["Bert"], deeper := tmp_path / "deeper")
    config = json.loads((deeper / "config.json").read_text()) | {"num_hidden_layers": 2}
    (deeper / "config.json").write_text(json.dumps(config))
    for name in tmp_path / "absent", tmp_path, corpus, bare, deeper, "":
        run = cli("train", corpus, "--encoder", name, "--out", tmp_path / "model")
        assert run.status == 2 and "encoder cannot be loaded" in run.err, name
    assert not (tmp_path / "model").exists()


def test_without_the_extra_the_crf_works_and_an_encoder_says_what_to_install(tmp_path):
    write_corpus(clinic_notes(3), tmp_path / "corpus.jsonl")
    program = """if True:
        import sys
        import crowdtally
        from crowdtally.cli.main import main
        crowdtally.train_tagger("corpus.jsonl").save("model")
        assert not {"torch", "transformers", "distributed"} & set(sys.modules)
        sys.modules["torch"] = None
        main(["train", "corpus.jsonl", "--encoder", "any", "--out", "model"])
    """
    run = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True)
    assert run.returncode == 2 and b"pip install '.[encoder]'" in run.stderr


def test_a_trained_tagger_is_heard_only_on_the_labels_that_it_knows(cli, tagger, tmp_path):
    documents = clinic_notes(8, seed=1).documents
    tagger.save(tmp_path / "model")

    def merge(labels, *options):
        spans = [Span(0, 2, labels[0]), Span(4, 6, labels[1])]
        read = Corpus.annotated(documents, dict.fromkeys(documents, spans)).readings
        readings = tuple(reading._replace(worker=name) for reading in read for name in "ab")
        write_corpus(Corpus(documents, readings), tmp_path / "crowd")
        return cli("aggregate", "spans", tmp_path / "crowd", "--out", tmp_path / "out", *options)

    def probabilities(label):
        readings = read_corpus(tmp_path / "out" / "candidates.csv").readings
        return [s.probability for reading in readings for s in reading.spans if s.label == label]

    merge(["Disease", "Place"])
    before = probabilities("Disease"), probabilities("Place")
    assert merge(["Disease", "Place"], "--tagger", tmp_path / "model").status == 0
    assert probabilities("Place") == before[1] and probabilities("Drug") == []
    assert len(probabilities("Disease")) > len(before[0])
    run = merge(["Gene", "Place"], "--tagger", tmp_path / "model")
    assert run.status == 2 and "marks Disease, Drug, and the crowd Gene, Place" in run.err
    assert "put --tagger before it" in merge(LABELS, tmp_path / "model").err


def test_a_stored_tagger_with_an_encoder_tags_as_it_did(transformers):
    tagger = Tagger.load(MODELS / "version2.tagger")
    assert_holds(tagger_answers(tagger), read_json(MODELS / "version2.json"), 2e-4)
