"""Deciding pairs, undoing joins and removing sources lose nothing, and keep every count true."""

from random import Random

import pytest

from crowdtally.campaign.items import review as reviewing
from crowdtally.campaign.items.adding import add_items
from crowdtally.campaign.records import sources
from crowdtally.campaign.records.decisions import decide, records_of
from crowdtally.campaign.records.differences import marked
from crowdtally.campaign.records.turns import long_turn
from crowdtally.campaign.results.table import list_items
from crowdtally.campaign.work import path, readings
from crowdtally.errors import Refusal
from crowdtally.store.outcome_table import Filter
from tests.campaign.helpers import (
    EXCLUDE,
    INCLUDE,
    QUESTIONS,
    SCREENING,
    arrive,
    assert_counters_match_evidence,
    on_both,
    work,
)
from tests.campaign.searches import assert_adds_up, live, look_alike, pairs_in, paper, rows, search
from tests.campaign.test_adding import PNG, contents, written

pytestmark = pytest.mark.filterwarnings("ignore::crowdtally.errors.CrowdtallyWarning")


@pytest.fixture
def review(make):
    return make([], questions=SCREENING, pay={"reading": "0.10"})


@pytest.fixture
def doubt(review, tmp_path):
    add_items(review, search(tmp_path, "a", [paper(1), look_alike(1)]))
    return pairs_in(review, "doubtful")[0].id


def remove(campaign, name):
    (source,) = (each for each in sources.list_sources(campaign) if each.name == name)
    sources.remove_source(campaign, source.id)
    sources.tidy(campaign)


@on_both
def test_a_join_keeps_the_decided_item_and_undoing_it_brings_back_the_other(review, doubt):
    ids = live(review)
    work(review, arrive(review), INCLUDE)
    reviewing.set_gold(review, ids["a2"], INCLUDE, "settled")
    decide(review, doubt, "joined")
    assert list(live(review)) == ["a2"] and assert_adds_up(review) == [["a1", "a2"]]
    assert records_of(review, ids["a1"]).item == ids["a2"]
    decide(review, doubt, "apart")
    assert live(review) == ids and assert_adds_up(review) == [["a1"], ["a2"]]
    back = reviewing.item_detail(review, ids["a1"])
    assert (back.role, back.readers, back.stage) == ("regular", 1, "short")


def test_different_known_answers_refuse_a_join_and_equal_ones_return(review, doubt):
    ids = live(review)
    reviewing.set_gold(review, ids["a1"], INCLUDE, "gold")
    reviewing.set_gold(review, ids["a2"], EXCLUDE, "training")
    with pytest.raises(Refusal, match="different known answers"):
        decide(review, doubt, "joined")
    reviewing.set_gold(review, ids["a2"], INCLUDE, "training")
    before = contents(review)
    decide(review, doubt, "joined")
    assert len(contents(review)) == 1
    decide(review, doubt, "doubtful")
    assert contents(review) == before


@pytest.mark.parametrize("included", ["a1", "a2"])
def test_a_join_never_loses_an_included_study(make, tmp_path, included):
    campaign = make([], questions=SCREENING, work={"policy": "pairs"})
    add_items(campaign, search(tmp_path, "a", [paper(1), look_alike(1)]))
    ids, text = live(campaign), contents(campaign)[included].text
    for name in "ann", "bob":
        work(campaign, arrive(campaign, name), lambda s: INCLUDE if s.text == text else EXCLUDE)
    (pair,) = pairs_in(campaign, "doubtful")
    decide(campaign, pair.id, "joined")
    assert list(live(campaign)) == [included]
    decide(campaign, pair.id, "doubtful")
    reviewing.set_gold(campaign, sum(ids.values()) - ids[included], EXCLUDE, "settled")
    with pytest.raises(Refusal, match="One of these is included"):
        decide(campaign, pair.id, "joined")


def test_a_lease_on_a_retired_item_is_still_paid(review, doubt):
    worker = arrive(review)
    step = path.next_step(review, worker)
    reviewing.set_gold(review, live(review)["a2" if step.text else "a1"], INCLUDE, "settled")
    decide(review, doubt, "joined")
    assert readings.submit(review, worker, step.lease, INCLUDE).reward > 0
    assert work(review, arrive(review, "next"), INCLUDE) == []
    assert_counters_match_evidence(review)


def test_a_second_organiser_is_told(review, doubt, monkeypatch):
    decide(review, doubt, "apart", seen="doubtful")
    decide(review, doubt, "apart", seen="doubtful")
    with pytest.raises(Refusal, match="Somebody decided"):
        decide(review, doubt, "joined", seen="doubtful")
    monkeypatch.setattr("crowdtally.campaign.records.turns._PATIENCE_SECONDS", 0)
    with long_turn(review), pytest.raises(Refusal, match="being added"):
        decide(review, doubt, "joined")
    (source,) = sources.list_sources(review)
    sources.rename_source(review, source.id, "Mine", "other", seen=sources.version_of(source))
    with pytest.raises(Refusal, match="Somebody changed"):
        sources.rename_source(review, source.id, "Ours", "other", seen=sources.version_of(source))


