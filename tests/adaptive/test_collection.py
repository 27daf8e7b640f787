"""The policy on fitted crowds: live choices, `next` and `replay`."""

import json

import numpy as np
import polars as pl
import pytest

from crowdtally.adaptive.policy import Policy
from crowdtally.adaptive.replay import replay
from crowdtally.adaptive.stopping import advise, shopping_list
from crowdtally.labels.aggregate import aggregate_labels
from crowdtally.labels.models.correlated import CorrelatedWorkers
from crowdtally.labels.policy import LabelValues, reading_values
from crowdtally.labels.replay import LabelRecording
from crowdtally.labels.scoring import score_labels
from crowdtally.labels.simulate import simulate_crowd
from tests.adaptive.offering import best_for

pytestmark = pytest.mark.filterwarnings("ignore::crowdtally.errors.CrowdtallyWarning")


def read(path):
    return pl.read_csv(path, infer_schema=False)


@pytest.fixture(scope="module")
def screening():
    """Experts and novices, and two more items: novices split on `torn` and agree on `clear`."""
    means = {"expert": np.full(2, 4.0), "novice": np.full(2, 0.9)}
    crowd = simulate_crowd(
        400, groups={"expert": 6, "novice": 12}, mean=means, covariance=0.05 * np.eye(2)
    )
    groups = crowd.groups.cast(pl.String)
    novices = groups.filter(group="novice")["worker"]
    rows = [("torn", novices[0], "0"), ("torn", novices[1], "1")]
    rows += [("clear", worker, "1") for worker in novices[:9]]
    extra = pl.DataFrame(rows, schema=["item", "worker", "label"], orient="row")
    return pl.concat([crowd.labels.select(extra.columns).cast(pl.String), extra]), groups


@pytest.fixture(scope="module")
def fitted(screening):
    return reading_values(CorrelatedWorkers().fit(screening[0], groups=screening[1]))


def test_an_arriving_worker_gets_the_doubtful_item_and_never_the_settled_one(fitted):
    policy = Policy(audit_share=0)
    assert best_for(fitted, policy, "new", "novice", {"clear": 9, "torn": 2}) == "torn"
    assert best_for(fitted, policy, "new", "novice", {"clear": 9}) is None
    assert best_for(fitted, policy, "new", "unheard of", {"clear": 9, "torn": 2}) == "torn"


def test_the_minimum_comes_before_any_doubt(fitted):
    advice = advise(fitted, Policy(audit_share=0), ["torn", "unread"], [2, 0], "unheard of")
    assert shopping_list(advice)["item"].to_list() == ["unread", "torn"]


def test_an_expert_is_kept_for_doubt_and_only_at_a_fair_price(fitted):
    def best_buy(price, item="torn"):
        policy = Policy(group_prices={"expert": price})
        return advise(fitted, policy, [item], [2])["group"].item()

    assert (best_buy(0.08), best_buy(1.0)) == ("expert", "novice")
    assert best_buy(0.08, "clear") == "novice"
    torn = {"clear": 9, "torn": 2}
    assert best_for(fitted, Policy(group_prices={"expert": 0.5}), "new", "expert", torn) == "torn"
    assert best_for(fitted, Policy(group_prices={"expert": 9.0}), "new", "expert", torn) is None


def test_values_reach_another_process_whole(fitted):
    items, policy = ["torn", "clear", "unread"], Policy(miss_cost=5)
    copy = LabelValues.from_bytes(fitted.to_bytes())
    assert advise(copy, policy, items, [2, 9, 0]).equals(advise(fitted, policy, items, [2, 9, 0]))


def test_open_leases_spread_the_work(fitted):
    values = advise(fitted, Policy(), ["torn", "torn"], [2, 4])["value"]
    assert values[1] == pytest.approx(values[0] / 4)


def test_a_branch_that_nobody_took_is_no_doubt():
    labels = simulate_crowd(200, 10, 8, questions=2).labels.cast(pl.String)
    on_branch = pl.col("question") == pl.col("question").max()
    said = labels.filter(~on_branch).group_by("item").agg((pl.col("label") == "0").all())
    plain = said.filter("label")["item"].to_list()
    fit = CorrelatedWorkers().fit(labels.filter(~(on_branch & pl.col("item").is_in(plain))))
    advice = advise(reading_values(fit), Policy(audit_share=0), plain, [8] * len(plain))
    assert set(advice["reason"]) == {"settled"}


def test_next_lists_unread_and_doubtful_items_within_a_budget(cli, tmp_path, screening):
    labels, out = tmp_path / "labels.csv", tmp_path / "next.csv"
    screening[0].write_csv(labels)
    (tmp_path / "items.csv").write_text("item,title\nunread,A title\n")
    (tmp_path / "gold.csv").write_text("item,label\ntorn,1\n")
    run = ("next", labels, "--audit-share", 0, "--out", out)
    assert cli(*run, "--items", tmp_path / "items.csv").status == 0
    reasons = dict(read(out).select("item", "reason").rows())
    assert (next(iter(reasons)), reasons["torn"]) == ("unread", "doubt")
    assert "clear" not in reasons
    cli(*run, "--gold", tmp_path / "gold.csv")
    assert "torn" not in read(out)["item"]
    assert "pays for 3" in cli(*run, "--budget", 0.18).out
    assert read(out).height == 3
    assert cli("next", labels, "--out", labels).status == 2


