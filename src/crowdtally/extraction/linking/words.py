"""The words of a name, and the terms that they stand for. The rules are those of English."""

import re
import tomllib
from importlib.resources import files

import polars as pl

from crowdtally.data.column_folding import folded, without, words

MOST_CHARACTERS = 1_000
"""How much of a name or a mention is read."""
_MOST_WORDS = 32
_WORD_LETTERS = 100
_STEM_LETTERS = 4

_NUMERALS = "i ii iii iv - vi vii viii ix - xi xii xiii", "one two three four five six"
NUMBERS = {word: str(n) for row in _NUMERALS for n, word in enumerate(row.split(), 1)}
"""Numbers in letters, apart from V and X, which are as often something else."""
SMALL_WORDS = ("of", "the", "in", "and", "or", "to", "with", "by", "for", "on")

_APART = r"[0-9]+|[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]"
_RESPELLINGS = {
    "([a-z]{2})ies$": "${1}y",
    "(ss)es$|([a-z]a)e$|([a-z]{2}[^siu])s$": "${1}${2}${3}",
    "[ao]e([a-z]{2}|a)": "e${1}",
    "([a-z]{3})our": "${1}or",
    "([a-z]{2}[bt])re$": "${1}er",
    "sulph": "sulf",
    "leuc([oe])": "leuk${1}",
}
_ENDING = re.compile(
    r"(?:o?logic(?:al)?|ical|icity|ity|[oe]?[st]ic|[oe]?s[ie]s|at(?:ion|ed|ing|ory|ive|e)|ion|ive"
    r"|ment|ism|ing|ed|i?al|ar|ary|e?ous|i[ac]|ian|i?ac|[ae]n(?:ce|cy|t)|u[sm]|[aeioy])$"
)


def _meanings(table: str) -> dict[str, str]:
    roots = tomllib.loads(files(__package__).joinpath("roots.toml").read_text(encoding="utf-8"))
    return {form: word for word, forms in roots[table].items() for form in forms.split()}


_STARTS, _ENDS, _WORDS = map(_meanings, ["starts", "ends", "words"])
_START = re.compile(f"({'|'.join(sorted(_STARTS, key=len, reverse=True))})o?")
_END = re.compile(f"({'|'.join(_ENDS)})$")


def split_words(texts: pl.Series) -> pl.Series:
    """Each text's words, without case or accents, and with numbers apart, as in `il 6`."""
    plain = folded(pl.lit(texts)).str.replace_all(r"['’]s\b", "")
    spaced = pl.select(words(plain.str.replace_all(_APART, " ${0} "))).to_series()
    weighty = pl.select(without(pl.lit(spaced), "|".join(SMALL_WORDS))).to_series()
    return weighty.zip_with(weighty != "", spaced).str.extract_all(r"\S+").list.head(_MOST_WORDS)


def usual_forms(lists: pl.Series) -> pl.Series:
    """Put each word in the singular and in American spelling, and each number in digits."""
    written = lists.explode(empty_as_null=False).unique()
    usual = written.str.head(_WORD_LETTERS)
    for pattern, replacement in _RESPELLINGS.items():
        usual = usual.str.replace_all(pattern, replacement)
    return lists.list.eval(pl.element().replace(written, usual.replace(NUMBERS)))


def terms_of(word: str) -> list[str]:
    """The stems of what a word in its usual form says: `kidney` and `disease` for nephropathy."""
    return [_stem(part) for part in _parts(word)]


def broader_terms() -> list[tuple[str, str]]:
    """Pairs of a term and a broader one, such as those of `injury` and `disease`."""
    return [(terms_of(word)[0], terms_of(wider)[0]) for word, wider in _meanings("broader").items()]


def _parts(word: str) -> list[str]:
    if word in _WORDS or word in _WORDS.values():
        return [_WORDS.get(word, word)]
    if (end := _END.search(word)) and (end.start() > 2 or not end.start()):
        stem = word[: end.start()]
        return [*_parts(stem), _ENDS[end[1]]] if stem else [_ENDS[end[1]]]
    if start := _START.match(word):
        meaning, rest = _STARTS[start[1]], word[start.end() :]
        if not rest or _ENDING.fullmatch(word[start.end(1) :]):
            return [meaning]
        if len(rest) >= _STEM_LETTERS:
            return [meaning, *_parts(rest)]
    return [word]


def _stem(word: str) -> str:
    ending = _ENDING.search(word, _STEM_LETTERS)
    return word[: ending.start()] if ending else word
