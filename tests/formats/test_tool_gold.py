"""What a tool marks as right is gold, and CrowdFlower's reports."""

import json

import pytest

import crowdtally
from crowdtally.errors import InputError
from crowdtally.formats.check import check_file
from crowdtally.formats.corpus import read_corpus, read_with_gold
from crowdtally.formats.items import read_items
from crowdtally.formats.labels import read_gold, read_labels
from crowdtally.formats.options import DETECT, TableOptions
from crowdtally.spans.task.items import answers_in, items_in
from tests.formats.exports import (
    annotation,
    as_csv,
    as_lines,
    choices,
    label_studio,
    marked,
    region,
    zooniverse,
)

pytestmark = pytest.mark.usefixtures("heard")

REVIEW = {
    "text": "t",
    "_input_hash": 1,
    "_view_id": "review",
    "view_id": "choice",
    "accept": ["yes"],
}
LABELS = {
    "label-studio": label_studio(
        [
            "t",
            annotation("boss", choices("yes"), ground_truth=True),
            *(annotation(worker, choices("no")) for worker in "ab"),
        ]
    ),
    "zooniverse": zooniverse(
        (1, "boss", {"T0": "yes"}, 5, "true"), *((1, w, {"T0": "no"}, 5, "") for w in "ab")
    ),
    "prodigy": as_lines(REVIEW | {"versions": [{"accept": ["no"], "sessions": ["a", "b"]}]}),
    "toloka": "ASSIGNMENT:task_id\tASSIGNMENT:worker_id\tOUTPUT:q\tGOLDEN:q\n"
    "1\ta\tno\tyes\n1\tb\tno\tyes\n",
    "crowdflower": "_unit_id,_golden,_worker_id,q,q_gold\n1,true,a,no,yes\n1,true,b,no,yes\n",
}


@pytest.mark.parametrize("tool", LABELS)
def test_a_trusted_label_is_gold_and_no_worker(tool, save):
    path = save(LABELS[tool])
    assert read_labels(path).rows() == [("1", "a", "no"), ("1", "b", "no")]
    assert read_gold(path).rows() == [("1", "yes")]
    assert check_file(path).format == tool
    merged = crowdtally.aggregate_labels(path).items
    assert merged.select("label", "gold").rows() == [("yes", True)]


def test_convert_takes_the_gold(save, samples, tmp_path, cli):
    cli("convert", save(LABELS["zooniverse"]), tmp_path / "out", "--take", "gold")
    assert (tmp_path / "out/gold.csv").read_text() == "item,label\n1,yes\n"
    work = annotation(1, region(0, 4), ground_truth=True), annotation(2, region(5, 8))
    cli("convert", save(label_studio(["Gout flu", *work])), tmp_path / "a.jsonl", "--take", "gold")
    assert marked(read_corpus(tmp_path / "a.jsonl")) == {("1", ""): ["Gout"]}
    run = cli("convert", samples / "labels.csv", tmp_path / "b.csv", "--take", "gold")
    assert "marks no answers as right" in run.err


def test_an_export_of_nothing_but_gold(save):
    path = save(label_studio(["t", annotation(1, choices("yes"), ground_truth=True)]))
    assert (check_file(path).content, read_gold(path).rows()) == ("gold", [("1", "yes")])
    with pytest.raises(InputError, match="holds only gold"):
        read_labels(path)


def test_gold_with_several_ticks(save):
    trusted = annotation(0, choices("b"), ground_truth=True)
    path = save(label_studio(["t", trusted, annotation(1, choices("a", "b"))]))
    assert read_gold(path).rows() == [("1", "no", "q: a"), ("1", "yes", "q: b")]


