"""The models against the truth behind simulated crowds, and against published figures."""

from itertools import product

import numpy as np
import polars as pl
import pytest
from scipy.special import betaln

from crowdtally import (
    AutoLabels,
    CorrelatedWorkers,
    DawidSkene,
    HybridConfusion,
    MajorityVote,
    TwoCoin,
    aggregate_labels,
    simulate_crowd,
)
from crowdtally.errors import InputError
from tests.labels.tables import accuracy, assert_sound, beside_truth, brier, labels, rate_error


def test_the_populations_mean_and_covariance_are_recovered():
    covariance = np.array([[0.8, -0.4], [-0.4, 0.6]])
    crowd = simulate_crowd(12_000, 600, 7, mean=(2.0, 1.0), covariance=covariance)
    full = CorrelatedWorkers().fit(crowd.labels).population_
    assert np.allclose(full.mean, [[2.0, 1.0]], atol=0.12)
    assert np.allclose(full.covariance, covariance, atol=0.12)
    diagonal = CorrelatedWorkers(covariance="diagonal").fit(crowd.labels).population_
    assert diagonal.covariance[0, 0, 1] == 0


@pytest.mark.parametrize("model", [AutoLabels, CorrelatedWorkers])
@pytest.mark.parametrize("items", [1500, 6000])
def test_intervals_cover_about_nine_workers_in_ten(model, items):
    crowd = simulate_crowd(items, 300, 5, class_shares=(0.75, 0.25))
    both = model().fit(crowd.labels).workers_.join(crowd.workers, on="worker", suffix="_true")
    for rate in ("sensitivity", "specificity", "accuracy"):
        covered = both[f"{rate}_true"].is_between(both[f"{rate}_low"], both[f"{rate}_high"])
        assert 0.84 < covered.mean() < 0.97


def test_dawid_skene_is_neither_sure_nor_ignorant_of_a_worker_with_no_mistakes():
    crowd = simulate_crowd(32, 5, 5)
    flawless = crowd.truth.with_columns(worker=pl.lit(9, pl.Int32)).select(crowd.labels.columns)
    model = DawidSkene().fit(pl.concat([crowd.labels, flawless]), crowd.truth)
    worker = model.workers_.filter(worker=9).row(0, named=True)
    assert worker["accuracy_low"] == pytest.approx(0.05 ** (1 / 32), abs=0.01)
    assert 0.999 < worker["accuracy"] <= worker["accuracy_high"]


def test_groups_have_their_own_means_and_tiny_ones_borrow_their_spread():
    means = {"expert": 3.0, "novice": 0.8}
    crowd = simulate_crowd(400, groups={"expert": 3, "novice": 80}, mean=means, labels_per_item=9)
    grouped = CorrelatedWorkers().fit(crowd.labels, groups=crowd.groups)
    expert, novice = grouped.population_.mean
    assert (expert > novice + 1).all()
    assert np.allclose(*grouped.population_.covariance, atol=0.25)


def test_a_related_question_predicts_rates_on_a_skipped_one():
    covariance = np.kron([[1, 0.9], [0.9, 1]], np.eye(2))
    crowd = simulate_crowd(4000, 150, 5, questions=2, covariance=covariance)
    seen = crowd.labels.filter((pl.col("question") == "q1") | (pl.col("worker") >= 40))
    skipped = crowd.workers.filter(pl.col("worker") < 40, question="q2")
    joint, separate = (
        CorrelatedWorkers(questions=how).fit(seen).workers_ for how in ("joint", "separate")
    )
    assert joint.filter(pl.col("worker") < 40, question="q2")["n_labels"].sum() == 0
    error = rate_error(joint, skipped, "sensitivity")
    assert error < 0.7 * rate_error(separate, skipped, "sensitivity")


def test_separate_questions_are_fitted_as_if_alone():
    crowd = simulate_crowd(300, 20, 5, questions=2)
    both = CorrelatedWorkers(questions="separate", tolerance=1e-7).fit(crowd.labels)
    alone = CorrelatedWorkers(tolerance=1e-7).fit(crowd.labels.filter(question="q2"))
    assert np.allclose(both.probabilities_[1], alone.probabilities_[0], atol=1e-4)


def test_pooled_questions_share_rates_and_must_share_classes():
    crowd = simulate_crowd(300, 20, 5, questions=2)
    rates = CorrelatedWorkers(questions="pooled").fit(crowd.labels).workers_["sensitivity"]
    assert np.allclose(rates[:20], rates[20:])
    mixed = pl.concat([crowd.labels, labels((0, 0, 2, "q2"))], how="vertical_relaxed")
    assert_sound(CorrelatedWorkers().fit(mixed))
    with pytest.raises(InputError, match="same classes"):
        CorrelatedWorkers(questions="pooled").fit(mixed)


def test_a_hundred_classes():
    crowd = simulate_crowd(1000, 8, 3, classes=100, mean=0.5)
    model, vote = AutoLabels().fit(crowd.labels), MajorityVote().fit(crowd.labels)
    assert model.convergence_.converged
    assert accuracy(model.items_, crowd.truth) > accuracy(vote.items_, crowd.truth) + 0.02


