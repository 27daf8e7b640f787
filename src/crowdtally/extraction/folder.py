"""An ask's folder: a campaign, its questions as tables, and what `apply` needs."""

import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Literal

import polars as pl
import tomlkit
from pydantic import BaseModel, ValidationError

from crowdtally import files, notices
from crowdtally.campaign.creating import refuse_to_replace
from crowdtally.campaign.folder import (
    ASK_FILE,
    CORPUS_FILE,
    DATABASE_FILE,
    SETTINGS_FILE,
    open_campaign,
)
from crowdtally.campaign.items.adding import Added, add_items
from crowdtally.campaign.template_list import template_folder
from crowdtally.data.documents import Corpus
from crowdtally.errors import InputError
from crowdtally.files import StrPath
from crowdtally.formats.corpus import read_corpus, write_corpus
from crowdtally.formats.output import write_csv
from crowdtally.labels.task.questions import Question

_TEMPLATES = Path(__file__).parent / "templates"
_ASK_AGAIN = "Give the `--out` of `crowdtally ask`."


class MentionQuestion(BaseModel):
    """Which concept some spans of a document name. `candidates` has each one's name by its id."""

    doc: str
    label: str
    spans: list[tuple[int, int]]
    candidates: dict[str, str]


class PairQuestion(BaseModel):
    """Whether a document relates two concepts."""

    doc: str
    first: str
    second: str


class Record(BaseModel):
    """What was asked. Its fields are a stored format.

    Attributes:
        relation: The relation's name.
        either_way: A pair's one question covers both of its orders.
        mentions, pairs: The questions, by item.
        gold: The answers that the campaign was given, by item.
        unoffered: The trusted concept of each gold item that does not have it as a candidate.
        spellings: The vocabulary's own id, for each of the corpus's that differs.
    """

    format: Literal[1] = 1
    asks: Literal["concepts", "relations"]
    question: Question
    relation: str = ""
    either_way: bool = False
    mentions: dict[str, MentionQuestion] = {}
    pairs: dict[str, PairQuestion] = {}
    gold: dict[str, str]
    unoffered: dict[str, str] = {}
    spellings: dict[str, str] = {}


def refuse_campaign(folder: StrPath) -> None:
    """Say early that a folder is taken. It may hold paid work."""
    if any(Path(folder, name).exists() for name in (SETTINGS_FILE, DATABASE_FILE)):
        remedy = "Choose a new folder, or delete this one if it holds no work."
        raise InputError("This folder already has a campaign.", remedy, source=folder)


def write_folder(
    folder: StrPath, record: Record, corpus: Corpus, tables: Mapping[str, pl.DataFrame]
) -> Added:
    """Write all of it or nothing. It starts on SQLite, whatever the environment names."""
    refuse_campaign(folder)
    with files.new_files(folder) as scratch:
        for name, table in tables.items():
            if not table.is_empty():
                write_csv(table, scratch / f"{name}.csv")
        (scratch / ASK_FILE).write_text(record.model_dump_json(), encoding="utf-8")
        write_corpus(corpus, scratch / CORPUS_FILE)
        _write_settings(record, scratch)
        gold = scratch / "gold.csv" if record.gold else None
        with (
            open_campaign(scratch, database=scratch / DATABASE_FILE) as campaign,
            notices.collecting(quiet=True),  # They would be about files that the user never gave.
        ):
            added = add_items(campaign, scratch / "items.csv", gold=gold)
        refuse_to_replace(Path(folder), scratch)
    return added


def open_folder(folder: StrPath) -> tuple[Record, Corpus]:
    """Read back what was asked, and about which corpus."""
    path = Path(folder, ASK_FILE)
    if not path.is_file():
        raise InputError(f"There is no {ASK_FILE} here.", _ASK_AGAIN, source=folder)
    try:
        record = Record.model_validate_json(path.read_bytes())
    except (OSError, ValidationError) as error:
        problem = "This file is damaged, or from a later version of crowdtally."
        raise InputError(problem, _ASK_AGAIN, source=path) from error
    return record, read_corpus(path.with_name(CORPUS_FILE))


def _write_settings(record: Record, folder: Path) -> None:
    head, tail = (
        (_TEMPLATES / name).read_text(encoding="utf-8")
        for name in (f"{record.asks}.toml", SETTINGS_FILE)
    )
    question = record.question.model_dump(mode="json", exclude_defaults=True)
    asked = tomlkit.dumps({"questions": [question]})
    (folder / SETTINGS_FILE).write_text("\n".join([head, asked, tail]), encoding="utf-8")
    shutil.copyfile(_TEMPLATES / f"{record.asks}.md", folder / "instructions.md")
    shutil.copyfile(template_folder("several-ticks") / "consent.md", folder / "consent.md")
