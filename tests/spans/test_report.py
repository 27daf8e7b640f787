"""What the span report says, and that its files and its viewer say the same."""

import json

import polars as pl
import pytest

from crowdtally.spans.aggregate import aggregate_spans
from crowdtally.spans.report import viewer
from crowdtally.spans.scoring import score_corpus
from tests.spans.crowds import crowd


@pytest.fixture(scope="module")
def folder(simulated, truth, tmp_path_factory):
    """The results of a merge in which every document has gold."""
    folder = tmp_path_factory.mktemp("gold")
    aggregate_spans(simulated, gold=truth).save(folder)
    return folder


@pytest.fixture
def tab(show, folder):
    return show((folder / "report.html").read_text(encoding="utf-8"))


def test_gold_settles_disputes_but_does_not_hide_them(simulated, folder, tab, printed):
    marks = [(r.doc, *span[:3]) for r in simulated.readings for span in set(r.spans)]
    key = ["doc", "start", "end", "label"]
    votes = pl.DataFrame(marks, key, orient="row").group_by(key).len().filter(pl.col("len") < 5)
    disputes = pl.read_csv(folder / "disputes.csv")
    assert set(disputes.select(*key, "votes").rows()) == set(votes.rows())
    kept = pl.read_csv(folder / "spans.csv").join(disputes, key, how="semi")
    assert set(disputes.filter("kept").select(key).rows()) == set(kept.select(key).rows())

    even = votes.filter(pl.col("len").is_in([2, 3])).height
    assert set(disputes["votes"][:even]) == {2, 3}
    assert f"about evenly on {even:,} spans" in tab.inner_text("#summary")
    cut = f"first 500 of {votes.height:,} rows. All of them are in disputes.csv"
    assert cut in tab.inner_text("#disputed-spans")
    assert printed(tab, "#disputed-spans td:first-child") == disputes["doc"][:500].to_list()


def test_the_held_out_score_is_the_viewers_and_the_saved_one_is_named(truth, folder, tab):
    scores = json.loads((folder / "summary.json").read_text())["scores"]
    assert scores["as_saved"] == score_corpus(folder / "spans.csv", truth).overall.counts.rates
    assert "crowdtally score gives spans.csv an F of 1.000" in tab.inner_text("#summary")
    assert f"held out, the model has an F of {scores['f']:.3f}" in tab.inner_text("#summary")

    data = json.loads(tab.locator("#viewer script").text_content())
    shown, gold = (
        {(doc["id"], *span[:2]) for doc in data["documents"] for span in doc[part]}
        for part in ("spans", "trusted")
    )
    assert 2 * len(shown & gold) / (len(shown) + len(gold)) == pytest.approx(scores["f"])
    assert scores["f"] < 1
    assert tab.inner_text("#viewer .badge") == "gold held out"
    errors = pl.read_csv(folder / "disagreements.csv")
    for side, spans in {"crowd": shown - gold, "true": gold - shown}.items():
        assert (
            set(errors.select("doc", f"{side}_start", f"{side}_end").drop_nulls().rows()) == spans
        )


def test_the_worst_workers_lead_and_are_flagged_in_the_file(simulated, folder, tab):
    workers = pl.read_csv(folder / "workers.csv").sort("worst_rank")
    assert workers.columns[-2:] == ["flag", "worst_rank"]
    assert workers["flag"].to_list() == ["likely guesser"] * 2 + [None] * (
        len(simulated.workers) - 2
    )
    assert workers["f"].is_sorted()
    for section in ("#summary", "#workers"):
        listed = tab.locator(f"{section} td:first-child").all_inner_texts()
        assert listed[:3] == workers["worker"][:3].to_list()


def test_printing_gives_every_document(truth, tab, printed):
    assert len(printed(tab, "#viewer .on-paper .text")) == len(truth.documents)


def test_a_viewer_that_is_cut_says_so_on_screen_and_on_paper(monkeypatch, show, printed):
    monkeypatch.setattr(viewer, "_VIEWER_CHARACTERS", 6)
    monkeypatch.setattr(viewer, "_PRINTED_CHARACTERS", 3)
    marks = crowd(**{doc: ["[flu]"] * 2 for doc in "abc"})
    tab = show(aggregate_spans(marks, model="vote").report())
    rest = "of 3 documents. All of them are in documents.jsonl"
    assert f"first 2 {rest}" in tab.inner_text("#viewer")
    assert len(printed(tab, "#viewer .on-paper .text")) == 1
    tab.emulate_media(media="print")
    assert f"first 1 {rest}" in tab.inner_text("#viewer")


def test_touching_marks_are_drawn_apart(show):
    marks = crowd(a=["[HIV][/AIDS] and [early cancer]", "HIV/AIDS and early [cancer]"])
    tab = show(aggregate_spans(marks, model="vote", k=3).report())
    boxes = [piece.bounding_box() for piece in tab.locator("#viewer .text .shade").all()]
    gaps = [after["x"] - box["x"] - box["width"] for box, after in (boxes[:2], boxes[2:])]
    assert gaps == pytest.approx([4, 0], abs=0.1)


def test_the_disputes_of_a_real_crowd(real_data):
    conll = real_data / "spans" / "conll"
    result = aggregate_spans(conll / "annotations.csv", gold=conll / "truth.csv", model="vote")
    counts = result.summary["counts"]
    assert (counts["disputed"], counts["evenly_split"]) == (16_438, 3878)
