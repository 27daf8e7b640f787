"""Tables as people save them give the clean file's result, or a message that settles it."""

import codecs
import csv
import gzip
import json

import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from crowdtally.errors import InputError
from crowdtally.formats.labels import read_gold, read_groups, read_labels
from crowdtally.formats.options import TableOptions
from crowdtally.formats.output import write_csv, write_json
from crowdtally.formats.tables import delimited
from crowdtally.formats.tables import opening as tables
from crowdtally.formats.tables.opening import read_table

pytestmark = pytest.mark.usefixtures("heard")

CLEAN = "item,worker,label\n007,NA,yes\n7,NA,no\n7,Zoë,yes\n"
ROWS = [("007", "NA", "yes"), ("7", "NA", "no"), ("7", "Zoë", "yes")]
BODY = CLEAN.partition("\n")[2]

SAVED = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", " "),
    "pandas' json": pd.DataFrame(ROWS, columns=["item", "worker", "label"]).to_json(),
    "bars": CLEAN.replace(",", "|"),
    "padded": CLEAN.replace(",", ", "),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "doubled returns": CLEAN.replace("\n", "\r\r\n"),
    "no last line end": CLEAN.rstrip(),
    "bom": codecs.BOM_UTF8 + CLEAN.encode(),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "utf-16 with no mark": CLEAN.encode("utf-16-be"),
    "windows-1252": CLEAN.encode("cp1252"),
    "gzip": gzip.compress(CLEAN.encode()),
    "separate accents": CLEAN.replace("ë", "e\u0308"),
    "title": "Screening, round 2, final, really\nTask:,abstracts\n\n" + CLEAN,
    "title with a stray quote": 'The 5" screen study\n' + CLEAN,
    "excel's hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "empty rows and columns": ",,,,\n" + "".join(f",{x},\n,,,,\n\n" for x in CLEAN.split()),
    "trailing commas": "item,worker,label\n" + BODY.replace("\n", ",,\n"),
    "quoted": "".join('"' + x.replace(",", '","') + '"\n' for x in CLEAN.split()),
    "usual names": "Item ID,ANNOTATOR,Answer\n" + BODY,
    "crowd-kit's names": "task,worker,label\n" + BODY,
    "questions as items": "question,worker,answer\n" + BODY,
    "raters and a topic": "id,Topic,NA,Zoë\n007,gout,yes,\n7,flu,no,yes\n",
    "pandas' index": "".join(f"{i or ''},{x}\n" for i, x in enumerate(CLEAN.split())),
    "joined files": "item,worker,label\n007,NA,yes\nitem,worker,label\n7,NA,no\n7,Zoë,yes\n",
    "a column a rater": "Paper,NA,Zoë,Notes\n007,yes,,hard\n7,no,yes,\n",
    "raters from R, with totals": "id,NA,Zoë\n007,yes,NA\n7,no,yes\nTotal,2,1\n",
    "json lines": "\n".join(json.dumps({"item": i, "worker": w, "label": x}) for i, w, x in ROWS),
    "json": json.dumps([{"item": i, "rater": w, "label": x} for i, w, x in ROWS], indent=1),
}


@pytest.mark.parametrize("way", SAVED)
def test_however_it_was_saved(way, save):
    assert read_labels(save(SAVED[way])).rows() == ROWS


def workbook(path, **sheets):
    with xlsxwriter.Workbook(path) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for index, row in enumerate(rows):
                sheet.write_row(index + 2, 1, row)
    return path


def test_workbook_with_a_title_numbers_and_a_sheet_of_notes(tmp_path):
    rows = [["My study"], [], ["Item", "Rater", "Answer"], ["007", "NA", 1], [7, "NA", 0.5]]
    path = workbook(tmp_path / "a.xlsx", Notes=[["Read me"], ["first"]], Data=rows)
    assert read_labels(path).rows() == [("007", "NA", "1"), ("7", "NA", "0.5")]


def test_workbook_errors_name_the_row_and_the_sheet(tmp_path):
    rows = [["item", "worker", "label"], ["a", "w", "x"]]
    path = workbook(tmp_path / "a.xlsx", One=rows, Two=[*rows, [], ["b", None, "x"]])
    with pytest.raises(InputError, match=r"'One', 'Two'.*--sheet"):
        read_labels(path)
    assert read_labels(path, TableOptions(sheet="One")).height == 1
    with pytest.raises(InputError, match="line 6: 'worker' is empty"):
        read_labels(path, TableOptions(sheet="Two"))


def test_frames_and_parquet_keep_integer_ids(tmp_path):
    frame = pd.DataFrame({"task": [1, 2], "worker": ["a ", "b"], "label": [1.0, None]})
    assert read_labels(frame).rows() == [(1, "a", "1"), (2, "b", None)]
    read_labels(frame).write_parquet(tmp_path / "a[1].parquet")
    assert read_labels(tmp_path / "a[1].parquet").rows() == [(1, "a", "1"), (2, "b", None)]


