"""Models read first, and people get what stays in doubt. The crowds are simulated."""

import json
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from crowdtally.adaptive.groups import with_groups
from crowdtally.adaptive.offers import Offers, even_order
from crowdtally.adaptive.policy import Policy
from crowdtally.adaptive.stopping import REASONS, advise, decide
from crowdtally.adaptive.values import BEFORE_ANY_FIT
from crowdtally.errors import InputError
from crowdtally.labels.commands import next_readings
from crowdtally.labels.replay import LabelRecording
from tests.labels.people_and_models import TRUTH, groups_of, sharing_mistakes
from tests.labels.tables import accuracy

pytestmark = pytest.mark.filterwarnings("ignore::crowdtally.errors.CrowdtallyWarning")

POLICY = Policy(model_groups=frozenset({"model"}), min_readings=2, max_readings=3, audit_share=0)
PEOPLE = sharing_mistakes("person", 8, together=1, faithful=0.85)
MODELS = sharing_mistakes("model", 3, together=0.8, faithful=0.9)
LABELS = pl.concat([PEOPLE, MODELS]).filter(pl.col("item") < 300)
GROUPS = groups_of(LABELS)


@pytest.mark.parametrize(
    ("people", "models", "reader", "price", "value", "audited", "reason"),
    [
        (3, 9, "model", 0.0, 0.0, False, "model"),
        (0, 0, "model", 0.5, 0.0, False, "model"),
        (0, 1, "model", 0.01, 0.0, True, "settled"),
        (0, 1, "model", 0.01, 0.1, False, "doubt"),
        (1, 0, "person", 0.06, 0.0, False, "minimum"),
        (0, 1, "person", 0.06, 0.0, False, "settled"),
        (2, 9, "person", 0.06, 0.1, False, "doubt"),
        (2, 9, "person", 0.06, 0.0, True, "audit"),
        (3, 9, "person", 0.06, 0.1, True, "maximum"),
    ],
)
def test_the_rules_beside_models(people, models, reader, price, value, audited, reason):
    given = (people + models, value, price, audited, models, reader == "model")
    reasons, priority = decide(POLICY, *(np.array([each]) for each in given))
    assert REASONS[reasons[0]] == reason
    assert (priority[0] > 0) == (reason not in ("settled", "maximum"))


def test_each_model_that_has_read_an_item_halves_the_value_of_another_but_not_of_a_person():
    fitted = replace(BEFORE_ANY_FIT, readings=np.array([5]))
    values = [advise(fitted, POLICY, ["a"], [5], who, [3])["value"][0] for who in ("", "model")]
    assert values == [0.25, 0.25 / 8]


def test_a_table_of_groups_gives_prices_that_the_options_override():
    groups = pl.DataFrame(
        [("a", "llm", "x", 0.001), ("b", "llm", "y", 0.003), ("c", "crowd", None, 0.1)],
        schema=["worker", "group", "model", "price"],
        orient="row",
    )
    policy = with_groups(Policy(group_prices={"crowd": 0.2}), groups)
    assert (policy.model_groups, policy.group_prices) == ({"llm"}, {"llm": 0.002, "crowd": 0.2})
    assert with_groups(Policy(), groups.drop("price")).price_of("llm") == 0


def test_an_even_spread_has_the_free_models_too():
    offers = Offers.of(LabelRecording(LABELS, POLICY, truth=TRUTH, groups=GROUPS).readings, POLICY)
    drawn = offers.affordable(even_order(offers), 0.25)
    assert offers.is_model[drawn].sum() == 900
    assert (np.bincount(offers.item[drawn]) == 3 + 2).all()


def test_next_sends_unread_items_to_a_model_and_disputed_ones_to_people(tmp_path):
    checked = LABELS.filter(pl.col("worker").str.starts_with("model") | (pl.col("item") < 100))
    pl.DataFrame({"item": range(301), "text": "x"}).write_csv(tmp_path / "items.csv")
    policy = with_groups(Policy(audit_share=0), GROUPS)
    advice = next_readings(checked, policy, groups=GROUPS, items=tmp_path / "items.csv")
    advice = advice.cast({"item": pl.Int64})
    assert advice.filter(group="model").select("item", "reason").rows() == [(300, "model")]
    split = MODELS.group_by("item").agg(split=pl.col("label").n_unique() > 1)
    unchecked = advice.join(split, on="item").filter(pl.col("item").is_between(100, 299))
    assert unchecked.filter("split")["wanted"].all()
    assert unchecked.filter("split")["value"].min() > unchecked.remove("split")["value"].max()


def test_replay_buys_models_first_then_people_for_gold_and_doubts(cli, tmp_path):
    tables = {"labels": LABELS, "groups": GROUPS, "truth": TRUTH.head(300), "gold": TRUTH.head(15)}
    for name, table in tables.items():
        table.write_csv(tmp_path / f"{name}.csv")
    files = [part for name in list(tables)[1:] for part in (f"--{name}", tmp_path / f"{name}.csv")]
    ran = cli("replay", tmp_path / "labels.csv", *files, "--budget=0.25", "--out", tmp_path / "out")
    assert "person 600 2,400 25% 0.06 36.00" in " ".join(ran.out.split())
    used, items = (pl.read_csv(tmp_path / "out" / f"{name}.csv") for name in ("used", "items"))
    summary = json.loads((tmp_path / "out" / "summary.json").read_text())
    assert used.head(900).join(GROUPS, on="worker")["group", "reason"].unique().rows() == [
        ("model", "model")
    ]
    assert set(used.filter(reason="minimum")["item"]) <= set(range(15))
    assert used.tail(-900).filter(pl.col("item") < 15)["item"].n_unique() == 15
    assert [(g["group"], g["used"], g["available"], g["cost"]) for g in summary["groups"]] == [
        ("model", 900, 900, 0),
        ("person", 600, 2400, 36),
    ]
    assert summary["quality"] == pytest.approx(accuracy(items, TRUTH.tail(-15)))
    assert summary["quality"] > accuracy(LABELS.filter(worker="person0"), TRUTH)
    assert "600 of 2,400" in (tmp_path / "out" / "report.html").read_text()


def test_gold_must_leave_something_to_score():
    with pytest.raises(InputError, match="is also gold"):
        LabelRecording(LABELS, POLICY, truth=TRUTH.head(30), gold=TRUTH.head(30))
