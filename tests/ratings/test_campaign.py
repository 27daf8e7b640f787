"""Rating questions in a campaign: settings, grading, a rehearsal, and the export."""

import json
import shlex
from itertools import product
from random import Random

import polars as pl
import pytest

from crowdtally import notices
from crowdtally.campaign.creating import create_campaign, sample_items
from crowdtally.campaign.folder import open_campaign
from crowdtally.data.collected import Collected
from crowdtally.data.items import Item
from crowdtally.errors import InputError, Refusal
from crowdtally.formats.options import DETECT
from crowdtally.kinds import task_from
from crowdtally.task import SimulatedWorker
from tests.campaign.helpers import work
from tests.web.sites import Site, make_campaign

STEPS = {"name": "count", "text": "How many?", "steps": ["None", "1", "2", "3, or more"]}
SLIDER = {"name": "lean", "text": "Which way?", "low": -1, "high": 1, "precision": 0.1}
TASK, ITEM = task_from({"scales": [STEPS, SLIDER]}), Item("a")


@pytest.mark.parametrize(
    ("scale", "message"),
    [
        ({"steps": ["Only"]}, "two steps or more"),
        ({"steps": ["Good", "good"]}, "twice"),
        ({"steps": [3, 2, 1]}, "from the lowest up"),
        ({"steps": [1, 2], "high": 5}, "are for a slider"),
        ({"low": 100}, "must be above"),
        ({"precision": 7}, "equal moves"),
        ({"high": float("nan")}, "less than or equal"),
    ],
)
def test_a_scale_that_cannot_be_answered_is_refused(scale, message):
    with pytest.raises(ValueError, match=message):
        task_from({"scales": [{"name": "a", "text": "A?"} | scale]})


@pytest.mark.parametrize("lean", [None, "0.3", 0.35, 1.1, True, float("nan"), 10**400, [0]])
def test_a_slider_takes_only_its_own_positions(lean):
    assert TASK.check(ITEM, {"lean": 0.1 + 0.2, "count": "1"}) == {"count": "1", "lean": 0.3}
    with pytest.raises(Refusal, match=r"from -1 to 1, in moves of 0\.1"):
        TASK.check(ITEM, {"count": "1", "lean": lean})


def test_two_readers_agree_on_one_step_and_a_sliders_mean():
    first, near, far = ({"count": "2", "lean": lean} for lean in (0.2, 0.4, 0.9))
    assert TASK.agreed([first, near]) == {"count": "2", "lean": 0.3}
    assert TASK.agreed([first, far]) is TASK.agreed([first, first | {"count": "1"}]) is None


def test_gold_in_an_items_file_is_read_by_word_or_number():
    items = pl.DataFrame(
        {"item": ["a", "b"], "text": ["A", "B"], "Count": ["none", "N/A"], "lean": ["0,26", None]}
    )
    with notices.collecting(quiet=True) as warnings:
        found = TASK.read_items(items, DETECT)
    assert [item.gold for item in found] == [{"count": "None", "lean": 0.3}, None]
    assert "rounded" in warnings[0]
    with pytest.raises(InputError, match="'7' of item 'a' on 'lean' is not on the scale"):
        TASK.read_items(items.with_columns(lean=7), DETECT)


def test_steps_that_are_named_by_other_numbers_survive_the_export(cli, tmp_path):
    given = dict(zip("abcd", STEPS["steps"], strict=True))
    readings = [(item, by, {"count": given[item], "lean": 0}) for item, by in product(given, "vw")]
    TASK.export(Collected([Item(name) for name in given], readings, {}), tmp_path)
    cli(
        "aggregate",
        "ratings",
        tmp_path / "ratings.csv",
        *TASK.merge_options(1),
        "--out",
        tmp_path / "out",
    )
    assert pl.read_csv(tmp_path / "out" / "items.csv").filter(question="count")[
        "mean"
    ].to_list() == [1, 2, 3, 4]


def test_gold_fails_guessers_and_the_middle_but_seldom_a_careful_worker(tmp_path):
    with create_campaign(tmp_path, "ratings") as campaign:
        task, mark = campaign.settings.task, campaign.settings.gold.block_below
    truth = {item.name: item.gold for item in sample_items("ratings", task)}
    simulated = task.simulate({}, truth, 0)

    def failed(answer):
        grades = [task.grade(ITEM, answer(str(n), i), truth[i]) for n in range(30) for i in truth]
        return sum(grade.score < mark for grade in grades) / len(grades)

    assert failed(lambda by, item: simulated(SimulatedWorker(by), item)) < 0.03
    assert failed(lambda by, item: simulated(SimulatedWorker(by, guesser=True), item)) > 0.6
    assert failed(lambda *_: {"feeling": "Neutral", "helpful": 50}) >= 0.75
    near = [
        task.grade(ITEM, {"feeling": step}, {"feeling": "Very positive"}).score
        for step in task.scales[0].steps
    ]
    assert near == sorted(near) and near[3] > mark > near[2]


def test_a_worker_who_always_picks_the_middle_is_blocked(tmp_path):
    make_campaign(tmp_path, "ratings", gold={"share": 0.5})
    with open_campaign(tmp_path) as campaign:
        site = Site("", campaign)
        work(
            campaign, site.qualified("idle")[0], {"ratings": {"feeling": "Neutral", "helpful": 50}}
        )
        assert site.workers()[0].status == "blocked"


def test_a_rehearsal_stops_early_and_its_export_merges_as_printed(cli, tmp_path):
    folder, random = tmp_path / "campaign", Random(0)
    make_campaign(
        folder,
        "ratings",
        work={"policy": "adaptive"},
        training={"items": 2},
        quiz={"questions": []},
    )
    truth = {"item": range(24), "text": [f"Review {n}" for n in range(24)]}
    truth |= {
        "feeling": random.choices(range(1, 6), k=24),
        "helpful": random.sample(range(101), 24),
    }
    pl.DataFrame(truth).write_csv(tmp_path / "truth.csv")
    assert cli("add", folder, tmp_path / "truth.csv").status == 0
    rows = pl.DataFrame(truth).drop("text").unpivot(index="item", variable_name="question")
    rows.write_csv(tmp_path / "rows.csv")
    crowd = ("--truth", tmp_path / "rows.csv", "--workers", 8, "--spammers", 1)
    run = cli("rehearse", folder, *crowd, "--out", tmp_path / "out")
    assert run.status == 0, run.err
    found = json.loads((tmp_path / "out" / "rehearsal.json").read_text())
    assert all(found["rules"].values()) and found["quality"] > 0.8
    assert 2 < found["readings_per_item"] < 6

    printed = cli("export", folder, "--out", tmp_path / "out2").out.partition("\n  crowdtally ")[2]
    command = shlex.split(printed.replace(str(tmp_path / "out2"), str(tmp_path / "out")))
    assert cli(*command).status == 0
    items = pl.read_csv(tmp_path / "out" / "merged" / "items.csv")
    assert items.height > 40 and "Very positive" in items["word"]
