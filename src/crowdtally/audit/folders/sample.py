"""The folder that `audit draw` makes and `audit estimate` completes."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import polars as pl
from markupsafe import Markup

from crowdtally import files
from crowdtally.audit.base import Audit
from crowdtally.audit.drawing import AUDITS, audit_type_for
from crowdtally.audit.report.measures import spelled
from crowdtally.audit.results import ResultsFolder, read_record
from crowdtally.audit.sheets import CHECKED_FILE, write_sheet
from crowdtally.errors import InputError
from crowdtally.formats.options import TableOptions
from crowdtally.formats.output import write_csv, write_json
from crowdtally.notices import collecting, warn
from crowdtally.reports.page import render

RECORD_FILE = "audit.json"
FORMAT = 1
RESTS_ON = "Checks of a random sample, taken as right. The 95% intervals do not rest on the model."

_KIND_OF_UNIT = {"item": "labels", "document": "spans"}  # For records that name no kind.
_DRAW_AGAIN = "Give the folder that `crowdtally audit draw` made."


def draw_into(
    results: Path, out: Path, size: int, positive: str | None, seed: int, items: Path | None
) -> tuple[Audit, Path, int]:
    """Draw a sample, and return it with its sheet and that sheet's number of rows.

    A larger sample in the same folder adds a second sheet.
    """
    audit_type = audit_type_for(results)
    merged = audit_type.read(results, positive)
    origin = ResultsFolder.at(results, audit_type.table_name, out)
    sizes = _sizes(out, origin, size, seed)
    audit = audit_type.draw(merged, size, seed, sizes[0])
    rows, sheet = audit.drawn, out / ("sheet.csv" if len(sizes) == 1 else f"sheet-{len(sizes)}.csv")
    if len(sizes) > 1:
        with collecting(quiet=True):
            earlier = audit_type.draw(merged, sizes[-2], seed, sizes[0]).drawn
        rows = rows.join(earlier, on=audit.keys, how="anti", maintain_order="left")
    if rows.is_empty():
        raise InputError("All have been drawn already.", "Fill in the sheets here.", source=out)
    if sheet.exists() and not (out / RECORD_FILE).exists():
        raise InputError("This file is in the way.", "Choose another `--out`.", source=sheet)
    record = {
        "format": FORMAT,
        "kind": audit.kind,
        "unit": audit.unit,
        "seed": seed,
        "sizes": sizes,
    }
    with files.new_files(out, inputs=[origin.table, items]) as scratch:
        if sheet.exists():
            warn("This sheet may have answers, so it was kept. Delete it to have it anew.", sheet)
        else:
            texts = origin.texts(items, audit.shown(rows))
            write_sheet(audit.sheet(rows, texts), scratch / sheet.name)
        audit.write_for_other_tools(scratch)
        record |= origin.record(out) | audit.record()
        write_json(record, scratch / RECORD_FILE)
    return audit, sheet, rows.height


def estimate_in(
    folder: Path, answers: Sequence[Path], options: TableOptions
) -> tuple[dict[str, Any], list[Path]]:
    """Weigh the answers and write what follows. Returns the summary, and its reports."""
    from crowdtally.reports.figures import reliability  # Matplotlib is slow to import.

    audit, origin = open_audit(folder)
    with collecting() as warnings:
        checked = audit.checked(answers, options)
    figures = audit.figures(checked, foresee=True)
    summary = {
        "rests_on": RESTS_ON,
        "unit": audit.unit,
        "population": audit.population,
        "drawn": audit.drawn.height,
        "checked": checked.height,
        "positive": audit.settings.get("positive", {}),
        "measures": figures.to_dicts(),
        "warnings": warnings,
    }
    groups = audit.reliability(checked)
    name = "Checked, with 95% interval" if "low" in groups else f"Checked {audit.kind}"
    picture = reliability(name, *groups.to_numpy().T) if groups.height else None
    context = {"audit": audit, "summary": summary, "rows": spelled(summary), "picture": picture}
    section = render("audit/report/checked.html", **context)
    page = render("audit/report/estimates.html", summary=summary, section=Markup(section))
    with files.new_files(folder, inputs=[a for a in answers if a.name != CHECKED_FILE]) as scratch:
        write_csv(figures, scratch / "estimates.csv")
        if not any(a.resolve() == (folder / CHECKED_FILE).resolve() for a in answers):
            write_csv(audit.gold(checked), scratch / CHECKED_FILE)
        (scratch / "report.html").write_text(page, encoding="utf-8")
    reports = [folder / "report.html"]
    if origin.table.name == audit.table_name and (theirs := origin.show_first(section, summary)):
        reports.append(theirs)
    return summary, reports


def open_audit(folder: Path) -> tuple[Audit, ResultsFolder]:
    """Read a drawn audit back, and say where its result was."""
    record = _record(folder)
    try:
        audit = AUDITS[record.get("kind") or _KIND_OF_UNIT[record["unit"]]].from_record(record)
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
