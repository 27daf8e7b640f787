"""What is guessed or left out is said, `check` agrees with the other commands, and advice works."""

import json
import re

import pytest
import xlsxwriter

from crowdtally.errors import InputError
from crowdtally.formats.check import check_file
from crowdtally.formats.corpus import read_corpus
from crowdtally.formats.items import read_items
from crowdtally.formats.labels import read_labels
from crowdtally.formats.options import TableOptions
from tests.formats.exports import (
    annotation,
    as_csv,
    as_lines,
    choices,
    label_studio,
    marked,
    mturk,
    zooniverse,
)

pytestmark = pytest.mark.usefixtures("heard")

BOX = {"type": "rectanglelabels", "from_name": "box", "value": {"x": 1, "y": 2, "width": 3}}
SURVEY = [{"choice": "FOX", "answers": {"HOWMANY": "2"}}]


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (
            "pmid,id,worker,label\n1,1,a,x\n1,2,b,y\n",
            "Took 'pmid' as the item column, and not 'id'",
        ),
        (
            "item,worker,answer,score\n1,a,x,3\n",
            "Took 'answer' as the label column, and not 'score'",
        ),
        ("item,worker,label,label 2\n1,a,x,y\n", "and not 'label 2'"),
        (
            "item,worker,label,Status\n1,a,x,Rejected\n1,b,x,ok\n",
            "'Status' marks 1 rows as rejected",
        ),
        ("item,worker,label,is_spam\n1,a,x,TRUE\n1,b,x,FALSE\n", "'is_spam' marks 1 rows"),
        ("item,worker,label,x,y,w,h\n1,a,cat,1,2,3,4\n", "boxes, which cannot be merged"),
        (
            mturk(["Input.pmid", "Answer.q"], ["h", "w", 5, "x"]),
            "Took the input 'pmid' as the item's id",
        ),
        (zooniverse((1, "a", {"T0": SURVEY})), "follow-up questions: 'T0.FOX.HOWMANY'"),
        (label_studio(["t", annotation(1, choices("x"), BOX)]), "Drawings left out: 1"),
        (
            label_studio(["t", annotation(1, choices("x")), annotation(2, last_action="rejected")]),
            "Rejected annotations left out: 1",
        ),
        (
            as_lines({"text": "a b", "spans": [], "relations": [{"head": 0}], "_input_hash": 1}),
            "Relations",
        ),
        (
            as_lines({"doc": 1, "text": "a", "spans": [], "relations": [{}]}),
            "Relations left out: 1",
        ),
        ("Gout NN B-NP B-D\nis VB O O\n", "Columns left out: 2, 3. To read other tags"),
        ("item,text,text2\n1,Gout is painful.,She has asthma.\n", "one text, and not 'text2'"),
        (mturk(["Input.text", "Input.b", "Answer.q"], ["h", "w", "A b c", "D e f", ""]), "not 'b'"),
        ("photo,1,2,3\np,1,2,3\nq,2,2,1\n", "as the header, though it looks like labels"),
        ("item,worker,label,approved\n1,a,x,false\n", "'approved' marks 1 rows as rejected"),
        ("item,worker,label,is_gold\n1,a,x,true\n", "'is_gold' marks 1 rows as gold"),
        ("doc,worker,start,end,status\n1,a,0,1,rejected\n", "'status' marks 1 rows"),
        ("a O\nb O\nc B-D B-E\n", "Tokens with more tags than the others"),
        (
            label_studio(["t", *(annotation(n, choices("x"), ground_truth=True) for n in "ab")]),
            "taken as workers', since a task has several truths: 2",
        ),
        (
            as_lines(
                {"text": "t", "_input_hash": 1, "_view_id": "blocks", "accept": ["a"], "how": 3}
            ),
            "Left out as follow-up questions: 'how'",
        ),
        ("1|t|Gout\n1\t1\t3\tou\tD\n", "Spans that cut words: 1 of 1"),
        ("item,colour\n1,red\n", "a campaign would have nothing to show"),
        ("item,image\n1,https://example.org/a.png\n", "is a web address"),
        ("item,image\n1,absent.png\n", "is missing"),
        (
            "doc,start,end,label\n" + "".join(f"a,0,1,L{n}\n" for n in range(51)),
            "51 different labels",
        ),
    ],
)
def test_check_says_it(content, said, save):
    assert said in " ".join(check_file(save(content)).problems)


