"""Placing the diagram's boxes, arrows and text, in points from the top left."""

from dataclasses import dataclass, field
from typing import NamedTuple

from crowdtally.citations.prisma import boxes
from crowdtally.citations.prisma.boxes import Box, Row
from crowdtally.citations.prisma.flow import Flow
from crowdtally.citations.prisma.lettering import wrap

PAGE_WIDTH = 504.0
"""Seven inches: the full width of a journal's page."""
PHONE_WIDTH = 320.0
INK, PAPER, STROKE_WIDTH = "#1d2730", "#ffffff", 0.75

_SOFT, _AMBER, _BLUE, _GREY = "#4a5662", "#fbd984", "#c4dbf0", "#e1e5e9"
_WARNING, _WARNING_WASH = "#7d5200", "#fdf1d3"
_SIZE, _LINE, _SMALL, _SMALL_LINE = 9.0, 11.5, 7.0, 9.0
_MARGIN, _BAND, _PADDING, _INDENT, _SPACING = 6.0, 18.0, 7.0, 9.0, 3.0
_ROW_GAP, _LEAST_HEIGHT, _ARROWHEAD = 20.0, 34.0, 5.5
_BOLD_WIDENING = 1.13

Point = tuple[float, float]


class Rectangle(NamedTuple):
    """A box or a band. It has no outline if `stroke` is none."""

    x: float
    y: float
    width: float
    height: float
    fill: str = PAPER
    stroke: str = INK
    radius: float = 0
    dashed: bool = False


class Text(NamedTuple):
    """One line, placed by its baseline. An `upright` one is turned to read from the bottom up."""

    x: float
    y: float
    words: str
    size: float = _SIZE
    colour: str = INK
    bold: bool = False
    centred: bool = False
    upright: bool = False


@dataclass
class Drawing:
    """The shapes of a diagram, which SVG and PNG both paint as they are."""

    width: float
    height: float = 0
    rectangles: list[Rectangle] = field(default_factory=list)
    lines: list[list[Point]] = field(default_factory=list)
    arrowheads: list[list[Point]] = field(default_factory=list)
    texts: list[Text] = field(default_factory=list)


def lay_out(flow: Flow, width: float = PAGE_WIDTH) -> Drawing:
    """Place a flow's diagram. It grows downwards to hold its text."""
    page = _Page(width)
    for caveat in boxes.caveats(flow):
        page.add_caveat(caveat)
    page.add_headings(both=bool(flow.other_methods))
    for name, rows in boxes.phases(flow).items():
        page.add_phase(name, rows)
    page.y -= _ROW_GAP / 2
    for footnote in boxes.footnotes(flow):
        page.add_footnote(footnote)
    page.drawing.height = round(page.y + _MARGIN)
    return page.drawing


