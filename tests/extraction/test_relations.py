"""Asking about relations, and applying the answers."""

import shlex
from dataclasses import replace

import polars as pl
import pytest

from crowdtally import InputError, Relation, apply_answers, ask_relations, read_corpus, write_corpus
from crowdtally.campaign.folder import open_campaign
from crowdtally.extraction import asked as asking
from tests.campaign.helpers import work
from tests.extraction.conftest import corpus_of
from tests.extraction.test_concepts import answers, qualified

TEXT = (
    "[[Aspirin|Drug=A]] gave [[ulcers|Ill=U]]. He had [[gout|Ill=G]]. Rest helped. "
    "The [[ulcer|Ill=U]] came with [[ASA|Drug=A]] and [[a cold|Ill=-1]]."
)
WORDED = {"choices": ["No", "Yes, directly", "Yes, indirectly", "Cannot tell"]}
WORDED["positive"] = WORDED["choices"][1:3]
pytestmark = pytest.mark.usefixtures("warnings")


def ask(*marked, relations=(), between="Drug,Ill", **settings):
    corpus = replace(corpus_of(*marked), relations=tuple(relations))
    return ask_relations(corpus, between=between, relation="causes", **settings)


def pairs(asked):
    return ["".join(pair) for pair in asked.items["first", "second"].rows()]


def test_a_pair_is_shown_in_the_sentences_that_it_shares_or_else_in_all(warnings):
    assert ask(TEXT).items["text"].to_list() == [
        "⟦Drug: Aspirin⟧ gave ⟦Ill: ulcers⟧. […] "
        "The ⟦Ill: ulcer⟧ came with ⟦Drug: ASA⟧ and a cold.",
        "⟦Drug: Aspirin⟧ gave ulcers. He had ⟦Ill: gout⟧. Rest helped. The ulcer came with "
        "⟦Drug: ASA⟧ and a cold.",
    ]
    assert "no concept id: 1 of 4" in warnings[0]
    assert pairs(ask(TEXT, same_sentence=True)) == ["AU"]


def test_a_long_document_shows_the_sentences_of_either_side():
    asked = ask("[[Aspirin|Drug=A]] it was. " + "Time passed. " * 1000 + "Then [[gout|Ill=G]].")
    assert asked.items["text"].to_list() == ["⟦Drug: Aspirin⟧ it was. […] Then ⟦Ill: gout⟧."]


def test_composite_ids_are_split_and_one_label_is_paired_with_itself():
    text = "[[ulcer and gout|Ill=U+G]], [[a cold|Ill=C]], [[aspirin|Drug=A]]"
    assert pairs(ask(text)) == ["AU", "AG", "AC"]
    relations = [Relation("d0", "Causes", "C", "U")]
    plain = ask(text, between="Ill,ill", relations=relations)
    assert pairs(plain) == ["UG", "UC", "GC"] and "⟦Ill 2: a cold⟧" in plain.items["text"][1]
    assert plain.truth["label"].to_list() == ["No", "Yes", "No"]
    directed = ask(text, between="Ill,Ill", relations=relations, directed=True)
    truth = dict(zip(pairs(directed), directed.truth["label"], strict=True))
    assert (len(truth), truth["CU"], truth["UC"]) == (6, "Yes", "No")


def test_gold_comes_from_documents_that_have_sure_relations(warnings):
    relations = [Relation("d0", "causes", "A", "U"), Relation("d1", "treats", "A", "U", 1.0)]
    asked = ask(TEXT, TEXT, TEXT, relations=relations)
    assert asked.truth.rows() == list(zip(asked.items["item"][:2], ["Yes", "No"], strict=True))
    assert ask(TEXT, relations=[Relation("d0", "CID", "A", "U")]).truth.is_empty()
    assert "only 'CID'. So there is no gold" in "".join(warnings)


def test_a_pair_with_a_wrong_link_is_no_gold():
    trusted = replace(corpus_of(TEXT), relations=(Relation("d0", "causes", "A", "U"),))
    asked = ask(TEXT.replace("=U", "=X"), answers=trusted)
    assert asked.gold["item"].to_list() == [asked.items["item"][pairs(asked).index("AG")]]
    with pytest.raises(InputError, match="ids are not those of the corpus"):
        ask(TEXT.replace("=A", "=X"), answers=trusted)


@pytest.mark.parametrize(
    ("settings", "fault"),
    [
        ({"between": "Drug"}, "between two labels"),
        ({"between": "Drug,Gene"}, "No mention has the label 'Gene'"),
        ({"between": "Drug,Drug"}, "No document has two concepts"),
        ({"choices": ["Yes,No"]}, "two choices or more"),
        ({"choices": ["Unrelated", "Causes"]}, "not clear which choices"),
        ({"positive": "Sure"}, "'Sure' is not one of the choices"),
        ({"choices": ["Yes", "No", "NO"]}, "is there twice"),
        ({"question": "Does {Gene} do it?"}, "stands for nothing"),
        ({"answers": corpus_of(TEXT)}, "No relation here is called 'causes'"),
    ],
)
def test_what_cannot_be_asked_is_refused(settings, fault):
    with pytest.raises(InputError, match=fault):
        ask(TEXT, **settings)


def test_mentions_must_be_linked_first_and_pairs_have_a_limit(monkeypatch):
    with pytest.raises(InputError, match="ask concepts"):
        ask("[[Aspirin|Drug]] gave [[gout|Ill=G]].")
    monkeypatch.setattr(asking, "MOST_QUESTIONS", 1)
    with pytest.raises(InputError, match="more than 1 questions"):
        ask(TEXT)


