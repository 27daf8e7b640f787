"""The JSON API through which a program takes part as a worker. See docs/worker-api.md."""

from collections.abc import Callable
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import FileResponse, JSONResponse
from pydantic import Field, StrictBool
from pydantic_core import to_json

from crowdtally.campaign.folder import Campaign
from crowdtally.campaign.people import joining
from crowdtally.campaign.work import path, readings
from crowdtally.campaign.work.model_turns import MOST_HELD
from crowdtally.campaign.work.steps import Feedback, Message, Model, Usage, Worker
from crowdtally.data.items import MAX_NOTE, Remark
from crowdtally.errors import Refusal, RefusalCode
from crowdtally.web.batches import Batches
from crowdtally.web.visit import campaign_of

STATUS: dict[RefusalCode, int] = {
    "unknown_token": 401,
    "not_invited": 403,
    "not_found": 404,
    "id_taken": 409,
    "wrong_stage": 409,
    "already_answered": 409,
    "lease_expired": 410,
    "invalid": 422,
    "too_many_joins": 429,
}

# Programs may rely on these fields in every campaign. They are empty where its task has none.
_TASK_FIELDS: dict[str, Any] = {"labels": [], "questions": []}
_ANSWER_FIELDS = {"spans": None, "answers": None}
_FEEDBACK_FIELDS: dict[str, Any] = {
    **{name: [] for name in ("right", "missed", "wrong", "other_spans")},
    **{name: {} for name in ("gold_answers", "other_answers")},
}


class _Sitting(Message):
    study: str = ""
    submission: str = ""


class _Arrival(_Sitting):
    worker: str = ""
    invitation: str = ""
    model: Model | None = None


class _QuizAnswers(Message):
    answers: list[StrictBool]


class _SurveyAnswers(Message):
    answers: Annotated[dict[str, str | list[str] | None], Field(default_factory=dict)]


class Reading(Message, extra="allow"):
    """A remark, a model's usage, and under any other name the answer, for the task to check."""

    reason: Annotated[str, Field(max_length=MAX_NOTE)] | None = None
    note: Annotated[str, Field(max_length=MAX_NOTE)] | None = None
    usage: Usage | None = None


class _Skip(Message):
    reason: Annotated[str, Field(max_length=MAX_NOTE)] = ""
    usage: Usage | None = None


_Leases = Annotated[str, Query(pattern=r"^([0-9]{1,10}(,[0-9]{1,10})*)?$")]

router = APIRouter(prefix="/api/v1")


@router.get("/campaign")
def describe(request: Request) -> Response:
    campaign = campaign_of(request)
    about = campaign.settings.model_dump(include={"title", "description", "keywords"})
    about["notes"] = campaign.settings.work.notes
    words = {"consent": campaign.consent, "instructions": campaign.instructions}
    return _json(about | _TASK_FIELDS | vars(campaign.settings.task) | words)


@router.post("/workers")
def join(request: Request, body: _Arrival | None = None) -> Response:
    campaign, body = campaign_of(request), body or _Arrival()
    link, address = _as_link(campaign, body, body.worker), request.client and request.client.host
    worker, token = joining.join(campaign, link, body.invitation, address=address, model=body.model)
    return JSONResponse({"worker": worker.name, "group": worker.group, "token": token}, 201)


@router.get("/next")
async def next_step(request: Request, holding: _Leases = "") -> Response:
    def call(campaign: Campaign, worker: Worker) -> Response:
        held = {int(lease) for lease in holding.split(",") if lease}
        if len(held) > MOST_HELD:
            raise Refusal("invalid", f"A model can hold at most {MOST_HELD} items at once.")
        step = path.next_step(campaign, worker, held)
        if step.stage == "reading":
            return _json(vars(step) | _TASK_FIELDS | vars(campaign.settings.task))
        return _json(step)

    return await _in_batch(request, call)


@router.post("/consent")
def consent(request: Request) -> Response:
    path.consent(*_caller(request))
    return JSONResponse({})


@router.post("/quiz")
def answer_quiz(request: Request, body: _QuizAnswers) -> Response:
    return _json(path.answer_quiz(*_caller(request), body.answers))


@router.post("/survey")
def answer_survey(request: Request, body: _SurveyAnswers) -> Response:
    path.answer_survey(*_caller(request), body.answers)
    return JSONResponse({})


@router.post("/readings/{lease}")
async def submit(request: Request, lease: int, body: Reading) -> Response:
    def call(campaign: Campaign, worker: Worker) -> Response:
        answer, remark = body.model_extra or {}, Remark(body.reason or "", body.note or "")
        return _feedback(readings.submit(campaign, worker, lease, answer, remark, body.usage))

    return await _in_batch(request, call)


@router.post("/readings/{lease}/skip")
def skip(request: Request, lease: int, body: _Skip | None = None) -> Response:
    body = body or _Skip()
    readings.skip(*_caller(request), lease, body.reason, body.usage)
    return JSONResponse({})


@router.get("/readings/{lease}")
def feedback(request: Request, lease: int) -> Response:
    return _feedback(readings.feedback(*_caller(request), lease))


@router.get("/readings/{lease}/image")
def image(request: Request, lease: int, number: int = 0) -> Response:
    return FileResponse(readings.lease_image(*_caller(request), lease, number))


@router.post("/sittings")
def start_sitting(request: Request, body: _Sitting | None = None) -> Response:
    campaign, worker = _caller(request)
    joining.start_sitting(campaign, worker, _as_link(campaign, body or _Sitting()))
    return JSONResponse({})


@router.post("/sittings/stop")
def stop_sitting(request: Request) -> Response:
    joining.stop_sitting(*_caller(request))
    return JSONResponse({})


async def _in_batch(request: Request, call: Callable[[Campaign, Worker], Response]) -> Response:
    batches: Batches = request.app.state.batches
    return await batches.answer(campaign_of(request).database, lambda: call(*_caller(request)))


def _caller(request: Request) -> tuple[Campaign, Worker]:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() != "bearer":
        raise Refusal("unknown_token", "Send your token as `Authorization: Bearer TOKEN`.")
    campaign = campaign_of(request)
    return campaign, joining.worker_for(campaign, token.strip())


def _as_link(campaign: Campaign, sitting: _Sitting, worker: str = "") -> dict[str, str]:
    values = (worker, sitting.study, sitting.submission)
    return dict(zip(campaign.settings.recruiting.parameters, values, strict=True))


def _feedback(feedback: Feedback) -> Response:
    answer = {"answer": _ANSWER_FIELDS | feedback.answer}
    return _json(_FEEDBACK_FIELDS | feedback.model_dump(by_alias=True) | answer)


def _json(value: object) -> Response:
    return Response(to_json(value), media_type="application/json")
