"""A screening's records as RIS or CSV, each with what was decided about it."""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal

import polars as pl

from crowdtally.campaign.records.stock import ADOPTED
from crowdtally.campaign.reporting.snapshot import Decision, Snapshot
from crowdtally.campaign.results.outcomes import hides_votes, model_labelled
from crowdtally.citations.prisma.flow import Flow
from crowdtally.formats.citations.records import SCHEMA
from crowdtally.formats.citations.writing import write_records
from crowdtally.store import flow
from crowdtally.store.database import Row
from crowdtally.store.flow import Study

Selection = Literal[Decision, "all", "removed"]
"""`all` is one record for each study, and `removed` is every other record that came in."""

RecordFormat = Literal["ris", "csv"]

_ADDED = (
    *("decision", "reason", "settled by", "provisional answer", "probability", "votes"),
    *("organiser note", "reader notes", "sources", "study", "duplicate of", "model-labelled"),
)
_COLUMNS = dict.fromkeys([*SCHEMA, *_ADDED], pl.String)


def selections(counts: Flow) -> dict[Selection, int]:
    """The files that a screening offers, and how many records each holds."""
    unread: dict[Selection, int] = {"unread": counts.unread} if counts.unread else {}
    return {
        "included": counts.included,
        "excluded": counts.all_excluded,
        "undecided": counts.awaiting,
        **unread,
        "all": counts.screened + counts.unread,
        "removed": counts.duplicates + counts.empty,
    }


def write_selection(snapshot: Snapshot, selection: Selection, path: Path, to: RecordFormat) -> None:
    """Write some of the records. Only a batch of them is in memory at a time."""

    def frames() -> Iterator[pl.DataFrame]:
        if selection == "removed":
            rows = (list(map(_removed_row, batch)) for batch in flow.removed_records(snapshot.db))
        else:
            rows = (
                [_study_row(snapshot, s) for s in some] for some in _studies(snapshot, selection)
            )
        return (pl.from_dicts(batch, _COLUMNS) for batch in rows)

    write_records(frames, path, to, _ADDED)


def _studies(snapshot: Snapshot, selection: Selection) -> Iterator[list[Study]]:
    for batch in flow.every_outcome(snapshot.db):
        if ids := [row.id for row in batch if selection in ("all", _decision(snapshot, row))]:
            yield flow.studies(snapshot.db, ids)


def _decision(snapshot: Snapshot, outcome: Row) -> Decision:
    is_read = outcome.readings > outcome.model_readings
    return snapshot.decision(outcome.answer, outcome.settled_by, is_read=is_read)


def _study_row(snapshot: Snapshot, study: Study) -> dict[str, str | None]:
    item = study.item
    if study.record is None:
        record = {"item": item.name, "title": item.title, "abstract": item.text}
    else:
        record = study.record._asdict()
    undecided = "Not screened" if _decision(snapshot, item) == "unread" else "Undecided"
    notes = [] if hides_votes(snapshot.settings, item.stage) else study.notes
    return record | {
        "decision": item.answer if item.settled_by else undecided,
        "reason": item.reason,
        "settled by": item.settled_by,
        "provisional answer": None if item.settled_by else item.answer,
        "probability": None if item.probability is None else f"{item.probability:.4f}",
        "votes": item.votes,
        "organiser note": item.note,
        "reader notes": "\n".join(f"{reader}: {note}" for reader, note in notes),
        "sources": _named(study.sources or [ADOPTED]),
        "study": item.name,
        "model-labelled": model_labelled(item) or None,
    }


def _removed_row(record: Row) -> dict[str, str | None]:
    return record._asdict() | {
        "decision": "Removed",
        "reason": "No title or abstract" if record.study is None else "Duplicate",
        "sources": _named([record.source]),
        "duplicate of": record.study_title,
    }


def _named(sources: list[str]) -> str:
    return "; ".join("Not recorded" if name == ADOPTED else name for name in dict.fromkeys(sources))
