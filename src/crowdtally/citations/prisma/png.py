"""The diagram as PNG, at a journal's resolution.

Nothing here changes Matplotlib's global settings, so threads may draw at once.
"""

import io
from contextlib import suppress
from functools import cache, lru_cache

from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, fontManager, get_font
from matplotlib.patches import FancyBboxPatch, Patch, Polygon
from matplotlib.transforms import Affine2D

from crowdtally.citations.prisma.flow import Flow
from crowdtally.citations.prisma.layout import INK, PAPER, STROKE_WIDTH, Drawing, lay_out
from crowdtally.citations.prisma.lettering import FAMILIES

DPI = 300
_STAND_IN = "\N{WHITE SQUARE}"


def draw_png(flow: Flow) -> bytes:
    """The flow diagram. Each of its `missing_letters` is drawn as a square."""
    drawing = lay_out(flow)
    figure = Figure((drawing.width / 72, drawing.height / 72), DPI, facecolor=PAPER)
    from_points = Affine2D().translate(0, -drawing.height).scale(DPI / 72, -DPI / 72)
    for patch in _patches(drawing):
        patch.set(transform=from_points, linewidth=STROKE_WIDTH)
        figure.add_artist(patch)
    for text in drawing.texts:
        words = "".join(letter if _family_with(letter) else _STAND_IN for letter in text.words)
        needed = {_family_with(letter) for letter in words}
        figure.text(
            text.x,
            text.y,
            words,
            transform=from_points,
            family=[family for family in _installed() if family in needed],
            size=text.size,
            weight="bold" if text.bold else "normal",
            color=text.colour,
            horizontalalignment="center" if text.centred else "left",
            rotation=90 * text.upright,
            rotation_mode="anchor",
            parse_math=False,
            usetex=False,
        )
    FigureCanvasAgg(figure).print_png(buffer := io.BytesIO())  # type: ignore[no-untyped-call]
    return buffer.getvalue()


def missing_letters(flow: Flow) -> str:
    """The letters of a diagram that no font on this computer has."""
    letters = dict.fromkeys("".join(text.words for text in lay_out(flow).texts))
    return "".join(letter for letter in letters if not _family_with(letter))


def _patches(drawing: Drawing) -> list[Patch]:
    rectangles = [
        FancyBboxPatch(
            (box.x, box.y),
            box.width,
            box.height,
            f"round,pad=0,rounding_size={box.radius}",
            facecolor=box.fill,
            edgecolor=box.stroke,
            linestyle=(0, (4, 2)) if box.dashed else "solid",
        )
        for box in drawing.rectangles
    ]
    lines = [Polygon(line, closed=False, fill=False, edgecolor=INK) for line in drawing.lines]
    heads = [Polygon(head, facecolor=INK, edgecolor="none") for head in drawing.arrowheads]
    return [*rectangles, *lines, *heads]


@cache
def _installed() -> list[str]:
    """This computer's families of plain text fonts, the preferred ones first."""
    plain = {f.name for f in fontManager.ttflist if (f.style, f.weight) == ("normal", 400)}
    others = sorted(name for name in plain if not name.startswith(("Last Resort", "cm")))
    return list(dict.fromkeys([*(name for name in FAMILIES if name in plain), *others]))


@lru_cache(maxsize=4096)
def _family_with(letter: str) -> str | None:
    for family in _installed():
        with suppress(OSError, RuntimeError, ValueError):  # A font was removed, or is damaged.
            path = fontManager.findfont(FontProperties(family=[family]), fallback_to_default=False)
            if get_font(path).get_char_index(ord(letter)):
                return family
    return None
