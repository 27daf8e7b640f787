"""`screen_next`, on simulated results."""

import numpy as np
import polars as pl
import pytest

from crowdtally import InputError, aggregate_labels, screen_next, simulate_crowd
from tests.audit.results import answered, merged, world

ITEMS, TRUTH = world("sound", 800)


def screened(items, truth, answers=None, **options):
    answers = truth.clear() if answers is None else answers
    while not (step := screen_next(items, answers, **options)).done:
        more = answered(truth, step.batch)
        assert 0 < len(more) <= options.get("batch", 50)
        assert more.join(answers, on="item").is_empty()
        answers = pl.concat([answers, more])
    assert step.batch.is_empty()
    return step


@pytest.mark.parametrize(("kind", "most"), [("sound", 0.75), ("blind", 0.99), ("inverted", 1)])
def test_the_recall_is_reached_whatever_the_model(kind, most):
    items, truth = world(kind, 800)
    steps = [screened(items, truth, seed=seed, batch=200) for seed in range(8)]
    assert min(step.found for step in steps) >= 0.95 * (truth["label"] == "1").sum()
    assert np.mean([step.read for step in steps]) <= most * 800


def test_a_lower_target_reads_less():
    reads = [screened(ITEMS, TRUTH, recall=recall).read for recall in (0.8, 0.95, 1)]
    assert reads[0] < reads[1] < reads[2]


def test_it_resumes_from_the_answers_alone_at_any_batch_size():
    step = screened(ITEMS, TRUTH, batch=300)
    answers = step.history.select("item", "label")
    assert screen_next(ITEMS.reverse(), answers.reverse(), batch=1).done
    again = screened(ITEMS, TRUTH, answers.sample(100, seed=0), batch=17)
    planned = [each.history.filter(pl.col("stage") != "other") for each in (step, again)]
    assert planned[0].equals(planned[1])


def test_a_skipped_item_is_asked_again():
    answers = screened(ITEMS, TRUTH).history.filter(pl.col("stage") != "other")
    skipped = answers.filter(stage="random", label="0").head(1)
    step = screen_next(ITEMS, answers.join(skipped, on="item", how="anti").select("item", "label"))
    assert (step.done, step.left, step.batch["item"][0]) == (False, 1, skipped["item"][0])
    assert "not certified" in step.methods


def test_reading_only_the_likeliest_certifies_nothing():
    top = ITEMS.top_k(600, by="p_1").select("item")
    assert not screen_next(ITEMS, answered(TRUTH, top)).done


def test_the_paragraph_counts_what_was_done():
    step = screened(ITEMS, TRUTH)
    ranked, random = (step.history.filter(stage=stage) for stage in ("ranked", "random"))
    assert f"the first {len(ranked)} ({ranked['positive'].sum()} positive)" in step.methods
    assert f"of the remaining {800 - len(ranked)}, drawn at random" in step.methods
    assert f"We read {len(random)} (" in step.methods
    assert f"{800 - step.read} were not read" in step.methods
    assert "Trusted" not in step.methods


@pytest.mark.parametrize("positives", [0, 5, 30])
def test_a_few_items_are_simply_all_read(positives):
    step = screened(*merged(np.linspace(0, 1, 30), np.arange(30) < positives))
    assert (step.read, step.found) == (30, positives)
    assert "test" not in step.methods


def test_gold_counts_as_read_and_a_question_must_be_named():
    crowd = simulate_crowd(300, 10, 3, questions=2, class_shares=(0.8, 0.2))
    gold = crowd.truth.filter(pl.col("item") < 40)
    result = aggregate_labels(crowd.labels, gold=gold)
    with pytest.raises(InputError, match="--question"):
        screen_next(result)
    step = screen_next(result, question="q2")
    assert (step.read, step.found) == (40, gold.filter(question="q2")["label"].sum())
    assert step.batch["item"].min() >= 40


@pytest.mark.parametrize(
    ("answers", "options", "message"),
    [
        ({"item": ["7"], "label": ["1"]}, {}, "line 1: Item '7' is not in the results"),
        ({"item": ["0007"], "label": ["maybe"]}, {}, "'maybe' is not one of"),
        ({"item": ["0007"] * 2, "label": ["1", "0"]}, {}, "line 2: Item '0007' has the answer"),
        ({}, {"recall": 95}, "such as 0.95"),
        ({}, {"batch": 0}, "batch size"),
    ],
)
def test_what_cannot_be_screened(answers, options, message):
    with pytest.raises(InputError, match=message):
        screen_next(ITEMS, pl.DataFrame(answers), **options)


def test_a_step_shows_itself_as_a_short_table():
    first, last = screen_next(ITEMS, batch=30), screened(ITEMS, TRUTH, batch=300)
    assert repr(first).startswith("Screening for '1': a recall of 95% is not certified yet\n")
    assert repr(first).split()[-4:] == ["in", "this", "batch", "30"]
    assert "95% is certified" in last._repr_html_()
    assert f">{last.found}</td>" in last._repr_html_()
    assert "batch" not in repr(last)
