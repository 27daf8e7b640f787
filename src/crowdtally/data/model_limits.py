"""How much the models take. `check` holds a file to these as the models do."""

from collections.abc import Sequence

import polars as pl

from crowdtally.data.classes import class_key
from crowdtally.errors import InputError
from crowdtally.files import StrPath

MAX_QUESTIONS = 500
MAX_CLASSES = 300
MANY_CLASSES = 24
"""Past this many, the correlated models keep no whole confusion matrices."""
MAX_CONFUSION_CELLS = 50_000_000
MAX_SPAN_LABELS = 50

Names = Sequence[str] | pl.Series


def check_question_count(names: Names, source: StrPath) -> None:
    """Refuse more questions than a label model takes."""
    if len(names) > MAX_QUESTIONS:
        raise InputError(
            f"There are {len(names):,} questions, such as {names[0][:40]!r}, and the limit is "
            f"{MAX_QUESTIONS}.",
            "If a table's column of questions says what was judged, name it with --item-column. "
            "From a tool's export, read one question with --label-column.",
            source=source,
        )


def check_class_count(names: Names, question: str, source: StrPath) -> None:
    """Refuse more classes than a label model takes."""
    if len(names) > MAX_CLASSES and (
        len(names) > 10 * MAX_CLASSES or len(set(map(class_key, names))) > MAX_CLASSES
    ):
        raise InputError(
            f"{_title(question)} has {len(names):,} different labels, such as {names[0][:40]!r}, "
            f"and the limit is {MAX_CLASSES} classes.",
            "If that column is free text, name the right one with --label-column. Otherwise join "
            "rare classes with --recode. If each item had choices of its own, give "
            "`aggregate labels` those with --candidates.",
            source=source,
        )


def check_size(
    workers: int, classes: int, question: str, source: StrPath, *, whole: bool = False
) -> None:
    """Refuse a question whose workers' rates would not fit in memory.

    Args:
        whole: Every cell of their confusion matrices is wanted, even among `MANY_CLASSES`.
    """
    most = MAX_CONFUSION_CELLS // (classes * (classes if whole else min(classes, MANY_CLASSES)))
    if workers > most:
        raise InputError(
            f"{_title(question)} has {workers:,} workers and {classes} classes, and there is room "
            f"for the confusion matrices of {most:,} workers.",
            "Join rare classes with --recode, or leave out workers with very few labels.",
            source=source,
        )


def _title(question: str) -> str:
    return f"The question {question!r}" if question else "The table"
