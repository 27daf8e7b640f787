"""A campaign's records as plain files, and its report."""

from collections.abc import Iterator
from datetime import UTC, datetime

import polars as pl

from crowdtally import files
from crowdtally.campaign.fitting.evidence import FITTING, load_evidence
from crowdtally.campaign.folder import Campaign
from crowdtally.errors import InputError
from crowdtally.files import StrPath
from crowdtally.formats.output import text_table, write_csv
from crowdtally.store import listings
from crowdtally.store.database import Transaction

Tables = Iterator[tuple[str, pl.DataFrame]]


def export_campaign(campaign: Campaign, folder: StrPath, *, survey: bool = False) -> list[str]:
    """Write the campaign as it stands at one moment, and return the files' names.

    Args:
        survey: Also write the survey's answers, which are personal data.
    """
    with campaign.database.read() as db:
        evidence = load_evidence(db, campaign.settings, unread=True)
        tables = dict(_records(db, survey))
    with files.new_files(folder) as scratch:
        for name, table in (*tables.items(), ("groups.csv", evidence.groups)):
            write_csv(table, scratch / name)
        campaign.settings.task.export(evidence, scratch)
        return sorted(path.name for path in scratch.iterdir())


def report_html(campaign: Campaign) -> str:
    """Fit the default model to the readings so far, and return its report."""
    with campaign.database.read() as db:
        evidence = load_evidence(db, campaign.settings)
    if not evidence.readings:
        raise InputError("There are no readings yet.", "Try again once workers have begun.")
    with FITTING:
        return campaign.settings.task.fit(evidence).result.report()


def _records(db: Transaction, survey: bool) -> Tables:
    readings = [
        (
            *(r.worker, r.item, str(r.order), r.role, _number(r.score), f"{r.seconds:.2f}"),
            *(r.reason, r.detail, _moment(r.submitted_at)),
        )
        for r in listings.all_readings(db)
    ]
    columns = ("worker", "item", "order", "kind", "score", "seconds", "reason", "detail", "time")
    yield "readings.csv", text_table(columns, readings)
    roster = [row[1:] for row in listings.roster(db)]
    yield "roster.csv", text_table(("worker", "group", "status"), roster)
    ledger = [(worker, why, str(amount)) for worker, why, amount in listings.ledger_entries(db)]
    yield "ledger.csv", text_table(("worker", "reason", "amount"), ledger)
    sittings = [(*row, str(n), f"{seconds:.2f}") for *row, n, seconds in listings.all_sittings(db)]
    fields = ("worker", "study", "submission", "outcome", "readings", "seconds")
    yield "sittings.csv", text_table(fields, sittings)
    if survey:
        answers = [
            (worker, question, answer)
            for worker, given in listings.surveys(db)
            for question, each in given.items()
            for answer in each
        ]
        yield "survey.csv", text_table(("worker", "question", "answer"), answers)


def _number(value: float | None) -> str | None:
    return None if value is None else repr(value)


def _moment(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds")