@pytest.mark.parametrize("task", [{}, {"questions": SCREENING}])
def test_an_undone_join_stays_undone_in_later_searches(make, tmp_path, task):
    campaign = make([], **task)
    shorter = paper(1, abstract=paper(1)["abstract"][:-8])
    add_items(campaign, search(tmp_path, "a", [paper(1)]), search(tmp_path, "b", [shorter]))
    (pair,) = pairs_in(campaign, "joined" if task else "doubtful")
    decide(campaign, pair.id, "joined")
    decide(campaign, pair.id, "apart")
    assert contents(campaign)["b1"].text.endswith(shorter["abstract"])
    later = add_items(campaign, search(tmp_path, "c", [paper(1), shorter]))
    assert (later.regular, later.doubtful, len(assert_adds_up(campaign))) == (0, 0, 2)


@on_both
def test_removing_a_source_keeps_the_studies_that_others_have(review, tmp_path):
    add_items(review, search(tmp_path, "a", map(paper, (1, 2, 3))))
    add_items(review, search(tmp_path, "b", [paper(1), look_alike(2), look_alike(1)]))
    add_items(review, search(tmp_path, "c", [paper(1)]))
    assert len(assert_adds_up(review)) == 5
    remove(review, "a")
    assert assert_adds_up(review) == [["b1", "c1"], ["b2"], ["b3"]]
    assert len(pairs_in(review, "doubtful")) == 1
    assert rows(review, "SELECT count(*) FROM items") == [(3,)]
    remove(review, "b")
    remove(review, "c")
    add_items(review, search(tmp_path, "d", [paper(9)]))
    assert_adds_up(review)
    assert [list_items(review, Filter(paper(n)["title"])).total for n in (1, 9)] == [0, 1]


@on_both
def test_a_corpus_gains_records_from_a_search_and_can_still_be_removed(make, tmp_path):
    campaign = make([])
    lines = ("{0}|t|{title}\n{0}|a|{abstract}\n\n".format(n, **paper(n)) for n in (1, 2))
    add_items(campaign, written(tmp_path / "corpus.txt", "".join(lines)))
    add_items(campaign, search(tmp_path, "a", map(paper, (2, 3))))
    assert assert_adds_up(campaign) == [["1"], ["2", "a1"], ["a2"]]
    assert [source.name for source in sources.list_sources(campaign)] == ["corpus", "a"]
    remove(campaign, "corpus")
    assert assert_adds_up(campaign) == [["a1"], ["a2"]]


def test_a_source_with_work_on_it_stays(review, doubt):
    worker = arrive(review)
    path.next_step(review, worker)
    with pytest.raises(Refusal, match="1 item so far"):
        remove(review, "a")
    work(review, worker, INCLUDE)
    with pytest.raises(Refusal, match="2 items so far"):
        remove(review, "a")


def test_a_removed_folder_takes_only_its_own_images(make, tmp_path):
    campaign = make([], questions=QUESTIONS)
    for folder, endings in {"one": b"ab", "two": b"bc"}.items():
        (tmp_path / folder).mkdir()
        for ending in endings:
            (tmp_path / folder / f"{folder}{ending}.png").write_bytes(PNG + bytes([ending]))
        add_items(campaign, tmp_path / folder)
    remove(campaign, "one")
    left = sorted(image.read_bytes()[-1:] for image in (campaign.folder / "items").iterdir())
    assert left == [b"b", b"c"] and len(live(campaign)) == 2


@pytest.mark.parametrize("seed", range(2))
def test_any_run_of_changes_adds_up(review, tmp_path, seed):
    random = Random(seed)
    shapes = paper, look_alike, lambda number: paper(number, abstract="")
    for turn in range(24):
        found = [p for state in ("doubtful", "joined", "apart") for p in pairs_in(review, state)]
        added = sources.list_sources(review)
        if turn % 4 == 0:
            papers = [random.choice(shapes)(random.randrange(3)) for _ in range(4)]
            add_items(review, search(tmp_path, f"s{turn}-", papers))
        elif len(added) > 2 and random.random() < 0.3:
            remove(review, random.choice(added).name)
        elif found:
            decide(review, random.choice(found).id, random.choice(("doubtful", "joined", "apart")))
        assert_adds_up(review)


def test_only_real_differences_are_marked():
    one, other = marked("Café trial, part I: adults.", "CAFE trial - part II: adults and teens")
    assert one == [("Café trial, part ", False), ("I", True), (": adults.", False)]
    assert [text for text, differs in other if differs] == ["II", "and teens"]
    assert marked("Only here", "") == ([("Only here", False)], [])
    names = marked("Loon, E. and Gros, P.", "Loon, Ellen; Gros, Mark", abbreviated=True)
    assert [text for side in names for text, differs in side if differs] == ["P", "Mark"]
