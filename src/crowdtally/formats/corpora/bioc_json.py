"""BioC JSON: a collection, a list of documents, or PubTator 3's export."""

from collections.abc import Iterable, Iterator

from crowdtally.formats.corpora import bioc
from crowdtally.formats.corpora.records import Record
from crowdtally.formats.output import json_line, open_text
from crowdtally.formats.registry import EVERY_FEATURE, Annotated, Content, Format, Target
from crowdtally.formats.source import Source
from crowdtally.formats.syntax.json_nodes import first_node, read_nodes


def _detect(source: Source) -> Content | None:
    node = first_node(source)
    if "doc" in node or not any(
        isinstance(node.get(key), list) for key in ("documents", "PubTator3", "passages")
    ):
        return None
    if not source.contains('"passages"') and "infons" not in node:
        return None
    return "spans" if source.contains('"locations"') else "items"


def _records(source: Source) -> Iterator[Record]:
    for node in read_nodes(source):
        documents = node.children("documents") or node.children("PubTator3")
        yield from map(bioc.read_document, [node] if "passages" in node else documents)


def _write(corpus: Iterable[Annotated], target: Target) -> None:
    with open_text(target.path) as file:
        file.write('{"source": "crowdtally", "date": "", "key": "", "infons": {}, "documents": [')
        for index, (document, readings) in enumerate(corpus):
            fields = bioc.document_fields(document, readings, target)
            file.write((",\n" if index else "\n") + json_line(fields).rstrip("\n"))
        file.write("\n]}\n")


FORMAT = Format(detect=_detect, records=_records, write=_write, keeps=EVERY_FEATURE)
