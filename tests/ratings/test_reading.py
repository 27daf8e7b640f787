"""Ratings as people save them, and scales as people type them."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pytest

from crowdtally import aggregate_ratings, notices
from crowdtally.errors import InputError
from crowdtally.formats.options import DETECT, TableOptions
from crowdtally.ratings.aggregate import read_table
from crowdtally.ratings.scale import Scale, named_scale, parse_scale, scales_by_question


def long(*cells, separator=","):
    rows = [("item", "worker", "label"), *((f"i{n}", "w", cell) for n, cell in enumerate(cells))]
    return "\n".join(map(separator.join, rows))


@pytest.fixture
def read(tmp_path):
    def read(text, scale=None, gold=None, name="ratings.csv", options=DETECT):
        (tmp_path / name).write_text(text, encoding="utf-8")
        (tmp_path / "gold.csv").write_text(gold or "", encoding="utf-8")
        with notices.collecting(quiet=True) as read.warnings:
            table = read_table(
                tmp_path / name, scale, gold and tmp_path / "gold.csv", None, options
            )
        return table.questions[0]

    return read


@pytest.mark.parametrize(
    ("text", "scale", "values"),
    [
        (long("1", " 2 ", "3.0", "N/A", "", "na", "-"), None, [1, 2, 3]),
        (long("1,5", "2", "\u22123,25", separator=";"), None, [1.5, 2, -3.25]),
        (long('"1,5"', '"2,5"', "1", "2", "5"), None, [1.5, 2.5, 1, 2, 5]),
        (long("1 - Poor", "2", "4 stars", "5 (Best)"), None, [1, 2, 4, 5]),
        (long("AGREE", "Strongly  disagree", "neutral"), None, [4, 1, 3]),
        (long("good", "Bad", "2", '"So, so"'), 'Bad,"So, so",Good', [3, 1, 2, 2]),
        (long("Good/OK", "Bad", "Good"), ["Bad", "Good/OK", "Good"], [2, 1, 3]),
        (long("None", "1", "3 or more"), "None,1,2,3 or more", [1, 2, 4]),
        (long("0 None", "2"), "0 None,1 Mild,2 Bad", [0, 2]),
        (long("4/5", "50 %", "Good (3)", "2,5 stars", separator=";"), None, [4, 50, 3, 2.5]),
        (long("1 hour", "30 minutes"), "30 minutes,1 hour,2 hours", [2, 1]),
        (long("1 Bad", "3 Good"), "3 Good,2 Fair,1 Bad", [1, 3]),
        (long("Very poor", "Average", "Excellent"), None, [1, 3, 5]),
        (long("Poor", "Good", "Excellent"), None, [1, 3, 4]),
        (long("-", "+", "N/A"), "-,o,+", [1, 3]),
        ("item,rater1,rater2\na,1,N/A\nb,2,3", None, [1, 2, 3]),
        ("item,Ann,Bo\na,10.5,12.25\nb,71.5,\nc,3.5,40.1", None, [10.5, 12.25, 71.5, 3.5, 40.1]),
    ],
)
def test_cells_become_the_numbers_that_they_mean(read, text, scale, values):
    assert read(text, scale).value.tolist() == values
    assert not any("class" in warning for warning in read.warnings)


@pytest.mark.parametrize(
    ("text", "scale", "message"),
    [
        (long("Top", "Low", "Top"), None, "line 2: .* from the lowest up, in --scale Low,Top"),
        (long("1", "2", "unsure"), None, "line 4: .*'unsure' of item 'i2' .* --recode unsure="),
        (long("1", "inf"), None, "line 3: .* is not a number"),
        (long("1", "", "6"), "1..5", "line 4: .* not on the scale 1..5"),
        (long("1", "2.5"), "1,2,3", "line 3: .* not on the scale 1,2,3"),
        (long("Bad", "Fine"), "Bad,Good", "line 3: .*'Fine'"),
        (long(*"123451", "99"), None, "line 8: .* from 1 to 5.* --recode=99=.* --scale=1..99"),
        (long(*"01" * 20, "99"), None, "line 42: .* from 0 to 1"),
        (long("1 day", "1 week", "2 weeks"), None, "'1 day' and '1 week' would both be read as 1"),
        (long("1"), 5, "Cannot read the scale"),
        ("Timestamp,Tea,Cake\n9:01,1,2\n9:02,2,1", None, "a row for each person"),
        ("worker,Tea,Cake\nAnn,1,2\nBo,2,1", None, "a row for each person"),
        ("item,worker,x,y\na,w,1,2\nb,w,1,7", {"x": "1..5", "y": "1..5"}, "line 3: .* on 'y'"),
        (long("N/A"), None, "no ratings here"),
        (long("1"), "Good", "Cannot read the scale"),
        (long("1"), "Bad,,Good", "Cannot read the scale"),
        (long("1"), "1..1", "has '1' twice"),
        ("item,worker,question,label\na,w,x,1\na,w,y,Low", None, "line 3: .* --scale y=Low"),
    ],
)
def test_a_fault_is_named_with_its_line_and_its_remedy(read, text, scale, message):
    with pytest.raises(InputError, match=message):
        read(text, scale)


@pytest.mark.parametrize(("code", "warnings"), [("9", 1), ("-1", 1), ("6", 0)])
def test_a_lone_value_beyond_unused_steps_is_pointed_out(read, code, warnings):
    read(long(*"12345" * 8, code))
    assert sum(f"--recode={code}=" in warning for warning in read.warnings) == warnings


def test_questions_may_have_a_column_each_and_any_letter_case(read):
    text = "item;worker;Tone;use;age\na;w;Cold;2,5;31\nb;w;Warm;N/A;31"
    gold = "item,question,label\na,TONE,warm\nb,tone,cold"
    tone = read(text, {"tone": "Cold,Warm", "use": "0..10"}, gold)
    assert (tone.name, tone.value.tolist(), tone.gold.tolist()) == ("Tone", [1, 2], [2, 1])
    assert read(text, {"use": "0..10"}).value.tolist() == [2.5]


@pytest.mark.parametrize("order", [1, -1])
def test_a_scale_or_gold_that_is_upside_down_is_pointed_out(order):
    words = ["Never", "Rarely", "Sometimes", "Often", "Always"]
    ratings = pl.DataFrame({"item": [*"abcde"] * 2, "worker": [*"vvvvvwwwww"], "label": words * 2})
    gold = pl.DataFrame({"item": [*"abcde"], "label": [1, 2, 3, 4, 5]})
    with notices.collecting(quiet=True) as warnings:
        aggregate_ratings(ratings, scale=words[::order], gold=gold)
    for sign in "usual order is Never,Rarely", "gold falls as":
        assert any(sign in warning for warning in warnings) == (order < 0)


def test_a_word_can_be_recoded_or_left_out(read):
    options = TableOptions(recode={"unsure": "", "top": "5"})
    assert read(long("1", "Unsure", "top"), options=options).value.tolist() == [1, 5]


def test_a_slider_may_have_thousands_of_different_values(read):
    values = np.random.default_rng(0).uniform(-1, 1, 3000)
    question = read(long(*(str(v).replace(".", ",") for v in values), "n/a", separator=";"))
    assert question.value.tolist() == values.tolist() and not question.scale.steps


def test_label_studios_ratings_and_its_ground_truth_are_read(read):
    def annotation(by, rating, is_truth=False):
        result = {
            "from_name": "stars",
            "to_name": "t",
            "type": "rating",
            "value": {"rating": rating},
        }
        return {"completed_by": by, "result": [result], "ground_truth": is_truth}

    tasks = [
        {"id": 1, "data": {"text": "A"}, "annotations": [annotation(1, 2), annotation(2, 3)]},
        {"id": 2, "data": {"text": "B"}, "annotations": [annotation(1, 5), annotation(3, 4, True)]},
    ]
    question = read(json.dumps(tasks), name="export.json")
    assert question.value.tolist() == [2, 3, 5] and question.gold[1] == 4


@pytest.mark.parametrize(
    ("cells", "scale", "expected"),
    [
        (("1", "2", "5"), None, Scale(1, 5, (1, 2, 3, 4, 5))),
        (("2", "3"), "1-4", Scale(1, 4, (1, 2, 3, 4))),
        (("0", "50", "100"), None, Scale(0, 100, (0, 50, 100))),
        (("3", "40", "77"), "0,100", Scale(0, 100)),
        (("-0.3", "0.2"), "-1..1", Scale(-1, 1)),
        (("1", "3"), (3, 2, 1), Scale(1, 3, (1, 2, 3))),
    ],
)
def test_steps_are_told_from_sliders(read, cells, scale, expected):
    assert read(long(*cells), scale).scale == expected


@pytest.mark.parametrize("name", ["use", "1", 'a=b, or "c"'])
@pytest.mark.parametrize("steps", ["-1.5..2", "1=Bad,2=Good", 'Bad,"So, so",x=y', "-1,0,1"])
def test_a_scale_that_is_printed_can_be_typed(name, steps):
    scale = parse_scale(steps)
    ((found, typed),) = scales_by_question([named_scale(name, scale)]).items()
    assert (found, parse_scale(typed)) == (name, scale)
    assert scales_by_question([steps]) == {"": steps}


def test_gold_may_lie_between_steps_but_not_on_another_scale(read):
    text = long("1", "2", "5")
    assert read(text, gold="item,label\ni1,2.5\nother,1").gold[1] == 2.5
    assert "nobody rated" in read.warnings[0]
    with pytest.raises(InputError, match="Put the gold on the workers' scale"):
        read(text, gold="item,label\ni1,80")
    with pytest.raises(InputError, match=r"line 3: .* two different ratings"):
        read(text, gold="item,label\ni1,2\ni1,3")


def test_pandas_gives_pandas_with_its_own_ids():
    columns = {"task": [7, 7, 10, 10, 10], "worker": list("ababc"), "label": [1, 2, 5, 4, None]}
    with notices.collecting(quiet=True):
        items = aggregate_ratings(pd.DataFrame(columns)).items
        same = aggregate_ratings(pl.DataFrame(columns)).items
    assert list(items)[:6] == ["item", "question", "rating", "low", "high", "n_labels"]
    assert (
        items["item"].tolist() == [7, 10] and items["rating"].tolist() == same["rating"].to_list()
    )
