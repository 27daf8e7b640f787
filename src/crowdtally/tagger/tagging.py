"""Running a saved tagger over a file of documents."""

from collections import Counter
from pathlib import Path
from typing import NamedTuple

from crowdtally import notices
from crowdtally.errors import InputError
from crowdtally.files import StrPath
from crowdtally.formats.corpus import documents_file, stream_documents, write_stream
from crowdtally.formats.options import DETECT, TableOptions
from crowdtally.tagger.model import THRESHOLD, Tagged, Tagger

_READ_IN_FOLDERS = ("annotations.*", "candidates.csv", "spans.csv", "documents.*", "*.txt", "*.ann")


class Tagging(NamedTuple):
    """What `tag_file` did."""

    n_documents: int
    n_spans: Counter[str]
    written: list[Path]


def tag_file(
    model: StrPath,
    documents: StrPath,
    out: StrPath,
    *,
    format: str | None = None,
    threshold: float = THRESHOLD,
    options: TableOptions = DETECT,
) -> Tagging:
    """Tag a file's documents into `out`, holding only a few in memory at a time."""
    tagged = Tagger.load(model).tag(stream_documents(documents, options), threshold)
    n_documents, n_spans = 0, Counter[str]()

    def counted(advance: notices.Advance) -> Tagged:
        nonlocal n_documents
        for document, spans in tagged:
            n_documents += 1
            n_spans.update(span.label for span in spans)
            advance(1)
            yield document, spans
        if not n_documents:
            raise InputError("There are no documents here.", "Check the file.", source=documents)

    with notices.progress("Tagging") as advance:
        written = write_stream(counted(advance), out, format, files_behind(model, documents))
    return Tagging(n_documents, n_spans, written)


def files_behind(*given: StrPath | None) -> list[Path]:
    """The files that reading these paths may open, which an output must not replace."""
    paths = [Path(path) for path in given if path is not None]
    inside = [file for path in paths for pattern in _READ_IN_FOLDERS for file in path.glob(pattern)]
    files = [path for path in paths if path.is_file()]
    beside = [*map(documents_file, files), *(path.with_name("documents.jsonl") for path in files)]
    return [*paths, *inside, *beside]
