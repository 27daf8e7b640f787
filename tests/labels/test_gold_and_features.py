"""What the default model does with gold, item features and screening aims."""

import numpy as np
import polars as pl
import pytest

from crowdtally import AutoLabels, aggregate_labels, load_model, save_model, simulate_crowd
from crowdtally.errors import InputError
from crowdtally.labels.models import MODELS, gold_check
from tests.labels.tables import accuracy, beside_truth, brier

CROWD = simulate_crowd(900, 20, 2, mean=1.3, class_shares=(0.7, 0.3))
READ = CROWD.labels.filter(pl.col("item") < 700)
UNREAD = CROWD.truth.tail(200)


def features(kind):
    random = np.random.default_rng(1)
    truth = CROWD.truth["label"].to_numpy()
    if kind == "text":
        topics = [["mouse", "cell", "assay", "gene"], ["trial", "placebo", "blind", "arm"]]
        values = [" ".join(random.choice(topics[k] * 3 + topics[1 - k], 8)) for k in truth]
    else:
        values = random.normal(truth * (2.5 if kind == "numbers" else 0)) * 100 + 2000
    return pl.DataFrame({"item": CROWD.truth["item"], "clue": values})


@pytest.mark.parametrize("kind", ["text", "numbers"])
def test_features_sharpen_read_items_and_score_unread_ones(kind):
    plain, helped = AutoLabels().fit(READ), AutoLabels().fit(READ, items=features(kind))
    assert brier(helped.items_.head(700), CROWD.truth) < 0.7 * brier(plain.items_, CROWD.truth)
    assert helped.items_.tail(200)["n_labels"].sum() == 0
    assert accuracy(helped.items_, UNREAD) > 0.85


def test_useless_features_do_no_harm():
    plain, helped = AutoLabels().fit(READ), AutoLabels().fit(READ, items=features("noise"))
    assert brier(helped.items_.head(700), CROWD.truth) < brier(plain.items_, CROWD.truth) + 0.005


def test_a_saved_model_scores_new_items_by_their_features(tmp_path):
    model = AutoLabels().fit(READ, items=features("text").head(700)).partial_fit(READ.head(1))
    save_model(model, tmp_path / "model")
    found = load_model(tmp_path / "model").predict(READ.head(1), items=features("text").tail(200))
    assert accuracy(found, UNREAD) > 0.85


def test_features_that_match_no_item_are_reported(warned):
    AutoLabels().fit(READ, items=features("text").with_columns(pl.col("item") + 5000))
    assert "Item features were not used: only 0 labelled items" in warned[0]


def test_only_the_default_model_takes_features():
    with pytest.raises(InputError, match="--model auto"):
        aggregate_labels(READ, items=features("text"), model="correlated")


def test_gold_rescues_a_crowd_that_shares_a_misunderstanding(warned):
    crowd = simulate_crowd(600, 15, 5, mean=-1.2)
    result = aggregate_labels(crowd.labels, gold=crowd.truth.head(80))
    assert accuracy(result.items, crowd.truth.tail(520)) > 0.8
    assert any("worse than guessing" in warning for warning in warned)
    (check,) = result.summary["cross_validation"]
    assert check["gold"] == 80
    assert check["chosen"] in result.summary["reason"]


def test_gold_that_every_candidate_gets_right_changes_no_choice():
    crowd = simulate_crowd(200, 15, 11, mean=3.0)
    (check,) = aggregate_labels(crowd.labels, gold=crowd.truth.head(30)).summary["cross_validation"]
    assert check["chosen"] == "the softened model"


@pytest.mark.parametrize("model", ["auto", "dawid-skene", "two-coin", "hybrid-confusion"])
def test_a_little_gold_turns_a_fit_whose_classes_are_swapped(model):
    crowd = simulate_crowd(1000, 6, 5, mean=1.7)
    inverted = pl.when(pl.col("worker") < 4).then(1 - pl.col("label")).otherwise("label")
    rows = crowd.labels.with_columns(label=inverted)
    assert accuracy(aggregate_labels(rows, model=model).items, crowd.truth) < 0.2
    told = aggregate_labels(rows, gold=crowd.truth.head(30), model=model)
    assert accuracy(told.items, crowd.truth) > 0.9


def mostly_inverted(inverted, seed, **crowd):
    """Three labels an item from five fair workers, of whom some always give the next class."""
    crowd = simulate_crowd(300, 5, 3, mean=1.5, seed=seed, **crowd)
    shifted = (pl.col("label") + 1) % crowd.truth["label"].n_unique()
    label = pl.when(pl.col("worker") < inverted).then(shifted).otherwise("label")
    return crowd.labels.with_columns(label=label), crowd.truth


@pytest.mark.parametrize("model", [name for name in MODELS if name != "majority"])
@pytest.mark.parametrize(
    ("inverted", "crowd"),
    [(4, {}), (3, {}), (4, {"class_shares": (0.8, 0.2)}), (4, {"classes": 3})],
    ids=["four", "three", "rare class", "three classes"],
)
def test_gold_leads_a_small_table_of_inverted_workers_to_the_right_mode(model, inverted, crowd):
    for seed in range(4):
        rows, truth = mostly_inverted(inverted, seed, **crowd)
        told = aggregate_labels(rows, gold=truth.head(30), model=model, max_iterations=200)
        assert accuracy(told.items, truth.tail(270)) > 0.8, seed


