"""Reading and writing documents and their spans, in any format."""

import gc
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from crowdtally import files, notices
from crowdtally.data.documents import NOBODY, Corpus, Document, Reading, Span
from crowdtally.data.frames import Frame
from crowdtally.errors import InputError
from crowdtally.files import StrPath, is_path
from crowdtally.formats import registry
from crowdtally.formats.corpora.alignment import align
from crowdtally.formats.corpora.assembler import Assembler
from crowdtally.formats.corpora.jsonl import write_documents
from crowdtally.formats.corpora.records import Record
from crowdtally.formats.detect import detect
from crowdtally.formats.options import DETECT, TableOptions
from crowdtally.formats.registry import Annotated, Feature, Format, Target
from crowdtally.formats.source import Source
from crowdtally.formats.tables.item_rows import checked_items, item_records
from crowdtally.formats.tables.opening import frame_table
from crowdtally.formats.tables.plain import table_records
from crowdtally.formats.warning_counts import WarningCounts

Documents = StrPath | Mapping[str, Document] | Mapping[str, str] | Frame

_DOCUMENTS = "documents.jsonl"
_BESIDE_DOCUMENTS = ("annotations", "spans")
_SUFFIXES = {
    ".csv": "csv",
    ".tsv": "tsv",
    ".jsonl": "jsonl",
    ".txt": "pubtator",
    ".pubtator": "pubtator",
    ".xml": "bioc-xml",
    ".json": "bioc-json",
    ".conll": "conll",
    ".iob": "conll",
    ".bio": "conll",
    "": "csv",
}


def read_corpus(
    given: StrPath | Frame,
    *,
    documents: Documents | None = None,
    format: str | None = None,
    options: TableOptions = DETECT,
) -> Corpus:
    """Read documents and their readings, and check every offset against its text.

    Args:
        given: A file or folder in any span or document format, or a data frame of spans.
        documents: The text, where `given` has only offsets: a file, a data frame, or a mapping
            from ids to documents or to text. A documents.jsonl beside `given` is found unaided.
            Where `given` has its own text, its offsets are made to fit these documents.
        format: The format's name, if it should not be detected.
        options: How to read a table.
    """
    if is_path(given):
        return corpus_in(
            Source(given, replace(options, format=format or options.format)), documents
        )
    table = frame_table(given, "spans", options)
    return Assembler("spans", WarningCounts("spans")).corpus(
        table_records(table), _known(documents)
    )


def corpus_in(source: Source, documents: Documents | None = None) -> Corpus:
    """Read the corpus in a file that is already open."""
    with _collector_paused():
        records = list(_records(source))
        if not records:
            raise source.error("There are no documents or spans here.", "Check that it is whole.")
        assembler = Assembler(source.path, source.warnings)
        if records[0].text is not None:
            return align(assembler.corpus(records, {}), _known(documents), source.path)
        known = _documents_beside(source, records) if documents is None else _known(documents)
        return assembler.corpus(records, known)


def stream_documents(path: StrPath, options: TableOptions = DETECT) -> Iterator[Document]:
    """Yield a file's documents one by one, ignoring any spans."""
    inside = Path(path) / _DOCUMENTS
    return documents_in(Source(inside if inside.is_file() else path, options))


def documents_in(source: Source) -> Iterator[Document]:
    """Yield the documents in a file that is already open."""
    return Assembler(source.path, source.warnings).documents(_records(source))


def documents_file(path: StrPath) -> Path:
    """Where the text for a table of spans is written: beside it, under a name of its own."""
    path = Path(path)
    stem = Path(path.name.removesuffix(".gz")).stem
    return path.with_name(_DOCUMENTS if stem in _BESIDE_DOCUMENTS else f"{stem}.{_DOCUMENTS}")


def output_format(path: StrPath, format: str | None = None) -> str:
    """Return the name of the format to write: the one given, or the one that `path` implies."""
    name = format or _SUFFIXES.get("" if Path(path).is_dir() else Path(path).suffix.lower())
    if name is None or registry.load(name).write is None:
        choices = ", ".join(other for other in registry.names() if registry.load(other).write)
        problem = f"Spans cannot be written as {name or Path(path).suffix}."
        raise InputError(problem, f"Choose a format with --to: {choices}.", source=path)
    return name


def write_corpus(
    corpus: Corpus, path: StrPath, format: str | None = None, inputs: Iterable[StrPath | None] = ()
) -> list[Path]:
    """Write a corpus, warn of whatever the format cannot hold, and return what was written.

    A table of spans gets its documents in a second file, named by `documents_file`.
    """
    name = output_format(path, format)
    grouped = corpus.readings_by_doc()
    is_table = name in ("csv", "tsv")
    if not is_table and not grouped.keys() <= corpus.documents.keys():
        problem = f"The {name} format needs the documents' text, and these spans came without it."
        raise InputError(problem, "Give it with --documents.", source=path)
    documents = (
        {doc: Document(doc, "") for doc in grouped} if not corpus.documents else corpus.documents
    )
    pairs = [(document, grouped.get(doc, [])) for doc, document in documents.items()]
    if grouped and "unread" not in registry.load(name).keeps and len(grouped) < len(pairs):
        count, pairs = len(pairs) - len(grouped), [pair for pair in pairs if pair[1]]
        notices.warn(f"Documents left out because nobody read them: {count:,}.", path)
    features = frozenset().union(*(_features(*pair) for pair in pairs))
    texts = list(corpus.documents.values()) if is_table else []
    return _write(pairs, features, Path(path), name, list(inputs), texts)


