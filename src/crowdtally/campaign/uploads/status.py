"""Where an upload stands. That is kept in its folder, so every server process can tell."""

import re
import secrets
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from crowdtally.campaign.items.intake import SourceKind
from crowdtally.errors import OutputError, Refusal
from crowdtally.store import locks

KEPT_SECONDS = 24 * 3600
"""How long an upload is kept after anything last happened to it."""

Stage = Literal["reading", "ready", "adding", "added"]
Use = Literal["items", "answers", "nothing", "suggestions", "tagged"]
"""A file that is `tagged` has items, whose answers are to be suggestions."""

WITH_ITEMS = ("items", "tagged")

_FOLDER = ".uploads"
_TOKEN = re.compile("[0-9a-f]{24}")


class Choice(BaseModel):
    """What the organiser can say about a file. What is None or empty has yet to be detected."""

    use: Use | None = None
    source: str = ""
    kind: SourceKind | None = None
    options: dict[str, str] = {}


class Findings(BaseModel):
    """What was understood of a file.

    Attributes:
        counts: How many there are of each thing, by the words for it.
        firsts: The heading of each of its first items, and a line about it.
        error: Why it cannot be used, if it cannot.
    """

    format: str = ""
    counts: dict[str, int] = {}
    firsts: list[tuple[str, str]] = []
    warnings: list[str] = []
    error: str = ""


class Part(BaseModel):
    """One thing to be read: a file, or a folder of texts or images.

    Attributes:
        name: What the organiser calls it.
        place: Where it lies in the upload's folder, under a name that we made.
        unusable: What it is, if no reader takes such files. It is then always left out.
    """

    name: str
    place: str
    unusable: str = ""
    choice: Choice = Choice()
    findings: Findings = Findings()


class Summary(BaseModel):
    """What adding would do, or did. See `Added`."""

    training: int
    gold: int
    regular: int
    replaced_samples: bool
    records: int
    duplicates: int
    empty: int
    doubtful: int
    fuller: int
    suggested: int = 0
    warnings: list[str]


class Progress(BaseModel):
    """What a job is doing, and how many of its steps are done, if they can be counted."""

    task: str
    done: int = 0
    total: int | None = None


class Upload(BaseModel):
    """An upload.

    Attributes:
        names: The names of the files that were sent, in order.
        version: How many jobs have been started on it.
        progress: None until the job has begun.
        basis: A name for the settings under which it was last read.
        summary: None unless it can be added, or has been.
        problem: Why the last job failed, if no one file is to blame.
    """

    token: str
    names: list[str]
    stage: Stage = "ready"
    version: int = 0
    started_at: float = 0
    progress: Progress | None = None
    parts: list[Part] = []
    keep_duplicates: bool = False
    basis: str = ""
    summary: Summary | None = None
    problem: str = ""

    @property
    def is_busy(self) -> bool:
        """Whether a job should be at work on it."""
        return self.stage in ("reading", "adding")


@dataclass(frozen=True)
class UploadFolder:
    """The folder of one upload, inside its campaign's."""

    path: Path

    @classmethod
    def new(cls, campaign: Path) -> "UploadFolder":
        """Make an empty one."""
        (campaign / _FOLDER).mkdir(0o700, exist_ok=True)
        folder = cls.of(campaign, secrets.token_hex(12))
        folder.path.mkdir()
        return folder

    @classmethod
    def of(cls, campaign: Path, token: str) -> "UploadFolder":
        """The one with this token, which need not exist."""
        if not _TOKEN.fullmatch(token):
            raise _gone()
        return cls(campaign / _FOLDER / token)

    @classmethod
    def every(cls, campaign: Path) -> list["UploadFolder"]:
        """All of a campaign's."""
        return [cls(path) for path in (campaign / _FOLDER).glob("*")]

    @property
    def files(self) -> Path:
        """Where the organiser's files are."""
        return self.path / "files"

    @property
    def job_lock(self) -> Path:
        """The lock that a job holds for as long as it lives."""
        return self.path / "job.lock"

    def load(self) -> Upload:
        """Read where the upload stands."""
        try:
            return Upload.model_validate_json((self.path / "upload.json").read_bytes())
        except (FileNotFoundError, ValidationError):
            raise _gone() from None

    def save(self, upload: Upload) -> None:
        """Write it, so that a reader sees the old or the new."""
        scratch = self.path / "upload.new"
        scratch.write_text(upload.model_dump_json(), encoding="utf-8")
        scratch.replace(self.path / "upload.json")

    @contextmanager
    def changing(self) -> Iterator[Upload]:
        """Yield the upload to one caller at a time, and save it afterwards."""
        try:
            with locks.holding(self.path / "upload.lock"):
                upload = self.load()
                yield upload
                self.save(upload)
        except (OSError, OutputError):
            self.load()  # Most likely it has just been discarded, and this says so.
            raise

    def is_abandoned(self) -> bool:
        """Whether nothing has happened to it for a long time."""
        with suppress(OSError):
            return self.path.stat().st_mtime < time.time() - KEPT_SECONDS
        return False

    def delete(self) -> None:
        """Delete it. A job that is reading it stops at its next report."""
        (self.path / "upload.json").unlink(missing_ok=True)
        shutil.rmtree(self.path, ignore_errors=True)


def _gone() -> Refusal:
    problem = "This upload has been discarded, or was left for more than a day."
    return Refusal("not_found", problem, "Send the files again.")
