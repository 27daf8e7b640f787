"""Tagged text, in which each field of a record starts a line with its tag."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from crowdtally.formats.citations.citation import Citation, names, page_range
from crowdtally.formats.source import Source
from crowdtally.formats.tables.columns import count_roles

_FIRST_LINE = re.compile(
    r"(?:TY  - +[A-Z]{3,7}|PMID- [0-9]+|PT [JBSP]|(?:%0|RT) (?:Journal Article|Book|Generic|Thesis"
    r"|Conference \w+)|@[A-Za-z]+\{[^\s,]+,)\s*$"
)
"""How records usually start, in any of these formats or in BibTeX."""
_JOINT = re.compile(r"(?:^ER\s+-\s*|[^\sA-Z])\Z")


class Tags(dict[str, list[list[str]]]):
    """A record that starts on `line`: for each tag, the lines of each of its values."""

    def __init__(self, line: int) -> None:
        self.line = line

    def every(self, *tags: str) -> list[str]:
        """The values of the first of these tags that has any."""
        for tag in tags:
            if tag in self and (found := [" ".join(lines) for lines in self[tag] if lines]):
                return found
        return []

    def first(self, *tags: str) -> str:
        """The first value of the first of these tags that has one."""
        return next(iter(self.every(*tags)), "")

    def joined(self, *tags: str) -> str:
        """All the values of the first of these tags that has any."""
        return " ".join(self.every(*tags))


class Fields(NamedTuple):
    """The tags that can hold each field, best first, with commas between them."""

    title: str
    abstract: str
    year: str
    journal: str
    doi: str
    authors: str
    volume: str
    issue: str
    first_page: str
    last_page: str = ""

    def citation(self, tags: Tags, item: str) -> Citation:
        """Make a citation of a record, with the id `item`."""
        title, abstract, year, journal, doi, authors, volume, issue, *pages = (
            tags.every(*field.split(",")) or [""] for field in self
        )
        return Citation(
            tags.line,
            item,
            " ".join(title),
            " ".join(abstract),
            year[0],
            journal[0],
            next((value for value in doi if "10." in value), ""),
            names(authors),
            volume[0],
            issue[0],
            page_range(*(page[0] for page in pages)),
        )


def has_line(source: Source, pattern: str) -> bool:
    """Whether one of a file's first lines starts with `pattern`, and is no cell of a table."""
    if not any(map(re.compile(pattern).match, source.head_lines[:30])):
        return False
    return count_roles(re.split("[,;\t]", source.head_lines[0]), source.options) < 2


def read_tagged(source: Source, pattern: str, opener: str, closer: str = "") -> Iterator[Tags]:
    """Yield each record. A line with no tag continues the one above.

    Args:
        pattern: Matches a line up to its value. Its last group that matches is the tag.
        opener: The tag that each record has once, at or near its start.
        closer: The tag that ends a record, in a format that has one.
    """
    match, record = re.compile(pattern).match, Tags(0)
    lines: list[str] = []
    for number, line, apart in _lines(source):
        found = match(line)
        tag = found[found.lastindex or 0] if found else ""
        if tag != opener and (apart or not record) and _FIRST_LINE.match(line):
            problem = "A record in another format starts here, as if two exports were joined."
            raise source.error(problem, "Keep each format in a file of its own.", number)
        if tag and record and (tag == closer or (tag == opener and tag in record)):
            yield record
            record = Tags(0)
        if found and tag != closer:
            record.line = record.line or number
            record.setdefault(tag, []).append(lines := [])
            line = line[found.end() :]
        if record and (text := line.strip()):
            lines.append(text)
    if record:
        cut = f"Records with no end ({closer}), as in a file cut short"
        source.warnings.add(cut, record.line, bool(closer))
        yield record


def _lines(source: Source) -> Iterator[tuple[int, str, bool]]:
    """Each line that is not blank, with its number and whether a gap comes before it.

    Where files were joined and one had no final line end, the two lines are parted again.
    """
    apart = True
    for number, line in source.lines():
        if not line or line.isspace():
            apart = True
            continue
        start = _FIRST_LINE.search(line, max(len(line) - 32, 1))
        if start and start[0][0] != "@" and _JOINT.search(line[: start.start()]):
            yield number, line[: start.start()].removesuffix("\ufeff"), apart
            line, apart = start[0], True
        yield number, line, apart
        apart = False
