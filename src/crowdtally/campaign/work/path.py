"""The worker's path: consent, quiz, survey, and then one item after another."""

from collections.abc import Collection, Mapping, Sequence
from functools import partial
from typing import Literal

from crowdtally.campaign.folder import Campaign
from crowdtally.campaign.pay.spending import can_pay, ledger_budget
from crowdtally.campaign.people.joining import FINAL_ENDINGS, end_sitting, standing_of
from crowdtally.campaign.recruiting import Exit
from crowdtally.campaign.settings import Settings, SurveyQuestion
from crowdtally.campaign.work import assignment, model_turns, newcomers
from crowdtally.campaign.work.policies import Pick, Reader, Shortage, ordinary_work, work_for
from crowdtally.campaign.work.showing import entry_step, progress_from, reading_step
from crowdtally.campaign.work.steps import (
    Ending,
    EndStep,
    Progress,
    QuizResult,
    QuizReview,
    Step,
    WaitStep,
    Worker,
)
from crowdtally.errors import Refusal
from crowdtally.store import leases, picks, purses, state, workers
from crowdtally.store.access import expect_writing
from crowdtally.store.database import Transaction
from crowdtally.store.leases import Lease
from crowdtally.store.state import State
from crowdtally.store.workers import Standing

MAX_SURVEY_TEXT = 500

SurveyAnswers = Mapping[str, str | Sequence[str] | None]


def next_step(campaign: Campaign, worker: Worker, holding: Collection[int] = ()) -> Step:
    """What the worker should do now. Asking again gives the same step until they have done it.

    Args:
        holding: The leases that a model is already answering. The step is none of those.
    """
    step = partial(_next_step, campaign, worker, holding)
    return campaign.database.for_worker(worker.id, step, is_poll=True)


def shortage_for(campaign: Campaign, group: str) -> Literal["no_work", "budget"] | None:
    """Why somebody who joined this group now would be sent away, if they would be."""
    with campaign.database.read() as db:
        current = state.get(db)
        if current.paused or leases.any_overdue(db, campaign.clock()):
            return None
        work = work_for(campaign, db, Reader(0, group), current)
    return work if work == "no_work" or work == "budget" else None


def progress_of(campaign: Campaign, worker: Worker) -> Progress:
    """How far a worker has come. Unlike `next_step`, this hands out no work."""
    with campaign.database.read() as db:
        return progress_from(campaign.settings, standing_of(db, worker))


def consent(campaign: Campaign, worker: Worker) -> None:
    """Record that the worker agrees to take part."""

    def record(db: Transaction) -> None:
        if standing_of(db, worker).consented_at is None:
            workers.change(db, worker.id, consented_at=campaign.clock())

    campaign.database.for_worker(worker.id, record)


def answer_quiz(campaign: Campaign, worker: Worker, answers: Sequence[bool]) -> QuizResult:
    """Mark a try at the quiz. The key is shown only to those who pass."""
    quiz = campaign.settings.quiz

    def mark(db: Transaction) -> QuizResult:
        standing = standing_of(db, worker)
        _expect(campaign.settings, standing, "quiz")
        if len(answers) != len(quiz.questions):
            raise Refusal("invalid", f"Answer all {len(quiz.questions)} statements, in order.")
        review = [
            QuizReview(given=given, **question.model_dump())
            for given, question in zip(answers, quiz.questions, strict=True)
        ]
        score = sum(entry.given == entry.answer for entry in review) / len(review)
        passed, tries = score >= quiz.pass_mark, standing.quiz_tries + 1
        tries_left = 0 if passed else max(campaign.settings.quiz_tries - tries, 0)
        qualified = None if tries_left else passed
        workers.change(db, worker.id, quiz_tries=tries, quiz_score=score, qualified=qualified)
        if qualified is False:
            end_sitting(campaign, db, standing, "quiz")
        review = review if passed else []
        return QuizResult(score=score, passed=passed, tries_left=tries_left, review=review)

    return campaign.database.for_worker(worker.id, mark)


