"""The fitter: what it reads, what it publishes, when it fits, and what goes on between its fits."""

from collections import Counter
from random import Random

import pytest

from crowdtally.campaign.fitting import following
from crowdtally.campaign.fitting.evidence import load_evidence
from crowdtally.campaign.fitting.held import Held
from crowdtally.campaign.fitting.refit import Refitter, refit
from crowdtally.campaign.fitting.warming import warm_up
from crowdtally.campaign.overview import Overview
from crowdtally.campaign.people import roster
from crowdtally.campaign.work import path, readings
from crowdtally.labels.task import LabelTask
from crowdtally.store import items, news, snapshot, state
from tests.campaign.helpers import (
    EXCLUDE,
    INCLUDE,
    SCREENING,
    arrive,
    assert_counters_match_evidence,
    documents,
    on_both,
    stored,
    studies,
    truthfully,
    work,
)


def erring(name, rate=0.15):
    def answer(step):
        is_right = Random(f"{name}/{step.text}").random() > rate
        return INCLUDE if (truthfully(step) == INCLUDE) == is_right else EXCLUDE

    return answer


def current(campaign):
    with campaign.database.read() as db:
        return state.get(db)


def conclusions(campaign):
    with campaign.database.read() as db:
        return {item: snapshot.conclusion(db, item) for item in items.names(db).values()}


@pytest.fixture
def calls(monkeypatch):
    """Counts the cold fits, the warm ones, and the items that are published."""
    counts = Counter()

    def spy(owner, name, size=lambda *arguments, **options: 1):
        def counted(*arguments, **options):
            counts[name] += size(*arguments, **options)
            return real(*arguments, **options)

        real = getattr(owner, name)
        monkeypatch.setattr(owner, name, counted)

    spy(LabelTask, "fit")
    spy(LabelTask, "refit")
    spy(snapshot, "publish_items", lambda db, verdicts, quota: len(verdicts))
    return counts


@pytest.fixture
def well_begun(make):
    """A campaign in which four workers have read 120 items, with a refitter that has seen that."""
    campaign = make(studies(120, gold=12), questions=SCREENING, work={"readings": 6})
    with campaign.database.batch():
        for number in range(4):
            work(campaign, arrive(campaign), erring(number))
    refit(campaign, refitter := Refitter())
    return campaign, refitter


@on_both
def test_each_reading_is_read_once_even_if_its_lease_is_older_than_others(make, monkeypatch):
    campaign = make(studies(9, gold=2), questions=SCREENING, gold={"share": 0.3})
    slow, quick, between, read = arrive(campaign), arrive(campaign), news.between, []
    monkeypatch.setattr(news, "between", lambda *a: [read.append(r) or r for r in between(*a)])
    with campaign.database.read() as db:
        held = Held(db, campaign.settings)
    step = path.next_step(campaign, slow)
    for action in (
        lambda: work(campaign, quick, INCLUDE, limit=3),
        lambda: readings.submit(campaign, slow, step.lease, EXCLUDE),
        lambda: work(campaign, arrive(campaign), EXCLUDE) + work(campaign, quick, INCLUDE),
    ):
        action()
        with campaign.database.read() as db:
            held.read_on(db)
    with campaign.database.read() as db:
        expected, ids = load_evidence(db, campaign.settings), items.names(db)
    assert len(read) == len(expected.readings) == 23
    assert Counter((item, str(answer)) for item, _, answer in held.evidence.readings) == Counter(
        (str(ids[item]), str(answer)) for item, _, answer in expected.readings
    )
    assert held.evidence.gold() == {str(ids[item]): a for item, a in expected.gold().items()}


def test_a_warm_refit_ends_near_a_cold_one_and_publishes_only_what_moved(well_begun, calls):
    campaign, refitter = well_begun
    new = work(campaign, arrive(campaign), erring("new"), limit=12)
    refitter.refit(campaign)
    assert (calls["fit"], calls["refit"]) == (0, 1) and not current(campaign).refit_error
    assert sum(each.role == "regular" for each in new) <= calls["publish_items"] < 60
    assert "unjudged" not in Overview(campaign).stages
    warm = conclusions(campaign)
    refit(campaign)
    for item, cold in conclusions(campaign).items():
        if cold is not None:
            assert warm[item].doubt == pytest.approx(cold.doubt, abs=0.04)
            assert warm[item].answer == cold.answer or cold.doubt > 0.45
    calls.clear()
    refit(campaign)
    assert calls == {"fit": 1}


