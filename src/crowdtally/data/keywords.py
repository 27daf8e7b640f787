"""Words and phrases that speak for or against a study, and where a text has them."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import lru_cache
from itertools import accumulate
from typing import Annotated, Literal, NamedTuple

import regex
from pydantic import AfterValidator, BeforeValidator, Field

from crowdtally.data.folding import folded
from crowdtally.data.sections import Name, Section
from crowdtally.data.tokens import tokenize

MOST_KEYWORDS = 200
_SEPARATOR = re.compile(r"\s*(?:;|(?<!\d),|,(?!\d))\s*")
_DASH = regex.compile(r"\p{Pd}")

Side = Literal["include", "exclude"]


class Occurrence(NamedTuple):
    """A keyword's place in a text, in code points."""

    start: int
    end: int
    side: Side


@lru_cache(maxsize=4 * MOST_KEYWORDS)
def keyword_pattern(keyword: str) -> str:
    """The expression that finds a keyword among folded tokens that each have a space before them.

    Python and Polars read it alike. It takes in the space that follows.
    """
    words = (r"\S*" if word == "*" else " " + re.escape(word) for word, _, _ in _tokens(keyword))
    return "".join(words) + " "


def _findable(keyword: str) -> str:
    if not any(map(str.isalnum, keyword)):
        raise ValueError(f"the keyword {keyword!r} has no letter or digit")
    if re.search(r"(?<!\w)\*|\*\w", folded(keyword)):
        raise ValueError(f"in the keyword {keyword!r}, `*` can only end a word, as in `random*`")
    return keyword


def _parted(keywords: object) -> object:
    """People type several on a line. A comma between digits, as in `2,4-D`, parts nothing."""
    if not isinstance(keywords, list | tuple):
        return keywords
    parts = (_SEPARATOR.split(each) if isinstance(each, str) else [each] for each in keywords)
    return [part for each in parts for part in each if part != "" or len(each) == 1]


_Keywords = Annotated[
    tuple[Annotated[Name, AfterValidator(_findable)], ...], BeforeValidator(_parted)
]


class Keywords(Section):
    """Words and phrases that are highlighted in each title and abstract."""

    include: _Keywords = Field(
        default=(),
        max_length=MOST_KEYWORDS,
        title="Keywords for",
        description="Words or phrases that suggest a relevant study, one on each line or with "
        "commas between. Case and accents are ignored,"
        " and random* finds every word that begins so.",
    )
    exclude: _Keywords = Field(
        default=(),
        max_length=MOST_KEYWORDS,
        title="Keywords against",
        description="Words or phrases that suggest a study to exclude. They only draw the eye, "
        "and decide nothing.",
    )

    def sides(self) -> dict[Side, tuple[str, ...]]:
        """The keywords of each side."""
        return {"include": self.include, "exclude": self.exclude}

    def find(self, text: str) -> list[Occurrence]:
        """Where a text has them. Of two that overlap, the earlier wins, and then the longer."""
        if not (self.include or self.exclude):
            return []
        tokens = _tokens(text)
        line = "".join(f" {word}" for word, _, _ in tokens) + " "
        spaces = [0, *accumulate(len(word) + 1 for word, _, _ in tokens)]
        hits = [
            (bisect_left(spaces, hit.start()), bisect_left(spaces, hit.end(1) - 1), side)
            for side, keywords in self.sides().items()
            for keyword in keywords
            for hit in re.finditer(f"(?=({keyword_pattern(keyword)}))", line)
        ]
        found, reached = [], 0
        for first, after, side in sorted(hits, key=lambda hit: (hit[0], -hit[1])):
            if first >= reached:
                found.append(Occurrence(tokens[first][1], tokens[after - 1][2], side))
                reached = after
        return found

    def pieces(self, text: str) -> Iterator[tuple[str, Side | None]]:
        """The whole text, cut into its keywords, each with its side, and what lies between."""
        reached = 0
        for start, end, side in self.find(text):
            yield text[reached:start], None
            yield text[start:end], side
            reached = end
        yield text[reached:], None


def _tokens(text: str) -> list[tuple[str, int, int]]:
    """Each token, folded, with its place. Without dashes, `back pain` also finds `back-pain`."""
    words = ((folded(text[a:b]).replace(" ", ""), a, b) for a, b in tokenize(text).tolist())
    return [token for token in words if token[0] and not _DASH.fullmatch(token[0])]
