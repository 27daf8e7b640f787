"""Several choices in a cell, answers with none, and recoding."""

import json

import numpy as np
import polars as pl
import pytest

import crowdtally
from crowdtally.errors import InputError
from crowdtally.formats.corpus import read_corpus
from crowdtally.formats.labels import read_labels, read_labels_and_gold
from crowdtally.formats.options import TableOptions
from tests.formats.exports import (
    annotation,
    as_csv,
    as_lines,
    choices,
    label_studio,
    mturk,
    ticked,
    zooniverse,
)

pytestmark = pytest.mark.usefixtures("heard")

SETS = {
    ("1", "a"): ["rash", "fever"],
    ("1", "b"): ["fever", "rash"],
    ("1", "c"): [],
    ("2", "a"): ["fever"],
    ("2", "b"): ["rash"],
}
EXPECTED = {key: set(names) for key, names in SETS.items()}


def table(*labels):
    return as_csv(["item", "worker", "label"], *([n, "w", each] for n, each in enumerate(labels)))


SPELLINGS = [mark.join for mark in ("\n", "\r\n", "|", ";", "; ", ",", ", ", "#", "/", "+", " ")]
SPELLINGS += [mark.join for mark in (";#", "，", "、", ":")] + [json.dumps, str]


@pytest.mark.parametrize("spell", SPELLINGS)
@pytest.mark.parametrize(
    "header",
    [
        ["item", "worker", "label"],
        ["HITId", "WorkerId", "Answer.q"],
        ["_unit_id", "_worker_id", "q"],
        ["ASSIGNMENT:task_id", "ASSIGNMENT:worker_id", "OUTPUT:q"],
    ],
)
def test_a_cell_of_choices_is_a_set(header, spell, save):
    path = save(as_csv(header, *([*key, spell(names)] for key, names in SETS.items())))
    assert ticked(read_labels(path)) == EXPECTED


@pytest.mark.parametrize(
    "spell",
    [
        lambda names: str(tuple(names)),
        lambda names: str(set(names)),
        lambda names: str(np.array(names)),
        lambda names: f"[{', '.join(names)}]",
        lambda names: f"{{{','.join(names)}}}",
        lambda names: f"c({json.dumps(names)[1:-1]})" if names else "character(0)",
        lambda names: json.dumps({"choices": names}),
    ],
)
def test_lists_as_other_languages_spell_them(spell, save):
    rows = ([*key, spell(names)] for key, names in SETS.items())
    assert ticked(read_labels(save(as_csv(["item", "worker", "label"], *rows)))) == EXPECTED


def test_rankings_and_ranges_can_stay_whole(save, heard):
    assert read_labels(save(table("A,B,C", "B,A,C")))["label"].to_list() == ["A,B,C", "B,A,C"]
    assert "is read as one class" in heard[0]
    whole = read_labels(save(table("[0, 10]", "[10, 20]")), TableOptions(choice_separator="none"))
    assert whole["label"].to_list() == ["[0, 10]", "[10, 20]"]


def test_recoding_names_a_label_as_it_was_written(save):
    options = TableOptions(recode={"Out; wrong age": "Out"})
    assert (
        read_labels(save(table("Out; wrong age", "Out")), options)["label"].to_list() == ["Out"] * 2
    )
    halves = read_labels(save(table("0,5", "1")), TableOptions(recode={"0,5": "1"}))
    assert halves["label"].to_list() == ["1", "1"]


def test_a_button_that_was_not_pressed_is_no_answer(save):
    answers = {("1", "a"): ["x"], ("1", "b"): [], ("1", "c"): []}
    assert read_labels(save(prodigy(answers, config={"choice_style": "single"}))).height == 1
    assert read_labels(save(zooniverse((1, "a", {"T0": "x"}), (1, "b", {"T0": None})))).height == 1


def test_sets_in_frames_wide_tables_and_json(save):
    rows = [{"item": i, "worker": w, "label": names} for (i, w), names in SETS.items()]
    assert ticked(read_labels(pl.DataFrame(rows))) == EXPECTED
    assert ticked(read_labels(save(as_lines(*rows)))) == EXPECTED
    wide = save("item,rater1,rater2\n1,rash|fever,fever|rash\n2,fever,\n")
    assert ticked(read_labels(wide)) == {
        ("1", "rater1"): {"rash", "fever"},
        ("1", "rater2"): {"rash", "fever"},
        ("2", "rater1"): {"fever"},
    }


def test_numbered_choices_are_no_decimals(save):
    assert ticked(read_labels(save(table("1,3", "1", "3"))))["0", "w"] == {"1", "3"}
    assert ticked(read_labels(save(table("1,3", "3,1", "1,2"))))["1", "w"] == {"1", "3"}
    assert read_labels(save(table("1,5", "1", "5")))["label"].to_list() == ["1.5", "1", "5"]