def labels(rows):
    return as_csv(["item", "worker", "label", "question"], *rows)


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (labels((n, w, f"c{n}", "q") for n in range(301) for w in "abc"), "limit is 300 classes"),
        (labels((1, "a", "x", n) for n in range(501)), "501 questions"),
        (labels((n % 300, n, n % 300, "q") for n in range(7000)), "confusion matrices"),
        (labels([(1, "a", "", "q")]), "no labels"),
        (
            "pmid,sentence_id,worker,label\n"
            + "".join(f"1,{s},{w},x\n" for s in "12" for w in "ab"),
            "Both",
        ),
        ("0,,1,0\n1,1,,1\n,0,0,0\n", "header is missing"),
        ("s1,no,no\ns2,no,no\ns3,yes,yes\n", "header is missing"),
        ("A,B,C\nA,A,B\nC,C,B\nB,B,C\n", "header is missing"),
        ("A note\n" * 120 + "item,rater1,rater2\n1,x,y\n", "more than 100 rows above"),
        (json.dumps({"a": {"ann": "x"}, "b": {"bob": "y"}}), "nests its records inside"),
        ("A note\n" * 101 + "item,worker,label\n1,a,x\n", "line 102: The header has more than 100"),
        ("A, note, here\n" * 150 + "item;worker;label\n1;a;x\n", "more than 100 rows above"),
        (
            as_lines({"item": 1, "votes": [{"worker": "a", "label": "x"}]}),
            "nests its records inside",
        ),
        (json.dumps({"images": [{"id": 1}], "annotations": [{"bbox": [1]}]}), "Boxes and other"),
    ],
    ids=lambda value: value[:24],
)
def test_check_refuses_what_aggregate_refuses(content, said, save, tmp_path, cli):
    path = save(content)
    run = cli("aggregate", "labels", path, "--out", tmp_path / "out")
    assert (run.status, said in run.err) == (2, True)
    assert said in cli("check", path).err


@pytest.mark.parametrize("kind", ["labels", "spans"])
def test_a_file_of_boxes_is_called_that(kind, save, tmp_path, cli):
    path = save(label_studio(["t", annotation(1, BOX)]))
    assert "box is a drawing" in cli("aggregate", kind, path, "--out", tmp_path / "out").err


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl", "texts/a.txt", "a.ris"])
def test_check_holds_every_text_to_the_limit(name, save):
    text = "a" * 5_000_001
    content = {
        "a.csv": f"item,text\n1,{text}\n",
        "a.jsonl": as_lines({"doc": 1, "text": text}),
        "a.ris": f"TY  - JOUR\nTI  - T\nAB  - {text}\nER  - \n",
    }
    path = save(content.get(name, text), name)
    with pytest.raises(InputError, match="more than 5,000,000 characters"):
        check_file(path.parent if "/" in name else path)


