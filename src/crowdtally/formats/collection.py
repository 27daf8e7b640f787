"""A collection: a folder whose files each hold many documents, as PubMed's baseline does."""

from contextlib import suppress
from pathlib import Path

from crowdtally import notices
from crowdtally.errors import InputError
from crowdtally.files import StrPath
from crowdtally.formats.citations.citation import CitationFormat
from crowdtally.formats.listing import list_folder
from crowdtally.formats.options import TableOptions
from crowdtally.formats.registry import Detected, detect
from crowdtally.formats.source import Source, suffix_of

_MANY = {
    *(".xml", ".json", ".jsonl", ".ndjson", ".csv", ".tsv", ".parquet", ".xlsx"),
    *(".pubtator", ".conll", ".iob", ".bio", ".ris", ".nbib", ".bib", ".enw", ".ciw"),
}
_TEXTS = {".txt", ".text", ".md"}
_NOTES = ("readme", "license", "licence")
_NAMED = 5


def collection_files(folder: StrPath, options: TableOptions, apart: StrPath) -> list[Path]:
    """List a collection's files in order, without opening them all, and warn of the others.

    Args:
        apart: An output, which may lie inside the folder but is no part of it.

    Returns:
        Nothing for a file, or for a folder that is one corpus: plain texts, brat's, doccano's or
        our own.
    """
    top, output = Source(folder, options).path, Path(apart).resolve()
    if not top.is_dir():
        return []
    listing, place = list_folder(top), top.resolve()
    inside = top / output.relative_to(place) if place in output.parents else None
    paths = [path for path in listing.files if not (inside and path.is_relative_to(inside))]
    data = [path for path in paths if not path.name.lower().startswith(_NOTES)]
    many, texts = ([path for path in data if suffix_of(path) in kind] for kind in (_MANY, _TEXTS))
    if (found := _sampled(texts, options)) and (
        found.name == "pubtator" or isinstance(found.format, CitationFormat)
    ):
        many, texts = sorted(many + texts), []
    if len(many) <= len(texts) or any(suffix_of(path) == ".ann" for path in data):
        return []
    if (found := _sampled(many, options)) and found.name == "doccano":
        return []
    if others := sorted({*paths, *listing.closed} - set(many)):
        names = ", ".join(path.relative_to(top).as_posix() for path in others[:_NAMED])
        more = ", …" if others[_NAMED:] else ""
        notices.warn(f"Left out, as not files of documents: {len(others):,} ({names}{more}).", top)
    return many


def _sampled(paths: list[Path], options: TableOptions) -> Detected | None:
    """The format of the middle one of some files. Any fault in it is told when it is read."""
    with suppress(InputError), notices.collecting(quiet=True):
        return detect(Source(paths[len(paths) // 2], options)) if paths else None
    return None
