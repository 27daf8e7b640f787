"""`init` and `add`."""

from collections import Counter
from decimal import Decimal

import polars as pl
import pytest

from crowdtally.campaign.creating import create_campaign
from crowdtally.campaign.folder import open_campaign
from crowdtally.campaign.items import pubmed, review
from crowdtally.campaign.items.adding import Added, add_items
from crowdtally.campaign.overview import Overview
from crowdtally.campaign.template_list import TEMPLATES
from crowdtally.campaign.work.path import answer_quiz, answer_survey
from crowdtally.errors import InputError
from crowdtally.formats.citations.records import read_records
from crowdtally.store import items
from tests.campaign.helpers import (
    NOTHING,
    QUESTIONS,
    arrive,
    assert_counters_match_evidence,
    on_both,
    pubtator,
    work,
)

pytestmark = pytest.mark.filterwarnings("ignore::crowdtally.errors.CrowdtallyWarning")

PNG = b"\x89PNG\r\n\x1a\n"


def contents(campaign):
    with campaign.database.read() as db:
        return {item.name: item for _, item in items.every(db)}


def written(path, text):
    path.write_text(text, encoding="utf-8")
    return path


@pytest.mark.parametrize("template", TEMPLATES)
def test_each_template_is_ready_to_run(cli, tmp_path, template):
    assert cli("init", tmp_path / "c", "--template", template).status == 0
    with open_campaign(tmp_path / "c") as campaign:
        settings, counts = campaign.settings, Overview(campaign).items
        wanted = {"training": settings.training.items, "gold": settings.gold.share, "regular": 1}
        assert {role for role in wanted if counts[role]} == {r for r in wanted if wanted[r]}
        for number, item in enumerate(contents(campaign).values(), 1):
            assert "[[" not in item.text
            assert not item.image or review.item_image(campaign, number).is_file()
            if item.gold is not None:  # It must be an answer that a worker could give.
                gold = review.item_detail(campaign, number).gold
                review.set_gold(campaign, number, {campaign.settings.task.answer_field: gold})


def test_init_replaces_nothing(cli, tmp_path):
    mine = written(tmp_path / "consent.md", "Mine")
    run = cli("init", tmp_path)
    assert run.status == 2 and "already has a consent.md" in run.err
    assert (list(tmp_path.iterdir()), mine.read_text()) == ([mine], "Mine")


def test_the_first_add_replaces_the_samples_and_their_readings(tmp_path):
    with create_campaign(tmp_path / "c", "disease-mentions") as campaign:
        worker = arrive(campaign)
        answer_quiz(campaign, worker, [q.answer for q in campaign.settings.quiz.questions])
        answer_survey(campaign, worker, {})
        work(campaign, worker, NOTHING, limit=2)
        assert add_items(campaign, pubtator(tmp_path / "a.txt", range(20))).replaced_samples
        assert (Overview(campaign).readings, Overview(campaign).spent) == (0, Decimal("0.18"))
        second = add_items(campaign, pubtator(tmp_path / "b.txt", range(15, 30)))
        assert second == Added([], 1, 9, False)
        assert sorted(map(int, contents(campaign))) == [*range(30)]
        assert [f.role for f in work(campaign, worker, NOTHING, limit=4)] == ["training"] * 4
        assert_counters_match_evidence(campaign)


@on_both
def test_only_training_and_gold_keep_their_annotations(make, tmp_path):
    campaign = make([])
    corpus = pubtator(tmp_path / "a.txt", range(30))
    added = add_items(campaign, corpus, training=3, training_ids=["9", "2"], gold_share=0.1)
    assert (added.training[:2], len(added.training), added.gold) == (["9", "2"], 3, 3)
    found = contents(campaign).values()
    assert Counter((item.role, bool(item.gold)) for item in found) == {
        ("training", True): 3,
        ("gold", True): 3,
        ("regular", False): 24,
    }
    assert {span[2] for item in found for span in item.gold or ()} == {"Disease"}


def test_the_picks_do_not_depend_on_the_order_of_the_file(make, tmp_path):
    roles = []
    for order in (range(40), reversed(range(40))):
        campaign = make([])
        add_items(campaign, pubtator(tmp_path / "a.txt", order))
        roles.append({name: item.role for name, item in contents(campaign).items()})
    assert roles[0] == roles[1]


