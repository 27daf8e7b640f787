"""Titles: stripping what databases add to them, and saying how two differ."""

import re
from enum import Enum, auto
from itertools import pairwise
from typing import Protocol

import polars as pl
from rapidfuzz.distance import OSA, Indel

from crowdtally.citations.duplicates.signs import (
    opposite_signs,
    other_number,
    plain_signs,
    signed_title,
    spells_sign,
)
from crowdtally.data.column_folding import folded, is_latin, without, words

_LANGUAGES = (
    "arabic|bulgarian|chinese|croatian|czech|danish|dutch|finnish|french|german|greek|hebrew|"
    "hungarian|italian|japanese|korean|lithuanian|norwegian|persian|polish|portuguese|romanian|"
    "russian|serbian|slovak|slovene|spanish|swedish|turkish|ukrainian"
)
_LANGUAGE = rf"[\[(](?:article )?(?:in )?(?:{_LANGUAGES})\b[a-z, ]*[\])]|\bla: [a-z]{{3}}$"
_CITED = r"\(vol\.? \w+, pg?\.? .*|\([^()]{4,}\((?:19|20)[0-9]{2}\),? \(?[0-9].*"
_NOTES = (
    r"[.?) ]\[(?:published )?(?:errat|corrected|retract|republished|reprint|(?:see )?comment).*",
    r"\.\.\. ?[^.]+\. (?:19|20)[0-9]{2}\b.*",
    r"^abstract \S*[0-9]\S*:",
    _LANGUAGE,
    _CITED,
    r"\[(?:review|[0-9]+ refs?|letter|editorial|(?:conference |meeting )?abstract[^\]]*)\]",
    r"\[[0-9]{1,2}\]\W*$|\((?:review|(?:structured|provisional) abstract|multiple letters)\)",
)
"""What an index adds to a title: its language, its type, or a pointer to another paper."""

_NOTICES = {
    "correction": (
        r"^\W*(?:errat(?:um|a)|corrigend(?:um|a))\b(?: to| for)?"
        r"|^\W*(?:(?:author |publisher )?correction|retraction(?: note| notice)?|addendum)"
        r"(?: to\b|\s*[:.]|$)|[-:.(]\s*(?:correction|erratum|corrigendum|retraction)\W*$"
    ),
    "reply": (
        r"^\W*(?:the )?(?:authors?\W*s? )?(?:in )?(?:reply\b(?: to\b)?|response\s*(?:[:.]|$))"
        r"|^\W*(?:authors?\W*s? |in )response\b|^\W*response to (?:the )?(?:letter|comment|\W)"
        r"|(?:[:.(?]|[ -]-)\s*(?:the )?(?:authors?\W*s? )?(?:in |a )?"
        r"(?:reply(?: to\b.*)?|response)\W*$"
        r"| (?:the )?(?:authors?\W*s? )?(?:in )?reply\W*$"
    ),
    "comment": (
        r"^\W*(?:re\s*:|(?:editorial |invited )?comment(?:ary|s)?(?: on\b| to\b|\s*:)"
        r"|letter(?: by .{1,40})? (?:regarding|re\b))"
        r"|[-:.(?]\s*(?:editorial |invited )?(?:comment(?:ary)?|discussion)\W*$"
    ),
}
"""Papers about another paper, which often carry its title."""

_SMALL_WORDS = "the|an|and|of|in|on|at|to|for|with|by|s"
_NUMBERS = "one two three four five six seven eight nine ten"
_SPELLINGS = {
    **{f" {word} ": f" {n} " for n, word in enumerate(_NUMBERS.split(), start=1)},
    **{" i ": " 1 ", " ii ": " 2 ", " iii ": " 3 ", " iv ": " 4 ", " vs ": " versus "},
}
_BRITISH = {"ae": "e", "oe": "e", "our": "or", "z": "s", "ph": "f", "ll": "l", "amme": "am"}
_HEADING = re.compile(
    r"(?:\b(?:letters?|editors?|editorials?|guest|authors?|reply|replies|response|respond|from|a"
    r"|comments?|commentary|invited|books?|reviews?|reports?|case|news|this|issue|notes?|brief"
    r"|abstracts?|posters?|oral|sessions?|presentations?|annual|meeting|correspondence|not"
    r"|available|no|title|untitled|introduction|preface|foreword|discussion|[0-9]+) ?)*"
)
_DISTINCTIVE = 4
"""Words, not counting small ones, from which two papers seldom share a title by chance."""
_STEM = 5


class Titles(Enum):
    """How two titles differ."""

    MISSING = auto()
    SAME = auto()  # But for spelling, small words and slips of one letter.
    EXTENDED = auto()  # One goes on at an end, as with a subtitle.
    CONTRASTED = auto()  # One number, word or sign stands for another: Part 1 and Part 2.
    REWORDED = auto()


class Titled(Protocol):
    """The two forms of a title in a profile."""

    @property
    def title(self) -> str:
        """Its words."""

    @property
    def signed(self) -> str:
        """Its `signed_title`."""