def answer_survey(campaign: Campaign, worker: Worker, answers: SurveyAnswers) -> None:
    """Store the survey and pay for it, once. Any answer may be left out."""
    settings = campaign.settings
    questions = {question.name: question for question in settings.survey.questions}
    if stray := sorted(answers.keys() - questions.keys()):
        raise Refusal("invalid", f"The survey has no question {stray[0]!r}.")
    given = {name: _survey_answer(questions[name], answers[name]) for name in answers}

    def record(db: Transaction) -> None:
        standing, current = standing_of(db, worker), state.get(db)
        if standing.surveyed:
            return
        _expect(settings, standing, "survey")
        if not can_pay(campaign, current, settings.pay.survey):
            raise Refusal("wrong_stage", "The campaign's budget has just run out.")
        if not newcomers.reserve(campaign, db, standing):
            raise Refusal("wrong_stage", "Too many new workers are starting at once.")
        survey = {name: answer for name, answer in given.items() if answer}
        workers.change(db, worker.id, surveyed=True, survey=survey)
        workers.pay(db, worker.id, "survey", settings.pay.survey, campaign.clock())
        purses.promise(db, settings.pay.survey, ledger_budget(campaign, current))

    campaign.database.for_worker(worker.id, record)


def _next_step(
    campaign: Campaign, worker: Worker, holding: Collection[int], db: Transaction
) -> Step:
    leases.release_overdue(db, campaign.clock())
    standing = standing_of(db, worker)
    if holding:
        model_turns.expect_model(standing, "hold several items")
    if standing.is_model and (held := _held_step(campaign, db, standing, holding)):
        return held
    lease = None if standing.is_model else leases.get(db, standing.lease_id)
    if lease is not None and lease.state == "open":
        return reading_step(campaign, db, standing, lease)
    if lease is not None and lease.state == "done":
        expect_writing(db)  # Whatever comes next, they move on from it.
    step = _closing_step(campaign, db, standing) or _open_step(campaign, db, standing, lease)
    if standing.ending is not None and step.stage not in ("end", "wait"):
        workers.change_sitting(db, standing.sitting_id, ending=None, outcome=None, ended_at=None)
    if lease is not None and lease.state == "done" and step.stage != "reading":
        workers.change(db, worker.id, lease_id=None)  # They have seen its feedback.
    return step


def _stage(settings: Settings, standing: Standing) -> str:
    if standing.blocked or standing.qualified is False:
        return "end"
    if standing.consented_at is None:
        return "consent"
    if standing.qualified is None and settings.quiz.questions:
        return "quiz"
    if settings.has_survey and not (standing.surveyed or standing.is_model):
        return "survey"
    return "reading"


def _expect(settings: Settings, standing: Standing, stage: str) -> None:
    if _stage(settings, standing) != stage:
        raise Refusal("wrong_stage", f"The {stage} is not your next step.")


def _held_step(
    campaign: Campaign, db: Transaction, standing: Standing, holding: Collection[int]
) -> Step | None:
    """A lease that a model has lost sight of, or a wait if it may take no more beside its own."""
    settings, held = campaign.settings, leases.held_by(db, standing.id)
    for lease in held:
        if lease.id not in holding:
            return reading_step(campaign, db, standing, lease)
    is_bounded = standing.newcomer and settings.newcomers.has_shares
    if any(lease.role == "training" for lease in held):
        return WaitStep(
            progress=progress_from(settings, standing), reason="training", retry_seconds=1
        )
    if len(held) >= (1 if is_bounded else model_turns.MOST_HELD):
        return WaitStep(
            progress=progress_from(settings, standing), reason="holding", retry_seconds=1
        )
    return None


def _closing_step(campaign: Campaign, db: Transaction, standing: Standing) -> Step | None:
    recruiting = campaign.settings.recruiting
    if standing.blocked:
        return _end(campaign, db, standing, "blocked")
    if standing.qualified is False:
        return _end(campaign, db, standing, "quiz")
    if standing.ending in FINAL_ENDINGS:
        return _end(campaign, db, standing, standing.ending)
    limits = (
        (standing.sitting_readings, recruiting.sitting_readings),
        (standing.sitting_seconds / 60, recruiting.sitting_minutes),
    )
    is_over = any(limit is not None and done >= limit for done, limit in limits)
    if is_over and not standing.is_model:
        return _end(campaign, db, standing, "sitting_over")
    return None


