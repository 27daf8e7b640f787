"""The coefficients, against published figures, a peer, and every pair of answers enumerated."""

import json
from itertools import combinations, permutations

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crowdtally.agreement import cohen
from crowdtally.agreement.summary import NO_VARIATION, NOBODY_SHARES, agreement_summary
from crowdtally.agreement.table import Answers

LEVELS = ("nominal", "ordinal", "interval", "ratio")
GAP = np.nan


def long(matrix, **constants):
    """A (workers, items) matrix as a row for each cell."""
    matrix = np.asarray(matrix, dtype=float)
    worker, item = np.indices(matrix.shape).reshape(2, -1)
    return pl.DataFrame({"item": item, "worker": worker, "label": matrix.ravel(), **constants})


def crowd(seed, workers=5, items=30, top=6, gaps=0.35):
    random = np.random.default_rng(seed)
    noisy = random.integers(top, size=items) + random.integers(-1, 2, (workers, items))
    return np.where(random.random(noisy.shape) < gaps, GAP, noisy.clip(0))


def enumerated(rows, level):
    """The observed and expected disagreement, from Krippendorff's definition."""
    rows = rows.drop_nans().filter(pl.col("worker").n_unique().over("item") > 1)
    rows = rows.with_columns(
        vote=1 / pl.len().over("item", "worker"), readers=pl.col("worker").n_unique().over("item")
    )
    votes = dict(rows.group_by("label").agg(pl.sum("vote")).rows())

    def distance(a, b):
        if a == b or level == "nominal":
            return float(a != b)
        between = sum(n for value, n in votes.items() if min(a, b) <= value <= max(a, b))
        ranks = between - (votes[a] + votes[b]) / 2
        return {"ordinal": ranks, "interval": a - b, "ratio": (a - b) / (a + b)}[level] ** 2

    observed = sum(
        a["vote"] * b["vote"] * distance(a["label"], b["label"]) / (a["readers"] - 1)
        for unit in rows.partition_by("item")
        for a, b in permutations(unit.to_dicts(), 2)
        if a["worker"] != b["worker"]
    )
    expected = sum(votes[a] * votes[b] * distance(a, b) for a, b in permutations(votes, 2))
    return observed, expected / (sum(votes.values()) - 1)


@pytest.mark.parametrize(
    ("level", "published"), list(zip(LEVELS, (0.743, 0.815, 0.849, 0.797), strict=True))
)
def test_alpha_is_krippendorffs_own_figure(level, published):
    """The example of four observers in Computing Krippendorff's Alpha-Reliability (2011)."""
    matrix = [
        [1, 2, 3, 3, 2, 1, 4, 1, 2, GAP, GAP, GAP],
        [1, 2, 3, 3, 2, 2, 4, 1, 2, 5, GAP, 3],
        [GAP, 3, 3, 3, 2, 3, 4, 2, 2, 5, 1, GAP],
        [1, 2, 3, 3, 2, 4, 4, 1, 2, 5, 1, GAP],
    ]
    found = agreement_summary(long(matrix), level)
    assert found["alpha"] == pytest.approx(published, abs=5e-4)
    assert (found["items"], found["labels"], found["lone_labels"]) == (11, 40, 1)


@pytest.mark.parametrize("level", LEVELS)
def test_alpha_is_the_krippendorff_packages(level):
    peer = pytest.importorskip("krippendorff")
    sliders = np.exp(2 * crowd(0, items=12) + np.random.default_rng(0).random((5, 12)))
    for matrix in (crowd(1), crowd(2, 2, 300, top=2), crowd(3, 40, 6, gaps=0.8), sliders):
        expected = peer.alpha(matrix, level_of_measurement=level)
        assert agreement_summary(long(matrix), level)["alpha"] == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("level", LEVELS)
def test_repeated_answers_share_a_vote_and_are_never_paired(level):
    rows = pl.concat([long(crowd(4, gaps=0.6)), long(crowd(5, 2, gaps=0.5)), long(crowd(5, 1))])
    observed, expected = enumerated(rows, level)
    found = agreement_summary(rows, level)
    assert found["alpha"] == pytest.approx(1 - observed / expected, abs=1e-9)
    assert found["repeated_labels"] == rows.drop_nans().height - rows.drop_nans().n_unique(
        ["item", "worker"]
    )


