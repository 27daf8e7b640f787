"""The one table from a kind's name to its task, and the ways to find the kind that is meant."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from dataclasses import fields
from functools import partial
from importlib import import_module
from typing import Any

from pydantic import TypeAdapter

from crowdtally import notices
from crowdtally.errors import InputError
from crowdtally.files import StrPath
from crowdtally.formats.options import TableOptions
from crowdtally.formats.registry import detect
from crowdtally.formats.source import Source
from crowdtally.formats.tables.opening import header_keys
from crowdtally.labels.task import LabelTask
from crowdtally.pairs.task import PairTask
from crowdtally.ratings.task import RatingTask
from crowdtally.spans.task import SpanTask
from crowdtally.task import Task

TASKS: dict[str, type[Task]] = {
    task.kind: task for task in (SpanTask, LabelTask, RatingTask, PairTask)
}


def task_settings() -> dict[str, Any]:
    """The name and type of each setting of every task."""
    return {field.name: field.type for task in TASKS.values() for field in fields(task)}


def task_from(settings: Mapping[str, Any]) -> Task:
    """Make the one task that these settings ask for, or raise `ValueError`."""
    given = {name for name, value in settings.items() if value != []}
    chosen = [task for task in TASKS.values() if any(f.name in given for f in fields(task))]
    if len(chosen) != 1:
        raise ValueError("give either " + ", or ".join(task.declared_by for task in TASKS.values()))
    return TypeAdapter(chosen[0]).validate_python(settings)


def job_for(
    name: str,
    files: Iterable[StrPath],
    options: TableOptions,
    kind: str | None = None,
    **flags: object,
) -> Callable[..., Any]:
    """Find a function in the `commands.py` of the kind that some files hold.

    Args:
        name: The function's name.
        files: The first kind in the table that any of them holds is meant, or else labels.
        options: How to read them. The function is given these.
        kind: The one that the user has named, if any.
        flags: Options that only some kinds take. One that is set in vain is refused.
    """
    if kind is None:
        held = {_kind_in(file, options) for file in files} - {LabelTask.kind}
        kind = next((kind for kind in TASKS if kind in held), LabelTask.kind)
    job = getattr(import_module(f"crowdtally.{kind}.commands"), name)
    taken = {flag: flags[flag] for flag in inspect.signature(job).parameters if flag in flags}
    for flag, value in flags.items():
        if value and flag not in taken:
            problem = f"--{flag.replace('_', '-')} does not apply to {kind}."
            raise InputError(problem, "Leave it out.")
    return partial(job, options=options, **taken)


def _kind_in(path: StrPath, options: TableOptions) -> str:
    """What a file mainly holds: a kind of answer, or bare `items`."""
    with notices.collecting(quiet=True):  # Whoever reads the file next will hear them.
        found = detect(source := Source(path, options))
        columns = header_keys(source).keys() if found.is_table else set()
    merged = (kind for kind, task in TASKS.items() if set() < {*task.merged_columns} <= columns)
    return next(merged, found.content)
