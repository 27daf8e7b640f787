"""Adding searches: every record is kept and counted, and a study becomes one item."""

import json
import threading

import pytest

from crowdtally import notices
from crowdtally.campaign.backup import back_up, restore
from crowdtally.campaign.creating import create_campaign
from crowdtally.campaign.folder import open_campaign
from crowdtally.campaign.items.adding import add_items
from crowdtally.campaign.records import storing
from crowdtally.campaign.records.sources import list_sources
from crowdtally.campaign.work import path
from crowdtally.data.items import Item
from crowdtally.errors import InputError
from tests.campaign.helpers import INCLUDE, SCREENING, arrive, on_both, reopened, work
from tests.campaign.searches import assert_adds_up, live, look_alike, pairs_in, paper, rows, search
from tests.campaign.test_adding import contents, written

pytestmark = pytest.mark.filterwarnings("ignore::crowdtally.errors.CrowdtallyWarning")


@pytest.fixture
def review(make):
    return make([], questions=SCREENING)


@pytest.fixture
def in_steps(monkeypatch):
    """Even a small add takes many transactions."""
    monkeypatch.setattr(storing, "BATCH", 2)


def counts(campaign):
    return [(s.name, s.records, s.duplicates, s.empty) for s in list_sources(campaign)]


@on_both
def test_every_record_is_counted_and_a_study_shows_its_fullest(review, tmp_path, in_steps):
    empty = {"author": "Nobody, N.", "year": 2001}
    first = [paper(1, abstract=""), paper(2), paper(2, id="a2"), empty]
    second = [paper(n, database="Embase") for n in (1, 2, 3)] + [look_alike(3, database="Embase")]
    added = add_items(review, search(tmp_path, "a", first), search(tmp_path, "b", second))
    assert added[2:] == (4, False, 8, 3, 1, 1, 0, 0)
    assert assert_adds_up(review) == [["a1", "b1"], ["a2", "a2", "b2"], ["b3"], ["b4"]]
    assert counts(review) == [("a", 4, 2, 1), ("Embase", 4, 1, 0)]
    assert contents(review)["b1"].text == paper(1)["abstract"]
    (fields,) = rows(review, "SELECT fields FROM records WHERE name = 'b3'")[0]
    assert ["JO", paper(3)["journal"]] in json.loads(fields)


def test_the_same_search_again_counts_once(review, tmp_path):
    first = search(tmp_path, "a", map(paper, range(3)))
    copy = tmp_path / "copy.txt"
    copy.write_text(first.read_text(), encoding="utf-16", newline="\r\n")
    add_items(review, first, copy)
    with notices.collecting(quiet=True) as heard:
        assert add_items(review, copy).records == 0
    assert "were added as a" in heard[0] and counts(review) == [("a", 3, 0, 0)]
    later = add_items(review, search(tmp_path, "a", map(paper, range(5))), sources=["Update"])
    assert (later.regular, later.duplicates) == (2, 3) and counts(review)[1] == ("Update", 5, 3, 0)


@on_both
def test_a_fuller_record_replaces_only_an_unread_item(review, tmp_path):
    add_items(review, search(tmp_path, "a", [paper(n, abstract="") for n in (1, 2, 3)]))
    (read,) = work(review, arrive(review, "ann"), INCLUDE, limit=1)
    held = path.next_step(review, arrive(review, "bob"))
    assert add_items(review, search(tmp_path, "b", map(paper, (1, 2, 3)))).fuller == 3 - len(
        {read.title, held.title}
    )
    assert {i.title for i in contents(review).values() if not i.text} == {read.title, held.title}
    assert len(assert_adds_up(review)) == 3


def test_items_that_came_without_records_are_matched_too(make, tmp_path):
    old = [Item(f"old{n}", paper(n)["title"], paper(n)["abstract"]) for n in (1, 2)]
    campaign = make(old, questions=SCREENING)
    assert add_items(campaign, search(tmp_path, "a", map(paper, (2, 3)))).regular == 1
    assert assert_adds_up(campaign) == [["a1", "old2"], ["a2"], ["old1"]]
    assert counts(campaign) == [("Added earlier", 2, 0, 0), ("a", 2, 1, 0)]


def test_answers_under_a_joined_id_go_to_the_study(review, tmp_path):
    first = search(tmp_path, "a", map(paper, range(6)))
    second = search(tmp_path, "b", [paper(n, abstract="") for n in range(3)])
    gold = written(tmp_path / "gold.csv", "item,label\nb1,yes\nb2,no\n")
    assert add_items(review, first, second, gold=gold, training_ids=["b2"])[:3] == (["a2"], 1, 4)
    add_items(review, search(tmp_path, "c", [paper(3)]), gold=written(gold, "item,label\nc1,no\n"))
    add_items(review, first, gold=written(gold, "item,label\na5,yes\n"))
    known = {n: (i.role, i.gold["include"]) for n, i in contents(review).items() if i.gold}
    assert known == {
        "a1": ("gold", "Include"),
        "a2": ("training", "Exclude"),
        "a4": ("gold", "Exclude"),
        "a5": ("gold", "Include"),
    }
    with pytest.raises(InputError, match="not the one that its study, a5, has"):
        add_items(review, first, gold=written(gold, "item,label\na5,no\n"))


