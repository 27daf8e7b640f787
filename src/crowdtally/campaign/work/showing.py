"""Filling in the steps that a worker is shown, once the path has chosen one."""

from crowdtally.campaign.folder import Campaign
from crowdtally.campaign.settings import Settings
from crowdtally.campaign.work import assignment
from crowdtally.campaign.work.answers import view_of
from crowdtally.campaign.work.citations import citation_for_worker
from crowdtally.campaign.work.steps import (
    ConsentStep,
    Progress,
    QuizStep,
    ReadingStep,
    Step,
    SurveyStep,
)
from crowdtally.store import items, picks
from crowdtally.store.database import Transaction
from crowdtally.store.leases import Lease
from crowdtally.store.workers import Standing


def entry_step(settings: Settings, standing: Standing, stage: str, progress: Progress) -> Step:
    """The consent, the quiz or the survey."""
    if stage == "consent":
        return ConsentStep(progress=progress)
    if stage == "survey":
        questions = settings.survey.questions
        return SurveyStep(progress=progress, questions=questions, reward=settings.pay.survey)
    return QuizStep(
        progress=progress,
        statements=[question.text for question in settings.quiz.questions],
        pass_mark=settings.quiz.pass_mark,
        tries_left=max(settings.quiz_tries - standing.quiz_tries, 1),
        last_score=standing.quiz_score,
    )


def reading_step(
    campaign: Campaign, db: Transaction, standing: Standing, lease: Lease
) -> ReadingStep:
    """A leased item, as its worker may see it."""
    item = items.get(db, lease.item_id)
    assert item is not None
    number = standing.trained + 1
    training = (number, max(number, picks.count_training(db))) if lease.role == "training" else None
    return ReadingStep(
        progress=progress_from(campaign.settings, standing),
        lease=lease.id,
        seconds_left=round(lease.expires_at - campaign.clock(), 1),
        training=training,
        reward=lease.price,
        citation=citation_for_worker(campaign.settings, db, lease.item_id),
        **view_of(campaign.settings.task, assignment.as_leased(campaign, lease, item)),
    )


def progress_from(settings: Settings, standing: Standing) -> Progress:
    """How far a worker has come. A model's sittings have no limit."""
    length, minutes = settings.recruiting.sitting_readings, settings.recruiting.sitting_minutes
    totals = {}
    if standing.is_model:
        length = minutes = None
        counts = ("skipped", "input_tokens", "output_tokens")
        totals = {name: getattr(standing, name) or 0 for name in counts}
    return Progress(
        readings=standing.readings,
        earned=standing.earned,
        currency=settings.pay.currency,
        sitting_readings=standing.sitting_readings,
        sitting_length=length,
        sitting_seconds_left=minutes and round(max(60 * minutes - standing.sitting_seconds, 0), 1),
        quiz_score=standing.quiz_score,
        cost=standing.cost,
        **totals,
    )
