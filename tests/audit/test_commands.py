"""`crowdtally audit`, from files to files, on simulated crowds."""

import json
from pathlib import Path

import polars as pl
import pytest

import crowdtally
from tests.audit.results import fill

CROWD = crowdtally.simulate_crowd(300, 10, 3, class_shares=(0.8, 0.2))
NAMED = {
    "item": pl.col("item").cast(pl.String).str.zfill(3),
    "label": pl.col("label").replace_strict({0: "Exclude", 1: "Include"}),
}
LABELS, TRUTH = (frame.with_columns(**NAMED) for frame in (CROWD.labels, CROWD.truth))


@pytest.fixture
def run(cli):
    def succeed(line, status=0):
        done = cli(*line.split())
        assert done.status == status, done.err
        return done

    return succeed


@pytest.fixture
def results(run):
    LABELS.write_csv("labels.csv")
    TRUTH.select("item", title=pl.format("=Étude <b>{}</b>", "item")).write_csv("texts.csv")
    run("aggregate labels labels.csv --items texts.csv --out results")


@pytest.fixture
def sheet(run, results):
    run("audit draw results --size 80 --out audit")
    return fill("audit/sheet.csv", TRUTH)


def measures(run, answers):
    return json.loads(run(f"audit estimate audit {answers} --json").out)["measures"]


def test_the_sheet_shows_the_text_and_hides_the_answer(run, results):
    run("audit draw results --size 80 --out audit")
    assert Path("audit/sheet.csv").read_bytes().startswith("\ufeffrow,item,label,".encode())
    sheet = pl.read_csv("audit/sheet.csv", infer_schema=False)
    assert sheet.columns == ["row", "item", "label", "choices", "title", "ref"]
    assert sheet["label"].null_count() == 80
    assert sheet["title"].to_list() == [f"'=Étude <b>{item}</b>" for item in sheet["item"]]
    in_python = crowdtally.draw_audit(crowdtally.aggregate_labels(LABELS, items="texts.csv"), 80)
    assert in_python.sample["item"].to_list() == sheet["item"].to_list()
    assert "nothing is filled in" in run("audit estimate audit audit/sheet.csv", 2).err


def test_a_sheet_gives_the_same_figures_as_spreadsheets_save_it(run, sheet):
    clean = measures(run, "audit/sheet.csv")
    mangled = sheet.sort("label").with_columns(
        pl.col("item").cast(int), pl.col("label").str.to_uppercase() + " "
    )
    mangled.write_excel("saved.xlsx")
    text = "My checks\r\n" + mangled.write_csv(separator=";", line_terminator="\r\n") + ";;;;;\r\n"
    Path("saved.csv").write_bytes(text.encode("cp1252"))
    sheet.head(30).select("item", "label").write_csv("first.csv")
    sheet.slice(25).write_csv("second.csv")
    for answers in "saved.xlsx", "saved.csv", "first.csv second.csv", "audit/checked.csv":
        assert measures(run, answers) == clean


def test_a_sheet_says_what_is_wrong_or_missing(run, sheet):
    sheet.with_columns(label=sheet["label"].scatter(4, "Inclde")).write_csv("typo.csv")
    assert "typo.csv, line 6: The answer 'Inclde'" in run("audit estimate audit typo.csv", 2).err
    sheet.with_columns(pl.col("item").sort()).write_csv("torn.csv")
    assert "only some columns sorted" in run("audit estimate audit torn.csv", 2).err
    assert not Path("audit/estimates.csv").exists()
    fill("audit/sheet.csv", TRUTH, 50)
    assert "no answer: 30 of 80" in run("audit estimate audit audit/sheet.csv").err
    assert "audit draw" in run("audit estimate results typo.csv", 2).err


def test_the_report_and_summary_show_the_checked_figures_first(run, sheet, show):
    for _ in range(2):
        said = run("audit estimate audit audit/sheet.csv").out
    assert "Missed positives" in said
    assert next(iter(json.loads(Path("results/summary.json").read_text()))) == "checked"
    for folder, first in (
        ("results", ["Checked figures", "Summary"]),
        ("audit", ["Checked figures"]),
    ):
        page = show(Path(folder, "report.html").read_text(encoding="utf-8"), 390)
        assert page.locator("h2").all_inner_texts()[:2] == first
        assert page.locator("#checked-figures svg").count() == 1
        assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_answers_go_back_as_gold_and_the_estimate_stands(run, sheet):
    before = measures(run, "audit/sheet.csv")
    run("aggregate labels labels.csv --gold audit/checked.csv --out results")
    assert pl.read_csv("results/items.csv")["gold"].sum() == 80
    assert measures(run, "audit/sheet.csv") == before
    assert "merged again" in run("audit estimate audit audit/sheet.csv").err
    assert "Checked figures" not in Path("results/report.html").read_text(encoding="utf-8")


