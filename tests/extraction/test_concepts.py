"""Asking about concepts, and applying the answers."""

import json
import shlex
from collections import Counter
from dataclasses import replace

import polars as pl
import pytest

from crowdtally import InputError, Relation, apply_answers, ask_concepts, read_corpus
from crowdtally.campaign.audits import checks, sample
from crowdtally.campaign.folder import open_campaign
from crowdtally.campaign.items import review
from crowdtally.campaign.people import joining
from crowdtally.campaign.work import path, readings
from crowdtally.errors import Refusal
from crowdtally.rehearsal.rehearse import rehearse
from tests.campaign.helpers import work
from tests.extraction.conftest import NONE, REPORTS, VOCABULARY, corpus_of

NAMES = pl.DataFrame(
    [
        ("D1", "Breast cancer"),
        ("D2", "Ovarian cancer"),
        ("D3", "Cystic fibrosis"),
        ("D3", "mucoviscidosis"),
        ("D3", "Mucoviscidosis"),
        ("D4", "Liver fibrosis"),
    ],
    ["concept", "name"],
    orient="row",
)
pytestmark = pytest.mark.usefixtures("warnings")


def ask(*marked, **settings):
    return ask_concepts(corpus_of(*marked), label="ill", vocabulary=NAMES, **settings)


def answers(asked, *labels, **more):
    return pl.DataFrame({"item": asked.items["item"][: len(labels)], "label": labels, **more})


def concepts(corpus):
    return [span[3:] for reading in corpus.readings for span in reading.spans]


def qualified(campaign, name):
    worker, _ = joining.join(campaign, {"worker": name})
    path.consent(campaign, worker)
    path.answer_quiz(campaign, worker, [each.answer for each in campaign.settings.quiz.questions])
    path.answer_survey(campaign, worker, {})
    return worker


def test_the_same_words_and_their_abbreviation_are_one_question_in_each_document():
    asked = ask(
        "[[Cystic fibrosis|Ill]] ([[CF|Ill]]) is rare. So is luck. "
        "Yet [[cystic fibrosis|Ill]] kills.",
        "Only [[cystic fibrosis|Ill]], and [[aspirin|Drug]].",
    )
    assert asked.items["doc", "candidate_1", "candidate_1_synonyms"].rows() == [
        ("d0", "D3", "mucoviscidosis"),
        ("d1", "D3", "mucoviscidosis"),
    ]
    text = "⟦ill: Cystic fibrosis⟧ (⟦ill: CF⟧) is rare. […] Yet ⟦ill: cystic fibrosis⟧ kills."
    assert asked.items["text"][0] == text
    best = asked.candidates.filter(rank=1)
    assert best["doc", "start"].rows() == [("d0", 0), ("d0", 17), ("d0", 46), ("d1", 5)]


def test_candidates_never_come_from_the_corpuss_own_ids():
    linked, bare = ask("[[cancer|Ill=D4]]"), ask("[[cancer|Ill]]")
    assert linked.candidates.equals(bare.candidates)


def test_gold_is_only_what_is_beyond_doubt():
    asked = ask(
        "[[breast cancer|Ill=D1]], [[breast and ovarian cancer|Ill=D1+D2]], [[fibrosis|Ill=-1]]",
        *["[[liver fibrosis|Ill]]"] * 3,
    )
    assert asked.truth["label"].to_list() == ["D1", "D1", NONE]
    assert set(asked.gold.rows()) == {asked.truth.row(0), asked.truth.row(2)}
    assert ask("[[breast cancer|Ill=D1]]", gold_share=0).gold.is_empty()


def test_a_models_links_are_not_taken_for_gold():
    asked = ask("[[breast cancer|Ill]]")
    linked = apply_answers(asked, answers(asked, "D1", probability=[0.999999]))
    assert concepts(linked) == [("D1", 0.9999)]
    assert ask_concepts(linked, label="Ill", vocabulary=NAMES).truth.is_empty()


def test_answers_from_another_corpus_cover_a_crowds_wrong_mentions_but_not_as_gold():
    trusted = corpus_of("[[breast cancer|Ill=D1]], [[cystic fibrosis|Ill=D3]], liver")
    asked = ask("[[breast cancer|Ill]], cystic [[fibrosis|Ill]], [[liver|Ill]]", answers=trusted)
    assert asked.truth["label"].to_list() == ["D1", "D3", NONE]
    assert asked.gold["label"].to_list() == ["D1"]


def test_an_id_that_is_not_in_the_vocabulary(warnings):
    marked = "[[breast cancer|Ill=D1]], [[liver cancer|Ill=D9]], [[fibrosis|Ill=D4]]"
    with pytest.raises(InputError, match=r"'D9' is not in the vocabulary.*'liver cancer', at 15"):
        ask(marked)
    assert ask(marked, skip_unknown_ids=True).gold["label"].sort().to_list() == ["D1", "D4"]
    with pytest.raises(InputError, match="'X' is not in the vocabulary, nor are most"):
        ask("[[cancer|Ill]]", known=corpus_of("[[cancer|Ill=X]]"))
    warnings.clear()
    ask("[[cancer|Ill]]", known=corpus_of(marked))
    assert any("D9" in warning for warning in warnings)


