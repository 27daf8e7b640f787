"""Other tools' exports give the same labels and spans as our own files."""

import json

import pytest

from crowdtally.errors import InputError
from crowdtally.formats.corpus import read_corpus
from crowdtally.formats.items import read_items
from crowdtally.formats.labels import read_gold, read_labels
from crowdtally.formats.options import TableOptions
from tests.formats.exports import as_csv

pytestmark = pytest.mark.usefixtures("heard")


@pytest.mark.parametrize(
    "name",
    ["mturk_spans.csv", "toloka_spans.tsv", "label_studio.json", "prodigy_spans.jsonl", "bioc.xml"],
)
def test_spans_match_our_own_files(name, samples):
    assert read_corpus(samples / name) == read_corpus(samples / "annotations.csv")


def test_doccano_by_user_and_by_file(samples, save):
    ours = read_corpus(samples / "annotations.csv")
    assert read_corpus(samples / "doccano_spans.jsonl").readings == ours.readings[:2]
    a, b = ({"id": d.id, "text": d.text} for d in ours.documents.values())
    marks = [[3, 7, "Disease"], [12, 15, "Disease"]]
    save(json.dumps(a | {"label": marks}) + "\n" + json.dumps(b | {"label": []}), "all/ann.jsonl")
    entities = [{"id": 1, "label": "Disease", "start_offset": 12, "end_offset": 15}]
    folder = save(json.dumps(a | {"entities": entities}), "all/bob.jsonl").parent
    assert sorted(read_corpus(folder).readings) == sorted(ours.readings)


@pytest.mark.parametrize(
    "name",
    [
        "mturk_labels.csv",
        "toloka_labels.tsv",
        "label_studio.json",
        "doccano_labels.jsonl",
        "prodigy_labels.jsonl",
    ],
)
def test_labels_and_their_items(name, samples):
    assert read_labels(samples / name).rows() == [
        ("a", "ann", "yes"),
        ("a", "bob", "no"),
        ("b", "ann", "no"),
    ]
    assert read_items(samples / name)["text"].to_list() == ["😀 Gout and flu.", "All is well."]


def test_rejected_work_is_counted(samples, heard):
    read_labels(samples / "mturk_labels.csv")
    assert "Left out as free text: 'comments'" in heard[0]
    assert "Rejected assignments left out: 2, the first on line 4" in heard[1]


def test_an_export_gives_its_own_gold(samples):
    assert read_gold(samples / "toloka_labels.tsv").rows() == [("a", "yes")]
    assert read_gold(samples / "zooniverse.csv").rows() == [("11", "No", "T0"), ("11", "Yes", "T1")]


@pytest.mark.parametrize(
    ("columns", "cells", "answers"),
    [
        (["Answer.q.yes", "Answer.q.no"], ["false", "true"], [("no",)]),
        (["Answer.seen.on"], ["true"], [("yes",)]),
        (["Answer.taskAnswers"], ['[{"q": {"label": "Good"}}]'], [("Good",)]),
        (
            ["Answer.taskAnswers"],
            ['[{"q": {"a": true, "b": false}, "r": 3}]'],
            [("a", "q"), ("3", "r")],
        ),
        (["Answer.q"], ["a|b"], [("yes", "q: a"), ("yes", "q: b")]),
        (["Answer.q.labels"], ['["a","b"]'], [("yes", "q: a"), ("yes", "q: b")]),
    ],
)
def test_mechanical_turk_forms(columns, cells, answers, save):
    path = save(as_csv(["HITId", "WorkerId", *columns], ["h", "w", *cells]))
    assert read_labels(path).rows() == [("h", "w", *answer) for answer in answers]


def test_options_name_a_tools_fields(samples):
    options = TableOptions(item="Input.text", label="Answer.sick.label")
    assert read_labels(samples / "mturk_labels.csv", options).row(2) == (
        "All is well.",
        "ann",
        "no",
    )
    with pytest.raises(InputError, match="The choices are: 'sick', 'comments'"):
        read_labels(samples / "mturk_labels.csv", TableOptions(label="ill"))
    with pytest.raises(InputError, match=r"line 2.*outside its text"):
        read_corpus(samples / "mturk_spans.csv", options=TableOptions(text="hint"))


def test_zooniverse_branches_and_anonymous_volunteers(samples):
    assert read_labels(samples / "zooniverse.csv").drop_nulls().rows() == [
        ("11", "not-logged-in-h2", "Yes", "T0"),
        ("12", "not-logged-in-h3", "No", "T0"),
    ]
    assert read_items(samples / "zooniverse.csv").rows() == [
        ("11", "galaxy 11"),
        ("12", "galaxy 12"),
    ]


def test_drawings_are_refused_but_other_tasks_can_be_read(save):
    tasks = [{"task": "T0", "value": [{"x": 1, "y": 2, "tool": 0}]}, {"task": "T1", "value": "Yes"}]
    path = save(
        as_csv(
            ["classification_id", "user_name", "annotations", "subject_ids"],
            [1, "w", json.dumps(tasks), 5],
        )
    )
    with pytest.raises(InputError, match="line 2: Task T0 is a drawing"):
        read_labels(path)
    assert read_labels(path, TableOptions(label="T1")).rows() == [("5", "w", "Yes")]


def test_label_studio_offsets_are_compared_with_their_text(save, heard):
    region = {"start": 0, "end": 3, "text": "Gout", "labels": ["X"]}
    task = {"id": 1, "text": "Flu", "label": [region], "annotator": 4, "annotation_id": 9}
    assert read_corpus(save(json.dumps([task]))).workers == ["4"]
    assert "given as 'Gout', but the text there is 'Flu'" in heard[0]


def test_prodigy_accepts_and_rejects(save):
    task = {"text": "x", "label": "SICK", "_input_hash": 5, "_view_id": "classification"}
    lines = [task | {"answer": a, "_session_id": a[0]} for a in ("accept", "reject", "ignore")]
    path = save("\n".join(map(json.dumps, lines)))
    assert read_labels(path).rows() == [("5", "a", "accept"), ("5", "r", "reject")]
