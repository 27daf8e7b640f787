"""The organiser's report and export. A report needs a fit, so a background thread makes it."""

import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from fastapi import APIRouter
from starlette.responses import FileResponse, Response

from crowdtally.campaign.export import export_campaign
from crowdtally.campaign.report import discard_report, make_report, problem_path, report_path
from crowdtally.campaign.results import table
from crowdtally.campaign.zipping import write_zip
from crowdtally.web.downloads import download
from crowdtally.web.organiser.sign_in import OrganiserVisit

_PATIENCE_SECONDS = 1800
# The report has its own inline script, so it runs in a sandbox, apart from the organiser's session.
_REPORT_POLICY = (
    "default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'; "
    "frame-ancestors 'none'; sandbox allow-scripts"
)

router = APIRouter(prefix="/organiser/results")
_reporter = ThreadPoolExecutor(max_workers=1, thread_name_prefix="report")


@router.get("")
def results(visit: OrganiserVisit, asked: float = 0) -> Response:
    report, problem = report_path(visit.campaign), problem_path(visit.campaign)
    made_at = report.stat().st_mtime if report.exists() else None
    reason = problem.read_text(encoding="utf-8") if asked and problem.exists() else ""
    waiting = not made_at and not reason and time.time() - asked < _PATIENCE_SECONDS
    return visit.page(
        "organiser/results.html",
        made_at=made_at,
        problem=reason,
        waiting=waiting,
        summary=table.summary(visit.campaign),
    )


@router.post("/report")
def ask_for_report(visit: OrganiserVisit) -> Response:
    discard_report(visit.campaign)
    _reporter.submit(make_report, visit.campaign)
    return visit.redirect(f"/organiser/results?asked={time.time():.0f}")


@router.get("/report")
def report(visit: OrganiserVisit) -> Response:
    path = report_path(visit.campaign)
    if not path.exists():
        return visit.redirect("/organiser/results")
    return FileResponse(path, headers={"Content-Security-Policy": _REPORT_POLICY})


@router.post("/export")
def export(visit: OrganiserVisit) -> Response:
    def pack(path: Path) -> None:
        folder = path.with_suffix("")
        names = export_campaign(visit.campaign, folder, survey=bool(visit.field("survey")))
        write_zip(path, {name: folder / name for name in names})

    return download(time.strftime("crowdtally-export-%Y-%m-%d.zip"), "application/zip", pack)