@pytest.fixture(scope="module")
def crowd():
    return simulate_crowd(500, 25, 8, mean=np.full(2, 1.3), seed=1)


@pytest.fixture(scope="module")
def replayed(crowd):
    policy = Policy(error_cost=1000, audit_share=0.04)
    return replay(LabelRecording, crowd.labels, budget=0.5, policy=policy, truth=crowd.truth)


def test_adaptive_beats_an_even_spread_within_the_budget(replayed):
    fixed = replayed.curves.filter(pl.col("cost") < 0.51, method="Fixed redundancy")
    assert replayed.summary["quality"] > fixed["quality"].max() + 0.01
    used = replayed.tables["used"]
    assert used.unique(["item", "worker"]).height == used.height <= 2000
    readings = used.group_by("item").agg(pl.len(), audited=(pl.col("reason") == "audit").any())
    assert (readings.height, readings["len"].min()) == (500, 2)
    assert set(readings.filter("audited")["len"]) == {8}


def test_the_report_leads_with_the_money_saved_and_the_accuracy_lost(
    crowd, replayed, show, tmp_path
):
    whole = score_labels(aggregate_labels(crowd.labels).items, crowd.truth).overall.accuracy
    bought = score_labels(replayed.tables["items"], crowd.truth).overall.accuracy
    saved = 0.06 * (crowd.labels.height - replayed.tables["used"].height)
    told = replayed.summary
    assert (told["saved"], told["quality_lost"]) == pytest.approx((saved, whole - bought))
    replayed.save(tmp_path)
    text = show((tmp_path / "report.html").read_text(encoding="utf-8")).inner_text("#summary")
    assert f"saved {saved:.2f} of 240.00" in text
    assert f"{whole - bought:.3f} in accuracy" in text
    assert "That is the default price" in text


def test_without_a_price_or_truth_the_report_says_what_it_can(show, tmp_path):
    labels = simulate_crowd(30, 6, 4).labels
    replay(LabelRecording, labels, budget=0.75, policy=Policy(price=0), adaptive=False).save(
        tmp_path
    )
    text = show((tmp_path / "report.html").read_text(encoding="utf-8")).inner_text("#summary")
    assert "saved 25% of the work, by buying 90 of the 120 labels" in text
    assert "against the merge of all the labels" in text
    assert "money saved" not in text


def test_undrawn_labels_truth_and_row_order_steer_nothing(crowd, replayed):
    labels, used = crowd.labels.cast(pl.String), replayed.tables["used"]
    undrawn = labels.join(used, on=["item", "worker"], how="anti")
    flipped = undrawn.with_columns(pl.col("label").replace({"0": "1", "1": "0"}))
    other = pl.concat([used.drop("reason"), flipped]).sample(fraction=1, shuffle=True, seed=0)
    again = replay(
        LabelRecording, other, budget=0.5, policy=Policy(error_cost=1000, audit_share=0.04)
    )
    assert again.tables["used"].equals(used)
    assert again.tables["items"].equals(replayed.tables["items"])


def test_group_prices_set_the_cost(screening):
    labels, groups = screening
    policy = Policy(price=1, group_prices={"expert": 10}, error_cost=1000)
    again = replay(LabelRecording, labels, budget=0.3, policy=policy, groups=groups)
    used = again.tables["used"]

    def cost(rows):
        return rows.height + 9 * rows.join(groups.filter(group="expert"), on="worker").height

    assert 0.25 * cost(labels) < cost(used) <= 0.3 * cost(labels)
    assert (again.summary["cost"], again.summary["whole_cost"]) == (cost(used), cost(labels))


@pytest.mark.parametrize("policy", ["adaptive", "even"])
def test_the_command_answers_for_every_item_even_on_a_tiny_budget(cli, tmp_path, policy):
    simulate_crowd(30, 6, 4, questions=2, classes=3).labels.write_csv(tmp_path / "labels.csv")
    out = tmp_path / "out"
    run = cli("replay", tmp_path / "labels.csv", "--budget", 0.1, "--policy", policy, "--out", out)
    assert run.status == 0
    items = pl.read_csv(out / "items.csv")
    assert (items.height, items["n_labels"].sum(), read(out / "used.csv").height) == (60, 24, 24)
    assert np.allclose(items.select(pl.selectors.starts_with("p_")).sum_horizontal(), 1, atol=1e-4)
    assert json.loads((out / "summary.json").read_text())["policy"] == policy
    assert "Fixed redundancy" in (out / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--budget", 50), "such as 0.5"),
        (("--budget", 0.001), "one reading"),
        (("--budget", 0.5, "--group-price", "expert"), "expert=0.50"),
    ],
)
def test_bad_settings_write_nothing(cli, tmp_path, options, message):
    simulate_crowd(10, 4, 3).labels.write_csv(tmp_path / "labels.csv")
    run = cli("replay", tmp_path / "labels.csv", "--out", tmp_path / "out", *options)
    assert (run.status, message in run.err) == (2, True)
    assert not (tmp_path / "out").exists()
