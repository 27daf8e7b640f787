"""Among many classes, what is worked out sparsely against the same written out in full."""

from itertools import combinations, product

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from scipy import sparse
from scipy.special import softmax

from crowdtally import AutoLabels, aggregate_labels, load_model, save_model, simulate_crowd
from crowdtally.errors import InputError
from crowdtally.labels import table as label_table
from crowdtally.maths import overlap
from crowdtally.maths.class_pooling import CLASS_VARIANCE, pool_classes
from crowdtally.maths.mistakes import SparseMistakes, mistake_counts
from crowdtally.maths.mixture import difficulty_levels
from crowdtally.maths.pooling import Pooled
from crowdtally.maths.shortlists import Shortlists
from tests.labels.tables import accuracy

CROWD = simulate_crowd(400, 15, 4, classes=30, mean=0.8, difficulty=0.7)


@pytest.fixture(scope="module")
def model():
    return AutoLabels().fit(CROWD.labels)


@pytest.fixture
def random():
    return np.random.default_rng(0)


def test_shortlists_count_as_enumeration_does_where_classes_off_the_list_are_alike(random):
    items, workers, classes, levels = 9, 4, 8, 3
    counts = np.eye(classes)[random.integers(0, 5, (items, workers))]
    counts[3] = counts[4] = 0
    gold, shares = np.array([-1, 7, -1, -1, 2, -1, -1, -1, -1]), random.dirichlet(np.ones(classes))
    right, wrong = random.random((2, workers, levels))
    rates = np.where(np.eye(classes)[:, :, None], right[:, None, None], wrong[:, None, None])
    states = np.zeros((items, classes, levels))
    for i, k, m in product(range(items), range(classes), range(levels)):
        if gold[i] in (-1, k):
            prior = shares[k] * difficulty_levels(levels)[1][m]
            states[i, k, m] = prior * np.prod(rates[:, :, k, m] ** counts[i])
    states /= states.sum(axis=(1, 2), keepdims=True)
    expected = np.einsum("iwg,ikm->wgkm", counts, states)

    matrix = sparse.csr_array(counts.reshape(items, -1))
    lists = Shortlists(matrix, gold, classes, matrix.data)
    worker, given, true = lists.cells
    likelihood = np.log(np.where((given == true)[:, None], right[worker], wrong[worker]))
    fitted = lists.count(lists.posteriors(likelihood, np.log(shares)))
    for found in fitted, lists.count_labels(states):
        hits, total = found.right_and_total()
        assert np.allclose(hits, np.einsum("wkkm->wkm", expected))
        assert np.allclose(total.sum(axis=1), expected.sum(axis=(1, 2)))
        assert np.allclose(found.items.sum(axis=0), np.delete(states, 3, axis=0).sum(axis=(0, 1)))


def test_sparse_mistakes_are_the_shares_of_the_dense_counts(random):
    seen = random.random((3, 12, 12)) * (random.random((3, 12, 12)) < 0.1) * (1 - np.eye(12))
    counts = mistake_counts(seen)
    shares, cells = counts / counts.sum(axis=1, keepdims=True), np.flatnonzero(seen)
    found = SparseMistakes(cells, seen.ravel()[cells], (3, 12))
    assert np.allclose(found.of_labels(np.arange(36)), shares.reshape(36, 12))
    assert np.allclose(found.of_cells(*np.indices(seen.shape).reshape(3, -1)), shares.ravel())
    assert np.allclose(found.totals, counts.sum(axis=1))


def test_class_effects_skills_and_residuals_reach_the_joint_mode(random):
    workers, classes, residual = 4, 5, 0.4
    observed, curvature = random.normal(size=(workers, classes)), random.random((workers, classes))

    def about_their_mean(last, gradient, precision):
        mode = (gradient + precision * last.mode + last.mean) / (1 + precision)
        return last._replace(mode=mode, variance=1 / (1 + precision), mean=mode.mean(0)[None])

    covariance, mean = 1 + residual * np.eye(classes)[None], np.zeros((1, classes))
    found = Pooled(0 * observed, 0 * observed, mean, mean, covariance)
    for _ in range(60):
        last, gradient = found._replace(covariance=covariance), curvature * (observed - found.mode)
        found = pool_classes(last, gradient, curvature, np.array([classes]), about_their_mean)

    flat = 1e7  # The variance of the skills' mean, which has no prior.
    effects = np.kron(np.ones((workers, workers)), CLASS_VARIANCE * np.eye(classes) + flat)
    prior = np.kron(np.eye(workers), covariance[0]) + effects
    mode = prior @ np.linalg.solve(prior + np.diag(1 / curvature.ravel()), observed.ravel())
    assert np.allclose(found.mode.ravel(), mode, atol=1e-6)


