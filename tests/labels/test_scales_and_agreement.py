"""What a merge of labels says beside its answers: agreement, and that classes look like a scale."""

import numpy as np
import polars as pl
import pytest

from crowdtally import aggregate_labels, notices, simulate_crowd
from crowdtally.agreement.summary import agreement_summary
from crowdtally.data import codes
from crowdtally.maths import threads

LIKERT = ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"]


def merge(labels, **options):
    with notices.collecting(quiet=True):
        return aggregate_labels(labels, model="majority", **options)


def crowd(err, names=range(1, 6)):
    random = np.random.default_rng(0)
    truth = random.integers(len(names), size=100).repeat(4)
    given = np.where(random.random(400) < 0.3, err(truth, random), truth)
    labels = [list(names)[step] for step in given.clip(0, len(names) - 1)]
    return pl.DataFrame(
        {"item": np.arange(400) // 4, "worker": np.arange(400) % 4, "label": labels}
    )


def nearby(truth, random):
    return truth + random.choice([-1, 1], len(truth))


def anywhere(truth, random):
    return random.integers(5, size=len(truth))


@pytest.mark.parametrize(
    ("labels", "is_scale"),
    [
        (crowd(nearby), True),
        (crowd(anywhere, LIKERT), True),
        (crowd(anywhere), False),
        (crowd(lambda truth, _: truth ^ 1, range(4)), False),
        (crowd(nearby, range(2)), False),
        (crowd(nearby, "abcde"), False),
    ],
    ids=["numbers", "words", "numbered classes", "confused in pairs", "two", "letters"],
)
def test_only_a_scale_is_pointed_to_ratings(labels, is_scale):
    warnings = merge(labels).summary["warnings"]
    assert any("crowdtally aggregate ratings" in warning for warning in warnings) == is_scale


def test_the_summarys_agreement_is_that_of_the_labels_as_given():
    found = simulate_crowd(60, labels_per_item=4, questions=2, groups={"expert": 3, "novice": 5})
    labels = pl.concat([found.labels[5:], found.labels[5:9]])
    expected = agreement_summary(labels, "nominal", groups=found.groups)
    assert merge(labels, groups=found.groups).summary["agreement"] == expected
    assert len(expected["questions"]) == len(expected["groups"]) == 2


def test_a_table_taken_in_pieces_has_the_same_agreement_and_flags(monkeypatch):
    crowd = simulate_crowd(450, 8, 3, classes=3, questions=2, groups={"a": 4, "b": 4}, mean=0)
    given = pl.concat([crowd.labels.sample(fraction=0.8, seed=0), crowd.labels.gather_every(40)])
    given = given.with_columns(label=pl.col("label") * (pl.col("worker") > 0))
    whole = aggregate_labels(given, groups=crowd.groups, model="majority")
    expected = agreement_summary(given, "nominal", groups=crowd.groups), whole.workers["flag"]
    monkeypatch.setattr(threads, "_BATCH_CELLS", 1)
    monkeypatch.setattr(codes, "_AT_ONCE", 500)
    found = aggregate_labels(given, groups=crowd.groups, model="majority")
    assert found.summary["agreement"] == expected[0]
    assert found.workers["flag"].equals(expected[1])
    assert 0 < expected[1].count() < 16