@pytest.mark.parametrize(
    "classes",
    [
        ["Yes, surely", "Yes, perhaps", "No, surely", "No, perhaps"],
        ["agree", "strongly agree", "strongly disagree", "disagree"],
        ["N/A", "A", "A+", "B"],
        ["relevant", "not relevant"],
        ["[none]", "C#", "R&B"],
        ["X causes Y", "Y causes X", "none"],
        ["3+3", "3+4", "4+3"],
        ["good", "bad", "more good than bad", "more bad than good"],
    ],
)
def test_classes_with_punctuation_stay_whole(classes, save, heard):
    assert read_labels(save(table(*classes)))["label"].to_list() == classes
    assert heard == []


def test_an_unsure_cell_is_asked_about_and_both_remedies_work(save, heard):
    path = save(table("rash; fever", "cough"))
    assert read_labels(path).height == 2
    assert "--choice-separator ';'" in heard.pop()
    assert read_labels(path, TableOptions(choice_separator="none")).height == 2
    assert heard == []
    assert ticked(read_labels(path, TableOptions(choice_separator=";")))["0", "w"] == {
        "rash",
        "fever",
    }


def test_only_the_question_with_sets_is_split(save):
    path = save("item,worker,question,label\n1,a,signs,x|y\n1,a,ill,Yes\n2,a,ill,\n")
    assert read_labels(path).rows() == [
        ("1", "a", "yes", "signs: x"),
        ("1", "a", "yes", "signs: y"),
        ("1", "a", "Yes", "ill"),
        ("2", "a", None, "ill"),
    ]


def test_gold_and_truth_follow_the_labels(save):
    rows = ([*key, "|".join(names)] for key, names in SETS.items())
    labels = save(as_csv(["item", "worker", "label"], *rows))
    gold = save("item,label\n1,fever/rash\n2,Fever\n", "gold.csv")
    assert read_labels_and_gold(labels, gold, TableOptions())[1].rows() == [
        ("1", "yes", "label: fever"),
        ("1", "yes", "label: rash"),
        ("2", "yes", "label: fever"),
        ("2", "no", "label: rash"),
    ]
    merged = crowdtally.aggregate_labels(labels, gold=gold).items
    scores = crowdtally.score_labels(merged, gold).overall
    assert (scores.items, scores.accuracy) == (4, 1)


def test_json_objects_are_no_classes(save):
    with pytest.raises(InputError, match="are JSON objects"):
        read_labels(save(table('[{"x": 1}]', '[{"x": 1}]')))


def prodigy(answers, **fields):
    task = {"text": "t", "answer": "accept", "_view_id": "choice", **fields}
    return as_lines(
        *(task | {"_input_hash": i, "_session_id": w, "accept": n} for (i, w), n in answers.items())
    )


def studio(answers):
    items = sorted({item for item, _ in answers})
    return label_studio(
        *(
            [
                "t",
                *(
                    annotation(w, *[choices(*n)] * bool(n))
                    for (i, w), n in answers.items()
                    if i == item
                ),
            ]
            for item in items
        ),
        ["never opened"],
    )


def zoo(answers):
    return zooniverse(*((i, w, {"T0": names}) for (i, w), names in answers.items()))


def boxes(answers):
    options = sorted({name for names in answers.values() for name in names})
    rows = ([*key, *(name in names for name in options)] for key, names in answers.items())
    return mturk([f"Answer.q.{name}" for name in options], *rows)


@pytest.mark.parametrize("export", [prodigy, studio, zoo, boxes])
@pytest.mark.parametrize(
    "answers",
    [
        SETS,
        {("1", "a"): ["great"], ("1", "b"): [], ("2", "a"): ["great"]},
        {("1", "a"): ["rash"], ("1", "b"): [], ("1", "c"): [], ("2", "a"): ["fever"]},
    ],
    ids=["two at once", "one box", "never two"],
)
def test_ticking_nothing_is_an_answer(export, answers, save):
    assert ticked(read_labels(save(export(answers)))) == {k: set(v) for k, v in answers.items()}


@pytest.mark.parametrize("export", [prodigy, studio, boxes])
def test_one_blank_among_buttons_is_left_out_unless_the_user_says(export, save, heard):
    path = save(export({("1", "a"): ["rash"], ("1", "b"): [], ("2", "a"): ["fever"]}))
    assert read_labels(path).rows() == [("1", "a", "rash"), ("2", "a", "fever")]
    assert "use --empty answer): 1" in heard[-1]
    assert ticked(read_labels(path, TableOptions(empty="answer")))["1", "b"] == set()


def test_blanks_can_be_called_unread(save):
    found = ticked(read_labels(save(studio(SETS)), TableOptions(empty="unread")))
    assert found == {key: names for key, names in EXPECTED.items() if names}


