"""Tagged text, in which each field of a record starts a line with its tag."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from crowdtally.formats.citations.citation import Citation, Field, names, page_range
from crowdtally.formats.source import Source
from crowdtally.formats.tables.columns import count_roles

_FIRST_LINE = re.compile(
    r"(?:TY  - +[A-Z]{3,7}|PMID- [0-9]+|PT [JBSP]|(?:%0|RT) (?:Journal Article|Book|Generic|Thesis"
    r"|Conference \w+)|@[A-Za-z]+\{[^\s,]+,)\s*$"
)
"""How records usually start, in any of these formats or in BibTeX."""
_JOINT = re.compile(r"(?:^ER\s+-\s*|[^\sA-Z])\Z")


class Tags(dict[str, list[list[str]]]):
    """A record that starts on `line`: for each tag, the lines of each of its values.

    Attributes:
        in_order: Each tag with its lines, as the file has them. Blank lines are among them.
    """

    def __init__(self, line: int) -> None:
        self.line = line
        self.in_order: list[tuple[str, list[str]]] = []

    def fields(self, joint: str = "\n") -> Iterator[Field]:
        """Yield each value with its tag. `joint` is a space in a format that wraps long lines."""
        for tag, lines in self.in_order:
            if value := joint.join(filter(None, lines)):
                yield tag, value

    def every(self, *tags: str) -> list[str]:
        """The values of the first of these tags that has any."""
        for tag in tags:
            if tag in self:
                values = [" ".join(filter(None, lines)) for lines in self[tag] if any(lines)]
                if values:
                    return values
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
    pmid: str = ""
    database: str = ""

    def citation(self, tags: Tags, item: str) -> Citation:
        """Make a citation of a record, with the id `item`."""
        title, abstract, year, journal, doi, authors, volume, issue, first, last, pmid, database = (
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
            page_range(first[0], last[0]),
            pmid[0],
            database[0],
            fields=tags.fields(),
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
    for number, line, gap in _lines(source):
        found = match(line)
        tag = found[found.lastindex or 0] if found else ""
        if tag != opener and (gap or not record) and _FIRST_LINE.match(line):
            problem = "A record in another format starts here, as if two exports were joined."
            raise source.error(problem, "Keep each format in a file of its own.", number)
        if gap and record:
            lines += [""] * gap
        if tag and record and (tag == closer or (tag == opener and tag in record)):
            yield record
            record = Tags(0)
        if found and tag != closer:
            record.line = record.line or number
            record.setdefault(tag, []).append(lines := [])
            record.in_order.append((tag, lines))
            line = line[found.end() :]
        if record:
            lines.append(line.strip())
    if record:
        cut = f"Records with no end ({closer}), as in a file cut short"
        source.warnings.add(cut, record.line, bool(closer))
        yield record


def as_one_line(line: str) -> str:
    """Put a space wherever `read_tagged` would take a line for two that were joined."""
    joint = _joint(line)
    return f"{line[:joint]} {line[joint:]}" if joint else line


def starts_record(line: str) -> bool:
    """Whether a line looks like the first of a record, in any tagged format."""
    return bool(_FIRST_LINE.match(line))


def _lines(source: Source) -> Iterator[tuple[int, str, int]]:
    """Each line that is not blank, with its number and how many blank ones come before it.

    Where files were joined and one had no final line end, the two lines are parted again.
    """
    gap = 1
    for number, line in source.lines():
        if not line or line.isspace():
            gap += 1
            continue
        if joint := _joint(line):
            yield number, line[:joint].removesuffix("\ufeff"), gap
            line, gap = line[joint:], 1
        yield number, line, gap
        gap = 0


def _joint(line: str) -> int:
    """Where the first line of another file starts within this one, or 0."""
    start = _FIRST_LINE.search(line, max(len(line) - 32, 1))
    is_joint = start and start[0][0] != "@" and _JOINT.search(line[: start.start()])
    return start.start() if start and is_joint else 0
