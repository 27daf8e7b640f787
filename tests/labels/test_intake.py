"""Validating and coding frames."""

import pandas as pd
import polars as pl
import pytest

from crowdtally import MajorityVote
from crowdtally.data.classes import class_key, obvious_positive
from crowdtally.errors import InputError
from crowdtally.labels.inputs import build_table
from tests.labels.tables import labels

TWO = labels(("a", "u", "no", "q1"), ("a", "u", "yes", "q2"), ("b", "u", "yes", "q1"))


@pytest.mark.parametrize("spellings", [("Yes", "yes", "YES "), ("1", "1.0", "+1"), ("0", "-0.0")])
def test_spellings_of_one_class(spellings):
    assert len({class_key(label) for label in spellings}) == 1


@pytest.mark.parametrize("pair", [("01", "1"), ("1.1", "1.10"), ("10", "1"), ("1e3", "1000")])
def test_codes_that_stay_apart(pair):
    assert class_key(pair[0]) != class_key(pair[1])


def test_classes_take_their_commonest_spelling_with_a_note(warned):
    rows = labels(*((i, "u", label) for i, label in enumerate(["Yes", "yes", "yes", "No"])))
    assert build_table(rows).questions[0].classes == ("No", "yes")
    assert warned == ["The labels 'yes', 'Yes' are one class, 'yes'."]


@pytest.mark.parametrize(
    ("classes", "positive"),
    [
        (["0", "1"], "1"),
        (["Include", "Exclude"], "Include"),
        (["not spam", "spam"], "spam"),
        (["cat", "dog"], None),
        (["1", "2"], None),
    ],
)
def test_the_obvious_positive_class(classes, positive):
    assert obvious_positive(classes) == positive


def test_otherwise_the_rarer_class_is_positive_with_a_note(warned):
    rows = labels(("a", "u", "cat"), ("b", "u", "dog"), ("c", "u", "dog"))
    assert build_table(rows).questions[0].positive == 0
    assert "'cat', was taken as the positive" in warned[0]
    assert build_table(rows, positive="DOG").questions[0].positive == 1


def test_each_question_may_name_its_own_classes_and_positive():
    table = build_table(TWO, classes={"q2": ["no", "maybe"]}, positive={"q1": "no"})
    assert [(q.classes, q.positive) for q in table.questions] == [
        (("no", "yes"), 0),
        (("maybe", "no", "yes"), None),
    ]


@pytest.mark.parametrize("dtype", [object, "string", "category"])
def test_ids_are_text(dtype):
    frame = pd.DataFrame(
        {"item": ["007", "7", "7"], "worker": ["NA", "u", "NA"], "label": [0, 1, 1]}
    )
    model = MajorityVote().fit(frame.astype({"item": dtype, "worker": dtype}))
    assert dict(zip(model.items_["item"], model.items_["n_labels"], strict=True)) == {
        "007": 1,
        "7": 2,
    }
    assert list(model.workers_["worker"]) == ["NA", "u"]


@pytest.mark.parametrize("values", [[True, False], [1.0, 0.0], [-5, 10**12], [0.5, 2.0]])
def test_numbers_and_booleans_come_back_in_kind(values):
    rows = pl.DataFrame({"item": values, "worker": values, "label": values})
    found = MajorityVote().fit_predict(rows)
    assert found.sort("item").equals(rows.drop("worker").sort("item"))


def test_a_gap_in_pandas_does_not_turn_labels_into_decimals():
    frame = pd.DataFrame({"item": [1, 2, 3], "worker": "u", "label": [1, None, 0]})
    assert build_table(frame).questions[0].classes == ("0", "1")


def test_a_new_class_or_question_keeps_the_earlier_labels():
    earlier = build_table(TWO)
    later = build_table(labels(("c", "v", "maybe", "q1"), ("c", "v", "x", "q3")), earlier=earlier)
    assert later.questions[0].classes == ("no", "yes", "maybe")
    assert later.questions[0].votes.tolist() == [[1, 0, 0], [0, 1, 0], [0, 0, 1]]
    assert later.questions[1].worker_votes.tolist() == [[0, 1], [0, 0]]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"labels": TWO.drop("worker")}, "no column named 'worker'"),
        ({"labels": [1, 2]}, "cannot be read as a table"),
        ({"labels": labels(("a", "u", 1), (None, "u", 1))}, "Row 2 has no item"),
        ({"labels": labels(("a", "", 1))}, "Row 1 has no worker"),
        ({"labels": labels(("a", "u", [1, 2]))}, "holds List"),
        ({"labels": labels(*((i, "u", f"note {i}") for i in range(400)))}, "free text"),
        ({"positive": "perhaps"}, "Choose from 'no', 'yes'"),
        ({"repeats": "first"}, "Choose from all, share"),
        ({"gold": TWO.drop("question")}, "Add a question column"),
        ({"gold": TWO.with_columns(label=1)}, "match none of the workers' labels"),
        ({"gold": pl.concat([TWO, TWO.with_columns(label=pl.lit("no"))])}, "two different gold"),
        ({"groups": pl.DataFrame({"worker": "u", "group": ["x", "y"]})}, "in two groups"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(InputError, match=message):
        build_table(**{"labels": TWO} | arguments)


@pytest.mark.parametrize("dtype", [pl.Int8, pl.UInt8, pl.Int16, pl.UInt16])
def test_narrow_integers_are_coded(dtype):
    frame = pl.DataFrame({"item": [1, 2], "worker": [7, 7], "label": [0, 1]}).cast(dtype)
    assert build_table(frame).questions[0].classes == ("0", "1")
