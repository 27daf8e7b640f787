"""Names of authors and journals, which every database writes in a style of its own."""

import re
from functools import lru_cache

import polars as pl
from rapidfuzz import process
from rapidfuzz.distance import OSA, LCSseq

from crowdtally.data.column_folding import folded, is_latin, unaccented, without, words

_NOT_NAMES = r"\pL|and|et al|anon|anonymous|no authors? listed|null|unknown|jr|de|van|von|der|la"
_LEADING_NAMES = 4
_JOURNAL_FILLERS = "the|of|and|for|in|on|de|des|du|la|le|l|d|di|et|fur|und|der|y"


def author_names(authors: pl.Expr) -> pl.Expr:
    """The words of the authors' names, in order and without initials."""
    text = unaccented(authors).str.replace_all("['’?\ufffd]", "")
    has_lower_case = text.str.replace_all(" and ", " ").str.contains(r"\p{Ll}")
    text = pl.when(has_lower_case).then(without(words(text), "[A-Z]{2,3}")).otherwise(text)
    names = without(words(folded(text)), _NOT_NAMES)
    return names.str.replace_many({"ae": "a", "oe": "o", "ue": "u"})  # Müller is also Mueller.


def shared_authors(ours: str, theirs: str) -> float | None:
    """The share of one record's leading names that the other has, or None if that can't be told.

    Which word is the surname is not known, so the better of the two directions counts: the one
    from the record that has only initials, or the shorter list.
    """
    if not ours or not theirs or is_latin(ours) != is_latin(theirs):
        return None
    return 1.0 if ours == theirs else max(_found(ours, theirs), _found(theirs, ours))


def journal_names(journal: pl.Expr) -> pl.Expr:
    """A journal's names, parted by `|`: the whole, and each translation or subtitle by itself."""
    text = journal.str.replace(r"\.\s*conference\b.*|\bconference:.*|\[electronic resource\]", "")
    parted = text.str.replace_all(r"[=:;/()\[\]|]| - ", "|")
    names = parted.str.replace_all(r"[^\pL\pM\pN|]+", " ").str.replace_all(r"\|", " | ")
    return without(names.str.replace_all(" +", " "), _JOURNAL_FILLERS).str.strip_chars(" |")


@lru_cache(maxsize=4096)
def same_journal(ours: str, theirs: str) -> bool | None:
    """Whether two journals are one. None if one is missing, or only begins like the other."""
    if not ours or not theirs or is_latin(ours) != is_latin(theirs):
        return None
    pairs = [(a, b) for a in _spellings(ours) for b in _spellings(theirs)]
    if any(_is_acronym(a, b) or _is_acronym(b, a) or "".join(a) == "".join(b) for a, b in pairs):
        return True
    alike = [len(a) == len(b) for a, b in pairs if all(map(_abbreviates, a, b))]
    return (any(alike) or None) if alike else False


def _found(ours: str, theirs: str) -> float:
    leading, names = ours.split()[:_LEADING_NAMES], theirs.split()
    joined = "".join(names)

    def is_there(name: str) -> bool:
        if name in names or len(name) < 5:
            return name in names
        slip = process.extractOne(name, names, scorer=OSA.distance, score_cutoff=1)
        return name in joined or slip is not None

    return sum(map(is_there, leading)) / len(leading)


def _spellings(journal: str) -> list[list[str]]:
    parts = [name for part in journal.split("|")[:4] if (name := part.split())]
    # One word after the name is a place or an edition, such as "(London)".
    return [re.findall(r"[^ |]+", journal), parts[0], *(p for p in parts[1:] if len(p) > 1)]


def _is_acronym(short: list[str], full: list[str]) -> bool:
    return len(short) == 1 and len(full) > 2 and short[0] == "".join(word[0] for word in full)


def _abbreviates(ours: str, theirs: str) -> bool:
    """Whether one word is the other with letters left out, as "natl" is "national"."""
    return ours[0] == theirs[0] and LCSseq.similarity(ours, theirs) == min(len(ours), len(theirs))
