"""Writing a file again in another format."""

from pathlib import Path
from typing import Literal, TypeVar

import polars as pl

from crowdtally import files, notices
from crowdtally.data.documents import Corpus
from crowdtally.errors import InputError
from crowdtally.files import StrPath
from crowdtally.formats import labels
from crowdtally.formats.base import Content
from crowdtally.formats.citations.citation import CitationFormat
from crowdtally.formats.citations.field_table import field_table
from crowdtally.formats.citations.records import records_in, table_records
from crowdtally.formats.citations.writing import whole_records, write_records
from crowdtally.formats.corpora.docbin import import_spacy
from crowdtally.formats.corpora.relation_table import relations_file
from crowdtally.formats.corpus import corpus_in, documents_file, gold_in, write_corpus
from crowdtally.formats.items import items_in
from crowdtally.formats.oddities import WarningCounts
from crowdtally.formats.options import DETECT, TableOptions
from crowdtally.formats.output import TABLE_FORMATS, write_table
from crowdtally.formats.registry import FORMATS, detect, load
from crowdtally.formats.source import Source
from crowdtally.formats.tables.item_rows import describes_items
from crowdtally.formats.tables.label_rows import is_gold
from crowdtally.formats.tables.opening import open_table
from crowdtally.formats.tables.pair_rows import checked_pairs, with_winners
from crowdtally.formats.tables.table import Table

T = TypeVar("T")


def convert_file(
    path: StrPath,
    out: StrPath,
    *,
    to: str | None = None,
    take: Content | Literal["gold"] | None = None,
    documents: StrPath | None = None,
    options: TableOptions = DETECT,
) -> list[Path]:
    """Convert a file, warn of whatever the new format cannot hold, and return what was written.

    Args:
        path: A file or folder in any format that is read.
        out: The new file. A folder gets our own files under their usual names.
        to: The new format, if the name of `out` does not imply it.
        take: What to convert, where the file holds more than one of labels, spans and items;
            or `gold`, for what a tool's export marks as right.
        documents: The text for a table of spans.
        options: How to read `path`.
    """
    source, out = Source(path, options), Path(out)
    content = detect(source).content if take is None or take == "gold" else take
    if content != "labels":
        options.refuse_multiple(content)
    is_folder = out.is_dir() or not out.suffix
    table_format = to or ("csv" if is_folder else out.suffix.lower()[1:])
    if table_format == "ris":
        return _to_ris(source, out / "items.ris" if is_folder else out, content)
    if table_format == "spacy" and content in ("spans", "items"):
        import_spacy()  # Say that it is missing before a long read.
    if content in ("labels", "pairs") and table_format not in TABLE_FORMATS:
        problem = f"{content.capitalize()} cannot be written as {table_format}."
        raise InputError(problem, f"Choose from {', '.join(TABLE_FORMATS)}.", source=out)
    if content == "labels":
        frame = _found(labels.gold_in(source), source) if take == "gold" else _labels(source)
    elif content == "pairs":
        frame = with_winners(checked_pairs(open_table(source)))
    elif content == "items" and take != "gold" and table_format in ("csv", "tsv", "parquet"):
        frame = _items_with_fields(source)
    else:
        if content == "items":
            _check_writable(to, out)
        read = gold_in if take == "gold" else corpus_in
        corpus = _found(read(source, documents), source)
        if content == "items":
            corpus = Corpus(corpus.documents)
        return write_corpus(corpus, out, to, _inputs(source, documents))
    out = out / f"{take or content}.{table_format}" if is_folder else out
    with files.new_file(out, inputs=[source.path]) as scratch:
        write_table(frame, scratch, table_format)
    return [out]


def _labels(source: Source) -> pl.DataFrame:
    answers = labels.answer_table(source)
    return labels.checked_gold(answers) if is_gold(answers) else labels.checked_labels(answers)


def _found(gold: T | None, source: Source) -> T:
    if gold is None:
        raise source.error("This file marks no answers as right.", "Leave out --take gold.")
    return gold


def _to_ris(source: Source, out: Path, content: Content) -> list[Path]:
    if content != "items":
        has_items = content == "spans" or _has_text(source)
        remedy = "Choose another format" + ", or write just the items with --take items" * has_items
        problem = f"RIS holds citations, and has no place for {content}."
        raise InputError(problem, f"{remedy}.", source=out)
    records = records_in(source)
    if records is None:
        records = _as_records(source)
    with files.new_file(out, inputs=_inputs(source, None)) as scratch:
        write_records(records, scratch, "ris")
    if detect(source).name != "ris":
        losses = WarningCounts(out)
        broken = sum(records[name].str.contains("[\r\n]").sum() for name in ("title", "abstract"))
        losses.add("Fields whose line breaks became spaces", count=int(broken))
        losses.report()
    return [out]


def _as_records(source: Source) -> pl.DataFrame:
    """Items that are not citations, with any text as the abstract."""
    items = items_in(source)
    if not {"title", "abstract", "text"} & set(items.columns):
        problem = "These items have no title, abstract or text to write as RIS."
        raise source.error(problem, "Write them as CSV, or name a column with --text-column.")
    return table_records(Table(items, source.path))


def _items_with_fields(source: Source) -> pl.DataFrame:
    """Items, and after their columns, every other field of the citations that they come from."""
    items = items_in(source)
    if not isinstance(detect(source).format, CitationFormat):
        return items
    with notices.collecting(quiet=True):  # Reading the items has said it all.
        records = records_in(source)
    assert records is not None, "the format is one of citations"
    records = items.select("item").join(
        records.unique("item", keep="first"), on="item", maintain_order="left"
    )
    origins = [name for name in ("pmid", "database") if (records[name] != "").any()]
    return items.hstack(pl.concat(field_table(lambda: whole_records(records), origins)))


def _has_text(source: Source) -> bool:
    return detect(source).is_table and describes_items(open_table(source))


def _check_writable(to: str | None, out: Path) -> None:
    """Items go to a table or to RIS, or as documents to any format of corpora."""
    corpora = [name for name in FORMATS if load(name).write]
    suffixes = {suffix for name in corpora for suffix in FORMATS[name].suffixes.split()}
    if load(to).write if to else out.is_dir() or out.suffix.lower() in ("", *suffixes):
        return
    choices = ", ".join(dict.fromkeys(["ris", *TABLE_FORMATS, *corpora]))
    problem = f"Items cannot be written as {to or out.suffix}."
    raise InputError(problem, f"Choose a format with --to: {choices}.", source=out)


def _inputs(source: Source, documents: StrPath | None) -> list[StrPath | None]:
    """Every file that may have been read, so that none is written over."""
    path = source.path
    found = detect(source)
    if source.syntax == "folder":
        return [documents, *path.rglob("*")]
    if found.name == "brat":
        return [path, documents, path.with_suffix(".txt"), path.with_suffix(".ann")]
    if found.is_table:
        texts = (
            [documents] if documents else [documents_file(path), path.with_name("documents.jsonl")]
        )
        return [path, relations_file(path), *texts]
    return [path, documents]
