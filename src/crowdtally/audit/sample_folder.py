"""The folder that `audit draw` makes and `audit estimate` completes."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from crowdtally import files
from crowdtally.audit.base import Audit
from crowdtally.audit.drawing import draw, read_results
from crowdtally.audit.labels import LabelAudit
from crowdtally.audit.merged import read_record
from crowdtally.audit.results_folder import ResultsFolder
from crowdtally.audit.sheets import CHECKED_FILE, write_sheet
from crowdtally.audit.spans import SpanAudit
from crowdtally.data.documents import Corpus
from crowdtally.errors import InputError
from crowdtally.formats.corpus import write_corpus
from crowdtally.formats.options import TableOptions
from crowdtally.formats.output import write_csv, write_json
from crowdtally.notices import collecting, warn

RECORD_FILE = "audit.json"
FORMAT = 1
RESTS_ON = "Checks of a random sample, taken as right. The 95% intervals do not rest on the model."

_KINDS: dict[str, type[Audit]] = {"item": LabelAudit, "document": SpanAudit}
_DRAW_AGAIN = "Give the folder that `crowdtally audit draw` made."


class Draw(NamedTuple):
    """An audit, the sheet to fill in, and how many rows that has."""

    audit: Audit
    sheet: Path
    rows: int


class Estimate(NamedTuple):
    """The checked figures as plain data, and the reports that show them."""

    summary: dict[str, Any]
    reports: list[Path]


def draw_into(
    results: Path, out: Path, size: int, positive: str | None, seed: int, items: Path | None
) -> Draw:
    """Draw a sample and write its sheet. A larger one in the same folder adds a second sheet."""
    merged, origin = read_results(results, positive), ResultsFolder.at(results, out)
    sizes = _sizes(out, origin, size, seed)
    audit = draw(merged, size, seed, sizes[0])
    rows, sheet = audit.drawn, out / ("sheet.csv" if len(sizes) == 1 else f"sheet-{len(sizes)}.csv")
    if len(sizes) > 1:
        with collecting(quiet=True):
            earlier = draw(merged, sizes[-2], seed, sizes[0]).drawn
        rows = rows.join(earlier, on=audit.keys, how="anti", maintain_order="left")
    if rows.is_empty():
        raise InputError("All have been drawn already.", "Fill in the sheets here.", source=out)
    if sheet.exists() and not (out / RECORD_FILE).exists():
        raise InputError("This file is in the way.", "Choose another `--out`.", source=sheet)
    record = {"format": FORMAT, "unit": audit.noun, "seed": seed, "sizes": sizes}
    tables = {"drawn": audit.drawn.to_dicts(), "strata": audit.strata.to_dicts()}
    with files.new_files(out, inputs=[origin.table, items]) as scratch:
        if sheet.exists():
            warn("This sheet may have answers, so it was kept. Delete it to have it anew.", sheet)
        else:
            write_sheet(audit.sheet(rows, origin.texts(items, rows["item"])), scratch / sheet.name)
        if isinstance(audit, SpanAudit) and (documents := audit.corpus.documents):
            write_corpus(Corpus(documents), scratch / "drawn.jsonl")
        record |= origin.record(out) | {"settings": audit.settings()} | tables
        write_json(record, scratch / RECORD_FILE)
    return Draw(audit, sheet, rows.height)


def estimate_in(folder: Path, answers: Sequence[Path], options: TableOptions) -> Estimate:
    """Weigh the answers, and write the estimates, the gold and the reports."""
    from crowdtally.audit.report import estimates as report  # Matplotlib is slow to import.

    audit, origin = open_audit(folder)
    with collecting() as warnings:
        checked = audit.checked(answers, options)
    figures = audit.figures(checked, foresee=True)
    summary = {
        "rests_on": RESTS_ON,
        "unit": audit.noun,
        "population": audit.population,
        "drawn": audit.drawn.height,
        "checked": checked.height,
        "positive": audit.settings().get("positive", {}),
        "measures": figures.to_dicts(),
        "warnings": warnings,
    }
    section = report.checked_section(summary, audit.reliability(checked))
    with files.new_files(folder, inputs=[a for a in answers if a.name != CHECKED_FILE]) as scratch:
        write_csv(figures, scratch / "estimates.csv")
        if not any(a.resolve() == (folder / CHECKED_FILE).resolve() for a in answers):
            write_csv(audit.gold(checked), scratch / CHECKED_FILE)
        (scratch / "report.html").write_text(report.audit_page(summary, section), encoding="utf-8")
    reports = [folder / "report.html", origin.show_first(section, summary)]
    return Estimate(summary, list(filter(None, reports)))


def open_audit(folder: Path) -> tuple[Audit, ResultsFolder]:
    """Read a drawn audit back, and say where its result was."""
    record = _record(folder)
    try:
        drawn, strata = (
            pl.DataFrame(record[name], infer_schema_length=None) for name in ("drawn", "strata")
        )
        kind = _KINDS[record["unit"]]
        audit = kind(sample=drawn["item",], drawn=drawn, strata=strata, **record["settings"])
        table = Path(os.path.relpath((folder / record["results"]).resolve()))
        return audit, ResultsFolder(table, record["digest"])
    except (KeyError, TypeError, pl.exceptions.PolarsError) as error:
        raise InputError(
            "This file is damaged.", _DRAW_AGAIN, source=folder / RECORD_FILE
        ) from error


def _record(folder: Path) -> dict[str, Any]:
    record = read_record(folder / RECORD_FILE, _DRAW_AGAIN)
    if record.get("format") != FORMAT:
        problem = "This is not an audit that this version of crowdtally knows."
        raise InputError(problem, "Upgrade crowdtally.", source=folder / RECORD_FILE)
    return record


def _sizes(out: Path, origin: ResultsFolder, size: int, seed: int) -> list[int]:
    """The size of each draw in this folder, ending with this one."""
    if not (out / RECORD_FILE).exists():
        return [size]
    record = _record(out)
    sizes: list[int] = record.get("sizes") or [size]
    if (record.get("digest"), record.get("seed")) != (origin.digest, seed):
        problem = "This folder holds an audit of another result, or with another seed."
        raise InputError(problem, "Choose another `--out`.", source=out)
    if size < sizes[-1]:
        problem = f"This folder holds an audit of size {sizes[-1]:,}."
        raise InputError(
            problem, "Give a larger size to add to it, or another `--out`.", source=out
        )
    return sizes if size == sizes[-1] else [*sizes, size]
