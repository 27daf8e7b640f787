"""Edits to the files of a campaign that is open, perhaps in several processes."""

from copy import copy

import pytest
import tomlkit

from crowdtally.campaign.fitting.refit import refit
from crowdtally.campaign.folder import open_campaign
from crowdtally.campaign.items import review
from crowdtally.campaign.people import roster
from crowdtally.campaign.reloading import reload
from crowdtally.campaign.work import path, readings
from crowdtally.data.items import Item
from crowdtally.errors import CrowdtallyWarning
from crowdtally.store import snapshot
from tests.campaign.helpers import (
    EXCLUDE,
    INCLUDE,
    QUESTIONS,
    SCREENING,
    arrive,
    documents,
    on_both,
    refusal,
    stored,
    studies,
    work,
)

SHAPE, EDGE, BAR = QUESTIONS
ALWAYS = {name: value for name, value in EDGE.items() if name != "when"}
MAYBE = SCREENING[0] | {"maybe": "Maybe"}


def edit(campaign, **changes):
    """Edit the file by hand, and return what the running campaign makes of it."""
    file = campaign.folder / "campaign.toml"
    values = tomlkit.parse(file.read_text()).unwrap() | changes
    file.write_text(tomlkit.dumps({name: v for name, v in values.items() if v is not None}))
    reload(campaign)
    return campaign.settings_problem


@on_both
def test_an_edit_applies_to_stored_items_but_not_to_a_request_under_way(make):
    campaign = make(documents(2), work={"readings": 1})
    assert [len(work(campaign, arrive(campaign))) for _ in range(2)] == [2, 0]
    under_way = copy(campaign)
    (campaign.folder / "consent.md").write_text("New terms")
    assert edit(campaign, work={"readings": 2}) == ""
    assert (campaign.consent, under_way.settings.work.readings) == ("New terms", 1)
    assert [len(work(campaign, arrive(campaign))) for _ in range(2)] == [2, 0]


@on_both
def test_every_process_keeps_the_last_good_settings_while_the_file_is_broken(make):
    campaign = make()
    with open_campaign(campaign.folder) as asleep:
        edit(campaign, title="Second")
        assert "campaign.toml, line" in edit(campaign, work={"readngs": 2})
        (campaign.folder / "campaign.toml").rename(campaign.folder / "away")
        reload(asleep)
        assert campaign.settings.title == asleep.settings.title == "Second"
        assert "no such file" in asleep.settings_problem
    (campaign.folder / "away").rename(campaign.folder / "campaign.toml")
    assert edit(campaign, work={"readings": 2}) == ""
    assert "another database" in edit(campaign, database={"url": "postgresql:///elsewhere"})


@on_both
def test_a_process_that_is_behind_stores_no_answer_with_a_removed_choice(make):
    campaign = make(studies(1), questions=[MAYBE | {"choices": ["Include", "Unsure"]}])
    worker = arrive(campaign)
    lease, behind = path.next_step(campaign, worker).lease, copy(campaign)
    assert edit(campaign, questions=SCREENING) == ""
    unsure = {"answers": {"include": "Unsure"}}
    assert refusal(readings.submit, behind, worker, lease, unsure) == "invalid"
    assert refusal(review.set_gold, behind, 1, unsure) == "invalid"
    readings.submit(behind, worker, lease, INCLUDE)
    assert len(stored(campaign)) == 1


def test_a_process_that_is_behind_refits_by_the_new_settings(make):
    campaign = make(studies(4), questions=SCREENING)
    work(campaign, arrive(campaign), EXCLUDE)
    behind = copy(campaign)
    edit(campaign, work={"policy": "adaptive"})
    refit(behind)
    with campaign.database.read() as db:
        assert snapshot.other_values(db, 0) is not None
    refit(campaign)
    assert campaign.matcher is not None
    edit(campaign, pay={"reading": 1})
    assert campaign.matcher is None


@pytest.mark.parametrize(
    ("before", "answer", "after", "words"),
    [
        ([SHAPE, EDGE], {"shape": "Smooth"}, [SHAPE, ALWAYS], "'edge' needs an answer"),
        ([SHAPE, ALWAYS], {"shape": "Smooth", "edge": "No"}, [SHAPE, EDGE], "was not asked"),
        ([SHAPE, EDGE], {"shape": "Disk", "edge": "No"}, QUESTIONS, "'bar' needs an answer"),
        ([SHAPE, EDGE], {"shape": "Disk", "edge": "No"}, [SHAPE], "the choice 'No' of 'edge'"),
        ([MAYBE], {"include": "Maybe"}, SCREENING, "'Maybe'"),
        ([MAYBE], {"include": "Maybe"}, [MAYBE | {"positive": "Exclude"}], "counts as 'Include'"),
        ([MAYBE], {"include": "Maybe"}, None, "the kind of answer 'labels'"),
        ([MAYBE], {"include": "Include"}, SCREENING, ""),
        ([MAYBE], {"include": "Maybe"}, [MAYBE | {"text": "Keep?", "reasons": ["Age"]}], ""),
        ([SHAPE, EDGE], {"shape": "Smooth"}, QUESTIONS, ""),
        ([SHAPE, ALWAYS], {"shape": "Disk", "edge": "No"}, [ALWAYS, SHAPE], ""),
    ],
)
def test_only_a_change_that_spoils_a_reading_is_refused(make, before, answer, after, words):
    campaign = make(studies(1), questions=before)
    work(campaign, arrive(campaign), {"answers": answer})
    task = campaign.settings.task
    problem = edit(campaign, questions=after, labels=None if after else ["Disease"])
    assert words in problem and bool(problem) == bool(words) == (campaign.settings.task == task)


def test_gold_that_was_incomplete_need_only_keep_its_branches(make):
    gold = Item("g", text="g", role="gold", gold={"shape": "Smooth", "edge": "No"})
    campaign = make([gold], questions=[SHAPE, ALWAYS, BAR])
    assert edit(campaign, questions=[SHAPE | {"text": "Which?"}, ALWAYS, BAR]) == ""
    assert "item g" in edit(campaign, questions=QUESTIONS)


@on_both
def test_the_currency_and_groups_stay_once_they_are_in_use(make):
    groups = {"novice": {}, "expert": {}, "spare": {}}
    campaign = make(groups=groups, recruiting={"group": "novice"})
    assert edit(campaign, pay={"currency": "EUR"}) == ""
    work(campaign, arrive(campaign), limit=1)
    invitation = roster.invite(campaign, "expert")
    assert "'novice' has workers" in edit(campaign, groups={"expert": {}}, recruiting={})
    assert "'expert'" in edit(campaign, groups={"novice": {}})
    roster.revoke(campaign, invitation.token)
    assert edit(campaign, title="Again") == ""
    assert "money in EUR" in edit(campaign, pay={"currency": "GBP"})
    with pytest.warns(CrowdtallyWarning, match="money in EUR"):  # Such a file has always opened.
        open_campaign(campaign.folder).close()
    reload(campaign)
    assert (campaign.settings.pay.currency, campaign.settings_problem) == ("GBP", "")


def test_another_machines_older_copy_of_the_file_does_not_undo_an_edit(make, tmp_path):
    first = make()
    path = first.folder / "campaign.toml"
    (tmp_path / "campaign.toml").write_text(path.read_text())
    with open_campaign(tmp_path, database=first.folder / "campaign.db") as second:
        path.write_text(path.read_text().replace("Test", "Edited"))
        for campaign in first, second, first:
            reload(campaign)
            assert campaign.settings.title == "Edited"
