"""The model of raters, against numerical integrals and against simulated truth."""

import numpy as np
import polars as pl
import pytest
from scipy import stats

from crowdtally import aggregate_ratings, notices, simulate_ratings
from crowdtally.ratings.model.population import Population
from crowdtally.ratings.model.propagation import FISHER_Z, LAPSE, sweep


def merged(labels, **arguments):
    with notices.collecting(quiet=True):
        return aggregate_ratings(labels, **arguments)


def against(result, truth):
    """The coverage, the error, and the plain mean's error, on the items that are not gold."""
    rows = result.items.join(truth, "item").filter(~pl.col("gold"))
    errors = (((pl.col(name) - pl.col("label")) ** 2).mean().sqrt() for name in ("rating", "mean"))
    return rows.select(pl.col("label").is_between("low", "high").mean(), *errors).row(0)


def one_rating(bounds, traits, odds):
    """Sweep over one rating, with a prior of N(0, 1) on its item."""
    items, careful = np.array([[1.0, 0.0]]), np.array([odds])
    means, variances = np.array(traits).T
    beliefs = np.column_stack([1 / variances, means / variances])[None]

    def log_mass():
        precision, shift = beliefs[0, FISHER_Z]
        return (shift**2 / precision - np.log(precision)) / 2

    careful -= log_mass()
    first = np.zeros(1, np.int32)
    messages = np.zeros((1, 4, 2)), np.zeros(1)
    sweep(first, first, np.array([bounds]), *messages, items, beliefs, careful, 1.0)
    return items[0, 1] / items[0, 0], 1 / items[0, 0], careful[0] + log_mass()


@pytest.mark.parametrize("bounds", [(-0.2, 0.6), (0.9, 30.0), (-1.51, -1.5)])
def test_one_rating_moves_its_item_and_the_odds_of_guessing_as_an_integral_does(bounds):
    offset, spread, r, odds = 0.3, 1.2, 0.8, 2.5
    values = np.linspace(-8, 8, 4001)
    noise = np.hypot(spread * np.sqrt(1 - r**2), 0.4)
    meant = np.diff(stats.norm.cdf(bounds, offset + spread * r * values[:, None], noise))[:, 0]
    guessed = np.diff(stats.norm.cdf(bounds, offset, np.hypot(spread, 0.4)))[0]
    careful = stats.norm.pdf(values) * ((1 - LAPSE) * meant + LAPSE * guessed)
    weights = np.exp(odds) * careful + stats.norm.pdf(values) * guessed
    mean = np.average(values, weights=weights)
    evidence = np.log(np.trapezoid(careful, values) / guessed)
    exact = mean, np.average((values - mean) ** 2, weights=weights), odds + evidence
    traits = [(offset, 0.4**2), (np.log(spread), 1e-7), (np.arctanh(r), 1e-7)]
    assert one_rating(bounds, traits, odds) == pytest.approx(exact, abs=1e-4)


def test_each_group_learns_how_its_own_workers_differ():
    random, group = np.random.default_rng(0), np.repeat([0, 1], 3000)
    means, spreads = np.array([[0.5, 0, 2], [-0.2, 0.3, 0.5]]), np.array([[0.3] * 3, [0.8] * 3])
    noisy = random.normal(random.normal(means[group], spreads[group]), 0.5)
    seen, population = np.stack([np.full_like(noisy, 4), 4 * noisy], -1), Population.usual(2)
    for _ in range(20):
        population = population.refitted(seen, group, np.ones(len(group)))
    assert population.mean == pytest.approx(means, abs=0.05)
    assert np.sqrt(population.variance) == pytest.approx(spreads, abs=0.05)


@pytest.mark.parametrize(
    "crowd",
    [
        {"workers": 100},
        {"workers": 100, "labels_per_item": 2},
        {"workers": 800},
        {"items": 400, "workers": 200, "labels_per_item": 20},
        {"workers": 100, "steps": None},
        {"workers": 100, "guessers": 0.25},
    ],
    ids=str,
)
def test_intervals_cover_the_truth_and_ratings_beat_the_plain_mean(crowd):
    crowds = [simulate_ratings(**crowd, seed=seed) for seed in range(2)]
    covered, error, plain = np.mean([against(merged(c.labels), c.truth) for c in crowds], axis=0)
    assert 0.87 <= covered <= 0.94 and error < 0.95 * plain


