"""The words of a name, and the terms that they stand for. The rules are those of English."""

import re
import tomllib
from importlib.resources import files

from crowdtally.data.folding import folded_words

MOST_WORDS = 32
"""How many words of a name or a mention count."""
_WORD_LETTERS = 100
_STEM_LETTERS = 4

_NUMBER = re.compile(r"([0-9]+)")
_GREEK = "αβγδεκ", "alpha beta gamma delta epsilon kappa"
_GREEK_NAMES = {ord(k): f" {v} " for k, v in zip(_GREEK[0], _GREEK[1].split(), strict=True)}
_NUMERALS = "i ii iii iv - vi vii viii ix - xi xii xiii", "one two three four five six"
_NUMBERS = {w: str(n) for row in _NUMERALS for n, w in enumerate(row.split(), 1)}
_UNSAID = frozenset(["of", "the", "in", "and", "or", "to", "with", "by", "for", "on"])
_BRITISH = [
    (re.compile(pattern), american)
    for pattern, american in [
        (r"[ao]e(?=[a-z]{2}|a)", "e"),
        (r"(?<=[a-z]{3})our", "or"),
        (r"(?<=[a-z]{2}[bt])re(?=s?$)", "er"),
        ("sulph", "sulf"),
        ("leuc(?=[oe])", "leuk"),
    ]
]
_PLURAL = re.compile(r"(?<=[a-z]{2})(?:(ies)|(?<=ss)es|(?<=[a-z]a)e|(?<=[a-z][^siu])s)$")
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


def words_of(text: str) -> list[str]:
    """A text's words, without case or accents, and with numbers apart, as in `il 6`."""
    text = text[: MOST_WORDS * _WORD_LETTERS].replace("'s ", " ").replace("’s ", " ")
    if not text.isascii():
        text = text.lower().translate(_GREEK_NAMES)
    words = folded_words(" ".join(_NUMBER.split(text)))
    return ([word for word in words if word not in _UNSAID] or words)[:MOST_WORDS]


def usual_form(word: str) -> str:
    """A word in the singular and in American spelling, or a number in digits."""
    word = _PLURAL.sub(lambda plural: "y" if plural[1] else "", word[:_WORD_LETTERS])
    for british, american in _BRITISH:
        word = british.sub(american, word)
    return _NUMBERS.get(word, word)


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


def trigrams_of(word: str) -> list[str]:
    """Each run of three characters in a word, whose two edges count as characters."""
    padded = f" {word} "
    return [padded[start : start + 3] for start in range(len(word))]
