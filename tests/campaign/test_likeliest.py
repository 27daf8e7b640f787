"""Handing out the likeliest studies first."""

from random import Random

import pytest
from pydantic import ValidationError
from sqlalchemy import select, update

from crowdtally.campaign.fitting import ranking
from crowdtally.campaign.fitting.refit import Refitter, refit
from crowdtally.campaign.settings import Settings
from crowdtally.campaign.settings_changes import quota
from crowdtally.data.items import Item
from crowdtally.store import chances, items
from crowdtally.store.schema import queue
from tests.campaign.helpers import EXCLUDE, INCLUDE, arrive, on_both, reopened, work
from tests.campaign.screening import MAYBE, WITH_MAYBE

LIKELIEST = {"order": "likeliest", "policy": "pairs"}


def search(size, first=0):
    """Every fifth text is about yoga. Its other words say nothing."""
    random = Random(first)
    topics = ["Yóga classes", "knee surgery", "rats", "a survey", "vitamin pills"]
    return [
        Item(f"s{n}", topics[n % 5], " ".join(f"word{random.randrange(60)}" for _ in range(8)))
        for n in range(first, first + size)
    ]


def judge(step, yes=INCLUDE):
    return yes if "Yóga" in step.title else EXCLUDE


def titles(campaign, worker, limit):
    return [done.title for done in work(campaign, worker, judge, limit)]


def column(campaign, name):
    with campaign.database.read() as db:
        return dict(db.execute(select(queue.c.item_id, queue.c[name])).all())


@on_both
@pytest.mark.parametrize("policy", ["fixed", "adaptive", "pairs"])
def test_before_any_decision_the_keywords_set_the_order(make, policy):
    keywords = {"include": ["yoga class*"], "exclude": ["rats"]}
    settings = {"order": "likeliest", "policy": policy}
    campaign = make(search(15), questions=WITH_MAYBE, work=settings, keywords=keywords)
    refit(campaign)
    read = titles(campaign, arrive(campaign), 15)
    assert (read[:3], read[-3:]) == (["Yóga classes"] * 3, ["rats"] * 3)


@pytest.mark.parametrize("yes", [INCLUDE, MAYBE])
def test_decisions_outweigh_keywords_that_mislead(make, yes):
    keywords = {"include": ["rats"], "exclude": ["yoga"]}
    campaign = make(search(100), questions=WITH_MAYBE, work=LIKELIEST, keywords=keywords)
    worker = arrive(campaign)
    found = [done.title for done in work(campaign, worker, lambda step: judge(step, yes), 40)]
    refit(campaign)
    left = 20 - found.count("Yóga classes")
    assert left > 5 and titles(campaign, worker, left) == ["Yóga classes"] * left


def test_a_text_is_read_once_and_later_items_are_ranked_too(make, monkeypatch):
    campaign, kept, read = make(search(30), questions=WITH_MAYBE, work=LIKELIEST), Refitter(), []
    texts = chances.texts
    monkeypatch.setattr(chances, "texts", lambda db, ids: read.extend(ids) or texts(db, ids))
    refit(campaign, kept)
    worker = arrive(campaign)
    work(campaign, worker, judge)
    with campaign.database.write() as db:
        items.add(db, [*search(20, 30), Item("blank")], quota(campaign.settings), campaign.random)
    refit(campaign, kept)
    assert titles(campaign, worker, 4) == ["Yóga classes"] * 4
    assert read == list(range(1, 52))


def test_deleted_items_are_forgotten_when_their_ids_are_used_again(make):
    keywords = {"include": ["yoga"]}
    campaign = make(search(5), questions=WITH_MAYBE, work=LIKELIEST, keywords=keywords)
    refit(campaign, kept := Refitter())
    with campaign.database.write() as db:
        items.remove_all(db)
        items.add(db, search(5, 2), quota(campaign.settings), campaign.random)
    refit(campaign, kept)
    assert titles(campaign, arrive(campaign), 1) == ["Yóga classes"]


def test_other_keywords_give_another_order(make):
    campaign = make(
        search(10), questions=WITH_MAYBE, work=LIKELIEST, keywords={"include": ["yoga"]}
    )
    refit(campaign, kept := Refitter())
    with reopened(campaign, keywords={"include": ["rats"]}) as changed:
        refit(changed, kept)
        assert titles(changed, arrive(changed), 2) == ["rats"] * 2


@on_both
def test_a_refit_writes_only_changes_to_the_head_and_outdates_no_outcome(make, monkeypatch):
    keywords, written, publish = {"include": ["yoga"]}, [], chances.publish
    campaign = make(search(50), questions=WITH_MAYBE, work=LIKELIEST, keywords=keywords)
    monkeypatch.setattr(ranking, "HEAD", 12)
    monkeypatch.setattr(chances, "publish", lambda db, new: written.extend(new) or publish(db, new))
    with campaign.database.write() as db:
        db.execute(update(queue).values(stale=False))
    refit(campaign)
    refit(campaign)
    assert len(written) == 12 and set(range(1, 51, 5)) < set(written)
    assert not any(column(campaign, "stale").values())


def test_a_first_reading_does_not_move_its_own_item(make):
    keywords = {"include": ["yoga"]}
    campaign = make(search(30), questions=WITH_MAYBE, work=LIKELIEST, keywords=keywords)
    refit(campaign)
    before = column(campaign, "chance")
    work(campaign, arrive(campaign), judge, 12)
    refit(campaign)
    after, taken = column(campaign, "chance"), column(campaign, "taken")
    assert {item for item in before if before[item] == after[item]} == {
        i for i in taken if taken[i]
    }


def test_only_a_screening_has_a_likeliest():
    with pytest.raises(ValidationError, match="must not be missed"):
        Settings.model_validate({"title": "T", "labels": ["Disease"], "work": LIKELIEST})
