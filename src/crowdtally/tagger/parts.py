"""Tagging into a folder of parts. Each is whole or absent, and a rerun skips those that are done.

A part is done when it has a receipt that names the same input. Receipts also name the tagger and
its settings, so that two runs' parts are never mixed.
"""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from crowdtally import files, notices
from crowdtally.data.documents import Document
from crowdtally.errors import InputError, OutputError
from crowdtally.formats.corpus import stream_documents, suffix_to_write, write_stream
from crowdtally.formats.listing import list_folder
from crowdtally.formats.options import TableOptions
from crowdtally.formats.syntax.text import unreadable
from crowdtally.store import locks
from crowdtally.tagger.groups import in_groups
from crowdtally.tagger.pools import Pool
from crowdtally.tagger.saved import SavedTagger
from crowdtally.tagger.tally import Tally

_RECEIPTS, _LOCK = ".receipts", ".tagging.lock"
_PART_CHARACTERS = 4_000_000


class Part(NamedTuple):
    """A file of documents, or the documents themselves. `stamp` changes when they do."""

    name: str
    source: Path | list[Document]
    stamp: str


class Job(NamedTuple):
    """All that is the same for every part."""

    tagger: SavedTagger
    folder: Path
    format: str
    options: TableOptions

    @property
    def settings(self) -> list[object]:
        """What decides a part's contents, beside its input."""
        return [self.tagger.digest, self.tagger.threshold, self.format]

    def path(self, part: Part) -> Path:
        """Where a part is written."""
        return self.folder / f"{part.name}{suffix_to_write(self.format)}"

    def receipt(self, part: Part) -> Path:
        """Where it is recorded as done."""
        return self.folder / _RECEIPTS / f"{part.name}.json"


class Outcome(NamedTuple):
    """What became of all the parts. The tally counts those that were skipped too."""

    tally: Tally
    n_parts: int
    n_skipped: int


def file_parts(top: Path, paths: list[Path], options: TableOptions) -> Iterator[Part]:
    """A part for each file of a collection, named after it."""
    for path in paths:
        try:
            status = path.stat()
        except OSError as error:
            raise unreadable(path, error) from error
        stamp = f"{status.st_size} {status.st_mtime_ns} {_digest(options)}"
        yield Part(path.relative_to(top).as_posix(), path, stamp)


def numbered_parts(documents: Iterable[Document]) -> Iterator[Part]:
    """A part for each few thousand abstracts."""
    for number, group in enumerate(in_groups(documents, _PART_CHARACTERS), 1):
        yield Part(f"part-{number:06}", group, _digest(group))


def tag_parts(job: Job, parts: Iterable[Part], total: int | None, pool: Pool) -> Outcome:
    """Write each part that is not done. A file that cannot be read does not hold up the rest."""
    tally, n_skipped, faults = Tally(), 0, []
    met: set[Path] = set()

    def undone(advance: notices.Advance) -> Iterator[Part]:
        nonlocal n_skipped
        for part in parts:
            met.add(job.receipt(part))
            if (done := _done(job, part)) is None:
                job.receipt(part).unlink(missing_ok=True)
                yield part
            else:
                tally.add(done)
                n_skipped += 1
                advance(1)

    files.make_folder(job.folder)
    with locks.trying(job.folder / _LOCK) as is_ours, notices.progress("Tagging", total) as advance:
        if not is_ours:
            raise OutputError("Another run is tagging here.", "Wait for it.", source=job.folder)
        earlier = _earlier_receipts(job)
        results = pool.run(partial(_tag_part, job), undone(advance), in_order=False)
        try:
            for part, (done, warnings) in results:
                for warning in warnings:
                    notices.warn(warning)
                if isinstance(done, InputError):
                    notices.warn(f"Not tagged: {done}")
                    faults.append(done)
                else:
                    _record(job, part, done)
                    tally.add(done)
                advance(1)
        finally:
            results.close()
            files.clear_scratch(job.folder)
    if stray := earlier - met:
        notices.warn(f"Parts of an earlier run that have no input now: {len(stray):,}.", job.folder)
    if faults:
        raise InputError(
            f"{len(faults):,} of {len(met):,} files could not be tagged, such as {faults[0]}",
            "The other parts are done, and a rerun skips them.",
        )
    return Outcome(tally, len(met), n_skipped)


def _tag_part(job: Job, part: Part) -> tuple[Tally | InputError, list[str]]:
    """Write one part, in any process. Its warnings, and any fault in its file, are handed back."""
    if not (job.folder / _LOCK).exists():
        remedy = "Every worker of a cluster needs the same files under the same paths."
        raise OutputError("A worker cannot see this folder.", remedy, source=job.folder)
    tagger, source, tally = job.tagger.tagger, part.source, Tally()
    with notices.collecting(quiet=True) as warnings:
        try:
            read = stream_documents(source, job.options) if isinstance(source, Path) else source
            tagged = tally.counting(tagger.tag(read, job.tagger.threshold))
            write_stream(tagged, job.path(part), job.format)
        except InputError as error:
            return error, warnings
    return tally, warnings


def _earlier_receipts(job: Job) -> set[Path]:
    """The receipts in the folder, which must be for the same tagger and settings."""
    receipts = list_folder(job.folder / _RECEIPTS).files
    if any(_read(path).get("settings", job.settings) != job.settings for path in receipts):
        raise OutputError(
            "The parts here were made with another tagger, threshold or format.",
            "Choose another folder, or delete this one.",
            source=job.folder,
        )
    return set(receipts)


def _done(job: Job, part: Part) -> Tally | None:
    receipt = _read(job.receipt(part))
    if receipt.get("stamp") != part.stamp or not job.path(part).exists():
        return None
    return Tally(receipt["documents"], Counter(receipt["spans"]))


def _record(job: Job, part: Part, tally: Tally) -> None:
    counts = {"documents": tally.n_documents, "spans": tally.n_spans}
    with files.new_file(job.receipt(part)) as scratch:
        scratch.write_text(json.dumps({"settings": job.settings, "stamp": part.stamp, **counts}))


def _read(receipt: Path) -> dict[str, Any]:
    """A receipt that is absent or damaged says nothing, and its part is made again."""
    try:
        return dict(json.loads(receipt.read_text()))
    except (OSError, TypeError, ValueError):
        return {}


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()
