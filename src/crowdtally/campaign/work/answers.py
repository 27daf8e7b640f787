"""Between what is stored and what travels to and from workers, whatever the task."""

from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError

from crowdtally.data.items import MAX_NOTE, Item, Remark, StoredAnswer, storable
from crowdtally.errors import Refusal
from crowdtally.kinds import TASKS
from crowdtally.task import Json, Task

Answer = Mapping[str, Json]
"""An answer as it is sent: one value, under the task's `answer_field`."""


def view_of(task: Task, item: Item) -> dict[str, Any]:
    """The fields of an `ItemView`."""
    return {
        "title": item.title,
        "text": item.text,
        "passages": item.passages,
        "has_image": bool(item.image),
        "payload": task.present(item),
    }


def checked(task: Task, item: Item, answer: Answer) -> StoredAnswer:
    """Put an answer in its stored form, or refuse it if it does not fit the campaign or item."""
    field = task.answer_field
    if unknown := sorted(answer.keys() - {other.answer_field for other in TASKS.values()}):
        raise Refusal("invalid", f"There is no field {unknown[0]!r}.", f"Send only `{field}`.")
    if answer.get(field) is None or any(answer[other] for other in answer if other != field):
        remedy = "Always send it, and no other kind of answer."
        raise Refusal("invalid", f"This campaign takes `{field}`.", remedy)
    try:
        return task.check(item, answer[field])
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(map(str, (field, *fault["loc"])))
        reason = "Input should be an object" if fault["type"] == "model_type" else fault["msg"]
        raise Refusal("invalid", f"{place}: {reason}.") from None


def checked_final(task: Task, item: Item, answer: Answer) -> StoredAnswer:
    """Check an answer of the organiser's, which is the last word and so cannot be Maybe."""
    stored = checked(task, item, answer)
    if task.definite(stored) != stored:
        raise Refusal("invalid", f"{task.headline(stored)} settles nothing.", "Choose a side.")
    return stored


def checked_remark(task: Task, answer: StoredAnswer, remark: Remark) -> Remark:
    """Tidy a remark, or refuse it if it does not fit its answer."""
    screening = task.screening()
    excludes = screening is not None and task.headline(answer) == screening.exclude
    if remark.reason and not (screening and excludes and remark.reason in screening.reasons):
        problem = f"{remark.reason[:80]!r} is not a reason for this answer."
        raise Refusal("invalid", problem, "Choose one that is offered, or none.")
    note = storable(remark.note).replace("\r\n", "\n").strip()
    if len(note) > MAX_NOTE:
        raise Refusal("invalid", f"Keep the note to {MAX_NOTE:,} characters.")
    return Remark(remark.reason, note)
