"""Writing a file again in another format."""

from pathlib import Path

from crowdtally import files
from crowdtally.data.documents import Corpus
from crowdtally.errors import InputError
from crowdtally.files import StrPath
from crowdtally.formats.base import Content
from crowdtally.formats.corpora.docbin import import_spacy
from crowdtally.formats.corpus import corpus_in, documents_file, write_corpus
from crowdtally.formats.items import items_in
from crowdtally.formats.labels import answer_table, checked_gold, checked_labels
from crowdtally.formats.options import DETECT, TableOptions
from crowdtally.formats.output import TABLE_FORMATS, write_table
from crowdtally.formats.registry import detect
from crowdtally.formats.source import Source
from crowdtally.formats.tables.label_rows import is_gold


def convert_file(
    path: StrPath,
    out: StrPath,
    *,
    to: str | None = None,
    take: Content | None = None,
    documents: StrPath | None = None,
    options: TableOptions = DETECT,
) -> list[Path]:
    """Convert a file, warn of whatever the new format cannot hold, and return what was written.

    Args:
        path: A file or folder in any format that is read.
        out: The new file. A folder gets our own files under their usual names.
        to: The new format, if the name of `out` does not imply it.
        take: What to convert, where the file holds more than one of labels, spans and items.
        documents: The text for a table of spans.
        options: How to read `path`.
    """
    source, out = Source(path, options), Path(out)
    content = take or detect(source).content
    is_folder = out.is_dir() or not out.suffix
    table_format = to or ("csv" if is_folder else out.suffix.lower()[1:])
    if table_format == "spacy" and content != "labels":
        import_spacy()  # Say that it is missing before a long read.
    if content == "labels":
        if table_format not in TABLE_FORMATS:
            problem = f"Labels cannot be written as {table_format}."
            raise InputError(problem, f"Choose from {', '.join(TABLE_FORMATS)}.", source=out)
        answers = answer_table(source)
        frame = checked_gold(answers) if is_gold(answers) else checked_labels(answers)
    elif content == "items" and table_format in ("csv", "tsv", "parquet"):
        frame = items_in(source)
    else:
        corpus = corpus_in(source, documents)
        if content == "items":
            corpus = Corpus(corpus.documents)
        return write_corpus(corpus, out, to, _inputs(source, documents))
    out = out / f"{content}.{table_format}" if is_folder else out
    with files.new_file(out, inputs=[source.path]) as scratch:
        write_table(frame, scratch, table_format)
    return [out]


def _inputs(source: Source, documents: StrPath | None) -> list[StrPath | None]:
    """Every file that may have been read, so that none is written over."""
    path = source.path
    found = detect(source)
    if source.syntax == "folder":
        return [documents, *path.rglob("*")]
    if found.name == "brat":
        return [path, documents, path.with_suffix(".txt"), path.with_suffix(".ann")]
    if found.is_table and documents is None:
        return [path, documents_file(path), path.with_name("documents.jsonl")]
    return [path, documents]
