"""The usual names of columns, and how to find the header among a table's first rows."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import islice

from crowdtally.errors import InputError
from crowdtally.files import StrPath
from crowdtally.formats import limits
from crowdtally.formats.options import TableOptions


def _with_ids(names: str) -> tuple[tuple[str, ...], ...]:
    return ((*(name + end for name in names.split() for end in ("id", "", "no", "number")),),)


# For each role, tiers of names from the surest down. Two columns in one tier are ambiguous.
_NAMES: dict[str, tuple[tuple[str, ...], ...]] = {
    "item": (
        ("item",),
        *_with_ids("item"),
        ("doc",),
        *_with_ids("doc document"),
        *_with_ids("task"),
        ("pmid", "pubmedid"),
        *_with_ids("subject object unit instance example sample record citation article study"),
        ("hitid", "paperid", "imageid", "textid", "sentenceid", "tweetid"),
        ("id", "key", "uid"),
        ("image", "filename", "file", "paper", "case", "caseid", "patient", "patientid", "doi"),
    ),
    "worker": (
        ("worker",),
        *_with_ids("worker"),
        *_with_ids("annotator rater coder judge reviewer labeler labeller screener performer"),
        *_with_ids("user participant contributor reader observer assessor grader volunteer"),
        ("username", "workername", "annotatorname", "ratername", "reviewername", "prolificpid"),
    ),
    "label": (
        ("label",),
        ("labels", "answer", "response", "rating", "annotation", "judgment", "judgement"),
        ("decision", "vote", "choice", "class", "category", "truth", "gold", "truelabel"),
        ("goldlabel", "groundtruth", "agglabel", "verdict", "tag", "type", "entitytype"),
        ("value", "score", "grade", "code"),
    ),
    "question": (("question",), ("questionid", "questionname", "criterion")),
    "group": (("group",), ("workergroup", "groupname", "groupid", "cohort", "role", "type")),
    "start": (("start",), ("startoffset", "begin", "startchar", "charstart", "spanstart")),
    "end": (("end",), ("endoffset", "stop", "endchar", "charend", "spanend")),
    "text": (("text",), ("mention", "content", "body", "sentence", "passage", "fulltext")),
    "concept": (("concept",), ("conceptid", "identifier")),
    "parts": (("compositeparts",),),
    "probability": (("probability",),),
    "title": (
        ("title",),
        ("articletitle", "documenttitle", "primarytitle", "ti"),
        ("titleprimary", "itemtitle", "papertitle", "studytitle"),
    ),
    "abstract": (("abstract",), ("abstractnote", "abstracttext", "ab"), ("notesabstract",)),
    "image": (("image",), ("imageurl", "imagepath", "imagefile", "img")),
}
_TRANSLATED = {
    "title": ("titel", "titre", "título", "titulo"),
    "abstract": ("zusammenfassung", "kurzfassung", "résumé", "resumen", "resumo"),
}
_ROLES = {name: role for role, tiers in reversed(_NAMES.items()) for t in tiers for name in t}

SURE_IDS = ("item", "itemid", "doc", "docid", "documentid", "id")
"""Names that can only mean the user's own id for an item."""

REPEAT = " (repeat "
"""What follows the name of a column that an earlier one already has."""


def name_key(name: str) -> str:
    """What all spellings of a column's name share: `Item ID` matches `item_id`."""
    return re.sub(r"[\W_]+", "", name.partition(REPEAT)[0].casefold()) or name.strip()


def usual_columns(role: str, columns: Sequence[str]) -> list[str]:
    """Return the columns with the surest names for `role`. More than one is ambiguous."""
    keys = [name_key(column) for column in columns]
    for tier in _NAMES[role]:
        if found := [column for column, key in zip(columns, keys, strict=True) if key in tier]:
            return found
    return []


def translated_columns(role: str, columns: Sequence[str]) -> list[str]:
    """Return the first column with a German, French, Spanish or Portuguese name for `role`."""
    names = _TRANSLATED.get(role, ())
    return [column for column in columns if name_key(column) in names][:1] if names else []


def possible_columns(role: str, columns: Sequence[str]) -> list[str]:
    """Return every column that has one of the usual names for `role`."""
    names = {name for tier in _NAMES[role] for name in tier}
    return [column for column in columns if name_key(column) in names]


def count_roles(cells: Sequence[str], options: TableOptions) -> int:
    """Count the different roles that a row names, if it is a header."""
    named = {name_key(name): role for role, name in options.named_columns().items()}
    keys = [name_key(cell) for cell in cells if len(cell) < 200]
    return len({named.get(key) or _ROLES.get(key) for key in keys} - {None})


def find_header(rows: Sequence[Sequence[str]], options: TableOptions) -> int:
    """Return the index of the header among a table's first rows, passing over any title."""
    filled = [[index for index, cell in enumerate(row) if cell.strip()] for row in rows]
    reach = [cells[-1] + 1 if cells else 0 for cells in filled]
    widths = Counter(width for width, cells in zip(reach, filled, strict=True) if len(cells) > 1)
    usual = max(widths, key=lambda width: (widths[width], width), default=1)
    full = [
        index
        for index, cells in enumerate(filled)
        if reach[index] >= usual and len(cells) >= min(usual, 2)
    ]
    roles = [count_roles(row, options) for row in rows]
    for index, count in enumerate(roles):
        if count > 1 or (count == 1 and index in full[:1] and max(roles) < 3):
            return index
    return full[0] if full else 0


def refuse_far_header(
    header: Sequence[str],
    rows: Iterable[tuple[int, Sequence[str]]],
    options: TableOptions,
    source: StrPath,
) -> None:
    """Where what was taken for the header names nothing, the real one may be among `rows`."""
    if count_roles(header, options) > (sum(map(bool, header)) == 1):
        return
    for line, cells in islice(rows, 100 * limits.HEADER_ROWS):
        if line <= limits.HEADER_ROWS + 1 or len(cells) > 100:
            continue
        has_ids = usual_columns("item", cells) or usual_columns("worker", cells)
        wider = len(cells) > len(header) and usual_columns("item", cells[:1])
        if wider or (has_ids and count_roles(cells, options) > max(1, len(cells) // 4)):
            problem = f"The header has more than {limits.HEADER_ROWS} rows above it, the limit."
            raise InputError(problem, "Delete those rows.", source=source, line=line)