@pytest.mark.parametrize("difficulty", [0, 1.5])
def test_difficulty_is_found_only_where_it_exists(difficulty):
    crowd = simulate_crowd(3000, 40, 9, mean=2.0, difficulty=difficulty)
    auto, independent = AutoLabels().fit(crowd.labels), CorrelatedWorkers().fit(crowd.labels)
    assert abs(auto.difficulty_scales_[0] - difficulty) < 0.45
    loss = brier(auto.items_, crowd.truth) - brier(independent.items_, crowd.truth)
    assert loss < (0 if difficulty else 0.003)
    items = auto.items_.join(crowd.labels.group_by("item").agg(split=pl.var("label")), on="item")
    assert items.select(pl.corr("difficulty", "split")).item() > 0.7


@pytest.mark.parametrize("labels_per_item", [3, 5])
@pytest.mark.parametrize(("model", "most"), [(CorrelatedWorkers, 0.015), (AutoLabels, 0.03)])
def test_probabilities_mean_what_they_say(model, most, labels_per_item):
    crowd = simulate_crowd(8000, 60, labels_per_item, mean=1.2, class_shares=(0.7, 0.3))
    both = beside_truth(model().fit(crowd.labels).items_, crowd.truth)
    tenths = both.group_by(band=(pl.col("p_1") * 10).floor()).agg(pl.sum("p_1", "truth"))
    assert (tenths["p_1"] - tenths["truth"]).abs().sum() / len(both) < most
    bands = both.group_by(band=(pl.col("p_1") * 5).floor()).agg(pl.mean("p_1", "truth"), pl.len())
    gaps = (bands["p_1"] - bands["truth"]).abs()
    assert gaps.max() < 0.06
    assert np.average(gaps, weights=bands["len"]) < 0.015


@pytest.mark.parametrize(("items", "readers", "difficulty"), [(1000, 3, 0), (3000, 5, 1.0)])
def test_a_rare_class_is_not_inflated(items, readers, difficulty):
    shape = {"class_shares": (0.95, 0.05), "mean": (2.0, 1.5), "difficulty": difficulty}
    crowds = [simulate_crowd(items, 30, readers, **shape, seed=seed) for seed in range(12)]
    fits = [
        [model().fit(crowd.labels).items_ for model in (AutoLabels, CorrelatedWorkers)]
        for crowd in crowds
    ]
    assert 0.035 < np.mean([auto["p_1"].mean() for auto, _ in fits]) < 0.075
    scores = [[brier(fit, c.truth) for fit in pair] for pair, c in zip(fits, crowds, strict=True)]
    auto, correlated = np.mean(scores, axis=0)
    assert auto < 1.05 * correlated


def test_majority_vote_smooths_rates_by_its_prior():
    rows = labels(*((i, w, int(w < 2 or i == 0)) for i in range(3) for w in range(3)))
    model = MajorityVote(prior=(4, 1)).fit(rows)
    assert model.workers_["sensitivity"].to_list() == pytest.approx([7 / 8, 7 / 8, 5 / 8])
    assert model.workers_["specificity"].to_list() == pytest.approx([4 / 5] * 3)


def test_gibbs_sampling_matches_the_exact_posterior_of_a_tiny_table():
    said = np.array([[1, 1, 0], [1, 0, 0], [0, 0, 0], [1, 1, 1], [0, 1, 0]])
    truths = np.array(list(product((0, 1), repeat=5)))
    weights = []
    for truth in truths:
        right = np.array([(said[truth == k] == k).sum(axis=0) for k in (0, 1)])
        wrong = np.array([(said[truth == k] != k).sum(axis=0) for k in (0, 1)])
        weights.append(betaln(right + 4, wrong + 1).sum() + betaln(1 + sum(truth), 6 - sum(truth)))
    exact = np.average(truths, axis=0, weights=np.exp(weights))
    rows = labels(*((i, w, int(said[i, w])) for i in range(5) for w in range(3)))
    sampled = HybridConfusion(max_iterations=20_000).fit(rows).items_["p_1"]
    assert np.allclose(sampled, exact, atol=0.015)


def test_two_coin_and_gibbs_agree_on_ample_data():
    rows = simulate_crowd(1000, 15, 5).labels
    by_em, by_gibbs = TwoCoin(prior=(4, 1)).fit(rows), HybridConfusion().fit(rows)
    assert np.allclose(by_em.workers_["sensitivity"], by_gibbs.workers_["sensitivity"], atol=0.01)
    assert np.allclose(by_em.items_["p_1"], by_gibbs.items_["p_1"], atol=0.1)


def test_dawid_skene_reproduces_its_papers_class_shares(real_data):
    rows = pl.read_csv(real_data / "labels" / "anesthesia" / "labels.csv")
    shares = DawidSkene().fit(rows).class_shares_[0]
    assert np.allclose(shares, [0.40, 0.42, 0.11, 0.07], atol=0.01)


def test_the_default_keeps_up_with_the_vote_on_real_citation_screening(real_data):
    folder = real_data / "labels" / "screen_protonbeam"
    truth = pl.read_csv(folder / "truth.csv", infer_schema=False)
    auto, vote = (aggregate_labels(folder / "labels.csv", model=m) for m in ("auto", "majority"))
    assert accuracy(auto.items, truth) > accuracy(vote.items, truth) - 0.02
