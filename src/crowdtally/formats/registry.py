"""Every format that is read or written, and how a file's is told from its content."""

from difflib import get_close_matches
from pkgutil import resolve_name
from typing import NamedTuple

from crowdtally.errors import InputError
from crowdtally.formats.base import Content, Format
from crowdtally.formats.citations.unread import refuse_unread_export
from crowdtally.formats.source import Source, Syntax, once
from crowdtally.formats.tables.delimited import find_dialect


class Entry(NamedTuple):
    """Where a `Format` is, the syntaxes to look for it in, and the suffixes that ask for it."""

    place: str
    syntaxes: list[Syntax]
    suffixes: str = ""


# Detection tries them in this order, so the most particular come first.
FORMATS = {
    "pubtator": Entry("corpora.pubtator:FORMAT", ["text"], ".txt .pubtator"),
    "ris": Entry("citations.ris:FORMAT", ["text"]),
    "medline": Entry("citations.medline:FORMAT", ["text"]),
    "web-of-science": Entry("citations.web_of_science:FORMAT", ["text"]),
    "refworks": Entry("citations.refworks:FORMAT", ["text"]),
    "endnote": Entry("citations.endnote:TAGGED", ["text"]),
    "ovid": Entry("citations.ovid:FORMAT", ["text", "xml"]),  # It starts with <1>.
    "embase": Entry("citations.embase:FORMAT", ["text"]),
    "cochrane": Entry("citations.cochrane:FORMAT", ["text"]),
    "bibtex": Entry("citations.bibtex:FORMAT", ["text"]),
    "endnote-xml": Entry("citations.endnote:XML", ["xml"]),
    "csl-json": Entry("citations.csl_json:FORMAT", ["json"]),
    "brat": Entry("corpora.brat:FORMAT", ["text", "folder"]),
    "conll": Entry("corpora.conll:FORMAT", ["text"], ".conll .iob .bio"),
    "pmids": Entry("citations.pmids:FORMAT", ["text"]),
    "bioc-xml": Entry("corpora.bioc:XML", ["xml"], ".xml"),
    "pubmed-xml": Entry("citations.pubmed_xml:FORMAT", ["xml"]),
    "bioc-json": Entry("corpora.bioc:JSON", ["json"], ".json"),
    "crowdflower": Entry("platforms.crowdflower:FORMAT", ["json", "text", "excel"]),
    "label-studio": Entry("platforms.label_studio:FORMAT", ["json", "text", "excel"]),
    "prodigy": Entry("platforms.prodigy:FORMAT", ["json"]),
    "doccano": Entry("platforms.doccano:FORMAT", ["json", "folder"]),
    "texts": Entry("corpora.texts:FORMAT", ["text", "folder"]),
    "mturk": Entry("platforms.mturk:FORMAT", ["text", "excel"]),
    "zooniverse": Entry("platforms.zooniverse:FORMAT", ["text", "excel"]),
    "toloka": Entry("platforms.toloka:FORMAT", ["text", "excel"]),
    "huggingface": Entry("corpora.jsonl:HUGGING_FACE", ["json"]),
    "spacy": Entry("corpora.docbin:FORMAT", [], ".spacy"),
    "jsonl": Entry("corpora.jsonl:FORMAT", ["json"], ".jsonl"),
    "csv": Entry("tables.plain:FORMAT", ["text"], ".csv"),
    "tsv": Entry("tables.plain:FORMAT", [], ".tsv"),
    "excel": Entry("tables.plain:READ_ONLY", ["excel"]),
    "parquet": Entry("tables.plain:READ_ONLY", ["parquet"]),
}


class Detected(NamedTuple):
    """A file's format, and what the file mainly holds."""

    name: str
    format: Format
    content: Content

    @property
    def is_table(self) -> bool:
        """Whether it is an ordinary table, which has no place for the text of its spans."""
        return self.name in ("csv", "tsv", "excel", "parquet")


def load(name: str) -> Format:
    """Return a format by name, importing its module only now."""
    if name not in FORMATS:
        near = get_close_matches(name.lower(), FORMATS, 1)
        remedy = f"Did you mean {near[0]}?" if near else f"Choose from {', '.join(FORMATS)}."
        raise InputError(f"There is no format called {name!r}.", remedy)
    found: Format = resolve_name(f"crowdtally.formats.{FORMATS[name].place}")
    return found


@once
def detect(source: Source) -> Detected:
    """Return the format that the user named, or else the first that knows the file."""
    if source.options.format is None:
        refuse_unread_export(source)
    likely = [name for name, entry in FORMATS.items() if source.syntax in entry.syntaxes]
    if (name := source.options.format) is not None:
        found = load(name)
        content = found.detect(source) if name in likely else None
        guess: Content = "spans" if found.records else "labels" if found.labels else "items"
        return Detected(name, found, content or guess)
    for name in likely:
        if content := load(name).detect(source):
            tabs = name == "csv" and find_dialect(source).delimiter == "\t"
            return Detected("tsv" if tabs else name, load(name), content)
    kind = {"xml": "XML", "json": "JSON", "folder": "folder"}.get(source.syntax, "file")
    remedy = "See the formats in docs/files.md, or name one with --from."
    raise source.error(f"This {kind} is in no format that crowdtally reads.", remedy)
