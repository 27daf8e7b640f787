"""The test and the scores, against published figures and plain enumeration."""

import json
from collections import Counter
from dataclasses import replace
from statistics import fmean, multimode

import numpy as np
import polars as pl
import pytest

from crowdtally import Corpus, Reading, Span, TableOptions
from crowdtally.data.suggestions import Suggestion
from tests.comparison import plain
from tests.comparison.plain import PEOPLE, SKILL, by_item, compared, crowd

PUBLISHED = {
    "wax": (0.1, "nominal"),
    "framing": (0.15, "nominal"),
    "lesion": (0.15, "interval"),
    "mtbench": (0.2, "nominal"),
    "summeval": (0.2, "interval"),
}


@pytest.mark.parametrize("name", PUBLISHED)
def test_the_published_rows_are_reproduced(cli, real_data, name):
    folder, (epsilon, level) = real_data / "machines" / f"alt_{name}", PUBLISHED[name]
    files = folder / "labels.csv", "--groups", folder / "workers.csv", "--group", "model"
    run = cli("compare", *files, "--epsilon", epsilon, "--level", level, "--json")
    found, expected = json.loads(run.out)["workers"], pl.read_csv(folder / "expected.csv")
    assert set(found) == set(expected["worker"])
    for worker, *figures in expected.rows():
        own = [found[worker][key] for key in expected.columns[1:]]
        assert own == pytest.approx(figures, abs=0.0051)


def check_tests(result, items, align, epsilon):
    rates = set()
    for worker, found in result.summary["workers"].items():
        p_values, winning_rate, advantage = plain.alt_test(items, worker, align, epsilon)
        tests = result.tests.filter(worker=worker)
        assert dict(tests["person", "p_value"].rows()) == pytest.approx(p_values)
        assert found["winning_rate"] == pytest.approx(winning_rate)
        assert found["advantage_probability"] == pytest.approx(advantage)
        assert found["passes"] == (winning_rate >= 0.5)
        rates.add(winning_rate)
    assert len(rates) > 1


@pytest.mark.parametrize(("seed", "epsilon"), [(0, 0.1), (1, 0.2), (2, 0.25)])
@pytest.mark.parametrize(("level", "align"), [("nominal", plain.same), ("interval", plain.near)])
def test_labels_and_ratings_are_tested_as_by_hand(level, align, seed, epsilon):
    labels = crowd(seed, items=120, read=0.6)[0]
    result = compared(labels, level=level, epsilon=epsilon)
    check_tests(result, by_item(labels.rows()), align, epsilon)


def sets(seed=0):
    """Each worker's set of four things for each item, which is often empty."""
    random = np.random.default_rng(seed)
    return [
        (f"i{item:02}", worker, set(np.flatnonzero(true ^ (random.random(4) > 0.6 + right / 2.3))))
        for item, true in enumerate(random.random((70, 4)) < 0.3)
        for worker, right in SKILL.items()
        if random.random() < 0.95
    ]


def as_spans(rows):
    marks = [(i, w, tuple(Span(9 * k, 9 * k + 5, "X") for k in sorted(s))) for i, w, s in rows]
    return Corpus({}, tuple(Reading(*each) for each in marks))


def as_ticks(rows):
    cells = [(i, w, ";".join("abcd"[k] for k in s) or "none") for i, w, s in rows]
    return pl.DataFrame(cells, ["item", "worker", "label"], orient="row")


@pytest.mark.parametrize("form", [as_spans, as_ticks])
def test_spans_and_ticks_are_compared_by_f(form):
    rows = sets()
    truth = form([(item, "truth", given) for item, worker, given in rows if worker == "good"])
    truth = truth.drop("worker") if form is as_ticks else truth
    options = (
        TableOptions(multiple=True, choice_separator=";") if form is as_ticks else TableOptions()
    )
    result, items = compared(form(rows), truth=truth, options=options), by_item(rows)
    check_tests(result, items, plain.f, 0.1)

    def majority(voters, judge):
        counts = Counter(thing for voter in voters for thing in voter)
        return plain.f({thing for thing in counts if counts[thing] > len(voters) / 2}, [judge])

    baselines = dict(result.baselines["people", "agreement"].rows())
    assert baselines[1] == pytest.approx(plain.votes(items, 1, majority))
    assert baselines[3] == pytest.approx(plain.votes(items, 3, majority), abs=0.015)
    fair = fmean(plain.f(a["fair"], [a["good"]]) for a in items if {"fair", "good"} <= a.keys())
    assert result.summary["workers"]["fair"]["accuracy"] == pytest.approx(fair)