class _Page:
    """A drawing that is filled in from the top. `y` is where the next thing goes."""

    def __init__(self, width: float) -> None:
        self.drawing = Drawing(width)
        self.y = _MARGIN
        gap = width / 18
        self._left = _MARGIN + _BAND + gap / 3
        self._column = (width - _MARGIN - self._left - gap) / 2
        self._right = self._left + self._column + gap
        self._path = self._left + self._column / 2
        self._path_from: float | None = None  # The foot of the last box on the main path.

    def add_caveat(self, words: str) -> None:
        width = self.drawing.width - 2 * _MARGIN
        self._add_banners(width, [(words, _MARGIN, _WARNING_WASH)], _WARNING)

    def add_headings(self, *, both: bool) -> None:
        """Name the one way, or `both` ways, in which studies were identified."""
        first = boxes.VIA_DATABASES, self._left, _AMBER
        if both:
            self._add_banners(self._column, [first, (boxes.VIA_OTHER_METHODS, self._right, _GREY)])
        else:
            self._add_banners(self._right + self._column - self._left, [first])

    def add_phase(self, name: str, rows: list[Row]) -> None:
        """Draw some rows, with a band at their left that names them."""
        top = self.y
        least = len(name) * _SIZE * 0.6 + 10 if len(rows) == 1 else _LEAST_HEIGHT
        for row in rows:
            self._add_row(row, least)
        height = self.y - _ROW_GAP - top
        self.drawing.rectangles.append(Rectangle(_MARGIN, top, _BAND, height, _BLUE, "none", 4))
        x, y = _MARGIN + _BAND / 2 + _SIZE * 0.35, top + height / 2
        self.drawing.texts.append(Text(x, y, name, bold=True, centred=True, upright=True))

    def add_footnote(self, words: str) -> None:
        for line in wrap(words, (self.drawing.width - 2 * _MARGIN) / _SMALL):
            self.y += _SMALL_LINE
            self.drawing.texts.append(Text(_MARGIN, self.y, line, _SMALL, _SOFT))

    def _add_banners(
        self, width: float, banners: list[tuple[str, float, str]], colour: str = INK
    ) -> None:
        """Draw headings side by side, each given by its words, its left edge and its fill."""
        ems = (width - 2 * _PADDING) / _SIZE / _BOLD_WIDENING
        height = max(len(wrap(words, ems)) for words, _, _ in banners) * _LINE + _PADDING
        for words, x, fill in banners:
            self.drawing.rectangles.append(Rectangle(x, self.y, width, height, fill, "none", 4))
            lines = wrap(words, ems)
            for number, line in enumerate(lines):
                y = self.y + height / 2 + (number - len(lines) / 2) * _LINE + _SIZE
                self.drawing.texts.append(Text(x + width / 2, y, line, _SIZE, colour, True, True))
        self.y += height + _PADDING

    def _add_row(self, row: Row, least: float) -> None:
        top = self.y
        depths = [self._set(box)[1] for box in (row.main, row.side)]
        if max(depths) - min(depths) < 3 * _LINE:  # Boxes that are nearly level are made so.
            least = max(least, max(depths) + 2 * _PADDING)
        main = self._box(row.main, self._left, least)
        side = self._box(row.side, self._right, least, pending=row.pending)
        self.y += max(main, side) + _ROW_GAP
        if row.main:
            if self._path_from is not None:
                self._arrow((self._path, self._path_from), (self._path, top))
            self._path_from = top + main
        if row.joins:
            x, y = self._right + self._column / 2, self.y - _ROW_GAP / 3
            self._arrow((x, top + side), (x, y), (self._path, y))
            self.y += _ROW_GAP / 3
        elif row.side:
            y = top + min(main or side, side) / 2
            self._arrow((self._left + self._column if main else self._path, y), (self._right, y))

    def _box(self, box: Box, x: float, least: float, *, pending: bool = False) -> float:
        """Draw a box at `y`, and return its height."""
        if not box:
            return 0
        texts, depth = self._set(box)
        height = max(depth + 2 * _PADDING, least)
        colours = (_WARNING_WASH, _WARNING) if pending else (PAPER, INK)
        self.drawing.rectangles.append(
            Rectangle(x, self.y, self._column, height, *colours, dashed=pending)
        )
        top = self.y + (height - depth) / 2
        self.drawing.texts += [text._replace(x=x + text.x, y=top + text.y) for text in texts]
        return height

    def _set(self, box: Box) -> tuple[list[Text], float]:
        """A box's lines, placed from the top left of its text, and the depth that they take."""
        texts, depth = [], -_SPACING
        for label, count, part in box:
            indent, colour = (_INDENT, _SOFT) if part else (0, INK)
            depth += _SPACING
            for line in wrap(label, (self._column - 2 * _PADDING - indent) / _SIZE, count):
                texts.append(Text(_PADDING + indent, depth + _SIZE, line, colour=colour))
                depth += _LINE
        return texts, depth

    def _arrow(self, *points: Point) -> None:
        *start, (x, y) = points
        length = abs(x - start[-1][0]) + abs(y - start[-1][1])
        dx, dy = (_ARROWHEAD * step / length for step in (x - start[-1][0], y - start[-1][1]))
        self.drawing.lines.append([*start, (x - dx, y - dy)])
        barbs = [(x - dx + side * dy, y - dy - side * dx) for side in (0.45, -0.45)]
        self.drawing.arrowheads.append([(x, y), *barbs])
