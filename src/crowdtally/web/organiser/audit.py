"""The organiser's pages on auditing the result: a drawn sample, and screening to a recall."""

from typing import Any

from fastapi import APIRouter
from starlette.responses import Response

from crowdtally.campaign.audits import checks, findings, progress, recall, sample
from crowdtally.errors import Refusal
from crowdtally.store.audits import Job
from crowdtally.web.organiser import audit_charts
from crowdtally.web.organiser.sign_in import OrganiserVisit
from crowdtally.web.visit import Visit

router = APIRouter(prefix="/organiser/audit")

_FOR_TEMPLATES: dict[str, Any] = {
    "charts": audit_charts,
    "sample": sample,
    "recall": recall,
    "is_finished": progress.is_finished,
    "verdict": findings.verdict,
}


@router.get("")
def audits(visit: OrganiserVisit) -> Response:
    campaign = visit.campaign
    return _page(
        visit,
        "audit",
        sampled=checks.standing(campaign, "sample"),
        screened=checks.standing(campaign, "recall"),
        earlier={job: len(progress.earlier(campaign, job)) for job in progress.JOBS},
        scope=progress.scope(campaign),
    )


@router.post("/sample")
def draw(visit: OrganiserVisit) -> Response:
    sample.start(visit.campaign, _size(visit))
    return visit.redirect("/organiser/audit/sample/next")


@router.post("/recall")
def start_screening(visit: OrganiserVisit) -> Response:
    target = {str(target): target for target in recall.TARGETS}.get(visit.field("target"), 0.0)
    recall.start(visit.campaign, target, trust_pairs=bool(visit.field("trust_pairs")))
    return visit.redirect("/organiser/audit/recall")


@router.get("/{job}")
def audit_page(visit: OrganiserVisit, job: Job, before: int = 0) -> Response:
    if (audit := checks.standing(visit.campaign, job)) is None:
        return visit.redirect("/organiser/audit")
    return _page(
        visit,
        f"audit_{job}",
        audit=audit,
        methods=findings.methods(visit.campaign, job, audit),
        answered=checks.answered(visit.campaign, audit, before),
        before=before,
    )


@router.get("/{job}/next")
def next_check(visit: OrganiserVisit, job: Job) -> Response:
    return _onward(visit, job)


@router.post("/sample/{audit_id}/enlarge")
def enlarge(visit: OrganiserVisit, audit_id: int) -> Response:
    sample.enlarge(visit.campaign, audit_id, _size(visit))
    return _onward(visit, "sample")


@router.post("/{job}/{audit_id}/end")
def end(visit: OrganiserVisit, job: Job, audit_id: int) -> Response:
    progress.end(visit.campaign, job, audit_id)
    return visit.redirect("/organiser/audit", "Ended. Your answers are kept, and count as known.")


@router.get("/{job}/{audit_id}/{position}")
def check(visit: OrganiserVisit, job: Job, audit_id: int, position: int) -> Response:
    audit = checks.standing(visit.campaign, job)
    try:
        item = checks.view(visit.campaign, job, audit_id, position)
    except Refusal as refusal:  # The page was left open while the audit moved on.
        return visit.redirect(
            f"/organiser/audit/{job}" if audit else "/organiser/audit", refusal.problem
        )
    draft = visit.digest("audit", audit_id, position, item.item_id)
    return _page(visit, "audit_check", audit=audit, item=item, draft=draft)


@router.post("/{job}/{audit_id}/{position}")
def answer(visit: OrganiserVisit, job: Job, audit_id: int, position: int) -> Response:
    given, seen, remark = visit.answer(), visit.field("seen"), visit.remark()
    checks.answer(visit.campaign, job, audit_id, position, given, seen=seen, remark=remark)
    return _onward(visit, job, after=position)


def _onward(visit: Visit, job: Job, after: int | None = None) -> Response:
    """Go to the next check, or to the figures if the check `after` was the last of its batch."""
    audit = checks.standing(visit.campaign, job)
    if audit is None or audit.passed == audit.handed or (after and after <= audit.before_batch):
        return visit.redirect(f"/organiser/audit/{job}")
    return visit.redirect(f"/organiser/audit/{job}/{audit.id}/{audit.passed + 1}")


def _page(visit: Visit, name: str, **context: Any) -> Response:
    return visit.page(f"organiser/{name}.html", **_FOR_TEMPLATES, **context)


def _size(visit: Visit) -> int:
    """The size in the form, or 0, which no sample can have."""
    typed = visit.field("size").strip()
    return int(typed) if typed.isdecimal() and len(typed) < 10 else 0
