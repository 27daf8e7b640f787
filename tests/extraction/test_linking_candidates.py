"""The candidate concepts of mentions. The vocabulary and the texts are made up."""

import random

import pytest

from benchmarks import concepts
from crowdtally import notices
from crowdtally.data.documents import Corpus, Document, Span
from crowdtally.data.vocabulary import Vocabulary
from crowdtally.extraction.linking.candidates import find_candidates
from crowdtally.extraction.linking.mentions import distinct_mentions

NAMES = [
    *("Kidney Diseases", "Kidney Neoplasms", "Liver Diseases", "Heart Arrest", "Heart Diseases"),
    *("Hypertension", "Hypotension", "Edema", "Seizures", "Seizures, Febrile", "Gout"),
    *("Diabetes, Type 1", "Diabetes, Type 2", "Diabetes, Type 12", "IL-6", "IL-8"),
    *("beta Carotene", "alpha Carotene", "Carotene", "CO", "Co", "(+)-catechin", "(-)-catechin"),
    *(
        "Ataxia Telangiectasia",
        "Ménière Disease",
        "Nierenversagen",
        "подагра",
        "痛风",
        "头痛",
        "+/-",
    ),
]
VOCABULARY = Vocabulary({name: [name] for name in NAMES})


def corpus(*docs):
    """Each document is a list of mentions, any of which may have a concept after `=`."""
    documents, spans = {}, {}
    for doc, mentions in enumerate(docs):
        text, spans[str(doc)] = "", []
        for mention in mentions:
            words, _, concept = mention.partition("=")
            spans[str(doc)].append(Span(len(text), len(text) + len(words), "Thing", concept))
            text += f"{words}. "
        documents[str(doc)] = Document(str(doc), text)
    return Corpus.annotated(documents, spans)


def candidates(*docs, vocabulary=VOCABULARY, known=None, count=5):
    given = corpus(*docs)
    return find_candidates(concepts.mentions_of(given), given.documents, vocabulary, known, count)


def test_every_name_finds_its_own_concept_first():
    assert [own[0] for own in candidates(*([name] for name in NAMES))] == NAMES
    assert [own[0] for own in candidates(NAMES)] == NAMES


def test_other_ways_of_saying_a_name():
    meant = {
        "renal tumours": "Kidney Neoplasms",
        "nephropathy": "Kidney Diseases",
        "hepatic injury": "Liver Diseases",
        "cardiac arrest": "Heart Arrest",
        "hypotensive": "Hypotension",
        "hypertenison": "Hypertension",
        "severe oedema": "Edema",
        "febrile seizure": "Seizures, Febrile",
        "type II diabetes": "Diabetes, Type 2",
        "IL6": "IL-6",
        "β-carotene": "beta Carotene",
        "betacarotene": "beta Carotene",
        "Meniere's disease": "Ménière Disease",
        "akutes Nierenversagens": "Nierenversagen",
        "подагры": "подагра",
        "急性痛风": "痛风",
    }
    assert [own[0] for own in candidates(*([said] for said in meant))] == list(meant.values())


def test_a_short_form_is_sought_both_ways():
    document = Document("d", "Interleukin (IL)-6 and IL-8")
    mentions = distinct_mentions(document, [Span(23, 27, "Thing")])
    assert mentions[0].name == "Interleukin-8"
    assert find_candidates(mentions, {"d": document}, VOCABULARY, None, 1) == [["IL-8"]]


def test_an_undefined_short_form_borrows_from_its_document():
    assert candidates(["A-T", "ataxia-telangiectasia"])[0][0] == "Ataxia Telangiectasia"


def test_the_document_settles_an_ambiguous_name():
    vocabulary = Vocabulary({"1": ["cold", "chill"], "2": ["cold", "coryza"]})
    found = candidates(["cold", "chill"], ["cold", "coryza"], vocabulary=vocabulary)
    assert found[::2] == [["1", "2"], ["2", "1"]]


