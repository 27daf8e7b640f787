"""Walking the XML inside a workbook. It has millions of small elements, so no tree is built."""

from typing import IO, NoReturn
from xml.parsers import expat

from crowdtally.formats import limits
from crowdtally.formats.tables.workbook_sizes.meter import Meter


class Walker:
    """Calls `start`, `text` and `end`, with tags that have no prefix. A subclass fills them in."""

    def __init__(self, meter: Meter) -> None:
        self.meter = meter
        self.parser = expat.ParserCreate()
        self._depth = 0

    def walk(self, file: IO[bytes]) -> None:
        """Read a part to its end."""
        self.parser.buffer_text = True
        self.parser.StartElementHandler = self._start
        self.parser.EndElementHandler = self._end
        self.parser.CharacterDataHandler = self.text
        self.parser.EntityDeclHandler = self._refuse_entities
        while block := file.read(2**20):
            self.parser.Parse(block)
        self.parser.Parse(b"", True)

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        """An element starts."""

    def text(self, text: str) -> None:
        """Some of its text follows."""

    def end(self, tag: str) -> None:
        """It ends."""

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        self._depth += 1
        if self._depth > limits.DEPTH:
            problem = f"This workbook is nested more than {limits.DEPTH} levels deep, the limit."
            raise self.meter.source.error(problem, "Save it again as .xlsx or CSV.")
        self.start(tag.rpartition(":")[2], attributes)

    def _end(self, tag: str) -> None:
        self._depth -= 1
        self.end(tag.rpartition(":")[2])

    def _refuse_entities(self, *_: object) -> NoReturn:
        problem = "This workbook's XML declares entities, which can expand without limit."
        raise self.meter.source.error(problem, "Save it again as .xlsx or CSV.")
