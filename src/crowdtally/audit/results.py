"""The folder of results that an audit was drawn from."""

import json
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple, Self

import polars as pl

from crowdtally import files
from crowdtally.errors import InputError, OutputError
from crowdtally.files import StrPath, checksum
from crowdtally.formats.items import read_items
from crowdtally.formats.options import DETECT
from crowdtally.formats.output import write_json
from crowdtally.formats.registry import detect
from crowdtally.formats.source import Source
from crowdtally.formats.tables.item_rows import shown_columns
from crowdtally.formats.tables.opening import header_keys, read_table
from crowdtally.notices import collecting, warn
from crowdtally.reports.page import lead_with
from crowdtally.result import TEXTS_FILE

_EARLIER_FIGURES = re.compile(r'<section id="checked-figures">.*?</section>\n*', re.DOTALL)


class ResultsFolder(NamedTuple):
    """A result's main table, and a digest that tells whether it has been merged again."""

    table: Path
    digest: str

    @classmethod
    def at(cls, results: Path, name: str, out: Path) -> Self:
        """`results` is the table, or a folder that has it as `name`. `out` is the audit's own."""
        table = results / name if results.is_dir() else results
        if table.name == name and table.parent.resolve() == out.resolve():
            remedy = f"Give the audit a folder of its own, such as {out / 'audit'}."
            raise InputError("This is the folder of the results.", remedy, source=out)
        return cls(table, checksum(table))

    def record(self, out: Path) -> dict[str, str]:
        """What to note in `out`. The path is relative, so both folders can move together."""
        path = Path(os.path.relpath(self.table.resolve(), out.resolve()))
        return {"results": path.as_posix(), "digest": self.digest}

    def texts(self, items: Path | None, wanted: pl.Series) -> pl.DataFrame | None:
        """What to show of the wanted items: from `items`, or else as the merge kept it."""
        kept = self.table.with_name(TEXTS_FILE)
        if items is None:
            return read_table(kept) if kept.is_file() else None
        if (texts := shown_columns(read_items(items))) is None:
            problem = "There is no title, abstract, text or image here."
            raise InputError(problem, "Call the column to show `text`.", source=items)
        if len(missing := wanted.filter(~wanted.is_in(texts["item"].implode()))):
            warn(f"Items that are not here: {len(missing):,}, such as {missing[0]!r}.", items)
        return texts

    def show_first(self, section: str, summary: Mapping[str, Any]) -> Path | None:
        """Put the checked figures in the result's own report and summary, and return the report."""
        report = self.table.with_name("report.html")
        if not (self.table.is_file() and report.is_file()):
            return None
        if checksum(self.table) != self.digest:
            warn(
                "The results were merged again after the draw. These figures are for the result "
                "that was drawn from; of them, only class shares also hold for the new one.",
                self.table,
            )
            return None
        try:
            with files.new_files(report.parent) as scratch:
                page = report.read_text(encoding="utf-8")
                page = lead_with(_EARLIER_FIGURES.sub("", page, count=1), section)
                (scratch / report.name).write_text(page, encoding="utf-8")
                earlier = {k: v for k, v in read_summary(report.parent).items() if k != "checked"}
                write_json({"checked": summary} | earlier, scratch / "summary.json")
        except OutputError as error:
            warn(f"The result's own report was left as it is. {error}")
            return None
        return report


def items_file(results: StrPath) -> Path:
    """A result's table of items, given that or its folder."""
    return Path(results, "items.csv") if Path(results).is_dir() else Path(results)


def has_columns(results: Any, columns: Iterable[str]) -> bool:
    """Whether a result's items have these columns. It may be a result, a frame, file or folder."""
    found = getattr(getattr(results, "item_table", results), "columns", ())
    if files.is_path(results) and (path := items_file(results)).is_file():
        with collecting(quiet=True):
            found = header_keys(source) if detect(source := Source(path, DETECT)).is_table else ()
    return {*columns} <= {*found}


def read_summary(folder: Path) -> dict[str, Any]:
    """A result's summary.json, or nothing if it has none."""
    path = folder / "summary.json"
    return read_record(path, "Merge the answers again.") if path.is_file() else {}


def read_record(path: Path, remedy: str) -> dict[str, Any]:
    """Read a JSON file that crowdtally wrote."""
    try:
        return dict(json.loads(path.read_bytes()))
    except OSError as error:
        raise InputError(f"This cannot be read ({error.strerror}).", remedy, source=path) from error
    except (ValueError, TypeError) as error:
        raise InputError("This file is damaged.", remedy, source=path) from error
