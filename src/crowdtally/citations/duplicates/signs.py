"""The signs in a title that carry meaning: ER+ is not ER-, >65 is not <65, and 1.5 is not 15.

Databases also drop signs, or spell them out. So a sign counts only against its opposite.
"""

import re
from collections import defaultdict
from functools import lru_cache

import polars as pl
from rapidfuzz.distance import LCSseq

_SPELT = {
    "+": "positive|plus",
    "-": "negative|minus",
    "<": "less than|fewer than|younger than|under|below",
    ">": "more than|greater than|older than|over|above",
}
_SIGN_OF = {words: sign for sign, spelt in _SPELT.items() for words in spelt.split("|")}
_SYMBOLS = {
    **dict.fromkeys("‐‒–−", "-"),
    **dict.fromkeys(["≤", "≦", "⩽", "<or=", "< or ="], "<"),
    **dict.fromkeys(["≥", "≧", "⩾", ">or=", "> or ="], ">"),
    " center dot ": ".",
}
_DECIMAL = re.compile(r"([0-9]+)[.,·]([0-9]{1,2}|[0-9]{4,})(?![0-9])")  # 1,000 is a thousand.
_SIGNED = (
    rf"[+<>]|-(?:[ /),.:;]|$)|[0-9][.,·][0-9]|{_SPELT['+']}|{_SPELT['-']}"
    rf"|(?:{_SPELT['<']}|{_SPELT['>']})(?: or equal to)? [0-9]"
)
_SUSPENDED = re.compile(r"-(?=(?:,|,? (?:and|or|to|versus)) \w+-[a-z])")
"""The first hyphen of "CD4- and CD8-positive", which is no minus sign."""
_MINUS = r"(?<! )-(?=[ /),.:;]|$|[a-z]+[0-9]*\+)"
"""A hyphen that ends a word, or that is in a list of markers such as "CD4-CD8+"."""
_POLARITY = re.compile(rf"(?:([a-z]+|[0-9]+) ?|^)(\(?[-+]/[-+]|\([-+]\)|\+|{_MINUS})")
_BOUND = re.compile(r"([<>])(?:[ /=]|or\b|equal to)*([a-z]+|[0-9]+)")


def plain_signs(title: pl.Expr) -> pl.Expr:
    """Write each sign of a `folded` title in one way."""
    return title.str.replace_many(_SYMBOLS)


def signed_title(title: pl.Expr) -> pl.Expr:
    """A title with `plain_signs`, or nothing if it has no sign, as most have not."""
    return pl.when(title.str.contains(_SIGNED)).then(title).otherwise(pl.lit(""))


def opposite_signs(ours: str, theirs: str) -> bool:
    """Whether two signed titles put opposite signs on one word or number."""
    if not ours or not theirs or ours == theirs:
        return False
    left, right = _signs(ours), _signs(theirs)
    return any(
        LCSseq.similarity(left[word], right[word]) < min(len(left[word]), len(right[word]))
        for word in left.keys() & right.keys()
    )


def other_number(signed: str, ours: str, theirs: str) -> bool:
    """Whether `theirs` has another number for a decimal that `ours` has when it is `signed`."""
    lost = any(f" {whole} {part} " not in f" {theirs} " for whole, part in _DECIMAL.findall(signed))
    return lost and not _numbers(theirs) <= _numbers(ours)


def spells_sign(words: list[str], signed: str) -> bool:
    """Whether some words of one title only say what a sign in the other does."""
    sign = _SIGN_OF.get(" ".join(words).removesuffix(" or equal"))
    return sign is not None and sign in "".join(_symbols(signed).values())


@lru_cache(maxsize=4096)
def _signs(signed: str) -> dict[str, str]:
    """Each word's signs in order, whether they are symbols or spelt out."""
    signed = _SUSPENDED.sub("", signed)
    for sign in "+-":
        signed = re.sub(rf"[- ](?:{_SPELT[sign]})\b", f"({sign})", signed)
    for sign in "<>":
        signed = re.sub(rf"\b(?:{_SPELT[sign]})\b", sign, signed)
    return _symbols(signed)


def _symbols(signed: str) -> dict[str, str]:
    signs: defaultdict[str, str] = defaultdict(str)
    for word, sign in _POLARITY.findall(signed):
        signs[word] += sign.strip("()").replace("/", "")
    for sign, word in _BOUND.findall(signed):
        signs[f"than {word}"] += sign
    return signs


def _numbers(title: str) -> set[str]:
    return set(re.findall(r"[0-9]+(?: [0-9]+)*", title))
