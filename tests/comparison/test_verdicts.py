"""What `compare` concludes and refuses, and what a merge's report says of models."""

import json
import re

import polars as pl
import pytest

import crowdtally
from crowdtally import CrowdtallyWarning, InputError
from tests.comparison.plain import GROUPS, PEOPLE, compared, crowd

LABELS, TRUTH = crowd(items=150, read=1)


def only(*workers):
    return LABELS.filter(pl.col("worker").is_in(workers))


@pytest.fixture
def files(tmp_path):
    LABELS.with_columns(pl.format("c{}", "label").alias("label")).write_csv(tmp_path / "labels.csv")
    GROUPS.write_csv(tmp_path / "groups.csv")
    return tmp_path / "labels.csv", "--groups", tmp_path / "groups.csv"


def test_the_verdict_says_what_it_rests_on(cli, files, tmp_path):
    prices = "--price", 0.05, "--group-price", "model=0.001"
    run = cli("compare", *files, "--group", "Model", *prices, "--out", tmp_path / "out")
    assert (run.status, run.err) == (0, "")
    assert "“good” can stand in for one of these people" in run.out
    assert re.search("150 items and 5 people .crowd.*epsilon. of 0.1", run.out)
    baselines = pl.read_csv(tmp_path / "out" / "comparison_baselines.csv")
    assert baselines["people", "cost"].rows() == [(0, None), (1, 0.05), (3, 0.15)]
    assert "Cost of 1,000 items" in (tmp_path / "out" / "comparison.html").read_text()


@pytest.mark.parametrize(
    ("labels", "reason"),
    [
        (only("good", "poor"), "none read"),
        (only("good", "ana"), "only one read"),
        (LABELS.head(8 * 29), "share 30 items"),
    ],
)
def test_too_few_people_or_items_give_no_verdict(labels, reason):
    result = compared(labels, truth=TRUTH.head(29))
    good = result.summary["workers"]["good"]
    assert (good["passes"], good["winning_rate"], good["true_items"]) == (None, None, 29)
    assert reason in good["undecided"] and reason in result.verdict
    assert "no verdict" in result.report() and result.tests.is_empty()
    json.dumps(result.summary, allow_nan=False)


def test_one_tested_person_gives_figures_but_no_verdict():
    second = pl.col("item").str.slice(1).cast(int) % 150
    others = only("ben").with_columns(worker=pl.format("p{}", second))
    with pytest.warns(CrowdtallyWarning, match="no group count as people: 150"):
        good = compared(pl.concat([only("ana", "good"), others])).summary["workers"]["good"]
    assert (good["people_tested"], good["winning_rate"], good["passes"]) == (1, 1, None)


@pytest.mark.parametrize(("epsilon", "passes"), [(0.1, True), (0, False)])
@pytest.mark.parametrize("level", ["nominal", "interval"])
def test_with_no_variance_the_margin_decides(epsilon, passes, level):
    alike = LABELS.with_columns(pl.first("label").over("item"))
    good = compared(alike, epsilon=epsilon, level=level).summary["workers"]["good"]
    assert (good["passes"], good["advantage_probability"], good["agreement"]) == (passes, 1, 1)


def test_a_pass_that_needs_no_reading_is_called_out():
    number = pl.col("item").str.slice(1).cast(int)
    rare = LABELS.with_columns(label=((number < 3) & pl.col("worker").is_in(PEOPLE)).cast(int))
    summary = compared(rare).summary
    assert summary["workers"]["poor"]["passes"]
    assert "“Always the usual answer” would pass too" in summary["cautions"][0]
    assert compared(LABELS).summary["cautions"] == []


def test_a_worker_must_pass_on_every_question():
    swapped = LABELS.with_columns(pl.col("worker").replace({"good": "poor", "poor": "good"}))
    parts = {"a": LABELS, "b": swapped, "c": LABELS.head(80)}
    asked = {name: part.with_columns(question=pl.lit(name)) for name, part in parts.items()}
    result = compared(pl.concat(asked.values()))
    assert result.questions.filter(worker="good")["passes"].to_list() == [True, False, None]
    good = result.summary["workers"]["good"]
    assert (good["passes"], good["winning_rate"], good["items"]) == (False, 0, 150)
    good = compared(pl.concat([asked["a"], asked["c"]])).summary["workers"]["good"]
    assert good["passes"] is None and good["undecided"].startswith("on “c” the test needs")


def test_a_repeated_answer_counts_once():
    with pytest.warns(CrowdtallyWarning):
        twice = compared(pl.concat([LABELS, only("ana", "good")]))
    assert twice.tests.equals(compared(LABELS).tests)


