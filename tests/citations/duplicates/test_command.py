"""`crowdtally duplicates` and `find_duplicates`, from files to files."""

import csv

import pandas as pd
import polars as pl
import pytest
import rispy

import crowdtally

WALKING = "Early walking after hip surgery in frail adults"
TABLE = f"""id,title,authors,year,journal,volume,pages
1,{WALKING},Okafor C,2014,Geriatr Surg,22,231-9
2,=Gout among Maltese fishermen,Borg M,2011,Rheuma,4,10-19
007,{WALKING},Okafor C,2013,Age and Mobility,8,S41
"""
RIS = f"""TY  - JOUR
ID  - 1
TI  - Sleep in submariners
PY  - 2001
ER  -

TY  - JOUR
ID  - 2
TI  - {WALKING}.
AU  - Okafor, Chidi
PY  - 2014
JO  - Geriatric Surgery
VL  - 22
SP  - 231
EP  - 239
AB  - {"Walking on the first day shortened the stay in hospital. " * 2}
KW  - hip
ER  -

TY  - JOUR
ID  - 3
ER  -
"""


@pytest.fixture(autouse=True)
def searches(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.csv").write_text(TABLE)
    (tmp_path / "b.ris").write_text(RIS)


def read(path):
    with open(path, encoding="utf-8-sig", newline="") as file:  # noqa: PTH123
        return list(csv.DictReader(file))


def studies(path="out.csv"):
    return {row["id"]: row["study"] for row in read(path)}


def answer(same):
    """Fill in the first pair, and save the sheet as a German Excel would."""
    sheet = pl.read_csv("pairs.csv", infer_schema=False).with_columns(same=pl.lit(same))
    sheet.write_csv("pairs.csv", separator=";")


def test_every_record_gets_an_id_of_its_own_and_a_study(cli):
    run = cli("duplicates", "a.csv", "b.ris", "--out", "out.csv")
    assert run.out.splitlines()[1].split() == ["6", "1", "5", "1"]
    alone = ["a.csv:2", "007", "b.ris:1", "b.ris:2", "3"]
    assert studies() == {"a.csv:1": "b.ris:2"} | {name: name for name in alone}
    joined, formula, doubted, *_ = read("out.csv")
    assert (joined["file"], joined["line"]) == ("a.csv", "2")
    assert joined["reason"] == "Same title, authors, year, journal, volume and pages"
    assert formula["title"].startswith("'=")
    assert doubted["doubtful"] in ("a.csv:1", "b.ris:2")


def test_the_order_of_files_changes_no_study(cli):
    cli("duplicates", "a.csv", "b.ris", "--out", "out.csv")
    cli("duplicates", "b.ris", "a.csv", "--out", "back.csv")
    assert studies() == studies("back.csv")


def test_repeated_ids_and_files_of_one_name_stay_distinct(cli, tmp_path):
    (tmp_path / "later").mkdir()
    (tmp_path / "later/a.csv").write_text(TABLE + TABLE.splitlines()[1])
    cli("duplicates", "a.csv", "later/a.csv", "a.csv", "--out", "out.csv")
    assert len(read("out.csv")) == len(studies()) == 10
    assert len(set(studies().values())) == 3


def test_ris_has_the_fullest_record_of_each_study(cli, tmp_path):
    cli("duplicates", "a.csv", "b.ris", "--out", "out.ris")
    written = rispy.load(tmp_path / "out.ris", encoding="utf-8")
    assert len(written) == 5
    assert [entry["year"] for entry in written if entry.get("keywords") == ["hip"]] == ["2014"]


@pytest.mark.parametrize(("same", "count"), [("Yes", 4), ("no", 5)])
def test_answers_are_followed_and_kept(cli, same, count):
    words = ("duplicates", "a.csv", "b.ris", "--out", "out.csv", "--doubtful", "pairs.csv")
    cli(*words)
    (pair,) = read("pairs.csv")
    assert {pair["first_year"], pair["second_year"]} == {"2013", "2014"}
    assert "id 007" in (pair["first"], pair["second"])
    answer(same)
    for _ in range(2):
        assert cli(*words).out.splitlines()[1].split()[2:] == [str(count), "0"]
        assert len(set(studies().values())) == count
        assert [row["same"] for row in read("pairs.csv")] == [same.lower()]


def test_a_join_can_be_undone(cli, tmp_path):
    (tmp_path / "pairs.csv").write_text("first,second,same\na.csv:1,b.ris:2,no\n")
    cli("duplicates", "a.csv", "b.ris", "--out", "out.csv", "--doubtful", "pairs.csv")
    assert len(set(studies().values())) == 6


@pytest.mark.parametrize(
    ("sheet", "message"),
    [
        ("first,second,same\n1,007,perhaps\n", "line 2: Cannot read 'perhaps'"),
        ("first,second,same\n1,7,yes\n", "line 2: No record has the id '7'"),
        ("first,second,same\n1,007,yes\n007,1,no\n", "line 2: This answer contradicts"),
        ("name,phone\nAnn,5\n", "no column 'first'"),
    ],
)
def test_a_faulty_sheet_is_refused_and_left_as_it_is(cli, tmp_path, sheet, message):
    (tmp_path / "pairs.csv").write_text(sheet)
    run = cli("duplicates", "a.csv", "--out", "out.csv", "--doubtful", "pairs.csv")
    assert (run.status, message in run.err) == (2, True), run.err
    assert (tmp_path / "pairs.csv").read_text() == sheet
    assert not (tmp_path / "out.csv").exists()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["a.csv", "--out", "a.csv"], "would replace this input"),
        (["a.csv", "--out", "out.docx"], "Cannot write duplicates as 'docx'"),
        (["a.csv", "--out", "out.csv", "--doubtful", "out.csv"], "file of their own"),
        (["labels.csv", "--out", "out.csv"], "These are not citations"),
        (["missing.ris", "--out", "out.csv"], "missing.ris"),
    ],
)
def test_bad_arguments(cli, tmp_path, words, message):
    (tmp_path / "labels.csv").write_text("item,worker,label\n1,ann,yes\n")
    run = cli("duplicates", *words)
    assert (run.status, message in run.err) == (2, True), run.err
    assert (tmp_path / "a.csv").read_text() == TABLE


def test_a_table_of_titles_alone(cli, tmp_path):
    (tmp_path / "titles.csv").write_text(f"id,title\n1,{WALKING}\n2,{WALKING.upper()}\n3,Gout\n")
    cli("duplicates", "titles.csv", "--out", "out.csv")
    assert studies() == {"1": "1", "2": "1", "3": "3"}


def test_pandas_in_gives_pandas_out():
    records = pd.read_csv("a.csv", dtype={"id": str})
    found = crowdtally.find_duplicates(records)
    assert repr(found) == "Duplicates(records=3, duplicates=0, studies=3, doubtful=1)"
    decided = crowdtally.find_duplicates(records, decisions=found.doubtful.assign(same=True))
    assert isinstance(decided.records, pd.DataFrame)
    assert decided.records["study"].tolist() == ["1", "2", "1"]
    assert decided.unique["id"].tolist() == ["1", "2"]