@pytest.mark.parametrize("cough", ["cough", "Respiratory"])
def test_an_option_that_an_item_lacked_is_not_refused(cough, save):
    def export(item, options, accept, **fields):
        listed = [{"id": option} for option in options]
        return prodigy({(item, "a"): accept}, options=listed, **fields).strip()

    lines = [
        export("1", ["rash", "fever"], ["rash", "fever"]),
        export("2", ["cough", "fever"], ["fever"]),
        export("3", ["cough", "rash"], ["cough"]),
        export("3", ["cough", "rash"], ["rash"], _view_id="review", view_id="choice"),
    ]
    options = TableOptions(recode={"cough": cough})
    labels, gold = read_labels_and_gold(save("\n".join(lines)), None, options)
    assert set(labels.select("item", "question", "label").rows()) == {
        ("1", "accept: fever", "yes"),
        ("1", "accept: rash", "yes"),
        ("2", f"accept: {cough}", "no"),
        ("2", "accept: fever", "yes"),
        ("3", f"accept: {cough}", "yes"),
        ("3", "accept: rash", "no"),
    }
    assert set(gold.select("item", "question", "label").rows()) == {
        ("3", f"accept: {cough}", "no"),
        ("3", "accept: rash", "yes"),
    }


@pytest.mark.parametrize("options", [["rash", "fever"], "rash", {"rash": 1}])
def test_a_recipes_own_options_do_not_refuse_the_file(options, save):
    export = prodigy(SETS, _view_id="blocks", options=options)
    assert ticked(read_labels(save(export))) == EXPECTED


def test_a_question_that_was_not_reached_is_not_ticked(save):
    first, second = (
        (lambda name: choices(name, question="a")),
        (lambda name: choices(name, question="b")),
    )
    work = [annotation(n, first("no")) for n in range(3)]
    work += [annotation(n, first("yes"), second(name)) for n, name in ((3, "x"), (4, "y"))]
    labels = read_labels(save(label_studio(["t", *work])))
    assert labels.filter(question="b")["label"].to_list() == ["x", "y"]


def test_an_empty_field_of_mechanical_turk_is_no_answer(save):
    rows = [("h", n, cell) for n, cell in enumerate(["A", "B", "{}", "{}", ""])]
    assert read_labels(save(mturk(["Answer.q"], *rows)))["label"].to_list() == ["A", "B"]


def doccano(save, members):
    for name, labels in members.items():
        lines = ({"id": n, "text": "Gout", "label": own} for n, own in labels.items())
        path = save(as_lines(*lines), f"export/{name}.jsonl")
    return path.parent


@pytest.mark.parametrize("answer", [[[0, 4, "D"]], ["x", "y"]], ids=["spans", "labels"])
def test_doccano_lists_what_a_member_never_opened(answer, save, heard):
    def readings(path, **options):
        if answer == ["x", "y"]:
            return set(ticked(read_labels(path, TableOptions(**options))))
        return {
            reading[:2] for reading in read_corpus(path, options=TableOptions(**options)).readings
        }

    members = {w: {n: answer * (n == own) for n in range(3)} for own, w in enumerate("abcd")}
    path = doccano(save, members)
    assert readings(path) == {("0", "a"), ("1", "b"), ("2", "c")}
    assert "Of 9 with no annotation, 9 are taken as unread" in " ".join(heard)
    assert len(readings(path, empty="answer")) == 12
    everyone = dict.fromkeys(range(3), answer)
    path = doccano(save, {"a": everyone, "b": everyone | {1: []}, "c": everyone})
    assert len(readings(path)) == 9  # Only d, who did nothing at all, is left out.
    assert len(readings(path, empty="unread")) == 8


def test_doccano_lists_of_approved_examples_are_all_readings(save, heard):
    path = doccano(save, {"a": {1: [], 2: [], 3: [[0, 4, "D"]]}, "b": {1: []}})
    assert (len(read_corpus(path).readings), heard) == (4, [])


def test_recoding_labels_gold_and_spans(save, samples, heard):
    options = TableOptions(
        recode={"Direct": "yes", "indirect": "yes", "yes": "no", "?": "", "x": "y"}
    )
    labels, gold = read_labels_and_gold(
        save(table("direct", "indirect", "yes", "?")),
        save("item,label\n0,direct\n", "g.csv"),
        options,
    )
    assert (labels["label"].to_list(), gold.rows()) == (["yes", "yes", "no", None], [("0", "yes")])
    assert len(heard) == 1
    assert "no label 'x' to recode" in heard[0]
    assert read_labels(save(table("direct|indirect", "no")), options)["label"].to_list() == [
        "yes",
        "no",
    ]
    numbers = pl.DataFrame({"item": [1, 2], "worker": 1, "label": [1, 2]})
    assert read_labels(numbers, TableOptions(recode={"2": "0"}))["label"].to_list() == ["1", "0"]
    recode = {"specific": "Disease", "Modifier": ""}
    corpus = read_corpus(samples / "pubtator.txt", options=TableOptions(recode=recode))
    assert [span.label for reading in corpus.readings for span in reading.spans] == ["Disease"]


def test_recoding_on_the_command_line(save, cli):
    path = save(table("a", "b", "c"))
    run = cli("check", path, "--json", "--recode", "a=yes", "--recode", "b=yes")
    assert json.loads(run.out)["classes"] == {"": {"c": 1, "yes": 2}}
    assert "Cannot read --recode 'a'" in cli("check", path, "--recode", "a").err
