"""A campaign's records as plain files, and its report."""

from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from typing import Any

import polars as pl
from pydantic_core import to_json

from crowdtally import files
from crowdtally.campaign.fitting.evidence import load_evidence
from crowdtally.campaign.folder import Campaign
from crowdtally.campaign.reporting.export import export_screening
from crowdtally.files import StrPath
from crowdtally.formats.output import text_table, write_csv
from crowdtally.store import leases, listings
from crowdtally.store.database import Transaction
from crowdtally.task import Task

_SPELLINGS: dict[str, Callable[[Any], str]] = {
    "seconds": "{:.2f}".format,
    "cost": "{:f}".format,
    "time": lambda moment: datetime.fromtimestamp(moment, UTC).isoformat(timespec="seconds"),
}


def export_campaign(campaign: Campaign, folder: StrPath, *, survey: bool = False) -> list[str]:
    """Write the campaign as it stands at one moment, and return the files' names.

    Args:
        survey: Also write the survey's answers, which are personal data.
    """
    with campaign.database.read() as db:
        evidence = load_evidence(db, campaign.settings, unread=True)
        tables = dict(_records(db, campaign.settings.task, survey), groups=evidence.groups)
    with files.new_files(folder) as scratch:
        for name, table in tables.items():
            write_csv(table, scratch / f"{name}.csv")
        campaign.settings.task.export(evidence, scratch)
        export_screening(campaign, scratch)
        return sorted(path.name for path in scratch.iterdir())


def _records(db: Transaction, task: Task, survey: bool) -> Iterator[tuple[str, pl.DataFrame]]:
    for name, rows in listings.exported(db):
        columns = list(rows.keys())
        yield name, text_table(columns, [list(map(_cell, columns, row)) for row in rows])
    if set_aside := listings.set_aside_readings(db):
        given = [(r.worker, r.item, to_json(task.as_sent(r.answer)).decode()) for r in set_aside]
        yield "set_aside", text_table(("worker", "item", "answer"), given)
    if remarks := list(_remarks(db, task)):
        yield "remarks", text_table(("item", "worker", "answer", "reason", "note"), remarks)
    if survey:
        answers = [
            (worker, question, answer)
            for worker, given in listings.surveys(db).items()
            for question, each in given.items()
            for answer in each
        ]
        yield "survey", text_table(("worker", "question", "answer"), answers)


def _remarks(db: Transaction, task: Task) -> Iterator[tuple[str | None, ...]]:
    """The readings that say more than the task's own file does: a Maybe, a reason or a note."""
    for item, worker, answer, reason, note in leases.all_said(db):
        if reason or note or task.definite(answer) != answer:
            yield item, worker, task.brief(answer), reason, note


def _cell(column: str, value: object) -> str | None:
    return None if value is None else _SPELLINGS.get(column, str)(value)
