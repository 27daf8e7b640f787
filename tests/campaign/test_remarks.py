"""Maybe, reasons for exclusion and notes, from the API to the export."""

import polars as pl
import pytest
from pydantic import ValidationError
from starlette.testclient import TestClient

import crowdtally
from crowdtally import notices
from crowdtally.campaign.export import export_campaign
from crowdtally.campaign.fitting.evidence import load_evidence
from crowdtally.campaign.people import roster
from crowdtally.campaign.settings import Settings
from crowdtally.campaign.work import path, readings
from crowdtally.campaign.work.answers import checked_final
from crowdtally.data.items import Item, Remark
from crowdtally.errors import InputError
from crowdtally.web.app import create_api
from tests.campaign.helpers import (
    EXCLUDE,
    INCLUDE,
    RIGHT,
    SCREENING,
    arrive,
    on_both,
    refusal,
    reopened,
    stored,
    studies,
    truthfully,
    work,
)
from tests.campaign.screening import MAYBE, WITH_MAYBE

NOTE = "=1+1 <b>Ask Zoë</b>\nabout this"
DESIGN = {"name": "design", "text": "?", "choices": ["A", "B"], "when": {"include": "Include"}}


def task_of(*questions):
    return Settings.model_validate({"title": "T", "questions": questions}).task


def say(campaign, worker, answer, reason="", note=""):
    lease = path.next_step(campaign, worker).lease
    return readings.submit(campaign, worker, lease, answer, Remark(reason, note))


def exported(campaign, folder, name):
    export_campaign(campaign, folder)
    return pl.read_csv(folder / f"{name}.csv", infer_schema=False)


@pytest.fixture
def api(make):
    campaign = make(studies(1), questions=WITH_MAYBE, work={"notes": True})
    client = TestClient(create_api(campaign), base_url="http://testserver/api/v1")

    def begin():
        client.headers["Authorization"] = f"Bearer {client.post('workers').json()['token']}"
        client.post("consent")
        return f"readings/{client.get('next').json()['lease']}"

    return campaign, client, begin


@pytest.mark.parametrize(
    ("one", "other", "agreed"),
    [
        ("Include", "Include", "Include"),
        ("Include", "Maybe", "Include"),
        ("Exclude", "Exclude", "Exclude"),
        ("Include", "Exclude", None),
        ("Maybe", "Exclude", None),
        ("Maybe", "Maybe", None),
    ],
)
def test_a_pair_agrees_or_is_in_conflict(one, other, agreed):
    answers = [{"include": one}, {"include": other}]
    expected = agreed and {"include": agreed}
    task = task_of(*WITH_MAYBE)
    assert task.agreed(answers) == task.agreed(answers[::-1]) == expected


def test_maybe_is_counted_apart_but_wins_for_the_positive():
    votes = [{"include": said} for said in ("Maybe", "Maybe", "Include", "Exclude", "Exclude")]
    counts, winner = task_of(*WITH_MAYBE).tally(votes)
    assert counts == {"include": {"Include": 1, "Exclude": 2, "Maybe": 2}}
    assert winner == {"include": "Include"}


def test_maybe_leads_where_the_positive_does_and_settles_nothing():
    task, item = task_of(*WITH_MAYBE, DESIGN), Item("a")
    both = {"include": "Maybe", "design": "A"}
    assert task.check(item, both) == both
    assert refusal(task.check, item, {"include": "Maybe"}) == "invalid"
    assert refusal(checked_final, task, item, {"answers": both}) == "invalid"


def test_against_gold_maybe_scores_as_the_positive(make):
    campaign = make(studies(1, training=2), questions=WITH_MAYBE)
    assert [done.score for done in work(campaign, arrive(campaign), MAYBE)] == [1, 0, None]


@pytest.mark.parametrize(
    ("changes", "keys"),
    [({}, "123"), ({"keys": ["I", "E"]}, "iem"), ({"keys": ["m", "1"]}, "m12")],
)
def test_maybe_and_the_reasons_get_keys_that_are_free(changes, keys):
    task = task_of(WITH_MAYBE[0] | changes)
    assert "".join(task.questions[0].shortcuts.values()) == keys
    assert task.spare_keys == [digit for digit in "123456789" if digit not in keys]


@pytest.mark.parametrize(
    "questions",
    [
        [WITH_MAYBE[0] | {"maybe": "include"}],
        [WITH_MAYBE[0] | {"positive": None}],
        [WITH_MAYBE[0] | {"reasons": ["Twice", "twice"]}],
        [*SCREENING, WITH_MAYBE[0] | {"name": "later"}],
    ],
)
def test_settings_that_make_no_sense_are_refused(questions):
    with pytest.raises(ValidationError):
        task_of(*questions)


