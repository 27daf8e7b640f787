"""A join, a removal or a change of template loses nothing that is under way."""

import pytest

from crowdtally.campaign.creating import create_campaign
from crowdtally.campaign.items import review as reviewing
from crowdtally.campaign.items.adding import add_items
from crowdtally.campaign.records import sources, storing
from crowdtally.campaign.records.decisions import decide
from crowdtally.campaign.results.table import list_items
from crowdtally.campaign.setup.starting import start_from, version_of
from crowdtally.campaign.work import path, readings
from crowdtally.data.items import Item
from crowdtally.errors import Refusal
from crowdtally.store import items, state
from tests.campaign.helpers import (
    EXCLUDE,
    INCLUDE,
    SCREENING,
    arrive,
    assert_counters_match_evidence,
    on_both,
    refusal,
    work,
)
from tests.campaign.searches import assert_adds_up, live, look_alike, pairs_in, paper, rows, search
from tests.campaign.test_adding import contents, written
from tests.campaign.test_deciding_duplicates import remove

pytestmark = pytest.mark.filterwarnings("ignore::crowdtally.errors.CrowdtallyWarning")

MAYBE = {"answers": {"include": "Maybe"}}


@pytest.fixture
def team(make):
    questions = [SCREENING[0] | {"maybe": "Maybe"}]
    return make([], questions=questions, work={"policy": "pairs"}, pay={"reading": "0.10"})


@pytest.fixture
def doubt(team, tmp_path):
    """A pair of a1, which both readers have excluded, and b1, which is unread."""
    add_items(team, search(tmp_path, "a", [paper(1)]))
    for name in "ann", "bob":
        work(team, arrive(team, name), EXCLUDE)
    add_items(team, search(tmp_path, "b", [look_alike(1)]))
    return pairs_in(team, "doubtful")[0].id


def outcomes(campaign):
    return [(row.name, row.answer, row.queued) for row in list_items(campaign).rows]


def before_finishing(monkeypatch, action):
    """Run `action` when an add has stored all its rows, and has yet to show them."""
    steps = storing._Writer.steps

    def interrupted(writer):
        yield from steps(writer)
        action()

    monkeypatch.setattr(storing, "BATCH", 2)
    monkeypatch.setattr(storing._Writer, "steps", interrupted)


def test_a_template_waits_for_an_add(tmp_path, monkeypatch):
    monkeypatch.setattr("crowdtally.campaign.records.turns._PATIENCE_SECONDS", 0)
    with create_campaign(tmp_path / "c", "team-screening") as campaign:
        codes, choice = [], (campaign, "citation-screening", version_of(campaign))
        before_finishing(monkeypatch, lambda: codes.append(refusal(start_from, *choice)))
        add_items(campaign, search(tmp_path, "a", map(paper, range(4))))
        assert codes == ["wrong_stage"] and len(assert_adds_up(campaign)) == 4


def test_a_template_clears_away_an_add_that_was_cut_short(tmp_path, monkeypatch):
    before_finishing(monkeypatch, lambda: 1 / 0)
    with (
        create_campaign(tmp_path / "c", "team-screening") as campaign,
        create_campaign(tmp_path / "fresh", "citation-screening") as fresh,
    ):
        with pytest.raises(ZeroDivisionError):
            add_items(campaign, search(tmp_path, "a", map(paper, range(4))))
        start_from(campaign, "citation-screening", version_of(campaign))
        assert live(campaign).keys() == live(fresh).keys()
        assert not rows(campaign, "SELECT * FROM sources")


