"""XML, read one record at a time, with line numbers and without entities."""

import re
from collections.abc import Collection, Iterable, Iterator
from xml.etree.ElementTree import Element, ParseError, TreeBuilder

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import DefusedXMLParser

from crowdtally.formats import limits
from crowdtally.formats.source import Source
from crowdtally.formats.syntax.markup import inner_text, one_line

LINE = "\0line"
"""The attribute that holds an element's line. No attribute in a file can have this name."""

_INLINE = ("style", "i", "b", "u", "sup", "sub", "math")


def root_tag(source: Source) -> str:
    """The name of the outermost element."""
    found = re.search(r"<([A-Za-z][\w:.-]*)", re.sub(r"(?s)<!--.*?(-->|\Z)", "", source.head))
    return found[1] if found else ""


def first_text(parent: Element, *paths: str) -> str:
    """The first text, on one line, that an element at any of these paths has."""
    texts = (one_line(inner_text(found)) for path in paths for found in parent.iterfind(path))
    return next(filter(None, texts), "")


def leaves(parent: Element, prefix: str = "") -> Iterator[tuple[str, str]]:
    """Yield each text and attribute below an element, named as in `Author/Name`, `Author/@Id`."""
    for child in parent:
        texts = [child.text, *(inner.tail for inner in child)]
        if "".join(filter(None, texts)).strip() or all(inner.tag in _INLINE for inner in child):
            if text := inner_text(child).strip():
                yield prefix + child.tag, text
        else:
            yield from leaves(child, f"{child.tag}/")
        yield from ((f"{child.tag}/@{key}", value) for key, value in child.items() if key != LINE)


def read_elements(
    pieces: Iterable[str], tags: Collection[str], source: Source
) -> Iterator[Element]:
    """Yield each outermost element that has one of `tags`, keeping nothing else in memory."""
    collector = _Collector(tags, source)
    try:
        for index, piece in enumerate(pieces):
            if not index:  # Expat allows nothing before the declaration, not even a blank line.
                collector.skipped = piece[: len(piece) - len(piece.lstrip())].count("\n")
            collector.parser.feed(piece if index else piece.lstrip())
            yield from collector.found
            collector.found.clear()
        collector.parser.close()
    except DefusedXmlException as error:
        problem = "This XML declares entities, which can expand without limit."
        raise source.error(problem, "Remove its <!ENTITY> lines.", collector.line) from error
    except ParseError as error:
        problem = f"This is not valid XML ({str(error).partition(':')[0]})."
        line = error.position[0] + collector.skipped
        raise source.error(problem, "Mend it, or export it again.", line) from error
    yield from collector.found


class _Collector:
    """The parser's target: it builds a tree only while it is inside a wanted element."""

    def __init__(self, tags: Collection[str], source: Source) -> None:
        self.found: list[Element] = []
        self.skipped = 0
        self._tags, self._source = tags, source
        self._builder: TreeBuilder | None = None
        self._depth = self._record_depth = self._elements = self._size = 0
        self.parser = DefusedXMLParser(target=self)
        self._expat = self.parser.parser

    @property
    def line(self) -> int:
        return int(self._expat.CurrentLineNumber) + self.skipped

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        self._depth += 1
        if self._depth > limits.DEPTH:
            problem = f"This XML is nested more than {limits.DEPTH} levels deep, the limit."
            raise self._source.error(problem, "Check that it is the right file.", self.line)
        tag = tag.rpartition("}")[2]
        if self._builder is None and tag in self._tags:
            self._builder, self._record_depth = TreeBuilder(), self._depth
            self._elements = self._size = 0
        if self._builder is not None:
            self._elements += 1
            self._check_record()
            self._builder.start(tag, attributes | {LINE: str(self.line)})

    def data(self, text: str) -> None:
        if self._builder is not None:
            self._size += len(text)
            self._check_record()
            self._builder.data(text)

    def end(self, tag: str) -> None:
        if self._builder is not None:
            element = self._builder.end(tag.rpartition("}")[2])
            if self._depth == self._record_depth:
                self.found.append(element)
                self._builder = None
        self._depth -= 1

    def close(self) -> None:
        pass

    def _check_record(self) -> None:
        if self._elements > limits.RECORD_ELEMENTS or self._size > limits.TREE_BYTES:
            most = f"{limits.RECORD_ELEMENTS:,} elements or {limits.TREE_BYTES >> 30} GB"
            problem = f"This record holds more than {most}, the limit."
            raise self._source.error(problem, "Split it into smaller records.", self.line)