@pytest.mark.parametrize(
    ("marked", "settings", "fault"),
    [
        ("[[cancer|Drug]]", {}, "No mention has the label 'ill'. Choose from 'Drug'"),
        ("[[∑∑|Ill]]", {}, "is like any name in the vocabulary"),
        ("[[cancer|Ill]]", {"candidates": 10}, "Give 1 to 9"),
        ("[[cancer|Ill]]", {"question": "Is {second} it?"}, "stands for nothing"),
        ("[[cancer|Ill]]", {"known": corpus_of("[[cancer|Ill]]")}, "has a concept id"),
        ("[[cancer|Ill]]", {"gold_share": 2}, "from 0 to 1"),
    ],
)
def test_what_cannot_be_asked_is_refused(marked, settings, fault):
    with pytest.raises(InputError, match=fault):
        ask(marked, **settings)


def test_a_crowds_raw_marks_must_be_merged_first():
    corpus = corpus_of("[[cancer|Ill]]")
    twice = tuple(corpus.readings[0]._replace(worker=name) for name in "uv")
    with pytest.raises(InputError, match="aggregate spans"):
        ask_concepts(replace(corpus, readings=twice), label="Ill", vocabulary=NAMES)


def test_an_answer_goes_to_every_mention_and_relations_follow(warnings):
    corpus = corpus_of(
        "[[Cystic fibrosis|Ill]] ([[CF|Ill]]), [[breast and ovarian cancer|Ill=D1+D2]], "
        "[[liver|Ill=D4]], [[cancer|Ill]], [[CF|Drug=X]]"
    )
    first, *_, drug = corpus.readings[0].spans
    corpus = replace(corpus, relations=(Relation("d0", "treats", drug, first),))
    asked = ask_concepts(corpus, label="Ill", vocabulary=NAMES, gold_share=0)
    given = answers(asked, "cystic FIBROSIS", "d2", "none", probability=["0,9", "0.8", "0.7"])
    linked = apply_answers(asked, given)
    assert concepts(linked) == [
        *[("D3", 0.9)] * 2,
        ("D1+D2", 0.8),
        *[("", None)] * 2,
        ("X", None),
    ]
    assert linked.relations[0].second == linked.readings[0].spans[0]
    assert "Questions with no answer yet: 1." in warnings[-2]
    assert "another: 0; or none, as workers chose no candidate: 1." in warnings[-1]


def test_gold_that_was_not_on_offer_is_written_unless_it_has_been_corrected():
    trusted = corpus_of("[[breast cancer|Ill=D4]]", "[[breast cancer|Ill=-1]]")
    asked = ask(*["[[breast cancer|Ill=D1]]"] * 2, answers=trusted, candidates=1, gold_share=1)
    assert concepts(apply_answers(asked, asked.gold)) == [("D4", 1), ("", None)]
    assert concepts(apply_answers(asked, answers(asked, "D1", "D1"))) == [("D1", None)] * 2


def test_the_same_words_under_two_labels_are_two_questions():
    corpus = corpus_of("[[cancer|Gene=D1]] causes [[cancer|Ill=D2]]")
    asked = ask_concepts(corpus, label=["Gene", "Ill"], vocabulary=NAMES)
    assert [span[0] for span in concepts(apply_answers(asked, asked.truth))] == ["D1", "D2"]


def test_a_composite_of_alternative_ids_stays_whole():
    names = NAMES.with_columns(alt_ids="OMIM:" + pl.col("concept").str.slice(1))
    corpus = corpus_of("[[breast and ovarian cancer|Ill=OMIM:1+OMIM:2]]")
    asked = ask_concepts(corpus, label="Ill", vocabulary=names)
    assert concepts(apply_answers(asked, answers(asked, "D2"))) == [("OMIM:1+OMIM:2", None)]


def test_answers_that_do_not_belong_are_refused():
    asked, other = ask("[[cancer|Ill]]"), ask("[[cancer|Ill]]", question="What is {first}?")
    own, foreign = answers(asked, "D1"), answers(other, "D2")
    for given, fault in [
        (foreign, "belongs to another ask"),
        (pl.concat([own, foreign]), "line 2.*--ignore-others"),
        (answers(asked, "D9"), "'D9' is not among the vocabulary's candidates"),
        (pl.concat([own, own]), "has two answers"),
        (own.with_columns(worker=pl.lit("u")), "not merged"),
        (own.with_columns(probability=2), "not a number from 0 to 1"),
    ]:
        with pytest.raises(InputError, match=fault):
            apply_answers(asked, given)
    both = apply_answers(asked, pl.concat([own, foreign]), ignore_others=True)
    assert concepts(both) == [("D1", None)]


