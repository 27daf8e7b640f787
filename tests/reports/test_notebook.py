"""Results show themselves as a short table, in text and in HTML."""

import subprocess
import sys
from dataclasses import dataclass
from typing import NamedTuple

from crowdtally.reports.notebook import MOST_ROWS, Preview, previewed


@previewed
class Pair(NamedTuple):
    rows: list
    header: tuple = ()

    def _preview(self):
        return Preview("A <pair>", self.rows, self.header)


def test_text_is_a_title_over_aligned_rows():
    pair = Pair([("items", 12000, None), ("accuracy", 0.91234, "two\nlines")], ("", "all", "note"))
    assert repr(pair).splitlines() == [
        "A <pair>",
        "            all     note",
        "  items     12,000",
        "  accuracy  0.912   two lines",
    ]
    assert repr(Pair([])) == "A <pair>"


def test_html_escapes_every_part():
    html = Pair([("<i>", "<script>")], ("<b>", "&"))._repr_html_()
    for raw in ("<pair>", "<i>", "<script>", "<b>"):
        assert raw not in html
        assert raw.replace("<", "&lt;").replace(">", "&gt;") in html


def test_long_tables_and_cells_are_cut_short():
    pair = Pair([("name", "x" * 1000)] * (MOST_ROWS + 2000))
    assert len(repr(pair)) < 1500
    assert repr(pair).endswith("… 2,000 more")
    assert "… 2,000 more" in pair._repr_html_()


def test_what_is_cut_says_where_the_rest_is():
    for rows in ([("name", "x" * 1000)], [("name", 1)] * (MOST_ROWS + 1)):
        preview = Preview("Long", rows, rest=".all")
        assert preview.text().endswith("All of it is in .all.")
        assert "All of it is in .all." in preview.html()
    assert ".all" not in Preview("Short", [("name", 1)], rest=".all").text()


def test_a_dataclass_gives_up_its_own_repr():
    @previewed
    @dataclass(frozen=True)
    class Count:
        number: int

        def _preview(self):
            return Preview("Count", [("number", self.number)])

    assert repr(Count(3)) == "Count\n  number  3"


def test_matplotlib_is_not_imported():
    code = "import sys, crowdtally.reports.notebook; sys.exit('matplotlib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