def title_columns(title: pl.Expr) -> dict[str, pl.Expr]:
    """The fields of a profile that come from a title, which has been `folded`."""
    bare = plain_signs(title.str.replace_all("|".join(_NOTES), " ").str.strip_chars())
    cites = pl.when(title.str.contains(_CITED)).then(pl.lit("correction"))
    marks = [pl.when(bare.str.contains(mark)).then(pl.lit(name)) for name, mark in _NOTICES.items()]
    subject = words(bare.str.replace_all("|".join(_NOTICES.values()), " "))
    return {
        "title": _respelt(subject),
        "signed": signed_title(bare),
        "notice": pl.coalesce(cites, *marks, pl.lit("")),
        "translated": title.str.contains(rf"^\W?\[[^\]]{{15}}|{_LANGUAGE}"),
    }


def opening(abstract: pl.Expr) -> pl.Expr:
    """The first words of an abstract, unless they only say that there is none."""
    text = words(folded(abstract)).str.head(300)
    return text.str.replace(r"^(?:no abstract|abstract (?:not |un)available|n ?a$).{0,60}$", "")


def is_heading(title: str) -> bool:
    """Whether a title, such as "Letter to the editor", names no subject."""
    return " " not in title or (len(title) < 40 and bool(_HEADING.fullmatch(title)))


def is_distinctive(title: str) -> bool:
    """Whether a title is long enough to name one piece of work."""
    return title.count(" ") + 1 >= _DISTINCTIVE and not is_heading(title)


def are_unrelated(ours: str, theirs: str) -> bool:
    """Whether two titles in one script name subjects, and share under half of either's words."""
    if is_heading(ours) or is_heading(theirs) or is_latin(ours) != is_latin(theirs):
        return False
    left, right = ({word[:_STEM] for word in title.split()} - {"a"} for title in (ours, theirs))
    return 2 * len(left & right) < min(len(left), len(right))


def compare_titles(one: Titled, other: Titled) -> Titles:
    """Say how the titles of two profiles differ."""
    ours, theirs = one.title, other.title
    if not ours or not theirs:
        return Titles.MISSING
    has_signs = one.signed or other.signed
    if has_signs and (
        opposite_signs(one.signed, other.signed)
        or other_number(one.signed, ours, theirs)
        or other_number(other.signed, theirs, ours)
    ):
        return Titles.CONTRASTED
    shorter, longer = sorted((ours.replace(" ", ""), theirs.replace(" ", "")), key=len)
    if shorter == longer:
        return Titles.SAME
    gaps = _gaps(ours.split(), theirs.split())
    if has_signs:
        gaps = [
            (left, right, at_end)
            for left, right, at_end in gaps
            if (left and right) or not spells_sign(left or right, (other if left else one).signed)
        ]
    if not gaps:
        return Titles.SAME
    if len(gaps) == 1 and _contrast(*gaps[0][:2]):
        return Titles.CONTRASTED
    cut_short = len(shorter) >= 60 and longer.startswith(shorter)
    if cut_short or all(at_end and not (left and right) for left, right, at_end in gaps):
        one_sided = not any(gap[0] for gap in gaps) or not any(gap[1] for gap in gaps)
        if cut_short or (one_sided and len(shorter) >= 12):
            return Titles.EXTENDED
    return Titles.REWORDED


def _respelt(text: pl.Expr) -> pl.Expr:
    # Digits part from letters, as in "IL6", and each Chinese or Japanese character is a word.
    apart = text.str.replace_all(r"[0-9]+|[\p{Han}\p{Hiragana}\p{Katakana}]", " $0 ")
    spaced = pl.concat_str(pl.lit(" "), apart.str.replace_all(" ", "  "), pl.lit(" "))
    numbered = spaced.str.replace_many(_SPELLINGS).str.replace_all(" +", " ").str.strip_chars()
    return without(numbered, _SMALL_WORDS).str.replace_many(_BRITISH)


def _gaps(ours: list[str], theirs: list[str]) -> list[tuple[list[str], list[str], bool]]:
    """Where two lists of words part: each one's words there, and whether that is at an end."""
    matching = Indel.editops(ours, theirs).as_matching_blocks()
    blocks = [(0, 0, 0), *((block.a, block.b, block.size) for block in matching)]
    gaps = []
    for (i, j, size), (next_i, next_j, next_size) in pairwise(blocks):
        left, right = ours[i + size : next_i], theirs[j + size : next_j]
        if not _is_slip("".join(left), "".join(right)):
            gaps.append((left, right, not (size and next_size)))
    return gaps


def _is_slip(ours: str, theirs: str) -> bool:
    if ours == theirs or {ours, theirs} == {"", "a"}:
        return True
    if min(len(ours), len(theirs)) < 5 or re.findall(r"\d", ours) != re.findall(r"\d", theirs):
        return False
    negated = ours == f"a{theirs}" or theirs == f"a{ours}"  # As "typical" and "atypical" are.
    return not negated and OSA.distance(ours, theirs, score_cutoff=1) <= 1


def _contrast(ours: list[str], theirs: list[str]) -> bool:
    if len(ours) != 1 or len(theirs) != 1:
        return False
    (left,), (right,) = ours, theirs
    if left.isdigit() and right.isdigit():
        return True
    abridged = left.startswith(right) or right.startswith(left)
    return not abridged and Indel.normalized_similarity(left, right) < 0.7
