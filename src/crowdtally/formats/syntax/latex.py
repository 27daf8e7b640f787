"""The LaTeX in a BibTeX field, as Unicode with HTML's tags for superscripts and subscripts."""

import re
import unicodedata

_ACCENTS = dict(
    zip(
        "`'^~=u.\"rHvdckb",
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0323\u0327\u0328\u0331",
        strict=True,
    )
)
_PAIR = re.compile(r"(\w+) (\S)")
_LETTERS: dict[str, str] = dict(
    _PAIR.findall(
        "ss ß  o ø  O Ø  l ł  L Ł  ae æ  AE Æ  oe œ  OE Œ  aa å  AA Å  i ı  j ȷ  dh ð  DH Ð  th þ  "
        "TH Þ  dj đ  DJ Đ"
    )
)
_SYMBOLS: dict[str, str] = dict(
    _PAIR.findall(
        r"""less <  greater >  lt <  gt >  le ≤  leq ≤  leqslant ≤  ge ≥  geq ≥  geqslant ≥  ne ≠
        neq ≠  pm ±  mp ∓  times ×  div ÷  cdot ·  periodcentered ·  bullet •  sim ∼  approx ≈
        infty ∞  degree °  circ °  celsius ℃  micro µ  perthousand ‰  minus −  endash –  emdash —
        dots …  ldots …  ellipsis …  prime ′  to →  rightarrow →  leftarrow ←  registered ®  S §
        trademark ™  copyright ©  dagger †  pounds £  sterling £  euro €  dollar $  slash /
        backslash \  underscore _  asciitilde ~  asciicircum ^  braceleft {  braceright }  onehalf ½
        quotesingle '  quotedbl "  quoteleft ‘  quoteright ’  quotedblleft “  quotedblright ”
        lambda λ  Lambda Λ  twosuperior ²  threesuperior ³  textbar |"""
    )
)
_STYLE = re.compile(
    r"(text|math)?(rm|it|bf|sf|tt|sc|sl|up|normal|cal|bb)|text|emph?|[mh]box|url|ensuremath|relax"
    r"|mkbib(emph|italic|bold)|left|right|protect"
)
_TOKEN = re.compile(
    r"""\\(?P<accent>[`'^~=."]|[urHvdckb](?![A-Za-z]))\s*
        (?:\{\s*(?P<braced>\\[ij]|[^\W\d_]?)\s*\}|(?P<bare>\\[ij]\b\ ?|[^\W\d_]))
    | (?P<script>\\textsu(?:per|b)script\s*|[\^_])\{
    | \\(?P<word>[A-Za-z]+)(?P<after>\ |\{?)
    | \\(?P<sign>.)
    | (?P<other>\}\{|[{}]|---?|``|''|(?<=[\w.,])~(?=\w))""",
    re.VERBOSE | re.DOTALL,
)
_OTHERS = {"--": "–", "---": "—", "``": "“", "''": "”", "~": " "}
_SIGNS = dict.fromkeys("\\,;: ", " ") | dict.fromkeys("-/!()", "")

# Many exporters leave a price's $ bare, so two of them are a formula only if it looks like one.
_FORMULA = re.compile(r"(?<!\\)\$((?:[^$\\]|\\.){1,500}?)\$(?![0-9])|\\\((.{1,500}?)\\\)")
_BARE_SCRIPT = re.compile(r"(?<!\\)([\^_])\s*(\\[A-Za-z]+(?:\{[^{}]*\})?|[^\s{\\])")


def from_latex(text: str) -> str:
    """Read accents, symbols and scripts, and drop braces. An unknown command stays as it is."""
    if not any(sign in text for sign in ("\\", "{", "$", "~", "--", "``", "''")):
        return text
    closers: list[str] = []
    return _TOKEN.sub(lambda token: _respell(token, closers), _FORMULA.sub(_without_dollars, text))


def _respell(token: re.Match[str], closers: list[str]) -> str:
    """`closers` holds what the end of each open brace will become."""
    if accent := token["accent"]:
        letter = (token["braced"] or token["bare"] or "").strip("\\ ")
        return unicodedata.normalize("NFC", letter + _ACCENTS[accent]) if letter else accent
    if script := token["script"]:
        tag = "sub" if "_" in script or "sub" in script else "sup"
        closers.append(f"</{tag}>")
        return f"<{tag}>"
    if word := token["word"]:
        meaning = _meaning(word)
        if token["after"] == "{":
            closers.append("}" if meaning is None else "")
        if meaning is None:
            return token[0]
        ends_the_name = not meaning or word in _LETTERS
        return meaning + " " * (token["after"] == " " and not ends_the_name)
    if sign := token["sign"]:
        return _SIGNS.get(sign, sign)
    if token[0] == "}{" and closers[-1:] == ["}"]:  # An unknown command's next argument.
        return token[0]
    closer = closers.pop() if "}" in token[0] and closers else ""
    if "{" in token[0]:
        closers.append("")
    return _OTHERS.get(token[0], closer)


def _meaning(command: str) -> str | None:
    if _STYLE.fullmatch(command):
        return ""
    name = re.sub("^(text|var|up(?=[a-z]{3}))", "", command)
    if symbol := _LETTERS.get(name) or _SYMBOLS.get(name) or _SYMBOLS.get(command):
        return symbol
    try:
        return unicodedata.lookup(f"GREEK {'SMALL' if name.islower() else 'CAPITAL'} LETTER {name}")
    except KeyError:
        return None


def _without_dollars(formula: re.Match[str]) -> str:
    inside = formula[1] or formula[2]
    if " " in inside and not re.search(r"[\^_=<>]|\\[A-Za-z]", inside):
        return formula[0]
    return _BARE_SCRIPT.sub(r"\1{\2}", inside)
