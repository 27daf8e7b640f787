"""Plain text from HTML, JATS and MathML, in which 10⁶ is still not 106."""

import html
import re
from xml.etree.ElementTree import Element, TreeBuilder

from crowdtally.formats import limits

MARKUP = r"<[A-Za-z/]|&#?\w+;"
"""The pattern of text that `plain_text` may change."""

_SIGNS = "0123456789+-−–‐=()"
_SCRIPTS = {
    "^": str.maketrans(_SIGNS, "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻⁻⁼⁽⁾"),
    "_": str.maketrans(_SIGNS, "₀₁₂₃₄₅₆₇₈₉₊₋₋₋₋₌₍₎"),
}
_SCRIPT_TAGS = {"sup": "^", "superscript": "^", "sub": "_", "subscript": "_", "inf": "_"}
_MATH_SCRIPTS = {"msup": "^", "msub": "_", "msubsup": "_^", "munder": "_", "munderover": "_^"}
_NEEDS_NO_RAISING = re.compile(r"st|nd|rd|th|[®©™°*†‡§′'’,]*")

# Only these count as tags, so that "a <b and c> d" and "<LOD>" stay as they were written.
_STYLES = "a|b|i|u|em|strong|span|font|small|italic|bold|underline|sc|scp|tt|inline-formula"
_BLOCKS = "p|br|div|h[1-6]|ul|ol|li|sec|title"
_MATH = (
    "math|m[ion]|mtext|mspace|mrow|mstyle|mfenced|mfrac|msqrt|mroot|msu[bp]|msubsup|mover|munder"
    "|munderover|mmultiscripts|mprescripts|none|semantics|annotation"
)
_TAG = re.compile(
    rf"<(/?)(?:[a-z]+:)?(?:({_BLOCKS})|{_STYLES}|({'|'.join(_SCRIPT_TAGS)}|{_MATH}))"
    r"""(?:\s+[\w:-]+=(?:"[^"<>]*"|'[^'<>]*'|[^\s<>"'/]+))*\s*(/?)>""",
    re.IGNORECASE,
)
_ENTITY = re.compile(r"&(?:amp;)*([A-Za-z][A-Za-z0-9]{1,30}|#[0-9]{1,7}|#[xX][0-9A-Fa-f]{1,6});")


def plain_text(text: str) -> str:
    """Read the tags and entities that databases leave in titles and abstracts."""
    if "&" in text:
        text = _ENTITY.sub(_character, text)
    if "<" not in text or not _TAG.search(text):
        return text
    return one_line(inner_text(_tree(text)))


def one_line(text: str) -> str:
    """Make one space of each run of spaces, tabs and line ends."""
    return re.sub(r"[ \t\r\n]{2,}|[\t\r\n]", " ", text).strip()


def inner_text(element: Element) -> str:
    """All the text in an element.

    A superscript is written as `10⁶` or `2^(n)`. So is a subscript, unless it reads as well on the
    line, as in `H2O`.
    """
    if element.tag == "math":
        return _formula(element)
    pieces = [element.text or ""]
    for child in element:
        text, tail = inner_text(child), child.tail or ""
        # EndNote writes <style face="italic superscript">.
        styles = [child.tag, *child.get("face", "").split()]
        if mark := next(filter(None, map(_SCRIPT_TAGS.get, styles)), None):
            neighbours = pieces[-1][-1:] + tail[:1]
            if mark == "^" or not text.strip().isalnum() or re.search("[0-9]", neighbours):
                text = _script(mark, text)
        pieces += filter(None, (text, tail))
    return "".join(pieces)


def _script(mark: str, text: str) -> str:
    core = text.strip()
    if _NEEDS_NO_RAISING.fullmatch(core):
        return text
    small = core.translate(_SCRIPTS[mark]) if set(core) <= set(_SIGNS) else f"{mark}({core})"
    return text.replace(core, small)


def _formula(element: Element) -> str:
    """MathML on one line. The space between its tags is only layout."""
    parts = [_formula(child) for child in element]
    match element.tag, parts:
        case tag, [base, *scripts] if tag in _MATH_SCRIPTS and scripts:
            return base + "".join(map(_script, _MATH_SCRIPTS[tag], scripts))
        case "mmultiscripts", [base, *scripts]:
            tags = [child.tag for child in element[1:]]
            split = tags.index("mprescripts") if "mprescripts" in tags else len(tags)
            before, after = scripts[split + 1 :], scripts[:split]
            marks = "_^" * len(scripts)
            return "".join([*map(_script, marks, before), base, *map(_script, marks, after)])
        case "mfrac", [above, below]:
            return f"{_bracketed(above)}/{_bracketed(below)}"
        case "msqrt", _:
            return f"√{_bracketed(''.join(parts))}"
        case "mroot", [base, degree]:
            return f"{_bracketed(base)}^(1/{degree})"
        case "mfenced", _:
            return element.get("open", "(") + ",".join(parts) + element.get("close", ")")
        case "semantics", [shown, *_]:  # The rest says the same again, as in TeX.
            return shown
        case "mspace", _:
            return " "
    tails = [(child.tail or "").strip() for child in element]
    return (element.text or "").strip() + "".join(map(str.__add__, parts, tails))


def _bracketed(term: str) -> str:
    return term if len(term) == 1 or term.isdecimal() else f"({term})"


def _character(entity: re.Match[str]) -> str:
    """An unknown name stays whole, where `html.unescape` would read a known start of it."""
    found = html.unescape(f"&{entity[1]};")
    return found if len(found) <= 2 else entity[0]


def _tree(text: str) -> Element:
    """Keep the tags that carry meaning, however badly they are paired."""
    builder, position = TreeBuilder(), 0
    opened = [builder.start("", {}).tag]
    for found in _TAG.finditer(text):
        closing, block, tag, empty = (group.lower() for group in found.groups(""))
        builder.data(text[position : found.start()] + " " * bool(block))
        position = found.end()
        if tag and not closing and len(opened) < limits.DEPTH:
            opened.append(builder.start(tag, {}).tag)
        if tag and (closing or empty) and tag in opened:
            while builder.end(opened.pop()).tag != tag:
                pass
    builder.data(text[position:])
    for tag in reversed(opened):
        builder.end(tag)
    return builder.close()
