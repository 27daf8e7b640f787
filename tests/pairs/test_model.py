"""The model of comparisons, against exact posteriors and simulated crowds."""

from itertools import islice

import numpy as np
import polars as pl
import pytest
from scipy.optimize import minimize
from scipy.special import log_expit
from scipy.stats import kendalltau

from crowdtally import aggregate_pairs, simulate_pairs
from crowdtally.maths.comparisons import RELIABILITIES, Comparisons, pulls
from crowdtally.maths.laplacian import Precision
from crowdtally.pairs import intervals
from crowdtally.pairs.policy import Doubts

pytestmark = pytest.mark.filterwarnings("ignore::crowdtally.CrowdtallyWarning")


def frame(*rows):
    return pl.DataFrame(
        rows, dict.fromkeys(("worker", "left", "right", "label"), str), orient="row"
    )


def with_truth(crowd, **arguments):
    result = aggregate_pairs(crowd.pairs, **arguments)
    return result, result.items.join(crowd.truth, "item")


def chances(z, ties):
    odds = np.array([np.exp(z / 2), np.exp(ties), np.exp(-z / 2)])
    return odds / odds.sum(axis=0)


def test_with_known_scores_the_likelihood_and_slopes_are_those_of_the_formula():
    random = np.random.default_rng(0)
    left, outcome = random.integers(5, size=40, dtype=np.int32), random.integers(-1, 2, 40)
    right = (left + random.integers(1, 5, 40, dtype=np.int32)) % 5
    prior = np.full(len(RELIABILITIES), 1 / len(RELIABILITIES))

    def likelihood(at):
        scores, leaning, ties = at[:5], at[5], at[6]
        judged = chances(scores[left] - scores[right] + leaning, np.full(40, ties))
        given = judged[1 - outcome, np.arange(40)], chances(leaning, ties)[1 - outcome]
        return np.array([np.prod(g * given[0] + (1 - g) * given[1]) for g in RELIABILITIES])

    at = np.append(random.normal(size=5), [0.3, -0.5])
    found = pulls(
        Comparisons(left, right, outcome.astype(np.int8), np.array([0, 40])),
        np.zeros((2, 40)),
        np.column_stack([at[:5], np.zeros(5)]),
        np.array([[*at[5:], 1.0]]),
        prior[None],
    )
    assert found.likelihood[0] == pytest.approx(likelihood(at) / likelihood(at).max())
    slopes = [
        np.log(likelihood(at + step) @ prior / (likelihood(at - step) @ prior)) / 2e-6
        for step in 1e-6 * np.eye(7)
    ]
    pull = found.sites[1] - found.sites[0] * (at[left] - at[right])
    ours = [*(np.bincount(left, pull) - np.bincount(right, pull)), *found.habits[0, ::2]]
    assert ours == pytest.approx(slopes, abs=1e-5)


@pytest.mark.parametrize("workers", [1, 4])
def test_a_careful_crowd_gives_plain_bradley_terrys_scores(workers):
    crowd = simulate_pairs(8, workers, 6000, spread=1, guessers=0, leaning=0)
    left, right = (crowd.pairs[s].str.slice(5).cast(int).to_numpy() - 1 for s in ("left", "right"))
    signs = np.where(crowd.pairs["label"] == crowd.pairs["left"], 1, -1)
    best = minimize(lambda s: -log_expit(signs * (s[left] - s[right])).sum(), np.zeros(8)).x
    ours = aggregate_pairs(crowd.pairs).items.sort("item")["score"]
    assert ours.to_list() == pytest.approx(best - best.mean(), abs=0.05)


def test_variances_without_the_matrix_are_near_those_with_it():
    random = np.random.default_rng(0)
    left = random.integers(300, size=1200, dtype=np.int32)
    right = (left + random.integers(1, 300, 1200, dtype=np.int32)) % 300
    weight = random.uniform(0.05, 0.25, 1200)
    ends = np.eye(300)[left] - np.eye(300)[right]
    matrix = 0.3 * np.eye(300) + ends.T @ (weight[:, None] * ends)
    precision = Precision(left, right, weight, 0.3, np.diag(matrix))
    centre = np.eye(300) - 1 / 300
    exact = centre @ np.linalg.inv(matrix) @ centre
    assert precision.centred_covariance() == pytest.approx(exact)
    ratios = precision.centred_variances(random) / np.diag(exact)
    assert ratios.mean() == pytest.approx(1, abs=0.02) and ratios.std() < 0.05
    target = random.normal(size=(300, 2))
    assert matrix @ precision.solve(target, 1e-10) == pytest.approx(target)


