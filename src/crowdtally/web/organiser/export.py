"""The organiser's pages on a screening's records, flow diagram and methods.

The diagram's modules are imported late, since they bring in Matplotlib.
"""

import threading
from dataclasses import replace
from pathlib import Path

from fastapi import APIRouter
from markupsafe import Markup
from starlette.responses import Response

from crowdtally.campaign.reporting.flow import doubtful_decisions, flow_of
from crowdtally.campaign.reporting.methods import methods_paragraph
from crowdtally.campaign.reporting.records import (
    RecordFormat,
    Selection,
    selections,
    write_selection,
)
from crowdtally.campaign.reporting.snapshot import screens_citations, snapshot_of
from crowdtally.campaign.results.table import summary
from crowdtally.citations.prisma.flow import Flow
from crowdtally.errors import InputError
from crowdtally.web.downloads import download
from crowdtally.web.organiser.export_form import full_text_in, reason_rows
from crowdtally.web.organiser.sign_in import OrganiserVisit

_MEDIA_TYPES = {"ris": "application/x-research-info-systems", "csv": "text/csv"}

router = APIRouter(prefix="/organiser/export")
_writing = threading.Lock()  # Downloads take turns, which leaves workers their share of the server.


@router.get("")
def export_page(visit: OrganiserVisit) -> Response:
    if not screens_citations(visit.campaign):
        return visit.page("organiser/export_elsewhere.html")
    if summary(visit.campaign).is_behind:
        return visit.page("organiser/export_waiting.html")
    from crowdtally.citations.prisma.layout import PHONE_WIDTH
    from crowdtally.citations.prisma.png import missing_letters
    from crowdtally.citations.prisma.svg import draw_svg

    with snapshot_of(visit.campaign) as snapshot:
        flow = flow_of(snapshot)
        methods, doubtful = methods_paragraph(snapshot, flow), doubtful_decisions(snapshot)
    query, problem = visit.request.query_params, ""
    try:
        flow = replace(flow, full_text=full_text_in(query))
    except InputError as error:
        problem = str(error)
    return visit.page(
        "organiser/export.html",
        422 if problem else 200,
        flow=flow,
        diagram=Markup(draw_svg(flow)),
        narrow_diagram=Markup(draw_svg(flow, PHONE_WIDTH)),
        missing_letters=missing_letters(flow),
        selections=selections(flow),
        doubtful=doubtful,
        methods=methods,
        typed=query,
        reasons=reason_rows(query),
        problem=problem,
    )


@router.get("/prisma.svg")
def diagram_as_svg(visit: OrganiserVisit) -> Response:
    from crowdtally.citations.prisma.svg import draw_svg

    return _attachment(draw_svg(_whole_flow(visit)), "prisma.svg", "image/svg+xml")


@router.get("/prisma.png")
def diagram_as_png(visit: OrganiserVisit) -> Response:
    from crowdtally.citations.prisma.png import draw_png

    return _attachment(draw_png(_whole_flow(visit)), "prisma.png", "image/png")


@router.get("/methods.txt")
def methods_as_text(visit: OrganiserVisit) -> Response:
    with snapshot_of(visit.campaign) as snapshot:
        methods = methods_paragraph(snapshot, flow_of(snapshot))
    return _attachment(f"{methods}\n", "methods.txt", "text/plain")


@router.get("/{selection}.{to}")
def records(visit: OrganiserVisit, selection: Selection, to: RecordFormat) -> Response:
    def write(path: Path) -> None:
        with _writing, snapshot_of(visit.campaign) as snapshot:
            write_selection(snapshot, selection, path, to)

    return download(f"{selection}.{to}", _MEDIA_TYPES[to], write)


def _whole_flow(visit: OrganiserVisit) -> Flow:
    with snapshot_of(visit.campaign) as snapshot:
        return replace(flow_of(snapshot), full_text=full_text_in(visit.request.query_params))


def _attachment(content: str | bytes, name: str, media_type: str) -> Response:
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return Response(content, media_type=media_type, headers=headers)
