"""A comparison, as a caller gets it."""

from collections.abc import Iterable
from typing import Any

import polars as pl

from crowdtally.comparison.rows import shown_rows, worker_rows
from crowdtally.data.frames import Frame, blank_like, like
from crowdtally.files import StrPath, is_path, new_files
from crowdtally.formats.output import write_csv, write_json
from crowdtally.reports.notebook import Preview, previewed

_TEXT, _COUNT, _NUMBER = pl.String(), pl.Int64(), pl.Float64()
_TEST = {"passes": pl.Boolean(), "winning_rate": _NUMBER, "advantage_probability": _NUMBER}
_TEST |= {"people_tested": _COUNT, "person_agreement": _NUMBER, "agreement": _NUMBER}
_SCORES = {"agreement": _NUMBER, "low": _NUMBER, "high": _NUMBER, "items": _COUNT}
_SCORES |= dict.fromkeys(("accuracy", "accuracy_low", "accuracy_high"), _NUMBER)
_SCORES |= {"true_items": _COUNT, "cost": _NUMBER}
_WORKER = (
    dict.fromkeys(("worker", "group", "model"), _TEXT) | _TEST | _SCORES | {"undecided": _TEXT}
)
_BASELINE = {"name": _TEXT, "people": _COUNT} | _SCORES
_QUESTION = {"worker": _TEXT, "question": _TEXT} | _TEST


@previewed
class ComparisonResult:
    """Whether a group can replace people. Tables are the input's kind of frame, or else Polars.

    Attributes:
        verdict: The answer in words.
        summary: Every figure as plain data, as `--json` prints it.
    """

    def __init__(self, summary: dict[str, Any], tests: pl.DataFrame, given: Iterable[Any]) -> None:
        answers, *others = given
        self.summary, self._blank = summary, blank_like(answers)
        self.verdict: str = summary["verdict"]
        self._inputs = [each for each in (answers, *others) if is_path(each)]
        self._tables = {
            "workers": pl.DataFrame(worker_rows(summary), _WORKER),
            "baselines": pl.DataFrame(summary["baselines"], _BASELINE),
            "questions": pl.DataFrame(summary["questions"], _QUESTION),
            "tests": tests,
        }

    @property
    def workers(self) -> Frame:
        """A row for each worker of the group: the test's outcome, their scores and their cost."""
        return like(self._tables["workers"], self._blank)

    @property
    def baselines(self) -> Frame:
        """The same scores for a worker who never looks, for one person, and for votes of people."""
        return like(self._tables["baselines"], self._blank)

    @property
    def questions(self) -> Frame:
        """A row for each worker and question, where there are several."""
        return like(self._tables["questions"], self._blank)

    @property
    def tests(self) -> Frame:
        """A row for each worker, question and person who was tested, with its p-value."""
        return like(self._tables["tests"], self._blank)

    def report(self) -> str:
        """Return the report as one page of HTML."""
        from crowdtally.comparison.report import render_report  # Matplotlib is slow to import.

        return render_report(self.summary, self._tables["tests"])

    def save(self, folder: StrPath) -> None:
        """Write comparison.html, comparison.json, and each table as comparison_NAME.csv."""
        with new_files(folder, inputs=self._inputs) as scratch:
            for name, table in self._tables.items():
                write_csv(table, scratch / f"comparison_{name}.csv")
            write_json(self.summary, scratch / "comparison.json")
            (scratch / "comparison.html").write_text(self.report(), encoding="utf-8")

    def _preview(self) -> Preview:
        keys = ("worker", "test", "winning_rate", "advantage_probability", "agreement")
        rows = shown_rows(self.summary)[0]
        return Preview(self.verdict, [[row[key] for key in keys] for row in rows], keys, ".workers")
