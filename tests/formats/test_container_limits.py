"""Each limit holds in each container: workbooks of every kind, Parquet, XML and folders."""

import gzip
import struct
import sys
import zipfile

import polars as pl
import pytest
import xlsxwriter

from crowdtally.errors import InputError
from crowdtally.formats import limits
from crowdtally.formats.check import check_file
from crowdtally.formats.tables.opening import read_table
from tests.formats.test_limits import assert_refused_under_a_cap

pytestmark = pytest.mark.usefixtures("heard")

CELLS, BOMB, CLAIM = "10,000,000 cells", "250 times", "more than 1 GB"
NEAR = [(0, 0, 0), (1, 0, 1)]  # Row, column and text of each cell.
TEXTS = ["item", "é" * 4000]


def packed(path, parts):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return path


def cell(text=None, times=1):
    start = f'<table:table-cell table:number-columns-repeated="{times}"'
    filled = f' office:value-type="string"><text:p>{text}</text:p></table:table-cell>'
    return start + (filled if text else "/>")


def row(*cells, times=1):
    return (
        f'<table:table-row table:number-rows-repeated="{times}">{"".join(cells)}</table:table-row>'
    )


def ods(path, *sheets):
    tables = (
        f'<table:table table:name="{n}">{rows}</table:table>' for n, rows in enumerate(sheets)
    )
    parts = {
        "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
        "META-INF/manifest.xml": "<manifest/>",
        "content.xml": f"<office:document-content>{''.join(tables)}</office:document-content>",
    }
    return packed(path, parts)


def xlsx(path, old="", new=""):
    """A workbook of two small sheets, with one change to the names and text of its parts."""
    with xlsxwriter.Workbook(path) as book:
        book.add_worksheet().write_column("A1", TEXTS)
        book.add_worksheet().write("B9", 5)
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name).decode() for name in archive.namelist()}
    assert old in "".join(parts.values())
    moved = "worksheets/", "anywhere/"
    changed = {n.replace(*moved): t.replace(old, new).replace(*moved) for n, t in parts.items()}
    return packed(path, changed)


def xlsb(path, cells):
    def record(kind, content=b""):
        def number(n):
            return bytes([n]) if n < 128 else bytes([n & 127 | 128]) + number(n >> 7)

        return number(kind) + number(len(content)) + content

    def wide(text):
        return struct.pack("<I", len(text)) + text.encode("utf-16-le")

    body = b"".join(
        record(0, struct.pack("<I", r) + bytes(13)) + record(7, struct.pack("<III", c, 0, text))
        for r, c, text in cells
    )
    listed = record(0x9C, bytes(8) + wide("r") + wide("S"))
    strings = b"".join(record(0x13, b"\0" + wide(text)) for text in TEXTS)
    parts = {
        "_rels/.rels": '<Relationships><Relationship Id="r" Target="xl/workbook.bin" '
        'Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/officeDocument"/>'
        "</Relationships>",
        "xl/workbook.bin": listed + record(0x90) + record(0x84),
        "xl/_rels/workbook.bin.rels": '<Relationships><Relationship Id="r" '
        'Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/worksheet" '
        'Target="worksheets/sheet1.bin"/></Relationships>',
        "xl/sharedStrings.bin": record(0x9F, struct.pack("<II", 2, 2)) + strings,
        "xl/worksheets/sheet1.bin": record(0x94, bytes(16)) + record(0x91) + body + record(0x92),
    }
    return packed(path, parts)


