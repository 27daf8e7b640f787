"""A campaign whose workers tick all that apply."""

import shlex
from random import Random

import polars as pl
import pytest
from pydantic_core import to_jsonable_python

from crowdtally import notices
from crowdtally.campaign.fitting.refit import refit
from crowdtally.campaign.items import review
from crowdtally.data.collected import Collected
from crowdtally.data.items import Item
from crowdtally.errors import InputError, Refusal
from crowdtally.formats.options import DETECT, TableOptions
from crowdtally.kinds import task_from
from crowdtally.rehearsal.rehearse import rehearse
from tests.campaign.helpers import arrive, work
from tests.campaign.test_reloading import edit
from tests.ticks.crowds import ticked

NONE = "None of these"
PETS = {"name": "pets", "text": "Which?", "choices": ["cat", "dog", "owl", "emu"], "multiple": True}
SIZE = {"name": "size", "text": "Big?", "choices": ["Yes", "No"], "when": {"pets": ["cat", "dog"]}}
WHY = {"name": "why", "text": "Why?", "choices": ["Dark", "Empty"], "when": {"pets": NONE}}
TASK, ALONE = (task_from({"questions": asked}) for asked in ([PETS, SIZE, WHY], [PETS]))
ITEM = Item("x")


def stored(*ticks):
    return ALONE.check(ITEM, {"pets": list(ticks)})


@pytest.mark.parametrize(
    "given",
    [
        {},
        {"pets": []},
        {"pets": ["yak"]},
        {"pets": ["owl", NONE], "why": "Dark"},
        {"pets": ["dog"]},
        {"pets": [NONE]},
        {"pets": ["owl"], "size": "Yes"},
        {"pets": ["cat"], "size": ["Yes"]},
    ],
)
def test_an_answer_needs_a_tick_and_just_the_follow_ups_that_it_leads_to(given):
    with pytest.raises(Refusal):
        TASK.check(ITEM, given)


def test_ticks_in_any_order_are_one_answer():
    first, second = (
        TASK.check(ITEM, {"pets": t, "size": "No"}) for t in (["owl", "dog"], ["dog", "owl"])
    )
    assert first == second and TASK.as_sent(first) == {"pets": ["dog", "owl"], "size": "No"}
    assert (TASK.headline(first), TASK.headline(stored(NONE))) == ("Several ticks", NONE)


@pytest.mark.parametrize(
    ("ticks", "gold", "score"),
    [
        ([NONE], ["cat"], 0),
        (PETS["choices"], ["cat", "dog", "owl"], 0),
        (["owl"], ["cat"], 0),
        (["cat"], ["cat", "dog"], 3**-0.5),
        (["cat", "dog"], ["cat"], 3**-0.5),
        (["cat"], [NONE], 0),
        ([NONE], [NONE], 1),
        (["cat"], PETS["choices"], 0.25),
    ],
)
def test_ticking_nothing_or_everything_does_not_pass(ticks, gold, score):
    grade = ALONE.grade(ITEM, stored(*ticks), stored(*gold))
    assert grade.score == pytest.approx(score) and grade.details["gold_answers"] == {"pets": gold}


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        ({"choices": ["cat", "dog"], "positive": "cat"}, "has no `positive`"),
        ({"choices": ["cat", "None"]}, "2 to 200 choices"),
        ({"name": "a: b"}, "cannot have ': '"),
    ],
)
def test_settings_that_make_no_sense_are_refused(change, fault):
    with pytest.raises(ValueError, match=fault):
        task_from({"questions": [PETS | change]})


def test_none_may_be_worded_among_the_choices():
    task = task_from({"questions": [PETS | {"choices": ["None of the above", "cat", "dog"]}]})
    assert task.questions[0].shortcuts == {"None of the above": "0", "cat": "1", "dog": "2"}
    assert set(task.check(ITEM, {"pets": ["None of the above"]}).values()) == {"0"}


def test_settings_without_ticks_are_stored_as_they_always_were():
    pets, size, _ = to_jsonable_python(TASK)["questions"]
    assert pets["multiple"] is True and "multiple" not in size


