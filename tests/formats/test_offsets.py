"""Offsets that were counted in another way, and spans that fit no way of counting."""

import json
import random
import re

import pytest

from crowdtally.errors import InputError
from crowdtally.formats.corpus import read_corpus
from crowdtally.formats.options import TableOptions
from tests.formats.exports import (
    annotation,
    as_csv,
    as_lines,
    entities,
    label_studio,
    marked,
    mturk,
    region,
)

pytestmark = pytest.mark.usefixtures("heard")

TEXT = "Ward 😀😀 née\r\nMonday\r\nShe has asthma, some gout and a headache with bronchitis today."
WORDS = ["asthma", "gout", "headache", "bronchitis"]
COUNTS = {
    "characters": len,
    "UTF-16": lambda text: len(text.encode("utf-16-le")) // 2,
    "bytes": lambda text: len(text.encode()),
    "CRLF as one": lambda text: len(text.replace("\r\n", "\n")),
    "bytes and CRLF": lambda text: len(text.replace("\r\n", "\n").encode()),
    "mark": lambda text: len(text) + 1,
    "mark in bytes": lambda text: len(text.encode("utf-8-sig")),
    "UTF-16, CRLF and shift": lambda text: (
        len(text.replace("\r\n", "\n").encode("utf-16")) // 2 + 8
    ),
    "without a title": lambda text: len(text) - 21,
}


def offsets(count, text=TEXT):
    places = [(text.index(word), word) for word in WORDS]
    return [(count(text[:at]), count(text[: at + len(word)]), word) for at, word in places]


def write(format, spans, save, *, quoted, text=TEXT):
    spans = [(a, b, word * quoted) for a, b, word in spans]
    match format:
        case "csv":
            save(as_lines({"doc": "1", "text": text}), "documents.jsonl")
            return save(as_csv(["doc", "start", "end", "text"], *(["1", *span] for span in spans)))
        case "brat":
            save(text, "1.txt")
            return save("".join(f"T{a}\tD {a} {b}\t{word}\n" for a, b, word in spans), "1.ann")
        case "bioc":
            marks = [
                {"text": w, "locations": [{"offset": a, "length": b - a}]} for a, b, w in spans
            ]
            passage = {"offset": 0, "text": text, "annotations": marks}
            return save(json.dumps({"id": "1", "passages": [passage]}))
        case "label-studio":
            return save(label_studio([text, annotation(1, *(region(*span) for span in spans))]))
    return save(
        mturk(
            ["Input.text", "Answer.taskAnswers"], [1, 1, text, entities(a=[s[:2] for s in spans])]
        )
    )


FORMATS = ["csv", "brat", "bioc", "label-studio", "mturk"]


@pytest.mark.parametrize("quoted", [True, False])
@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("count", COUNTS)
def test_each_way_of_counting_in_each_format(count, format, quoted, save, heard):
    path = write(format, offsets(COUNTS[count]), save, quoted=quoted)
    assert [*marked(read_corpus(path)).values()] == [WORDS]
    assert ("Offsets converted" in " ".join(heard)) == (count != "characters")


@pytest.mark.parametrize("first", [0, 1])
def test_inclusive_ends_are_shown_only_by_quotations(first, save, heard):
    spans = [(a + first, b + first - 1, word) for a, b, word in offsets(len)]
    assert [*marked(read_corpus(write("csv", spans, save, quoted=True))).values()] == [WORDS]
    (reading,) = read_corpus(write("csv", spans, save, quoted=False)).readings
    assert [span[:2] for span in reading.spans] == [span[:2] for span in spans]
    assert "with exclusive ends" in heard[-1]


def test_parts_of_words_can_be_meant(save):
    texts = [f"{'Then ' * n}take {n}0mg of it" for n in range(1, 9)]
    lines = (
        {"id": n, "text": text, "label": [[at := text.index("mg"), at + 2, "Unit"]]}
        for n, text in enumerate(texts)
    )
    assert [*marked(read_corpus(save(as_lines(*lines)))).values()] == [["mg"]] * 8


@pytest.mark.parametrize("wrong", [1, 3])
def test_a_file_in_which_only_some_texts_are_shifted(wrong, save, heard):
    counts = [COUNTS["mark"]] * wrong + [len] * (4 - wrong)
    save(as_lines(*({"doc": n, "text": TEXT + "!" * n} for n in range(4))), "documents.jsonl")
    rows = ([n, *span[:2]] for n, count in enumerate(counts) for span in offsets(count))
    found = [*marked(read_corpus(save(as_csv(["doc", "start", "end"], *rows)))).values()]
    assert found[1:] == [WORDS] * 3
    assert found[0] == WORDS if wrong == 3 else "every span cuts a word" in heard[0]


def test_a_byte_order_mark_that_brat_counted_before_a_lone_span(save):
    path = write("brat", [(1, 5, "Gout")], save, quoted=True, text="\ufeffGout and flu.")
    assert [*marked(read_corpus(path)).values()] == [["Gout"]]


def test_one_text_with_an_emoji_among_many(save):
    plain = ["Gout today", annotation(1, region(0, 4))]
    tasks = [[f"Gout {n}", *plain[1:]] for n in range(300)]
    corpus = read_corpus(
        save(label_studio(*tasks, ["😀😀 gout today", annotation(1, region(5, 9))]))
    )
    assert marked(corpus)["301", "1"] == ["gout"]


