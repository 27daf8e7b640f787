"""Gathering a file's entries into a vocabulary, with the checks that every format shares."""

import re
from collections.abc import Iterable
from itertools import accumulate, chain
from pathlib import Path
from typing import NamedTuple

from crowdtally.data.concepts import concept_ids, concept_key
from crowdtally.data.vocabulary import Vocabulary
from crowdtally.errors import InputError
from crowdtally.files import StrPath
from crowdtally.formats.oddities import WarningCounts
from crowdtally.formats.syntax.text import read_blocks

MOST_NAMES = 5_000_000
_MOST_BYTES = 2**30
_NAME_CHARACTERS = 1_000
_SMALLER = "Keep only the part of the vocabulary that your mentions need."

_MESH_PREFIX = re.compile(r"(?i)^(mesh|msh):")
_OMIM_PREFIX = re.compile(r"(?i)^o?mim:")


class Entry(NamedTuple):
    """What one row or stanza says of a concept. A concept may have many entries."""

    concept: str
    line: int
    names: list[str]
    synonyms: list[str]
    alternatives: list[str]


def gather(entries: Iterable[Entry], source: StrPath) -> Vocabulary:
    """Make a vocabulary. A concept's first name is its preferred one."""
    spellings: dict[str, str] = {}
    names: dict[str, list[str]] = {}
    synonyms: dict[str, list[str]] = {}
    alternatives: list[tuple[str, str]] = []
    warnings, count = WarningCounts(source), 0
    for entry in entries:
        key = concept_key(entry.concept)
        if spellings.get(key) != entry.concept:
            _check_id(entry, source)
            spellings[key] = min(entry.concept, spellings.get(key, entry.concept))
        for given, kept in (entry.names, names), (entry.synonyms, synonyms):
            if given and (usable := _usable(given, entry.line, warnings)):
                kept.setdefault(key, []).extend(usable)
                count += len(usable)
        if count > MOST_NAMES:
            raise too_many_names(source)
        alternatives += [(_usual_prefix(other), key) for other in entry.alternatives if other]
    named = {
        concept: list(dict.fromkeys(own))
        for key, concept in spellings.items()
        if (own := names.pop(key, []) + synonyms.pop(key, []))
    }
    if not named:
        remedy = "Give each concept an id and at least one name."
        raise InputError("This vocabulary has no concept with a name.", remedy, source=source)
    nameless = [concept for concept in spellings.values() if concept not in named]
    if nameless:
        what = f"Concepts left out for having no name, such as {min(nameless)[:60]!r}"
        warnings.add(what, count=len(nameless))
    warnings.report()
    return Vocabulary(named, alternatives)


def check_size(path: Path) -> None:
    """Refuse a file that is too long, unpacked, before any of it is parsed."""
    if path.is_file():
        sizes = chain([path.stat().st_size], accumulate(map(len, read_blocks(path))))
        if any(size > _MOST_BYTES for size in sizes):
            problem = f"This holds more than {_MOST_BYTES >> 30} GB, the limit for a vocabulary."
            raise InputError(problem, _SMALLER, source=path)


def too_many_names(source: StrPath) -> InputError:
    """Make the error for a vocabulary that passes the limit."""
    problem = f"This vocabulary has more than {MOST_NAMES:,} names, the limit."
    return InputError(problem, _SMALLER, source=source)


def _check_id(entry: Entry, source: StrPath) -> None:
    """An id must mean the same when it is read back from a corpus."""
    concept = entry.concept
    if not (parts := concept_ids(concept)):
        problem, remedy = "stands for no concept in a corpus.", "Respell it, or delete it."
    elif parts != [concept]:
        problem = "would be read from a corpus as several, since | + , and ; join ids there."
        remedy = "Respell it without those marks, or give each id an entry of its own."
    elif not concept.isprintable():
        problem, remedy = "holds a tab, a line break or an unseen character.", "Retype it."
    else:
        return
    raise InputError(f"The id {concept[:60]!r} {problem}", remedy, source=source, line=entry.line)


def _usable(names: list[str], line: int, warnings: WarningCounts) -> list[str]:
    usable = []
    for name in names:
        if len(name) > _NAME_CHARACTERS:
            warnings.add(f"Names left out for having over {_NAME_CHARACTERS:,} characters", line)
        elif words := name.split():
            usable.append(" ".join(words))
    return usable


def _usual_prefix(other: str) -> str:
    """Ontologies also write `MSH:` and `MIM:`, where corpora write `MESH:` and `OMIM:`."""
    return _OMIM_PREFIX.sub("OMIM:", _MESH_PREFIX.sub("MESH:", other.strip()))
