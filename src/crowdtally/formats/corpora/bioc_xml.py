"""BioC XML."""

import re
from collections.abc import Iterable, Iterator
from typing import Any
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from crowdtally.formats.corpora import bioc
from crowdtally.formats.corpora.records import Record
from crowdtally.formats.output import open_text
from crowdtally.formats.registry import EVERY_FEATURE, Annotated, Content, Format, Target
from crowdtally.formats.source import Source
from crowdtally.formats.syntax.json_nodes import Node, new_node
from crowdtally.formats.syntax.xml_elements import LINE, read_elements, root_tag

_FORBIDDEN = re.compile("[\0-\x08\v\f\x0e-\x1f\ufffe\uffff]")
_HEAD = """<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE collection SYSTEM "BioC.dtd">
<collection>
<source>crowdtally</source>
<date></date>
<key></key>
"""


def _detect(source: Source) -> Content | None:
    if root_tag(source) != "collection":
        return None
    return "spans" if source.contains("<location") else "items"


def _records(source: Source) -> Iterator[Record]:
    for element in read_elements(source.pieces(), {"document"}, source):
        yield bioc.read_document(_as_node(element, source))


def _as_node(element: Element, source: Source) -> Node:
    """Give an element the shape that it has in BioC JSON."""
    line = int(element.attrib[LINE])
    infons: dict[str, Any] = {}
    fields: dict[str, Any] = {
        key: element.get(key) for key in ("offset", "length") if key in element.attrib
    }
    for child in element:
        if child.tag == "infon":
            infons[child.get("key", "")] = child.text
        elif child.tag in ("id", "offset", "text"):
            fields[child.tag] = "".join(child.itertext())
        else:
            fields.setdefault(f"{child.tag}s", []).append(_as_node(child, source))
    return new_node(fields | {"infons": new_node(infons, source, line)}, source, line)


def _write(corpus: Iterable[Annotated], target: Target) -> None:
    with open_text(target.path) as file:
        file.write(_HEAD)
        for document, readings in corpus:
            element = _as_element(bioc.document_fields(document, readings, target))
            indent(element)
            text, count = _FORBIDDEN.subn(" ", tostring(element, encoding="unicode"))
            target.losses.add("Control characters that became spaces", count=count)
            file.write(text.replace("\r", "&#13;") + "\n")  # A parser would turn a bare CR to LF.
        file.write("</collection>\n")


def _as_element(fields: dict[str, Any]) -> Element:
    document = Element("document")
    SubElement(document, "id").text = fields["id"]
    _add_infons(document, fields)
    for passage in fields["passages"]:
        outer = _add_infons(SubElement(document, "passage"), passage)
        SubElement(outer, "offset").text = str(passage["offset"])
        SubElement(outer, "text").text = passage["text"]
        for annotation in passage["annotations"]:
            inner = _add_infons(SubElement(outer, "annotation", id=annotation["id"]), annotation)
            SubElement(
                inner, "location", {k: str(v) for k, v in annotation["locations"][0].items()}
            )
            SubElement(inner, "text").text = annotation["text"]
    return document


def _add_infons(element: Element, fields: dict[str, Any]) -> Element:
    for key, value in fields["infons"].items():
        SubElement(element, "infon", key=key).text = value
    return element


FORMAT = Format(detect=_detect, records=_records, write=_write, keeps=EVERY_FEATURE)