@given(st.lists(st.tuples(*[st.integers(0, 3)] * 3), max_size=16), st.sampled_from(LEVELS))
def test_alpha_equals_a_count_of_every_pair(answers, level):
    rows = pl.DataFrame(answers, dict.fromkeys(("item", "worker", "label"), pl.Int64), orient="row")
    observed, expected = enumerated(rows, level)
    alpha = agreement_summary(rows, level)["alpha"]
    assert alpha == (pytest.approx(1 - observed / expected, abs=1e-9) if expected else None)


def test_fleiss_kappa_is_the_well_known_examples():
    """Fourteen raters sort ten subjects into five classes, with a kappa of 0.210."""
    counts = [
        [0, 0, 0, 0, 14], [0, 2, 6, 4, 2], [0, 0, 3, 5, 6], [0, 3, 9, 2, 0], [2, 2, 8, 1, 1],
        [7, 7, 0, 0, 0], [3, 2, 6, 3, 0], [2, 5, 3, 2, 2], [6, 5, 2, 1, 0], [0, 2, 2, 3, 7],
    ]  # fmt: skip
    found = agreement_summary(
        long(np.transpose([np.repeat(range(5), c) for c in counts])), "nominal"
    )
    assert found["fleiss_kappa"] == pytest.approx(0.210, abs=5e-4)
    assert found["exact_agreement"] == pytest.approx(0.378, abs=5e-4)


def test_in_fleiss_kappa_each_item_counts_the_same():
    found = agreement_summary(long([[0, 1], [0, 1], [GAP, 1], [GAP, 0]]), "nominal")
    observed, chance = (1 + 1 / 2) / 2, (5 / 8) ** 2 + (3 / 8) ** 2
    assert found["fleiss_kappa"] == pytest.approx((observed - chance) / (1 - chance))


@pytest.mark.parametrize("level", LEVELS)
def test_questions_that_differ_do_not_pass_for_agreement(level):
    random = np.random.default_rng(0)
    rare, common = (random.random((4, 400)) < share for share in (0.1, 0.9))
    parts = [
        long(rare, question="a"),
        long(common, question="b"),
        long(50 + rare[::-1], question="c"),
    ]
    found = agreement_summary(pl.concat(parts), level)
    alone = [agreement_summary(part, level)["alpha"] for part in parts]
    assert [row["alpha"] for row in found["questions"]] == pytest.approx(alone)
    assert min(alone) <= found["alpha"] <= max(alone) < 0.05
    assert found["items"] == 400


def test_the_overall_figure_pools_disagreement_and_ignores_a_questions_units():
    parts = [long(crowd(1), question="a"), long(crowd(2, top=2, items=9), question="b")]
    observed, expected = np.sum([enumerated(part, "nominal") for part in parts], axis=0)
    rows = pl.concat(parts)
    assert agreement_summary(rows, "nominal")["alpha"] == pytest.approx(1 - observed / expected)
    label = pl.col("label")
    rescaled = rows.with_columns(pl.when(question="a").then(label * 1e300).otherwise(label + 1e9))
    assert agreement_summary(rescaled, "interval")["alpha"] == pytest.approx(
        agreement_summary(rows, "interval")["alpha"]
    )


def test_a_group_is_measured_on_its_own_answers():
    rows = pl.concat([long(crowd(seed, 7), question=str(seed)) for seed in (1, 2)])
    groups = pl.DataFrame({"worker": list("01234569"), "group": [*"aabbbc", None, "absent"]})
    found = {
        row["group"]: row for row in agreement_summary(rows, "ordinal", groups=groups)["groups"]
    }
    assert list(found) == ["a", "b", "c"]
    alone = agreement_summary(rows.filter(pl.col("worker").is_between(2, 4)), "ordinal")
    assert found["b"] == pytest.approx({"group": "b"} | {k: alone[k] for k in [*found["b"]][1:]})
    assert found["c"]["undefined"] == NOBODY_SHARES


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize(
    ("matrix", "reason"),
    [
        ([[GAP]], NOBODY_SHARES),
        ([[1, GAP], [GAP, 2]], NOBODY_SHARES),
        ([[0.1, 0.1, 7]] + [[0.1, 0.1, GAP]] * 6, NO_VARIATION),
        ([[0, 0], [0, 0]], NO_VARIATION),
    ],
)
def test_what_is_undefined_says_why(level, matrix, reason):
    found = json.loads(json.dumps(agreement_summary(long(matrix), level), allow_nan=False))
    assert [found[name] for name in ("alpha", "low", "high", "fleiss_kappa")] == [None] * 4
    assert found["undefined"] == reason


def test_spellings_of_a_class_are_one():
    labels = ["Yes", "YES ", "1", "1.0", "no", "No"]
    rows = pl.DataFrame({"item": list("aabbcc"), "worker": list("xyxyxy"), "label": labels})
    assert agreement_summary(rows, "nominal")["alpha"] == 1