def test_workers_leanings_are_found_and_guessers_flagged():
    crowd = simulate_ratings(workers=40, steps=None, noise=0.1, guessers=0.1)
    rows = merged(crowd.labels).workers.join(crowd.workers, "worker", suffix="_true")
    assert rows["guesser"].equals(rows["flag"].eq_missing("likely guesser"))
    assert rows.filter("guesser")["worst_rank"].max() == 4
    rows = rows.filter(~pl.col("guesser"))
    for found, true in ("bias", "offset"), ("slope", "slope_true"), ("noise", "noise_true"):
        assert rows.select(pl.corr(found, true)).item() > 0.9
    signal = pl.col("slope_true") ** 2 * crowd.truth["label"].var()
    reliability = signal / (signal + pl.col("noise_true") ** 2)
    assert (
        rows.select(reliability.is_between("reliability_low", "reliability_high").mean()).item()
        > 0.75
    )


def test_an_inverted_worker_and_one_who_always_says_three_are_flagged_and_do_no_harm():
    crowd = simulate_ratings(300, 10)
    worker, label = pl.col("worker"), pl.col("label")
    spoiled = pl.when(worker == 0).then(6 - label).when(worker == 1).then(3).otherwise(label)
    result = merged(crowd.labels.with_columns(label=spoiled))
    flags = dict(result.workers["worker", "flag"].drop_nulls().rows())
    assert flags == {0: "likely inverted", 1: "likely guesser"}
    without = merged(crowd.labels.filter(worker > 1))
    assert against(result, crowd.truth)[1] < against(without, crowd.truth)[1]


def test_groups_help_where_each_worker_rates_little():
    crowd = simulate_ratings(600, 1000, steps=None, noise=0.08, guessers=0.4)
    groups = crowd.workers.select("worker", group=pl.col("guesser").cast(pl.String))
    errors = [against(merged(crowd.labels, groups=each), crowd.truth)[1] for each in (groups, None)]
    assert errors[0] < 0.9 * errors[1]


@pytest.mark.parametrize("team", [3, 6])
def test_a_team_that_was_given_the_poor_items_is_not_taken_for_harsh(team):
    random = np.random.default_rng(0)
    truth, item = np.sort(random.uniform(1, 5, 300)), np.repeat(np.arange(300), 3)
    worker = item // 30 * team + np.argsort(random.random((300, team)))[:, :3].ravel()
    label = random.normal(truth[item] + random.normal(0, 0.2, 10 * team)[worker], 0.6)
    result = merged(
        pl.DataFrame({"item": item, "worker": worker, "label": label.round().clip(1, 5)})
    )
    covered, error, plain = against(result, pl.DataFrame({"item": range(300), "label": truth}))
    assert covered > 0.8 and error < plain


def test_a_guesser_found_on_one_question_is_distrusted_on_another():
    crowd = simulate_ratings(300, 10, noise=0.1, guessers=0.2)
    few = crowd.labels.head(20).with_columns(question=pl.lit("rare"))
    both = merged(pl.concat([crowd.labels.with_columns(question=pl.lit("common")), few]))
    flagged = both.workers.filter(question="rare").drop_nulls("flag")["worker"]
    assert set(flagged) == set(crowd.workers.filter("guesser")["worker"])
    assert merged(few).workers["flag"].count() == 0


def test_gold_corrects_a_leaning_that_all_workers_share():
    crowd = simulate_ratings(600, 30, steps=None, noise=0.1)
    truth = crowd.truth.with_columns(pl.col("label") * 0.7 + 5)
    anchored = merged(crowd.labels, gold=truth.head(40))
    covered, error, _ = against(anchored, truth)
    assert 0.87 <= covered <= 0.96 and error < against(merged(crowd.labels), truth)[1] / 2
    for column in "rating", "low", "high":
        assert anchored.items.filter("gold")[column].to_list() == pytest.approx(truth["label"][:40])
    assert anchored.workers["bias"].mean() == pytest.approx(10, abs=2)


