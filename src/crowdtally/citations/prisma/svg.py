"""The diagram as SVG. Its text stays text, and it needs no style sheet, so a page can hold it."""

from crowdtally.citations.prisma import layout
from crowdtally.citations.prisma.flow import Flow
from crowdtally.citations.prisma.lettering import FAMILIES
from crowdtally.reports.page import render


def draw_svg(flow: Flow, width: float = layout.PAGE_WIDTH) -> str:
    """The flow diagram, `width` points wide."""
    drawing = layout.lay_out(flow, width)
    return render("citations/prisma/diagram.svg", drawing=drawing, layout=layout, fonts=FAMILIES)