def write_stream(
    pairs: Iterable[tuple[Document, Sequence[Span]]],
    path: StrPath,
    format: str | None = None,
    inputs: Iterable[StrPath | None] = (),
) -> list[Path]:
    """Write documents and their spans, with probabilities, as they come. Nothing is held back."""
    annotated = ((doc, [Reading(doc.id, NOBODY, tuple(spans))]) for doc, spans in pairs)
    features: frozenset[Feature] = frozenset({"probabilities"})
    return _write(annotated, features, Path(path), output_format(path, format), list(inputs), [])


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Reading makes many small objects and no garbage, so collecting would double its time."""
    running = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if running:
            gc.enable()


def _records(source: Source) -> Iterator[Record]:
    found = detect(source)
    if found.format.records is not None:
        return found.format.records(source)
    if found.format.items is not None:
        return item_records(checked_items(found.format.items(source)))
    problem = f"This {found.name} file holds labels, not documents or spans."
    raise source.error(problem, "Merge labels with `crowdtally aggregate labels`.")


def _known(documents: Documents | None) -> Mapping[str, Document]:
    if documents is None:
        return {}
    if isinstance(documents, Mapping):
        return {
            str(doc): Document(str(doc), given) if isinstance(given, str) else given
            for doc, given in documents.items()
        }
    if is_path(documents):
        found = stream_documents(documents)
    else:
        records = table_records(frame_table(documents, "documents", DETECT))
        found = Assembler("documents", WarningCounts("documents")).documents(records)
    return {document.id: document for document in found}


def _documents_beside(source: Source, records: list[Record]) -> Mapping[str, Document]:
    """The table's own documents file, or else the folder's if it has these documents."""
    if (own := documents_file(source.path)).is_file():
        return _known(own)
    shared = source.path.with_name(_DOCUMENTS)
    known = _known(shared) if shared.is_file() else {}
    return known if all(record.doc in known for record in records) else {}


def _features(document: Document, readings: Sequence[Reading]) -> set[Feature]:
    spans = [span for reading in readings for span in reading.spans]
    present: dict[Feature, bool] = {
        "workers": any(reading.worker for reading in readings),
        "passages": bool(document.passages),
        "concepts": any(span.concept for span in spans),
        "probabilities": any(span.probability is not None for span in spans),
    }
    return {feature for feature, found in present.items() if found}


def _write(
    pairs: Iterable[Annotated],
    features: frozenset[Feature],
    path: Path,
    name: str,
    inputs: list[StrPath | None],
    texts: list[Document],
) -> list[Path]:
    form, losses = registry.load(name), WarningCounts(path)
    if name in ("csv", "tsv") and (path.is_dir() or not path.suffix):
        path /= f"annotations.{name}"
    if path.name in ("", ".."):
        path = path.resolve()
    written = [path]
    with files.new_files(path.parent, inputs=inputs) as scratch:
        assert form.write is not None
        target = Target(scratch / path.name, features, losses)
        form.write(_fitted(pairs, form, features, losses), target)
        beside = documents_file(path)
        if texts and not _holds(beside, texts):
            write_documents(
                ((text, []) for text in texts), target._replace(path=scratch / beside.name)
            )
            written.append(beside)
    losses.report()
    return written


def _holds(path: Path, documents: list[Document]) -> bool:
    """Whether the documents are there already, as when a table is converted in its own folder."""
    try:
        return path.is_file() and list(stream_documents(path)) == documents
    except InputError:
        return False


_LOSSES: dict[Feature, str] = {
    "workers": "Documents whose workers' names are lost, and their spans pooled",
    "passages": "Documents whose passages are lost",
    "concepts": "Documents whose concept ids are lost",
    "probabilities": "Documents whose probabilities are lost",
}


def _fitted(
    pairs: Iterable[Annotated], form: Format, features: frozenset[Feature], losses: WarningCounts
) -> Iterator[Annotated]:
    """Count what the format cannot hold, and pool the readings if it has no place for workers."""
    for document, readings in pairs:
        for feature in sorted(_features(document, readings) - form.keeps):
            losses.add(_LOSSES[feature])
        if "workers" in features - form.keeps and readings:
            spans = {span for reading in readings for span in reading.spans}
            ordered = sorted(spans, key=lambda span: (*span[:4], span.probability or 0))
            readings = [Reading(document.id, NOBODY, tuple(ordered))]
        yield document, readings