def test_the_answer_weighs_every_class_by_the_whole_matrices(model):
    likelihood = model._log_likelihood(model.table_, model.parameters_, 0)
    scores = model.table_.questions[0].counts @ likelihood[:15].reshape(15 * 30, -1)
    expected = softmax(scores + model._log_shares(model.parameters_, 0).ravel(), axis=1)
    assert np.allclose(model._posterior(0).reshape(400, -1), expected)
    rates = softmax(likelihood, axis=1) @ difficulty_levels(5)[1]
    assert np.allclose(model._mean_rates(0, np.arange(60)), rates[:2].reshape(60, 30))


def test_shortlists_lose_nothing_to_a_fit_of_whole_matrices(model, monkeypatch):
    rated = model.workers_["accuracy"]
    monkeypatch.setattr(label_table, "MANY_CLASSES", 30)
    whole = AutoLabels().fit(CROWD.labels)
    assert accuracy(model.items_, CROWD.truth) > accuracy(whole.items_, CROWD.truth) - 0.01
    assert np.abs(rated - whole.workers_["accuracy"]).max() < 0.03


def test_row_order_and_saving_change_nothing_and_a_fit_goes_on(model, tmp_path):
    shuffled = AutoLabels().fit(CROWD.labels.sample(fraction=1, shuffle=True, seed=0))
    save_model(shuffled, tmp_path / "model")
    loaded = load_model(tmp_path / "model")
    for table in "items_", "workers_", "confusion_":
        assert_frame_equal(getattr(loaded, table), getattr(model, table), check_exact=True)
    new = pl.DataFrame({"item": 900, "worker": [0, 1, 99], "label": [7, 7, 3]})
    assert loaded.predict(new)["label"].to_list() == [7]
    assert loaded.partial_fit(new).convergence_.iterations < model.convergence_.iterations / 2


def test_confusion_has_whole_rows_that_sum_to_one(model):
    rows = model.confusion_.group_by("worker", "true").agg(pl.len(), pl.sum("probability"))
    assert rows.height == 15 * 30 and set(rows["len"]) == {30}
    assert rows["probability"].to_list() == pytest.approx([1] * rows.height)


def test_a_long_confusion_table_lists_each_diagonal_and_the_mistakes_that_were_made(model):
    said = CROWD.labels.join(model.items_.select("item", "probability", true="label"), "item")
    sure = set(said.filter(pl.col("probability") > 0.9).select("worker", "true", "label").rows())
    (abridged,) = model.confusion_tables(most=1000)
    listed = set(model.as_input_frame(abridged).select("worker", "true", "given").rows())
    assert listed >= sure | {(w, k, k) for w in range(15) for k in range(30)}
    assert len(listed) < 15 * 30 + len(said) / 2


def test_gold_models_and_copies_work_among_many_classes():
    copied = CROWD.labels.unique("item", keep="first", maintain_order=True)
    copies = [copied.with_columns(worker=pl.lit(n, pl.Int32)) for n in (20, 21, 22)]
    labels = pl.concat([CROWD.labels.join(copied, ["item", "worker"], "anti"), *copies])
    groups = pl.DataFrame({"worker": [3, 4], "group": "llm", "model": ["a", "b"]})
    result = aggregate_labels(labels, gold=CROWD.truth.head(30), groups=groups)
    assert result.summary["copies"] == [["20", "21", "22"]]
    assert accuracy(result.items, CROWD.truth) > 0.85


def test_only_a_model_with_whole_matrices_refuses_many_workers():
    labels = simulate_crowd(600, 600, 3, classes=300).labels.with_row_index()
    labels = labels.with_columns(worker=pl.col("index") % 600)
    with pytest.raises(InputError, match="confusion matrices of"):
        aggregate_labels(labels, model="dawid-skene", classes=range(300))
    result = aggregate_labels(labels, model="correlated", classes=range(300), max_iterations=2)
    assert len(result.items) == 600


def test_overlaps_are_those_of_comparing_each_two_workers(random, monkeypatch):
    monkeypatch.setattr(overlap, "_BATCH_PAIRS", 40)
    said = [random.random((30, 6, classes)) < 0.25 for classes in (2, 3)]
    compared = random.random(30) < 0.8
    expected = set()
    for a, b in combinations(range(6), 2):
        shared = sum(each[compared, a].sum(1) @ each[compared, b].sum(1) for each in said)
        agreed = sum((each[compared, a] & each[compared, b]).sum() for each in said)
        expected |= {(a, b, shared, agreed)} if shared >= 18 else set()
    labels = [(sparse.csr_array(each.reshape(30, -1)), each.shape[2], compared) for each in said]
    found = {row for part in overlap.overlaps(labels, 18) for row in zip(*part, strict=True)}
    assert 2 < len(found) < 15
    assert found == expected
