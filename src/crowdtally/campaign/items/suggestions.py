"""Giving items a program's answers, for workers to correct."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from crowdtally import notices
from crowdtally.campaign.folder import Campaign
from crowdtally.campaign.items.intake import Intake, read_known
from crowdtally.campaign.records.planning import Plan
from crowdtally.data.items import Item, StoredAnswer
from crowdtally.errors import InputError
from crowdtally.formats.options import TableOptions
from crowdtally.store import items, state, suggestions
from crowdtally.store.batches import batches
from crowdtally.suggesting import NO_TEXT, SuggestingTask
from crowdtally.task import Task


class Placed(NamedTuple):
    """Where an add's suggestions go.

    Attributes:
        chosen: Its items, of which the new ones have theirs.
        stored: Those for items that the campaign has, by id, with the gold items first.
        total: How many items get one.
    """

    chosen: list[Item]
    stored: dict[int, StoredAnswer]
    total: int


def is_for_other_texts(
    task: Task, path: Path, error: InputError, options: TableOptions, *, named: bool = False
) -> bool:
    """Whether a file that failed as items has only a program's answers, without their texts.

    Args:
        named: The user has said that its answers are a program's.
    """
    if not (isinstance(task, SuggestingTask) and error.problem.startswith(NO_TEXT)):
        return False
    return named or task.is_from_program(path, options)


def with_suggestions(
    campaign: Campaign, files: Sequence[Intake], path: Path, options: TableOptions
) -> tuple[list[Intake], list[Item]]:
    """Give the files' items the suggestions in another file, and any stored items that it names."""
    task = campaign.settings.task
    if not isinstance(task, SuggestingTask):
        problem = f"A campaign for {task.kind} cannot show suggestions."
        raise InputError(problem, "They are for marking spans.", source=path)
    new = {item.name: item for file in files for item in file.items}
    with campaign.database.read() as db:
        stored = [] if state.get(db).samples else [i for _, i in items.every(db)]
    stored = [item for item in stored if item.name not in new]
    if not (new or stored):
        problem = "The campaign has none of your documents yet."
        raise InputError(problem, "Give them with their suggestions.", source=path)
    found = read_known(task.read_suggestions, path, [*new.values(), *stored], options)

    def given(item: Item) -> Item:
        is_meant = item.name in found and item.text == new.get(item.name, item).text
        return item._replace(suggested=found[item.name]) if is_meant else item

    files = [file._replace(items=list(map(given, file.items))) for file in files]
    return files, [given(item) for item in stored if item.name in found]


def warn_if_suggested(file: Intake) -> None:
    """Say so, if the answers that came with a file's items were taken for a program's."""
    if any(item.suggested is not None for item in file.items):
        notices.warn(
            "These spans have probabilities, as a tagger's do, so they are suggestions for workers "
            "to correct. To trust them instead, give the file as --gold.",
            file.path,
        )


def without_answers(file: Intake) -> Intake:
    """A file's items alone, for when the user has said what its answers are."""
    return file._replace(items=[item._replace(gold=None, suggested=None) for item in file.items])


def place_suggestions(
    campaign: Campaign, plan: Plan, chosen: list[Item], offered: Sequence[Item]
) -> Placed:
    """Work out every item's suggestion, once each has its role.

    Args:
        offered: The items that were read, some of which the campaign may have already.
    """
    task = campaign.settings.task
    given = {
        (item.name, item.text): item.suggested for item in offered if item.suggested is not None
    }
    if not isinstance(task, SuggestingTask):
        return Placed(chosen, {}, 0)
    with campaign.database.read() as db:
        is_wanted = plan.samples is None and (given or suggestions.exist(db))
        before = {item.name: item for _, item in items.every(db)} if is_wanted else {}
    after = {
        item.name: item._replace(suggested=given.get((item.name, item.text), item.suggested))
        for item in (*before.values(), *(item for item in chosen if item.name in plan.items))
    }
    for item in chosen:
        if item.name in before and after[item.name].role == "regular":
            after[item.name] = after[item.name]._replace(role=item.role, gold=item.gold)
    changed = {name for name, item in after.items() if item != before.get(name)}
    for name, answer in task.disguise_gold(list(after.values()), changed).items():
        after[name] = after[name]._replace(suggested=answer)
    stored = [after[name] for name, old in before.items() if after[name].suggested != old.suggested]
    stored.sort(key=lambda item: item.role != "gold")
    chosen = [after[item.name] if item.name in plan.items else item for item in chosen]
    count = sum(item.suggested is not None for item in (*stored, *chosen))
    return Placed(chosen, {plan.stored[item.name]: item.suggested for item in stored}, count)


def store_suggestions(campaign: Campaign, answers: dict[int, StoredAnswer]) -> None:
    """Give stored items theirs, in transactions too short to hold workers up."""
    for batch in batches(answers.items()):
        with campaign.database.background_write() as db:
            suggestions.change(db, dict(batch))
