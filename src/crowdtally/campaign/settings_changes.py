"""Keeping the stored items in line with settings that the organiser may edit at any time."""

from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from crowdtally import __version__, notices
from crowdtally.campaign import spoiling
from crowdtally.campaign.settings import Settings
from crowdtally.errors import InputError
from crowdtally.store import items, outcomes, snapshot, state
from crowdtally.store.database import Transaction
from crowdtally.store.items import Quota


def quota(settings: Settings) -> Quota:
    """The readings that an ordinary item gets from people before any fit has a say.

    A model's reading meets the adaptive minimum. Of a fixed number, all models together take one
    place, and of a pair none.
    """
    most, required = settings.max_readings, settings.work.require_person
    if not settings.is_adaptive:
        return Quota(most, most, 0.0, 0 if settings.in_pairs else 1, required)
    least = settings.adaptive.min_readings
    return Quota(least, most, settings.adaptive.audit_share, least, required)


def check_settings(db: Transaction, settings: Settings, source: Path, *, strict: bool) -> None:
    """Refuse settings that would spoil what is stored.

    Args:
        strict: False refuses only what makes stored answers unreadable, such as a lost label, and
            warns of the rest. That is for opening a campaign, which has no other settings to go by.
    """
    current = state.get(db)
    if not current.samples and (lost := spoiling.lost(db, current, settings.task)):
        raise InputError(
            f"Stored answers use {lost}, which is no longer in the settings.",
            "Put it back, or start a new campaign.",
            source=source,
        )
    for strain in spoiling.strains(db, current, settings):
        if strict:
            raise InputError(strain, "Undo that change.", source=source)
        notices.warn(strain, source)


def follow_settings(db: Transaction, settings: Settings, text: str) -> None:
    """Put checked settings in force: apply whatever has changed, and ask for a new fit."""
    state.change(db, settings_text=text)
    rules = {
        "kind": settings.task.kind,
        "task": to_jsonable_python(settings.task),
        "policy": settings.model_dump(
            mode="json",
            include={"work", "adaptive", "pay", "groups"},
            exclude={
                "work": {"order", "notes", "require_person"},
                "groups": {"__all__": {"models"}},
            },
        ),
        "models": [name for name, group in settings.groups.items() if group.models],
        "require_person": settings.work.require_person,
        "ranking": settings.model_dump(mode="json", include={"keywords": True, "work": {"order"}}),
        "version": __version__,  # So that no version unpacks another's values of readings.
    }
    current = state.get(db)
    if current.rules == rules:
        return
    if current.samples and (lost := spoiling.lost(db, current, settings.task)):
        items.remove_all(db)
        notices.warn(f"The samples used {lost}, so they have been removed.")
    before = current.rules
    if before is None or _what_is_due(before) != _what_is_due(rules):
        items.apply_quota(db, quota(settings))
        outcomes.outdate_all(db)
    elif any(before[name] != rules[name] for name in ("kind", "task", "version")):
        outcomes.outdate_all(db)
    snapshot.discard_values(db)
    state.change(db, rules=rules, refit_due_at=0.0)
    state.revise(db)


def _what_is_due(rules: dict[str, Any]) -> object:
    """The settings that say how many readings an item gets. Only the adaptive policy minds pay."""
    work = rules["policy"]["work"]
    due = rules["policy"] if work["policy"] == "adaptive" else (work["policy"], work["readings"])
    return due, rules.get("require_person", "never")