def test_a_larger_draw_adds_a_sheet_and_none_replaces_one(run, sheet):
    filled = Path("audit/sheet.csv").read_bytes()
    run("audit draw results --size 80 --out audit")
    for other in "--size 80 --seed 1", "--size 40":
        assert "holds an audit" in run(f"audit draw results {other} --out audit", 2).err
    assert "of its own" in run("audit draw results --size 9 --out results", 2).err
    run("audit draw results --size 130 --out audit")
    assert Path("audit/sheet.csv").read_bytes() == filled
    assert len(fill("audit/sheet-2.csv", TRUTH)) == 50
    done = run("audit estimate audit audit/sheet.csv audit/sheet-2.csv")
    assert "Checked 130 of 300" in done.out
    assert not done.err


def forget_the_kind():
    """Earlier releases wrote the same record, but for this key."""
    record = json.loads(Path("audit/audit.json").read_text(encoding="utf-8"))
    del record["kind"]
    Path("audit/audit.json").write_text(json.dumps(record))


def test_an_audit_that_names_no_kind_still_opens(run, sheet):
    before = measures(run, "audit/sheet.csv")
    forget_the_kind()
    assert measures(run, "audit/sheet.csv") == before


SCREEN = "audit screen results --recall 0.9 --out screen --batch 60"


def test_screening_goes_from_sheet_to_sheet_and_ends_with_a_paragraph(run, results, show):
    while "Done" not in (said := run(SCREEN).out):
        fill(max(Path("screen").glob("batch-*.csv")), TRUTH)
    found = pl.read_csv("screen/checked.csv").filter(label="Include").height
    assert found >= 0.9 * TRUTH.filter(label="Include").height
    paragraph = Path("screen/methods.txt").read_text(encoding="utf-8").strip()
    assert paragraph in said
    assert f"({found} positive) had an answer" in paragraph
    page = show(Path("screen/report.html").read_text(encoding="utf-8"), 390)
    assert paragraph in page.inner_text("main")
    assert page.locator("svg").count() == 1
    elsewhere = "audit screen results --recall 0.9 --out other --answers screen/checked.csv"
    assert paragraph in run(elsewhere).out


def test_the_list_of_what_was_found_has_the_gold_too(run, results):
    gold = TRUTH.filter(label="Include").head(3)
    gold.write_csv("gold.csv")
    run("aggregate labels labels.csv --gold gold.csv --out results")
    while "Done" not in (said := run(SCREEN).out):
        fill(max(Path("screen").glob("batch-*.csv")), TRUTH)
    found = pl.read_csv("screen/found.csv", infer_schema=False)
    read = pl.read_csv("screen/checked.csv", infer_schema=False).filter(label="Include")
    assert set(found.filter(stage="gold")["item"]) == set(gold["item"].cast(pl.String))
    assert set(found.filter(pl.col("stage") != "gold")["item"]) == set(read["item"])
    assert f"in {found.height}." in said and "screen/found.csv" in said


def test_a_screening_keeps_its_sheets_answers_and_settings(run, results):
    run(SCREEN)
    sheet = fill("screen/batch-001.csv", TRUTH, 20)
    assert "batch-001.csv (empty rows: 30)" in run(SCREEN).out
    TRUTH.join(sheet.slice(20), on="item", how="semi").write_excel("rest.xlsx")
    assert "Read 50 of" in run(f"{SCREEN} --answers rest.xlsx").out
    assert "Read 50 of" in run(SCREEN).out
    assert sorted(path.name for path in Path("screen").glob("b*")) == [
        "batch-001.csv",
        "batch-002.csv",
    ]
    assert "began with `--seed 0`" in run(f"{SCREEN} --seed 1", 2).err
    run("aggregate labels labels.csv --gold screen/checked.csv --out results")
    assert "results have changed" in run(SCREEN, 2).err


def test_spans_can_be_typed_into_the_sheet_or_come_from_any_file(run):
    truth = crowdtally.sample_corpus(40)
    crowdtally.write_corpus(truth, "truth.jsonl")
    crowdtally.write_corpus(crowdtally.simulate_spans(truth, readers=3), "crowd.jsonl")
    run("aggregate spans crowd.jsonl --model vote --out results")
    run("audit draw results --size 12 --out audit")
    sheet = pl.read_csv("audit/sheet.csv", infer_schema=False)
    spans, typed = {reading.doc: reading.spans for reading in truth.readings}, []
    for doc, text in sheet.select("doc", "text").rows():
        for start, end, *_ in sorted(spans[doc], reverse=True):
            text = f"{text[:start]}[[{text[start:end]} ]]{text[end:]}"
        typed.append(text.replace(". ", ".\r\n"))
    sheet = sheet.with_columns(text=pl.Series(typed), done=pl.lit("Yes")).reverse()
    sheet.write_excel("typed.xlsx")
    figures = measures(run, "truth.jsonl")
    assert [row["measure"] for row in figures] == ["precision", "recall", "f"]
    forget_the_kind()
    assert measures(run, "typed.xlsx") == measures(run, "audit/checked.csv") == figures
    assert "Checked figures" in Path("results/report.html").read_text(encoding="utf-8")
    run("aggregate spans crowd.jsonl --gold audit/checked.csv --out again")
    sheet.with_columns(pl.col("text").str.replace("]]", "", literal=True)).write_csv("open.csv")
    assert "line 2: The text differs" in run("audit estimate audit open.csv", 2).err
    assert "These are spans" in run(SCREEN, 2).err