def xls(path, cells, rows=2, strings=2):
    """A compound file with one stream. `rows` and `strings` are the counts that it claims."""

    def record(kind, content=b""):
        return struct.pack("<HH", kind, len(content)) + content

    def book(offset):
        table = struct.pack("<IIHB", 2, strings, 4, 0) + b"item" + struct.pack("<HB", 4000, 0)
        return (
            record(0x809, struct.pack("<HH12x", 0x600, 5))
            + record(0x85, struct.pack("<IHBB", offset, 0, 1, 0) + b"S")
            + record(0xFC, table + b"\xe9" * 1000)
            + record(0x3C, b"\1" + "é".encode("utf-16-le") * 3000)
            + record(0x0A)
        )

    stream = book(len(book(0))) + record(0x809, struct.pack("<HH12x", 0x600, 0x10))
    stream += record(0x200, struct.pack("<IIHH2x", 0, rows, 0, 1))
    stream += b"".join(record(0xFD, struct.pack("<HHHI", r, c, 0, text)) for r, c, text in cells)
    stream += record(0x0A)
    count, end, tables = -(-len(stream) // 512), 0xFFFFFFFE, 16
    first = tables + 1
    chain = [0xFFFFFFFD] * tables + [end, *range(first + 1, first + count), end]
    header = struct.pack(
        "<8s16x5H6x9I", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", 0x3E, 3, 0xFFFE, 9, 6,
        0, tables, tables, 0, 4096, end, 0, end, 0,
    )  # fmt: skip
    entries = b"".join(
        struct.pack("<64sHB49xII4x", name.encode("utf-16-le"), 2 * len(name) + 2, kind, start, size)
        for name, kind, start, size in [
            ("Root Entry", 5, end, 0),
            ("Workbook", 2, first, len(stream)),
        ]
    )
    path.write_bytes(
        (header + struct.pack(f"<{tables}I", *range(tables))).ljust(512, b"\xff")
        + struct.pack(f"<{len(chain)}I", *chain).ljust(512 * tables, b"\xff")
        + entries.ljust(512, b"\0")
        + stream.ljust(512 * count, b"\0")
    )
    return path


def test_ordinary_workbooks_open(tmp_path):
    padding = cell(times=16_000), cell(times=383)
    padded = "".join(row(cell(text), *padding) for text in TEXTS) + row(*padding, times=1_048_574)
    for path in (
        ods(tmp_path / "padded.ods", padded),
        xlsx(tmp_path / "dimension.xlsx", 'ref="A1:A2"', 'ref="A1:XFD1048576"'),
        xlsx(
            tmp_path / "styled.xlsx",
            "</sheetData>",
            '<row><c r="XFD999999" s="0"/></row></sheetData>',
        ),
        xlsb(tmp_path / "a.xlsb", NEAR),
        xls(tmp_path / "a.xls", NEAR),
    ):
        assert read_table(path).to_dict(as_series=False) == {"item": TEXTS[1:]}, path.name


def refused_workbooks(folder):
    header, value = row(cell("item")), "<v>5</v></c>"
    sparse = header + row(cell(), times=5000) + row(cell(times=999), cell("x"))
    copies = [(number, 0, 1) for number in range(40_000)]
    return {
        ods(folder / "far.ods", row(cell(), times=50_000) + sparse): CELLS,
        ods(folder / "sheets.ods", *[sparse] * 50): CELLS,
        ods(folder / "wide.ods", row(cell(times=30_000), cell("x"))): "20,000 columns",
        ods(folder / "repeats.ods", header + row(cell("x" * 9999), times=999_999)): BOMB,
        ods(folder / "spaces.ods", row(cell('<text:s text:c="2000000000"/>'))): BOMB,
        ods(folder / "deep.ods", row(cell("<a>" * 200))): "100 levels",
        xlsx(folder / "other.xlsm", 'r="B9"', 'r = "xfd999999"'): CELLS,
        xlsx(
            folder / "bare.xlsx", value, f'{value}</row><row r="999999">' + f"<c>{value}" * 999
        ): CELLS,
        xlsx(folder / "copies.xlsx", value, value + '<c r="A1" t="s"><v>1</v></c>' * 99_999): BOMB,
        xlsx(folder / "claim.xlsx", 'uniqueCount="2"', 'uniqueCount="4000000000000"'): CLAIM,
        xlsx(folder / "entity.xlsx", "<sst ", '<!DOCTYPE a [<!ENTITY b "c">]><sst '): "entities",
        xlsb(folder / "far.xlsb", [*NEAR, (999_999, 16_000, 0)]): CELLS,
        xlsb(folder / "copies.xlsb", copies): BOMB,
        xls(folder / "far.xls", [*NEAR, (65_535, 255, 0)]): CELLS,
        xls(folder / "copies.xls", copies): BOMB,
        xls(folder / "rows.xls", NEAR, rows=2**31): CLAIM,
        xls(folder / "strings.xls", NEAR, strings=2**31): CLAIM,
    }


def refused_others(folder):
    deep = pl.Series([1])
    for _ in range(limits.DEPTH + 1):
        deep = deep.implode()
    tables = {
        "20,000 columns": pl.DataFrame({str(n): [1] for n in range(limits.COLUMNS + 1)}),
        "100 levels": pl.DataFrame({"item": ["a"], "deep": deep}),
        BOMB: pl.select(item=pl.int_range(5000), text=pl.lit("gout " * 200_000)),
    }
    cases = {folder / f"{number}.parquet": text for number, text in enumerate(tables)}
    for path, expected in cases.items():
        tables[expected].write_parquet(path)
    long = pl.LazyFrame({"item": range(2_100_000)}).with_columns(text=pl.lit("a" * 2000))
    long.sink_parquet(folder / "long.parquet")
    cases[folder / "long.parquet"] = BOMB
    (texts := folder / "texts").mkdir()
    squeezed = gzip.compress(b"gout " * 800_000)
    for number in range(100):
        (texts / f"{number}.txt").write_bytes(squeezed)
    (pmids := folder / "pmids.txt").write_text("\n".join(map(str, range(1, limits.PMIDS + 2))))
    return cases | {texts: BOMB, pmids: "100,000 PMIDs"}


@pytest.mark.skipif(sys.platform != "linux", reason="memory is capped as Linux does it")
@pytest.mark.parametrize("make", [refused_workbooks, refused_others])
def test_refusals_under_a_memory_cap(make, tmp_path, monkeypatch):
    assert_refused_under_a_cap(make(tmp_path), monkeypatch)


def test_a_text_past_the_limit_is_refused_before_it_is_read(save, monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 2**21)
    with pytest.raises(InputError, match="GB of text"):
        check_file(save(b"item\n" * 2**18 + b"\0" * 2**21))


def test_one_record_of_xml_is_limited_and_not_the_file(save, monkeypatch):
    monkeypatch.setattr(limits, "RECORD_ELEMENTS", 10)
    records = "".join(f"<record><titles><title>{n}</title></titles></record>" for n in range(20))
    assert check_file(save(f"<xml>{records}</xml>")).counts["items"] == 20
    with pytest.raises(InputError, match="more than 10 elements"):
        check_file(save(f"<xml><record>{'<titles/>' * 10}</record></xml>"))


def test_a_workbooks_superscripts_are_reported(tmp_path, heard):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "text")
        sheet.write_rich_string("A2", "10", book.add_format({"font_script": 1}), "6")
    read_table(tmp_path / "a.xlsx")
    assert "10⁶ as 106: 1" in heard[0]