def test_records_with_different_answers_stay_apart(review, tmp_path):
    line = "{},{title},{abstract},{doi},{}\n"
    lines = [line.format(*pair, **paper(1)) for pair in (("x", "yes"), ("y", "no"), ("z", "yes"))]
    table = written(tmp_path / "a.csv", "id,title,abstract,doi,label\n" + "".join(lines))
    add_items(review, table, training=0, gold_share=1)
    assert assert_adds_up(review) == [["x", "z"], ["y"]]
    assert [pair.reason for pair in pairs_in(review, "doubtful")] == ["Their known answers differ"]


def test_the_command_names_sources_and_says_what_it_joined(cli, review, make, tmp_path):
    files = search(tmp_path, "a", [paper(1)]), search(tmp_path, "b", [paper(1), look_alike(1)])
    assert "once for each" in cli("add", review.folder, *files, *["--source", "X"] * 3).err
    run = cli("add", review.folder, *files, "--source", "PubMed", "--source", "ClinicalTrials.gov")
    assert "Counted 3 records: 1 duplicate joined." in run.out and "page: 1." in run.out
    kinds = [(source.name, source.kind) for source in list_sources(review)]
    assert kinds == [("PubMed", "database"), ("ClinicalTrials.gov", "register")]
    other = make([], questions=SCREENING)
    assert "3 ordinary" in cli("add", other.folder, *files, "--keep-duplicates").out


@pytest.mark.parametrize("failing", ["records.add", "items.publish"])
def test_an_add_that_is_cut_short_leaves_nothing(tmp_path, monkeypatch, in_steps, failing):
    with create_campaign(tmp_path / "c", "citation-screening") as campaign:
        samples = live(campaign)
        file = search(tmp_path, "a", [paper(0, id=min(samples)), *map(paper, (1, 1, 2))])
        with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
            patch.setattr(f"crowdtally.store.{failing}", lambda *_, **__: 1 / 0)
            add_items(campaign, file)
        assert [*live(campaign).values()] == [*samples.values()] and not list_sources(campaign)
        back_up(campaign, tmp_path / "backup.zip")
    restore(tmp_path / "backup.zip", tmp_path / "again")
    with open_campaign(tmp_path / "again") as campaign:
        assert add_items(campaign, file).replaced_samples
        assert assert_adds_up(campaign) == [["a2", "a3"], ["a4"], [min(samples)]]
        assert rows(campaign, "SELECT count(*) FROM items") == [(3,)]


@on_both
def test_two_adds_at_once_join_each_others_records(review, tmp_path, in_steps):
    def add(name):
        with open_campaign(review.folder) as campaign, notices.collecting(quiet=True):
            add_items(campaign, search(tmp_path, name, map(paper, range(5))))

    threads = [threading.Thread(target=add, args=name) for name in "ab"]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert assert_adds_up(review) == [[f"a{n}", f"b{n}"] for n in range(1, 6)]


def test_workers_go_on_during_an_add_and_see_none_of_it(review, tmp_path, monkeypatch, in_steps):
    add_items(review, search(tmp_path, "a", [paper(0)]))
    steps, seen = storing._Writer.steps, []

    def watched(writer):
        for number, step in enumerate(steps(writer)):
            seen.extend(done.title for done in work(review, arrive(review, f"w{number}"), INCLUDE))
            yield step

    monkeypatch.setattr(storing._Writer, "steps", watched)
    add_items(review, search(tmp_path, "b", map(paper, range(1, 6))))
    assert len(seen) > 2 and set(seen) == {paper(0)["title"]} and len(live(review)) == 6


def test_settings_that_change_during_an_add_are_followed(review, tmp_path):
    reopened(review, work={"readings": 7}).close()
    add_items(review, search(tmp_path, "a", [paper(1)]))
    assert rows(review, "SELECT wanted FROM queue") == [(7,)]
    reopened(review, questions=[{"name": "q", "text": "?", "choices": ["A", "B"]}]).close()
    gold = written(tmp_path / "gold.csv", "item,label\nb1,yes\n")
    with pytest.raises(InputError, match="changed meanwhile"):
        add_items(review, search(tmp_path, "b", [paper(2)]), gold=gold)
