"""Exports that put inputs and answers side by side, with nothing in a name to tell them apart."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence

from crowdtally import notices
from crowdtally.formats.platforms.submissions import is_named
from crowdtally.formats.source import Source
from crowdtally.formats.tables.columns import name_key, usual_columns

_ABOUT_THE_SITTING = re.compile(
    r"browser|useragent|ip|(work|time)?(time|spent|taken|duration|seconds)(stamp)?|(start|end)time"
)


def asks_for_table(source: Source, worker: str) -> bool:
    """Whether the user's options describe an ordinary table, and not the tool's own layout."""
    options = source.options
    other_worker = options.worker and not is_named(worker, options.worker)
    return not source.companion and bool(
        other_worker or options.question or options.layout != "auto"
    )


def answer_columns(
    rows: Iterable[tuple[str, Mapping[str, object]]],
    columns: Sequence[str],
    sure: Collection[str],
    source: Source,
) -> list[str]:
    """The columns that hold answers: the sure ones, and any that differ between an item's rows.

    Args:
        rows: Each row's item, and its cells.
        columns: Those that could.
        sure: Those that the tool's conventions show to.
        source: The file, and the column that the user named.
    """
    found, wanted = set(sure), source.options.label
    firsts: dict[str, Mapping[str, object]] = {}
    for item, row in rows:
        if (first := firsts.setdefault(item, row)) is not row:
            found.update(name for name in {*row, *first} if row.get(name) != first.get(name))
    found -= {n for n in found if _ABOUT_THE_SITTING.fullmatch(name_key(n)) and n not in sure}
    found.update(name for name in columns if wanted and is_named(name, wanted))
    answers = [name for name in columns if name in found] or usual_columns("label", columns)
    if not wanted and set(answers) - set(sure) and len(columns) > 1:
        announce(answers, source)
    return answers


def announce(answers: Sequence[str], source: Source) -> None:
    """Say which columns were taken for answers."""
    message = f"Took {', '.join(map(repr, answers[:8]))} as answers, and other columns as inputs."
    notices.warn(f"{message} Name another with --label-column.", source.path)
