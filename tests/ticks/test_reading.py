"""Every shape of a file of ticks reads as the same questions."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pytest

import crowdtally
from crowdtally import TableOptions, aggregate_labels
from crowdtally.errors import InputError
from crowdtally.formats import limits
from crowdtally.formats.check import check_file
from crowdtally.formats.labels import read_gold, read_labels, read_labels_and_gold
from tests.formats import exports
from tests.ticks.crowds import ticked

MULTIPLE = TableOptions(multiple=True)
READINGS = {("1", "a"): ["cat", "dog"], ("1", "b"): ["cat"], ("2", "a"): [], ("2", "b"): ["owl"]}
EXPECTED = {reading: set(ticks) for reading, ticks in READINGS.items()}
HEADER = ["item", "worker", "label"]


def row_each(none=""):
    rows = [(*ids, tick) for ids, ticks in READINGS.items() for tick in ticks or [none]]
    return exports.as_csv(HEADER, *rows)


def cell_each(spell):
    return exports.as_csv(HEADER, *((*ids, spell(ticks)) for ids, ticks in READINGS.items()))


def column_each(yes, no):
    names = ["cat", "dog", "owl"]
    rows = [(*ids, *(yes if n in ticks else no for n in names)) for ids, ticks in READINGS.items()]
    return exports.as_csv(["item", "worker", *names], *rows)


def by_choice(yes, no):
    rows = [
        (*ids, yes if name in ticks else no, name)
        for ids, ticks in READINGS.items()
        for name in ("cat", "dog", "owl")
    ]
    return exports.as_csv([*HEADER, "question"], *rows)


def label_studio(**fields):
    def annotation(worker, ticks):
        return exports.annotation(worker, *[exports.choices(*ticks)] * bool(ticks))

    tasks = [[n, *(annotation(w, READINGS[n, w]) for w in "ab")] for n in "12"]
    if fields:
        tasks[0].append(exports.annotation("lead", exports.choices("dog"), **fields))
    return exports.label_studio(*tasks)


SHAPES = {
    "rows": row_each(),
    "none of these": row_each("None of these"),
    "none": row_each("NONE"),
    "letter case": row_each().replace("1,b,cat", "1,b, cat ") + "1,b,Cat\n",
    "bar": cell_each("|".join),
    "semicolon": cell_each("; ".join),
    "comma": cell_each(", ".join),
    "json": cell_each(json.dumps),
    "python": cell_each(repr),
    "wide": "item,rater1,rater2\n1,cat;dog,cat\n2,none,owl\n3,,\n",
    "columns": column_each(1, 0),
    "numbers spelled otherwise": column_each("1.0e+00", "\uff10"),
    "crosses": column_each("x", ""),
    "ones": by_choice(1, 0),
    "yes and no": by_choice("Yes", "No"),
    "marks and gaps": by_choice("x", ""),
    "checked": by_choice("Checked", "Unchecked"),
    "a row for none": by_choice(1, 0) + "2,a,1,None of these\n",
    "named workers": "item,a,b\n1,cat;dog,cat\n2,none,owl\n",
    "mturk": exports.mturk(["Answer.pets"], *((*ids, "|".join(t)) for ids, t in READINGS.items())),
    "zooniverse": exports.zooniverse(*((*ids, {"T0": t}) for ids, t in READINGS.items())),
    "label studio": label_studio(),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_each_shape_gives_every_reading_a_one_or_a_zero_for_every_choice(save, heard, shape):
    labels = read_labels(save(SHAPES[shape]), MULTIPLE).cast(pl.String)
    labels = labels.with_columns(pl.col("worker").replace({"rater1": "a", "rater2": "b"}))
    assert ticked(labels) == EXPECTED
    assert labels.height == 12 and set(labels["label"]) == {"0", "1"}


def test_a_frame_may_hold_lists():
    rows = [(*ids, ticks) for ids, ticks in READINGS.items()]
    assert ticked(read_labels(pl.DataFrame(rows, HEADER, orient="row"), MULTIPLE)) == EXPECTED


def test_numbered_choices_are_no_decimals_and_no_yes_or_no(save, heard):
    listed = read_labels(save('item,worker,label\n1,a,"1,5"\n1,b,5\n2,a,2\n'), MULTIPLE)
    assert ticked(listed)["1", "a"] == {"1", "5"}
    rows = read_labels(save("item,worker,label,question\n1,a,0,q\n1,a,1,q\n1,b,1,q\n"), MULTIPLE)
    assert ticked(rows) == {("1", "a"): {"q: 0", "q: 1"}, ("1", "b"): {"q: 1"}}


def test_a_comma_in_the_name_of_a_choice_stays_where_each_tick_has_a_row(save, heard):
    text = exports.as_csv(HEADER, (1, "a", "Law, crime"), (1, "a", "Sport"), (1, "b", "Law"))
    assert ticked(read_labels(save(text), MULTIPLE))["1", "a"] == {"Law, crime", "Sport"}


def test_lists_are_split_even_where_no_choice_occurs_alone(save, heard):
    labels = read_labels(save('item,worker,label\n1,a,"cat, dog"\n1,b,"owl, emu"\n'), MULTIPLE)
    assert ticked(labels)["1", "b"] == {"owl", "emu"} and "read as 2 ticks" in heard[0]


def test_a_column_for_a_choice_is_never_lost_for_one_odd_cell(save, heard):
    with pytest.raises(InputError, match=r"line 3.*'maybe' in 'cat' is neither"):
        read_labels(save(column_each(1, 0).replace("1,b,1", "1,b,maybe")), MULTIPLE)
    with pytest.raises(InputError, match="no worker column"):
        read_labels(save("item,cat,dog\n1,1,0\n2,1,1\n"), MULTIPLE)


def test_a_question_with_one_choice_in_every_reading_stays_whole(save, heard):
    text = "item,worker,question,label\n1,a,pets,cat\n1,a,pets,dog\n1,a,mood,calm\n1,b,mood,sad\n"
    labels = read_labels(save(text), MULTIPLE).cast(pl.String)
    assert sorted(labels.select("question", "label").rows()) == [
        ("mood", "calm"), ("mood", "sad"), ("pets: cat", "1"), ("pets: dog", "1"),
    ]  # fmt: skip
    assert "kept whole: 'mood'" in heard[0]


def test_empty_labels_can_be_unread_and_choices_recoded(save, heard):
    options = TableOptions(multiple=True, empty="unread", recode={"dog": "cat", "emu": "owl"})
    found = ticked(read_labels(save(row_each()), options))
    assert found == {("1", "a"): {"cat"}, ("1", "b"): {"cat"}, ("2", "b"): {"owl"}}
    assert "no label 'emu'" in heard[0]


def test_none_beside_a_tick_is_reported_with_its_line(save, heard):
    assert ticked(read_labels(save(row_each() + "2,b,none of these\n"), MULTIPLE)) == EXPECTED
    assert "say none and yet have ticks, which are kept: 1, the first on line 6" in heard[0]


@pytest.mark.parametrize(
    "gold",
    [
        "item,label\n1,Cat\n1,dog\n2,\n",
        'item,label\n1,"cat, dog"\n2,None of these\n',
        "item,cat,dog\n1,1,1\n2,0,0\n",
        "item,question,label\n1,pets,cat\n1,pets,dog\n2,pets,\n",
    ],
)
@pytest.mark.parametrize("prefix", ["", "pets: "])
def test_gold_has_no_tick_but_those_that_it_lists(save, heard, gold, prefix):
    found = read_gold(save(gold), MULTIPLE, [prefix + name for name in ("cat", "dog", "owl")])
    assert ticked(found) == {"1": {prefix + "cat", prefix + "dog"}, "2": set()}
    assert found.height == 6


def test_a_tools_own_gold_covers_the_choices_that_only_workers_ticked(save, heard):
    labels, gold = read_labels_and_gold(save(label_studio(ground_truth=True)), None, MULTIPLE)
    assert ticked(labels) == EXPECTED
    assert ticked(gold) == {"1": {"dog"}} and gold.height == 3


def test_what_cannot_be_ticks_is_refused(save, heard, monkeypatch):
    with pytest.raises(InputError, match="Nobody ticked anything"):
        read_labels(save("item,worker,label\n1,a,\n1,b,none\n"), MULTIPLE)
    with pytest.raises(InputError, match=r"No tick here \('emu'\)"):
        read_gold(save("item,label\n1,emu\n"), MULTIPLE, ["cat", "dog"])
    many = exports.as_csv(HEADER, *((1, "a", f"c{n}") for n in range(limits.CHOICES + 1)))
    with pytest.raises(InputError, match="201 choices to tick, and the limit is 200"):
        read_labels(save(many), MULTIPLE)
    monkeypatch.setattr(limits, "SHEET_CELLS", 11)
    with pytest.raises(InputError, match="come to 12, and the limit is 11"):
        read_labels(save(row_each()), MULTIPLE)


def test_a_row_for_each_tick_gets_a_hint_and_repeated_answers_do_not(save, heard):
    ticks = save("item,worker,label\n1,a,cat\n1,a,dog\n1,b,cat\n1,b,owl\n2,a,owl\n")
    again = save(ticks.read_text() + "2,a,owl\n1,a,cat\n", "again.csv")
    for path, is_hinted in (ticks, True), (again, False):
        merged = aggregate_labels(path, model="majority").summary["warnings"]
        for warnings in merged, check_file(path).problems:
            assert any("--multiple" in warning for warning in warnings) == is_hinted


@pytest.mark.parametrize("name", ["Law, crime", "Pets (cat, Dog)"])
def test_a_comma_in_the_name_of_a_choice_stays_in_a_list_and_in_its_gold(save, heard, name):
    cells = [f"{name}, Sport", "Sport", name, "Art, Sport", "Art"]
    text = exports.as_csv(HEADER, *((n, "a", cell) for n, cell in enumerate(cells)))
    labels = read_labels(save(text), MULTIPLE).cast(pl.String)
    assert ticked(labels)["0", "a"] == {name, "Sport"} and "as one choice" in heard[0]
    gold = read_gold(save(f'item,label\n1,"Art, {name}"\n'), MULTIPLE, set(labels["question"]))
    assert ticked(gold) == {"1": {"Art", name}}


@pytest.mark.parametrize("holder", [list, set, np.array])
def test_a_pandas_frame_may_hold_any_collection(holder):
    rows = [(*ids, holder(ticks)) for ids, ticks in READINGS.items()]
    assert ticked(read_labels(pd.DataFrame(rows, columns=HEADER), MULTIPLE)) == EXPECTED


def test_a_frame_may_have_lists_in_a_column_for_each_worker(heard):
    lists = {worker: [READINGS[item, worker] for item in "12"] for worker in "ab"}
    assert ticked(read_labels(pl.DataFrame({"item": ["1", "2"], **lists}), MULTIPLE)) == EXPECTED


def test_a_choice_may_be_named_as_a_column_of_labels_is(save, heard):
    labels = read_labels(save(column_each(1, 0).replace("dog", "Class")), MULTIPLE)
    assert ticked(labels)["1", "a"] == {"cat", "Class"}


def test_zeros_are_an_answer_even_where_empty_rows_are_unread(save, heard):
    options = TableOptions(multiple=True, empty="unread")
    assert ticked(read_labels(save(column_each(1, 0) + "3,a,,,\n"), options)) == EXPECTED


def test_gold_may_say_yes_and_no_to_each_choice(save):
    gold = save("item,question,label\n1,cat,Yes\n1,dog,No\n")
    assert read_gold(gold, MULTIPLE, ["cat", "dog"])["label"].to_list() == ["1", "0"]


def test_gold_finds_a_question_whose_name_has_a_colon(save):
    gold = save("item,question,label\n1,Q1: pets,cat\n")
    found = read_gold(gold, MULTIPLE, ["Q1: pets: cat", "Q1: pets: dog"])
    assert ticked(found) == {"1": {"Q1: pets: cat"}}


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        (cell_each(" ~ ".join) + "3,a,dog\n", "--choice-separator ' ~ '"),
        (by_choice(1, 0).replace("question", "choice"), "look like marks"),
        (by_choice(1, 0).replace("label,question", "value,label"), "ticks every choice"),
        (by_choice(1, 0).replace("1,b,1", "1,b,maybe"), "kept whole: 'cat'"),
    ],
)
def test_what_may_have_been_misread_is_said(save, heard, text, warning):
    read_labels(save(text), MULTIPLE)
    assert any(warning in each for each in heard)


@pytest.mark.usefixtures("heard")
@pytest.mark.parametrize("marks", [(1, 0), ("x", ""), ("yes", "no")])
@pytest.mark.parametrize(
    "names",
    [
        ("Question", "Answer", "Greeting"),
        ("Complaint", "Praise", "Question"),
        ("Price", "Label", "Box"),
        ("Criterion", "Label", "Value"),
    ],
)
def test_a_choice_may_be_named_like_another_column(save, names, marks):
    renamed = dict(zip(("cat", "dog", "owl"), names, strict=True))
    text = column_each(*marks).replace("cat,dog,owl", ",".join(names))
    expected = {ids: {renamed[name] for name in ticks} for ids, ticks in EXPECTED.items()}
    assert ticked(read_labels(save(text), MULTIPLE)) == expected
    yes, no = marks
    gold = exports.as_csv(["item", *names], ("1", yes, yes, no), ("2", no, no, yes))
    found = read_gold(save(gold), MULTIPLE, questions=names)
    assert ticked(found) == {"1": set(names[:2]), "2": {names[2]}}


@pytest.mark.usefixtures("heard")
def test_questions_that_are_numbered_0_and_1_are_not_a_choice(save):
    text = "item,worker,question,cat,dog\n1,a,0,1,0\n1,a,1,1,1\n2,a,0,1,1\n2,a,1,0,0\n"
    assert ticked(read_labels(save(text), MULTIPLE)) == {
        ("1", "a"): {"0: cat", "1: cat", "1: dog"},
        ("2", "a"): {"0: cat", "0: dog"},
    }


def test_a_stray_cell_in_a_choice_named_question_is_refused(save):
    text = column_each(1, 0).replace("cat,dog", "Question,Answer").replace("1,b,1", "1,b,oops")
    with pytest.raises(InputError, match="'oops' in 'Question' is neither a tick"):
        read_labels(save(text), MULTIPLE)


def test_a_forms_respondents_are_not_taken_for_items(save):
    with pytest.raises(InputError, match="a row for each worker"):
        read_labels(save("Timestamp,Photo 1,Photo 2\n9:00,cat;dog,cat\n9:05,dog,cat\n"), MULTIPLE)


def test_an_exported_yes_or_no_question_stays_whole_beside_the_choices(save):
    text = "item,worker,question,label\n1,a,pets: cat,1\n1,a,pets: dog,0\n1,a,big,No\n"
    assert read_labels(save(text), MULTIPLE)["label"].to_list() == ["1", "0", "No"]


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("spans", "doc,worker,start,end,label\n1,a,0,3,X\n"),
        ("ratings", "item,worker,label\n1,a,3\n"),
        ("pairs", "worker,left,right,label\na,x,y,x\n"),
    ],
)
def test_other_kinds_of_answer_refuse_multiple(save, kind, text):
    with pytest.raises(InputError, match=f"--multiple does not apply to {kind}"):
        getattr(crowdtally, f"aggregate_{kind}")(save(text), options=MULTIPLE)