def test_an_edit_or_much_growth_calls_for_a_cold_fit(well_begun, calls):
    campaign, refitter = well_begun
    work(campaign, late := arrive(campaign), erring("late"))
    work(campaign, arrive(campaign), erring("later"), limit=30)
    refitter.refit(campaign)
    assert (calls["fit"], calls["refit"]) == (1, 0)
    roster.block(campaign, late.id, set_aside=True)
    refitter.refit(campaign)
    assert (calls["fit"], calls["refit"]) == (2, 0)
    assert roster.worker_detail(campaign, late.id)[0].estimates is None


def test_a_fit_rests_unless_somebody_waits_and_the_last_word_is_a_cold_one(well_begun, calls):
    campaign, refitter = well_begun
    refitter.cold_seconds = 1000

    def fits():
        refitter.refit_if_due(campaign, current(campaign))
        return calls["fit"], calls["refit"]

    work(campaign, arrive(campaign), EXCLUDE, limit=2)
    assert fits() == (0, 0)
    following._ask_for_fit(campaign)
    assert fits() == (0, 1) and not current(campaign).refit_wanted
    campaign.clock.now += 3600
    assert fits() == (0, 1)
    refitter.cold_seconds = 0
    assert fits() == (1, 1)
    campaign.clock.now += 3600
    assert fits() == (1, 1)


@on_both
def test_between_fits_a_reading_decides_whether_its_item_gets_another(make):
    settings = {"work": {"policy": "adaptive", "readings": 6}, "adaptive": {"audit_share": 0}}
    campaign = make(studies(30), questions=SCREENING, **settings)
    team = [arrive(campaign) for _ in range(5)]
    for worker in team:
        work(campaign, worker, truthfully, limit=12)
    with campaign.database.write() as db:
        later = [each._replace(name=f"new-{each.name}") for each in studies(32)[30:]]
        items.add(db, later, items.Quota(2, 6, 0), campaign.random)
    refit(campaign)

    work(campaign, team[0], truthfully)
    work(campaign, team[1], lambda step: INCLUDE if step.text == "regular-30" else truthfully(step))
    assert [each.text for each in work(campaign, team[2], truthfully)] == ["regular-30"]
    for worker in team[3:]:
        work(campaign, worker, truthfully)
    counts = Counter(reading.item for reading in stored(campaign))
    assert counts["new-regular-31"] == 2 and 3 <= counts["new-regular-30"] <= 4
    assert (
        path.next_step(campaign, arrive(campaign)).reason == "refit"
        and campaign.awaits_fit.is_set()
    )
    assert Overview(campaign).stages["unjudged"] == 2
    refit(campaign)
    assert "unjudged" not in Overview(campaign).stages
    assert_counters_match_evidence(campaign)


@on_both
def test_one_fitter_works_and_another_takes_over_when_it_stops_or_falls_silent(make):
    campaign = make()

    def beat(name, now):
        with campaign.database.write_statement() as db:
            state.claim_fitter(db, name, now, silent_since=now - 15)
        return current(campaign).fitter

    assert [beat(*each) for each in zip("abab", (0, 10, 12, 20), strict=True)] == list("aaaa")
    assert [beat("b", 28), beat("a", 29)] == ["b", "b"]
    assert current(campaign).has_fitter(50) and not current(campaign).has_fitter(60)
    with campaign.database.write_statement() as db:
        state.drop_fitter(db, "a")
        assert state.get(db).fitter == "b"
        state.drop_fitter(db, "b")
    assert beat("a", 30) == "a"


def test_warming_up_fits_a_model_and_stores_nothing(make, calls):
    campaign = make(studies(3, gold=8), questions=SCREENING, work={"policy": "adaptive"})
    before = current(campaign)
    warm_up(campaign)
    warm_up(make(documents(3, gold=4)))
    warm_up(make(studies(3), questions=SCREENING))
    assert calls == {"fit": 1} and current(campaign) == before
