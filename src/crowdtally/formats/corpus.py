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
from crowdtally.formats.base import Record, Target
from crowdtally.formats.corpora.assembler import Assembler
from crowdtally.formats.corpora.beside import file_beside
from crowdtally.formats.corpora.jsonl import write_documents
from crowdtally.formats.corpora.losses import features_of, fitted
from crowdtally.formats.corpora.offsets import align
from crowdtally.formats.corpora.relation_table import add_relations, relations_file, write_beside
from crowdtally.formats.corpora.relations import relations_to_write
from crowdtally.formats.oddities import WarningCounts
from crowdtally.formats.options import DETECT, TableOptions
from crowdtally.formats.registry import FORMATS, detect, load
from crowdtally.formats.source import Source
from crowdtally.formats.tables.item_rows import checked_items, item_records
from crowdtally.formats.tables.opening import frame_table
from crowdtally.formats.tables.plain import table_records

Documents = StrPath | Mapping[str, Document] | Mapping[str, str] | Frame

_DOCUMENTS = "documents.jsonl"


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
            from ids to documents or to text. A documents.jsonl beside `given` is found unaided,
            and so is a relations.csv.
            Where `given` has its own text, its offsets are made to fit these documents.
        format: The format's name, if it should not be detected.
        options: How to read a table.
    """
    options.refuse_multiple("spans")
    if is_path(given):
        options = replace(options, format=format or options.format)
        return corpus_in(Source(given, options), documents)
    records = list(table_records(frame_table(given, "spans", options)))
    return Assembler(WarningCounts("spans"), options).corpus(records, _known(documents))


def read_with_gold(
    given: StrPath | Frame, documents: Documents | None, options: TableOptions
) -> tuple[Corpus, Corpus | None]:
    """Read the workers' spans, and apart from them any that a tool's export marks as right."""
    if not is_path(given):
        return read_corpus(given, documents=documents, options=options), None
    options.refuse_multiple("spans")
    source = Source(given, options)
    return corpus_in(source, documents), gold_in(source, documents)


def read_trusted_corpus(
    given: StrPath | Frame, documents: Documents | None, options: TableOptions
) -> Corpus:
    """Read gold or truth beside the main file: of a tool's export, what it marks as right."""
    if not is_path(given):
        records = list(table_records(frame_table(given, "spans", options, companion=True)))
        assembler = Assembler(WarningCounts("spans"), options, companion=True)
        return assembler.corpus(records, _known(documents))
    source = Source(given, options, companion=True)
    return gold_in(source, documents) or corpus_in(source, documents)


def corpus_in(source: Source, documents: Documents | None = None) -> Corpus:
    """Read the corpus in a file that is already open."""
    with _collector_paused():
        return _assembled(list(_records(source)), source, documents)


def gold_in(source: Source, documents: Documents | None = None) -> Corpus | None:
    """Read an open file's documents with the spans that it marks as right, if it marks any."""
    records = detect(source).format.gold_records(source)
    return _assembled(records, source, documents, companion=True) if records else None


def stream_documents(path: StrPath, options: TableOptions = DETECT) -> Iterator[Document]:
    """Yield a file's documents one by one, ignoring any spans."""
    inside = Path(path) / _DOCUMENTS
    return documents_in(Source(inside if inside.is_file() else path, options))


def stream_collection(paths: Sequence[Path], options: TableOptions) -> Iterator[Document]:
    """Yield several files' documents as one corpus, in which an id may not have two texts."""
    if len(paths) == 1:
        return stream_documents(paths[0], options)
    records = (
        Record(doc, text, passages=passages, source=path)
        for path in paths
        for doc, text, passages in stream_documents(path, options)
    )
    return Assembler(WarningCounts(paths[0].parent)).documents(records)


def documents_in(source: Source) -> Iterator[Document]:
    """Yield the documents in a file that is already open."""
    return Assembler(source.warnings).documents(_records(source))


def documents_file(path: StrPath) -> Path:
    """Where the text for a table of spans is written: beside it, under a name of its own."""
    return file_beside(path, _DOCUMENTS)