def test_known_mentions_are_names_and_the_commoner_use_wins():
    known = corpus(["fits=Seizures", "dropsy=Edema"], ["Fits=Seizures"], ["fits=Gout"])
    assert candidates(["dropsy"]) == [[]]
    found = candidates(["fits"], ["late dropsy"], known=known)
    assert found[0][:2] == ["Seizures", "Gout"] and found[1][0] == "Edema"


def test_known_ids_are_found_by_any_spelling_and_the_rest_get_one_warning():
    vocabulary = Vocabulary({"MESH:D000001": ["gout"]}, [("OMIM:1", "MESH:D000001")])
    known = corpus(["podagra=D000001", "toe=OMIM:1", "a=X:2|X:1", "b=X:1", "c=-1", "d"])
    with notices.collecting(quiet=True) as heard:
        found = candidates(["podagra", "toe"], vocabulary=vocabulary, known=known)
    assert found == [["MESH:D000001"]] * 2
    assert len(heard) == 1 and "2, such as 'X:1'" in heard[0]


def test_neither_order_nor_other_documents_nor_the_mention_s_own_concept_matter():
    rng = random.Random(0)
    words = ["acute", "renal", "failure", "kidney", "pain", "back", "painful", "type", "2", "ii"]
    said = [" ".join(rng.sample(words, rng.randint(1, 3))) for _ in range(900)]
    names = {f"C{n}": said[2 * n : 2 * n + 2] for n in range(400)}
    known = [[f"{text}=C{rng.randrange(9)}"] for text in said[800:850]]
    docs = [[text] for text in said[850:]]
    found = candidates(*docs, vocabulary=Vocabulary(names), known=corpus(*known))
    turned = Vocabulary({concept: names[concept][::-1] for concept in reversed(names)})
    others = [[f"{text}=C1"] for (text,) in docs[:20][::-1]]
    assert candidates(*others, vocabulary=turned, known=corpus(*known[::-1])) == found[:20][::-1]
    assert all(len(set(own)) == 5 for own in found)


def test_thousands_of_concepts_with_one_name():
    vocabulary = Vocabulary({f"C{n:05}": ["protein"] for n in range(20_000)})
    known = corpus(["enzyme=C19999"])
    found = candidates(["protein"], vocabulary=vocabulary, known=known, count=200)
    assert found == [["C19999", *(f"C{n:05}" for n in range(199))]]


def test_a_concept_with_many_synonyms_leaves_room_for_others():
    names = {"1": [f"gout {n}" for n in range(500)], "2": ["old gout of the left toe"]}
    assert candidates(["gout"], vocabulary=Vocabulary(names | {"3": ["old left toe"]})) == [
        ["1", "2"]
    ]


@pytest.mark.parametrize("odd", ["???", " ", "😀", "\ud800", "x" * 10_000, "myo" * 4_000, "of"])
def test_a_mention_that_is_like_nothing(odd):
    assert candidates([odd], vocabulary=Vocabulary({"1": ["gout"]})) == [[]]
    assert candidates([odd, "gout " * 2_000])[1][0] == "Gout"


def test_nothing_to_match():
    assert candidates() == []
    assert candidates(["gout"], vocabulary=Vocabulary({})) == [[]]
    assert candidates(["?"], ["gout"], vocabulary=Vocabulary({"1": ["?"]})) == [["1"], []]
    assert candidates(["?"], vocabulary=Vocabulary({"1": ["?"]})) == [["1"]]


@pytest.mark.parametrize(("knows", "least"), [(False, (0.66, 0.76)), (True, (0.84, 0.90))])
def test_real_diseases(real_data, knows, least):
    known, corpus = concepts.cdr_halves()
    with notices.collecting(quiet=True):
        found = concepts.ours(corpus, concepts.read_vocabulary(concepts.MESH), knows and known)
    found = [(span.concept, own) for span, own in found if concepts.has_one_mesh_id(span)]
    for count, share in zip((1, 5), least, strict=True):
        assert sum(true in own[:count] for true, own in found) >= share * len(found)