def _open_step(campaign: Campaign, db: Transaction, standing: Standing, last: Lease | None) -> Step:
    settings, current = campaign.settings, state.get(db)
    progress = progress_from(settings, standing)
    if current.paused:
        return WaitStep(progress=progress, reason="paused", retry_seconds=30)
    lapsed = last if last and last.state == "lapsed" and _is_wanted(db, last) else None
    if lapsed and (lease := assignment.reclaim(campaign, db, standing, lapsed, campaign.clock())):
        return reading_step(campaign, db, standing, lease)
    # Nobody is put through the quiz, or paid for training or gold, when there is no real work.
    work = ordinary_work(campaign, db, standing, current)
    if work == "no_work" or work == "budget":
        return _end(campaign, db, standing, work)
    stage = _stage(settings, standing)
    if stage == "survey" and not can_pay(campaign, current, settings.pay.survey):
        return _end(campaign, db, standing, "budget")
    if stage in ("survey", "reading") and standing.qualified is None:
        workers.change(db, standing.id, qualified=True)  # There is no quiz.
    if stage == "reading":
        return _next_reading(campaign, db, standing, work, current)
    if stage == "survey" and not standing.allowance:  # Only once, or asking would hold it for ever.
        has_room = newcomers.reserve(campaign, db, standing)
    else:
        has_room = newcomers.share_used(campaign, db, standing) <= 1
    if has_room:
        return entry_step(settings, standing, stage, progress)
    return _held_back(campaign, db, standing)


def _is_wanted(db: Transaction, lease: Lease) -> bool:
    """Whether a lease's item has been neither settled nor joined to another since."""
    return picks.place(db, lease.item_id).role not in ("settled", "duplicate")


def _next_reading(
    campaign: Campaign,
    db: Transaction,
    standing: Standing,
    ordinary: Pick | Shortage,
    current: State,
) -> Step:
    pick = assignment.choose(campaign, db, standing, ordinary)
    if isinstance(pick, Pick):
        lease = assignment.assign(campaign, db, standing, pick, current)
        return reading_step(campaign, db, standing, lease)
    if pick == "newcomers":
        return _held_back(campaign, db, standing)
    progress = progress_from(campaign.settings, standing)
    if pick == "models":
        return WaitStep(progress=progress, reason="models", retry_seconds=5)
    campaign.awaits_fit.set()
    soon = round(min(max(current.refit_took / 10, 0.2), 2), 1)
    return WaitStep(progress=progress, reason="refit", retry_seconds=soon)


def _held_back(campaign: Campaign, db: Transaction, standing: Standing) -> Step:
    """The step of a newcomer for whom the bounds leave no room."""
    if standing.allowance_until:
        workers.change(db, standing.id, allowance_until=0.0)
    if not newcomers.others_are_at_work(campaign, db, standing):
        return _end(campaign, db, standing, "full")
    progress = progress_from(campaign.settings, standing)
    return WaitStep(progress=progress, reason="newcomers", retry_seconds=15)


def _end(campaign: Campaign, db: Transaction, standing: Standing, why: Ending) -> Step:
    progress = progress_from(campaign.settings, standing)
    if standing.is_model and leases.held_by(db, standing.id):  # An end would take those back.
        return WaitStep(progress=progress, reason="holding", retry_seconds=1)
    outcome = end_sitting(campaign, db, standing, why)
    way = Exit() if standing.is_model else campaign.settings.recruiting.exit(outcome)
    return EndStep(
        progress=progress,
        outcome=outcome,
        reason=why,
        blocked_by=standing.blocked_by,
        code=way.code,
        redirect=way.address(standing.name, standing.submission),
    )


def _survey_answer(question: SurveyQuestion, answer: str | Sequence[str] | None) -> list[str]:
    parts = [answer] if isinstance(answer, str) else answer or []
    given = list(dict.fromkeys(part.strip() for part in parts if part.strip()))
    if len(given) > 1 and not question.multiple:
        raise Refusal("invalid", f"The question {question.name!r} takes one answer.")
    if question.choices:
        if not set(given) <= set(question.choices):
            choices = ", ".join(question.choices)
            raise Refusal("invalid", f"The choices for {question.name!r} are {choices}.")
        return given
    if sum(map(len, given)) > MAX_SURVEY_TEXT:
        raise Refusal("invalid", f"Keep {question.name!r} to {MAX_SURVEY_TEXT} characters.")
    return ["".join(filter(str.isprintable, " ".join(part.split()))) for part in given]
