"""Questions that are asked only after certain answers. The crowds here are simulated."""

import numpy as np
import polars as pl
import pytest

from crowdtally import aggregate_labels, draw_audit, read_labels, score_labels, simulate_crowd
from crowdtally.errors import InputError
from crowdtally.labels.branches.finding import find_branches
from crowdtally.labels.inputs import build_table
from crowdtally.labels.policy import reading_values
from tests.labels.tables import labels

GALAXIES = {
    "edge": {"shape": ["1"]},
    "bar": {"shape": ["1"], "edge": ["0"]},
    "arms": {"shape": ["1"], "edge": ["0"]},
}
STATED = pl.DataFrame(
    [("edge", "shape", "1"), ("bar", "edge", "0"), ("arms", "edge", "0")],
    schema=["question", "after", "label"],
    orient="row",
)


def crowd(items=300, seed=0, **settings):
    """Everybody answers all four questions."""
    made = simulate_crowd(items, 5, 5, questions=4, mean=1.5, seed=seed, **settings)
    names = dict(zip(made.truth["question"].unique().sort(), ["shape", *GALAXIES], strict=True))
    named = pl.col("question").replace_strict(names), pl.col("label").cast(pl.String)
    return made.labels.with_columns(*named), made.truth.with_columns(*named)


def said(question, label, *keys):
    return ((pl.col("question") == question) & (pl.col("label") == label)).any().over(keys)


def on_the_path(*keys):
    disk, face_on = said("shape", "1", *keys), said("edge", "0", *keys)
    return (pl.col("question") == "shape") | disk & ((pl.col("question") == "edge") | face_on)


def branching(items=300, seed=0):
    rows, truth = crowd(items, seed)
    return rows.filter(on_the_path("item", "worker")), truth.filter(on_the_path("item"))


def found(rows):
    return find_branches(build_table(rows))


def thinned(rows, share, seed):
    return rows.filter(np.random.default_rng(seed).random(rows.height) < share)


@pytest.mark.parametrize("aim", [{}, {"miss_cost": 5}, {"recall": 0.9}, {"model": "majority"}])
@pytest.mark.parametrize("branches", [True, STATED])
def test_only_answers_that_the_merged_earlier_ones_lead_to_are_kept(aim, branches, warned):
    rows, _ = branching()
    result = aggregate_labels(rows, branches=branches, **aim)
    every = aggregate_labels(rows, branches=False, **aim).items
    assert result.items.equals(result.items.filter(on_the_path("item")))
    if "recall" not in aim:  # Its threshold depends on which items are kept.
        assert result.items.equals(every.filter(on_the_path("item")))
    summary, left_out = result.summary, every.height - result.items.height
    assert summary["settings"]["branches"] == GALAXIES
    assert sum(question["ruled_out"] for question in summary["questions"]) == left_out > 100
    assert f"do not lead to them: {left_out}." in summary["reason"]
    assert summary["counts"]["labels"] == rows.height
    sentence = "'edge' only when 'shape' is '1'; 'arms' only when 'edge' is '0'; 'bar' only when"
    assert any(sentence in warning for warning in warned) == (branches is True)


def test_the_summary_describes_the_answers_that_were_kept():
    result = aggregate_labels(branching()[0], recall=0.9)
    for about in result.summary["questions"]:
        kept = result.items.filter(question=about["question"])
        assert about["items"] == kept.height
        assert about["class_shares"]["1"] == pytest.approx(kept["p_1"].mean())
        assert 0.9 <= kept.filter(label="1")["p_1"].sum() / kept["p_1"].sum() < 0.95


def test_a_question_that_applies_to_no_item_still_has_a_report():
    rows = [(i, w, "0", "shape") for i in range(9) for w in "ab"]
    rows += [(0, "c", "1", "shape"), (0, "c", "0", "edge")]
    result = aggregate_labels(labels(*rows), branches=STATED.head(1), model="majority")
    assert set(result.items["question"]) == {"shape"}
    assert "do not lead to them: 1." in result.report()


def test_gold_opens_and_closes_branches_and_is_not_lost_in_silence():
    rows, _ = branching()
    plain = aggregate_labels(rows, branches=False).items
    stray = plain.filter((pl.col("question") == "edge") & ~on_the_path("item")).head(2)
    gold = pl.concat([stray, plain.filter(item=stray["item"][0], question="shape")])
    result = aggregate_labels(rows, gold=gold.select("item", "question", label=pl.lit("1")))
    assert result.items.filter("gold", question="edge")["item"].to_list() == [stray["item"][0]]
    assert "Gold among them: 1;" in result.summary["reason"]


@pytest.mark.parametrize("seed", range(3))
def test_branches_are_found_in_small_thinned_and_untidy_tables(seed):
    assert found(branching(6, seed)[0]) == GALAXIES
    rows, _ = branching(600, seed)
    assert found(thinned(rows, 0.7, seed)) == GALAXIES
    strays = crowd(600, seed)[0].filter(~on_the_path("item", "worker"), question="edge").head(2)
    assert found(pl.concat([rows, strays]))["edge"] == GALAXIES["edge"]
    changed = rows.filter(question="shape", label="1").head(200).with_columns(label=pl.lit("0"))
    assert found(pl.concat([rows, changed])) == GALAXIES


