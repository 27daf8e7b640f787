"""CSL JSON, which Zotero, Mendeley, Pandoc and DOI look-ups write."""

from collections.abc import Iterator
from itertools import chain

from crowdtally.formats.citations.citation import Citation, Field, citation_format, names
from crowdtally.formats.source import Source
from crowdtally.formats.syntax.json_nodes import Node, first_node, read_nodes, spell

_TYPES = ("article", "article-journal", "book", "chapter", "paper-conference", "report", "thesis")
_NAME_PARTS = ("family", "given", "literal")


def _records(node: Node) -> list[Node]:
    """Zotero's server wraps the list in an object."""
    inner = node.get("items")
    wrapped = isinstance(inner, list) and "title" not in node
    return [one for one in inner or () if isinstance(one, Node)] if wrapped else [node]


def _recognise(source: Source) -> bool:
    for node in _records(first_node(source))[:1]:
        if "title" not in node or node.keys() & {"worker", "label"}:
            return False
        if node.get("type") in _TYPES and isinstance(node.get("author"), list):
            return True
        typical = "container-title" in node or node.get("type") == "article-journal"
        return typical or isinstance(node.get("issued"), Node)
    return False


def _parse(source: Source) -> Iterator[Citation]:
    for node in chain.from_iterable(map(_records, read_nodes(source))):
        yield Citation(
            line=node.line,
            item=node.text("id", "PMID").strip(),
            title=_text(node, "title"),
            abstract=_text(node, "abstract"),
            year=spell(node.get("issued")),  # A date of any form has one four-digit part.
            journal=_text(node, "container-title"),
            doi=node.text("DOI", "doi"),
            authors=names(map(_author, node.array("author"))),
            volume=node.text("volume"),
            issue=node.text("issue"),
            pages=node.text("page"),
            pmid=spell(node.get("PMID")),
            database=spell(node.get("source")),
            fields=_fields(node),
        )


def _fields(node: Node) -> Iterator[Field]:
    """A list gives a field for each entry. An object stays JSON, unless it is a plain name."""
    for key, value in node.items():
        for one in value if isinstance(value, list) else [value]:
            if isinstance(one, Node) and one.keys() <= set(_NAME_PARTS):
                yield key, ", ".join(spell(one[part]) for part in _NAME_PARTS if part in one)
            else:
                yield key, spell(one)


def _text(node: Node, key: str) -> str:
    """Crossref puts titles in lists."""
    value = node.get(key)
    return (" ".join(map(spell, value)) if isinstance(value, list) else node.text(key)).strip()


def _author(name: object) -> str:
    if not isinstance(name, Node):
        return spell(name)
    family = f"{name.text('non-dropping-particle')} {name.text('family', 'literal', 'name')}"
    return f"{family.strip()}, {name.text('given')} {name.text('dropping-particle')}"


FORMAT = citation_format(_recognise, _parse)
