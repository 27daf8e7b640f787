import json

import pandas as pd
import polars as pl
import pytest

from crowdtally.errors import CrowdtallyWarning, InputError
from crowdtally.formats.corpus import read_corpus, write_corpus
from crowdtally.spans.aggregate import aggregate_spans
from tests.spans.crowds import crowd

FILES = [
    "candidates.csv",
    "disagreements.csv",
    "disputes.csv",
    "documents.jsonl",
    "report.html",
    "spans.csv",
    "summary.json",
    "workers.csv",
]


def test_the_command_writes_a_corpus_that_scores_as_it_said(cli, saved, merged, tmp_path):
    run = cli(
        "aggregate",
        "spans",
        saved / "annotations.csv",
        "--truth",
        saved / "truth.csv",
        "--out",
        tmp_path,
    )
    assert (run.status, run.err) == (0, "")
    assert sorted(path.name for path in tmp_path.iterdir()) == FILES
    assert pl.read_csv(tmp_path / "spans.csv").equals(merged.spans)
    assert merged.spans.columns == [
        "doc",
        "start",
        "end",
        "label",
        "text",
        "probability",
        "votes",
        "readers",
    ]
    f = json.loads(cli("score", tmp_path / "spans.csv", saved / "truth.csv", "--json").out)["f"]
    assert f == json.loads((tmp_path / "summary.json").read_text())["scores"]["f"]
    assert f"{f:.3f}" in run.out
    assert (tmp_path / "report.html").read_text(encoding="utf-8") == merged.report()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--k", 2], "--model vote"),
        (["--model", "vote", "--k", 0], "1 or more"),
        (["--model", "vote", "--beta", 2], "--k"),
        (["--beta", "nan"], "0.1"),
        (["--price", -1], "0 or more"),
    ],
)
def test_settings_that_make_no_sense_are_refused(cli, saved, tmp_path, arguments, message):
    run = cli(
        "aggregate", "spans", saved / "annotations.csv", "--out", tmp_path / "out", *arguments
    )
    assert run.status == 2
    assert message in run.err
    assert not (tmp_path / "out").exists()


def test_saving_beside_the_input_leaves_its_documents_whole(tmp_path):
    marked = crowd(a=["[flu]"] * 2, unread=["gout"])
    write_corpus(type(marked)(marked.documents, marked.readings[:2]), tmp_path / "annotations.csv")
    before = (tmp_path / "documents.jsonl").read_bytes()
    aggregate_spans(tmp_path / "annotations.csv").save(tmp_path)
    assert (tmp_path / "documents.jsonl").read_bytes() == before


@pytest.mark.parametrize("model", ["auto", "vote"])
def test_a_crowd_that_marked_nothing_is_still_a_corpus(tmp_path, model):
    aggregate_spans(crowd(a=["well"] * 2), truth=crowd(a=["[well]"]), model=model).save(tmp_path)
    assert [(r.doc, r.spans) for r in read_corpus(tmp_path / "candidates.csv").readings] == [
        ("a", ())
    ]


def test_pandas_in_gives_pandas_out():
    frame = pd.DataFrame({"doc": 7, "worker": [1, 2], "start": 3, "end": 7, "label": "Disease"})
    result = aggregate_spans(frame, {7: "My gout"})
    assert result.spans[["doc", "text"]].to_dict("records") == [{"doc": "7", "text": "gout"}]
    assert isinstance(result.workers, pd.DataFrame)


def test_spellings_of_a_label_are_one():
    with pytest.warns(CrowdtallyWarning, match="'disease' as 'Disease'"):
        spans = aggregate_spans(crowd(a=["[flu]", "[flu]", "[flu|disease]"])).spans
    assert spans.select("label", "votes").rows() == [("Disease", 3)]


def test_gold_types_become_a_crowds_only_label_and_unread_gold_is_left_out():
    gold = crowd(a=["[flu|SpecificDisease] now"], b=["[gout|Modifier]"])
    with pytest.warns(CrowdtallyWarning) as caught:
        spans = aggregate_spans(crowd(a=["flu [now]"] * 2), gold=gold).spans
    assert spans.select("text", "label", "probability", "votes").rows() == [
        ("flu", "Disease", 1, 0)
    ]
    assert ["all taken as" in str(caught[0].message), "nobody read" in str(caught[1].message)] == [
        True
    ] * 2


@pytest.mark.parametrize(
    ("gold", "message"),
    [
        (crowd(a=["so [flu] BRCA1"]), "does not fit the text"),
        (crowd(b=["[flu]"]), "Nobody read any"),
        (crowd(a=["[flu|Illness] BRCA1"]), "None of these labels"),
        (crowd(a=["[flu] BRCA1"] * 2), "2 workers"),
    ],
)
def test_gold_that_does_not_fit_the_crowd_is_refused(gold, message):
    with pytest.raises(InputError, match=message):
        aggregate_spans(crowd(a=["[flu] [BRCA1|Gene]"] * 2), gold=gold)


def test_the_viewer_shows_marks_in_place_and_text_as_text(browser, tmp_path):
    before = "😷 </script><img src=x onerror=alert(1)> e\u0301 "
    marked = crowd(
        a=[f"{before}[gout] and [flu]", f"{before}[gout] and flu", f"{before}[gout] and flu"],
        b=["[mumps]"] * 3,
    )
    aggregate_spans(marked, model="vote", k=2, truth=crowd(a=[f"{before}gout and [flu]"])).save(
        tmp_path
    )
    page, errors = browser.new_page(), []
    page.on("pageerror", errors.append)
    page.goto((tmp_path / "report.html").as_uri())
    text = page.locator("#viewer .text")
    assert text.text_content().startswith(before + "gout")
    assert text.locator(".kept").all_text_contents() == ["gout"]
    assert text.locator(".trusted").all_text_contents() == ["flu"]
    shades = text.locator(".shade").evaluate_all(
        "all => all.map(e => +e.style.getPropertyValue('--support'))"
    )
    assert shades == pytest.approx([1, 1 / 3])
    text.locator(".trusted").focus()
    assert "1 of 3: “flu” (w0)" in page.locator("#viewer .detail").text_content()
    page.locator("#viewer select").select_option(label="w1")
    assert text.locator(".shade").all_text_contents() == ["gout"]
    page.locator("#viewer input").fill("MUMPS")
    assert page.locator("#viewer h3").text_content() == "b"
    assert not errors
    assert page.locator("img").count() == 0


def test_a_result_shows_a_short_summary():
    result = aggregate_spans(crowd(a=["[flu|<b>] and [gout|<b>]"] * 2))
    assert ["spans", "2"] in [line.split() for line in repr(result).splitlines()]
    assert "&lt;b&gt;" in result._repr_html_()
