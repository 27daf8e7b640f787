"""What a tagger learns, and how it is saved."""

import random
from itertools import count, islice, pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crowdtally.archive import read_archive, write_archive
from crowdtally.data.documents import Corpus, Document, Reading, Span
from crowdtally.errors import InputError, NotFittedError
from crowdtally.spans.models.tagger_opinion import cross_tag
from crowdtally.spans.scoring import count_spans
from crowdtally.tagger.model import ARCHIVE_NAME, VERSION, Tagger
from tests.released.files import MODELS
from tests.tagger.notes import chances, clinic_notes, found_in, marked, word


def f_score(tagger, corpus):
    found = {document.id: spans for document, spans in tagger.tag(corpus.documents.values())}
    return count_spans(found, {reading.doc: reading.spans for reading in corpus.readings}).f


def test_it_finds_words_that_it_has_never_seen(tagger):
    assert tagger.labels_ == ["Disease", "Drug"]
    assert f_score(tagger, clinic_notes(30, seed=1)) > 0.97


def test_it_gives_back_the_probabilities_that_it_learned_from():
    text, taught = "We saw mild gout and then a sore throat today.", {(12, 16): 0.9, (28, 39): 0.3}
    documents = {f"d{n}": Document(f"d{n}", text) for n in range(100)}
    spans = [Span(*place, "Disease", probability=p) for place, p in taught.items()]
    tagger = Tagger().fit(Corpus.annotated(documents, dict.fromkeys(documents, spans)))
    expected = {(12, "gout"): 0.9, (28, "sore throat"): 0.3}
    assert chances(tagger, text) == pytest.approx(expected, abs=0.05)
    assert found_in(tagger, text) == [("gout", "Disease")]
    assert len(found_in(tagger, text, threshold=0.2)) == 2


def test_a_dictionary_decides_what_nothing_else_can(tmp_path):
    rng = random.Random(0)
    words = list(dict.fromkeys(word(rng) for _ in range(300)))
    terms = words[::2]
    texts = [
        f"We noted [{w}|Disease] here." if w in terms else f"We noted {w} here." for w in words
    ]
    train, test = marked(texts[:200]), marked(texts[200:])
    Tagger(dictionary=terms).fit(train).save(tmp_path / "tagger")
    assert f_score(Tagger.load(tmp_path / "tagger"), test) > 0.95
    assert f_score(Tagger().fit(train), test) < 0.75


def test_a_short_form_means_what_its_document_defines():
    def note(rng, ill):
        name, head = word(rng), "disease" if ill else "dye"
        short = f"{name[:3:2].upper()}D"
        long, short = (f"[{x}|Disease]" if ill else x for x in (f"{name} {head}", short))
        return f"On {long} ({short}). It was long ago. We looked at {short} again."

    rng = random.Random(0)
    train, test = (marked(note(rng, n % 2) for n in range(60)) for _ in range(2))
    assert f_score(Tagger().fit(train), test) > 0.95


def test_spans_that_end_in_a_full_stop_do_not_run_on():
    rng = random.Random(0)
    texts = [
        f"We took [people with {word(rng)}.|Group] {word(rng).title()} was {word(rng)} with it."
        for _ in range(60)
    ]
    assert f_score(Tagger().fit(marked(texts[:40])), marked(texts[40:])) == 1


def test_text_without_spaces():
    rng = random.Random(0)
    texts = [f"患者😀有[{''.join(rng.sample('肝肺肾胃肠脑心', 2))}炎|病]多年。" for _ in range(30)]
    assert found_in(Tagger().fit(marked(texts)), "👩‍⚕️患者😀有骨髓炎多年。") == [("骨髓炎", "病")]


@given(st.lists(st.lists(st.sampled_from([*"Aa (İ)\r\n😀\u0301\ud800", "bo bo (BB)", "kitis"]))))
def test_any_documents_get_the_spans_that_they_would_get_alone(tagger, pieces):
    documents = [Document(str(n), "".join(own)) for n, own in enumerate(pieces)]
    together = list(tagger.tag(documents, threshold=0.05))
    assert together == [pair for own in documents for pair in tagger.tag([own], threshold=0.05)]
    for document, spans in together:
        assert all(0 <= s.start < s.end <= len(document.text) for s in spans)
        assert all(0.05 <= s.probability <= 1 for s in spans)
        assert all(one.end <= other.start for one, other in pairwise(spans))