@on_both
def test_adding_an_item_shows_none_of_an_unfinished_add(team, tmp_path, monkeypatch):
    before_finishing(monkeypatch, lambda: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        add_items(team, search(tmp_path, "a", map(paper, range(4))))
    with team.database.write() as db:
        items.add(db, [Item("own", text="Own")], items.Quota(1, 1, 0), team.random)
    assert list(live(team)) == ["own"]


@on_both
@pytest.mark.parametrize("is_shared", [False, True])
def test_a_removal_ends_a_lease_whose_time_is_up(team, tmp_path, is_shared):
    add_items(team, search(tmp_path, "a", [paper(1)]))
    step = path.next_step(team, worker := arrive(team))
    add_items(team, search(tmp_path, "b", [paper(1 if is_shared else 2)]))
    team.clock.now += step.seconds_left + 1
    sources.remove_source(team, sources.list_sources(team)[0].id)
    assert refusal(readings.submit, team, worker, step.lease, INCLUDE) == "lease_expired"
    sources.tidy(team)
    with team.database.read() as db:
        assert state.get(db).committed == 0
    assert assert_adds_up(team) == [["b1"]] and len(work(team, worker, INCLUDE)) == 1
    assert_counters_match_evidence(team)


@on_both
@pytest.mark.parametrize("is_late", [False, True])
@pytest.mark.parametrize("vote", [INCLUDE, MAYBE, EXCLUDE])
def test_a_join_keeps_the_item_that_is_being_screened(team, doubt, vote, is_late):
    step = path.next_step(team, worker := arrive(team, "cy"))
    acts = [
        lambda: readings.submit(team, worker, step.lease, vote),
        lambda: decide(team, doubt, "joined"),
    ]
    for act in acts[::-1] if is_late else acts:
        act()
    assert outcomes(team) == [("b1", "", False)]
    work(team, arrive(team, "di"), EXCLUDE)
    assert outcomes(team) == [("b1", "Exclude", False) if vote == EXCLUDE else ("b1", "", True)]


@pytest.mark.parametrize("vote", [INCLUDE, EXCLUDE, None])
@pytest.mark.parametrize("other", ["read", "held", "settled"])
def test_a_join_that_could_hide_a_vote_waits_whatever_the_vote(team, tmp_path, vote, other):
    add_items(team, search(tmp_path, "a", [paper(1)]))
    if other == "settled":
        reviewing.set_gold(team, live(team)["a1"], EXCLUDE, "settled")
    ann = arrive(team, "ann")
    work(team, ann, EXCLUDE)
    add_items(team, search(tmp_path, "b", [look_alike(1)]))
    if other == "held":
        path.next_step(team, arrive(team, "bob"))
    step = path.next_step(team, ann)
    if vote:
        readings.submit(team, ann, step.lease, vote)
    (pair,) = pairs_in(team, "doubtful")
    with pytest.raises(Refusal, match="Screening is under way here"):
        decide(team, pair.id, "joined")
    reviewing.set_gold(team, live(team)["a1"], INCLUDE, "settled")
    decide(team, pair.id, "joined")
    assert outcomes(team) == [("a1", "Include", False)]


def test_a_reading_that_comes_too_late_for_a_join_is_refused(team, doubt):
    step = path.next_step(team, worker := arrive(team, "cy"))
    team.clock.now += step.seconds_left + 1
    decide(team, doubt, "joined")
    assert refusal(readings.submit, team, worker, step.lease, INCLUDE) == "lease_expired"
    assert outcomes(team) == [("a1", "Exclude", False)]


@pytest.mark.parametrize(("vote", "kept"), [(INCLUDE, "b1"), (EXCLUDE, "a1")])
def test_a_crowds_open_vote_to_include_outweighs_more_readings(make, tmp_path, vote, kept):
    crowd = make([], questions=SCREENING)
    add_items(crowd, search(tmp_path, "a", [paper(1)]))
    work(crowd, arrive(crowd, "ann"), EXCLUDE)
    work(crowd, bob := arrive(crowd, "bob"), EXCLUDE)
    add_items(crowd, search(tmp_path, "b", [look_alike(1)]))
    work(crowd, bob, vote)
    decide(crowd, pairs_in(crowd, "doubtful")[0].id, "joined")
    assert list(live(crowd)) == [kept]


def test_an_undone_join_brings_back_the_item_with_a_vote_to_include(team, doubt, tmp_path):
    work(team, arrive(team, "cy"), INCLUDE)
    decide(team, doubt, "joined")
    add_items(team, search(tmp_path, "c", [look_alike(1, year=1993, journal="Letters")]))
    reviewing.set_gold(team, live(team)["c1"], INCLUDE, "settled")
    (pair,) = pairs_in(team, "doubtful")
    decide(team, pair.id, "joined")
    decide(team, pair.id, "apart")
    assert sorted(live(team)) == ["b1", "c1"]


@on_both
@pytest.mark.parametrize("role", ["gold", "training"])
def test_a_known_answer_outlasts_the_source_of_its_item(team, tmp_path, role):
    add_items(team, search(tmp_path, "a", map(paper, (1, 2))))
    gold = written(tmp_path / "gold.csv", "item,label\nb1,Include\n")
    taught = ["b1"] * (role == "training")
    add_items(team, search(tmp_path, "b", [paper(1)]), gold=gold, training_ids=taught)
    remove(team, "a")
    assert [(i.name, i.role, i.gold) for i in contents(team).values()] == [
        ("b1", role, INCLUDE["answers"])
    ]


@pytest.mark.parametrize(("ending", "gold"), [("", [[0, 5, "Disease"]]), (" More.", None)])
def test_known_marks_outlast_their_source_only_on_the_same_text(make, tmp_path, ending, gold):
    campaign = make([])
    text = "1|t|{title}\n1|a|{abstract}\n1\t0\t5\tTrial\tDisease\n".format(**paper(1))
    add_items(campaign, written(tmp_path / "corpus.txt", text), training=0, gold_share=1)
    add_items(campaign, search(tmp_path, "a", [paper(1, abstract=paper(1)["abstract"] + ending)]))
    for pair in pairs_in(campaign, "doubtful"):
        decide(campaign, pair.id, "joined")
    remove(campaign, "corpus")
    assert [(item.name, item.gold) for item in contents(campaign).values()] == [("a1", gold)]