def test_a_question_with_two_ways_to_it_is_kept_on_both():
    """`bar` is asked straight after one shape, and after `edge` for the other."""
    smooth, disk = (said("shape", label, "item", "worker") for label in "01")
    question = pl.col("question")
    asked = (question == "shape") | (question == "edge") & disk
    asked |= (question == "bar") & (smooth | said("edge", "0", "item", "worker"))
    result = aggregate_labels(crowd()[0].filter(asked))
    paths = result.items.pivot("question", index="item", values="label")
    paths = paths.select("shape", "edge", pl.col("bar").is_not_null()).unique().rows()
    assert set(paths) == {("0", None, True), ("1", "0", True), ("1", "1", False)}


@pytest.mark.parametrize("share", [1, 0.8, 0.5, 0.1])
def test_labels_that_are_missing_at_random_show_no_branches(share):
    for seed in range(10):
        rows, _ = crowd(100, seed, classes=3, class_shares=(0.9, 0.08, 0.02))
        assert found(thinned(rows, share, seed)) == {}


@pytest.mark.parametrize("owner", ["item", "worker"])
def test_a_question_that_some_items_or_workers_never_got_is_no_branch(owner):
    """Only those who miss `edge` ever meet the shape 2, and most of their readings do."""
    rows = crowd()[0].filter(pl.col("question").is_in(["shape", "edge"]))
    apart = pl.col(owner) < 2 + 98 * (owner == "item")
    odd = apart & (pl.col("question") == "shape") & ((pl.col("item") + pl.col("worker")) % 5 > 0)
    rows = rows.with_columns(label=pl.when(odd).then(pl.lit("2")).otherwise("label"))
    assert found(rows.filter(~apart | (pl.col("question") == "shape"))) == {}


def test_real_tables_branch_only_if_their_workflow_did(real_data):
    export = read_labels(real_data / "formats" / "zooniverse_questions.csv")
    assert found(export) == {"T1": {"T0": ["Yes"]}}
    for name in "babe", "medrel", "loneliness", "snow_affect", "hs_brexit":
        rows = read_labels(real_data / "labels" / name / "labels.csv")
        for share in 1, 0.5, 0.1:
            assert found(thinned(rows, share, seed=0)) == {}, name


def test_stated_branches_are_checked(warned):
    rows, _ = branching(20)
    with pytest.raises(InputError, match="follows from itself"):
        aggregate_labels(rows, branches=STATED.with_columns(question=pl.lit("edge")))
    with pytest.raises(InputError, match="no column named 'after'"):
        aggregate_labels(rows, branches=STATED.drop("after"))
    with pytest.raises(InputError, match="Row 1 has no label"):
        aggregate_labels(rows, branches=STATED.with_columns(label=pl.lit("")))
    aggregate_labels(rows, branches=STATED.with_columns(pl.all().replace({"1": "7", "bar": "b"})))
    assert any("Nobody answered 'shape' with '7', which leads to 'edge'" in w for w in warned)
    assert any("Nobody answered 'b'" in warning for warning in warned)


def test_a_stray_follow_up_is_worth_little_to_one_more_reading():
    rows, _ = branching()
    result = aggregate_labels(rows)
    edge = [question.name for question in result.model.table_.questions].index("edge")
    plain, values = reading_values(result.model), reading_values(result.model, GALAXIES)
    for item, disk in result.items.filter(question="shape").select("item", "p_1").rows():
        row = values.items[str(item)]
        assert values.asked[edge][row] == pytest.approx(plain.asked[edge][row] * disk)


def test_scores_and_audits_see_only_the_answers_that_were_kept(warned):
    rows, truth = branching()
    result = aggregate_labels(rows)
    scores = score_labels(result.items, truth)
    assert f"wrong answer to another question: {scores.missing}. Where" in warned[-1]
    sample = draw_audit(result.items, size=200).sample
    assert sample.join(result.items, on=["item", "question"]).height == 200


def test_the_commands_follow_branches(cli, tmp_path):
    (rows, _), path = branching(60), tmp_path / "labels.csv"
    rows.write_csv(path)
    STATED.write_csv(stated := tmp_path / "branches.csv")

    def impossible(*command):
        assert cli(*command, "--out", tmp_path / "out").status == 0
        items = pl.read_csv(tmp_path / "out" / "items.csv", infer_schema=False)
        return items.filter(~on_the_path("item")).height

    merge = "aggregate", "labels", path
    assert impossible(*merge) == impossible(*merge, "--branches", stated) == 0
    assert impossible(*merge, "--no-branches") > 0
    assert impossible("replay", path, "--budget", "0.6") == 0
    assert cli(*merge, "--branches", stated, "--no-branches", "--out", tmp_path).status == 2
    assert "seem to branch" in cli("next", path).err