@pytest.mark.parametrize(
    ("index", "items"),
    [
        (pd.Index(["b", "a"]), ["b", "a"]),
        (pd.Index(["b", "a"], name="ref"), ["b", "a"]),
        (pd.RangeIndex(2, name="pmid"), [0, 1]),
        (pd.Index([30, 10]), [30, 10]),
        (pd.MultiIndex.from_arrays([["b", "a"], ["q", "q"]], names=[None, "question"]), ["b", "a"]),
        (pd.RangeIndex(2), [1, 2]),
    ],
)
def test_a_wide_pandas_frame_keeps_its_index_as_the_items(index, items):
    labels = read_labels(pd.DataFrame({"Ann": ["x", "x"], "Bob": ["x", "y"]}, index=index))
    assert labels.select("item", "worker").rows() == [(i, w) for i in items for w in ("Ann", "Bob")]


@pytest.mark.parametrize("column", ["item", "name"])
def test_a_column_of_ids_beats_the_row_numbers_that_a_filter_left(column):
    frame = pd.DataFrame({column: ["a", "b"], "rater1": "x", "rater2": "y"}, index=[7, 3])
    assert read_labels(frame)["item"].to_list() == ["a", "a", "b", "b"]


def test_large_files_give_the_same_rows_in_compact_columns(save, tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "_COMPACT_BYTES", 0)
    monkeypatch.setattr(tables, "_COMPACT_ROWS", 0)
    path = save(CLEAN.replace("7,Zoë", " 7,Zoë") + "\n8,a,\n")
    read_table(path).write_parquet(tmp_path / "a.parquet")
    for labels in map(read_labels, (path, tmp_path / "a.parquet")):
        assert labels.rows() == [*ROWS, ("8", "a", None)]
        assert labels["item"].dtype == pl.Categorical


def test_long_json_lines_read_as_short_ones_do(save):
    rows = [("007", 1, True), (7, "NA", 0.5), (12345678901234567, "é", None), (8, 2, 1.0)]
    text = "".join(
        json.dumps({"item": i, "worker": w, "label": x}, ensure_ascii=False) + "\n"
        for i, w, x in rows
    )
    assert read_labels(save(text * 2000)).rows() == read_labels(save(text)).rows() * 2000


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("item;worker;label\na;w;1,5\nb;w;1,0\n", ["1.5", "1.0"]),
        ('item,worker,label\na,w,"1,5"\nb,w,2\n', ["1.5", "2"]),
        ("item,worker,label\na,w,1.000e+00\nb,w,−1\n", ["1.0", "-1"]),
        ('item,worker,label\na,w,"a,b"\nb,w,#DIV/0!\n', ["a,b", None]),
        ('item\tworker\tlabel\na\tw\t"big\nb\tw\t5" wide\n', ['"big', '5" wide']),
        ('item\tworker\tlabel\na\tw\t"a ""b"""\nb\tw\t5" wide\n', ['a "b"', '5" wide']),
        ('item,worker,label\na,w,5" wide\nb,w,6" wide\n', ['5" wide', '6" wide']),
    ],
)
def test_spelling_of_labels(text, labels, save):
    assert read_labels(save(text))["label"].to_list() == labels


def test_an_ambiguous_comma_is_settled_by_an_option(save):
    path = save("item\tworker\tlabel\na\tw\t1,250\n")
    with pytest.raises(InputError, match=r"line 2.*--decimal"):
        read_labels(path)
    assert read_labels(path, TableOptions(decimal=","))["label"][0] == "1.250"
    assert read_labels(path, TableOptions(decimal="."))["label"][0] == "1250"


@pytest.mark.parametrize(
    ("label", "encoding"),
    [("½", "utf-8"), ("½", "utf-8-sig"), ("✓", "utf-8"), ("€5", "cp1252"), ("Größe", "cp1252")],
)
@pytest.mark.parametrize("rows", [1, 200])
def test_symbols_do_not_hide_the_encoding(label, encoding, rows, save):
    text = "item,worker,label\n" + "".join(f"{n},w{n % 3},{label}\n" for n in range(rows))
    assert set(read_labels(save(text.encode(encoding)))["label"]) == {label}


def test_an_accent_far_down_a_file_settles_its_encoding(save, heard):
    text = "item,worker,label\n" + "1,ann,yes\n" * 150_000 + "2,Zoë,yes\n"
    assert read_labels(save(text.encode("cp1252")))["worker"][-1] == "Zoë"
    assert "line 150002: Read as Windows-1252" in heard[0]


