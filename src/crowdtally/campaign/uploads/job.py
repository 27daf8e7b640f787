"""The process that reads or adds an upload, so that the server's own stay free for workers.

The server runs it as `python -m crowdtally.campaign.uploads.job CAMPAIGN TOKEN`.
"""

import re
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from crowdtally import notices
from crowdtally.campaign.folder import Campaign, open_campaign
from crowdtally.campaign.items.adding import Choices, add_files, prepare
from crowdtally.campaign.uploads.layout import Layout, lay_out
from crowdtally.campaign.uploads.options import in_page_terms
from crowdtally.campaign.uploads.reading import Reader
from crowdtally.campaign.uploads.receiving import unstored
from crowdtally.campaign.uploads.status import Progress, Summary, Upload, UploadFolder
from crowdtally.errors import CrowdtallyError, OutputError, Refusal, located
from crowdtally.store import locks

_REPORT_SECONDS = 0.3
_LOOKALIKE = re.compile(r" repeats the \w+ of item |More records that look repeated")


def run(campaign_folder: Path, token: str) -> None:
    """Do what the upload's stage asks for, and leave it ready or added."""
    folder = UploadFolder.of(campaign_folder, token)
    with locks.holding(folder.job_lock):
        with folder.changing() as upload:
            if not upload.is_busy:
                return
            upload.progress = Progress(task="Starting")
        try:
            with (
                notices.displaying(_Display(folder)),
                open_campaign(campaign_folder, follow=False) as campaign,
            ):
                _work(campaign, folder, upload)
        except (CrowdtallyError, OSError) as fault:
            error = unstored(fault) if isinstance(fault, OSError) else fault
            is_theirs = error.source in (*upload.names, *(part.name for part in upload.parts))
            message = f"{error.problem} {error.remedy}".strip()
            upload.problem = located(in_page_terms(message), error.source if is_theirs else None)
        if upload.stage != "added":
            upload.stage = "ready"
        with folder.changing() as stored:
            vars(stored).update(vars(upload))
        if upload.stage == "added":
            shutil.rmtree(folder.files, ignore_errors=True)


def _work(campaign: Campaign, folder: UploadFolder, upload: Upload) -> None:
    is_adding, kept = upload.stage == "adding", folder.files / "layout.json"
    if upload.parts:
        layout = Layout.model_validate_json(kept.read_bytes())
        layout.root = folder.files / layout.root.name  # The campaign may have been moved.
    else:
        layout, upload.parts = lay_out(folder, upload.names)
        kept.write_text(layout.model_dump_json(), encoding="utf-8")
    reader = Reader(campaign, layout, inspect=not is_adding)
    upload.summary = None
    if (files := reader.read(upload.parts)) is None:
        return
    for found in (part.findings for part in upload.parts):
        if "records" in found.counts and not upload.keep_duplicates:  # Matching sees to these.
            found.warnings = [said for said in found.warnings if not _LOOKALIKE.search(said)]
    answers_given = any(part.choice.use == "answers" for part in upload.parts)
    choices = Choices(
        keep_duplicates=upload.keep_duplicates,
        answers_given=answers_given,
        suggested=reader.suggested,
    )
    with notices.collecting(quiet=True) as heard:
        if is_adding:
            added = add_files(campaign, files, choices)
            upload.stage = "added"
        else:
            added = prepare(campaign, files, choices).added
    ours = {"training": len(added.training), "warnings": list(map(reader.worded, heard))}
    upload.summary = Summary.model_validate(added._asdict() | ours)


class _Display:
    """Shows progress in the upload's folder, a few times a second."""

    def __init__(self, folder: UploadFolder) -> None:
        self._folder = folder
        self._due = 0.0

    @contextmanager
    def __call__(self, task: str, total: int | None) -> Iterator[notices.Advance]:
        progress = Progress(task=task, total=total)

        def advance(steps: int) -> None:
            progress.done += steps
            if time.monotonic() > self._due:
                self._show(progress)

        self._show(progress)
        yield advance

    def _show(self, progress: Progress) -> None:
        self._due = time.monotonic() + _REPORT_SECONDS
        try:
            with self._folder.changing() as upload:
                upload.progress = progress
        except Refusal:
            sys.exit()  # It has been discarded.


if __name__ == "__main__":
    with suppress(Refusal, OutputError):  # The upload's folder has gone.
        run(Path(sys.argv[1]), sys.argv[2])