def test_gold_that_the_crowd_cannot_see_widens_the_intervals():
    crowd = simulate_ratings(600, 30, steps=None, noise=0.1)
    unseen = np.random.default_rng(0).normal(0, 12, 600)
    truth = crowd.truth.with_columns((pl.col("label") + unseen).clip(0, 100))
    assert against(merged(crowd.labels), truth)[0] < 0.6
    assert 0.85 <= against(merged(crowd.labels, gold=truth.head(100)), truth)[0] <= 0.95


def test_neither_the_order_of_rows_nor_the_unit_changes_anything():
    labels = simulate_ratings(100, 12, steps=None).labels
    result, shuffled = merged(labels), merged(labels.sample(fraction=1, shuffle=True, seed=1))
    assert result.items.equals(shuffled.items) and result.workers.equals(shuffled.workers)
    assert result.summary == shuffled.summary
    moved = merged(labels.with_columns(pl.col("label") * 1e6 - 7))
    assert ((moved.items["low"] + 7) / 1e6).to_list() == pytest.approx(
        result.items["low"], abs=1e-3
    )


@pytest.mark.parametrize(
    ("rows", "warning"),
    [
        ([("a", "w", 3)], "Every rating is 3"),
        ([(item, by, 0.25) for item in "abcdefghi" for by in "vw"], "Every rating is 0.25"),
        ([(str(n), "w", n % 5) for n in range(30)], "No item has ratings from two workers"),
        ([(str(n), str(n), 1.1 * n) for n in range(30)], "No item has ratings from two workers"),
        ([("a", str(n), n % 3) for n in range(9)], "With only 1 item"),
        (
            [(i, w, n) for n, i in enumerate("abcde") for w in "vvw"],
            "had already rated that item: 5",
        ),
    ],
)
def test_thin_ratings_give_finite_answers_and_a_warning(rows, warning):
    result = merged(pl.DataFrame(rows, ["item", "worker", "label"], orient="row"))
    assert warning in " ".join(result.summary["warnings"])
    for table in result.items, result.workers:
        assert np.isfinite(table.select(pl.selectors.float()).to_numpy()).all()
    assert result.items.select(pl.col("rating").is_between("low", "high").all()).item()


def test_workers_who_agree_exactly_are_taken_at_their_word():
    values = np.random.default_rng(0).uniform(0, 100, 200)
    rows = [(item, by, value) for item, value in enumerate(values) for by in range(3)]
    items = merged(pl.DataFrame(rows, ["item", "worker", "label"], orient="row")).items
    assert items["rating"].to_list() == pytest.approx(values, abs=1.5)


def test_it_ranks_real_headlines_better_than_the_plain_mean(real_data):
    folder = real_data / "ratings" / "snow_emotion"
    rows = merged(folder / "labels.csv").items.join(pl.read_csv(folder / "truth.csv"), "item")
    ours, plain = (stats.spearmanr(rows[name], rows["label"])[0] for name in ("rating", "mean"))
    assert ours > plain


def test_a_dud_that_all_its_workers_agree_on_is_not_pulled_to_the_good_items():
    random = np.random.default_rng(1)
    item = np.repeat(np.arange(200), 5)
    stars = (random.normal(4.4, 0.3, 200)[item] + random.normal(0, 0.4, 1000)).round().clip(1, 5)
    labels = {"item": item, "worker": np.arange(1000) % 31, "label": np.where(item, stars, 1)}
    rating, low = merged(pl.DataFrame(labels)).items.select("rating", "low").row(0)
    assert rating < 1.3 and low == 1


def test_a_sliders_lowest_value_does_not_stand_for_all_below_it():
    item = np.repeat(np.arange(200), 5)
    values = np.append(30, np.random.default_rng(0).integers(65, 100, 199))
    labels = pl.DataFrame({"item": item, "worker": np.arange(1000) % 31, "label": values[item]})
    assert merged(labels, scale=(0, 100)).items["rating"][0] == pytest.approx(30, abs=2)