@pytest.mark.parametrize("above", [100, 101])
def test_a_far_header_in_a_workbook(above, tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        for n, row in enumerate([["A note"]] * above + [["item", "worker", "label"], [1, 2, 3]]):
            sheet.write_row(n, 0, row)
    if above == 100:
        assert read_labels(path).rows() == [("1", "2", "3")]
    else:
        with pytest.raises(InputError, match="line 102: The header has more than 100 rows"):
            read_labels(path)


def test_a_hundred_rows_above_the_header_are_passed_over(save):
    assert read_labels(save("A note\n" * 100 + "item,worker,label\n1,a,x\n")).height == 1


def test_the_task_that_an_error_recommends_can_be_read(save):
    day = {"T0": [{"x": 1, "y": 2}], "T1": "Yes"}
    path = save(zooniverse((1, "a", day, 10), (2, "a", {"T1": "No"}, 11)))
    with pytest.raises(InputError) as caught:
        read_labels(path)
    advised = re.search(r"such as --label-column (\S+)\.", str(caught.value))[1]
    assert read_labels(path, TableOptions(label=advised)).rows() == [("1", "a", "Yes")]
    assert read_labels(path, TableOptions(label="T1"))["label"].to_list() == ["Yes", "No"]
    path = save(zooniverse((1, "a", {"T0": SURVEY})))
    assert read_labels(path, TableOptions(label="HOWMANY")).rows() == [("1", "a", "2")]


def test_the_tools_own_id_can_be_asked_for(save):
    path = save(mturk(["Input.pmid", "Answer.q"], ["h", "w", 5, "x"]))
    assert read_labels(path, TableOptions(item="HITId")).rows() == [("h", "w", "x")]


def test_boxes_that_belong_to_one_page_are_items(save):
    columns = [f"Answer.p{page}s{n}.on" for page in range(2) for n in range(15)]
    path = save(
        mturk(columns, [0, "w", *["true"] * 15, *[""] * 15], [1, "w", *[""] * 15, *["false"] * 15])
    )
    found = read_labels(path)
    assert (found.height, found.row(0), found.row(-1)) == (
        30,
        ("p0s0", "w", "yes"),
        ("p1s14", "w", "no"),
    )


def test_cells_as_python_spells_them(save):
    form = [{"sure": {"high": True}, "n": {"entities": [{"startOffset": 0, "endOffset": 4}]}}]
    path = save(mturk(["Input.text", "Answer.taskAnswers"], ["h", "w", "Gout here", str(form)]))
    assert marked(read_corpus(path)) == {("h", "w"): ["Gout"]}
    assert read_labels(path).rows() == [("h", "w", "high")]


def test_each_suggestion_on_a_text_is_an_item(save):
    task = {"text": "Gout and flu", "_input_hash": 1, "_view_id": "choice", "meta": {"id": "a"}}
    lines = [
        task | {"_task_hash": end, "spans": [{"start": start, "end": end}], "accept": [choice]}
        for start, end, choice in ((0, 4, "joint"), (9, 12, "lung"))
    ]
    path = save(as_lines(*lines), "ann.jsonl")
    assert check_file(path).content == "labels"
    assert read_labels(path).rows() == [("4", "ann", "joint"), ("12", "ann", "lung")]


@pytest.mark.parametrize("flat", ["csv", "json"])
def test_label_studios_flat_exports(flat, save):
    def export(*answers):
        rows = [
            {"annotation_id": n, "annotator": n, "id": 1, "mood": answer, "text": "Gout and flu"}
            for n, answer in enumerate(answers, 1)
        ]
        rows.append({"annotation_id": "", "annotator": "", "id": 2, "mood": "", "text": "Unread"})
        rows = [row | {"lead_time": 3} for row in rows]
        cells = (
            [json.dumps(v) if isinstance(v, list | dict) else v for v in r.values()] for r in rows
        )
        return save(json.dumps(rows) if flat == "json" else as_csv(list(rows[0]), *cells))

    spans = [{"start": 0, "end": 4, "text": "Gout", "labels": ["D"]}]
    assert marked(read_corpus(export(spans, ""))) == {("1", "1"): ["Gout"], ("1", "2"): []}
    assert read_labels(export("sad", "glad")).rows() == [("1", "1", "sad"), ("1", "2", "glad")]
    several = read_labels(export({"choices": ["sad", "glad"]}, "sad", ""))
    assert several["label"].to_list() == ["yes", "yes", "no", "yes", "no", "no"]


def test_plain_tables_that_only_resemble_something_else(save):
    dump = save("id,annotation_id,item,annotator,label,seconds\n1,1,p,a,x,3\n2,2,p,b,y,4\n")
    assert read_labels(dump).rows() == [("p", "a", "x"), ("p", "b", "y")]
    rows = "".join(f"p{n},question,{'answer' if n > 110 else 'question'}\n" for n in range(120))
    assert read_labels(save("para,Ann,Bob\n" + rows)).height == 240


def test_a_field_for_each_task_costs_no_more_than_its_answers(save):
    tasks = (["t", annotation("a", choices("x", question=f"q{n}"))] for n in range(3000))
    assert read_labels(save(label_studio(*tasks))).shape == (3000, 3)


def test_conll_with_a_header_and_leading_numbers(save):
    assert read_corpus(save("token a b c\nGout B-D B-D O\nflu O B-D O\n")).workers == [
        f"column {n}" for n in (2, 3, 4)
    ]
    assert marked(read_corpus(save("7 0 Gout B-D\n7 5 hurts O\n"))) == {("1", ""): ["Gout"]}


def test_conll_columns_of_workers(save):
    path = save("Gout B-D B-D ?\nand O O ?\nflu B-D O ?\n\nAcne ? O B-D\n")
    assert marked(read_corpus(path)) == {
        ("1", "column 2"): ["Gout", "flu"],
        ("1", "column 3"): ["Gout"],
        ("2", "column 3"): [],
        ("2", "column 4"): ["Acne"],
    }


def test_conll_with_two_columns_of_tags_numbers_and_stacked_tags(save):
    path = save("1\tlung\tB-D|B-Organ\tO\n2\tcancer\tI-D\tB-D\n")
    assert marked(read_corpus(path)) == {("1", ""): ["cancer"]}
    assert marked(read_corpus(path, options=TableOptions(label="3")))["1", ""] == [
        "lung",
        "lung cancer",
    ]
    assert read_corpus(path, options=TableOptions(layout="wide")).workers == [
        "column 3",
        "column 4",
    ]


@pytest.mark.parametrize("mark", [",", "\t", ", "])
@pytest.mark.parametrize("text", ['The "rescue" dose', 'He said "no"', 'A 5", b', "C:\\new"])
def test_quotation_marks_escaped_with_a_backslash(text, mark, save):
    rows = [["id", "text"], ["1", text], ["2", 'So "it" is']]
    content = "".join(mark.join(json.dumps(cell) for cell in row) + "\n" for row in rows)
    assert read_items(save(content))["text"].to_list() == [text, 'So "it" is']


def test_records_inside_a_wrapper(save):
    rows = [{"item": 1, "worker": "a", "label": "x"}]
    assert read_labels(save(json.dumps({"count": 1, "data": rows}))).rows() == [("1", "a", "x")]
