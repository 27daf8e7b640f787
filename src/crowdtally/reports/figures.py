"""Matplotlib figures in the house style, as SVG to put inside a page, whose theme they follow.

Margins are fixed and legends are HTML: Matplotlib's own layout would double the time to draw,
and its legends neither wrap on a phone nor know every script.
"""

import io
import re
import threading
import warnings
from collections.abc import Callable
from functools import wraps
from hashlib import sha1
from typing import Any, Concatenate, ParamSpec

import matplotlib
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.colors import to_hex, to_rgba_array
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from matplotlib.ticker import PercentFormatter

from crowdtally.maths.arrays import Floats
from crowdtally.reports.page import render

BLUE, ORANGE, GREEN, PURPLE, RED, GREY = COLOURS = (
    "#1f66b3",
    "#d9730d",
    "#16876a",
    "#8b55b8",
    "#c23a3a",
    "#66727f",
)
PALE = "#c5cdd6"
MARKERS = ("o", "s", "^", "D", "v", "P")
"""One for each colour, so that series never differ by colour alone."""

_INK, _AXIS, _GRID = "#38434f", "#b9c2cc", "#e9edf1"
_COLOUR_NAMES = {
    BLUE: "blue",
    ORANGE: "orange",
    GREEN: "green",
    PURPLE: "purple",
    RED: "red",
    GREY: "grey",
    PALE: "pale",
    _INK: "ink",
    _AXIS: "axis",
    _GRID: "grid",
}
"""Paint with these alone: `report.css` has a dark counterpart for each."""

_GLYPHS = dict(zip(MARKERS, "●■▲◆▼✚", strict=True)) | {"x": "✕", "*": "★"}
_UNLABELLED = re.compile(r"|_nolegend_|_(child|container)\d+")
_STROKES = {"-": "━", "--": "╍", ":": "┅", "-.": "╍"}
_WIDTH, _LEFT, _RIGHT, _BOTTOM, _TOP = 5.0, 0.72, 0.2, 0.58, 0.12  # inches
_STYLE: dict[Any, Any] = {
    "axes.axisbelow": True,
    "axes.edgecolor": _AXIS,
    "axes.formatter.useoffset": False,
    "axes.grid": True,
    "axes.labelcolor": _INK,
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "font.size": 11,
    "grid.color": _GRID,
    "lines.linewidth": 1.8,
    "lines.markersize": 5,
    "svg.fonttype": "none",
    "svg.hashsalt": "crowdtally",
    "text.color": _INK,
    "text.parse_math": False,
    "text.usetex": False,
    "xtick.color": GREY,
    "xtick.major.size": 0,
    "xtick.major.pad": 6,
    "ytick.color": GREY,
    "ytick.major.size": 0,
}
_drawing = threading.Lock()  # Matplotlib's settings are global, and a server draws on threads.

P = ParamSpec("P")


def figure(
    description: str, *, height: float = 3.4
) -> Callable[[Callable[Concatenate[Axes, P], None]], Callable[P, Markup]]:
    """Turn a function that paints on axes into one that returns the picture as HTML.

    Whatever is painted with a `label` appears in a legend under the picture.

    Args:
        description: What a screen reader says for the picture.
        height: In inches, beside a width of five.
    """

    def decorate(paint: Callable[Concatenate[Axes, P], None]) -> Callable[P, Markup]:
        @wraps(paint)
        def draw(*args: P.args, **kwargs: P.kwargs) -> Markup:
            with _drawing, matplotlib.rc_context(_STYLE), warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Glyph")  # The browser's fonts draw the text.
                axes = _new_axes(height)
                paint(axes, *args, **kwargs)
                svg, legend = _svg(axes), _legend(axes)
            return Markup(render("figure.html", svg=svg, legend=legend, description=description))

        return draw

    return decorate


@figure("The model's stated probability against the share that were right")
def reliability(axes: Axes, name: str, stated: Floats, right: Floats, *interval: Floats) -> None:
    """Plot groups of checked answers, with the low and high ends of each `interval` if given."""
    axes.plot([0, 1], [0, 1], ":", color=GREY, linewidth=1.2, label="As sure as it is right")
    if interval:
        axes.vlines(stated, interval[0], interval[1], color=BLUE, alpha=0.4)
    axes.plot(stated, right, "o", color=BLUE, label=name)
    axes.set(xlabel="The model's probability", ylabel="Share that were right", ylim=(-0.03, 1.03))
    axes.set_xlim(min(0.5, stated.min()) - 0.02, 1.02)
    for axis in axes.xaxis, axes.yaxis:
        axis.set_major_formatter(PercentFormatter(1, decimals=0))


def _new_axes(height: float) -> Axes:
    width, tall = _WIDTH - _LEFT - _RIGHT, height - _BOTTOM - _TOP
    box = (_LEFT / _WIDTH, _BOTTOM / height, width / _WIDTH, tall / height)
    axes = Figure(figsize=(_WIDTH, height)).add_axes(box)
    axes.locator_params(nbins=5)
    axes.xaxis.set_label_coords(0.5, -0.34 / tall)
    axes.yaxis.set_label_coords(-0.52 / width, 0.5)
    axes.set_title("", y=1)  # A fixed place spares Matplotlib a search for one.
    return axes


def _svg(axes: Axes) -> Markup:
    buffer = io.StringIO()
    unsigned = dict.fromkeys(("Creator", "Date", "Format", "Type"))
    assert isinstance(axes.figure, Figure)
    axes.figure.savefig(buffer, format="svg", dpi=200, transparent=True, metadata=unsigned)
    svg = buffer.getvalue()
    svg = re.sub(r"<style.*?</style>| xmlns(:\w+)?=\"[^\"]*\"", "", svg[svg.index("<svg") :])
    svg = re.sub(r'<g id="[^"]*"', "<g", svg)
    svg = re.sub(r"(?<=: )#[0-9a-f]{6}(?=[^<>]*>)", lambda colour: _themed(colour[0]), svg)
    # Pictures share one page, so the names of their clips and markers must differ.
    prefix = "f" + sha1(svg.encode(), usedforsecurity=False).hexdigest()[:6]
    return Markup(re.sub(r'( id="|href="#|"url\(#)(?=[\w-]+[")][^<>]*>)', rf"\1{prefix}", svg))


def _legend(axes: Axes) -> list[tuple[str, str, str]]:
    """The glyph, colour and name of each labelled series."""
    entries = []
    handle: Any
    for handle in (*axes.lines, *axes.collections, *axes.patches, *axes.containers):
        if _UNLABELLED.fullmatch(name := handle.get_label() or ""):
            continue
        artist = handle[0] if isinstance(handle, tuple) else handle  # Bars come in containers.
        if hasattr(artist, "get_marker"):
            glyph = _GLYPHS.get(artist.get_marker()) or _STROKES.get(artist.get_linestyle(), "●")
            colour = artist.get_color()
        else:
            glyph, colour = "■", to_rgba_array(artist.get_facecolor())[0]
        entries.append((glyph, _themed(to_hex(colour)), name))
    return entries


def _themed(colour: str) -> str:
    """A house colour as CSS that the page's dark theme can replace."""
    return f"var(--plot-{_COLOUR_NAMES[colour]}, {colour})"