def write_corpus(
    corpus: Corpus, path: StrPath, format: str | None = None, inputs: Iterable[StrPath | None] = ()
) -> list[Path]:
    """Write a corpus, warn of whatever the format cannot hold, and return what was written.

    A table of spans gets its documents in a second file beside it, such as `documents.jsonl`,
    and any relations in a third, such as `relations.csv`.
    """
    name = format_to_write(path, format)
    documents = corpus.documents
    grouped = corpus.readings_by_doc()
    is_table = name in ("csv", "tsv")
    if not is_table and not grouped.keys() <= documents.keys():
        problem = f"The {name} format needs the documents' text, and these spans came without it."
        raise InputError(problem, "Give it with --documents.", source=path)
    listed = documents.items() or [(doc, Document(doc, "")) for doc in grouped]
    pairs = [(document, grouped.get(doc, [])) for doc, document in listed]
    relations = relations_to_write(corpus, path)
    if grouped and "unread" not in (keeps := load(name).keeps):
        read = grouped.keys() | (relations.keys() if "relations" in keeps else ())
        pairs = [pair for pair in pairs if pair[0].id in read]
        if count := len(listed) - len(pairs):
            notices.warn(f"Documents left out because nobody read them: {count:,}.", path)
    target = Target(pairs, Path(path), (), WarningCounts(path), relations, corpus.parts)
    features = {feature for pair in pairs for feature in features_of(pair, target)}
    texts = list(documents.values()) if is_table else []
    return _write(target._replace(features=features), name, inputs, texts)


def write_stream(
    pairs: Iterable[tuple[Document, Sequence[Span]]],
    path: StrPath,
    format: str | None = None,
    inputs: Iterable[StrPath | None] = (),
) -> list[Path]:
    """Write documents and their spans, with probabilities, as they come. Nothing is held back."""
    corpus = ((doc, [Reading(doc.id, NOBODY, tuple(spans))]) for doc, spans in pairs)
    target = Target(corpus, Path(path), {"probabilities"}, WarningCounts(path))
    return _write(target, format_to_write(path, format), inputs, [])


def write_texts(documents: Iterable[Document], path: Path) -> None:
    """Write documents without spans as JSON Lines, as they come. It is a plain write."""
    write_documents(Target(((text, []) for text in documents), path, (), WarningCounts(path)))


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


def _assembled(
    records: list[Record], source: Source, documents: Documents | None, *, companion: bool = False
) -> Corpus:
    assembler = Assembler(source.warnings, source.options, companion=companion or source.companion)
    if records and records[0].text is not None:
        return align(assembler.corpus(records, {}), _known(documents), source.path)
    known: Mapping[str, Document] = {}
    if records or (detect(source).is_table and relations_file(source.path).is_file()):
        known = _documents_beside(source, records) if documents is None else _known(documents)
        add_relations(records, source, known)
    if not records:
        raise source.error("There are no documents or spans here.", "Check that it is whole.")
    return assembler.corpus(records, known)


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
        found = Assembler(WarningCounts("documents")).documents(records)
    return {document.id: document for document in found}


def _documents_beside(source: Source, records: list[Record]) -> Mapping[str, Document]:
    """The table's own documents file, or else the folder's if it has these documents."""
    if (own := documents_file(source.path)).is_file():
        return _known(own)
    shared = source.path.with_name(_DOCUMENTS)
    known = _known(shared) if shared.is_file() else {}
    return known if all(record.doc in known for record in records) else {}


def format_to_write(path: StrPath, format: str | None) -> str:
    """The name of the format that was given, or else of the one that `path` implies."""
    suffix = ".csv" if Path(path).is_dir() else Path(path).suffix.lower() or ".csv"
    implied = (name for name, entry in FORMATS.items() if suffix in entry.suffixes.split())
    name = format or next(implied, None)
    if name is None or load(name).write is None:
        choices = ", ".join(other for other in FORMATS if load(other).write)
        problem = f"Spans cannot be written as {name or Path(path).suffix}."
        raise InputError(problem, f"Choose a format with --to: {choices}.", source=path)
    return name


def suffix_to_write(format: str) -> str:
    """The extension to give a file, or brat's folder, in a format."""
    usual = ".jsonl" if format == "huggingface" else f".{format}"
    return (FORMATS[format].suffixes or usual).split()[0]


def _write(
    target: Target, name: str, inputs: Iterable[StrPath | None], texts: list[Document]
) -> list[Path]:
    form, path, losses, is_table = load(name), target.path, target.losses, name in ("csv", "tsv")
    if is_table and (path.is_dir() or not path.suffix):
        path /= f"annotations.{name}"
    if path.name in ("", ".."):
        path = path.resolve()
    written = [path]
    with files.new_files(path.parent, inputs=list(inputs)) as scratch:
        assert form.write is not None
        pairs = (fitted(pair, form, target) for pair in target.corpus)
        form.write(target._replace(corpus=pairs, path=scratch / path.name))
        beside = documents_file(path)
        if texts and not _holds(beside, texts):
            write_texts(texts, scratch / beside.name)
            written.append(beside)
        if is_table:
            relations = [relation for own in target.relations.values() for relation in own]
            written += write_beside(relations, path, scratch)
    losses.report()
    return written


def _holds(path: Path, documents: list[Document]) -> bool:
    """Whether the documents are there already, as when a table is converted in its own folder."""
    try:
        return path.is_file() and list(stream_documents(path)) == documents
    except InputError:
        return False
