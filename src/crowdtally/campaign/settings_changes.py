"""Keeping the stored items in line with settings that the organiser may edit at any time."""

from itertools import chain
from pathlib import Path

from pydantic_core import to_jsonable_python

from crowdtally import __version__, notices
from crowdtally.campaign.settings import Settings
from crowdtally.errors import InputError
from crowdtally.store import items, listings, outcomes, snapshot, state
from crowdtally.store.database import Transaction
from crowdtally.store.items import Quota
from crowdtally.store.state import State


def quota(settings: Settings) -> Quota:
    """The readings that an ordinary item gets before any model has a say."""
    if not settings.is_adaptive:
        return Quota(settings.max_readings, settings.max_readings, 0.0)
    adaptive = settings.adaptive
    return Quota(adaptive.min_readings, settings.max_readings, adaptive.audit_share)


def check_settings(db: Transaction, settings: Settings, source: Path) -> None:
    """Refuse settings that no longer have something, such as a label, that stored answers use."""
    current = state.get(db)
    if not current.samples and (lost := _outdated(db, current, settings)):
        raise InputError(
            f"Stored answers use {lost}, which is no longer in the settings.",
            "Put it back, or start a new campaign with `crowdtally init`.",
            source=source,
        )


def follow_settings(db: Transaction, settings: Settings, source: Path) -> None:
    """Apply whatever has changed since the campaign was last opened, and ask for a new fit."""
    rules = {
        "kind": settings.task.kind,
        "task": to_jsonable_python(settings.task),
        "policy": settings.model_dump(mode="json", include={"work", "adaptive", "pay", "groups"}),
        "version": __version__,  # So that no version unpacks another's values of readings.
    }
    current = state.get(db)
    if current.rules == rules:
        return
    if current.samples and (lost := _outdated(db, current, settings)):
        items.remove_all(db)
        notices.warn(f"The samples used {lost}, so they have been removed.", source)
    if current.rules is None or current.rules["policy"] != rules["policy"]:
        items.apply_quota(db, quota(settings))
    outcomes.outdate_all(db)
    snapshot.discard_values(db)
    state.change(db, rules=rules, refit_due_at=0.0)
    state.revise(db)


def _outdated(db: Transaction, current: State, settings: Settings) -> str | None:
    """Something that stored answers use, and the settings have lost."""
    task, before = settings.task, current.rules
    if before is None or (before["kind"], before["task"]) == (task.kind, to_jsonable_python(task)):
        return None
    gold = (item.gold for _, item in items.every(db, known_only=True) if item.gold is not None)
    set_aside = (reading.answer for reading in listings.set_aside_readings(db))
    answers = chain(gold, set_aside, (answer for _, _, answer in listings.all_answers(db)))
    if before["kind"] != task.kind:
        return next((f"the kind of answer {before['kind']!r}" for _ in answers), None)
    return min(chain.from_iterable(map(task.outdated, answers)), default=None)