def test_known_answers_come_in_a_column_or_in_a_row_for_each_tick(save, heard):
    items = ALONE.read_items(save("item,text,pets\na,A,Cat; owl\nb,B,none\nc,C,\n"), DETECT)
    assert [item.gold for item in items] == [stored("cat", "owl"), stored(NONE), None]
    known = TASK.read_known(
        save("item,question,label\na,pets,dog\na,pets,emu\na,size,yes\n"), {}, DETECT
    )
    assert TASK.as_sent(known["a"]) == {"pets": ["dog", "emu"], "size": "Yes"}
    with pytest.raises(InputError, match="'yak', which is no choice of 'pets'"):
        ALONE.read_items(save("item,text,pets\na,A,cat|yak\n"), DETECT)
    with pytest.raises(InputError, match="'yak', which is no choice of 'pets'"):
        ALONE.read_known(save("item,label\na,cat\nb,yak\n"), {}, DETECT)


def test_known_answers_may_have_a_column_for_each_choice(save, heard):
    items = ALONE.read_items(save("item,text,Cat,owl\na,A,1,1\nb,B,0,0\nc,C,,\n"), DETECT)
    assert [item.gold for item in items] == [stored("cat", "owl"), stored(NONE), None]


def test_a_campaign_without_ticks_refuses_multiple(save):
    task = task_from({"questions": [PETS | {"multiple": False}]})
    with pytest.raises(InputError, match="no question has `multiple = true`"):
        task.read_items(save("item,text\na,A\n"), TableOptions(multiple=True))


def test_stored_ticks_limit_how_the_question_may_change(make):
    campaign = make([Item("a", text="A")], questions=[PETS], work={"readings": 1})
    work(campaign, arrive(campaign), {"answers": {"pets": ["cat", "dog"]}})
    assert "takes several ticks" in edit(campaign, questions=[PETS | {"multiple": False}])
    assert "choice 'dog' of 'pets'" in edit(
        campaign, questions=[PETS | {"choices": ["cat", "owl"]}]
    )
    assert not edit(campaign, questions=[PETS | {"choices": ["dog", "cat", "yak"]}])
    with notices.collecting(quiet=True):
        refit(campaign)
    assert review.item_detail(campaign, 1).consensus == {"pets": ["dog", "cat"]}
    assert list(ALONE.outdated({"pets": "cat"})) == ["'pets' as a question that takes one choice"]


def test_a_choice_that_a_reader_never_saw_is_not_one_that_they_left_unticked(tmp_path):
    wider = task_from({"questions": [PETS | {"choices": [*PETS["choices"], "yak"]}]})
    wider.export(Collected([ITEM], [("x", "ann", stored("cat"))], {}), tmp_path)
    assert pl.read_csv(tmp_path / "labels.csv")["question"].to_list() == list(stored("cat"))


def truth_of(name):
    random = Random(name)
    pets = [pet for pet in PETS["choices"] if random.random() < 0.3] or [NONE]
    follow_up = (
        {"why": "Dark"} if NONE in pets else {"size": "Yes"} if {"cat", "dog"} & {*pets} else {}
    )
    return {"pets": pets, **follow_up}


def test_the_export_merges_to_what_the_campaign_found(make, cli, tmp_path):
    names = [f"i{n}" for n in range(12)]
    campaign = make(
        [Item(n, text=n) for n in names], questions=[PETS, SIZE, WHY], work={"readings": 3}
    )
    for _ in range(2):
        work(campaign, arrive(campaign), lambda step: {"answers": truth_of(step.text)})
    work(campaign, arrive(campaign), {"answers": {"pets": ["dog"], "size": "No"}})
    command = cli("export", campaign.folder, "--out", tmp_path / "out").out.splitlines()[-1]
    assert "The ticks model" in cli(*shlex.split(command)[1:]).out
    merged = pl.read_csv(tmp_path / "out" / "merged" / "items.csv", infer_schema=False)
    found = {
        name: dict(rows.select("question", "label").rows())
        for (name,), rows in merged.group_by("item")
    }
    assert {name: TASK.as_sent(found[name]) for name in names} == {n: truth_of(n) for n in names}
    assert len(ticked(merged)) == len(names)


def test_an_adaptive_rehearsal_stops_early_and_finds_the_ticks(make, tmp_path):
    names = [f"i{n}" for n in range(16)]
    rows = [(name, pet) for name in names for pet in truth_of(name)["pets"]]
    pl.DataFrame(rows, ["item", "label"], orient="row").write_csv(tmp_path / "truth.csv")
    settings = {"work": {"policy": "adaptive", "readings": 7}, "pay": {"reading": 0.1}}
    campaign = make([Item(name, text=name) for name in names], questions=[PETS], **settings)
    with notices.collecting(quiet=True):
        found = rehearse(campaign, tmp_path / "truth.csv", tmp_path / "out", workers=8)
    assert found.quality > 0.9 and found.readings_per_item < 6
