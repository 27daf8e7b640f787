"""`draw_audit`, on simulated results."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import crowdtally
from crowdtally import Corpus, InputError, aggregate_labels, draw_audit, simulate_crowd
from crowdtally.spans.scoring import count_spans
from tests.audit.results import answered, by_measure, world

ITEMS, TRUTH = world("sound")


def true_figures(items, truth):
    said, real = ((each["label"] == "1").to_numpy() for each in (items, truth))
    return {
        "share:0": 1 - real.mean(),
        "share:1": real.mean(),
        "accuracy": (said == real).mean(),
        "recall": said[real].mean(),
        "precision": real[said].mean(),
        "missed": (real & ~said).sum(),
    }


@pytest.mark.parametrize("kind", ["sound", "blind", "inverted", "useless"])
def test_intervals_hold_however_wrong_the_model_is(kind):
    items, truth = world(kind)
    true, runs = true_figures(items, truth), []
    for seed in range(80):
        drawn = draw_audit(items, 100, seed=seed)
        runs.append(drawn.estimate(answered(truth, drawn.sample)))
    runs = pl.concat(runs).with_columns(
        true=pl.col("measure").replace_strict(true, return_dtype=float)
    )
    figures = runs.group_by("measure").agg(
        held=pl.col("true").is_between("low", "high").mean(),
        bias=(
            (pl.col("estimate") - pl.col("true")).mean() / (pl.col("high") - pl.col("low")).mean()
        ),
    )
    assert figures["held"].min() >= 0.9  # Two standard errors of 80 runs under 0.95.
    assert figures["held"].mean() >= 0.93
    assert figures["bias"].abs().max() < 0.1


def test_a_sound_model_narrows_the_interval():
    drawn = draw_audit(ITEMS, 150)
    share = by_measure(drawn.estimate(answered(TRUTH, drawn.sample)))["share:1"]
    plain = 2 * 1.96 * (TRUTH["label"] == "1").std() * np.sqrt(0.9 / 150)
    assert share["high"] - share["low"] < 0.8 * plain


def test_checking_everything_gives_the_truth(warned):
    drawn = draw_audit(ITEMS, 5000)
    assert "all were drawn" in warned[0]
    for name, value in true_figures(ITEMS, TRUTH).items():
        found = by_measure(drawn.estimate(TRUTH))[name]
        assert [found[key] for key in ("estimate", "low", "high")] == pytest.approx([value] * 3)


def test_the_promised_checks_halve_the_interval():
    def width(drawn):
        found = by_measure(drawn.estimate(answered(TRUTH, drawn.sample)))["accuracy"]
        return found["high"] - found["low"]

    ratios = []
    for seed in range(5):
        small = draw_audit(ITEMS, 100, seed=seed)
        more = by_measure(small.checks_to_halve(TRUTH))["accuracy"]["more_checks"]
        ratios.append(width(draw_audit(ITEMS, 100 + more, seed=seed)) / width(small))
    assert np.mean(ratios) == pytest.approx(0.5, abs=0.08)


def test_the_sample_hides_the_answer_and_ignores_the_order_of_rows():
    drawn = draw_audit(ITEMS, 150)
    assert drawn.sample.columns == ["item"]
    assert drawn.sample["item"].n_unique() == 150
    assert_frame_equal(drawn.sample, draw_audit(ITEMS.reverse(), 150).sample)
    assert not drawn.sample.equals(draw_audit(ITEMS, 150, seed=1).sample)
    seen = drawn.sample.join(ITEMS, on="item", maintain_order="left").with_row_index()
    assert abs(seen.select(pl.corr("index", "probability", method="spearman")).item()) < 0.25


def test_missing_answers_widen_and_others_are_left_out(warned):
    drawn = draw_audit(ITEMS, 150)
    whole = drawn.estimate(answered(TRUTH, drawn.sample))
    assert not warned
    assert_frame_equal(drawn.estimate(TRUTH.reverse()), whole)
    assert "not in the sample were left out: 1,350" in warned[0]
    for count in 50, 2:
        part = drawn.estimate(answered(TRUTH, drawn.sample.head(count)))
        assert f"no answer: {150 - count} of 150" in warned[-1]
        assert (part["high"] - part["low"] > whole["high"] - whole["low"]).all()
    with pytest.raises(InputError, match="No item of the sample has an answer"):
        drawn.estimate(TRUTH.join(drawn.sample, on="item", how="anti"))


def test_many_classes_and_several_questions():
    crowd = simulate_crowd(600, 20, 3, classes=4, questions=2, class_shares=(0.6, 0.3, 0.08, 0.02))
    result, held = aggregate_labels(crowd.labels), []
    both = result.items.join(crowd.truth, on=["item", "question"])
    for seed in range(15):
        drawn = draw_audit(result, 200, seed=seed)
        assert drawn.sample["question"].value_counts()["count"].to_list() == [100, 100]
        found = drawn.estimate(answered(crowd.truth, drawn.sample))
        for question, name, _, low, high in found.rows():
            rows = both.filter(question=question)
            wanted = rows["label"] if name == "accuracy" else int(name.removeprefix("share:"))
            held.append(low <= (rows["label_right"] == wanted).mean() <= high)
    assert len(held) == 15 * 2 * 5
    assert np.mean(held) > 0.93
    assert "recall" in by_measure(draw_audit(result, 200, positive=2).estimate(crowd.truth))


def test_pandas_and_whole_number_ids_come_back_as_they_were():
    crowd = simulate_crowd(300, 10, 3)
    labels, truth = (pd.DataFrame(f.to_dict(as_series=False)) for f in (crowd.labels, crowd.truth))
    drawn = draw_audit(aggregate_labels(labels).items, size=60, positive=1)
    found = drawn.estimate(truth.merge(drawn.sample, on="item"))
    assert list(found.columns) == ["measure", "estimate", "low", "high"]
    assert found.set_index("measure").loc["share:1", "low"] > 0.3


def test_answers_that_went_back_as_gold_are_counted_but_not_drawn_again():
    crowd = simulate_crowd(500, 10, 3, class_shares=(0.8, 0.2))
    first = draw_audit(aggregate_labels(crowd.labels), 100)
    gold = answered(crowd.truth, first.sample)
    again = aggregate_labels(crowd.labels, gold=gold)
    second = draw_audit(again, 400)
    assert second.sample.join(gold, on="item").is_empty()
    share = by_measure(second.estimate(answered(crowd.truth, second.sample)))["share:1"]
    assert share["low"] == share["high"] == pytest.approx(crowd.truth["label"].mean())


@pytest.mark.parametrize(
    ("results", "options", "message"),
    [
        (ITEMS, {"size": 0}, "The size is 0"),
        (ITEMS, {"size": 9, "positive": "cat"}, "no class 'cat'"),
        (ITEMS, {"size": 9, "seed": -1}, "seed"),
        (pl.concat([ITEMS, ITEMS]), {"size": 9}, "not merged"),
        (ITEMS.with_columns(probability=7), {"size": 9}, "not a number from 0 to 1"),
        (ITEMS.with_columns(gold=True), {"size": 9}, "gold already"),
    ],
)
def test_what_cannot_be_drawn(results, options, message):
    with pytest.raises(InputError, match=message):
        draw_audit(results, **options)


def test_intervals_for_spans_hold():
    truth = crowdtally.sample_corpus(150)
    result = crowdtally.aggregate_spans(crowdtally.simulate_spans(truth, readers=2), model="vote")
    found, true = ({r.doc: r.spans for r in each.readings} for each in (result.corpus, truth))
    counts, held = count_spans(found, true), []
    for seed in range(40):
        drawn = draw_audit(result, 30, seed=seed)
        checked = Corpus.annotated(truth.documents, {doc: true[doc] for doc in drawn.sample["doc"]})
        for name, _, low, high in drawn.estimate(checked).rows():
            held.append(low <= getattr(counts, name) <= high < low + 0.3)
    assert len(held) == 120
    assert np.mean(held) > 0.92
    everything = draw_audit(result, 150).estimate(truth)
    assert everything["low"].to_list() == pytest.approx([counts.precision, counts.recall, counts.f])


def test_an_audit_shows_itself_as_a_short_table():
    drawn = draw_audit(ITEMS.with_columns(item="<b>" + pl.col("item")), 150)
    assert repr(drawn).splitlines()[:3] == [
        "Audit of labels",
        "  items to check       150",
        "  drawn from           1,500",
    ]
    assert f"&lt;b&gt;{drawn.sample['item'][0][3:]}" in drawn._repr_html_()
    result = crowdtally.aggregate_spans(
        crowdtally.simulate_spans(crowdtally.sample_corpus(9), readers=2), model="vote"
    )
    assert "documents to check   4" in repr(draw_audit(result, 4))
    with pytest.raises(InputError, match="Give the whole result"):
        draw_audit(result.spans, 4)