def test_answers_replace_only_the_relations_that_were_asked_about():
    stays = Relation("d0", "treats", "A", "G"), Relation("d0", "causes", "Z", "G")
    asked = ask(TEXT, relations=[*stays, Relation("d0", "causes", "A", "U")], gold_share=0)
    found = apply_answers(asked, answers(asked, 0, 1, probability=[0.6, 0.75]))
    assert found.relations == (*stays, Relation("d0", "causes", "A", "G", 0.75))


def test_a_confirmed_relation_keeps_its_order_and_novelty_and_directed_minds_the_order():
    novel = Relation("d0", "causes", "U", "A", novelty="Novel")
    asked = ask(TEXT, relations=[novel], gold_share=0)
    found = apply_answers(asked, answers(asked, "Yes", "No", probability=[0.8, 0.9]))
    assert found.relations == (novel._replace(probability=0.8),)
    directed = ask(TEXT, relations=[novel], directed=True)
    assert directed.truth["label"].to_list() == ["No", "No"]
    assert apply_answers(directed, directed.truth).relations == (novel,)


def test_the_parts_of_a_composite_are_named_or_else_are_no_gold():
    corpus = corpus_of("[[Aspirin|Drug=A]] gave [[ulcers and gout|Ill=U]].")
    drug, ill = corpus.readings[0].spans
    readings = (corpus.readings[0]._replace(spans=(drug, ill._replace(concept="U|G"))),)
    corpus = replace(corpus, readings=readings, relations=(Relation("d0", "r", "A", "U"),))
    settings = {"between": "Drug,Ill", "relation": "r", "gold_share": 1}
    assert ask_relations(corpus, **settings).gold.is_empty()
    named = ask_relations(replace(corpus, parts={("d0", 13, 28, "U|G"): "ulcers|gout"}), **settings)
    assert named.gold.height == 2 and named.items["text"][1].endswith("part is meant: gout]")


def test_a_follow_up_is_passed_over_and_a_question_in_capitals_is_not():
    asked = ask(TEXT)
    first, second = asked.items["item"]
    rows = [(first, "why", "No"), (first, "Relation", "Yes"), (second, "RELATION.", "Yes")]
    given = pl.DataFrame(rows, ["item", "question", "label"], orient="row")
    assert [each.second for each in apply_answers(asked, given).relations] == ["U", "G"]


def test_wordings_that_were_merged_as_classes_add_up():
    asked = ask(TEXT, **WORDED)
    chances = {"p_No": [0.4, 0.3], "p_Yes, directly": [0.3, 0.4], "p_Yes, indirectly": [0.3, 0.0]}
    given = answers(asked, "No", "Yes, directly", **chances, **{"p_Cannot tell": [0.0, 0.3]})
    assert apply_answers(asked, given).relations == (Relation("d0", "causes", "A", "U", 0.6),)


def test_two_wordings_of_yes_add_up_though_nobody_said_no():
    asked = ask(TEXT, **WORDED)
    given = answers(
        asked, "Yes, directly", **{"p_Yes, directly": [0.5], "p_Yes, indirectly": [0.5]}
    )
    assert apply_answers(asked, given).relations[0].probability == 1


def test_a_campaign_counts_each_wording_as_a_yes_or_a_no_and_keeps_what_was_said(cli, tmp_path):
    relations = [Relation("d0", "causes", "A", "U")]
    question = 'Does {Drug} cause "{second}"?\n[x]'
    ask(TEXT, TEXT + " More.", TEXT, relations=relations, question=question, **WORDED).save(
        tmp_path
    )
    with open_campaign(tmp_path) as campaign:
        task = campaign.settings.task
        assert task.questions[0].text == 'Does {first} cause "{second}"?\n[x]'
        assert task.screening() is None
        for name in "uvw":

            def reply(step):
                said = "Cannot tell" if "⟦Ill: gout" in step.text else "Yes, indirectly"
                return {"answers": {"relation": said}}

            scores = [each.score for each in work(campaign, qualified(campaign, name), reply)]
            assert scores == [1, 1, None, None, None, None]
    out = tmp_path / "out"
    merged = cli(*shlex.split(cli("export", tmp_path, "--out", out).out.splitlines()[-1])[1:])
    assert "rarer label" not in merged.err
    assert set(pl.read_csv(out / "remarks.csv")["answer"]) == {"Cannot tell", "Yes, indirectly"}
    cli("apply", tmp_path, out / "merged", "--out", out / "facts.txt")
    found = read_corpus(out / "facts.txt").relations
    assert [each[:4] for each in found] == [(f"d{n}", "causes", "A", "U") for n in range(3)]
    assert found[0].probability == 1 > found[1].probability > 0.5


def test_a_perfect_crowd_gives_back_the_cdr_relations(real_data, tmp_path):
    path = real_data / "relations" / "cdr" / "corpus.txt"
    lines = [line.split("\t") for line in path.read_text(encoding="utf-8").splitlines()]
    true = {(doc, *rest[1:]) for doc, *rest in lines if rest[:1] == ["CID"]}
    bare = replace(read_corpus(path), relations=())
    asked = ask_relations(bare, between=["Chemical", "Disease"], relation="CID")
    rows = asked.items["doc", "first", "second"].rows()
    write_corpus(
        apply_answers(asked, answers(asked, *(r in true for r in rows))), tmp_path / "x.txt"
    )
    found = read_corpus(tmp_path / "x.txt").relations
    assert {(each.doc, each.first, each.second) for each in found} == true and len(true) == 1012
