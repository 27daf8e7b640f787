"""Files of comparisons, and the commands that take them."""

import json

import pandas as pd
import polars as pl
import pytest
from scipy.stats import kendalltau

import crowdtally
from crowdtally.errors import InputError
from crowdtally.formats.options import DETECT, TableOptions
from crowdtally.formats.pairs import read_pairs

pytestmark = pytest.mark.filterwarnings("ignore::crowdtally.CrowdtallyWarning")

READ = [("w", "x", "y", 1), ("w", "y", "z", -1), ("v", "z", "x", 0)]
ARENA = [
    {"model_a": a, "model_b": b, "winner": won, "judge": by, "conversation_a": [{"role": "user"}]}
    for (by, a, b, _), won in zip(READ, ["model_a", "model_b", "tie (bothbad)"], strict=True)
]


def read(tmp_path, text, options=DETECT):
    (path := tmp_path / "pairs.txt").write_text(text, encoding="utf-8")
    return read_pairs(path, options).rows()


@pytest.mark.parametrize(
    "text",
    [
        "worker,left,right,label\nw,x,y,x\nw,y,z,z\nv,z,x,\n",
        "My study\n\nWorker;Left;Right;Label\nw; x ;y;X\n\nw;y;z;z\nv;z;x;Tie\n",
        "worker,left,right,label\nw,x,y,x\nw,y,z,z\nv,z,x,NA\nv,x,x,x\n",
        "rater\tItem A\tItem B\tpreferred\nw\tx\ty\tA\nw\ty\tz\tB\nv\tz\tx\tboth\n",
        "worker,left,right,choice\nw,x,y,left\nw,y,z,RIGHT\nv,z,x,draw\n",
        "id,judge,model_a,model_b,winner_model_a,winner_model_b,winner_tie\n"
        "1,w,x,y,1,0,0\n2,w,y,z,0,1,0\n3,v,z,x,0,0,1\n",
        json.dumps(ARENA),
        "\n".join(map(json.dumps, ARENA)),
    ],
)
def test_every_spelling_reads_alike(tmp_path, text):
    assert read(tmp_path, text) == READ


def test_a_tie_beside_a_winner_and_a_loser_is_a_tie(tmp_path):
    rows = read(tmp_path, "worker,winner,loser,tie\nw,x,y,False\nw,y,z,True\n")
    assert [row[3] for row in rows] == [1, 0]


def test_agreement_is_on_one_prompt_whatever_other_ids_a_file_has():
    pairs = crowdtally.simulate_pairs(6, 10, 200).pairs
    alpha = crowdtally.measure_agreement(pairs).alpha
    assert crowdtally.measure_agreement(pairs.with_row_index("id")).alpha == alpha
    assert crowdtally.measure_agreement(pairs.with_row_index("question_id")).alpha is None
    with pytest.warns(crowdtally.CrowdtallyWarning, match="look like comparisons"):
        crowdtally.read_labels(pairs.with_row_index("id"))


def test_an_empty_row_of_a_sheet_is_no_tie():
    drawn = crowdtally.draw_audit(crowdtally.aggregate_pairs(crowdtally.simulate_pairs().pairs), 20)
    sheet = drawn.sample.with_columns(label=pl.Series(["left"] * 8 + [None] * 12))
    with pytest.warns(crowdtally.CrowdtallyWarning, match="no answer: 12 of 20"):
        drawn.estimate(sheet)


def test_ids_that_look_like_sides_are_ids(tmp_path):
    rows = read(tmp_path, "worker,left,right,label\nw,b,a,a\nw,tie,a,tie\nw,a,b,tie\n")
    assert [row[3] for row in rows] == [-1, 1, 0]


def test_codes_for_the_sides_are_refused_until_they_are_explained(tmp_path):
    text = "worker,left,right,label\nw,x,y,1\nw,y,z,2\nv,z,x,0\n"
    with pytest.raises(InputError, match=r"line 2.*'1' is neither 'x' nor 'y'.*--recode"):
        read(tmp_path, text)
    options = TableOptions(recode={"1": "left", "2": "right", "0": "tie"})
    assert read(tmp_path, text, options) == READ


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("worker,left,right,label\nw,x,y,x\nw,y,z,x\n", "line 3.*'x' is neither 'y' nor 'z'"),
        ("worker,left,right,label\nw,x,y,x\nw,x,y,y\nw,y,z,left\n", "line 4.*another way"),
        ("worker,left,right,label\nw,x,,x\n", "line 2.*'right' is empty"),
        ("worker,left,right,label\nw,x,y,\n", "empty in every row"),
        ("worker,left,right\nw,x,y\n", "no column of winners"),
        ("item,worker,label\nx,w,1\n", "no columns of the two items"),
        ("worker,left,right,label\nw,x,x,x\n", "with itself"),
    ],
)
def test_a_fault_is_named(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)


