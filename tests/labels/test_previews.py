"""What label results show at a prompt and in a notebook."""

import polars as pl
import pytest

from crowdtally import aggregate_labels, score_labels, simulate_crowd

CROWD = simulate_crowd(300, 10, 4, questions=2)


def rows(result):
    return [line.split() for line in repr(result).splitlines()]


def test_a_result_shows_its_model_counts_and_class_shares():
    result = aggregate_labels(CROWD.labels, model="dawid-skene")
    assert "dawid-skene, converged in" in repr(result)
    assert ["labels", "2,400"] in rows(result)
    assert f"'1' {result.model.class_shares_[1][1]:.1%}" in repr(result).splitlines()[-1]


def test_scores_show_each_question_and_still_unpack():
    scores = score_labels(CROWD.truth.slice(10), CROWD.truth)
    assert "without 10 that have no answer" in repr(scores)
    assert [row[:3] for row in rows(scores)[2:]] == [
        ["overall", "590", "1.000"],
        ["q1", "290", "1.000"],
        ["q2", "300", "1.000"],
    ]
    overall, by_question, missing = scores
    assert (overall.items, list(by_question), missing) == (590, ["q1", "q2"], 10)


def test_a_simulated_crowd_shows_its_tables():
    assert ["truth", "600", "item,", "label,", "question"] in rows(CROWD)
    assert "2,400" in CROWD._repr_html_()


@pytest.mark.parametrize("show", [aggregate_labels, lambda table: score_labels(table, table)])
def test_users_text_is_escaped(show):
    table = CROWD.labels.unique(["item", "question"]).with_columns(
        pl.format("<b>{}", name).alias(name) for name in ("label", "question")
    )
    html = show(table)._repr_html_()
    assert "<b>" not in html
    assert "&lt;b&gt;q1" in html