def test_trusted_spans_are_gold_everywhere(save):
    crowd = [annotation(worker, region(9, 12)) for worker in "ab"]
    boss = annotation("boss", region(0, 4), ground_truth=True)
    path = save(label_studio(["Gout and flu", boss, *crowd], ["Some bad flu", *crowd]))
    workers, gold = read_with_gold(path, None, DETECT)
    assert (workers.workers, marked(gold)) == (["a", "b"], {("1", ""): ["Gout"]})
    merged = crowdtally.aggregate_spans(path).corpus
    assert marked(merged)["1", ""] == ["Gout"]
    assert crowdtally.score_corpus(merged, path).overall.counts == (1, 0, 0)
    items = {item.name: item for item in items_in(path, ["D"], DETECT)}
    assert [item.gold for item in items.values()] == [[[0, 4, "D"]], None]
    assert answers_in(path, ["D"], items, DETECT) == {"1": [[0, 4, "D"]]}


def test_a_workers_starred_annotation_is_still_theirs(save):
    starred = annotation("a", region(0, 4), ground_truth=True)
    path = save(label_studio(["Gout", starred], ["Acne", annotation("a")]))
    assert marked(read_corpus(path)) == {("1", "a"): ["Gout"], ("2", "a"): []}


REPORT = [
    [
        "_unit_id",
        "_golden",
        "_tainted",
        "_worker_id",
        "sure",
        "verdict",
        "pmid",
        "sentence",
        "verdict_gold",
    ],
    [1, "false", "false", 7, "high", "yes_direct", 11, "A causes B.", ""],
    [1, "false", "false", 8, "low", "yes_indirect", 11, "A causes B.", ""],
    [1, "false", "TRUE", 9, "low", "no", 11, "A causes B.", ""],
    [2, "true", "false", 7, "high", "no", 11, "A cures C.", "no"],
    [3, "true", "false", 7, "high", "no", 12, "D precedes E.", "yes_direct\nyes_indirect"],
]


def test_crowdflowers_full_report(save, heard):
    path = save(as_csv(*REPORT))
    found = check_file(path)
    assert (found.format, list(found.classes)) == ("crowdflower", ["sure", "verdict"])
    assert (found.counts["items"], found.counts["workers"], found.counts["gold_items"]) == (3, 2, 1)
    problems = " ".join(found.problems)
    assert "line 4: Tainted judgments left out: 1" in problems
    assert "Took 'sure', 'verdict' as answers" in problems
    assert "Gold that accepts several answers is left out" in problems
    options = TableOptions(label="verdict", recode={"yes_direct": "yes", "yes_indirect": "yes"})
    assert read_labels(path, options)["label"].to_list() == ["yes", "yes", "no", "no"]
    assert read_gold(path, options).rows() == [("2", "no"), ("3", "yes")]
    assert read_items(path).row(0) == ("1", "11", "A causes B.")


def test_columns_can_still_be_named_as_in_any_table(save):
    path = save(as_csv(*REPORT))
    named = TableOptions(item="_unit_id", worker="_worker_id", label="sure")
    assert read_labels(path, named).row(0) == ("1", "7", "high")
    assert read_labels(path, TableOptions(item="pmid", label="sure")).row(0) == ("11", "7", "high")


def test_crowdflowers_json_report(save):
    judgments = [
        {"worker_id": 7, "tainted": False, "data": {"q": "no"}},
        {"worker_id": 8, "tainted": True, "data": {"q": "yes"}},
    ]
    unit = {"id": 1, "state": "golden", "data": {"text": "t", "q_gold": "yes"}}
    path = save(json.dumps(unit | {"results": {"judgments": judgments}}))
    assert (read_labels(path).rows(), read_gold(path).rows()) == (
        [("1", "7", "no")],
        [("1", "yes")],
    )


def test_the_aggregated_report_is_named(save):
    with pytest.raises(InputError, match="Download its full report"):
        read_labels(save("_unit_id,_trusted_judgments,q,q:confidence\n1,3,yes,0.7\n"))


def test_a_real_crowdflower_job(real_data):
    found = check_file(real_data / "relations/cdr/crowdflower.csv")
    assert found.counts["items"] - found.counts["gold_items"] == 649
    assert (found.counts["labels"], found.counts["questions"]) == (4174, 1)
    assert "Tainted judgments left out: 456" in found.problems[0]