def test_people_can_be_chosen_and_a_group_of_people_tested():
    groups = GROUPS.with_columns(group=pl.Series(["expert"] * 2 + ["crowd"] * 3 + ["model"] * 3))
    chosen = compared(LABELS, groups, people="expert")
    assert chosen.tests.equals(compared(only("ana", "ben", "good", "fair", "poor")).tests)
    assert "Only two people" in chosen.summary["cautions"][0]
    summary = compared(LABELS, groups, "crowd").summary
    assert (list(summary["workers"]), summary["people_groups"]) == (PEOPLE[2:], ["expert"])


def test_a_groups_price_outranks_the_column_and_that_the_usual_price():
    groups = GROUPS.with_columns(price=pl.Series([1.0, 1.0, None, None, None, 0.1, None, None]))
    result = compared(LABELS, groups, price=2)
    assert dict(result.workers["worker", "cost"].rows()) == {
        "good": 0.1,
        "fair": None,
        "poor": None,
    }
    assert result.baselines["cost"].to_list() == [None, 1.6, 4.8]
    assert "“fair” has no price" in result.report() and "People for each item" in result.report()
    assert set(compared(LABELS, groups, group_prices={"model": 0}).workers["cost"]) == {0}


def test_pandas_in_gives_pandas_out():
    pandas = pytest.importorskip("pandas")
    frames = (pandas.DataFrame(each.to_dict(as_series=False)) for each in (LABELS, GROUPS))
    result = compared(*frames, level="nominal")
    assert result.workers.set_index("worker")["passes"]["good"]
    assert all(isinstance(getattr(result, n), pandas.DataFrame) for n in ("tests", "questions"))
    assert "passes" in repr(result)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"group": "robots"}, "named 'robots'. Choose from 'crowd', 'model'"),
        ({"people": "experts"}, "named 'experts'"),
        ({"people": "model"}, "with itself"),
        ({"group": "crowd", "people": "model"}, "has only models"),
        ({"groups": GROUPS.with_columns(pl.col("worker") + "x")}, "the same workers"),
        ({"epsilon": float("nan")}, "Epsilon"),
        ({"epsilon": 10}, "Epsilon"),
        ({"price": -1}, "0 or more"),
        ({"group_prices": {"modl": 1}}, "named 'modl'"),
        ({"level": "ordinal"}, "nominal, interval"),
        ({"scale": "0..3"}, "--scale"),
    ],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises(InputError, match=message):
        compared(LABELS, **settings)


def merged(kind, labels, groups):
    if kind == "pairs":
        ends = {side: pl.col("item") + side for side in ("left", "right")}
        won = pl.when(pl.col("label") < 2).then("left").otherwise("right")
        pairs = labels.with_columns(**ends).with_columns(label=won).drop("item")
        return crowdtally.aggregate_pairs(pairs, groups=groups)
    if kind == "spans":
        ends = {"start": 9 * pl.col("label"), "end": 9 * pl.col("label") + 5, "label": pl.lit("X")}
        marks = labels.with_columns(**ends).rename({"item": "doc"})
        return crowdtally.aggregate_spans(marks, groups=groups, model="vote")
    if kind == "ratings":
        return crowdtally.aggregate_ratings(labels, groups=groups)
    words = labels.with_columns(pl.format("c{}", "label").alias("label"))
    return crowdtally.aggregate_labels(words, groups=groups, multiple=kind == "ticks")


@pytest.mark.filterwarnings("ignore::crowdtally.CrowdtallyWarning")
@pytest.mark.parametrize("kind", ["labels", "ticks", "ratings", "pairs", "spans"])
class TestAMerge:
    def test_compares_its_models_and_ranks_only_people(self, kind):
        hostile = pl.when(group="model").then(pl.lit("<i>x</i>"))
        result = merged(kind, LABELS, GROUPS.with_columns(model=hostile))
        outcomes = result.summary["comparison"]["workers"]
        assert (outcomes["good"]["passes"], outcomes["poor"]["passes"]) == (True, False)
        ranks = dict(result.workers["worker", "worst_rank"].rows())
        assert sorted(ranks[person] for person in PEOPLE) == [1, 2, 3, 4, 5]
        assert ranks["good"] is None
        report = result.report()
        assert 'id="models-as-workers"' in report and "<i>x" not in report
        table = report[report.index('id="each-worker"') :]
        row = re.search(r">good</td>.*", table)[0]
        assert "&lt;i&gt;x" in row and not re.search(r"\d\.\d", row)

    def test_of_models_alone_gives_no_verdict(self, kind):
        assert "none read" in merged(kind, only("good", "fair", "poor"), GROUPS).report()

    def test_without_models_says_nothing_of_them(self, kind):
        result = merged(kind, only(*PEOPLE), GROUPS)
        assert "comparison" not in result.summary and "model" not in result.workers.columns
        assert "are models" not in result.report()