@pytest.fixture
def folder(cli, tmp_path):
    labels = "--label", "Disease", "--vocabulary", VOCABULARY
    assert cli("ask", "concepts", REPORTS, *labels, "--out", tmp_path / "asked").status == 0
    return tmp_path / "asked"


def test_each_worker_has_an_order_of_their_own_and_is_never_told_a_rank(folder):
    with open_campaign(folder) as campaign:
        campaign.secret = "fixed"
        workers = [qualified(campaign, f"w{number}") for number in range(30)]
        steps = [path.next_step(campaign, worker) for worker in workers]
        assert path.next_step(campaign, workers[0]).payload == steps[0].payload
        shown = [step.payload["candidates"] for step in steps]
        assert len(Counter(own[0]["concept"] for own in shown)) == len(shown[0]) == 5
        assert shown[0][0].keys() == {"concept", "name", "synonyms"}
        with pytest.raises(Refusal, match="needs an answer"):
            readings.submit(campaign, workers[0], steps[0].lease, {"answers": {"concept": "1"}})


def test_whoever_always_says_none_is_blocked(folder):
    with open_campaign(folder) as campaign:
        done = work(campaign, qualified(campaign, "lazy"), {"answers": {"concept": NONE}})
    assert done[-1].blocked and len(done) < 40


def test_the_export_merges_and_applies_and_an_audit_weighs_it(folder, cli, tmp_path):
    with open_campaign(folder) as campaign:
        texts = dict(pl.read_csv(folder / "items.csv")["item", "text"].rows())
        truth = {texts[item]: label for item, label in pl.read_csv(folder / "truth.csv").rows()}
        for name in "uvw":
            worker = qualified(campaign, name)
            work(campaign, worker, lambda step: {"answers": {"concept": truth[step.text]}})
        assert review.item_detail(campaign, 1).outcome["votes"].startswith("3 DIS:")
        sample.start(campaign, 10)
        for position in range(1, 11):
            audit = checks.standing(campaign, "sample")
            right = truth[checks.view(campaign, "sample", audit.id, position).text]
            checks.answer(campaign, "sample", audit.id, position, {"answers": {"concept": right}})
        (look,) = checks.standing(campaign, "sample").progress["looks"]
        assert [each["measure"] for each in look["measures"]] == ["accuracy"]
        assert look["measures"][0]["estimate"] > 0.9
    command = cli("export", folder, "--out", tmp_path / "out").out.splitlines()[-1]
    assert cli(*shlex.split(command)[1:]).status == 0
    outputs = "--out", tmp_path / "linked.xml", "--report", tmp_path / "linked.html"
    assert cli("apply", folder, tmp_path / "out" / "merged", *outputs).status == 0
    scored = cli("score", tmp_path / "linked.xml", REPORTS, "--of", "concepts", "--json")
    assert json.loads(scored.out)["f"] == 1
    assert len(read_corpus(tmp_path / "linked.xml").relations) == 30
    assert "DIS:04" in (tmp_path / "linked.html").read_text(encoding="utf-8")


def test_a_restored_backup_can_be_applied(folder, cli, tmp_path):
    cli("backup", folder, "--out", tmp_path / "backup.zip")
    cli("restore", tmp_path / "backup.zip", tmp_path / "back")
    assert apply_answers(tmp_path / "back", tmp_path / "back" / "gold.csv").relations


def test_an_adaptive_rehearsal_stops_early(folder, tmp_path):
    settings = folder / "campaign.toml"
    settings.write_text(settings.read_text().replace('policy = "fixed"', 'policy = "adaptive"'))
    with open_campaign(folder) as campaign:
        found = rehearse(campaign, folder / "truth.csv", tmp_path / "run", workers=8)
    assert found.quality > 0.9 and found.readings_per_item < 4 and all(found.rules.values())


def test_a_folder_with_work_in_it_is_never_replaced_and_takes_a_later_asks_items(folder, cli):
    again = "ask", "concepts", REPORTS, "--label", "Chemical", "--vocabulary", VOCABULARY, "--out"
    assert "already has a campaign" in cli(*again, folder).err
    cli(*again, folder.with_name("drugs"))
    assert (
        "a mark called 'Chemical'"
        in cli("add", folder, folder.with_name("drugs") / "items.csv").err
    )
    settings = folder / "campaign.toml"
    settings.write_text(settings.read_text().replace('["Disease"]', '["Disease", "Chemical"]'))
    added = cli("add", folder, folder.with_name("drugs") / "items.csv")
    assert (added.status, added.err) == (0, "")
    assert "needs each item's candidates" in cli("add", folder, REPORTS).err
    assert "not answers" in cli("apply", folder, folder, "--out", folder / "x.txt").err
