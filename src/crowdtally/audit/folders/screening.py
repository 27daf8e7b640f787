"""The folder of a screening: a sheet for each batch, every answer so far, and the report."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import polars as pl

from crowdtally import files
from crowdtally.audit.labels.audit import LabelAudit
from crowdtally.audit.labels.merged import MergedLabels
from crowdtally.audit.labels.sheets import KEYS, as_gold, label_sheet, read_answers
from crowdtally.audit.results import ResultsFolder, read_record
from crowdtally.audit.screening import ScreeningStep, next_step, read_question
from crowdtally.audit.sheets import CHECKED_FILE, open_sheet, sheet_ids, write_sheet
from crowdtally.errors import InputError
from crowdtally.formats.options import DETECT, TableOptions
from crowdtally.formats.output import write_csv, write_json
from crowdtally.notices import warn
from crowdtally.reports.page import render

RECORD_FILE = "screening.json"
METHODS_FILE = "methods.txt"
FOUND_FILE = "found.csv"

_SHEET = re.compile(r"batch-(\d+)\.(csv|xlsx|xls|ods)")


def screen_in(
    results: Path,
    out: Path,
    answers: Sequence[Path],
    *,
    recall: float,
    positive: str | None,
    question: str | None,
    batch: int,
    seed: int,
    items: Path | None,
    options: TableOptions,
) -> tuple[ScreeningStep, Path | None, int]:
    """Take in every answer, and write the next batch or the end.

    Returns the step, the sheet to fill in, which may be one begun already, and its empty rows.
    """
    from crowdtally.audit.report.figures import finds  # Matplotlib is slow to import.

    merged = read_question(results, positive, question)
    origin = ResultsFolder.at(results, LabelAudit.table_name, out)
    ((question, positive),) = merged.positive.items()
    plan = {"recall": recall, "seed": seed, "positive": positive, "question": question}
    _refuse_changes(out, plan, origin)
    written = _sheets(out)
    given = _answers(merged, out, [*written, *answers], options)
    step = next_step(merged, given, recall, batch, seed)
    rows = step.batch.select(pl.col("item").cast(pl.String), question=pl.lit(question))
    sheet, count = _unfinished(written, given, rows) if not step.done else (None, 0)
    found = step.history.filter("positive").select(pl.col("item").cast(pl.String), "stage")
    texts = origin.texts(items, pl.concat([rows["item"], found["item"]]))
    if texts is not None:
        found = found.join(texts, on="item", how="left", maintain_order="left")
    picture = finds(step.history, step.total) if step.read else None
    page = render("audit/report/screening.html", step=step, picture=picture)
    with files.new_files(out, inputs=[origin.table, items, *written]) as scratch:
        if not step.done and sheet is None:
            number = max(written.values(), default=0) + 1
            sheet, count = out / f"batch-{number:03}.csv", rows.height
            write_sheet(label_sheet(rows, merged.classes, texts), scratch / sheet.name)
        if step.done:
            (scratch / METHODS_FILE).write_text(step.methods + "\n", encoding="utf-8")
        if given.height:
            write_csv(as_gold(given, merged.classes), scratch / CHECKED_FILE)
        write_csv(found, scratch / FOUND_FILE)
        write_json({"format": 1} | plan | origin.record(out), scratch / RECORD_FILE)
        (scratch / "report.html").write_text(page, encoding="utf-8")
    if not step.done:
        (out / METHODS_FILE).unlink(missing_ok=True)  # A corrected answer can reopen a screening.
    return step, sheet, count


def _refuse_changes(out: Path, plan: dict[str, Any], origin: ResultsFolder) -> None:
    """Trying other settings until the test passes would void its confidence."""
    if not (out / RECORD_FILE).exists():
        if (out / "audit.json").exists():
            raise InputError("This folder holds an audit.", "Choose another `--out`.", source=out)
        return
    record = read_record(out / RECORD_FILE, "Delete it, and give the settings that you began with.")
    for name, value in plan.items():
        if record.get(name) != value:
            problem = f"This screening began with `--{name} {record.get(name)}`."
            raise InputError(problem, "Keep that to the end.", source=out)
    if record.get("digest") != origin.digest:
        raise InputError(
            "The results have changed since this screening began.",
            "Merge again as you did then, without the new gold; or screen into another `--out`.",
            source=origin.table,
        )


def _sheets(out: Path) -> dict[Path, int]:
    """The folder's sheets, also as a spreadsheet saved them, with their numbers in order."""
    matches = ((path, _SHEET.fullmatch(path.name)) for path in out.glob("batch-*"))
    numbers = {path: int(match[1]) for path, match in matches if match}
    return dict(sorted(numbers.items(), key=lambda pair: (pair[1], pair[0])))


def _answers(
    merged: MergedLabels, out: Path, paths: Sequence[Path], options: TableOptions
) -> pl.DataFrame:
    """The sheets' answers, and those taken in before from files that are not given this time."""
    fresh = read_answers(paths, merged.classes, options)
    if not (kept := out / CHECKED_FILE).is_file():
        return fresh
    earlier = read_answers(kept, merged.classes)
    both = earlier.join(fresh, on=KEYS, suffix="_now", maintain_order="left")
    for row in both.filter(pl.col("answer") != pl.col("answer_now")).head(10).to_dicts():
        message = f"Item {row['item']!r} was {row['answer']!r}, and is now {row['answer_now']!r}."
        warn(message, row["source_now"], row["line_now"])
    return pl.concat([fresh, earlier.join(fresh, on=KEYS, how="anti")])


def _unfinished(
    written: dict[Path, int], given: pl.DataFrame, wanted: pl.DataFrame
) -> tuple[Path | None, int]:
    """The latest sheet and its number of empty rows, if any of those is still wanted."""
    if not written:
        return None, 0
    latest = list(written)[-1]
    empty = set(sheet_ids(open_sheet(latest, DETECT))) - set(given["item"])
    return (latest, len(empty)) if empty & set(wanted["item"]) else (None, 0)