def test_crowd_kits_frame_gives_pandas_back():
    given = {"worker": [1, 2, 2], "left": [7, 8, 7], "right": [8, 7, 9], "label": [7, 7, None]}
    items = crowdtally.aggregate_pairs(pd.DataFrame(given)).items
    assert isinstance(items, pd.DataFrame)
    assert list(items.columns[:5]) == ["item", "score", "low", "high", "rank"]
    assert items.set_index("item").loc["7", ["wins", "ties"]].tolist() == [2, 1]


@pytest.fixture(scope="module")
def merged(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pairs")
    crowd = crowdtally.simulate_pairs(30, 10, 500, ties=0.1)
    crowd.pairs.write_csv(folder / "pairs.csv")
    crowd.truth.write_csv(folder / "truth.csv")
    texts = crowd.truth.select("item", text="<b>about</b> " + pl.col("item"))
    crowdtally.aggregate_pairs(folder / "pairs.csv", items=texts).save(folder / "out")
    return folder


def test_check_and_convert_know_comparisons(cli, tmp_path):
    (arena := tmp_path / "arena.json").write_text(json.dumps(ARENA))
    found = json.loads(cli("check", arena, "--json").out)
    assert (found["content"], found["items"], found["classes"][""]["tie"]) == ("pairs", 3, 1)
    assert cli("convert", arena, tmp_path / "pairs.csv").status == 0
    assert read_pairs(tmp_path / "pairs.csv").rows() == READ


def test_score_finds_the_kind_and_counts_every_pair(cli, merged):
    found = json.loads(cli("score", merged / "out/items.csv", merged / "truth.csv", "--json").out)
    both = pl.read_csv(merged / "out/items.csv").join(pl.read_csv(merged / "truth.csv"), "item")
    tau = kendalltau(both["score"], both["label"]).statistic
    assert (found["tau"], found["accuracy"]) == pytest.approx((tau, (1 + tau) / 2))
    assert "<b>about" not in (merged / "out/report.html").read_text(encoding="utf-8")


def test_next_lists_pairs_as_far_as_they_pay(cli, merged, tmp_path):
    def listed(*options):
        assert (
            cli("next", merged / "pairs.csv", "--out", tmp_path / "next.csv", *options).status == 0
        )
        return pl.read_csv(tmp_path / "next.csv")

    assert listed("--error-cost", 0.01).is_empty()
    pairs = listed("--error-cost", 100)
    assert pairs.height == 30 and (pairs["left"] != pairs["right"]).all()


def test_a_replay_keeps_to_its_budget(cli, merged, tmp_path):
    options = ("--budget", 0.8, "--min-readings", 1, "--truth", merged / "truth.csv")
    assert cli("replay", merged / "pairs.csv", *options, "--out", tmp_path).status == 0
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert summary["used"] == read_pairs(tmp_path / "used.csv").height <= 400
    assert summary["quality"] > 0.8 and summary["reasons"]["doubt"]


def test_an_audit_of_every_pair_gives_the_true_share(cli, merged, tmp_path):
    assert cli("audit", "draw", merged / "out", "--size", 435, "--out", tmp_path).status == 0
    sheet, true = (
        pl.read_csv(tmp_path / "sheet.csv"),
        dict(pl.read_csv(merged / "truth.csv").rows()),
    )
    assert sheet["left_text"][0] == f"<b>about</b> {sheet['left'][0]}"
    said = ["left" if true[a] > true[b] else "right" for a, b in sheet["left", "right"].rows()]
    assert 0.4 < said.count("left") / len(said) < 0.6
    sheet.with_columns(label=pl.Series(said), left=pl.lit("1-Jan")).write_csv(
        tmp_path / "sheet.csv"
    )
    run = cli("audit", "estimate", tmp_path, tmp_path / "sheet.csv", "--json")
    (measure,) = json.loads(run.out)["measures"]
    scored = json.loads(cli("score", merged / "out/items.csv", merged / "truth.csv", "--json").out)
    assert measure["estimate"] == pytest.approx(scored["accuracy"], abs=1e-4)
    again = crowdtally.aggregate_pairs(merged / "pairs.csv", gold=tmp_path / "checked.csv")
    assert again.summary["counts"]["gold"] == 435 and again.summary["convergence"]["converged"]


def test_a_small_audit_holds_the_true_share():
    crowd = crowdtally.simulate_pairs(60, 10, 400)
    result, true = crowdtally.aggregate_pairs(crowd.pairs), dict(crowd.truth.rows())
    both = result.items.join(crowd.truth, "item")
    share = (1 + kendalltau(both["score"], both["label"]).statistic) / 2
    held = 0
    for seed in range(20):
        drawn = crowdtally.draw_audit(result.items, 80, seed=seed)
        pairs = drawn.sample["right", "left"].rows()  # The expert's own table has them turned.
        rows = [(a, b, max(a, b, key=true.get)) for a, b in pairs]
        figure = drawn.estimate(pl.DataFrame(rows, ["left", "right", "label"], orient="row"))
        held += figure["low"][0] <= share <= figure["high"][0]
    assert held >= 18
