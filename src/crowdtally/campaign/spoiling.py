"""The changes of settings that would spoil what a campaign has stored.

Each check compares new settings with the `rules` that the database was last brought in line with,
and so finds fault only with a change.
"""

from collections.abc import Iterator

from pydantic import ValidationError
from pydantic_core import to_jsonable_python

from crowdtally import kinds
from crowdtally.campaign.settings import Settings
from crowdtally.data.items import Item, StoredAnswer
from crowdtally.errors import Refusal
from crowdtally.store import answers, items, models, state, totals
from crowdtally.store.database import Transaction
from crowdtally.store.state import State
from crowdtally.task import Task


def lost(db: Transaction, current: State, task: Task) -> str | None:
    """Something that stored answers use, and that this task has lost or gives another meaning."""
    if current.rules is not None and current.rules["kind"] != task.kind:
        kind = current.rules["kind"]
        return next((f"the kind of answer {kind!r}" for _ in answers.distinct(db)), None)
    if (before := _earlier_task(current, task)) is None:
        return None
    found = (what for _, answer in answers.distinct(db) for what in _lost(before, task, answer))
    return min(found, default=None)


def strains(db: Transaction, current: State, settings: Settings) -> Iterator[str]:
    """What would no longer agree with the stored records, though they could still be read."""
    if current.rules is None:
        return
    if not current.samples and (before := _earlier_task(current, settings.task)):
        yield from _misfits(db, before, settings.task)
    currency = current.rules["policy"]["pay"]["currency"]
    if currency != settings.pay.currency and has_money(current):
        yield f"The ledger holds money in {currency}, which cannot become another currency."
    groups, marked = current.rules["policy"]["groups"], current.rules.get("models", [])
    removed = groups.keys() - settings.groups.keys() - {settings.model_group}
    of_models = {*marked, *models.groups(db)}
    turned = (groups.keys() & settings.model_groups) - of_models
    turned |= of_models.intersection(settings.group_names)
    for group in sorted((removed | turned) & groups_in_use(db)) if removed or turned else ():
        yield f"The group {group!r} has workers, or an invitation that is not revoked." + (
            " People and models cannot share one: mind its `models`." * (group in turned)
        )


def has_money(current: State) -> bool:
    """Whether anything has been earned, promised or paid."""
    return bool(current.committed or current.studies_cost)


def groups_in_use(db: Transaction) -> set[str]:
    """The groups that have somebody who may still work, or that somebody may still join."""
    invited = (row.group_name for row in state.list_invitations(db) if not row.revoked)
    return {*totals.groups_at_work(db), *invited} - {""}


def _earlier_task(current: State, task: Task) -> Task | None:
    """The task that the stored answers were given to, if it is another of the same kind."""
    rules = current.rules
    if rules is None or rules["kind"] != task.kind or rules["task"] == to_jsonable_python(task):
        return None
    return kinds.task_from(rules["task"]) if rules["task"] else task  # The first release kept none.


def _lost(before: Task, task: Task, answer: StoredAnswer) -> Iterator[str]:
    yield from task.outdated(answer)
    old, new = before.screening(), task.screening()
    if old is None or before.headline(answer) != old.maybe:
        return
    is_flipped = new is not None and (new.include == old.exclude or new.exclude == old.include)
    if new is None or new.maybe != old.maybe or is_flipped:
        yield f"{old.maybe!r} as an answer that counts as {old.include!r}"


def _misfits(db: Transaction, before: Task, task: Task) -> Iterator[str]:
    """Gold may be incomplete from the start. It fits if a vote of one makes the same of it."""
    for item_id, answer in answers.distinct(db):
        item = items.get(db, item_id)
        if item is None or not (fault := _fault(task, item, answer)):
            continue
        was_whole = not _fault(before, item, answer)
        if was_whole or before.tally([answer]).winner != task.tally([answer]).winner:
            yield f"Stored answers would no longer fit, such as one to item {item.name}. {fault}"
            return


def _fault(task: Task, item: Item, answer: StoredAnswer) -> str:
    try:
        task.check(item, task.as_sent(answer))
    except Refusal as refusal:
        return refusal.problem
    except ValidationError as error:
        return f"{error.errors()[0]['msg']}."
    return ""