def test_bare_text_is_not_taken_for_documents(tagger):
    with pytest.raises(InputError, match="mapping from ids"):
        list(tagger.tag("The patient has kitis."))


def test_tagging_streams(tagger):
    endless = (Document(str(number), "The patient has kitis.") for number in count())
    assert [document.id for document, _ in islice(tagger.tag(endless), 2)] == ["0", "1"]


def test_the_order_of_the_corpus_changes_no_byte_and_the_seed_does(tmp_path):
    corpus = clinic_notes(10)
    turned = Corpus(
        dict(reversed(corpus.documents.items())),
        tuple(reading._replace(spans=reading.spans[::-1]) for reading in corpus.readings[::-1]),
    )
    saved = []
    for given_corpus, seed in ((corpus, 0), (turned, 0), (corpus, 1)):
        Tagger(epochs=2, seed=seed).fit(given_corpus).save(tmp_path / "tagger")
        saved.append((tmp_path / "tagger").read_bytes())
    assert saved[0] == saved[1] != saved[2]


def test_a_saved_tagger_gives_the_same_answers(tagger, tmp_path):
    tagger.save(tmp_path / "tagger")
    documents = clinic_notes(5, seed=2).documents.values()
    loaded = Tagger.load(tmp_path / "tagger")
    assert list(loaded.candidates(documents)) == list(tagger.candidates(documents))


@pytest.mark.parametrize("name", ["buckets", "weights", "step", "terms"])
def test_a_damaged_tagger_is_refused(tmp_path, name):
    saved = read_archive(MODELS / "version1.tagger", ARCHIVE_NAME, VERSION)
    arrays = {**saved.arrays, name: saved.arrays[name][:-1]}
    write_archive(tmp_path / "tagger", saved._replace(arrays=arrays))
    with pytest.raises(InputError, match="damaged"):
        Tagger.load(tmp_path / "tagger")


@pytest.mark.parametrize(
    ("readings", "problem"),
    [
        ([], "no spans"),
        ([Reading("d", "", ())], "no spans"),
        ([Reading("d", "", (Span(1, 2, "A"),))], "No span has"),
        ([Reading("d", "", (Span(0, 1, "A", probability=0),))], "No span has"),
        ([Reading("other", "", (Span(0, 1, "A"),))], "text of document 'other'"),
        ([Reading("d", worker, (Span(0, 1, "A"),)) for worker in "xy"], "2 readings"),
        ([Reading("d", "", tuple(Span(0, 1, str(n)) for n in range(51)))], "51 labels"),
    ],
)
def test_a_corpus_that_teaches_nothing_is_refused(readings, problem):
    with pytest.raises(InputError, match=problem):
        Tagger().fit(Corpus({"d": Document("d", "a b")}, tuple(readings)))


def test_a_span_inside_a_word_is_widened_with_a_warning():
    with pytest.warns(match="whole words: 1 of 2"):
        tagger = Tagger().fit(marked(["An anti[viral|Drug] for [flu|Disease]", ""]))
    assert ("antiviral", "Drug") in found_in(tagger, "An antiviral for flu")


def test_cross_tagging_never_lets_a_tagger_judge_what_it_saw():
    corpus = marked(["The [zzz|Odd] one."] * 2 + [f"We saw [gout|Disease] {n}." for n in range(6)])
    found = cross_tag(corpus, seed=0)
    assert found.keys() == corpus.documents.keys()
    assert "Odd" not in {span.label for span in found["note0"] + found["note1"]}
    assert max(found["note5"], key=lambda span: span.probability)[:3] == (7, 11, "Disease")


@pytest.mark.parametrize(
    "use",
    [
        lambda tagger: tagger.tag({}),
        lambda tagger: tagger.candidates({}),
        lambda tagger: tagger.save("never-written"),
        lambda tagger: tagger.n_spans_,
    ],
)
def test_a_tagger_says_when_it_has_not_been_fitted(use):
    with pytest.raises(NotFittedError, match="This Tagger has not been fitted"):
        use(Tagger())


def test_a_tagger_shows_what_it_learned(tagger):
    assert "not fitted" in repr(Tagger())
    assert "Disease, Drug" in repr(tagger)
    assert "Disease, Drug" in tagger._repr_html_()
