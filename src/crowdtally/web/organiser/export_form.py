"""The counts of the stages after screening. They travel in the address, and are not stored."""

import re
from collections import Counter
from itertools import zip_longest

from starlette.datastructures import QueryParams

from crowdtally.citations.prisma.flow import FullText
from crowdtally.errors import InputError

_LEAST_ROWS = 3


def full_text_in(query: QueryParams) -> FullText:
    """What the form says. A reason that is given twice is summed."""
    excluded: Counter[str] = Counter()
    for reason, typed in _filled_rows(query):
        count = _count(typed)
        if count is None or not reason:
            raise InputError("Each reason for excluding needs a number, and each number a reason.")
        excluded[reason] += count
    not_retrieved, reports, studies = (
        _count(query.get(name, "")) for name in ("not_retrieved", "reports", "studies")
    )
    return FullText(not_retrieved, dict(excluded), reports, studies)


def reason_rows(query: QueryParams) -> list[tuple[str, str]]:
    """The reasons and numbers as they were typed, and room for more."""
    rows = _filled_rows(query)
    return [*rows, *[("", "")] * max(_LEAST_ROWS - len(rows), 1)]


def _filled_rows(query: QueryParams) -> list[tuple[str, str]]:
    rows = zip_longest(query.getlist("reason"), query.getlist("count"), fillvalue="")
    return [(reason.strip(), count) for reason, count in rows if (reason + count).strip()]


def _count(typed: str) -> int | None:
    if not typed.strip():
        return None
    if not re.fullmatch(r"\s*[0-9]{1,9}\s*", typed):
        raise InputError(f"“{typed[:20]}” is not a count.", "Give whole numbers from 0 up.")
    return int(typed)
