"""A campaign's records as plain files, written as they are read."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from pydantic_core import to_json

from crowdtally import files
from crowdtally.campaign.fitting.evidence import load_groups
from crowdtally.campaign.folder import Campaign
from crowdtally.campaign.reporting.export import export_screening
from crowdtally.files import StrPath
from crowdtally.formats.output import text_table, write_csv, write_frames, write_rows
from crowdtally.store import exports, listings
from crowdtally.store.collected import Counted
from crowdtally.store.database import Transaction
from crowdtally.task import Task

_SET_ASIDE = partial(text_table, ("worker", "item", "answer"))
_REMARKS = partial(text_table, ("item", "worker", "answer", "reason", "note"))
_SURVEY = partial(text_table, ("worker", "question", "answer"))


def export_campaign(campaign: Campaign, folder: StrPath, *, survey: bool = False) -> list[str]:
    """Write the campaign as it stands at one moment, and return the files' names.

    Args:
        survey: Also write the survey's answers, which are personal data.
    """
    task = campaign.settings.task
    with files.new_files(folder) as scratch:
        with campaign.database.read() as db:
            _write_records(db, task, scratch)
            write_csv(load_groups(db, campaign.settings), scratch / "groups.csv")
            counted = Counted(db)
            task.export(counted.collected(), scratch)
            write_rows(_remarks(counted, task), _REMARKS, scratch / "remarks.csv", if_any=True)
            if survey:
                write_rows(_survey_answers(db), _SURVEY, scratch / "survey.csv")
        export_screening(campaign, scratch)
        return sorted(path.name for path in scratch.iterdir())


def _write_records(db: Transaction, task: Task, folder: Path) -> None:
    for name, frames in exports.tables(db):
        write_frames(frames, folder / f"{name}.csv")
    set_aside = (
        (worker, item, to_json(task.as_sent(answer)).decode())
        for worker, item, answer in exports.set_aside(db)
    )
    write_rows(set_aside, _SET_ASIDE, folder / "set_aside.csv", if_any=True)


def _remarks(counted: Counted, task: Task) -> Iterator[tuple[str | None, ...]]:
    """The readings that say more than the task's own file does: a Maybe, a reason or a note."""
    for item, worker, answer, reason, note in counted.said(remarked_only=not task.can_hedge()):
        if reason or note or task.definite(answer) != answer:
            yield item, worker, task.brief(answer), reason, note


def _survey_answers(db: Transaction) -> Iterator[tuple[str, str, str]]:
    for worker, given in listings.surveys(db).items():
        yield from ((worker, question, one) for question, each in given.items() for one in each)
