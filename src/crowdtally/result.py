"""A merged result that is two tables, a summary and a report."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from functools import cached_property
from typing import Any

import polars as pl

from crowdtally.data.frames import Frame, blank_like, like
from crowdtally.files import StrPath, is_path, new_files
from crowdtally.formats.output import write_csv, write_json
from crowdtally.notices import progress

TEXTS_FILE = "item_texts.csv"


class MergedResult(ABC):
    """What the results of ratings and of pairs share.

    Args:
        given: The answers, and then the other arguments that may be files, which saving must not
            replace. Tables are handed back as the type of frame that the answers came in.
        texts: Each item's title, text or image, for the report and for audits.
    """

    def __init__(
        self,
        items: pl.DataFrame,
        workers: pl.DataFrame,
        summary: dict[str, Any],
        given: Iterable[Any],
        texts: pl.DataFrame | None = None,
    ) -> None:
        answers, *others = given
        self.item_table, self.worker_table = items, workers
        self.summary, self.texts = summary, texts
        self._blank = blank_like(answers)
        self._inputs = [each for each in (answers, *others) if is_path(each)]

    @cached_property
    def items(self) -> Frame:
        """A row for each item, as in items.csv."""
        return like(self.item_table, self._blank)

    @cached_property
    def workers(self) -> Frame:
        """A row for each worker, as in workers.csv."""
        return like(self.worker_table, self._blank)

    @abstractmethod
    def report(self) -> str:
        """Return the report as one page of HTML."""

    def save(self, folder: StrPath) -> None:
        """Write items.csv, workers.csv, summary.json and report.html."""
        with new_files(folder, inputs=self._inputs) as scratch, progress("Writing results"):
            for name, table in {"items": self.item_table, "workers": self.worker_table}.items():
                rounded = table.with_columns(pl.selectors.float().round(8))
                write_csv(rounded, scratch / f"{name}.csv")
            if self.texts is not None:
                write_csv(self.texts, scratch / TEXTS_FILE)
            write_json(self.summary, scratch / "summary.json")
            (scratch / "report.html").write_text(self.report(), encoding="utf-8")