def test_another_script_is_not_taken_for_windows_1252(save):
    path = save("item,worker,label\n1,Наталья,включить\n".encode("cp1251"))
    with pytest.raises(InputError, match=r"line 2.*--encoding"):
        read_labels(path)
    assert read_labels(path, TableOptions(encoding="cp1251")).row(0)[1] == "Наталья"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("item,worker,label\n", "no labels"),
        ("a,w,yes\nb,w,no\n", "first row should name the columns"),
        ("5,1,0\n6,0,1\n7,1,0\n", "first row should name the columns"),
        ("item,person,label\na,w,x\n", "--worker-column"),
        ("item,rater,annotator,label\na,w,v,x\n", "Both 'rater' and 'annotator'.*--worker-column"),
        ("item,worker,label,label\na,w,x,y\n", "Both 'label'"),
        ('Title\n\nitem,worker,label\na,w,"two\nlines"\n\n,w,x\n', "line 7: 'item' is empty"),
        ("item,worker,label\na,w,x\n\nb,w,x,y\n", "line 4: This row has 4 cells"),
        ('item,worker,label\na,w,x\nb,w,"x\nc,w,y\n', "line 3: A quotation mark"),
        ('{"item": 1, "worker": 1, "label": 1}\n\n{"item": 2,\n', "line 3: This is not valid JSON"),
        ('[\n{"item": 1, "worker": 1, "label": 1},\n{"item": 2}]', "line 3: 'worker' is empty"),
        ("item,worker,label\na,é,x\n".encode() + "b,é,x\n".encode("cp1252"), "line 3.*not UTF-8"),
        ("item,worker,label\na,w,x\nb,w,y\0\n", "line 3.*NUL byte"),
        ("doc,worker,start,end,label\na,w,0,1,x\n", "aggregate spans"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\1\2", "not a text file"),
        pytest.param(gzip.compress(CLEAN.encode())[:-9], "cut short", id="half a gzip file"),
        (b"PAR1 and nothing more", "damaged"),
        (b"PK\x03\x04 and nothing more", "workbook"),
    ],
)
def test_faults_are_named_with_their_line(content, message, save):
    with pytest.raises(InputError, match=message):
        read_labels(save(content))


def test_doubtful_cells_are_reported(save, heard):
    labels = read_labels(save("item,worker,label\n1.0,Ann,NA\n2.0,ann,x\n"))
    assert labels.rows() == [("1", "Ann", "NA"), ("2", "ann", "x")]
    assert ["ends in .0" in heard[0], "a class" in heard[1], "two workers" in heard[2]] == [
        True
    ] * 3


def test_named_columns_apply_to_gold_and_groups_only_where_they_exist(save):
    options = TableOptions(item="ref", worker="who", label="said")
    assert read_labels(save("Ref,who,said,label\na,w,x,y\n"), options).rows() == [("a", "w", "x")]
    assert read_gold(save("ref,Truth,note\na,x,n\n"), options).rows() == [("a", "x", "n")]
    assert read_groups(save("worker,group\nw,g\nw,g\nv,\n"), options).rows() == [("w", "g")]
    with pytest.raises(InputError, match="no column 'ref'"):
        read_labels(save("item,who,said\na,w,x\n"), options)
    with pytest.raises(InputError, match="line 3: Worker 'w' is in both"):
        read_groups(save("worker,group\nw,g\nw,h\n"))


def test_spellings_of_a_group_are_one(save):
    groups = read_groups(save("worker,group\na,novice\nb,NOVICE\nc,novice\n"))
    assert groups["group"].to_list() == ["novice"] * 3


def test_raters_with_no_ids_or_no_shared_classes(save):
    numbered = read_labels(save("rater1,rater2\nx,y\nx,x\n"))
    assert numbered.select("item", "worker").rows() == [
        (i, f"rater{w}") for i in (1, 2) for w in (1, 2)
    ]
    with pytest.raises(InputError, match="--layout wide"):
        read_labels(path := save("item,Ann,Bob\na,x,y\n"))
    assert read_labels(path, TableOptions(layout="wide")).height == 2


cells = st.text("=+-@'\"\t\r\n ,;|1aé😀", min_size=1, max_size=5).filter(str.strip)


@given(st.lists(st.tuples(cells, cells), min_size=1, max_size=6))
def test_our_csv_holds_no_formula_and_reads_back_unchanged(tmp_path_factory, rows):
    path = tmp_path_factory.getbasetemp() / "formulas.csv"
    frame = pl.DataFrame(rows, ["item", "label"], orient="row").with_columns(
        pl.lit("-1").alias("=x")
    )
    write_csv(frame, path)
    with path.open(newline="", encoding="utf-8") as file:
        for cell in (cell.lstrip() for row in csv.reader(file) for cell in row):
            assert cell[0] not in "=@+-" or not cell[1:].strip("1")
    assert read_table(path).equals(frame)


def test_json_output_is_strict(tmp_path):
    write_json({"a": float("nan"), "b": pl.Series([1, 2]).to_numpy()}, tmp_path / "a.json")
    assert json.loads((tmp_path / "a.json").read_text()) == {"a": None, "b": [1, 2]}


def test_a_quoted_cell_of_tabs_and_line_breaks_is_one_cell(save):
    assert read_table(save('a\tb\n1\t"x\ny\t\tz"\n')).rows() == [("1", "x\ny\t\tz")]