def test_bioc_passages_each_have_their_own_shift(save):
    def passage(offset, text, start, quote):
        marks = [{"text": quote, "locations": [{"offset": start, "length": len(quote)}]}]
        return {"offset": offset, "text": text, "annotations": marks}

    passages = [
        passage(0, "On gout.", 3, "gout"),
        passage(20, "She has asthma.", 23, "asthma"),
        passage(40, "He has mumps.", 7, "mumps"),
    ]
    corpus = read_corpus(save(json.dumps({"id": "1", "passages": passages})))
    assert [*marked(corpus).values()] == [["gout", "asthma", "mumps"]]


def test_a_lone_misquotation_of_a_whole_word_stays_where_it_is(save, heard):
    path = write("csv", [(0, 4, "mump")], save, quoted=True, text="Gout or mump")
    assert [*marked(read_corpus(path)).values()] == [["Gout"]]
    assert "The offsets are kept" in heard[0]


def test_spans_that_fall_anywhere_are_seldom_moved(save, heard):
    rng, moved = random.Random(0), 0
    for _ in range(100):
        starts = rng.sample(range(len(TEXT) - 12), rng.randint(1, 6))
        spans = sorted((start, start + rng.randint(1, 12), "") for start in starts)
        (reading,) = read_corpus(write("csv", spans, save, quoted=False)).readings
        moved += [span[:2] for span in reading.spans] != [span[:2] for span in spans]
    assert moved <= 2
    assert "Most spans cut words" in " ".join(heard)


def test_offsets_can_be_trusted(save, heard):
    path = write("csv", offsets(COUNTS["mark"]), save, quoted=False)
    assert (
        marked(read_corpus(path, options=TableOptions(trust_offsets=True)))["1", ""][0] == "sthma,"
    )
    assert "Most spans cut words: 4 of 4, such as 'sthma,'" in heard[0]
    path = write("csv", [(n, n + 4, "zzz") for n in range(5)], save, quoted=True)
    with pytest.raises(InputError, match="--trust-offsets"):
        read_corpus(path)
    assert len(read_corpus(path, options=TableOptions(trust_offsets=True)).readings[0].spans) == 5


def test_a_quotation_inside_its_span(save):
    spans = [(a, b, word[1:-1]) for a, b, word in offsets(len)] * 2
    assert [*marked(read_corpus(write("label-studio", spans, save, quoted=True))).values()] == [
        WORDS
    ]


@pytest.mark.parametrize("format", ["csv", "brat", "bioc"])
def test_every_bad_span_is_listed_and_can_be_left_out(format, save, heard):
    path = write(
        format, [*offsets(len), (500, 504, ""), (600, 604, ""), (9, 7, "")], save, quoted=True
    )
    with pytest.raises(InputError, match="--skip-bad-spans") as caught:
        read_corpus(path)
    assert sorted(re.findall(r"span from (\d+)", str(caught.value))) == ["500", "600", "9"]
    corpus = read_corpus(path, options=TableOptions(skip_bad_spans=True))
    assert [*marked(corpus).values()] == [WORDS]
    assert "Bad spans left out: 3." in heard[-1]


def test_faults_of_every_sort_come_at_once(save):
    path = save(
        "doc,start,end,label,probability\na,x,4,D,\na,0,,D,\na,0,9,D,\na,0,4,D,2\na,0,4,D,\n"
    )
    with pytest.raises(InputError) as caught:
        read_corpus(path, documents={"a": "Gout"})
    assert re.findall(r"line (\d)", str(caught.value)) == ["2", "3", "4", "5"]


def test_the_advice_holds_for_gold_and_truth_too(samples, save, tmp_path, cli):
    save((samples / "documents.jsonl").read_bytes(), "documents.jsonl")
    bad = save("doc,start,end,label\na,2,6,Disease\na,90,94,Disease\n")
    merge = "aggregate", "spans", samples / "annotations.csv", "--out", tmp_path / "out"
    for command in ((*merge, "--gold", bad), ("score", tmp_path / "out/spans.csv", bad)):
        assert "--skip-bad-spans" in cli(*command).err
        assert cli(*command, "--skip-bad-spans").status == 0


def test_a_tools_few_bad_spans_are_clipped_or_left_out(save, heard):
    labels = [[0, 7, "D"], [8, 15, "D"], [40, 44, "D"], [None, 3, "D"]]
    corpus = read_corpus(save(as_lines({"id": 1, "text": "Chronic asthma", "label": labels})))
    assert [*marked(corpus).values()] == [["Chronic", "asthma"]]
    assert ("left out: 2" in heard[0], "clipped" in heard[1]) == (True, True)


def test_spans_go_on_the_text_that_they_fit(save, heard):
    columns = ["Input.text", "Input.other", "Answer.taskAnswers"]
    texts = ["Gout is painful and slow.", "She has asthma."]
    path = save(mturk(columns, ["h", "w", *texts, entities(a=[(8, 14)])]))
    assert marked(read_corpus(path)) == {("h", "w"): ["asthma"]}
    assert "Took 'other' as the text, and not 'text'" in heard[0]
    path = save(mturk(columns, ["h", "w", *texts, entities(a=[(0, 4)], b=[(8, 14)])]))
    assert marked(read_corpus(path)) == {("h:text", "w"): ["Gout"], ("h:other", "w"): ["asthma"]}
    assert marked(read_corpus(path, options=TableOptions(text="other"))) == {("h", "w"): ["asthma"]}
    assert "Spans on another text left out: 1" in heard[-1]