def test_plain_abstracts_run_without_training_or_gold_and_say_so(cli, tmp_path):
    cli("init", tmp_path / "c")
    table = written(tmp_path / "a.csv", "PMID;Title;Abstract\n007;Gout;It hurts.\n7;Acne;\n")
    run = cli("add", tmp_path / "c", table)
    assert "0 training, 0 gold and 2 ordinary" in run.out
    assert "no training items" in run.err and "no gold" in run.err
    with open_campaign(tmp_path / "c") as campaign:
        assert {n: i.text for n, i in contents(campaign).items()} == {
            "007": "Gout It hurts.",
            "7": "Acne",
        }


def test_a_refused_file_changes_nothing(tmp_path):
    with create_campaign(tmp_path / "c", "disease-mentions") as campaign:
        corpus, before = pubtator(tmp_path / "a.txt", range(5)), contents(campaign)
        for options in ({"training_ids": ["99"]}, {"training": 6}, {"gold_share": float("nan")}):
            with pytest.raises(InputError):
                add_items(campaign, corpus, **options)
        assert contents(campaign) == before
        add_items(campaign, corpus)
        with pytest.raises(InputError, match="different content"):
            add_items(campaign, written(tmp_path / "b.csv", "id,text\nnew,New\n3,Changed\n"))
        assert len(contents(campaign)) == 5


def test_other_labels_are_left_out_when_the_campaigns_own_is_there(make, tmp_path):
    text = "1|t|Aspirin for gout\n1|a|None.\n1\t0\t7\tAspirin\tChemical\n1\t12\t16\tgout\tdisease\n"
    campaign = make([])
    add_items(campaign, written(tmp_path / "a.txt", text))
    assert contents(campaign)["1"].gold == [[12, 16, "Disease"]]


def test_answers_come_from_columns_or_a_gold_file(make, tmp_path):
    table = written(tmp_path / "a.csv", "id,text,Shape,edge\na,A,disk ,no\nb,B,0,yes\nc,C,,\n")
    campaign = make([], questions=QUESTIONS)
    add_items(campaign, table, training=0, gold_share=1)
    assert [item.gold for item in contents(campaign).values()] == [
        {"shape": "Disk", "edge": "No"},
        {"shape": "Smooth"},
        None,
    ]
    campaign = make([], questions=QUESTIONS)
    gold = written(tmp_path / "g.csv", "item,question,label\nc,shape,Round\n")
    with pytest.raises(InputError, match="'Round', which is no choice"):
        add_items(campaign, table, gold=gold)
    written(gold, "item,question,label\nc,shape,Smooth\n")
    assert add_items(campaign, table, gold=gold, training=0) == Added([], 1, 2, False)


def test_images_are_copied_under_names_that_tell_nothing(make, tmp_path):
    (tmp_path / "pictures").mkdir()
    (tmp_path / "pictures" / "spiral.png").write_bytes(PNG)
    campaign = make([], questions=QUESTIONS)
    add_items(campaign, tmp_path / "pictures")
    image = review.item_image(campaign, 1)
    assert image.read_bytes() == PNG and "spiral" not in image.name
    written(tmp_path / "script.png", "<svg onload='alert(1)'/>")
    for name, words in (
        ("script.png", "safely"),
        ("no.png", "missing"),
        ("https://x.invalid/a", "web"),
    ):
        with pytest.raises(InputError, match=words):
            add_items(campaign, written(tmp_path / "a.csv", f"id,image\nnew,{name}\n"))


@pytest.mark.parametrize("task", [{}, {"questions": QUESTIONS}])
def test_a_list_of_pmids_is_fetched(make, tmp_path, monkeypatch, task):
    def fetch(pmids):
        titles = ["Gout", "Broken legs"]
        return read_records(pl.DataFrame({"item": pmids, "title": titles, "abstract": "It hurts."}))

    monkeypatch.setattr(pubmed, "fetch_records", fetch)
    campaign = make([], **task)
    add_items(campaign, written(tmp_path / "pmids.txt", "10021369\n10051005\n"))
    assert {name: item.text[-9:] for name, item in contents(campaign).items()} == {
        "10021369": "It hurts.",
        "10051005": "It hurts.",
    }


def test_the_ncbi_training_set_splits_as_in_the_paper(make, real_data):
    (corpus,) = (real_data / "corpora" / "ncbi-disease").glob("*train*")
    added = add_items(make([]), corpus, training=4, gold_share=0.1)
    assert (len(added.training), added.gold, added.regular) == (4, 60, 528)