@pytest.mark.parametrize("inverted", [True, False])
def test_nine_intervals_in_ten_hold_the_truth(inverted, monkeypatch):
    monkeypatch.setattr(intervals, "MOST_INVERTED", 1000 * inverted)
    held = []
    for seed in range(5):
        _, items = with_truth(simulate_pairs(200, 30, 3000, guessers=0.2, ties=0.2, seed=seed))
        places = items["label"].rank(descending=True)
        held.append(
            [
                items["label"].is_between(items["low"], items["high"]).mean(),
                places.is_between(items["best_rank"], items["worst_rank"]).mean(),
            ]
        )
    assert all(0.87 <= share <= 0.94 for share in np.mean(held, axis=0))


def test_guessers_and_leanings_are_found():
    crowd = simulate_pairs(40, 20, 6000, guessers=0.2, leaning=0.5, ties=0.2)
    one_sided = crowd.pairs.head(60).with_columns(worker=pl.lit("lefty"), label="left")
    result = aggregate_pairs(pl.concat([crowd.pairs, one_sided]))
    workers = result.workers.join(crowd.workers, "worker", suffix="_true")
    assert (workers["reliability"] - workers["reliability_true"]).abs().max() < 0.15
    assert workers.select(pl.corr("leaning", "leaning_true")).item() > 0.9
    assert workers.filter(reliability_true=0)["flag"].null_count() == 0
    assert "guesser" not in workers.filter(reliability_true=1)["flag"]
    assert result.workers.filter(worker="lefty")["flag"].item() == "leans left"


def test_a_worker_with_one_answer_is_judged_by_their_group():
    crowd = simulate_pairs(30, 20, 3000, guessers=0.5)
    row = crowd.pairs.row(0)[1:]
    pairs = pl.concat([crowd.pairs, frame(("new 0", *row), ("new 1", *row))])
    groups = crowd.workers.select("worker", group=pl.col("reliability").cast(int).cast(str))
    groups = pl.concat([groups, pl.DataFrame({"worker": ["new 0", "new 1"], "group": ["0", "1"]})])
    found = dict(aggregate_pairs(pairs, groups=groups).workers["worker", "reliability"].rows())
    assert found["new 0"] < 0.4 and found["new 1"] > 0.7


def test_the_order_of_the_rows_changes_nothing():
    pairs = simulate_pairs(20, 8, 300, ties=0.2).pairs
    one, other = aggregate_pairs(pairs), aggregate_pairs(pairs.reverse())
    assert one.items.equals(other.items) and one.workers.equals(other.workers)
    assert one.summary == other.summary


def test_pieces_and_unbeaten_items_get_finite_scores_and_warnings():
    rows = [("w", "a", "b", "a"), ("w", "b", "a", "a")] * 200
    rows += [("w", "c", "d", "c"), ("w", "d", "e", None), ("w", "c", "d", "d")]
    result = aggregate_pairs(frame(*rows))
    assert np.isfinite(result.items["score", "low", "high"].to_numpy()).all()
    assert dict(result.items["item", "piece"].rows()) == {"a": 2, "b": 2, "c": 1, "d": 1, "e": 1}
    pieces, unbeaten, beaten = result.summary["warnings"]
    assert "2 pieces" in pieces and "never lost, such as 'a'" in unbeaten and "'b'" in beaten


@pytest.mark.parametrize("rows", [[("w", "a", "b", "a")], [("w", "a", "b", "tie")] * 30])
def test_the_least_evidence_still_gives_a_report(rows):
    result = aggregate_pairs(frame(*rows))
    assert (result.items["low"] < result.items["high"]).all()
    assert result.summary["convergence"]["converged"] and "Ranking report" in result.report()


