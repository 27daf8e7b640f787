"""What the organiser does with an upload: have it read, add it, or discard it."""

import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from hashlib import sha256

from crowdtally.campaign.folder import Campaign
from crowdtally.campaign.items.intake import checked_source_name
from crowdtally.campaign.uploads.status import Choice, Progress, Stage, Upload, UploadFolder
from crowdtally.errors import OutputError, Refusal
from crowdtally.store import locks

_START_SECONDS = 120
_JOB = "crowdtally.campaign.uploads.job"
_OUTDATED = "The campaign's settings were changed after these files were read. Read them again."
_DIED = {
    "reading": "The reading stopped before it was done. The server may have been restarted, or "
    "have run out of memory. Nothing was added.",
    "adding": "The adding stopped before it could report. The server may have been restarted, or "
    "have run out of memory. Either all of it was added or none, and it is safe to add it again.",
}


def start_reading(campaign: Campaign, token: str) -> None:
    """Have an upload read that has just arrived."""
    with UploadFolder.of(campaign.folder, token).changing() as upload:
        _start(campaign, upload, "reading")


def look(campaign: Campaign, token: str) -> Upload:
    """Where an upload stands. If its job has died, it is ready again, with that as its problem.

    A preview holds only for the settings under which it was made.
    """
    folder = UploadFolder.of(campaign.folder, token)
    if not (upload := folder.load()).is_busy:
        if upload.stage == "ready" and upload.summary and upload.basis != _basis(campaign):
            upload.summary, upload.problem = None, _OUTDATED
        return upload
    if upload.progress is None and time.time() < upload.started_at + _START_SECONDS:
        return upload
    with suppress(OutputError), locks.trying(folder.job_lock) as is_free:
        if is_free:
            with folder.changing() as now:
                if now.is_busy and now.version == upload.version:
                    now.stage, now.problem = "ready", _DIED[now.stage]
    return folder.load()


def unfinished(campaign: Campaign) -> list[Upload]:
    """The uploads that have been neither added nor discarded. Abandoned ones are deleted."""
    found = []
    for folder in UploadFolder.every(campaign.folder):
        if folder.is_abandoned():
            folder.delete()
        with suppress(Refusal):  # It is still arriving, or has just gone.
            found.append(look(campaign, folder.path.name))
    return sorted((u for u in found if u.stage != "added"), key=lambda upload: upload.started_at)


def go_on(
    campaign: Campaign,
    token: str,
    choices: Sequence[Choice],
    *,
    keep_duplicates: bool,
    add: bool,
    seen: str,
) -> None:
    """Take the organiser's choice for each part, and add the upload or read it again.

    It is added only as it was previewed, so a choice that could change that has it read again.

    Args:
        seen: The `version` that the organiser was looking at.
    """
    with UploadFolder.of(campaign.folder, token).changing() as upload:
        for choice in choices:
            choice.source = choice.source.strip() and checked_source_name(choice.source)
        before = [part.choice for part in upload.parts]
        is_repeated = (list(choices), keep_duplicates) == (before, upload.keep_duplicates)
        if seen != str(upload.version) or upload.stage != "ready":
            if is_repeated:
                return
            raise Refusal(
                "already_answered",
                "Somebody went on with this upload after you opened it, so your changes were not "
                "taken.",
            )
        is_previewed = upload.summary is not None and keep_duplicates == upload.keep_duplicates
        is_previewed &= upload.basis == _basis(campaign)
        for part, choice in zip(upload.parts, choices, strict=True):
            is_previewed &= (choice.use, choice.options) == (part.choice.use, part.choice.options)
            part.choice = choice
        upload.keep_duplicates = keep_duplicates
        _start(campaign, upload, "adding" if add and is_previewed else "reading")


def discard(campaign: Campaign, token: str) -> None:
    """Delete an upload's files, unless it is too late. One that has gone is left so."""
    folder = UploadFolder.of(campaign.folder, token)
    try:
        look(campaign, token)
        with folder.changing() as upload:
            stage = upload.stage
            if stage == "ready":
                upload.stage = "reading"  # So that nobody can add it from here on.
    except Refusal:
        return
    if stage in ("adding", "added"):
        problem = "It is too late to discard this upload."
        raise Refusal("wrong_stage", problem, "Remove its sources on the Upload page instead.")
    folder.delete()


def _basis(campaign: Campaign) -> str:
    return sha256(campaign.settings_text.encode()).hexdigest()


def _start(campaign: Campaign, upload: Upload, stage: Stage) -> None:
    upload.stage, upload.progress, upload.problem = stage, None, ""
    upload.version, upload.started_at = upload.version + 1, time.time()
    if stage == "reading":
        upload.summary, upload.basis = None, _basis(campaign)
    _launch(campaign, upload)


def _launch(campaign: Campaign, upload: Upload) -> None:
    """The job waits for the caller to save the upload. It outlives the server, and so finishes."""
    command = [sys.executable, "-P", "-m", _JOB, str(campaign.folder), upload.token]
    job = subprocess.Popen(command, stdin=subprocess.DEVNULL, start_new_session=True)
    folder = UploadFolder.of(campaign.folder, upload.token)
    threading.Thread(target=_await, args=(job, folder, upload.version), daemon=True).start()


def _await(job: subprocess.Popen[bytes], folder: UploadFolder, version: int) -> None:
    """A job that dies before it has begun is then known to be dead at once."""
    if job.wait():
        with suppress(Refusal, OSError, OutputError), folder.changing() as upload:
            if upload.version == version:
                upload.progress = upload.progress or Progress(task="Starting")