def test_a_pair_is_one_item_whichever_way_round_it_was_shown():
    labels, random = crowd(classes=3)[0], np.random.default_rng(0)
    rows = [
        (worker, *random.permutation([f"{item}a", f"{item}b"]), [f"{item}a", f"{item}b", None][k])
        for item, worker, k in labels.rows()
    ]
    pairs = pl.DataFrame(rows, ["worker", "left", "right", "label"], orient="row")
    check_tests(compared(pairs), by_item(labels.rows()), plain.same, 0.1)


def test_scores_of_labels_are_as_by_hand():
    labels, truth = crowd(read=1)
    result, items = compared(labels, truth=truth), by_item(labels.rows())

    def plurality(voters, judge):
        return plain.same(judge, multimode(voters))

    good = result.summary["workers"]["good"]
    agreement = fmean(plain.same(a["good"], [a[p] for p in PEOPLE]) for a in items)
    assert good["low"] < good["agreement"] == pytest.approx(agreement) and agreement < good["high"]
    right = labels.join(truth, "item").select(
        "worker", right=pl.col("label") == pl.col("label_right")
    )
    assert good["accuracy"] == pytest.approx(right.filter(worker="good")["right"].mean())

    rows = {row["people"]: row for row in result.summary["baselines"]}
    assert rows[1]["agreement"] == pytest.approx(plain.votes(items, 1, plurality))
    assert rows[3]["agreement"] == pytest.approx(plain.votes(items, 3, plurality), abs=0.015)
    assert rows[5]["agreement"] is None  # Five voters leave nobody to judge them.
    all_five = [
        plurality([a[p] for p in PEOPLE], t) for a, t in zip(items, truth["label"], strict=True)
    ]
    assert rows[5]["accuracy"] == pytest.approx(fmean(all_five), abs=0.01)
    assert rows[1]["accuracy"] == pytest.approx(
        right.filter(pl.col("worker").is_in(PEOPLE))["right"].mean()
    )


def test_scores_of_ratings_are_as_by_hand_on_any_scale():
    labels = crowd(read=1)[0]
    items = by_item(labels.rows())
    chance = 2 * np.var([answers[person] for answers in items for person in PEOPLE])
    moved = labels.with_columns(pl.col("label") * 0.1 + 1000)
    plain_scale, other = (compared(each, level="interval") for each in (labels, moved))
    assert other.tests["p_value"].to_list() == pytest.approx(plain_scale.tests["p_value"].to_list())
    for size, slack in (1, 1e-9), (2, 0.03):
        expected = plain.votes(items, size, lambda v, judge: 1 - (fmean(v) - judge) ** 2 / chance)
        found = other.baselines.filter(people=size)["agreement"].item()
        assert found == pytest.approx(expected, abs=slack)


def test_other_models_and_the_order_of_rows_change_nothing():
    labels = crowd()[0]
    twins = [labels.filter(worker="poor").with_columns(worker=pl.lit(f"t{n}")) for n in range(6)]
    more = pl.DataFrame({"worker": [f"t{n}" for n in range(6)], "group": "Models"})
    joined = pl.concat([labels, *twins]).sample(fraction=1, shuffle=True, seed=0)
    assert compared(joined, pl.concat([plain.GROUPS, more])).summary == compared(labels).summary


@pytest.mark.parametrize("aided", [{"ana"}, set(SKILL)])
def test_readings_that_started_from_suggestions_are_left_out(aided):
    rows = sets()
    shown = {(item, worker): Suggestion((), worker in aided) for item, worker, _ in rows}
    result = compared(replace(as_spans(rows), suggestions=shown))
    assert set(result.tests["person"]) == set(PEOPLE) - aided
    assert f"left out: {sum(each.shown for each in shown.values())}." in result.report()
