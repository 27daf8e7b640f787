"""OBO, the text format of the Gene Ontology, the Disease Ontology, ChEBI and many others."""

import re
from collections.abc import Iterator
from itertools import chain

from crowdtally.formats.source import Source
from crowdtally.formats.vocabularies.entries import Entry

_Clause = tuple[int, str, str]  # A line's number, tag and value.

_SIGN = re.compile(r"(?m)(?:^|\r)[ \t]*(?:format-version:|\[Term\]\s*(?:!.*)?$)")
_STANZA = re.compile(r"\[(\w+)\]\s*(?:!.*)?")
_QUOTED = re.compile(r'"((?:[^"\\]|\\.)*+)"\s*(\w*)')
# A value ends at a comment, or at modifiers, which differ from a chemical's braces by their `=`.
_VALUE = re.compile(r"(?:[^!{\\]++|\\.|(?!(?<!\S)\{[\w:./#-]++\s*=)\{)*+")
_ESCAPE = re.compile(r"\\(.)")
_SPACES = dict.fromkeys("ntW", " ")
_CORPUS_ID = re.compile(r"(?i)(?:mesh|msh|o?mim):\S+")
_OLD_SYNONYMS = {"exact_synonym", "narrow_synonym", "broad_synonym", "related_synonym"}
_TAGS = {"id", "name", "synonym", "alt_id", "xref", "is_obsolete", "replaced_by", *_OLD_SYNONYMS}


def is_obo(source: Source) -> bool:
    """Whether a file is in OBO, by its content."""
    return source.syntax == "text" and bool(_SIGN.search(source.head))


def obo_entries(source: Source) -> Iterator[Entry]:
    """Yield each term that is not obsolete."""
    for line, clauses in _terms(source):
        ids = [(number, _plain(value)) for number, tag, value in clauses if tag == "id"]
        if not ids or not ids[0][1]:
            raise source.error("This term has no id.", "Give it a line such as `id: X:1`.", line)
        if len(ids) > 1:
            (_, one), (number, other) = ids[:2]
            problem = f"The term {one[:60]!r} has a second id, {other[:60]!r}."
            raise source.error(problem, "Put a line `[Term]` above it, or make it alt_id.", number)
        if "true" not in map(str.lower, _values(clauses, "is_obsolete")):
            links = (_CORPUS_ID.match(xref) for xref in _values(clauses, "xref"))
            others = _values(clauses, "alt_id") + [link[0] for link in links if link]
            names, synonyms = _values(clauses, "name"), _synonyms(clauses, source)
            yield Entry(ids[0][1], ids[0][0], names, synonyms, others)


def _terms(source: Source) -> Iterator[tuple[int, list[_Clause]]]:
    """Yield the first line of each `[Term]`, and its clauses that matter here."""
    start: int | None = None
    clauses: list[_Clause] = []
    for number, line in _joined_lines(source):
        if line.startswith("[") and (stanza := _STANZA.fullmatch(line)):
            if start:
                yield start, clauses
            start, clauses = number if stanza[1].lower() == "term" else None, []
        elif start and line and not line.startswith("!"):
            tag, colon, value = line.partition(":")
            if not colon:
                problem = f"{line[:60]!r} is not a tag and its value, as in `name: asthma`."
                raise source.error(problem, "Join it to the line above, or delete it.", number)
            if (tag := tag.rstrip()) in _TAGS:
                clauses.append((number, tag, value.strip()))
    if start:
        yield start, clauses


def _joined_lines(source: Source) -> Iterator[tuple[int, str]]:
    """A line that ends in a backslash goes on in the next."""
    parts: list[str] = []
    for number, line in chain(source.lines(), [(0, "")]):
        if (len(line) - len(line.rstrip("\\"))) % 2:
            parts.append(line[:-1])
        else:
            yield number - len(parts), "".join([*parts, line]).strip()
            parts.clear()


def _values(clauses: list[_Clause], wanted: str) -> list[str]:
    return [_plain(value) for _, tag, value in clauses if tag == wanted]


def _synonyms(clauses: list[_Clause], source: Source) -> list[str]:
    """A term's synonyms, with the exact ones first."""
    exact: list[str] = []
    loose: list[str] = []
    for number, tag, value in clauses:
        if tag.endswith("synonym"):
            if not (quoted := _QUOTED.match(value)):
                remedy = 'Write it as `synonym: "wheezing" EXACT []`.'
                raise source.error("This synonym is not in quotation marks.", remedy, number)
            is_exact = quoted[2] == "EXACT" or tag == "exact_synonym"
            (exact if is_exact else loose).append(_unescaped(quoted[1]))
    return exact + loose


def _plain(value: str) -> str:
    """A value without its modifiers and comment."""
    return _unescaped(found[0]).strip() if (found := _VALUE.match(value)) else ""


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda found: _SPACES.get(found[1], found[1]), text)