def test_a_crowd_that_never_errs_gets_finite_scores_in_the_right_order():
    ways = [(a, b) for a in "abcdefghi" for b in "abcdefghi" if a != b]
    result = aggregate_pairs(frame(*((w, a, b, min(a, b)) for a, b in ways for w in "uvwxyz")))
    assert "".join(result.items["item"]) == "abcdefghi" and result.items["score"].max() < 20
    assert result.summary["convergence"]["converged"]


def test_a_baseline_that_is_always_on_the_right_is_not_taken_for_a_leaning():
    rates = {"a": 70, "b": 80, "c": 60}
    rows = [(n, n if k < wins else "base") for n, wins in rates.items() for k in range(100)]
    result = aggregate_pairs(
        frame(*((str(k % 7), n, "base", won) for k, (n, won) in enumerate(rows * 10)))
    )
    scores = dict(result.items["item", "score"].rows())
    for name, wins in rates.items():
        assert scores[name] - scores["base"] == pytest.approx(np.log(wins / (100 - wins)), abs=0.1)
    assert "hardly ever change sides" in result.summary["warnings"][0]


def test_a_ladder_of_close_neighbours_is_not_taken_for_guessing():
    random, scores = np.random.default_rng(0), np.arange(30) / 4
    left, right = random.permuted(random.integers(29, size=3000) + np.array([[0], [1]]), axis=0)
    won = np.where(random.logistic(scores[left] - scores[right]) > 0, left, right)
    workers = random.integers(20, size=3000)
    result = aggregate_pairs(
        pl.DataFrame({"worker": workers, "left": left, "right": right, "label": won})
    )
    assert result.items.select(pl.corr("score", pl.col("item").cast(int))).item() > 0.97
    assert result.workers["flag"].count() == 0


def test_winners_that_are_always_listed_first_are_not_taken_for_a_leaning():
    crowd = simulate_pairs(20, 10, 1000, guessers=0, leaning=0)
    loser = pl.when(pl.col("label") == pl.col("left")).then("right").otherwise("left")
    result, items = with_truth(
        crowd._replace(pairs=crowd.pairs.select("worker", winner="label", loser=loser))
    )
    assert kendalltau(items["score"], items["label"]).statistic > 0.85
    assert result.workers["leaning"].null_count() == 10 and "Ranking report" in result.report()


@pytest.mark.parametrize(
    "gold",
    [
        {"left": ["b"], "right": ["a"], "label": ["b"]},
        {"item": ["a", "b"], "label": [1, 2]},
    ],
)
def test_gold_outweighs_a_narrow_vote(gold):
    pairs = frame(("v", "a", "b", "a"), ("w", "b", "a", "a"), ("x", "a", "b", "b"))
    assert aggregate_pairs(pairs).items["item"][0] == "a"
    assert aggregate_pairs(pairs, gold=pl.DataFrame(gold)).items["item"][0] == "b"


def test_agreement_is_high_for_clear_gaps_and_nil_for_guessers():
    def alpha(**crowd):
        pairs = simulate_pairs(12, 30, 1500, leaning=0, **crowd).pairs
        return aggregate_pairs(pairs).summary["agreement"]["alpha"]

    assert alpha(spread=8, guessers=0) > 0.7 and abs(alpha(guessers=1)) < 0.05


def test_the_pairs_that_teach_most_are_close_and_unsure():
    crowd = simulate_pairs(60, 10, 600, spread=2)
    chosen = list(
        islice(Doubts.of(result := aggregate_pairs(crowd.pairs)).best_pairs(set(), 0), 40)
    )
    gaps = [abs(np.subtract(*result.ranking.scores[list(pair)])) for pair, _ in chosen]
    assert np.mean(gaps) < result.ranking.scores.std() / 2
    assert len({item for pair, _ in chosen for item in pair}) > 30
    assert chosen[0][1] > chosen[-1][1] > 0


def test_real_passages_are_ranked_better_than_by_noisy_bradley_terry(real_data):
    folder = real_data / "pairs" / "readability"
    items = aggregate_pairs(folder / "labels.csv").items.join(
        pl.read_csv(folder / "truth.csv"), "item"
    )
    assert kendalltau(items["score"], items["label"]).statistic > 0.35