def test_a_maybe_that_was_given_cannot_be_removed_but_a_reason_can(make):
    campaign = make(studies(2), questions=WITH_MAYBE)
    worker = arrive(campaign)
    say(campaign, worker, MAYBE)
    say(campaign, worker, EXCLUDE, "No trial")
    reopened(campaign, questions=[WITH_MAYBE[0] | {"reasons": []}]).close()
    with pytest.raises(InputError, match="Maybe"):
        reopened(campaign, questions=SCREENING)


@on_both
def test_a_program_sends_a_remark_once_and_no_other_worker_sees_it(api):
    campaign, client, begin = api
    first, body = begin(), EXCLUDE | {"reason": "No trial", "note": f" {NOTE}\0 "}
    for reply in (client.post(first, json=body), client.post(first, json=body), client.get(first)):
        assert (reply.json()["reason"], reply.json()["note"]) == ("No trial", f"{NOTE}\ufffd")
    assert client.post(first, json=body | {"note": "Other"}).json()["error"] == "already_answered"
    assert len(stored(campaign)) == 1

    reply = client.post(begin(), json=INCLUDE)
    assert reply.json()["other_answers"]["include"]["Exclude"] == 1
    assert "Ask" not in reply.text and "No trial" not in reply.text


def test_a_remark_that_does_not_fit_stores_nothing(api):
    campaign, client, begin = api
    lease = begin()
    for body in (
        INCLUDE | {"reason": "No trial"},
        MAYBE | {"reason": "No trial"},
        EXCLUDE | {"reason": "Dull"},
        EXCLUDE | {"reason": ["No trial"]},
        EXCLUDE | {"note": "x" * 2001},
        EXCLUDE | {"note": 1},
        {"note": "No answer"},
    ):
        assert client.post(lease, json=body).json()["error"] == "invalid"
    half_an_emoji = '{"answers": {"include": "Exclude"}, "note": "\\ud83d"}'
    reply = client.post(lease, content=half_an_emoji, headers={"Content-Type": "application/json"})
    assert reply.status_code == 422
    assert not stored(campaign)
    assert client.post(lease, json=EXCLUDE | {"note": "😀" * 2000}).status_code == 200


def test_any_kind_takes_a_note_but_only_if_the_settings_allow(make):
    with_notes, without = make(work={"notes": True}), make()
    assert say(with_notes, arrive(with_notes), RIGHT, note=NOTE).note == NOTE
    assert refusal(say, without, arrive(without), RIGHT, "", NOTE) == "invalid"


@on_both
def test_erasing_a_worker_erases_their_notes_alone(make, tmp_path):
    campaign = make(studies(1), questions=WITH_MAYBE, work={"notes": True})
    ana, ben = arrive(campaign, "ana"), arrive(campaign, "ben")
    say(campaign, ana, EXCLUDE, "No trial", "My own paper")
    say(campaign, ben, MAYBE, note="Unclear")
    roster.erase(campaign, ana.id)
    assert exported(campaign, tmp_path / "out", "remarks").rows() == [
        ("regular-0", f"erased-{ana.id}", "Exclude", "No trial", None),
        ("regular-0", "ben", "Maybe", None, "Unclear"),
    ]
    files = campaign.folder.glob("campaign.db*")
    assert not any(b"My own paper" in file.read_bytes() for file in files)


def test_the_exported_labels_merge_as_the_campaign_does(make, tmp_path):
    campaign = make(studies(12), questions=WITH_MAYBE, work={"readings": 3})
    work(campaign, arrive(campaign, "right"), truthfully)
    work(
        campaign, arrive(campaign, "shy"), lambda s: MAYBE if truthfully(s) == INCLUDE else EXCLUDE
    )
    work(campaign, arrive(campaign, "unsure"), MAYBE)
    labels = exported(campaign, tmp_path / "out", "labels")
    assert dict(labels["label"].value_counts().rows()) == {"Include": 18, "Exclude": 18}
    assert len(pl.read_csv(tmp_path / "out" / "remarks.csv")) == 15

    with campaign.database.read() as db, notices.collecting(quiet=True):
        own = campaign.settings.task.fit(load_evidence(db, campaign.settings)).result.items
        merged = crowdtally.aggregate_labels(tmp_path / "out" / "labels.csv").items
    assert merged.select("item", "label").rows() == own.select("item", "label").rows()
    assert merged["probability"].to_list() == pytest.approx(own["probability"].to_list())
