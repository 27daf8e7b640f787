"""Writing BioC, in JSON and in XML. Relations between concepts are spelled as in BioRED."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from typing import Any
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from crowdtally.data.documents import Document, Passage, Reading, Relation, Span
from crowdtally.formats.base import PARTS, Target
from crowdtally.formats.output import json_line
from crowdtally.formats.syntax.json_nodes import spell

FILLER = "between_passages"  # Marks text that is in no passage, since BioC has no other place.
_FORBIDDEN = re.compile("[\0-\x08\v\f\x0e-\x1f\ufffe\uffff]")
_XML_HEAD = """<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE collection SYSTEM "BioC.dtd">
<collection>
<source>crowdtally</source>
<date></date>
<key></key>
"""
_ATTRIBUTES = {
    "annotation": ("id",),
    "location": ("offset", "length"),
    "relation": ("id",),
    "node": ("refid", "role"),
}
_ORDER = ("id", "infons", "locations", "offset", "text", "passages", "annotations")


def write_json(target: Target) -> None:
    with target.open() as file:
        file.write('{"source": "crowdtally", "date": "", "key": "", "infons": {}, "documents": [')
        for index, (document, readings) in enumerate(target.corpus):
            fields = _fields(document, readings, target)
            file.write((",\n" if index else "\n") + json_line(fields).rstrip("\n"))
        file.write("\n]}\n")


def write_xml(target: Target) -> None:
    with target.open() as file:
        file.write(_XML_HEAD)
        for document, readings in target.corpus:
            element = _as_element("document", _fields(document, readings, target))
            indent(element)
            text, count = _FORBIDDEN.subn(" ", tostring(element, encoding="unicode"))
            target.losses.add("Control characters that became spaces", count=count)
            file.write(text.replace("\r", "&#13;") + "\n")  # A parser would turn a bare CR to LF.
        file.write("</collection>\n")


def _as_element(tag: str, fields: dict[str, Any]) -> Element:
    """Turn the shape of BioC JSON into an element, in the order that BioC's DTD demands."""
    element = Element(tag, {key: str(fields[key]) for key in _ATTRIBUTES.get(tag, ())})
    for key in (*_ORDER, "relations", "nodes"):
        if isinstance(value := fields.get(key), list):
            element.extend([_as_element(key.removesuffix("s"), inner) for inner in value])
        elif isinstance(value, dict):
            for name, text in value.items():
                SubElement(element, "infon", key=name).text = text
        elif value is not None and key not in element.attrib:
            SubElement(element, key).text = str(value)
    return element


def _fields(document: Document, readings: Sequence[Reading], target: Target) -> dict[str, Any]:
    """Describe a document in the shape of BioC JSON."""
    passages: list[dict[str, Any]] = [
        {"offset": start, "infons": infons, "text": document.text[start:end]}
        | {"sentences": [], "annotations": [], "relations": []}
        for start, end, infons in _stretches(document)
    ]
    starts = [passage["offset"] for passage in passages]
    marks = ((worker, span) for _, worker, spans in readings for span in spans)
    numbers: dict[tuple[str, Span], str] = {}
    for number, (worker, span) in enumerate(marks, 1):
        start, end, label, concept, probability = span
        numbers[worker, span] = str(number)
        values = {"annotator_id": worker, "type": label, "identifier": concept}
        values[PARTS] = target.parts_of(document.id, span)
        annotation = {
            "id": str(number),
            "infons": _infons(values, probability),
            "text": document.text[start:end],
            "locations": [{"offset": start, "length": end - start}],
        }
        passages[max(bisect_right(starts, start) - 1, 0)]["annotations"].append(annotation)
    infons = {}
    if "workers" in target.features or not readings:
        ids = [int(w) if re.fullmatch("[1-9][0-9]{0,8}", w) else w for _, w, _ in readings]
        infons = {"n_annotators": str(len(ids)), "annotator_ids": spell(ids)}
    fields = {"id": document.id, "infons": infons, "passages": passages}
    relations = enumerate(target.relations.get(document.id, ()), 1)
    return fields | {"annotations": [], "relations": [_relation(*r, numbers) for r in relations]}


def _relation(
    number: int, relation: Relation, annotations: Mapping[tuple[str, Span], str]
) -> dict[str, Any]:
    values = {"annotator_id": relation.worker, "type": relation.label}
    nodes = []
    for place, side in enumerate((relation.first, relation.second), 1):
        if isinstance(side, Span):
            nodes.append({"refid": annotations[relation.worker, side], "role": f"Arg{place}"})
        else:
            values[f"entity{place}"] = side
    values["novel"] = relation.novelty
    return {"id": f"R{number}", "infons": _infons(values, relation.probability), "nodes": nodes}


def _infons(values: dict[str, str], probability: float | None) -> dict[str, str]:
    values = values | {"probability": "" if probability is None else str(probability)}
    return {key: value for key, value in values.items() if value}


def _stretches(document: Document) -> Iterator[tuple[int, int, dict[str, str]]]:
    """Cover the whole text with passages, apart from a single space between two of them."""
    done = 0
    for start, end, kind in document.passages or (Passage(0, len(document.text), ""),):
        if document.text[done:start] not in ("", " "):
            yield done, start, {FILLER: "true"}
        yield start, end, {"type": kind} if kind else {}
        done = end
    if done < len(document.text):
        yield done, len(document.text), {FILLER: "true"}