@pytest.mark.parametrize("level", LEVELS)
def test_the_order_of_rows_changes_nothing(level):
    parts = [long(crowd(seed, items=300), question=name) for seed, name in enumerate("aab")]
    rows = pl.concat(parts).with_columns(pl.col("item", "worker").cast(pl.String))
    groups = pl.DataFrame({"worker": list("01234"), "group": list("aabbb")})
    found = agreement_summary(rows, level, groups=groups)
    shuffled = rows.sample(fraction=1, shuffle=True, seed=1)
    assert agreement_summary(shuffled, level, groups=groups.reverse()) == found
    assert agreement_summary(rows, level, seed=1)["low"] != found["low"]


@pytest.mark.parametrize("items", [120, 1500])
def test_the_interval_is_near_that_of_measuring_each_resample_afresh(items):
    matrix = crowd(7, 3, items, gaps=0)
    resamples = (
        matrix[:, np.random.default_rng(n).integers(items, size=items)] for n in range(1000)
    )
    alphas = [1 - each.var(axis=0, ddof=1).mean() / each.var(ddof=1) for each in resamples]
    low, high = np.quantile(alphas, [0.025, 0.975])
    found = agreement_summary(long(matrix), "interval")
    assert [found["low"], found["high"]] == pytest.approx([low, high], abs=(high - low) / 4)


def test_an_items_questions_are_resampled_together():
    once = agreement_summary(long(crowd(1)), "nominal")
    thrice = agreement_summary(pl.concat(long(crowd(1), question=q) for q in "abc"), "nominal")
    assert [thrice["low"], thrice["high"]] == pytest.approx([once["low"], once["high"]])


def test_a_few_unanimous_items_prove_little():
    few, many = (agreement_summary(long([np.arange(n) % 2] * 2), "nominal") for n in (8, 800))
    assert few["alpha"] == few["high"] == 1
    assert few["low"] < 0.8 < 0.99 < many["low"] < 1
    assert agreement_summary(long([[0], [1]]), "nominal")["low"] is None


def test_cohens_kappas_are_those_of_each_pair_alone(monkeypatch):
    monkeypatch.setattr(cohen, "_AT_ONCE", 100)
    matrix, expected = crowd(3, 7, gaps=0.4), {}
    for first, second in combinations(range(7), 2):
        a, b = matrix[[first, second]][:, ~np.isnan(matrix[first] + matrix[second])]
        if len(a) >= 10:
            kappa = 1 - (a != b).mean() / (a[:, None] != b).mean()
            weighted = 1 - ((a - b) ** 2).mean() / ((a[:, None] - b) ** 2).mean()
            expected[str(first), str(second)] = [len(a), (a == b).mean(), kappa, weighted]
    found = cohen.cohen_kappas(Answers.of(long(matrix), "interval"), "interval").table
    assert 5 < found.height == len(expected) < 21
    for first, second, *figures in found.rows():
        assert figures == pytest.approx(expected[first, second], abs=1e-8)


def test_cohens_kappa_reckons_chance_by_question_and_drops_conflicting_repeats():
    rows = [
        long([[0] * 9 + [1]] * 2, question="a"),
        long([[1] * 8 + [0, 1], [1] * 9 + [0]], question="b"),
        long([[0], [1]], question="a"),
    ]
    found = cohen.cohen_kappas(Answers.of(pl.concat(rows), "nominal"), "nominal").table
    assert found["shared"].item() == 19
    assert found["kappa"].item() == pytest.approx(1 - 2 / (16 / 9 + 1.8))


def test_past_the_limit_only_the_busiest_are_compared(monkeypatch):
    monkeypatch.setattr(cohen, "MOST_COMPARISONS", 100)
    matrix = crowd(1, 6, gaps=0)
    matrix[:3, 20:] = GAP
    found = cohen.cohen_kappas(Answers.of(long(matrix), "nominal"), "nominal")
    assert found.table.select("first", "second").rows() == [("3", "4"), ("3", "5"), ("4", "5")]
    assert found.left_out == 3


def test_a_crowd_on_one_item_and_many_values_cost_no_square():
    readers = np.arange(50_000)
    rows = pl.DataFrame({"item": readers % 2, "worker": readers, "label": readers / 7})
    assert cohen.cohen_kappas(Answers.of(rows, "ratio"), "ratio").record()["count"] == 0
    assert agreement_summary(rows, "ratio")["alpha"] == pytest.approx(0, abs=1e-4)
