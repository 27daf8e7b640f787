"""The options for reading a file, as a page names them."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from crowdtally.formats.options import CitationOptions, TableOptions
from crowdtally.formats.registry import FORMATS


class Option(NamedTuple):
    """A field of `CitationOptions`, with its label and any flag. Some allow only `choices`."""

    flag: str
    label: str
    choices: tuple[str, ...] = ()


SWITCH = ("yes",)

OPTIONS = {
    "item": Option("--item-column", "Column of ids"),
    "text": Option("--text-column", "Column of text"),
    "title": Option("", "Column of titles"),
    "abstract": Option("", "Column of abstracts"),
    "authors": Option("", "Column of authors"),
    "year": Option("", "Column of years"),
    "journal": Option("", "Column of journals"),
    "label": Option("--label-column", "Column of answers"),
    "question": Option("--question-column", "Column of questions"),
    "sheet": Option("--sheet", "Sheet"),
    "delimiter": Option("--delimiter", "Between cells", (",", ";", "tab", "|")),
    "encoding": Option("--encoding", "Encoding"),
    "format": Option("--from", "Format", tuple(sorted(n for n in FORMATS if FORMATS[n].syntaxes))),
    "skip_bad_spans": Option("--skip-bad-spans", "Leave out faulty marks", SWITCH),
    "trust_offsets": Option("--trust-offsets", "Trust offsets", SWITCH),
}

_LABELS = {option.flag: f"“{option.label}”" for option in OPTIONS.values()}
_LABELS["--gold"] = "“Known answers”"
_LABELS["--suggestions"] = "“Suggestions”"
_FLAG = re.compile(r"(?<![\w-])--[a-z][a-z-]+")
_FOR_A_TERMINAL = re.compile(rf"{_FLAG.pattern}|`crowdtally ")
_SENTENCE_END = re.compile(r"(?<=\.) (?=[A-Z`])")


def checked_options(given: Mapping[str, str]) -> dict[str, str]:
    """The options that a form has set."""
    values = ((name, given.get(name, "").strip(), o.choices) for name, o in OPTIONS.items())
    return {n: value for n, value, choices in values if value and value in (choices or [value])}


def table_options(given: Mapping[str, str]) -> TableOptions:
    """Checked options in the readers' terms."""
    values: dict[str, Any] = {n: OPTIONS[n].choices is SWITCH or v for n, v in given.items()}
    return CitationOptions(**values)


def in_page_terms(message: str) -> str:
    """Name the page's option in place of each flag, and drop advice that needs a terminal."""
    message = _FLAG.sub(lambda flag: _LABELS.get(flag[0], flag[0]), message)
    message = message.replace("docs/files.md", "the manual").replace("campaign.toml", "Set up")
    first, *rest = _SENTENCE_END.split(message)
    return " ".join([first, *(s for s in rest if not _FOR_A_TERMINAL.search(s))])
