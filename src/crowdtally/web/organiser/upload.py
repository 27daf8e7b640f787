"""The organiser's pages on uploading files, and on the sources that have been added."""

from typing import Any, get_args

from fastapi import APIRouter, BackgroundTasks
from starlette.concurrency import run_in_threadpool
from starlette.responses import JSONResponse, Response

from crowdtally.campaign.items.intake import LONGEST_SOURCE_NAME, SourceKind
from crowdtally.campaign.records import sources
from crowdtally.campaign.reporting.snapshot import screens_citations
from crowdtally.campaign.uploads import actions, receiving
from crowdtally.campaign.uploads.options import OPTIONS, checked_options
from crowdtally.campaign.uploads.status import Choice, Use
from crowdtally.errors import InputError, Refusal
from crowdtally.web.organiser.sign_in import OrganiserVisit
from crowdtally.web.organiser.upload_stream import stream_files
from crowdtally.web.visit import Visit
from crowdtally.web.worker.api import STATUS

router = APIRouter(prefix="/organiser/upload")


@router.get("")
def start(visit: OrganiserVisit) -> Response:
    return _start_page(visit)


@router.post("")
async def send(visit: OrganiserVisit) -> Response:
    with receiving.receiving(visit.campaign.folder) as receiver:
        await stream_files(visit.request, receiver)
    token = receiver.folder.path.name
    await run_in_threadpool(actions.start_reading, visit.campaign, token)
    return visit.redirect(f"{router.prefix}/{token}")


@router.post("/sources/{source}")
def rename(visit: OrganiserVisit, source: int) -> Response:
    name = visit.field("name")
    kind: SourceKind = _one_of(SourceKind, visit.field("kind")) or "other"
    try:
        sources.rename_source(visit.campaign, source, name, kind, seen=visit.field("seen"))
    except (Refusal, InputError) as error:
        return _start_page(visit, error)
    return visit.redirect(router.prefix, "The source has been renamed.")


@router.post("/sources/{source}/remove")
def remove(visit: OrganiserVisit, source: int, afterwards: BackgroundTasks) -> Response:
    try:
        sources.remove_source(visit.campaign, source, seen=visit.field("seen"))
    except Refusal as error:
        return _start_page(visit, error)
    afterwards.add_task(sources.tidy, visit.campaign)
    return visit.redirect(router.prefix, "The source has been removed.")


@router.get("/{token}")
def preview(visit: OrganiserVisit, token: str) -> Response:
    return _upload_page(visit, token)


@router.get("/{token}/progress")
def progress(visit: OrganiserVisit, token: str) -> Response:
    upload = actions.look(visit.campaign, token)
    return JSONResponse(upload.model_dump(include={"stage", "progress"}))


@router.post("/{token}")
def go_on(visit: OrganiserVisit, token: str) -> Response:
    try:
        count = len(actions.look(visit.campaign, token).parts)
        actions.go_on(
            visit.campaign,
            token,
            [_choice(visit, number) for number in range(count)],
            keep_duplicates=bool(visit.field("keep_duplicates")),
            add=visit.field("action") == "add",
            seen=visit.field("seen"),
        )
    except (Refusal, InputError) as error:
        return _upload_page(visit, token, error)
    return visit.redirect(f"{router.prefix}/{token}")


@router.post("/{token}/discard")
def discard(visit: OrganiserVisit, token: str) -> Response:
    try:
        actions.discard(visit.campaign, token)
    except Refusal as error:
        return _upload_page(visit, token, error)
    return visit.redirect(router.prefix, "The upload has been discarded. Nothing was added.")


def _choice(visit: Visit, number: int) -> Choice:
    return Choice(
        use=_one_of(Use, visit.field(f"use-{number}")),
        source=visit.field(f"source-{number}"),
        kind=_one_of(SourceKind, visit.field(f"kind-{number}")),
        options=checked_options({name: visit.field(f"{name}-{number}") for name in OPTIONS}),
    )


def _one_of(literal: Any, value: str) -> Any:
    return value if value in get_args(literal) else None


def _start_page(visit: Visit, error: Refusal | InputError | None = None) -> Response:
    return _page(
        visit,
        "organiser/upload.html",
        error,
        sources=sources.list_sources(visit.campaign),
        version_of=sources.version_of,
        unfinished=actions.unfinished(visit.campaign),
        limits=receiving,
        citations=screens_citations(visit.campaign),
    )


def _upload_page(visit: Visit, token: str, error: Refusal | InputError | None = None) -> Response:
    try:
        upload = actions.look(visit.campaign, token)
    except Refusal as gone:
        return _start_page(visit, gone)
    name = {"ready": "preview", "added": "added"}.get(upload.stage, "progress")
    return _page(visit, f"organiser/upload_{name}.html", error, upload=upload, options=OPTIONS)


def _page(visit: Visit, name: str, error: Refusal | InputError | None, **context: Any) -> Response:
    status = STATUS[error.code] if isinstance(error, Refusal) else 422 if error else 200
    problem = str(error or "")
    return visit.page(name, status, problem=problem, longest=LONGEST_SOURCE_NAME, **context)
