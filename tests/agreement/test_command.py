"""`crowdtally agreement`, its Python twin, and the section of a report."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pytest

import crowdtally
from crowdtally.agreement.summary import agreement_summary
from crowdtally.formats.corpus import write_corpus
from crowdtally.reports.page import _environment
from crowdtally.spans.samples import sample_corpus
from crowdtally.spans.simulate import simulate_spans
from tests.agreement.test_coefficients import LEVELS, crowd, long

WORDS = ["awful", "bad", "so-so", "decent", "great"]
ROWS = long(crowd(1, 4, 40, top=4, gaps=0.2)).drop_nans().with_columns(pl.col("label").cast(int))
GROUPS = pl.DataFrame({"worker": [0, 1, 2], "group": ["<b>", "<b>", "alone"]})


@pytest.fixture
def run(cli, tmp_path):
    def run(rows, *arguments, **dialect):
        rows.write_csv(tmp_path / "answers.csv", **dialect)
        return cli("agreement", tmp_path / "answers.csv", *arguments)

    return run


def alpha(level, rows=ROWS):
    return agreement_summary(rows, level)["alpha"]


@pytest.mark.parametrize("level", LEVELS)
def test_json_has_the_figures_of_a_report(run, level):
    status, out, err = run(ROWS, "--level", level, "--json")
    found, expected = json.loads(out), agreement_summary(ROWS, level)
    assert (status, err, found.pop("warnings")) == (0, "", [])
    assert len(found["worker_pairs"].pop("listed")) == 6
    assert found == expected
    assert found["low"] < found["alpha"] < found["high"]


def test_the_text_has_each_question_group_and_pair(run, tmp_path):
    GROUPS.write_csv(tmp_path / "groups.csv")
    rows = pl.concat(ROWS.with_columns(question=pl.lit(name)) for name in ("taste", "smell"))
    status, out, err = run(rows, "--level", "ordinal", "--groups", tmp_path / "groups.csv")
    assert status == 0
    for part in (
        f"ordinal: {alpha('ordinal'):.3f} (95% interval",
        "taste",
        "<b>",
        "weighted kappa",
    ):
        assert part in out
    assert "Workers with no group count only overall: 1, such as '3'" in err


def test_a_scale_is_mentioned_only_where_no_level_is_given(run):
    slider = long([range(400), [value + 0.5 for value in range(400)]])
    for rows in ROWS, slider:
        status, out, err = run(rows, "--json")
        assert (status, json.loads(out)["alpha"]) == (0, alpha("nominal", rows))
        assert "`--level ordinal` is probably meant" in err
    assert run(ROWS, "--level", "nominal").err == ""
    assert run(ROWS.with_columns(pl.col("label") % 2)).err == ""
    random = np.random.default_rng(0)
    codes = np.where(
        random.random((4, 400)) < 0.7,
        random.integers(6, size=400),
        random.integers(6, size=(4, 400)),
    )
    assert run(long(codes)).err == ""


def test_words_take_their_order_from_the_scale(run):
    words = pl.col("label").replace_strict(dict(enumerate(WORDS)))
    rows = ROWS.with_columns(pl.when(worker=0).then(words.str.to_uppercase()).otherwise(words))
    assert json.loads(run(rows, "--scale", ",".join(WORDS), "--json").out)["alpha"] == alpha(
        "ordinal"
    )
    assert json.loads(run(rows, "--json").out)["alpha"] == alpha("nominal")
    for arguments, cause in (
        (["--level", "ordinal"], "--scale"),
        (["--scale", "bad,great"], "not on"),
    ):
        status, out, err = run(rows, *arguments)
        assert (status, out) == (2, "")
        assert cause in err
        assert "answers.csv, line " in err


def test_decimal_commas_and_gaps_read_as_the_clean_file_does(run):
    rows = ROWS.with_columns(pl.col("label") + 0.25)
    typed = rows.with_columns(pl.col("label").cast(str).str.replace(r"\.", ","))
    gaps = pl.DataFrame([(0, 8, "N/A"), (1, 8, None)], typed.schema, orient="row")
    out = run(pl.concat([typed, gaps]), "--level", "ratio", "--json", separator=";").out
    assert json.loads(out)["alpha"] == alpha("ratio", rows)


@pytest.mark.parametrize(
    ("label", "arguments", "message"),
    [
        ("-2", ["--level", "ratio"], "line 3: The ratio level has no place for -2"),
        ("inf", ["--level", "interval"], "line 3: The rating 'inf'"),
        ("2", ["--documents", "texts.jsonl"], "--documents does not apply to labels"),
    ],
)
def test_what_cannot_be_measured_is_refused(run, label, arguments, message):
    rows = pl.DataFrame({"item": ["a", "a"], "worker": ["x", "y"], "label": ["1", label]})
    status, out, err = run(rows, *arguments)
    assert (status, out) == (2, "")
    assert message in err


def test_an_undefined_alpha_is_null_and_no_fault(run):
    rows = ROWS.with_columns(label=pl.lit("same"))
    assert json.loads(run(rows, "--json").out)["alpha"] is None
    assert "undefined, since the answers never vary" in run(rows).out


def test_each_choice_of_several_ticks_is_a_question(run):
    ticks = [(1, "x", "cat"), (1, "x", "dog"), (1, "y", "cat"), (2, "x", None), (2, "y", "dog")]
    rows = pl.DataFrame(ticks, ["item", "worker", "label"], orient="row")
    found = json.loads(run(rows, "--multiple", "--level", "interval", "--json").out)
    alphas = {row["question"]: row["alpha"] for row in found["questions"]}
    assert alphas == pytest.approx({"cat": 1, "dog": -0.5})
    assert "give --multiple" in run(rows).err


def test_pairs_agree_whichever_side_they_were_shown_on(run):
    rows = [(f"a{n}", f"b{n}", f"{'ab'[n % 2]}{n}") for n in range(12)]
    shown = [("x", a, b, won) for a, b, won in rows] + [("y", b, a, won) for a, b, won in rows]
    frame = pl.DataFrame(shown, ["worker", "left", "right", "label"], orient="row")
    found = json.loads(run(frame, "--json").out)
    assert (found["level"], found["alpha"], found["items"]) == ("ordinal", 1, 12)
    assert crowdtally.measure_agreement(frame).summary == found


def test_spans_have_the_figures_of_their_report(cli, tmp_path):
    corpus = simulate_spans(sample_corpus(12), n_workers=3, readers=3)
    write_corpus(corpus, path := tmp_path / "annotations.csv")
    merged = crowdtally.aggregate_spans(corpus, model="vote", k=2).summary["agreement"]
    found = json.loads(cli("agreement", path, "--json").out)
    assert merged.items() <= found.items()
    assert crowdtally.measure_agreement(corpus).pairs.columns == ["first", "second", "shared", "f"]
    assert f"F between two readers: {merged['pairwise_f']:.3f} (95%" in cli("agreement", path).out
    assert "does not apply to spans" in cli("agreement", path, "--level", "ordinal").err
    bare = crowdtally.measure_agreement(pl.read_csv(path))
    assert (bare.alpha, bare.summary["pairwise_f"]) == (None, merged["pairwise_f"])


def test_pandas_in_gives_pandas_out():
    frame = pd.DataFrame(ROWS.rename({"item": "task"}).to_dict(as_series=False))
    with pytest.warns(crowdtally.CrowdtallyWarning, match="no group"):
        result = crowdtally.measure_agreement(frame, level="interval", groups=GROUPS)
    assert result.alpha == alpha("interval")
    assert result.groups["alpha"].isna().tolist() == [False, True]
    assert isinstance(result.pairs, pd.DataFrame)
    assert result.questions.empty
    assert f"{result.alpha:.3f}" in repr(result)
    assert "group &lt;b&gt;" in result._repr_html_()
    with pytest.raises(crowdtally.InputError, match="Choose from nominal"):
        crowdtally.measure_agreement(frame, level="Likert")


@pytest.mark.parametrize("level", ["nominal", "ordinal"])
def test_the_section_shows_what_is_defined_and_escapes_names(level):
    page = _environment().from_string(
        '{% import "agreement/section.html" as agreement %}{{ agreement.section(summary) }}'
    )
    html = page.render(summary=agreement_summary(ROWS, level, groups=GROUPS))
    assert f"alpha is {alpha(level):.2f}</strong> (95% interval" in html
    assert "&lt;b&gt;" in html
    assert "<b>" not in html
    assert "A row is blank" in html
    assert "undefined here" in page.render(summary=agreement_summary(ROWS.head(2), level))
