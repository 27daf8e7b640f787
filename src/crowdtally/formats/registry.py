"""Every format that is read or written. Each has a module of its own that defines `FORMAT`."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from importlib import import_module
from pathlib import Path
from typing import Literal, NamedTuple, get_args

from crowdtally.data.documents import Document, Reading
from crowdtally.errors import InputError
from crowdtally.formats.corpora.records import Record
from crowdtally.formats.source import Source, Syntax
from crowdtally.formats.tables.table import Table
from crowdtally.formats.warning_counts import WarningCounts

Content = Literal["labels", "spans", "items"]
Feature = Literal["workers", "passages", "concepts", "probabilities", "unread"]
Annotated = tuple[Document, Sequence[Reading]]

EVERY_FEATURE: frozenset[Feature] = frozenset(get_args(Feature))


class Target(NamedTuple):
    """Where a writer writes, what the corpus has that may need a column, and what gets lost."""

    path: Path
    features: frozenset[Feature]
    losses: WarningCounts


@dataclass(frozen=True)
class Format:
    """What can be done with one format.

    Attributes:
        detect: Says what a file mainly holds, or None if it is not in this format.
        labels: Reads a table with the columns item, worker, label and perhaps question.
        gold: Reads the answers that the file marks as trusted, where it can mark any.
        records: Reads documents and their spans.
        items: Reads a table with an item column, and others that describe each item.
        write: Writes documents and their readings, in one pass.
        keeps: What `write` can hold besides text and labelled spans.
    """

    detect: Callable[[Source], Content | None]
    labels: Callable[[Source], Table] | None = None
    gold: Callable[[Source], Table] | None = None
    records: Callable[[Source], Iterator[Record]] | None = None
    items: Callable[[Source], Table] | None = None
    write: Callable[[Iterable[Annotated], Target], None] | None = None
    keeps: frozenset[Feature] = frozenset()


# Each format's module, and the syntaxes in which to look for it. The most particular come first.
_FORMATS: dict[str, tuple[str, tuple[Syntax, ...]]] = {
    "pubtator": ("corpora.pubtator", ("text",)),
    "ris": ("citations.ris", ("text",)),
    "medline": ("citations.medline", ("text",)),
    "brat": ("corpora.brat", ("text", "folder")),
    "conll": ("corpora.conll", ("text",)),
    "pmids": ("citations.pmids", ("text",)),
    "bioc-xml": ("corpora.bioc_xml", ("xml",)),
    "pubmed-xml": ("citations.pubmed_xml", ("xml",)),
    "bioc-json": ("corpora.bioc_json", ("json",)),
    "label-studio": ("platforms.label_studio", ("json",)),
    "prodigy": ("platforms.prodigy", ("json",)),
    "doccano": ("platforms.doccano", ("json", "folder")),
    "texts": ("corpora.texts", ("text", "folder")),
    "mturk": ("platforms.mturk", ("text", "excel")),
    "zooniverse": ("platforms.zooniverse", ("text", "excel")),
    "toloka": ("platforms.toloka", ("text", "excel")),
    "huggingface": ("corpora.huggingface", ("json",)),
    "jsonl": ("corpora.jsonl", ("json",)),
    "csv": ("tables.plain", ("text",)),
    "tsv": ("tables.plain", ()),
    "excel": ("tables.binary", ("excel",)),
    "parquet": ("tables.binary", ("parquet",)),
}


def load(name: str) -> Format:
    """Return a format by name, importing its module only now."""
    if name not in _FORMATS:
        near = get_close_matches(name.lower(), _FORMATS, 1)
        remedy = f"Did you mean {near[0]}?" if near else f"Choose from {', '.join(_FORMATS)}."
        raise InputError(f"There is no format called {name!r}.", remedy)
    found: Format = import_module(f"crowdtally.formats.{_FORMATS[name][0]}").FORMAT
    return found


def names(syntax: Syntax | None = None) -> list[str]:
    """The formats that come in a syntax, or all of them, in the order in which to try them."""
    return [name for name, (_, kinds) in _FORMATS.items() if syntax is None or syntax in kinds]