def test_a_saved_model_goes_on_ignoring_a_vote_that_misleads(tmp_path):
    rows, truth = mostly_inverted(4, seed=0)
    result = aggregate_labels(rows, gold=truth.head(30))
    assert "did not lean on the vote" in result.summary["reason"]
    save_model(result.model, tmp_path / "model")
    again = load_model(tmp_path / "model").predict_proba(rows.filter(pl.col("item") >= 30))
    expected = result.items.filter(pl.col("item") >= 30).sort("item")
    assert np.allclose(again.sort("item")["p_1"], expected["p_1"])


@pytest.mark.parametrize("model", ["auto", "dawid-skene"])
def test_gold_picked_from_a_weak_crowds_errors_turns_nothing(model):
    for seed in range(6):
        crowd = simulate_crowd(600, 8, 3, mean=1.0, seed=seed)
        both = beside_truth(aggregate_labels(crowd.labels, model=model).items, crowd.truth)
        gold = both.filter(pl.col("label") != pl.col("truth")).select("item", label="truth")
        told = aggregate_labels(crowd.labels, gold=gold.head(15), model=model)
        assert accuracy(told.items, crowd.truth) > 0.7, seed


def test_gold_that_corrects_the_doubtful_items_turns_nothing():
    crowd = simulate_crowd(1000, 10, 3)
    both = beside_truth(aggregate_labels(crowd.labels, model="dawid-skene").items, crowd.truth)
    gold = both.filter(pl.col("label") != pl.col("truth")).select("item", label="truth").head(30)
    told = aggregate_labels(crowd.labels, gold=gold, model="dawid-skene")
    assert accuracy(told.items, crowd.truth) > 0.85


def test_cross_validation_does_not_see_the_gold_that_it_scores():
    noise = CROWD.truth.with_columns(label=np.random.default_rng(0).integers(0, 2, 900))
    (check,) = aggregate_labels(CROWD.labels, gold=noise.head(200)).summary["cross_validation"]
    assert max(candidate["accuracy"] for candidate in check["candidates"]) < 0.6


def test_gold_that_is_half_positive_does_not_inflate_a_rare_class():
    crowd = simulate_crowd(3000, 20, 3, class_shares=(0.93, 0.07), mean=(2.2, 1.5))
    gold = crowd.truth.group_by("label", maintain_order=True).head(60)
    rest = crowd.truth.join(gold, on="item", how="anti")
    plain, told = AutoLabels().fit(crowd.labels), AutoLabels().fit(crowd.labels, gold)
    assert brier(told.items_, rest) < brier(plain.items_, rest) + 0.005


@pytest.mark.parametrize("first", [0, 90])
def test_a_saved_fit_reports_on_the_gold_that_is_left_after_new_labels(first):
    model = AutoLabels().fit(CROWD.labels, CROWD.truth.head(100))
    again = CROWD.labels.filter(pl.col("item").is_between(first, first + 9))
    report = aggregate_labels(again, start=model, refit=False).report()
    assert "On 90 gold labels that it was not shown" in report


@pytest.mark.parametrize(("items", "classes"), [(20, 2), (300, 4), (5000, 2)])
def test_the_learned_blend_minimises_the_penalised_log_loss(items, classes):
    random = np.random.default_rng(0)
    candidates = random.dirichlet(np.full(classes, 0.3), (items, 3))
    truth, weights = candidates[:, 1].argmax(axis=1), random.uniform(0.5, 1.5, items)

    def loss(blend):
        right = gold_check.blended(candidates, blend)[np.arange(items), truth]
        away = blend - np.eye(len(blend))[0]
        return 12 * away[:3] @ away[:3] + 3 * away[3:] @ away[3:] - weights @ np.log(right)

    best, _ = gold_check._learn_blend(candidates, truth, weights)
    steps = 1e-4 * np.vstack([np.eye(len(best)), -np.eye(len(best))])
    assert all(loss(best + step) > loss(best) for step in steps)


SCREENING = simulate_crowd(6000, 30, 3, class_shares=(0.9, 0.1))


def test_a_miss_cost_sets_the_threshold():
    result = aggregate_labels(SCREENING.labels, miss_cost=9)
    assert result.summary["questions"][0]["threshold"] == pytest.approx(0.1)
    assert result.items["label"].to_list() == (result.items["p_1"] >= 0.1).to_list()


def test_a_recall_target_is_met_and_the_misses_are_foreseen(warned):
    result = aggregate_labels(SCREENING.labels, recall=0.95)
    found = beside_truth(result.items, SCREENING.truth).filter(truth=1)["label"]
    assert 0.94 < found.mean() < 0.97
    expected = result.summary["questions"][0]["expected_missed_positives"]
    assert 0.7 < (1 - found).sum() / expected < 1.2
    assert any("no guarantee" in warning and "audit screen" in warning for warning in warned)


@pytest.mark.parametrize("aim", [{"recall": 95}, {"miss_cost": 0}, {"recall": 0.9, "miss_cost": 2}])
def test_aims_that_set_no_threshold(aim):
    with pytest.raises(InputError):
        aggregate_labels(READ, **aim)


def test_random_labels_draw_a_warning(warned):
    aggregate_labels(simulate_crowd(500, mean=0, covariance=1e-4 * np.eye(2)).labels)
    assert any("hardly more than by chance" in warning for warning in warned)


def test_lone_labels_draw_a_warning_and_a_sound_crowd_none(warned):
    aggregate_labels(simulate_crowd().labels)
    assert not warned
    aggregate_labels(simulate_crowd(labels_per_item=1).labels)
    assert "can hardly be compared" in warned[0]
