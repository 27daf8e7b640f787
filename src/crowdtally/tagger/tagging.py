"""Running a saved tagger over documents in files, into one file or into parts."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import polars as pl

from crowdtally import notices, signals
from crowdtally.data.documents import Document
from crowdtally.errors import InputError, OutputError
from crowdtally.files import StrPath
from crowdtally.formats import corpus
from crowdtally.formats.collection import collection_files
from crowdtally.formats.options import DETECT, TableOptions
from crowdtally.tagger.groups import in_groups
from crowdtally.tagger.model import THRESHOLD, Tagged
from crowdtally.tagger.parts import Job, file_parts, numbered_parts, tag_parts
from crowdtally.tagger.pools import Pool
from crowdtally.tagger.saved import SavedTagger
from crowdtally.tagger.tally import Tally

_READ_IN_FOLDERS = ("annotations.*", "candidates.csv", "spans.csv", "documents.*", "*.txt", "*.ann")
_FEWEST_GROUPS = 8
"""Fewer groups of documents are tagged in less time than processes take to start."""


class Tagging(NamedTuple):
    """What `tag_file` did. With parts, the counts include those of the parts that were skipped."""

    n_documents: int
    n_spans: Counter[str]
    written: list[Path]
    n_parts: int = 0
    n_skipped: int = 0


def tag_file(
    model: StrPath,
    documents: StrPath,
    out: StrPath,
    *,
    format: str | None = None,
    threshold: float = THRESHOLD,
    parts: bool = False,
    processes: int | None = 1,
    scheduler: str | None = None,
    options: TableOptions = DETECT,
) -> Tagging:
    """Tag documents into `out`, holding only a few in memory at a time.

    Args:
        parts: Make `out` a folder of parts. It is one anyway if `documents` is a collection and
            `out` is not named as a file.
        processes: None is one for each core, or one in all for an encoder, which PyTorch spreads.
        scheduler: The address of a Dask cluster, to use in place of processes here.
    """
    model, top, out = Path(model), Path(documents), Path(out)
    if scheduler is not None:  # Its workers have working folders of their own.
        model, top, out = model.absolute(), top.absolute(), out.absolute()
    tagger = SavedTagger.of(model, threshold)
    cores = 1 if tagger.tagger.encoder else pl.thread_pool_size()
    pool = Pool(processes or cores, scheduler)
    paths = collection_files(top, options, apart=out)
    stream = _some(corpus.stream_collection(paths or [top], options), top)
    if not (parts or (paths and (out.is_dir() or not out.suffix))):
        inputs = [*files_behind(model, documents), *paths]
        return _tag_into_one(tagger, stream, out, format, inputs, pool)
    if out.resolve() == top.resolve() or (not paths and top.resolve() in out.resolve().parents):
        problem = "Parts here would be taken for documents."
        raise OutputError(problem, "Choose a folder outside the documents'.", source=out)
    job = Job(tagger, out, corpus.format_to_write(out, format or "csv"), options)
    todo = file_parts(top, paths, options) if paths else numbered_parts(stream)
    with signals.unwinding():
        tally, n_parts, n_skipped = tag_parts(job, todo, len(paths) or None, pool)
    return Tagging(tally.n_documents, tally.n_spans, [out], n_parts, n_skipped)


def files_behind(*given: StrPath | None) -> list[Path]:
    """The files that reading these paths may open, which an output must not replace."""
    paths = [Path(path) for path in given if path is not None]
    inside = [file for path in paths for pattern in _READ_IN_FOLDERS for file in path.glob(pattern)]
    files = [path for path in paths if path.is_file()]
    beside = [path.with_name("documents.jsonl") for path in files]
    return [*paths, *inside, *map(corpus.documents_file, files), *beside]


def _tag_into_one(
    tagger: SavedTagger,
    documents: Iterable[Document],
    out: Path,
    format: str | None,
    inputs: list[Path],
    pool: Pool,
) -> Tagging:
    """Read and write here, and leave the tagging itself to the pool."""
    results = pool.run(tagger.spans, in_groups(documents), in_order=True, fewest=_FEWEST_GROUPS)

    def tagged(advance: notices.Advance) -> Tagged:
        for group, spans in results:
            yield from zip(group, spans, strict=True)
            advance(len(group))

    tally = Tally()
    with closing(results), notices.progress("Tagging") as advance:
        written = corpus.write_stream(tally.counting(tagged(advance)), out, format, inputs)
    return Tagging(tally.n_documents, tally.n_spans, written)


def _some(documents: Iterator[Document], source: Path) -> Iterator[Document]:
    if (first := next(documents, None)) is None:
        raise InputError("There are no documents here.", "Check the file.", source=source)
    yield first
    yield from documents
